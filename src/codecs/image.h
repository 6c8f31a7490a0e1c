/* Encoded images, told apart by their content. */
#pragma once

#include "base/arena.h"
#include "kernels/jpeg_layout.h"

typedef enum sk_image_format {
    SK_JPEG,
    SK_PNG,
} sk_image_format;

/* What an image's header says. */
typedef struct sk_image {
    const uint8_t *bytes;
    size_t size;
    sk_image_format format;
    int width, height; /* as stored, before any turn */
    int channels;      /* of SK_AS_STORED */
    int orientation;   /* EXIF's 1 to 8 */
    bool baseline;     /* a plain JPEG that `layout` describes */
    sk_jpeg_layout layout;
} sk_image;

bool sk_image_open(sk_image *image, const uint8_t *bytes, size_t size, stoker_error *error);

/* How many channels decoding to `color` gives. */
int sk_image_channels(const sk_image *image, sk_color color);

/* Replaces SK_AS_STORED by SK_GRAY or SK_RGB. With four channels, alpha follows the RGB. */
sk_color sk_image_color(const sk_image *image, sk_color color);

/* Decodes the canvas's window, to the same pixels as a whole decode has there. */
bool sk_image_decode(const sk_image *image, const sk_canvas *canvas, sk_arena *scratch,
                     stoker_error *error);

SK_INLINE unsigned sk_big_endian16(const uint8_t *bytes) {
    return (unsigned)bytes[0] << 8 | bytes[1];
}

SK_INLINE uint32_t sk_big_endian32(const uint8_t *bytes) {
    return sk_big_endian16(bytes) << 16 | sk_big_endian16(bytes + 2);
}
