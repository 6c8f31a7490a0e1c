/* The host's baseline decoder. Once jpeg_index.c has found where blocks start, only the window's are
 * decoded: one row of MCUs at a time, as several streams in step, and straight on to pixels. */
#include <string.h>

#include "codecs/jpeg.h"
#include "codecs/jpeg_index.h"

enum {
    /* Room for what a stream decodes past its limit: an interval's padding, and three steps. */
    SPARE_BLOCKS = 8,
};

typedef int16_t block[64];

/* A component's samples, for the current row of MCUs and the one before. */
typedef struct strip {
    const sk_jpeg_component *component;
    int16_t quantizers[64];
    uint8_t *samples;
    int stride, rows;
    uint8_t *upsampled;
} strip;

typedef struct decoder {
    const sk_decoding *decoding;
    sk_jpeg_layout layout;
    sk_huffman_machine *machine;
    sk_jpeg_index index;
    block *storage;
    block **mcus;     /* for each of the row's MCUs, its first block */
    int16_t **blocks; /* one row of a component's blocks */
    strip strips[3];
    uint8_t *neutral; /* a row of chroma for gray files */
} decoder;

static void *take(const decoder *self, size_t count, size_t size) {
    return sk_arena_take(self->decoding->scratch, count * size, self->decoding->error);
}

static bool prepare_strip(decoder *self, int c) {
    strip *own = &self->strips[c];
    const sk_jpeg_component *component = own->component = &self->layout.components[c];
    for (int k = 0; k < 64; k++)
        own->quantizers[sk_coefficient_position(SK_ZIGZAG[k])] =
            (int16_t)sk_jpeg_quantizer(self->decoding->image->bytes, component, k);
    own->stride = component->plane.stride + SK_JPEG_ROW_SLACK;
    own->rows = 2 * 8 * component->down;
    own->samples = take(self, (size_t)own->rows * own->stride + SK_JPEG_ROW_SLACK, 1);
    own->upsampled = take(self, (size_t)self->decoding->canvas.window.width + SK_JPEG_ROW_SLACK, 1);
    if (!own->samples || !own->upsampled)
        return false;
    own->samples += SK_JPEG_ROW_SLACK;
    return true;
}

static bool prepare(decoder *self) {
    const sk_jpeg_layout *layout = &self->layout;
    size_t mcus = (size_t)layout->mcus.width, width = (size_t)self->decoding->canvas.window.width;
    size_t restarts = layout->restart_interval ? mcus / layout->restart_interval + 1 : 0;
    size_t spare = (restarts + SK_HUFFMAN_STREAMS + 1) * SPARE_BLOCKS;
    self->storage = take(self, mcus * layout->mcu_blocks + spare, sizeof(block));
    self->mcus = take(self, mcus, sizeof(block *));
    self->blocks = take(self, mcus * 4, sizeof(int16_t *));
    self->neutral = take(self, width, 1);
    if (!self->storage || !self->mcus || !self->blocks || !self->neutral)
        return false;
    memset(self->neutral, 128, width);
    for (int c = 0; c < layout->needed_components; c++)
        if (!prepare_strip(self, c))
            return false;
    return true;
}

/* Cuts the row's MCUs into runs of about equal length in bits, and also at restarts. */
static void read_coefficients(decoder *self, size_t first_mcu) {
    const sk_jpeg_layout *layout = &self->layout;
    size_t per_mcu = (size_t)layout->mcu_blocks, count = (size_t)layout->mcus.width;
    size_t interval = (size_t)layout->restart_interval;
    const uint32_t *starts = self->index.starts + first_mcu * per_mcu;
    size_t share = (starts[count * per_mcu] - starts[0]) / SK_HUFFMAN_STREAMS + 1;
    sk_huffman_stream streams[SK_HUFFMAN_STREAMS];
    block *next = self->storage;
    int ready = 0;
    for (size_t mcu = 0; mcu < count;) {
        size_t start = starts[mcu * per_mcu], end = count;
        size_t goal = start + share - (start - starts[0]) % share;
        if (interval)
            end = SK_MIN(end, mcu + interval - (first_mcu + mcu) % interval);
        block *first = next;
        do {
            self->mcus[mcu++] = next;
            next += per_mcu;
        } while (mcu < end && starts[mcu * per_mcu] < goal);
        memset(first, 0, (size_t)(next - first) * sizeof(block));
        next += SPARE_BLOCKS;
        streams[ready++] = (sk_huffman_stream){start, starts[mcu * per_mcu],
                                               sk_machine_state_before(layout, 0), first};
        if (ready == SK_HUFFMAN_STREAMS || mcu == count) {
            self->decoding->kernels->huffman_read(self->machine, self->index.data, streams, ready);
            ready = 0;
        }
    }
}

static uint8_t *sample_row(const strip *own, int y) {
    return own->samples + (ptrdiff_t)(y % own->rows) * own->stride;
}

/* Upsampling reads one sample beyond each side, which at the image's edge repeats the last. */
static void extend_edges(const strip *own, uint8_t *row) {
    const sk_plane *plane = &own->component->plane;
    int end = plane->width - plane->left;
    for (int y = 0; y < 8; y++, row += own->stride) {
        row[-1] = row[0];
        if (end <= plane->stride)
            row[end] = row[end - 1];
    }
}

static bool transform_blocks(decoder *self, const strip *own, int mcu_row, size_t first_mcu) {
    const sk_jpeg_layout *layout = &self->layout;
    const sk_jpeg_component *component = own->component;
    sk_rect wanted = component->blocks;
    for (int down = 0; down < component->down; down++) {
        int y = mcu_row * component->down + down;
        if (y < wanted.y || y >= wanted.y + wanted.height)
            continue;
        size_t mcu = (size_t)(wanted.x / component->across - layout->mcus.x);
        int leftmost = component->first_block + down * component->across;
        int place = leftmost + wanted.x % component->across;
        for (int i = 0; i < wanted.width; i++) {
            self->blocks[i] = self->mcus[mcu][place];
            self->blocks[i][0] = self->index.dc[(first_mcu + mcu) * layout->mcu_blocks + place];
            if (++place == leftmost + component->across)
                place = leftmost, mcu++;
        }
        uint8_t *row = sample_row(own, y * 8);
        if (!self->decoding->kernels->idct(row, own->stride, self->blocks, wanted.width, own->quantizers))
            return false;
        if (component->plane.factor_x == 2)
            extend_edges(own, row);
    }
    return true;
}

/* A component's values along row `y` of the image, from the window's left; see sk_upsampled. */
static const uint8_t *upsample(const decoder *self, const strip *own, int y) {
    const sk_plane *plane = &own->component->plane;
    sk_rect window = self->decoding->canvas.window;
    int first = window.x / plane->factor_x - plane->left;
    const uint8_t *near = sample_row(own, y / plane->factor_y) + first;
    if (plane->upsampling == SK_UPSAMPLE_NONE)
        return near;
    bool across_only = plane->upsampling == SK_UPSAMPLE_ACROSS;
    const uint8_t *far =
        across_only ? near : sample_row(own, sk_farther_sample(y, plane->height)) + first;
    uint8_t *out = own->upsampled;
    int phase = window.x % plane->factor_x;
    if (plane->upsampling == SK_UPSAMPLE_REPEAT) {
        for (int x = 0; x < window.width; x++)
            out[x] = near[(phase + x) / plane->factor_x];
    } else if (plane->upsampling == SK_UPSAMPLE_DOWN) {
        for (int x = 0; x < window.width; x++)
            out[x] = (uint8_t)((3 * near[x] + far[x] + 1 + (y & 1)) >> 2);
    } else {
        self->decoding->kernels->upsample(out, near, far, (phase + window.width + 1) / 2,
                                          across_only ? (int[]){4, 8} : (int[]){8, 7});
        out += phase;
    }
    return out;
}

static void make_row(const decoder *self, int row) {
    const sk_canvas *canvas = &self->decoding->canvas;
    const uint8_t *values[3] = {NULL, self->neutral, self->neutral};
    for (int c = 0; c < self->layout.needed_components; c++)
        values[c] = upsample(self, &self->strips[c], canvas->window.y + row);
    uint8_t *out = sk_decoding_row(self->decoding, row);
    if (canvas->color == SK_GRAY)
        memcpy(out, values[0], (size_t)canvas->window.width);
    else
        self->decoding->kernels->color(out, values, canvas->window.width, canvas->color);
    sk_decoding_row_done(self->decoding, row);
}

bool sk_jpeg_baseline_decode(const sk_decoding *decoding) {
    decoder self = {.decoding = decoding, .layout = decoding->image->layout};
    sk_jpeg_layout *layout = &self.layout;
    sk_jpeg_fit_window(layout, &decoding->canvas);
    self.machine = take(&self, 1, sizeof *self.machine);
    if (!self.machine || !sk_machine_load_tables(self.machine, decoding->image) ||
        !sk_jpeg_index_scan(&self.index, decoding, layout, self.machine) || !prepare(&self))
        return false;
    sk_machine_set_states(self.machine, layout, true);

    sk_rect window = decoding->canvas.window;
    int mcu_height = 8 * layout->components[0].down * layout->components[0].plane.factor_y;
    int end = layout->mcus.y + layout->mcus.height, row = 0;
    for (int mcu_row = layout->mcus.y; mcu_row < end; mcu_row++) {
        size_t first_mcu = (size_t)mcu_row * layout->mcus_across + layout->mcus.x;
        read_coefficients(&self, first_mcu);
        for (int c = 0; c < layout->needed_components; c++)
            if (!transform_blocks(&self, &self.strips[c], mcu_row, first_mcu))
                return false;
        /* The last row of pixels may need the first samples of the next MCUs. */
        int ready = mcu_row + 1 < end ? (mcu_row + 1) * mcu_height - 1 - window.y : window.height;
        for (; row < SK_MIN(ready, window.height); row++)
            make_row(&self, row);
    }
    return true;
}
