/* From indexed blocks to the pixels of the window. */
#include "kernels/cuda/jpeg_bits.h"

/* One thread block for each component. Restarts are ignored here; see dc_value. */
SK_KERNEL(jpeg_dc, sk_jpeg_job) {
    SK_SHARED uint32_t sums[SK_BLOCK_THREADS];
    if (is_stopped(job))
        return;
    const sk_jpeg_component *component = &job->layout.components[block];
    int mcus = job->layout.needed_mcus, share = SK_DIV_UP(mcus, SK_BLOCK_THREADS);
    int blocks = component->across * component->down;
    int64_t stride = job->layout.mcu_blocks;
    uint16_t *dc = job->dc + component->first_block;
    SK_EACH_THREAD (t) {
        uint32_t sum = 0;
        for (int mcu = t * share; mcu < SK_MIN((t + 1) * share, mcus); mcu++)
            for (int i = 0; i < blocks; i++)
                sum += dc[mcu * stride + i];
        sums[t] = sum;
    }
    sk_block_scan(sums);
    SK_EACH_THREAD (t) {
        uint32_t sum = sums[t];
        for (int mcu = t * share; mcu < SK_MIN((t + 1) * share, mcus); mcu++) {
            for (int i = 0; i < blocks; i++) {
                sum += dc[mcu * stride + i];
                dc[mcu * stride + i] = (uint16_t)sum;
            }
        }
    }
}

/* A restart sets the prediction to zero, so the sum up to the restart is taken off. */
SK_INLINE int dc_value(const sk_jpeg_job *job, const sk_jpeg_component *component, int mcu,
                       int index) {
    const sk_jpeg_layout *layout = &job->layout;
    int restart = layout->restart_interval ? mcu - mcu % layout->restart_interval : 0;
    int last = component->first_block + component->across * component->down - 1;
    return (int16_t)(job->dc[index] -
                     (restart ? job->dc[(restart - 1) * layout->mcu_blocks + last] : 0));
}

/* One thread's block. Its values lie SK_BLOCK_THREADS apart, so that threads use different banks.
 */
SK_INLINE int16_t *cell(int16_t *block, int position) {
    return block + (ptrdiff_t)position * SK_BLOCK_THREADS;
}

/* `steps` holds, in zigzag order, each coefficient's position and above it its quantiser. */
SK_INLINE bool read_block(const sk_jpeg_job *job, const uint16_t *lookup, int table,
                          const uint32_t *steps, uint32_t start, int dc, int16_t *block) {
    SK_UNROLL
    for (int i = 1; i < 64; i++)
        *cell(block, i) = 0;
    int value = dc * (int)(steps[0] >> 8);
    float energy = (float)value * (float)value;
    *cell(block, 0) = (int16_t)value;
    bit_reader reader = bits_at(job->words, start);
    for (int zigzag = 0; zigzag < 63;) {
        uint32_t peek = bits_peek(&reader);
        unsigned entry = look_up(job, lookup, table, peek);
        bits_move_to(&reader, reader.position + entry_length(entry));
        zigzag += entry_advance(entry);
        /* The end of a block has the value 0, and lands on the last coefficient, as yet unset. */
        uint32_t step = steps[SK_MIN(zigzag, 63)];
        value = entry_value(entry, peek) * (int)(step >> 8);
        energy += (float)value * (float)value;
        *cell(block, (int)(step & 63)) = (int16_t)value;
    }
    return energy < SK_IDCT_ENERGY_LIMIT;
}

SK_INLINE void transform_block(int16_t *block, uint8_t *out, int stride) {
    int v[8];
    for (int x = 0; x < 8; x++) {
        SK_UNROLL
        for (int y = 0; y < 8; y++)
            v[y] = *cell(block, y * 8 + x);
        sk_idct8(v, SK_IDCT_COLUMN_SHIFT);
        SK_UNROLL
        for (int y = 0; y < 8; y++)
            *cell(block, y * 8 + x) = (int16_t)v[y];
    }
    for (int y = 0; y < 8; y++, out += stride) {
        SK_UNROLL
        for (int x = 0; x < 8; x++)
            v[x] = *cell(block, y * 8 + x);
        sk_idct8(v, SK_IDCT_ROW_SHIFT);
        uint64_t row = 0;
        SK_UNROLL
        for (int x = 0; x < 8; x++)
            row |= (uint64_t)sk_idct_sample(v[x]) << (8 * x);
        *(uint64_t *)out = row;
    }
}

/* A thread block stays within one component, and so needs one Huffman table and one quantiser. */
SK_KERNEL(jpeg_blocks, sk_jpeg_job) {
    SK_SHARED int16_t blocks[64 * SK_BLOCK_THREADS];
    SK_SHARED uint16_t lookup[SK_JPEG_LOOKUP_SIZE];
    SK_SHARED uint32_t steps[64];
    if (is_stopped(job))
        return;
    const sk_jpeg_layout *layout = &job->layout;
    const sk_jpeg_component *component = layout->components;
    int first = (int)block * SK_BLOCK_THREADS;
    for (; first >= component->blocks.width * component->blocks.height; component++)
        first -= SK_ROUND_UP(component->blocks.width * component->blocks.height, SK_BLOCK_THREADS);

    int table = component->ac_table;
    load_lookup(lookup, job->lookup + (ptrdiff_t)table * SK_JPEG_LOOKUP_SIZE, 1);
    SK_EACH_THREAD (t) {
        if (t < 64)
            steps[t] = (uint32_t)sk_jpeg_quantizer(job->file, component, t) << 8 | SK_ZIGZAG[t];
    }
    SK_EACH_THREAD (t) {
        sk_rect wanted = component->blocks;
        int row = (first + t) / wanted.width, column = (first + t) % wanted.width;
        if (row >= wanted.height)
            continue;
        int x = wanted.x + column, y = wanted.y + row;
        int mcu = y / component->down * layout->mcus_across + x / component->across;
        int index = mcu * layout->mcu_blocks + component->first_block +
                    y % component->down * component->across + x % component->across;
        /* Interleaving the warps in pairs gives each thread a 32-bit bank of its own. */
        int16_t *own = blocks + (t / 64 * 64 + t % 32 * 2 + t / 32 % 2);
        const sk_plane *plane = &component->plane;
        if (read_block(job, lookup, table, steps, job->ac_starts[index],
                       dc_value(job, component, mcu, index), own))
            transform_block(own, plane->samples + ((int64_t)row * plane->stride + column) * 8,
                            plane->stride);
        else
            reject(job);
    }
}

/* Inlined with constants for the usual kinds of file, which takes every choice out of the loop. */
SK_INLINE void convert_row(const sk_jpeg_job *job, int row, int lane, sk_color color,
                           sk_upsampling luma_upsampling, sk_upsampling cb_upsampling,
                           sk_upsampling cr_upsampling) {
    const sk_jpeg_component *components = job->layout.components;
    sk_plane luma = components[0].plane, cb = components[1].plane, cr = components[2].plane;
    luma.upsampling = luma_upsampling;
    cb.upsampling = cb_upsampling;
    cr.upsampling = cr_upsampling;
    sk_rect window = job->canvas.window;
    uint8_t *out = job->canvas.pixels + row * job->canvas.row_stride;
    for (int i = lane; i < window.width; i += SK_WARP) {
        int x = window.x + i, y = window.y + row;
        sk_put_jpeg_color(out + (ptrdiff_t)i * 3, color, sk_upsampled(&luma, x, y),
                          sk_upsampled(&cb, x, y), sk_upsampled(&cr, x, y));
    }
}

SK_KERNEL(jpeg_color, sk_jpeg_job) {
    const sk_canvas *canvas = &job->canvas;
    const sk_jpeg_component *components = job->layout.components;
    sk_upsampling luma = components[0].plane.upsampling, cb = components[1].plane.upsampling,
                  cr = components[2].plane.upsampling;
    bool usual = canvas->color == SK_RGB && luma == SK_UPSAMPLE_NONE && cb == cr;
    SK_EACH_THREAD (t) {
        int row = (int)block * SK_JPEG_COLOR_ROWS + t / SK_WARP, lane = t % SK_WARP;
        if (row >= canvas->window.height)
            continue;
        if (job->layout.needed_components == 1) {
            uint8_t *out = canvas->pixels + row * canvas->row_stride;
            for (int i = lane; i < canvas->window.width; i += SK_WARP) {
                int gray = sk_upsampled(&components[0].plane, canvas->window.x + i,
                                        canvas->window.y + row);
                sk_put_color(out + (ptrdiff_t)i * canvas->channels, canvas->color, gray, gray,
                             gray);
            }
        } else if (usual && cb == SK_UPSAMPLE_NONE) {
            convert_row(job, row, lane, SK_RGB, SK_UPSAMPLE_NONE, SK_UPSAMPLE_NONE,
                        SK_UPSAMPLE_NONE);
        } else if (usual && cb == SK_UPSAMPLE_BOTH) {
            convert_row(job, row, lane, SK_RGB, SK_UPSAMPLE_NONE, SK_UPSAMPLE_BOTH,
                        SK_UPSAMPLE_BOTH);
        } else {
            convert_row(job, row, lane, canvas->color, luma, cb, cr);
        }
    }
}
