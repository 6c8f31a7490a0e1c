/* The GPU work of one batch, recorded and then submitted in one go.
 *
 * All that the kernels need from the host (file contents, job descriptions) lies in a staging arena
 * of pinned memory that has a twin on the device. Submitting copies it on one stream and then runs
 * the commands on another, so one batch's copy overlaps another's kernels. */
#pragma once

#include "base/arena.h"
#include "device/buffer.h"
#include "device/launch.h"

typedef struct sk_kernel {
    const char *ptx, *name;
    size_t job_size;
    int64_t (*blocks)(const void *job); /* how many thread blocks a job needs */
} sk_kernel;

/* A pipeline's streams, and the scratch memory that its batches use in turn. */
typedef struct sk_queue sk_queue;
typedef struct sk_commands sk_commands;

sk_queue *sk_queue_create(sk_gpu *gpu, stoker_error *error);
void sk_queue_destroy(sk_queue *queue);

/* The stream that runs the commands. */
sk_stream *sk_queue_stream(const sk_queue *queue);

sk_commands *sk_commands_create(sk_queue *queue, stoker_error *error);
void sk_commands_destroy(sk_commands *commands);

/* Forgets the staged bytes. Whatever was submitted must have finished. */
void sk_commands_reset(sk_commands *commands);

/* Staging may go on in several threads at once. */
sk_arena *sk_commands_staging(sk_commands *commands);

/* The device address that `bytes` of host memory will have, staging a copy if need be. */
void *sk_commands_share(sk_commands *commands, const void *host, size_t bytes, stoker_error *error);

/* Device memory that the commands recorded from now until the next call may use. */
void *sk_commands_scratch(sk_commands *commands, size_t bytes, stoker_error *error);

/* `jobs` must be in the staging arena, and complete. */
bool sk_commands_launch(sk_commands *commands, const sk_kernel *kernel, const void *jobs, int count,
                        stoker_error *error);
bool sk_commands_download(sk_commands *commands, void *host, const void *device, size_t bytes,
                          stoker_error *error);

/* Queues what was staged and recorded since the last submit. After a failure nothing is running. */
bool sk_commands_submit(sk_commands *commands, stoker_error *error);

/* Sleeps until the last submit has run. */
bool sk_commands_finish(sk_commands *commands, stoker_error *error);
