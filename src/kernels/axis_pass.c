#include "kernels/axis_pass.h"

#include "base/arena.h"
#include "kernels/routine.h"

/* Each output keeps its own order of sums, so vectors run across outputs: along `inner` if that is
 * long, and else across this many of `outer`, which are first interleaved. */
#define LANES 8
#define SHORT_INNER 24
#define PIECE 1024

typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), may_alias));

typedef struct tap {
    int64_t offset;
    float weight;
    float total; /* of the weights up to this one */
} tap;

/* sk_store_float's rounding and saturation, without its branches. */
SK_INLINE int to_integer(float value, int low, int high) {
    value = value == value ? value : 0; // NOLINT(misc-redundant-expression): NaN
    uint32_t sign = sk_float_bits(value) & 0x80000000;
    uint32_t magnitude = SK_MIN(sk_float_bits(value) ^ sign, sk_float_bits(65536));
    /* The float below a half: adding it reaches the next integer from the half on, not before. */
    int rounded = (int)(sk_bits_float(magnitude) + 0.49999997f);
    return sk_clamp(sign ? -rounded : rounded, low, high);
}

SK_INLINE void store(const sk_axis_pass *job, int64_t to, const float *restrict values,
                     int64_t count) {
    if (job->out_type == STOKER_FLOAT32) {
        __builtin_memcpy((float *)job->out + to, values, (size_t)count * sizeof(float));
    } else if (job->out_type == STOKER_UINT8) {
        uint8_t *out = (uint8_t *)job->out + to;
        for (int64_t i = 0; i < count; i++)
            out[i] = (uint8_t)to_integer(values[i], 0, UINT8_MAX);
    } else {
        uint16_t *out = (uint16_t *)job->out + to;
        int low = job->out_type == STOKER_INT16 ? INT16_MIN : 0;
        for (int64_t i = 0; i < count; i++)
            out[i] = (uint16_t)to_integer(values[i], low, low + UINT16_MAX);
    }
}

SK_INLINE float load(const void *in, stoker_dtype type, int64_t i) {
    return type == STOKER_FLOAT32 ? ((const float *)in)[i]
                                  : (float)(int)sk_load_integer(in, type, i);
}

/* Adds `group` taps to each sum. */
SK_INLINE void add_taps(const void *in, stoker_dtype type, int64_t from, const tap *taps, int group,
                        float *restrict sums, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        float sum = sums[i];
        SK_UNROLL
        for (int k = 0; k < group; k++)
            sum += taps[k].weight * load(in, type, from + taps[k].offset + i);
        sums[i] = sum;
    }
}

SK_INLINE void along_inner(const sk_axis_pass *job, stoker_dtype type, const tap *table) {
    _Alignas(SK_ALIGNMENT) float sums[PIECE];
    int tap_count = job->axis.taps;
    int64_t to = 0;
    for (int64_t outer = 0; outer < job->outer; outer++) {
        for (int64_t x = 0; x < job->axis.out_count; x++) {
            const tap *taps = table + x * tap_count;
            for (int64_t first = 0; first < job->inner; first += PIECE) {
                int64_t count = SK_MIN(PIECE, job->inner - first);
                int64_t from = outer * job->in_count * job->inner + first;
                __builtin_memset(sums, 0, (size_t)count * sizeof(float));
                int k = 0;
                for (; k + 2 <= tap_count; k += 2)
                    add_taps(job->in, type, from, taps + k, 2, sums, count);
                if (k < tap_count)
                    add_taps(job->in, type, from, taps + k, 1, sums, count);
                float total = taps[tap_count - 1].total;
                for (int64_t i = 0; i < count; i++)
                    sums[i] /= total;
                store(job, to, sums, count);
                to += count;
            }
        }
    }
}

SK_INLINE void interleave(const void *restrict in, stoker_dtype type, int64_t from, int64_t length,
                          float *restrict to) {
    for (int64_t i = 0; i < length; i++) {
        SK_UNROLL
        for (int lane = 0; lane < LANES; lane++)
            to[i * LANES + lane] = load(in, type, from + lane * length + i);
    }
}

SK_INLINE void separate(const float *restrict from, int64_t length, float *restrict to) {
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (int64_t i = 0; i < length; i++) {
        SK_UNROLL
        for (int lane = 0; lane < LANES; lane++)
            to[lane * length + i] = from[i * LANES + lane];
    }
}

/* `room` holds the lanes of one input line and of two output lines. */
SK_INLINE void across_outer(const sk_axis_pass *job, stoker_dtype type, const tap *table,
                            lanes *room) {
    int64_t inner = job->inner, in_length = job->in_count * inner,
            out_length = job->axis.out_count * inner;
    int tap_count = job->axis.taps;
    lanes *line = room, *sums = line + in_length;
    float *rows = (float *)(sums + out_length);
    for (int64_t next = 0; next < job->outer; next += LANES) {
        /* The last group steps back to be whole. */
        int64_t outer = SK_MIN(next, job->outer - LANES);
        interleave(job->in, type, outer * in_length, in_length, (float *)line);
        for (int64_t x = 0; x < job->axis.out_count; x++) {
            const tap *taps = table + x * tap_count;
            for (int64_t i = 0; i < inner; i++) {
                lanes sum = {0};
                for (int k = 0; k < tap_count; k++)
                    sum += taps[k].weight * line[taps[k].offset + i];
                sums[x * inner + i] = sum / taps[tap_count - 1].total;
            }
        }
        separate((const float *)sums, out_length, rows);
        store(job, outer * out_length, rows, LANES * out_length);
    }
}

SK_INLINE void apply_to(const sk_axis_pass *job, stoker_dtype type, const tap *table, lanes *room) {
    if (room)
        across_outer(job, type, table, room);
    else
        along_inner(job, type, table);
}

/* A constant type takes its choice out of the loops. */
SK_INLINE void apply(sk_axis_pass job, const tap *table, lanes *room) {
    switch (job.in_type) {
    case STOKER_UINT8: apply_to(&job, STOKER_UINT8, table, room); break;
    case STOKER_UINT16: apply_to(&job, STOKER_UINT16, table, room); break;
    case STOKER_INT16: apply_to(&job, STOKER_INT16, table, room); break;
    default: apply_to(&job, STOKER_FLOAT32, table, room);
    }
}

SK_VECTORIZED static void apply_with_vectors(const sk_axis_pass *job, const tap *table,
                                             lanes *room) {
    apply(*job, table, room);
}

bool sk_axis_pass_run(const sk_axis_pass *job, bool vectors, sk_arena *scratch,
                      stoker_error *error) {
    const sk_axis *axis = &job->axis;
    tap *table = sk_arena_take(scratch, sizeof(tap) * axis->out_count * axis->taps, error);
    if (!table)
        return false;
    for (int x = 0; x < axis->out_count; x++) {
        sk_taps taps = sk_axis_taps(axis, x);
        float total = 0;
        for (int k = 0; k < axis->taps; k++) {
            float weight = sk_tap_weight(axis, taps, k);
            total += weight;
            table[(int64_t)x * axis->taps + k] =
                (tap){sk_axis_pass_tap(job, taps, k), weight, total};
        }
    }
    lanes *room = NULL;
    if (job->inner < SHORT_INNER && job->outer >= LANES) {
        int64_t length = (job->in_count + 2 * (int64_t)axis->out_count) * job->inner;
        if (!(room = sk_arena_take(scratch, (size_t)length * sizeof(lanes), error)))
            return false;
    }
    if (vectors)
        apply_with_vectors(job, table, room);
    else
        apply(*job, table, room);
    return true;
}
