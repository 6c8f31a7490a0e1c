/* The `stoker` command. It uses the public API alone. */
#pragma once

#include <stdbool.h>

#include "stoker/stoker.h"

enum {
    CLI_FAILED = 1,
    CLI_MISUSED = 2,
    CLI_CROP_SIDE = 224,
};

typedef struct cli_options {
    const char *folder;
    const char *output;
    bool validation;
    bool on_gpu;
    int threads, batch_size, count;
    int64_t seed;
    double seconds, megabytes;
} cli_options;

int cli_bench(const cli_options *options);
int cli_preview(const cli_options *options);
int cli_verify(const cli_options *options);

/* The ImageNet job on the options' folder, with one output. For a preview that is 8-bit HWC on the
 * host; otherwise it is normalised CHW floats. NULL once the error has been printed. */
stoker_pipeline *cli_open_job(const cli_options *options, int batch_size, bool for_preview);

/* Schedules one more run and waits for the oldest. NULL once the error has been printed. */
const stoker_batch *cli_next_batch(stoker_pipeline *pipeline);
