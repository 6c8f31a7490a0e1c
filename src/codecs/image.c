#include "codecs/image.h"

#include <ctype.h>
#include <string.h>

#include "codecs/jpeg.h"
#include "codecs/png_codec.h"

static bool has_at(const sk_image *image, size_t offset, const char *magic) {
    size_t length = strlen(magic);
    return image->size >= offset + length && memcmp(image->bytes + offset, magic, length) == 0;
}

static bool refuse_unknown(const sk_image *image, stoker_error *error) {
    static const struct {
        size_t offset;
        const char *magic, *name;
    } others[] = {
        {0, "GIF8", "GIF"}, {8, "WEBP", "WebP"},      {0, "II*", "TIFF"},
        {0, "MM", "TIFF"},  {4, "jP  ", "JPEG 2000"}, {4, "ftyp", "HEIF or AVIF"},
        {0, "BM", "BMP"},
    };
    for (size_t i = 0; i < SK_COUNT(others); i++)
        if (has_at(image, others[i].offset, others[i].magic))
            return sk_bad_data(error, "it looks like %s, but only JPEG and PNG can be decoded",
                               others[i].name);

    char start[25] = {0};
    for (size_t i = 0; i < SK_MIN(image->size, sizeof start - 1); i++)
        start[i] =
            (char)(image->bytes[i] < 128 && isprint(image->bytes[i]) ? image->bytes[i] : '.');
    return sk_bad_data(error, "not a JPEG or PNG image; it begins with \"%s\"", start);
}

bool sk_image_open(sk_image *image, const uint8_t *bytes, size_t size, stoker_error *error) {
    *image = (sk_image){.bytes = bytes, .size = size, .orientation = 1};
    if (size == 0)
        return sk_bad_data(error, "the file is empty");
    if (has_at(image, 0, "\xff\xd8"))
        return sk_jpeg_open(image, error);
    if (has_at(image, 0, "\x89PNG"))
        return sk_png_open(image, error);
    return refuse_unknown(image, error);
}

int sk_image_channels(const sk_image *image, sk_color color) {
    if (color == SK_AS_STORED)
        return image->channels;
    return color == SK_GRAY ? 1 : 3;
}

sk_color sk_image_color(const sk_image *image, sk_color color) {
    if (color != SK_AS_STORED)
        return color;
    return image->channels == 1 ? SK_GRAY : SK_RGB;
}

bool sk_image_decode(const sk_decoding *decoding) {
    if (decoding->image->format == SK_PNG)
        return sk_png_decode(decoding);
    return (decoding->image->baseline && sk_jpeg_baseline_decode(decoding)) ||
           sk_jpeg_turbo_decode(decoding);
}
