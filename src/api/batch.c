#include "engine/batch.h"

#include "api/status.h"

stoker_status stoker_batch_use_on_stream(const stoker_batch *batch, void *stream,
                                         stoker_error *error) {
    stoker_error inner;
    return sk_conclude(sk_buffer_add_reader(sk_batch_buffer(batch), stream, &inner), &inner, error);
}

void stoker_batch_release(const stoker_batch *batch) {
    sk_batch_destroy(batch);
}

stoker_status stoker_gpu_copy(int gpu_id, void *to, const void *from, size_t bytes, void *stream,
                              int wait, stoker_error *error) {
    stoker_error inner;
    sk_gpu *gpu = sk_gpu_open(gpu_id, &inner);
    return sk_conclude(gpu && sk_gpu_copy(gpu, to, from, bytes, stream, &inner) &&
                           (!wait || sk_stream_finish(gpu, stream, &inner)),
                       &inner, error);
}
