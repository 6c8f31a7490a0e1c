#include "ops/tensor/bounds.h"

#include <inttypes.h>

const sk_argument sk_out_of_bounds_policy = {
    "out_of_bounds_policy", SK_OPTION, 0,
    "What a window that reaches outside the input does: fail, gain padding, or shrink to fit.",
    .options = "error pad trim_to_shape"};
const sk_argument sk_fill_values = {"fill_values", SK_FLOAT, SK_LIST | SK_UNBOUNDED,
                                    "The padding's value: one, or one for each channel.",
                                    SK_DEFAULT(0)};

static double clamp(double value, double low, double high) {
    return value < low ? low : SK_MIN(value, high);
}

bool sk_crop_within(sk_recipe *recipe, int axis, double start, double extent, sk_bounds policy,
                    stoker_error *error) {
    double size = (double)recipe->result.shape[axis], end = start + extent;
    double reach = policy == SK_BOUNDS_PAD ? (double)SK_MAX_ELEMENTS : 0;
    if (policy == SK_BOUNDS_TRIM) {
        start = clamp(start, 0, size);
        end = clamp(end, 0, size);
    }
    if (!(start >= -reach && end >= start && end <= size + reach)) {
        char letter = recipe->result.layout[0] ? recipe->result.layout[axis] : '?';
        return sk_bad_data(error,
                           "the window from %.0f to %.0f on axis %d (%c) is out of bounds: the "
                           "input's extent there is %" PRId64,
                           start, end, axis, letter, recipe->result.shape[axis]);
    }
    sk_recipe_crop(recipe, axis, (int64_t)start, (int64_t)(end - start));
    return true;
}

int64_t sk_channel_count(const sk_tensor *tensor) {
    int axis = sk_layout_axis(tensor->layout, 'C');
    return axis < 0 ? 1 : tensor->shape[axis];
}

bool sk_read_fill_values(const sk_call *call, const sk_tensor *result, sk_conversion *conversion) {
    if (sk_bounds_policy(call->node) != SK_BOUNDS_PAD)
        return true;
    if (!sk_expect_count(&sk_fill_values, sk_list(call, &sk_fill_values), sk_channel_count(result),
                         true, call->error))
        return false;
    conversion->fill.values = sk_float_list(call, &sk_fill_values, &conversion->fill.count);
    return conversion->fill.values != NULL;
}
