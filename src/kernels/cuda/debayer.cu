#include "kernels/color/debayer.h"
#include "kernels/cuda/kernel.h"

SK_ITEM_KERNEL(debayer, sk_debayer)
