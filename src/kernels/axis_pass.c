/* Each output keeps its own order of sums, so vectors run across outputs. The last two passes take
 * turns on a band of rows, which stays in the cache. */
#include "kernels/axis_pass.h"

#include <string.h>

#include "base/arena.h"
#include "kernels/float_rows.h"
#include "kernels/routine.h"

#define MOST_PASSES 3
#define PIECE 1024

/* The rows of a band, and the floats of a quad. */
#define BAND 4

typedef float quad __attribute__((vector_size(BAND * sizeof(float)), aligned(4), may_alias));

typedef struct tap {
    int64_t offset;
    float weight;
    float total; /* of the weights up to this one */
} tap;

typedef struct pass {
    sk_axis_pass job;
    const tap *table;
} pass;

typedef struct work {
    pass passes[MOST_PASSES];
    int count;
    bool vectors;
    float *band, *result; /* the last pass's input and output; a quad may pass the end of a row */
    float *spare;         /* as large as both */
} work;

static tap *make_table(const sk_axis_pass *job, sk_arena *scratch, stoker_error *error) {
    const sk_axis *axis = &job->axis;
    tap *table = sk_arena_take(scratch, sizeof(tap) * axis->out_count * axis->taps, error);
    for (int x = 0; table && x < axis->out_count; x++) {
        sk_taps taps = sk_axis_taps(axis, x);
        float total = 0;
        for (int k = 0; k < axis->taps; k++) {
            float weight = sk_tap_weight(axis, taps, k);
            total += weight;
            table[(int64_t)x * axis->taps + k] =
                (tap){sk_axis_pass_tap(job, taps, k), weight, total};
        }
    }
    return table;
}

SK_INLINE float load(const void *in, stoker_dtype type, int64_t i) {
    return type == STOKER_FLOAT32 ? ((const float *)in)[i]
                                  : (float)(int)sk_load_integer(in, type, i);
}

/* Adds `group` taps to each sum, and divides by the total if they are the last. */
SK_INLINE void add_taps(const void *in, stoker_dtype type, int64_t from, const tap *taps, int group,
                        bool first, bool last, float *restrict sums, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        float sum = first ? 0 : sums[i];
        SK_UNROLL
        for (int k = 0; k < group; k++)
            sum += taps[k].weight * load(in, type, from + taps[k].offset + i);
        sums[i] = last ? sum / taps[group - 1].total : sum;
    }
}

SK_INLINE void add_all_taps(const void *in, stoker_dtype type, int64_t from, const tap *taps,
                            int left, float *sums, int64_t count) {
    if (left == 2) {
        add_taps(in, type, from, taps, 2, true, true, sums, count);
        return;
    }
    memset(sums, 0, (size_t)count * sizeof(float));
    for (; left > 2; left -= 2, taps += 2)
        add_taps(in, type, from, taps, 2, false, false, sums, count);
    if (left == 2)
        add_taps(in, type, from, taps, 2, false, true, sums, count);
    else
        add_taps(in, type, from, taps, 1, false, true, sums, count);
}

/* Makes `count` elements, from `first` on, of one of the outer x out_count rows of the output. */
SK_INLINE void make_piece(const pass *own, int64_t row, int64_t first, int64_t count, float *sums) {
    const sk_axis_pass *job = &own->job;
    int n = job->axis.taps;
    const tap *taps = own->table + row % job->axis.out_count * n;
    int64_t from = row / job->axis.out_count * job->in_count * job->inner + first;
    switch (job->in_type) {
    case STOKER_UINT8: add_all_taps(job->in, STOKER_UINT8, from, taps, n, sums, count); break;
    case STOKER_UINT16: add_all_taps(job->in, STOKER_UINT16, from, taps, n, sums, count); break;
    case STOKER_INT16: add_all_taps(job->in, STOKER_INT16, from, taps, n, sums, count); break;
    default: add_all_taps(job->in, STOKER_FLOAT32, from, taps, n, sums, count);
    }
}

/* The pass on `rows` lines of floats. With `spread` 1 a quad is four channels of a pixel, and those
 * that are too many land where the next pixel will. With BAND, the input is a line of quads. */
SK_INLINE void mix_quads(const pass *own, int rows, int spread, const float *in, int64_t in_stride,
                         float *out, int64_t out_stride) {
    int64_t inner = own->job.inner * spread;
    int n = own->job.axis.taps;
    const tap *taps = own->table;
    for (int x = own->job.axis.out_count; x > 0; x--, taps += n, out += inner) {
        for (int64_t c = 0; c < inner; c += BAND) {
            quad sums[BAND] = {{0}};
            for (int k = 0; k < n; k++) {
                SK_UNROLL
                for (int r = 0; r < rows; r++)
                    sums[r] += taps[k].weight *
                               *(const quad *)(in + r * in_stride + taps[k].offset * spread + c);
            }
            float total = taps[n - 1].total;
            SK_UNROLL
            for (int r = 0; r < rows; r++)
                *(quad *)(out + r * out_stride + c) = sums[r] / total;
        }
    }
}

/* With a single channel, a quad is one column of the band. */
SK_INLINE void mix_columns(const pass *own, const float *restrict in, int64_t in_stride,
                           float *restrict out, int64_t out_stride, float *restrict spare) {
    float *mixed = spare + BAND * in_stride;
    for (int64_t x = 0; x < own->job.in_count; x++)
        for (int r = 0; r < BAND; r++)
            spare[x * BAND + r] = in[r * in_stride + x];
    mix_quads(own, 1, BAND, spare, 0, mixed, 0);
    for (int r = 0; r < BAND; r++)
        for (int64_t x = 0; x < own->job.axis.out_count; x++)
            out[r * out_stride + x] = mixed[x * BAND + r];
}

static int64_t band_stride(const pass *last) {
    return SK_ROUND_UP(last->job.in_count * last->job.inner + BAND, 8);
}

static int64_t result_stride(const pass *last) {
    return SK_ROUND_UP(last->job.axis.out_count * last->job.inner + BAND, 8);
}

SK_INLINE void finish_band(const work *all, int64_t first_row, int64_t rows) {
    const pass *last = &all->passes[all->count - 1];
    int64_t stride = result_stride(last), length = last->job.axis.out_count * last->job.inner;
    if (last->job.inner == 1)
        mix_columns(last, all->band, band_stride(last), all->result, stride, all->spare);
    else
        mix_quads(last, BAND, 1, all->band, band_stride(last), all->result, stride);
    for (int64_t r = 0; r < rows; r++)
        sk_store_floats(last->job.out, last->job.out_type, (first_row + r) * length,
                        all->result + r * stride, length, SK_TIES_AWAY, all->vectors);
}

SK_INLINE void run_pass(const work *all, const pass *own, bool fills_band) {
    _Alignas(SK_ALIGNMENT) float piece[PIECE];
    int64_t rows = own->job.outer * own->job.axis.out_count, inner = own->job.inner;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t first = 0; first < inner; first += PIECE) {
            int64_t count = SK_MIN(PIECE, inner - first);
            make_piece(own, row, first, count,
                       fills_band ? all->band + row % BAND * band_stride(own + 1) + first : piece);
            if (!fills_band)
                sk_store_floats(own->job.out, own->job.out_type, row * inner + first, piece, count,
                                SK_TIES_AWAY, all->vectors);
        }
        if (fills_band && (row % BAND == BAND - 1 || row == rows - 1))
            finish_band(all, row - row % BAND, row % BAND + 1);
    }
}

SK_INLINE void run_all(const work *all) {
    for (int i = 0; i < SK_MAX(all->count - 1, 1); i++)
        run_pass(all, &all->passes[i], i == all->count - 2);
}

SK_VECTORIZED static void run_with_vectors(const work *all) {
    run_all(all);
}

SK_INLINE void copy_pixels(const char *in, char *out, const tap *taps, int count, int size,
                           int64_t bytes) {
    for (int x = 0; x < count; x++)
        memcpy(out + x * bytes, in + taps[x].offset * size, (size_t)bytes);
}

/* With one tap on every axis, and one type, outputs are copies of inputs. */
static void copy_nearest(const work *all) {
    const sk_axis_pass *last = &all->passes[all->count - 1].job;
    const tap *taps = all->passes[all->count - 1].table;
    int size = sk_dtype_size(last->out_type), count = last->axis.out_count;
    int64_t bytes = last->inner * size;
    for (int64_t row = 0; row < last->outer; row++) {
        int64_t from = 0, outer = row;
        for (int i = all->count - 2; i >= 0; outer /= all->passes[i--].job.axis.out_count)
            from += all->passes[i].table[outer % all->passes[i].job.axis.out_count].offset;
        from += outer * all->passes[0].job.in_count * all->passes[0].job.inner;
        const char *in = (const char *)all->passes[0].job.in + from * size;
        char *out = (char *)last->out + row * count * bytes;
        switch (bytes) {
        case 1: copy_pixels(in, out, taps, count, size, 1); break;
        case 2: copy_pixels(in, out, taps, count, size, 2); break;
        case 4: copy_pixels(in, out, taps, count, size, 4); break;
        case 6: copy_pixels(in, out, taps, count, size, 6); break;
        case 12: copy_pixels(in, out, taps, count, size, 12); break;
        default: copy_pixels(in, out, taps, count, size, bytes);
        }
    }
}

static bool take_band(work *all, sk_arena *scratch, stoker_error *error) {
    const pass *last = &all->passes[all->count - 1];
    size_t band = (size_t)band_stride(last) * BAND, result = (size_t)result_stride(last) * BAND;
    all->band = sk_arena_take(scratch, 2 * (band + result) * sizeof(float), error);
    if (!all->band)
        return false;
    /* What no row covers is mixed too, and leftovers there could be slow subnormals. */
    memset(all->band, 0, band * sizeof(float));
    all->result = all->band + band;
    all->spare = all->result + result;
    return true;
}

bool sk_axis_passes_run(const sk_axis_pass *passes, int count, bool vectors, sk_arena *scratch,
                        stoker_error *error) {
    work all = {.count = count, .vectors = vectors};
    bool copies = passes[0].in_type == passes[count - 1].out_type;
    for (int i = 0; i < count; i++) {
        all.passes[i] = (pass){passes[i], make_table(&passes[i], scratch, error)};
        if (!all.passes[i].table)
            return false;
        copies &= passes[i].axis.filter == SK_NEAREST;
    }
    if (copies)
        copy_nearest(&all);
    else if (!take_band(&all, scratch, error))
        return false;
    else if (vectors)
        run_with_vectors(&all);
    else
        run_all(&all);
    return true;
}
