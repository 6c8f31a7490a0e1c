#include "engine/transfers.h"

#include "graph/call.h"
#include "kernels/gpu_kernels.h"

static bool describe(sk_call *call) {
    *sk_output(call, 0) = *sk_input(call, 0);
    return true;
}

static bool stage_upload(sk_call *call) {
    const sk_tensor *input = sk_input(call, 0);
    size_t bytes = sk_tensor_bytes(input);
    sk_byte_copy *job = call->sample_state;
    *job = (sk_byte_copy){sk_commands_share(call->commands, input->data, bytes, call->error),
                          sk_output(call, 0)->data, (int64_t)bytes};
    return job->in != NULL;
}

static bool launch_upload(sk_call *call) {
    int count = call->end - call->first;
    sk_byte_copy *jobs =
        sk_arena_take(sk_commands_jobs(call->commands), count * sizeof *jobs, call->error);
    if (!jobs)
        return false;
    for (int i = 0; i < count; i++)
        jobs[i] = ((const sk_byte_copy *)call->sample_state)[i];
    return sk_commands_launch(call->commands, &sk_gpu_byte_copy, jobs, count, call->error);
}

/* On the GPU a value's samples always lie back to back. */
static bool launch_download(sk_call *call) {
    size_t bytes = 0;
    for (int i = call->first; i < call->end; i++)
        bytes += sk_tensor_bytes(sk_input_of(call, 0, i));
    return sk_commands_download(call->commands, sk_output(call, 0)->data, sk_input(call, 0)->data,
                                bytes, call->error);
}

static bool compose_copy(sk_call *call, sk_recipe *recipe) {
    (void)call, (void)recipe;
    return true;
}

const sk_operator sk_op_to_gpu = {
    .name = "copy to the GPU",
    .outputs = 1,
    .sample_size = sizeof(sk_byte_copy),
    .describe = describe,
    .run = stage_upload,
    .launch = launch_upload,
};

const sk_operator sk_op_to_cpu = {
    .name = "copy to the CPU",
    .outputs = 1,
    .describe = describe,
    .launch = launch_download,
};

const sk_operator sk_op_pack = {
    .name = "pack into one buffer",
    .outputs = 1,
    .compose = compose_copy,
};
