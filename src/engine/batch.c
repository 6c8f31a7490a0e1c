#include "engine/batch.h"

#include <stdlib.h>
#include <string.h>

/* The shapes, the source pointers and their text follow in the same allocation. */
typedef struct owned_batch {
    stoker_batch shown;
    sk_buffer *buffer;
    char layout[SK_MAX_DIMS + 1];
    int64_t shapes[];
} owned_batch;

const stoker_batch *sk_batch_create(const sk_tensor *samples, int count, sk_buffer *buffer,
                                    int gpu_id, stoker_error *error) {
    size_t ndim = (size_t)samples[0].ndim, size = sizeof(owned_batch);
    for (int i = 0; i < count; i++)
        size += ndim * sizeof(int64_t) + sizeof(char *) +
                sk_origin_source(&samples[i].origin, NULL) + 1;
    owned_batch *batch = sk_allocate(1, size, error);
    if (!batch)
        return NULL;
    const char **sources = (const char **)(batch->shapes + ndim * count);
    char *text = (char *)(sources + count);
    batch->buffer = sk_buffer_retain(buffer);
    sk_layout_copy(batch->layout, samples[0].layout);
    batch->shown = (stoker_batch){.data = sk_buffer_data(buffer),
                                  .count = (size_t)count,
                                  .shapes = batch->shapes,
                                  .sources = sources,
                                  .layout = batch->layout,
                                  .ndim = samples[0].ndim,
                                  .dtype = samples[0].dtype,
                                  .gpu_id = gpu_id};
    for (int i = 0; i < count; i++) {
        memcpy(batch->shapes + i * ndim, samples[i].shape, ndim * sizeof(int64_t));
        batch->shown.bytes += sk_tensor_bytes(&samples[i]);
        sources[i] = text;
        text += sk_origin_source(&samples[i].origin, text) + 1;
    }
    /* Whoever reads GPU memory without naming a stream does so on the default one. */
    if (sk_buffer_add_reader(buffer, NULL, error))
        return &batch->shown;
    sk_batch_destroy(&batch->shown);
    return NULL;
}

sk_buffer *sk_batch_buffer(const stoker_batch *batch) {
    return ((const owned_batch *)batch)->buffer;
}

void sk_batch_destroy(const stoker_batch *batch) {
    if (batch)
        sk_buffer_release(sk_batch_buffer(batch));
    free((void *)batch);
}
