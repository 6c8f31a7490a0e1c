#include "kernels/cuda/expression.h"

SK_KERNEL(expression, sk_program) {
    sk_run_strips(job, block, false);
}
