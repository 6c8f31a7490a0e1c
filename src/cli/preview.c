#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

enum {
    GAP = 4,
    PITCH = CLI_CROP_SIDE + GAP,
    BACKGROUND = 32,
};

static bool write_sheet(const stoker_batch *batch, const char *path) {
    /* About three across for two down. */
    size_t columns = 1;
    while (columns < batch->count && 2 * columns * columns < 3 * batch->count)
        columns++;
    size_t rows = (batch->count + columns - 1) / columns, tile_row = (size_t)CLI_CROP_SIDE * 3;
    png_image sheet = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)(columns * PITCH + GAP),
                       .height = (png_uint_32)(rows * PITCH + GAP),
                       .format = PNG_FORMAT_RGB};
    size_t bytes = (size_t)sheet.width * sheet.height * 3;
    uint8_t *pixels = malloc(bytes);
    if (!pixels) {
        fputs("stoker: out of host memory\n", stderr);
        return false;
    }
    memset(pixels, BACKGROUND, bytes);
    const uint8_t *from = batch->data;
    for (size_t i = 0; i < batch->count; i++) {
        size_t left = i % columns * PITCH + GAP, top = i / columns * PITCH + GAP;
        for (size_t y = top; y < top + CLI_CROP_SIDE; y++, from += tile_row)
            memcpy(pixels + (y * sheet.width + left) * 3, from, tile_row);
    }
    bool written = png_image_write_to_file(&sheet, path, 0, pixels, 0, NULL);
    if (written)
        printf("wrote %zu samples to %s\n", batch->count, path);
    else
        fprintf(stderr, "stoker: cannot write '%s': %s\n", path, sheet.message);
    free(pixels);
    return written;
}

int cli_preview(const cli_options *options) {
    stoker_pipeline *pipeline = cli_open_job(options, options->count, true);
    const stoker_batch *batch = pipeline ? cli_next_batch(pipeline) : NULL;
    bool written = batch && write_sheet(batch, options->output);
    stoker_batch_release(batch);
    stoker_pipeline_destroy(pipeline);
    return written ? 0 : CLI_FAILED;
}
