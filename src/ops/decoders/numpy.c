#include "ops/readers/stored_array.h"

static const sk_argument dtype = {"dtype", SK_DTYPE, 0,
                                  "The type to convert to, as `cast` does; else the array's own."};

typedef struct sample {
    int64_t data_offset;
    sk_recipe recipe;
} sample;

static bool describe(sk_call *call) {
    sample *own = call->sample_state;
    const sk_tensor *input = sk_input(call, 0);
    sk_npy array;
    if (!sk_expect_bytes(call, "a file's contents") ||
        !sk_npy_parse(&array, input->data, input->shape[0], call->error))
        return false;
    own->data_offset = array.data_offset;
    array.stored.origin = input->origin;
    sk_npy_start_recipe(&own->recipe, &array);
    if (sk_given(call->node, &dtype))
        sk_recipe_convert(&own->recipe,
                          &(sk_conversion){.dtype = (stoker_dtype)sk_fixed(call->node, &dtype)});
    *sk_output(call, 0) = own->recipe.result;
    return true;
}

static bool run(sk_call *call) {
    const sample *own = call->sample_state;
    const uint8_t *file = sk_input(call, 0)->data;
    return sk_npy_run_recipe(call, own->recipe, file + own->data_offset, sk_output(call, 0)->data);
}

const sk_operator sk_op_decode_numpy = {
    .name = "decoders.numpy",
    .doc = "Gives the array that the bytes of a .npy file hold.",
    .devices = SK_ON_CPU,
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .arguments = SK_ARGUMENTS(&dtype),
    .traits = SK_READS_INPUTS,
    .sample_size = sizeof(sample),
    .describe = describe,
    .run = run,
};
