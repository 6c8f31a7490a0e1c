#pragma once

#include "base/tensor.h"
#include "device/buffer.h"

/* Describes the samples in `buffer` for the program, and takes a reference to it. */
const stoker_batch *sk_batch_create(const sk_tensor *samples, int count, sk_buffer *buffer,
                                    int gpu_id, stoker_error *error);
sk_buffer *sk_batch_buffer(const stoker_batch *batch);

/* NULL is allowed. */
void sk_batch_destroy(const stoker_batch *batch);
