#include "engine/transfers.h"

#include "graph/call.h"

static bool describe(sk_call *call) {
    *sk_output(call, 0) = *sk_input(call, 0);
    return true;
}

/* Kernels read the staged bytes where they arrive. */
static bool stage_upload(sk_call *call) {
    const sk_tensor *input = sk_input(call, 0);
    sk_tensor *output = sk_output(call, 0);
    output->data =
        sk_commands_share(call->commands, input->data, sk_tensor_bytes(input), call->error);
    return output->data != NULL;
}

/* The planner sees to it that the samples lie back to back. */
static bool launch_download(sk_call *call) {
    size_t bytes = 0;
    for (int i = call->first; i < call->end; i++)
        bytes += sk_tensor_bytes(sk_input_of(call, 0, i));
    return sk_commands_download(call->commands, sk_output(call, 0)->data, sk_input(call, 0)->data,
                                bytes, call->error);
}

static bool pack(sk_call *call) {
    return sk_call_copy(call, sk_output(call, 0)->data, sk_input(call, 0)->data,
                        sk_tensor_bytes(sk_input(call, 0)));
}

const sk_operator sk_op_to_gpu = {
    .name = "copy to the GPU",
    .outputs = 1,
    .traits = SK_ALIASES,
    .describe = describe,
    .run = stage_upload,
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
    .describe = describe,
    .run = pack,
};
