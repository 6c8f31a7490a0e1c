#include "kernels/geometry/sampler.h"

/* The functions below turn fields into constants, and so take their tests out of this loop. */
SK_INLINE void sample_all(sk_sampling how, bool linear, const sk_span *span) {
    how.linear = linear;
    for (int i = 0, count = span->count; i < count; i++)
        sk_sample(&how, (sk_point){span->x[i], span->y[i], span->z[i]}, span->first + i);
}

SK_INLINE void with_shape(sk_sampling how, bool volume, int channels, const sk_span *span) {
    how.volume = volume;
    how.channels = channels;
    if (how.linear)
        sample_all(how, true, span);
    else
        sample_all(how, false, span);
}

SK_INLINE void with_types(sk_sampling how, stoker_dtype in, stoker_dtype out, const sk_span *span) {
    how.in_type = in;
    how.out_type = out;
    if (how.volume)
        with_shape(how, true, how.channels, span);
    else if (how.channels == 3)
        with_shape(how, false, 3, span);
    else
        with_shape(how, false, how.channels, span);
}

#define TYPES(from, to)                                                                            \
    if (how->in_type == STOKER_##from && how->out_type == STOKER_##to) {                           \
        with_types(*how, STOKER_##from, STOKER_##to, span);                                        \
        return;                                                                                    \
    }

void sk_sample_span(const sk_sampling *how, const sk_span *span) {
    TYPES(UINT8, UINT8)
    TYPES(UINT8, FLOAT32)
    TYPES(INT16, INT16)
    TYPES(INT32, INT32)
    TYPES(FLOAT32, FLOAT32)
    TYPES(FLOAT32, UINT8)
    with_shape(*how, how->volume, how->channels, span);
}
