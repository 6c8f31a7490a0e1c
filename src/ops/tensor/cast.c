#include "graph/call.h"

static const sk_argument dtype = {"dtype", SK_DTYPE, SK_REQUIRED, "The type to convert to."};

static bool compose(sk_call *call, sk_recipe *recipe) {
    sk_recipe_convert(recipe,
                      &(sk_conversion){.dtype = (stoker_dtype)sk_fixed(call->node, &dtype)});
    return true;
}

const sk_operator sk_op_cast = {
    .name = "cast",
    .doc = "Converts to another type. Integer results are rounded, halves away from zero, and "
           "clamped to the type's range.",
    .devices = SK_ON_BOTH,
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .arguments = SK_ARGUMENTS(&dtype),
    .role = SK_CONVERTS,
    .compose = compose,
};
