#include "kernels/axis_pass.h"

#include "base/arena.h"

typedef struct tap {
    int64_t offset;
    float weight;
    float total; /* of the weights up to this one */
} tap;

/* Inlined with a constant `in_type`, which takes the choice of type out of the loop. */
SK_INLINE void apply_taps(sk_axis_pass job, stoker_dtype in_type, const tap *table) {
    int64_t to = 0;
    for (int64_t outer = 0; outer < job.outer; outer++) {
        for (int64_t x = 0; x < job.axis.out_count; x++) {
            const tap *taps = table + x * job.axis.taps;
            for (int64_t inner = 0; inner < job.inner; inner++) {
                int64_t line = outer * job.in_count * job.inner + inner;
                float sum = 0;
                for (int k = 0; k < job.axis.taps; k++)
                    sum += taps[k].weight * sk_load_float(job.in, in_type, line + taps[k].offset);
                sk_store_float(job.out, job.out_type, to++, sum / taps[job.axis.taps - 1].total);
            }
        }
    }
}

bool sk_axis_pass_run(const sk_axis_pass *job, sk_arena *scratch, stoker_error *error) {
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
    if (job->in_type == STOKER_FLOAT32)
        apply_taps(*job, STOKER_FLOAT32, table);
    else if (job->in_type == STOKER_UINT8)
        apply_taps(*job, STOKER_UINT8, table);
    else
        apply_taps(*job, job->in_type, table);
    return true;
}
