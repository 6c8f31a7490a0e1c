#include "kernels/cuda/kernel.h"
#include "kernels/lookup.h"

SK_ITEM_KERNEL(lookup, sk_lookup)
SK_ITEM_KERNEL(mark, sk_mark)
