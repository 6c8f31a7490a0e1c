#include <string.h>

#include "kernels/routine.h"
#include "kernels/spans.h"

void sk_repeat_span(void *data, size_t period, size_t bytes) {
    enum {
        CACHED = 4096
    };
    uint8_t *start = data;
    /* Equal to itself one byte further on, it is all one byte. */
    if (period < bytes && memcmp(start, start + 1, period - 1) == 0) {
        memset(start, *start, bytes);
        return;
    }
    for (size_t done = period; done < bytes;) {
        size_t part = SK_MIN(period, bytes - done);
        memcpy(start + done, start, part);
        done += part;
        period = period < CACHED ? done : period;
    }
}

/* Inlined with constants, for which the compiler finds shuffles. */
SK_INLINE void gather(char *restrict to, const char *restrict from, int64_t size, int64_t pixels,
                      int64_t pixel_stride, int64_t values, int64_t value_stride) {
    for (int64_t x = 0; x < pixels; x++)
        for (int64_t c = 0; c < values; c++)
            __builtin_memcpy(to + (x * values + c) * size,
                             from + (x * pixel_stride + c * value_stride) * size, (size_t)size);
}

#define REVERSE(Type)                                                                              \
    for (int64_t i = 0; i < count; i++)                                                            \
        ((Type *)to)[i] = ((const Type *)last)[-i];                                                \
    break

SK_INLINE void reverse(void *restrict to, const void *restrict last, int size, int64_t count) {
    switch (size) {
    case 1: REVERSE(uint8_t);
    case 2: REVERSE(uint16_t);
    case 4: REVERSE(uint32_t);
    default: REVERSE(uint64_t);
    }
}

SK_INLINE void gather_values(char *to, sk_scattered from, int size) {
    switch (from.pixel_stride) {
    case -1: reverse(to, from.first, size, from.pixels); break;
    case 2: gather(to, from.first, size, from.pixels, 2, 1, 0); break;
    case 3: gather(to, from.first, size, from.pixels, 3, 1, 0); break;
    case 4: gather(to, from.first, size, from.pixels, 4, 1, 0); break;
    default: gather(to, from.first, size, from.pixels, from.pixel_stride, 1, 0);
    }
}

SK_INLINE void gather_pixels(char *to, sk_scattered from, int64_t size, int64_t values) {
    if (from.value_stride == 1)
        sk_copy_pieces(to, values * size, from.first, from.pixel_stride * size, from.pixels,
                       values * size);
    else if (from.pixel_stride == 1)
        gather(to, from.first, size, from.pixels, 1, values, from.value_stride);
    else
        gather(to, from.first, size, from.pixels, from.pixel_stride, values, from.value_stride);
}

SK_INLINE void gather_sized(char *to, sk_scattered from, int size) {
    switch (from.values) {
    case 1: gather_values(to, from, size); break;
    case 2: gather_pixels(to, from, size, 2); break;
    case 3: gather_pixels(to, from, size, 3); break;
    case 4: gather_pixels(to, from, size, 4); break;
    default: gather_pixels(to, from, size, from.values);
    }
}

SK_VECTORIZED void sk_gather_span(void *to, sk_scattered from) {
    int64_t pixel_bytes = from.values * from.size, pixels = from.pixels;
    if (from.pixel_stride == 0)
        from.pixels = 1;
    switch (from.size) {
    case 1: gather_sized(to, from, 1); break;
    case 2: gather_sized(to, from, 2); break;
    case 4: gather_sized(to, from, 4); break;
    default: gather_sized(to, from, 8);
    }
    if (from.pixel_stride == 0)
        sk_repeat_span(to, (size_t)pixel_bytes, (size_t)(pixels * pixel_bytes));
}
