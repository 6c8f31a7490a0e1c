/* Layouts and frames, for operators that take only channels-last data. */
#pragma once

#include "graph/call.h"

/* Fails unless the layout is among `layouts`, which are separated by spaces. A tensor without one
 * is given the first that fits. */
bool sk_expect_layout(sk_tensor *tensor, const char *layouts, stoker_error *error);

/* Where one of the tensor's `frames` equal parts begins. A single one stands for all. */
static inline void *sk_frame_data(const sk_tensor *tensor, int64_t frames, int64_t frame) {
    return frames > 1 ? (char *)tensor->data + sk_tensor_bytes(tensor) / frames * frame
                      : tensor->data;
}
