#include "kernels/cuda/kernel.h"
#include "kernels/random_fill.h"

SK_ITEM_KERNEL(random_fill, sk_random_fill)
