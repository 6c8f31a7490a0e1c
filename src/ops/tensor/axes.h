/* Picking axes by number or by name. */
#pragma once

#include "graph/call.h"

typedef struct sk_axes {
    int count;
    int axes[SK_MAX_DIMS];
} sk_axes;

/* From `numbers` if that was given, and else from `names`. None are picked if both are empty. */
bool sk_read_axes(const sk_call *call, const sk_tensor *tensor, const sk_argument *numbers,
                  const sk_argument *names, sk_axes *picked);

/* Gives a tensor without a layout the one that suits its number of axes: HW, HWC, `four_axes` or
 * FDHWC. Fails unless the layout then has H and W. */
bool sk_assume_image_layout(sk_tensor *tensor, const char *four_axes, stoker_error *error);
