#include "kernels/resample.h"

#include <string.h>

#include "base/arena.h"
#include "kernels/table.h"

enum {
    STRIP_ROWS = 16, /* handed to the sink together; they stay in the first-level cache */
};

void sk_vertical_scalar(int16_t *middle, const uint8_t *const *rows, const int16_t *weights,
                        int taps, int count) {
    for (int i = 0; i < count; i++) {
        int sum = 0;
        for (int k = 0; k < taps; k++)
            sum += weights[k] * rows[k][i];
        middle[i] = sk_vertical_result(sum);
    }
}

void sk_horizontal_scalar(uint8_t *const out[2], const int16_t *const middle[2],
                          const sk_weight_table *table, int channels) {
    int64_t taps = sk_axis_span(&table->axis), stride = sk_axis_table_stride(&table->axis);
    for (int row = 0; row < 2; row++) {
        for (int64_t x = 0; x < table->axis.out_count; x++) {
            const int16_t *weights = table->weights + x * stride;
            const int16_t *values = middle[row] + (int64_t)table->starts[x] * channels;
            for (int c = 0; c < channels; c++) {
                int sum = 0;
                for (int64_t k = 0; k < taps; k++)
                    sum += weights[k] * values[k * channels + c];
                out[row][x * channels + c] = (uint8_t)sk_horizontal_result(sum);
            }
        }
    }
}

typedef struct resampler {
    const sk_image_resample *job;
    const sk_kernels *kernels;
    const uint8_t **rows;
    int16_t *middle[2];
    uint8_t *strip;
    int64_t strip_stride;
} resampler;

static void blend_rows(const resampler *self, const uint8_t *frame, int y, int16_t *middle) {
    const sk_image_resample *job = self->job;
    int taps = sk_axis_span(&job->y.axis);
    for (int k = 0; k < taps; k++)
        self->rows[k] = frame + (job->y.starts[y] + k) * job->row_stride;
    self->kernels->vertical(middle, self->rows,
                            job->y.weights + (int64_t)y * sk_axis_table_stride(&job->y.axis), taps,
                            job->x.in_count * job->sink.channels);
}

static void resample_strip(const resampler *self, int64_t frame, int top, int height) {
    const sk_image_resample *job = self->job;
    const uint8_t *in = job->in + frame * job->in_frame_stride;
    for (int y = 0; y < height; y += 2) {
        blend_rows(self, in, top + y, self->middle[0]);
        if (y + 1 < height)
            blend_rows(self, in, top + y + 1, self->middle[1]);
        uint8_t *out = self->strip + y * self->strip_stride;
        self->kernels->horizontal((uint8_t *[]){out, out + self->strip_stride},
                                  (const int16_t *[]){self->middle[0], self->middle[1]}, &job->x,
                                  job->sink.channels);
    }
    sk_pixel_copy copy = {self->strip, self->strip_stride, job->x.axis.out_count, height,
                          job->sink};
    int64_t offset = frame * job->out_frame_stride + top * job->sink.stride_y;
    copy.sink.data = (char *)job->sink.data + offset * sk_dtype_size(job->sink.dtype);
    self->kernels->pixel_copy(&copy);
}

bool sk_image_resample_run(const sk_image_resample *job, const sk_kernels *kernels,
                           sk_arena *scratch, stoker_error *error) {
    int height = job->y.axis.out_count, width = job->x.axis.out_count;
    size_t channels = (size_t)job->sink.channels;
    size_t middle_bytes = SK_ROUND_UP(job->x.in_count * channels * 2 + SK_ROW_SLACK, SK_ALIGNMENT);
    size_t strip_stride = SK_ROUND_UP(width * channels + SK_ROW_SLACK, SK_ALIGNMENT);
    size_t row_list_bytes = (size_t)sk_axis_span(&job->y.axis) * sizeof(uint8_t *);
    uint8_t *memory = sk_arena_take(
        scratch, 2 * middle_bytes + STRIP_ROWS * strip_stride + row_list_bytes, error);
    if (!memory)
        return false;
    memset(memory, 0, 2 * middle_bytes);
    resampler self = {
        .job = job,
        .kernels = kernels,
        .middle = {(int16_t *)memory, (int16_t *)(memory + middle_bytes)},
        .strip = memory + 2 * middle_bytes,
        .strip_stride = (int64_t)strip_stride,
        .rows = (const uint8_t **)(memory + 2 * middle_bytes + STRIP_ROWS * strip_stride),
    };
    for (int y = 0; y < height; y++)
        sk_weight_table_fill(&job->y, y);
    for (int x = 0; x < width; x++)
        sk_weight_table_fill(&job->x, x);
    for (int64_t frame = 0; frame < job->frames; frame++)
        for (int top = 0; top < height; top += STRIP_ROWS)
            resample_strip(&self, frame, top, SK_MIN(STRIP_ROWS, height - top));
    return true;
}
