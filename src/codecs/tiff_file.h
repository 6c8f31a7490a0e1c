/* libtiff's handle for an image in memory, which keeps its complaints to itself. */
#pragma once

#include <tiffio.h>

#include "codecs/image.h"

typedef struct sk_tiff_file {
    TIFF *tiff;
    const sk_image *image;
    uint64_t position;
    char complaint[160]; /* the first */
    stoker_error *error;
} sk_tiff_file;

/* Reads the first directory. Unless it fails, the caller passes `tiff` to TIFFClose. */
bool sk_tiff_file_open(sk_tiff_file *file, const sk_image *image, stoker_error *error);

/* Reports the library's complaint. Always false. */
bool sk_tiff_file_fail(const sk_tiff_file *file);
