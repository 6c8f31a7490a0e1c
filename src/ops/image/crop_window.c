#include "ops/image/crop_window.h"

#include <math.h>

#include "ops/tensor/axes.h"

const sk_argument sk_crop = {"crop", SK_FLOAT, SK_LIST | SK_PER_SAMPLE,
                             "The window's (height, width) or (depth, height, width)."};
const sk_argument sk_crop_d = {"crop_d", SK_FLOAT, SK_PER_SAMPLE,
                               "The window's depth, or its number of frames; 0 keeps all.",
                               SK_DEFAULT(0)};
const sk_argument sk_crop_h = {"crop_h", SK_FLOAT, SK_PER_SAMPLE,
                               "The window's height; 0 keeps all.", SK_DEFAULT(0)};
const sk_argument sk_crop_w = {"crop_w", SK_FLOAT, SK_PER_SAMPLE,
                               "The window's width; 0 keeps all.", SK_DEFAULT(0)};
const sk_argument sk_crop_pos_x = {"crop_pos_x", SK_FLOAT, SK_PER_SAMPLE,
                                   "The window's position, from 0 (left) to 1 (right).",
                                   SK_DEFAULT(0.5)};
const sk_argument sk_crop_pos_y = {"crop_pos_y", SK_FLOAT, SK_PER_SAMPLE,
                                   "The window's position, from 0 (top) to 1 (bottom).",
                                   SK_DEFAULT(0.5)};
const sk_argument sk_crop_pos_z = {"crop_pos_z", SK_FLOAT, SK_PER_SAMPLE,
                                   "The window's position, from 0 (front) to 1 (back).",
                                   SK_DEFAULT(0.5)};
const sk_argument sk_crop_rounding = {"rounding", SK_OPTION, 0,
                                      "How the position becomes a whole number of pixels.",
                                      .options = "round truncate"};

bool sk_check_crop_arguments(const sk_node *node, stoker_error *error) {
    bool has_width = sk_given(node, &sk_crop_w);
    if (has_width != sk_given(node, &sk_crop_h) || (!has_width && sk_given(node, &sk_crop_d)))
        return sk_misuse(error, "arguments 'crop_w' and 'crop_h' must be given together, and "
                                "'crop_d' needs both");
    return sk_at_most_one(node, SK_ARGUMENTS(&sk_crop, &sk_crop_w), error);
}

static bool crop_axis(const sk_call *call, sk_recipe *recipe, int axis, double extent,
                      const sk_argument *position, sk_bounds policy) {
    float fraction = (float)sk_number(call, position);
    if (fraction < 0 || fraction > 1)
        return sk_misuse(call->error, "argument '%s' is %g, but must be from 0 to 1",
                         position->name, fraction);
    extent = trunc(extent);
    if (extent <= 0)
        return true;
    float start = fraction * (float)((double)recipe->result.shape[axis] - extent);
    start = sk_fixed(call->node, &sk_crop_rounding) ? truncf(start) : roundf(start);
    return sk_crop_within(recipe, axis, start, extent, policy, call->error);
}

bool sk_compose_crop(const sk_call *call, sk_recipe *recipe, sk_bounds policy) {
    if (!sk_assume_image_layout(&recipe->result, "DHWC", call->error))
        return false;
    double depth = sk_number(call, &sk_crop_d), height = sk_number(call, &sk_crop_h),
           width = sk_number(call, &sk_crop_w);
    if (sk_given(call->node, &sk_crop)) {
        sk_numbers size = sk_list(call, &sk_crop);
        if (size.count != 2 && size.count != 3)
            return sk_misuse(call->error, "argument 'crop' must have 2 or 3 values");
        depth = size.count == 3 ? sk_at(size, 0) : 0;
        height = sk_at(size, size.count - 2);
        width = sk_at(size, size.count - 1);
    }
    const char *layout = recipe->result.layout;
    int deep = sk_layout_axis(layout, sk_layout_axis(layout, 'D') >= 0 ? 'D' : 'F');
    if (deep < 0 && depth > 1)
        return sk_bad_data(call->error, "the window has a depth, but the input's layout is '%s'",
                           layout);
    return (deep < 0 || crop_axis(call, recipe, deep, depth, &sk_crop_pos_z, policy)) &&
           crop_axis(call, recipe, sk_layout_axis(layout, 'H'), height, &sk_crop_pos_y, policy) &&
           crop_axis(call, recipe, sk_layout_axis(layout, 'W'), width, &sk_crop_pos_x, policy);
}
