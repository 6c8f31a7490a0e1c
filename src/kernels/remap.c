#include "kernels/remap.h"

#include <string.h>

static bool is_unpadded(const sk_remap *job, int axis) {
    return job->first[axis] == 0 && job->end[axis] == job->shape[axis];
}

void sk_remap_simplify(sk_remap *job) {
    const sk_conversion *how = &job->conversion;
    if (how->mean.count <= 1 && how->gain.count <= 1 && how->fill.count <= 1)
        job->channel_axis = -1;
    if (job->ndim == 0) {
        job->shape[0] = job->end[0] = job->in_stride[0] = 1;
        job->first[0] = 0;
        job->ndim = 1;
    }
    int channel_axis = job->channel_axis, last = 0;
    for (int axis = 1; axis < job->ndim; axis++) {
        int64_t extent = job->shape[axis];
        if (axis != channel_axis && axis - 1 != channel_axis && is_unpadded(job, axis) &&
            job->in_stride[last] == extent * job->in_stride[axis]) {
            job->shape[last] *= extent;
            job->first[last] *= extent;
            job->end[last] *= extent;
        } else {
            last++;
            job->shape[last] = extent;
            job->first[last] = job->first[axis];
            job->end[last] = job->end[axis];
        }
        job->in_stride[last] = job->in_stride[axis];
        if (axis == channel_axis)
            job->channel_axis = last;
    }
    job->ndim = last + 1;
}

#define COPY_STRIDED(Type)                                                                         \
    for (int64_t i = 0; i < count; i++)                                                            \
    ((Type *)to)[i] = ((const Type *)from)[i * stride]

static void copy_elements(void *to, const void *from, int64_t count, int64_t stride, int size) {
    if (stride == 1)
        memcpy(to, from, (size_t)(count * size));
    else if (size == 1)
        COPY_STRIDED(uint8_t);
    else if (size == 2)
        COPY_STRIDED(uint16_t);
    else if (size == 4)
        COPY_STRIDED(uint32_t);
    else
        COPY_STRIDED(uint64_t);
}

static void store_span(const sk_remap *job, int64_t row_start, sk_remap_source row, int64_t begin,
                       int64_t end, bool padding) {
    int last = job->ndim - 1;
    int64_t stride = job->in_stride[last], size = sk_dtype_size(job->in_type);
    int64_t from = row.offset + (begin - job->first[last]) * stride;
    if (begin >= end)
        return;
    if (!padding && !job->conversion.normalizes && job->conversion.dtype == job->in_type) {
        copy_elements((char *)job->out + (row_start + begin) * size,
                      (const char *)job->in + from * size, end - begin, stride, (int)size);
        return;
    }
    /* A private copy, which the compiler knows that the stores cannot change. */
    const sk_remap own = *job;
    for (int64_t x = begin; x < end; x++, from += stride)
        sk_remap_store(&own, row_start + x, from, own.channel_axis == last ? x : row.channel,
                       padding);
}

void sk_remap_run(const sk_remap *job) {
    int last = job->ndim - 1;
    int64_t width = job->shape[last], rows = width ? sk_volume(job->shape, last) : 0;
    for (int64_t y = 0; y < rows; y++) {
        sk_remap_source row = sk_remap_locate(job, y, last);
        store_span(job, y * width, row, 0, job->first[last], true);
        store_span(job, y * width, row, job->first[last], job->end[last], row.padding);
        store_span(job, y * width, row, job->end[last], width, true);
    }
}
