/* The first half of jpeg_distortion.h on the host, in loops that the compiler vectorises. */
#include "kernels/jpeg_distortion.h"

#include <string.h>

#include "kernels/routine.h"

enum {
    WIDTH = SK_DISTORTION_WIDTH,
    HEIGHT = SK_DISTORTION_HEIGHT,
    COLUMNS = SK_DISTORTION_COLUMNS,
    CHROMA = SK_DISTORTION_CHROMA,
};

SK_INLINE void load_pixels(const sk_jpeg_distortion *job, int left, int top,
                           sk_distortion_tile *tile) {
    int64_t width = job->planes[0].width, inside = SK_MIN(width - left, WIDTH);
    for (int y = 0; y < HEIGHT; y++) {
        const uint8_t *in =
            job->in + (SK_MIN(top + y, job->planes[0].height - 1) * width + left) * 3;
        memcpy(tile->pixels[y], in, (size_t)inside * 3);
        /* Blocks that lie wholly outside are never seen. */
        for (int64_t x = inside; x < SK_ROUND_UP(inside, 16); x++)
            memcpy(&tile->pixels[y][3 * x], in + 3 * (inside - 1), 3);
    }
}

SK_INLINE void convert_colors(sk_distortion_tile *tile, int last_row) {
    int cb[2][WIDTH], cr[2][WIDTH];
    for (ptrdiff_t y = 0; y < 8; y++) {
        for (ptrdiff_t i = 0, row = 2 * y; i < 2; i++, row++) {
            for (ptrdiff_t x = 0; x < WIDTH; x++) {
                const uint8_t *rgb = &tile->pixels[row][3 * x];
                tile->values[row % 8][row / 8 * WIDTH + x] = sk_jpeg_luma(rgb);
                cb[i][x] = sk_jpeg_cb(rgb);
                cr[i][x] = sk_jpeg_cr(rgb);
            }
        }
        int *chroma = &tile->values[y][CHROMA];
        for (int x = 0, at = 0; x < WIDTH / 2; x++, at += 2) {
            chroma[x] =
                sk_jpeg_downsample(cb[0][at] + cb[1][at] + cb[0][at + 1] + cb[1][at + 1], x);
            chroma[WIDTH / 2 + x] =
                sk_jpeg_downsample(cr[0][at] + cr[1][at] + cr[0][at + 1] + cr[1][at + 1], x);
        }
        if (y > last_row)
            memcpy(chroma, &tile->values[last_row][CHROMA], WIDTH * sizeof *chroma);
    }
}

SK_INLINE void distort_blocks(const sk_jpeg_distortion *job, sk_distortion_tile *tile) {
    int *values = (int *)tile->values;
    for (ptrdiff_t i = 0; i < COLUMNS; i++)
        sk_fdct8(values + 8 * i, 11);
    for (int block = 0; block < COLUMNS; block += 8) {
        _Pragma("GCC unroll 1") for (int x = 0; x < 8; x++)
            sk_distort_column(values + block + x, COLUMNS, job->steps[block >= CHROMA] + x);
    }
    for (ptrdiff_t i = 0; i < COLUMNS; i++)
        sk_idct8(values + 8 * i, SK_IDCT_ROW_SHIFT);
}

SK_INLINE void store_samples(const sk_jpeg_distortion *job, int left, int top,
                             const sk_distortion_tile *tile) {
    for (int y = 0; y < 8; y++) {
        for (int column = 0; column < COLUMNS; column += WIDTH / 2) {
            uint8_t *restrict out = sk_distortion_samples(job, left, top, y, column);
            for (int x = 0; x < WIDTH / 2; x++)
                out[x] = (uint8_t)sk_idct_sample(tile->values[y][column + x]);
        }
    }
}

SK_INLINE void distort(const sk_jpeg_distortion *job) {
    _Alignas(SK_ALIGNMENT) sk_distortion_tile tile = {0};
    for (int top = 0; top < job->planes[0].height; top += HEIGHT) {
        for (int left = 0; left < job->planes[0].width; left += WIDTH) {
            load_pixels(job, left, top, &tile);
            convert_colors(&tile, sk_distortion_last_chroma_row(job, top));
            distort_blocks(job, &tile);
            store_samples(job, left, top, &tile);
        }
    }
}

static int64_t count_tiles(const void *job) {
    const sk_jpeg_distortion *own = job;
    return (int64_t)sk_distortion_tiles_across(own) * SK_DIV_UP(own->planes[0].height, HEIGHT);
}

SK_ROUTINE(distort_tiles, sk_jpeg_distortion, jpeg_distortion, count_tiles, distort);
