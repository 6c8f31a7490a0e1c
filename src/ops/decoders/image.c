#include "ops/decoders/decoding.h"

const sk_operator sk_op_decode_image = {
    .name = "decoders.image",
    .old_names = "image_decoder nvJPEGDecoder HostDecoder",
    .doc = "Decodes JPEG and PNG files to 8-bit HWC pixels. Only the part that later crops and "
           "resizes need is decoded.",
    .min_inputs = 1,
    .max_inputs = 1,
    .arguments = SK_ARGUMENTS(SK_DECODER_ARGUMENTS),
    .traits = SK_READS_INPUTS,
    SK_DECODER_TRAITS,
    .compose = sk_compose_decoding,
};
