#include "kernels/sink.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool sk_pixel_copy_suits_vectors(const sk_pixel_copy *job) {
    const sk_sink *sink = &job->sink;
    bool interleaved = llabs(sink->stride_x) == sink->out_channels && sink->stride_c == 1;
    bool floats = sink->dtype == STOKER_FLOAT32 || sink->dtype == STOKER_FLOAT16;
    bool reorders_bytes = sink->keeps_bytes && sink->stride_x != sink->channels;
    /* Only these make a NaN, to which processors give other bits than sk_float_to_half does. */
    for (int c = 0; c < sink->out_channels; c++)
        if (!isfinite(sink->mean[c]) || !isfinite(sink->gain[c]) || !isfinite(sink->shift[c]))
            return false;
    return job->width >= 8 && (sk_sink_is_planar(sink) || interleaved) &&
           (floats || reorders_bytes);
}

/* Inlined with a constant `dtype`, which takes the choice of type out of the loop. */
SK_INLINE void put_row(sk_sink sink, stoker_dtype dtype, const uint8_t *row, int64_t start,
                       int width) {
    sink.dtype = dtype;
    for (int c = 0; c < sink.out_channels; c++)
        for (int64_t x = 0; x < width; x++)
            sk_sink_put(&sink, start + x * sink.stride_x, c,
                        c < sink.channels ? row[x * sink.channels + c] : 0);
}

void sk_pixel_copy_scalar(const sk_pixel_copy *job) {
    const sk_sink *sink = &job->sink;
    bool verbatim = sink->keeps_bytes && sink->stride_x == sink->channels &&
                    (sink->stride_c == 1 || sink->channels == 1);
    for (int y = 0; y < job->height; y++) {
        const uint8_t *row = job->in + y * job->row_stride;
        int64_t start = y * sink->stride_y;
        if (verbatim)
            memcpy((uint8_t *)sink->data + start, row, (size_t)job->width * (size_t)sink->channels);
        else if (sink->dtype == STOKER_FLOAT32)
            put_row(*sink, STOKER_FLOAT32, row, start, job->width);
        else
            put_row(*sink, sink->dtype, row, start, job->width);
    }
}
