#include "kernels/cuda/kernel.h"
#include "kernels/fold.h"

SK_KERNEL(fold, sk_fold) {
    SK_EACH_THREAD (t) {
        int64_t i = (int64_t)block * SK_BLOCK_THREADS + t;
        if (i < sk_fold_items(job))
            sk_fold_item(job, i);
    }
}

SK_ITEM_KERNEL(quotient, sk_quotient)
