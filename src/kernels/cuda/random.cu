#include "kernels/cuda/kernel.h"
#include "kernels/random_fill.h"

SK_KERNEL(random_fill, sk_random_fill) {
    int64_t begin = (int64_t)block * SK_RANDOM_BLOCK_ELEMENTS;
    int64_t end = SK_MIN(begin + SK_RANDOM_BLOCK_ELEMENTS, job->count);
    SK_EACH_THREAD (t) {
        for (int64_t i = begin + t; i < end; i += SK_BLOCK_THREADS)
            sk_random_fill_element(job, i);
    }
}
