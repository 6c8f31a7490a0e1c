#pragma once

#include "codecs/image.h"

/* Reads the markers up to the first scan. */
bool sk_jpeg_open(sk_image *image, stoker_error *error);

/* Works out which blocks of which components the canvas needs, and the shape of their planes. */
void sk_jpeg_fit_window(sk_jpeg_layout *layout, const sk_canvas *canvas);

/* Our own decoder, for baseline files. If anything is amiss it returns false without an error, and
 * leaves the judgement to the other one. */
bool sk_jpeg_baseline_decode(const sk_decoding *decoding);

/* Decodes any JPEG that libjpeg-turbo knows. */
bool sk_jpeg_turbo_decode(const sk_decoding *decoding);

/* Whether the file's last bytes end the image, which shows that it was not cut short. */
SK_INLINE bool sk_jpeg_has_end_marker(const sk_image *image) {
    return sk_big_endian16(image->bytes + image->size - 2) == 0xffd9;
}
