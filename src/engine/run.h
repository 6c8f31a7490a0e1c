/* One batch on its way through a plan. This is what gets done; executor.c decides when and by whom.
 *
 * For each segment in turn: survey, describe every sample, allocate, work on every sample, launch.
 * Samples may be taken in any order and in several threads; the rest happens in one at a time. */
#pragma once

#include "engine/plan.h"

typedef struct sk_run sk_run;

/* A run is used for one batch after another, and keeps its memory between them. */
sk_run *sk_run_create(sk_plan *plan, stoker_error *error);
void sk_run_destroy(sk_run *run);

/* Must be called in the order of the batches. `new_epoch` is -1 unless one is to start. */
bool sk_run_begin(sk_run *run, int count, uint64_t position, int64_t new_epoch,
                  stoker_error *error);

bool sk_run_survey(sk_run *run, int segment, stoker_error *error);
bool sk_run_describe(sk_run *run, int segment, int sample, sk_arena *scratch, stoker_error *error);
bool sk_run_allocate(sk_run *run, int segment, stoker_error *error);
bool sk_run_work(sk_run *run, int segment, int sample, sk_arena *scratch, stoker_error *error);

/* After describing: whether the work is mere bookkeeping, as when the GPU decodes every sample. */
bool sk_run_has_light_work(const sk_run *run, int segment);

bool sk_segment_uses_gpu(const sk_plan *plan, int segment);
bool sk_run_launch(sk_run *run, int segment, stoker_error *error);

/* Sleeps until the launch has run. Sets `*again` if working and launching must be repeated. */
bool sk_run_await(sk_run *run, int segment, bool *again, stoker_error *error);

/* Stores one batch for each output of the graph, or none. */
bool sk_run_collect(sk_run *run, const stoker_batch **outputs, stoker_error *error);

/* Lets go of the batch, finished or not. The GPU must be done with it. */
void sk_run_end(sk_run *run);
