#include "ops/random/generator.h"

#include <string.h>

#include "kernels/gpu_kernels.h"

const sk_argument sk_generated_shape = {
    "shape", SK_INT, SK_LIST | SK_PER_SAMPLE,
    "The shape of each sample. By default that of the input, or without one a single number."};
const sk_argument sk_generated_dtype = {
    "dtype", SK_DTYPE, 0, "The output's type. Integer results are rounded and clamped."};

bool sk_generator_prepare(sk_node *node, const sk_setup *setup, stoker_error *error) {
    (void)setup;
    /* Draws are mostly other nodes' arguments. */
    if (!node->on_gpu)
        node->traits |= SK_EARLY;
    return node->input_count == 0 || !sk_given(node, &sk_generated_shape) ||
           sk_misuse(error, "takes its shape from the input or from 'shape', not from both");
}

bool sk_generator_describe(sk_call *call, sk_random_fill job) {
    sk_tensor *output = sk_output(call, 0);
    sk_numbers shape = sk_list(call, &sk_generated_shape);
    if (shape.count > SK_MAX_DIMS)
        return sk_misuse(call->error, "argument 'shape' has more than %d axes", SK_MAX_DIMS);
    output->ndim = (int)shape.count;
    for (int axis = 0; axis < output->ndim; axis++)
        output->shape[axis] = (int64_t)sk_at(shape, axis);
    if (call->node->input_count) {
        output->ndim = sk_input(call, 0)->ndim;
        memcpy(output->shape, sk_input(call, 0)->shape, sizeof output->shape);
    }
    if (sk_given(call->node, &sk_generated_dtype))
        job.dtype = (stoker_dtype)sk_fixed(call->node, &sk_generated_dtype);
    output->dtype = job.dtype;
    job.stream = sk_call_stream(call);
    *(sk_random_fill *)call->sample_state = job;
    return true;
}

static sk_random_fill finished_job(const sk_call *call, int sample, const sk_random_fill *job) {
    const sk_tensor *output = sk_output_of(call, 0, sample);
    sk_random_fill finished = *job;
    finished.out = output->data;
    finished.count = sk_volume(output->shape, output->ndim);
    return finished;
}

bool sk_generator_run(sk_call *call) {
    sk_random_fill job = finished_job(call, call->sample, call->sample_state);
    for (int64_t i = 0; !call->node->on_gpu && i < job.count; i++)
        sk_random_fill_element(&job, i);
    return true;
}

bool sk_generator_launch(sk_call *call) {
    int count = call->end - call->first;
    sk_random_fill *jobs =
        sk_arena_take(sk_commands_jobs(call->commands), count * sizeof *jobs, call->error);
    if (!jobs)
        return false;
    for (int i = 0; i < count; i++) {
        jobs[i] =
            finished_job(call, call->first + i, (const sk_random_fill *)call->sample_state + i);
        if (jobs[i].distribution != SK_CHOICE)
            continue;
        jobs[i].choices = sk_commands_share(call->commands, jobs[i].choices,
                                            jobs[i].choice_count * sizeof(float), call->error);
        if (!jobs[i].choices)
            return false;
    }
    return sk_commands_launch(call->commands, &sk_gpu_random_fill, jobs, count, call->error);
}
