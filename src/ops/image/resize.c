#include <math.h>

#include "ops/image/resampling.h"

#define EACH_AXIS (SK_LIST | SK_PER_SAMPLE)

static const sk_argument size = {
    "size", SK_FLOAT, EACH_AXIS,
    "The output's (height, width) or (depth, height, width), or one value for all. 0 leaves an "
    "extent to `mode`, and a negative one flips."};
static const sk_argument resize_x = {"resize_x", SK_FLOAT, SK_PER_SAMPLE, "The width of `size`.",
                                     SK_DEFAULT(0)};
static const sk_argument resize_y = {"resize_y", SK_FLOAT, SK_PER_SAMPLE, "The height of `size`.",
                                     SK_DEFAULT(0)};
static const sk_argument resize_z = {"resize_z", SK_FLOAT, SK_PER_SAMPLE, "The depth of `size`.",
                                     SK_DEFAULT(0)};
static const sk_argument resize_shorter = {"resize_shorter", SK_FLOAT, SK_PER_SAMPLE,
                                           "The new shorter side; the proportions stay."};
static const sk_argument resize_longer = {"resize_longer", SK_FLOAT, SK_PER_SAMPLE,
                                          "The new longer side; the proportions stay."};
static const sk_argument mode = {
    "mode", SK_OPTION, 0,
    "`default` scales missing extents like the given ones, and `stretch` leaves them. The other "
    "two keep the proportions, and take `size` as an upper or a lower bound.",
    .options = "default stretch not_larger not_smaller"};
static const sk_argument max_size = {
    "max_size", SK_FLOAT, SK_LIST,
    "A limit on the output, for all axes or for each. It always wins."};
static const sk_argument roi_start = {"roi_start", SK_FLOAT, EACH_AXIS,
                                      "Where the region to resize begins, in the order of `size`."};
static const sk_argument roi_end = {"roi_end", SK_FLOAT, EACH_AXIS,
                                    "Where it ends. An end before the start flips."};
static const sk_argument roi_relative = {
    "roi_relative", SK_BOOL, 0, "The region is given in fractions of the input.", SK_DEFAULT(0)};
static const sk_argument subpixel_scale = {
    "subpixel_scale", SK_BOOL, 0,
    "When an extent is rounded, keep the exact scale and adjust the region about its centre.",
    SK_DEFAULT(1)};
static const sk_argument save_attrs = {
    "save_attrs", SK_BOOL, 0, "Add an output with the input's spatial extents.", SK_DEFAULT(0)};

typedef enum resize_mode {
    DEFAULT,
    STRETCH,
    NOT_LARGER,
    NOT_SMALLER,
} resize_mode;

/* For each spatial axis: the region, the extent asked for (0 if none), and its limit (0 if none).
 */
typedef struct request {
    int count;
    float low[SK_MAX_RESAMPLED_AXES], high[SK_MAX_RESAMPLED_AXES];
    float wanted[SK_MAX_RESAMPLED_AXES], limit[SK_MAX_RESAMPLED_AXES];
    bool flips[SK_MAX_RESAMPLED_AXES];
    resize_mode mode;
} request;

static bool prepare(sk_node *node, const sk_setup *setup, stoker_error *error) {
    (void)setup;
    bool by_axis =
        sk_given(node, &resize_x) || sk_given(node, &resize_y) || sk_given(node, &resize_z);
    if (by_axis + sk_given(node, &size) + sk_given(node, &resize_shorter) +
            sk_given(node, &resize_longer) !=
        1)
        return sk_misuse(error, "needs exactly one of 'size', 'resize_shorter', 'resize_longer' "
                                "and the group 'resize_x', 'resize_y', 'resize_z'");
    if (sk_given(node, &roi_start) != sk_given(node, &roi_end))
        return sk_misuse(error, "arguments 'roi_start' and 'roi_end' must be given together");
    return sk_at_most_one(node, SK_ARGUMENTS(&mode, &resize_shorter, &resize_longer), error);
}

static bool check_axis_lists(const sk_call *call, int count) {
    const sk_argument *const *lists = SK_ARGUMENTS(&size, &max_size, &roi_start, &roi_end);
    for (; *lists; lists++)
        if (sk_given(call->node, *lists) &&
            !sk_expect_count(*lists, sk_list(call, *lists), count, true, call->error))
            return false;
    return count == 3 || sk_number(call, &resize_z) == 0 ||
           sk_misuse(call->error, "argument 'resize_z' needs an input with a D axis");
}

static float wanted_extent(const sk_call *call, int index, int count) {
    static const sk_argument *const by_axis[] = {&resize_z, &resize_y, &resize_x};
    const sk_argument *const *lists = SK_ARGUMENTS(&size, &resize_shorter, &resize_longer);
    for (; *lists; lists++)
        if (sk_given(call->node, *lists))
            return (float)sk_at(sk_list(call, *lists), index);
    return (float)sk_number(call, by_axis[3 - count + index]);
}

static request read_request(const sk_call *call, const int64_t *extents, int count) {
    const sk_node *node = call->node;
    request asked = {.count = count, .mode = (resize_mode)sk_fixed(node, &mode)};
    if (sk_given(node, &resize_shorter) || sk_given(node, &resize_longer))
        asked.mode = sk_given(node, &resize_shorter) ? NOT_SMALLER : NOT_LARGER;
    for (int i = 0; i < count; i++) {
        float from = 0, to = (float)extents[i];
        if (sk_given(node, &roi_start)) {
            double unit = sk_fixed(node, &roi_relative) ? (double)extents[i] : 1;
            from = (float)(sk_at(sk_list(call, &roi_start), i) * unit);
            to = (float)(sk_at(sk_list(call, &roi_end), i) * unit);
        }
        /* A region of no extent stands for a point, which can still be sampled. */
        if (fabsf(to - from) < 1e-3f) {
            float centre = (from + to) / 2, half = to < from ? -5e-4f : 5e-4f;
            from = centre - half;
            to = centre + half;
        }
        float wanted = wanted_extent(call, i, count);
        asked.flips[i] = (to < from) != (wanted < 0);
        asked.low[i] = fminf(from, to);
        asked.high[i] = fmaxf(from, to);
        asked.wanted[i] = fabsf(wanted);
        asked.limit[i] = (float)sk_at(sk_list(call, &max_size), i);
    }
    return asked;
}

static double scale_of(const request *asked, int axis) {
    return asked->wanted[axis] / (asked->high[axis] - asked->low[axis]);
}

/* The scale of the axes that are not free to have their own. */
static double common_scale(const request *asked) {
    double product = 1, least = INFINITY, most = 0;
    int given = 0;
    for (int i = 0; i < asked->count; i++) {
        if (asked->wanted[i] == 0)
            continue;
        product *= scale_of(asked, i);
        least = fmin(least, scale_of(asked, i));
        most = fmax(most, scale_of(asked, i));
        given++;
    }
    if (given == 0 || asked->mode == STRETCH)
        return 1;
    if (asked->mode == DEFAULT)
        return pow(product, 1.0 / given);
    double scale = asked->mode == NOT_LARGER ? least : most;
    for (int i = 0; i < asked->count; i++)
        if (asked->limit[i] > 0)
            scale = fmin(scale, (double)asked->limit[i] / (asked->high[i] - asked->low[i]));
    return scale;
}

static sk_stretch settle_axis(const request *asked, int axis, double scale, bool keeps_scale) {
    float low = asked->low[axis], high = asked->high[axis], exact = asked->wanted[axis];
    if (exact == 0 || (asked->mode >= NOT_LARGER && scale_of(asked, axis) != scale))
        exact = (float)((high - low) * scale);
    if (asked->limit[axis] > 0)
        exact = fminf(exact, asked->limit[axis]);
    float rounded = fmaxf(roundf(exact), 1);
    if (keeps_scale && rounded != exact) {
        /* An extent far below one pixel must not blow the region up without bound. */
        double growth = fmin((double)rounded / exact, 10), centre = ((double)low + high) / 2;
        low = (float)(centre + (low - centre) * growth);
        high = (float)(centre + (high - centre) * growth);
    }
    return asked->flips[axis] ? (sk_stretch){high, low, rounded} : (sk_stretch){low, high, rounded};
}

static bool compose(sk_call *call, sk_recipe *recipe) {
    sk_spatial_axes axes;
    if (!sk_find_spatial_axes(recipe, &axes, call->error) || !check_axis_lists(call, axes.count))
        return false;
    const int64_t *extents = recipe->result.shape + axes.first;
    if (sk_fixed(call->node, &save_attrs)) {
        int32_t *saved = sk_output_list(call, 1, STOKER_INT32, axes.count);
        if (!saved)
            return false;
        for (int i = 0; i < axes.count; i++)
            saved[i] = (int32_t)extents[i];
    }
    request asked = read_request(call, extents, axes.count);
    double scale = common_scale(&asked);
    sk_stretch stretches[SK_MAX_RESAMPLED_AXES];
    for (int i = 0; i < axes.count; i++)
        stretches[i] = settle_axis(&asked, i, scale, sk_fixed(call->node, &subpixel_scale) != 0);
    return sk_compose_resampling(call, recipe, axes, stretches);
}

const sk_operator sk_op_resize = {
    .name = "resize",
    .doc = "Resizes images, sequences and volumes, or a region of them.",
    .devices = SK_ON_BOTH,
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .extra_output = &save_attrs,
    .arguments = SK_ARGUMENTS(&size, &resize_x, &resize_y, &resize_z, &resize_shorter,
                              &resize_longer, &mode, &max_size, &roi_start, &roi_end, &roi_relative,
                              &subpixel_scale, &save_attrs, SK_RESAMPLING_ARGUMENTS),
    .hints = SK_RESAMPLING_HINTS,
    .role = SK_RESAMPLES,
    .prepare = prepare,
    .compose = compose,
};
