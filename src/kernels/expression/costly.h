/* The costly instructions on the host. They are apart so that they compile side by side with the
 * rest. */
#pragma once

#include "kernels/expression/program.h"

typedef void sk_costly_loop(void *out, const void *a, const void *b, int count,
                            const sk_instruction *instruction);

sk_costly_loop sk_costly_plain, sk_costly_vector;
