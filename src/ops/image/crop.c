#include "ops/image/crop_window.h"

static const sk_argument dtype = {
    "dtype", SK_DTYPE, 0, "The output's type; by default the input's.", .old_name = "output_dtype"};

static bool prepare(sk_node *node, const sk_setup *setup, stoker_error *error) {
    (void)setup;
    if (sk_given(node, &dtype) || sk_bounds_policy(node) == SK_BOUNDS_PAD)
        node->role = SK_CONVERTS;
    return sk_check_crop_arguments(node, error);
}

static bool compose(sk_call *call, sk_recipe *recipe) {
    const sk_node *node = call->node;
    sk_conversion conversion = {.dtype = sk_given(node, &dtype)
                                             ? (stoker_dtype)sk_fixed(node, &dtype)
                                             : recipe->result.dtype};
    if (!sk_compose_crop(call, recipe, sk_bounds_policy(node)) ||
        !sk_read_fill_values(call, &recipe->result, &conversion))
        return false;
    sk_recipe_convert(recipe, &conversion);
    return true;
}

const sk_operator sk_op_crop = {
    .name = "crop",
    .doc = "Cuts out a window of given size and position.",
    .devices = SK_ON_BOTH,
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .arguments = SK_ARGUMENTS(SK_CROP_ARGUMENTS, SK_BOUNDS_ARGUMENTS, &dtype),
    .hints = "image_type",
    .role = SK_VIEWS,
    .prepare = prepare,
    .compose = compose,
};
