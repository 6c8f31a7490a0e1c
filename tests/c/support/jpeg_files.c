#include "jpeg_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include "check.h"

static void paint_row(uint8_t *row, int y, jpeg_settings settings) {
    int values = settings.width * settings.components;
    bool blank =
        settings.content == BLANK || (settings.content == HALF_BLANK && y > settings.height / 3);
    if (blank) {
        memset(row, 255, (size_t)values);
        return;
    }
    random_bytes(row, (size_t)values);
    for (int i = 0; settings.content != NOISE && i < values; i++) {
        int x = i / settings.components, c = i % settings.components;
        int smooth = (x / 19 + y / 13) % 4 ? (x * (c + 1) + y * (3 - c)) % 400 - 70 : 255 * (c & 1);
        row[i] = (uint8_t)sk_clamp(smooth + row[i] % 16, 0, 255);
    }
}

jpeg_file make_jpeg(jpeg_settings settings) {
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr handlers;
    jpeg.err = jpeg_std_error(&handlers);
    jpeg_create_compress(&jpeg);
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_width = (JDIMENSION)settings.width;
    jpeg.image_height = (JDIMENSION)settings.height;
    jpeg.input_components = settings.components;
    jpeg.in_color_space = settings.components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    /* The lowest qualities then have 16-bit quantisers. */
    jpeg_set_quality(&jpeg, settings.quality, FALSE);
    handlers.trace_level = -1;
    jpeg.restart_interval = (unsigned)settings.restart_interval;
    jpeg.optimize_coding = settings.optimized;
    for (int c = 0; c < settings.components; c++) {
        jpeg_component_info *component = &jpeg.comp_info[c];
        if (settings.sampling[c][0]) {
            component->h_samp_factor = settings.sampling[c][0];
            component->v_samp_factor = settings.sampling[c][1];
        }
        if (settings.shared_tables)
            component->dc_tbl_no = component->ac_tbl_no = 0;
    }
    if (settings.progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    uint8_t *row = random_memory((size_t)settings.width * 3);
    for (int y = 0; y < settings.height; y++) {
        paint_row(row, y, settings);
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    free(row);
    return (jpeg_file){realloc(bytes, size), size};
}

static void stay_quiet(j_common_ptr jpeg) {
    (void)jpeg;
}

uint8_t *decode_plainly(jpeg_file file, sk_color color) {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr handlers;
    jpeg.err = jpeg_std_error(&handlers);
    handlers.output_message = stay_quiet;
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file.bytes, file.size);
    jpeg_read_header(&jpeg, TRUE);
    jpeg.out_color_space = color == SK_GRAY  ? JCS_GRAYSCALE
                           : color == SK_BGR ? JCS_EXT_BGR
                                             : JCS_RGB;
    jpeg_start_decompress(&jpeg);
    size_t stride = (size_t)jpeg.output_width * (size_t)jpeg.output_components;
    uint8_t *pixels = malloc(stride * jpeg.output_height);
    assert_succeeds(pixels);
    while (jpeg.output_scanline < jpeg.output_height) {
        uint8_t *row = pixels + jpeg.output_scanline * stride;
        jpeg_read_scanlines(&jpeg, &row, 1);
    }
    jpeg_destroy_decompress(&jpeg);
    return pixels;
}
