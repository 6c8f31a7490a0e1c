#include "ops/noise/noise.h"

const sk_argument sk_noise_mean = {"mean", SK_FLOAT, SK_PER_SAMPLE, "The mean of the draws.",
                                   SK_DEFAULT(0)};
const sk_argument sk_noise_stddev = {"stddev", SK_FLOAT, SK_PER_SAMPLE,
                                     "The standard deviation of the draws.", SK_DEFAULT(1)};

SK_INLINE void fill(const sk_noise *job, sk_noise_kind kind, stoker_dtype dtype) {
    for (int64_t first = 0; first < job->count; first += SK_BLOCK_ITEMS) {
        uint64_t key = sk_random_bits(job->stream, (uint64_t)(first / SK_BLOCK_ITEMS));
        int count = (int)SK_MIN(job->count - first, SK_BLOCK_ITEMS);
        for (int item = 0; item < count; item++)
            sk_noise_item(job, kind, dtype, key, first, item);
    }
}

SK_INLINE void fill_by_kind(const sk_noise *job, stoker_dtype dtype) {
    if (job->kind == SK_NORMAL_DRAWS)
        fill(job, SK_NORMAL_DRAWS, dtype);
    else if (job->kind == SK_GAUSSIAN_NOISE)
        fill(job, SK_GAUSSIAN_NOISE, dtype);
    else
        fill(job, SK_SHOT_NOISE, dtype);
}

SK_INLINE void fill_by_type(const sk_noise *job) {
    if (job->dtype == STOKER_UINT8)
        fill_by_kind(job, STOKER_UINT8);
    else if (job->dtype == STOKER_FLOAT32)
        fill_by_kind(job, STOKER_FLOAT32);
    else
        fill(job, job->kind, job->dtype);
}

static int64_t count_blocks(const void *job) {
    return SK_DIV_UP(((const sk_noise *)job)->count, SK_BLOCK_ITEMS);
}

SK_ROUTINE(noise, sk_noise, noise, count_blocks, fill_by_type);

bool sk_noise_describe(sk_call *call) {
    sk_tensor *output = sk_output(call, 0);
    *output = *sk_input(call, 0);
    output->data = NULL;
    return output->dtype != STOKER_BOOL ||
           sk_misuse(call->error, "the input must hold numbers, not BOOL");
}

bool sk_noise_run(const sk_call *call, sk_noise_kind kind, double mean, double scale) {
    const sk_tensor *output = sk_output(call, 0);
    sk_noise job = {.in = kind == SK_NORMAL_DRAWS ? NULL : sk_input(call, 0)->data,
                    .out = output->data,
                    .count = sk_volume(output->shape, output->ndim),
                    .stream = sk_call_stream(call),
                    .dtype = output->dtype,
                    .kind = kind,
                    .mean = (float)mean,
                    .scale = (float)scale};
    return sk_call_routine(call, &sk_routine_noise, &job);
}
