#pragma once

#include "codecs/image.h"

bool sk_png_open(sk_image *image, stoker_error *error);

/* Samples are taken as stored: no gamma, no blending with a background, and of 16 bits the top 8.
 */
bool sk_png_decode(const sk_decoding *decoding);
