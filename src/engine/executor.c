#include "engine/executor.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "engine/batch.h"
#include "engine/run.h"

#define SCRATCH_CHUNK ((size_t)1 << 20)

enum {
    /* One being read, one being copied and one being computed. Orders beyond these wait, so a deep
     * prefetch queue costs only its outputs. */
    MOST_UNDER_WAY = 3,
    LONGEST_CLAIM = 8,
    /* Waking a thread costs as much as the bookkeeping for some dozens of samples. */
    LIGHT_SAMPLES_PER_THREAD = 96,
    /* Many threads that read cached files get in each other's way, in the kernel. While the GPU has
     * work, so that there is no hurry, only this many are woken for a batch. */
    UNHURRIED_THREADS = 6,
    /* An epoch that is started by hand begins at its number times 2^40 samples. */
    EPOCH_SHIFT = 40,
};

typedef enum phase {
    WAITING,    /* for input, or for its turn */
    DESCRIBING, /* its samples are there to be claimed */
    WORKING,    /* likewise */
    BETWEEN,    /* one thread is moving it on */
    ON_GPU,
    DONE,
} phase;

/* A scheduled batch, from stoker_pipeline_schedule until it is delivered. */
typedef struct order {
    struct order *next;
    phase phase;
    int count;
    int64_t new_epoch;
    bool awaited;
    sk_run *run;
    int segment, claimed, finished;
    int threads_to_wake;
    uint64_t launch_number;
    int failed_sample; /* INT_MAX while all is well; the lowest wins, whichever thread is first */
    stoker_error error;
    const stoker_batch *outputs[];
} order;

struct sk_executor {
    sk_plan *plan;
    pthread_mutex_t lock;
    pthread_cond_t has_samples, has_launches, has_results;
    order *orders; /* oldest first */
    sk_run *idle_runs[MOST_UNDER_WAY];
    int idle_count;
    int on_gpu; /* launched, and not yet seen to be done */
    uint64_t position, launches;
    int64_t new_epoch;
    bool stopping;
    pthread_t *threads;
    int thread_count;
};

static void fail(order *self, int sample, const stoker_error *error) {
    if (sample < self->failed_sample) {
        self->failed_sample = sample;
        self->error = *error;
    }
}

static bool has_failed(const order *self) {
    return self->failed_sample != INT_MAX;
}

/* Lock held. Makes the order's new phase known to those who act on it. */
static void enter_phase(sk_executor *executor, order *self, phase next) {
    self->phase = next;
    self->claimed = self->finished = 0;
    if (next == ON_GPU) {
        self->launch_number = executor->launches++;
        executor->on_gpu++;
        pthread_cond_signal(&executor->has_launches);
    } else if (next == DONE) {
        if (self->run)
            executor->idle_runs[executor->idle_count++] = self->run;
        self->run = NULL;
        pthread_cond_broadcast(&executor->has_results);
    } else if (self->threads_to_wake >= executor->plan->options.threads) {
        pthread_cond_broadcast(&executor->has_samples);
    } else {
        for (int i = 0; i < self->threads_to_wake; i++)
            pthread_cond_signal(&executor->has_samples);
    }
}

static phase give_up(order *self, const stoker_error *error) {
    fail(self, -1, error);
    sk_run_end(self->run);
    return DONE;
}

/* Lock held. False if the order must go on waiting. A source without data fails the order only once
 * the program waits for it, since until then the data may still come. */
static bool settle_count(const sk_executor *executor, order *self) {
    const stoker_graph *graph = executor->plan->graph;
    int fed = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        sk_node *node = graph->nodes[i];
        if (!node->op->offer)
            continue;
        int offered = node->op->offer(node);
        if (offered == SK_AWAITING_INPUT || (offered == 0 && !self->awaited))
            return false;
        if (offered == 0) {
            stoker_error error;
            (void)sk_misuse(&error, "no data was fed for this run");
            sk_node_blame(node, &error);
            fail(self, -1, &error);
            return true;
        }
        fed = fed ? fed : offered;
    }
    self->count = fed ? fed : self->count;
    return true;
}

/* Lock held. The order that was launched first of those on the GPU, or NULL. */
static order *first_on_gpu(const sk_executor *executor) {
    order *first = NULL;
    for (order *each = executor->orders; each; each = each->next)
        if (each->phase == ON_GPU && (!first || each->launch_number < first->launch_number))
            first = each;
    return first;
}

/* Lock held. */
static void start_waiting_orders(sk_executor *executor) {
    for (order *self = executor->orders; self && executor->idle_count; self = self->next) {
        if (self->phase != WAITING)
            continue;
        if (!settle_count(executor, self))
            return;
        if (has_failed(self)) {
            enter_phase(executor, self, DONE);
            continue;
        }
        if (self->new_epoch >= 0)
            executor->position = (uint64_t)self->new_epoch << EPOCH_SHIFT;
        self->threads_to_wake = executor->on_gpu ? UNHURRIED_THREADS : self->count;
        self->run = executor->idle_runs[--executor->idle_count];
        stoker_error error;
        bool begun =
            sk_run_begin(self->run, self->count, executor->position, self->new_epoch, &error);
        executor->position += (uint64_t)self->count;
        enter_phase(executor, self, begun ? DESCRIBING : give_up(self, &error));
    }
}

static phase leave_segment(const sk_plan *plan, order *self) {
    stoker_error error;
    if (++self->segment < plan->segment_count)
        return sk_run_survey(self->run, self->segment, &error) ? DESCRIBING : give_up(self, &error);
    if (!sk_run_collect(self->run, self->outputs, &error))
        return give_up(self, &error);
    sk_run_end(self->run);
    return DONE;
}

/* Does what lies between the phase that has ended and the next, which it returns. */
static phase bridge(const sk_plan *plan, order *self, phase ended) {
    stoker_error error;
    if (has_failed(self)) {
        sk_run_end(self->run);
        return DONE;
    }
    self->threads_to_wake = self->count;
    if (ended == DESCRIBING) {
        /* The thread that has just described the last sample goes on working. */
        if (sk_run_has_light_work(self->run, self->segment))
            self->threads_to_wake = self->count / LIGHT_SAMPLES_PER_THREAD;
        return sk_run_allocate(self->run, self->segment, &error) ? WORKING : give_up(self, &error);
    }
    if (ended == WORKING && sk_segment_uses_gpu(plan, self->segment))
        return sk_run_launch(self->run, self->segment, &error) ? ON_GPU : give_up(self, &error);
    bool again = false;
    if (ended == ON_GPU && !sk_run_await(self->run, self->segment, &again, &error))
        return give_up(self, &error);
    return again ? WORKING : leave_segment(plan, self);
}

/* Lock held, but released meanwhile. */
static void move_on(sk_executor *executor, order *self) {
    phase ended = self->phase;
    self->phase = BETWEEN;
    pthread_mutex_unlock(&executor->lock);
    phase next = bridge(executor->plan, self, ended);
    pthread_mutex_lock(&executor->lock);
    enter_phase(executor, self, next);
    if (next == DONE)
        start_waiting_orders(executor);
}

/* Lock held, but released meanwhile. Claims shrink towards the end of a phase, so that the threads
 * finish it together. */
static void take_samples(sk_executor *executor, order *self, sk_arena *scratch) {
    int first = self->claimed;
    int share = (self->count - first) / (2 * executor->plan->options.threads);
    int end = self->claimed = first + sk_clamp(share, 1, LONGEST_CLAIM);
    bool describing = self->phase == DESCRIBING;
    pthread_mutex_unlock(&executor->lock);

    stoker_error error;
    int sample = first;
    for (; sample < end; sample++) {
        bool done = describing ? sk_run_describe(self->run, self->segment, sample, scratch, &error)
                               : sk_run_work(self->run, self->segment, sample, scratch, &error);
        if (!describing)
            sk_arena_reset(scratch);
        if (!done)
            break;
    }
    pthread_mutex_lock(&executor->lock);
    if (sample < end)
        fail(self, sample, &error);
    self->finished += end - first;
    if (self->finished == self->count)
        move_on(executor, self);
}

static void *work(void *argument) {
    sk_executor *executor = argument;
    if (executor->plan->gpu)
        sk_gpu_ignore_captures(executor->plan->gpu);
    sk_arena scratch;
    sk_arena_init(&scratch, SCRATCH_CHUNK, NULL);
    pthread_mutex_lock(&executor->lock);
    while (!executor->stopping) {
        order *self = executor->orders;
        while (self && !((self->phase == DESCRIBING || self->phase == WORKING) &&
                         self->claimed < self->count))
            self = self->next;
        if (self)
            take_samples(executor, self, &scratch);
        else
            pthread_cond_wait(&executor->has_samples, &executor->lock);
    }
    pthread_mutex_unlock(&executor->lock);
    sk_arena_destroy(&scratch);
    return NULL;
}

/* A thread of its own sleeps on the GPU, so that no worker has to. */
static void *watch_gpu(void *argument) {
    sk_executor *executor = argument;
    sk_gpu_ignore_captures(executor->plan->gpu);
    pthread_mutex_lock(&executor->lock);
    while (!executor->stopping) {
        order *first = first_on_gpu(executor);
        if (!first) {
            pthread_cond_wait(&executor->has_launches, &executor->lock);
            continue;
        }
        move_on(executor, first);
        /* With the GPU idle, reading is what holds things up. */
        if (--executor->on_gpu == 0)
            pthread_cond_broadcast(&executor->has_samples);
    }
    pthread_mutex_unlock(&executor->lock);
    return NULL;
}

static bool start(sk_executor *executor, stoker_error *error) {
    for (; executor->idle_count < MOST_UNDER_WAY; executor->idle_count++) {
        executor->idle_runs[executor->idle_count] = sk_run_create(executor->plan, error);
        if (!executor->idle_runs[executor->idle_count])
            return false;
    }
    int workers = executor->plan->options.threads, wanted = workers + (executor->plan->gpu != NULL);
    executor->threads = sk_allocate((size_t)wanted, sizeof(pthread_t), error);
    if (!executor->threads)
        return false;
    for (; executor->thread_count < wanted; executor->thread_count++) {
        bool is_worker = executor->thread_count < workers;
        if (!sk_thread_start(&executor->threads[executor->thread_count],
                             is_worker ? "stoker-worker" : "stoker-gpu",
                             is_worker ? work : watch_gpu, executor, error))
            return false;
    }
    return true;
}

sk_executor *sk_executor_create(sk_plan *plan, stoker_error *error) {
    sk_executor *executor = sk_allocate(1, sizeof *executor, error);
    if (!executor)
        return NULL;
    executor->plan = plan;
    executor->new_epoch = -1;
    sk_lock_init(&executor->lock);
    sk_condition_init(&executor->has_samples);
    sk_condition_init(&executor->has_launches);
    sk_condition_init(&executor->has_results);
    if (start(executor, error))
        return executor;
    sk_executor_destroy(executor);
    return NULL;
}

static void abandon(const sk_plan *plan, order *self) {
    stoker_error ignored;
    bool again;
    if (self->phase == ON_GPU)
        sk_run_await(self->run, self->segment, &again, &ignored);
    if (self->run) {
        sk_run_end(self->run);
        sk_run_destroy(self->run);
    }
    for (size_t i = 0; i < plan->graph->output_count; i++)
        sk_batch_destroy(self->outputs[i]);
    free(self);
}

void sk_executor_destroy(sk_executor *executor) {
    if (!executor)
        return;
    pthread_mutex_lock(&executor->lock);
    executor->stopping = true;
    pthread_cond_broadcast(&executor->has_samples);
    pthread_cond_broadcast(&executor->has_launches);
    pthread_mutex_unlock(&executor->lock);
    for (int i = 0; i < executor->thread_count; i++)
        pthread_join(executor->threads[i], NULL);
    while (executor->orders) {
        order *self = executor->orders;
        executor->orders = self->next;
        abandon(executor->plan, self);
    }
    for (int i = 0; i < executor->idle_count; i++)
        sk_run_destroy(executor->idle_runs[i]);
    pthread_cond_destroy(&executor->has_samples);
    pthread_cond_destroy(&executor->has_launches);
    pthread_cond_destroy(&executor->has_results);
    pthread_mutex_destroy(&executor->lock);
    free(executor->threads);
    free(executor);
}

bool sk_executor_schedule(sk_executor *executor, int count, stoker_error *error) {
    size_t outputs = executor->plan->graph->output_count;
    order *self = sk_allocate(1, sizeof *self + outputs * sizeof(stoker_batch *), error);
    if (!self)
        return false;
    self->count = count;
    self->failed_sample = INT_MAX;
    pthread_mutex_lock(&executor->lock);
    self->new_epoch = executor->new_epoch;
    executor->new_epoch = -1;
    order **link = &executor->orders;
    while (*link)
        link = &(*link)->next;
    *link = self;
    start_waiting_orders(executor);
    pthread_mutex_unlock(&executor->lock);
    return true;
}

/* Lock held. */
static order *take_result(sk_executor *executor, int timeout_ms, stoker_error *error) {
    struct timespec deadline = sk_deadline(SK_MAX(timeout_ms, 0));
    for (int waited = 0; executor->orders;) {
        order *self = executor->orders;
        self->awaited = true;
        start_waiting_orders(executor);
        if (self->phase == DONE) {
            executor->orders = self->next;
            return self;
        }
        if (waited == ETIMEDOUT) {
            sk_set_error(error, STOKER_TIMEOUT, "no batch was ready in time");
            return NULL;
        }
        waited = timeout_ms < 0
                     ? pthread_cond_wait(&executor->has_results, &executor->lock)
                     : pthread_cond_timedwait(&executor->has_results, &executor->lock, &deadline);
    }
    (void)sk_misuse(error, "no run is scheduled");
    return NULL;
}

bool sk_executor_next(sk_executor *executor, int timeout_ms, const stoker_batch **outputs,
                      stoker_error *error) {
    pthread_mutex_lock(&executor->lock);
    order *self = take_result(executor, timeout_ms, error);
    pthread_mutex_unlock(&executor->lock);
    if (!self)
        return false;
    bool succeeded = !has_failed(self);
    if (succeeded)
        memcpy(outputs, self->outputs,
               executor->plan->graph->output_count * sizeof(stoker_batch *));
    else
        *error = self->error;
    free(self);
    return succeeded;
}

void sk_executor_start_epoch(sk_executor *executor, int64_t epoch) {
    pthread_mutex_lock(&executor->lock);
    executor->new_epoch = epoch;
    pthread_mutex_unlock(&executor->lock);
}

void sk_executor_notice_input(sk_executor *executor) {
    pthread_mutex_lock(&executor->lock);
    start_waiting_orders(executor);
    pthread_mutex_unlock(&executor->lock);
}
