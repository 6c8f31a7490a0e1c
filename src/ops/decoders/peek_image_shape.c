#include "ops/decoders/decoding.h"

static const sk_argument dtype = {
    "dtype",           SK_DTYPE, 0, "The type of the three numbers.", SK_DEFAULT(STOKER_INT64),
    .old_name = "type"};

static bool describe(sk_call *call) {
    sk_image image;
    if (!sk_open_input_image(call, &image))
        return false;
    stoker_dtype type = (stoker_dtype)sk_fixed(call->node, &dtype);
    void *shape = sk_output_list(call, 0, type, 3);
    if (!shape)
        return false;
    bool sideways = image.orientation >= 5;
    sk_store_double(shape, type, 0, sideways ? image.width : image.height);
    sk_store_double(shape, type, 1, sideways ? image.height : image.width);
    sk_store_double(shape, type, 2, image.channels);
    return true;
}

const sk_operator sk_op_peek_image_shape = {
    .name = "peek_image_shape",
    .doc = "Gives an encoded image's height, width and channels, from its header alone.",
    .devices = SK_ON_CPU,
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .arguments = SK_ARGUMENTS(&dtype, &sk_adjust_orientation),
    .traits = SK_EARLY | SK_READS_INPUTS,
    .state_size = sizeof(sk_decoder),
    .describe = describe,
};
