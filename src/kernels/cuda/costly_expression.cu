#include "kernels/cuda/expression.h"

SK_KERNEL(costly_expression, sk_program) {
    sk_run_strips(job, block, true);
}
