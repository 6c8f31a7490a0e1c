#include "engine/run.h"

#include <stdlib.h>
#include <string.h>

#include "engine/batch.h"
#include "graph/call.h"
#include "recipe/on_cpu.h"
#include "recipe/on_gpu.h"

#define MEMORY_CHUNK ((size_t)2 << 20)
#define LEDGER_CHUNK ((size_t)1 << 20)
#define BEYOND_CACHE ((size_t)16 << 20)
#define LIGHT_BYTES 256

typedef struct node_slot {
    void *batch_state;
    char *sample_states;
    sk_buffer *held;
    sk_recipe *recipes; /* for the last node of a recipe's chain */
    sk_staged *staged;
} node_slot;

struct sk_run {
    sk_plan *plan;
    sk_arena ledger; /* for the whole batch */
    sk_arena memory; /* for the piece */
    sk_commands *commands;
    int count, first, end;
    uint64_t position;
    node_slot *slots;    /* by node */
    sk_tensor **values;  /* by value, then by sample */
    sk_buffer **buffers; /* by value */
};

// NOLINTBEGIN(bugprone-macro-parentheses): `step` is being declared
#define FOR_STEPS(step, plan, wanted_segment)                                                      \
    for (const sk_step *step = (plan)->steps; (step) < (plan)->steps + (plan)->step_count;         \
         (step)++)                                                                                 \
        if ((step)->segment == (wanted_segment))
// NOLINTEND(bugprone-macro-parentheses)

sk_run *sk_run_create(sk_plan *plan, stoker_error *error) {
    sk_run *run = sk_allocate(1, sizeof *run, error);
    if (!run)
        return NULL;
    run->plan = plan;
    sk_arena_init(&run->ledger, LEDGER_CHUNK, plan->memory.budget);
    sk_arena_init(&run->memory, MEMORY_CHUNK, plan->memory.budget);
    run->slots = sk_allocate(plan->graph->node_count, sizeof *run->slots, error);
    run->values = sk_allocate(plan->value_count, sizeof(sk_tensor *), error);
    run->buffers = sk_allocate(plan->value_count, sizeof(sk_buffer *), error);
    run->commands = plan->queue ? sk_commands_create(plan->queue, error) : NULL;
    if (run->slots && run->values && run->buffers && (run->commands || !plan->queue))
        return run;
    sk_run_destroy(run);
    return NULL;
}

void sk_run_destroy(sk_run *run) {
    sk_commands_destroy(run->commands);
    sk_arena_destroy(&run->memory);
    sk_arena_destroy(&run->ledger);
    free(run->slots);
    free(run->values);
    free(run->buffers);
    free(run);
}

static void forget_piece(sk_run *run, bool keeps_outputs) {
    for (size_t i = 0; i < run->plan->value_count; i++) {
        if (keeps_outputs && run->plan->values[i].is_output)
            continue;
        sk_buffer_release(run->buffers[i]);
        run->buffers[i] = NULL;
    }
    sk_arena_reset(&run->memory);
    if (run->commands)
        sk_commands_reset(run->commands);
}

void sk_run_end(sk_run *run) {
    for (size_t i = 0; i < run->plan->graph->node_count; i++) {
        sk_buffer_release(run->slots[i].held);
        run->slots[i] = (node_slot){0};
    }
    forget_piece(run, false);
    sk_arena_reset(&run->ledger);
}

void sk_run_start_piece(sk_run *run, int first, int end) {
    /* A new batch finds it done, and arenas count their idle rounds. */
    if (run->end)
        forget_piece(run, first > 0);
    run->first = first;
    run->end = end;
    size_t count = (size_t)(end - first);
    for (size_t i = 0; i < run->plan->value_count; i++)
        memset(run->values[i] + first, 0, count * sizeof(sk_tensor));
    for (size_t i = 0; i < run->plan->graph->node_count; i++)
        if (run->slots[i].staged)
            memset(run->slots[i].staged + first, 0, count * sizeof(sk_staged));
}

void sk_run_trim(sk_run *run, int kept) {
    forget_piece(run, kept > 0);
    sk_arena_trim(&run->memory);
    if (run->commands)
        sk_commands_trim(run->commands);
    if (sk_arena_used(&run->ledger) == 0)
        sk_arena_trim(&run->ledger);
}

static size_t bytes_of(const sk_tensor *samples, int first, int end) {
    size_t bytes = 0;
    for (int i = first; i < end; i++)
        bytes += sk_tensor_bytes(&samples[i]);
    return bytes;
}

size_t sk_run_output_bytes(const sk_run *run) {
    size_t bytes = 0;
    for (size_t i = 0; i < run->plan->value_count; i++)
        if (run->plan->values[i].is_output)
            bytes += bytes_of(run->values[i], 0, run->end);
    return bytes;
}

size_t sk_run_ledger_bytes(const sk_run *run) {
    return sk_arena_used(&run->ledger);
}

static sk_call make_call(sk_run *run, sk_node *node, int sample, sk_arena *scratch,
                         stoker_error *error) {
    node_slot *slot = &run->slots[node->index];
    bool pinned = run->plan->values[node->first_output].bound_for_gpu;
    return (sk_call){.node = node,
                     .values = run->values,
                     .sample = sample,
                     .count = run->count,
                     .first = run->first,
                     .end = run->end,
                     .position = run->position,
                     .new_epoch = -1,
                     .batch_state = &slot->batch_state,
                     .sample_state = slot->sample_states + (size_t)sample * node->op->sample_size,
                     .memory = &run->memory,
                     .outputs = pinned ? sk_commands_payload(run->commands) : &run->memory,
                     .scratch = scratch,
                     .commands = run->commands,
                     .held = &slot->held,
                     .warnings = &run->plan->warnings,
                     .error = error};
}

static bool blame_node(const sk_node *node, stoker_error *error) {
    sk_node_blame(node, error);
    return false;
}

static bool blame_sample(const sk_run *run, const sk_node *node, int sample, stoker_error *error) {
    sk_origin origin = run->values[node->first_output][sample].origin;
    if (origin.name)
        sk_prefix_error(error, "'%s%s%s': ", origin.folder ? origin.folder : "",
                        origin.folder ? "/" : "", origin.name);
    else
        sk_prefix_error(error, "sample %d: ", sample);
    return blame_node(node, error);
}

static void *take_for_samples(sk_run *run, size_t size, stoker_error *error) {
    return sk_arena_take(&run->ledger, size * (size_t)run->count, error);
}

static bool take_slots(sk_run *run, const sk_step *step, stoker_error *error) {
    for (int i = 0; i < step->length; i++) {
        const sk_node *node = step->nodes[i];
        run->slots[node->index].sample_states = take_for_samples(run, node->op->sample_size, error);
        if (!run->slots[node->index].sample_states)
            return false;
    }
    const sk_node *last = sk_step_last(step);
    if (!last->op->compose)
        return true;
    node_slot *slot = &run->slots[last->index];
    slot->recipes = take_for_samples(run, sizeof(sk_recipe), error);
    slot->staged = take_for_samples(run, sizeof(sk_staged), error);
    return slot->recipes && slot->staged;
}

bool sk_run_reserve(sk_run *run, int count, stoker_error *error) {
    const sk_plan *plan = run->plan;
    run->count = count;
    run->first = run->end = 0;
    bool reserved = true;
    for (size_t i = 0; reserved && i < plan->value_count; i++)
        reserved = (run->values[i] = take_for_samples(run, sizeof(sk_tensor), error)) != NULL;
    for (size_t i = 0; reserved && i < plan->step_count; i++)
        reserved = take_slots(run, &plan->steps[i], error);
    if (!reserved)
        sk_run_end(run);
    return reserved;
}

bool sk_run_begin(sk_run *run, uint64_t position, int64_t new_epoch, stoker_error *error) {
    const sk_plan *plan = run->plan;
    run->position = position;
    /* Every source moves on even if one fails, so that they stay in step. */
    bool begun = true;
    for (size_t i = 0; i < plan->graph->node_count; i++) {
        sk_node *node = plan->graph->nodes[i];
        sk_call call = make_call(run, node, 0, NULL, error);
        call.new_epoch = new_epoch;
        if (node->op->begin && !node->op->begin(&call))
            begun = blame_node(node, error);
    }
    return begun;
}

bool sk_run_survey(sk_run *run, int segment, stoker_error *error) {
    FOR_STEPS (step, run->plan, segment) {
        sk_call call = make_call(run, step->nodes[0], 0, NULL, error);
        if (call.node->op->survey && !call.node->op->survey(&call))
            return blame_node(call.node, error);
    }
    return true;
}

static bool check_per_sample_arguments(const sk_call *call) {
    for (size_t i = 0; i < call->node->setting_count; i++) {
        const sk_setting *setting = &call->node->settings[i];
        if (setting->per_sample &&
            !sk_argument_check_sample(
                setting->argument, &call->values[setting->link.value][call->sample], call->error))
            return false;
    }
    return true;
}

static bool finish_early(sk_call *call) {
    for (int i = 0; i < call->node->output_count; i++) {
        sk_tensor *output = sk_output(call, i);
        if (!output->data)
            output->data = sk_arena_take(call->outputs, sk_tensor_bytes(output), call->error);
        if (!output->data)
            return false;
    }
    return !call->node->op->run || call->node->op->run(call);
}

static bool describe_node(sk_call *call, sk_recipe *recipe) {
    const sk_node *node = call->node;
    for (int i = 0; node->input_count && i < node->output_count; i++)
        sk_output(call, i)->origin = sk_input(call, 0)->origin;
    if (!check_per_sample_arguments(call) || (node->op->describe && !node->op->describe(call)) ||
        (recipe && !node->op->compose(call, recipe)))
        return false;
    if (recipe)
        *sk_output(call, 0) = recipe->result;
    for (int i = 0; i < node->output_count; i++)
        if (!sk_check_shape(sk_output(call, i)->shape, sk_output(call, i)->ndim, call->error))
            return false;
    return !(node->traits & SK_EARLY) || finish_early(call);
}

static sk_recipe *recipe_of(const sk_run *run, const sk_step *step, int sample) {
    sk_recipe *recipes = run->slots[sk_step_last(step)->index].recipes;
    return recipes ? &recipes[sample] : NULL;
}

bool sk_run_describe(sk_run *run, int segment, int sample, sk_arena *scratch, stoker_error *error) {
    FOR_STEPS (step, run->plan, segment) {
        sk_recipe *recipe = recipe_of(run, step, sample);
        if (recipe)
            sk_recipe_start(recipe, &run->values[step->nodes[0]->inputs[0].value][sample]);
        for (int i = 0; i < step->length; i++) {
            sk_call call = make_call(run, step->nodes[i], sample, scratch, error);
            if (!describe_node(&call, recipe))
                return blame_sample(run, call.node, sample, error);
        }
        if (recipe)
            sk_recipe_narrow(recipe);
    }
    return true;
}

static bool check_alike(const sk_tensor *first, const sk_tensor *other, stoker_error *error) {
    return (other->dtype == first->dtype && other->ndim == first->ndim &&
            strcmp(other->layout, first->layout) == 0) ||
           sk_bad_data(error, "it gives %s with %d axes, but the batch's first gives %s with %d",
                       sk_dtype_name(other->dtype), other->ndim, sk_dtype_name(first->dtype),
                       first->ndim);
}

static bool copy_buffer(const sk_plan *plan, bool on_gpu, sk_buffer *to, const sk_buffer *from,
                        size_t bytes, stoker_error *error) {
    if (!on_gpu) {
        memcpy(sk_buffer_data(to), sk_buffer_data(from), bytes);
        return true;
    }
    sk_stream *stream = sk_queue_stream(plan->queue);
    return sk_gpu_copy(plan->gpu, sk_buffer_data(to), sk_buffer_data(from), bytes, stream, error) &&
           sk_stream_finish(plan->gpu, stream, error);
}

/* An output's buffer is for the whole batch, whose other samples are taken to be like these. */
static bool reserve(sk_run *run, size_t number, size_t filled, size_t bytes, stoker_error *error) {
    const sk_value *value = &run->plan->values[number];
    sk_buffer *old = run->buffers[number];
    if (old && sk_buffer_capacity(old) >= filled + bytes)
        return true;
    size_t wanted = filled + bytes;
    if (value->is_output)
        wanted += SK_DIV_UP(wanted, (size_t)run->end) * (size_t)(run->count - run->end);
    sk_stream *stream = value->on_gpu ? sk_queue_stream(run->plan->queue) : NULL;
    sk_buffer *buffer = sk_pool_take(value->pool, wanted, stream, error);
    if (!buffer || (old && !copy_buffer(run->plan, value->on_gpu, buffer, old, filled, error))) {
        sk_buffer_release(buffer);
        return false;
    }
    run->buffers[number] = buffer;
    sk_buffer_release(old);
    return true;
}

static bool allocate_value(sk_run *run, size_t number, stoker_error *error) {
    const sk_value *value = &run->plan->values[number];
    sk_tensor *samples = run->values[number];
    for (int i = run->first; i < run->end; i++)
        if (!check_alike(&samples[0], &samples[i], error))
            return blame_sample(run, value->producer, i, error);
    if (value->storage != SK_IN_BATCH_BUFFER)
        return true;
    size_t filled = value->is_output ? bytes_of(samples, 0, run->first) : 0;
    if (!reserve(run, number, filled, bytes_of(samples, run->first, run->end), error))
        return blame_node(value->producer, error);
    char *next = (char *)sk_buffer_data(run->buffers[number]) + filled;
    for (int i = run->first; i < run->end; next += sk_tensor_bytes(&samples[i++]))
        samples[i].data = next;
    return true;
}

bool sk_run_allocate(sk_run *run, int segment, stoker_error *error) {
    for (size_t i = 0; i < run->plan->value_count; i++) {
        const sk_value *value = &run->plan->values[i];
        if (value->storage != SK_FUSED_AWAY && value->segment == segment &&
            !allocate_value(run, i, error))
            return false;
    }
    return true;
}

static bool work_on_step(sk_run *run, const sk_step *step, int sample, sk_arena *scratch,
                         stoker_error *error) {
    sk_call call = make_call(run, sk_step_last(step), sample, scratch, error);
    const sk_node *node = call.node;
    for (int i = 0; i < node->output_count; i++) {
        sk_tensor *output = sk_output(&call, i);
        if (run->plan->values[node->first_output + i].storage == SK_IN_WORKER_SCRATCH)
            output->data = sk_arena_take(scratch, sk_tensor_bytes(output), error);
        if (!output->data)
            return false;
    }
    sk_recipe *recipe = recipe_of(run, step, sample);
    if (!recipe)
        return !node->op->run || node->op->run(&call);
    /* The source may have had no memory yet when the recipe was composed. */
    if (!recipe->image)
        recipe->source.data = run->values[step->nodes[0]->inputs[0].value][sample].data;
    void *out = sk_output(&call, 0)->data;
    if (node->on_gpu)
        return sk_recipe_stage(&run->slots[node->index].staged[sample], recipe, out, run->commands,
                               &run->plan->switches.kernels, scratch, error);
    const sk_buffer *buffer = run->buffers[node->first_output];
    recipe->conversion.bypasses_cache = buffer && sk_buffer_capacity(buffer) >= BEYOND_CACHE;
    return sk_recipe_run(recipe, out, &run->plan->switches.kernels, scratch, error);
}

bool sk_run_work(sk_run *run, int segment, int sample, sk_arena *scratch, stoker_error *error) {
    FOR_STEPS (step, run->plan, segment) {
        if (!(step->nodes[0]->traits & SK_EARLY) &&
            !work_on_step(run, step, sample, scratch, error))
            return blame_sample(run, step->nodes[0], sample, error);
    }
    return true;
}

static bool is_light(const sk_run *run, const sk_step *step, int sample) {
    const sk_node *last = sk_step_last(step);
    const sk_recipe *recipe = recipe_of(run, step, sample);
    if (recipe && recipe->image)
        return last->on_gpu && recipe->image->baseline;
    return (last->traits & SK_EARLY) || (recipe && last->on_gpu) ||
           (!(recipe && recipe->resampling.count) &&
            sk_tensor_bytes(&run->values[last->first_output][sample]) <= LIGHT_BYTES);
}

bool sk_run_has_light_work(const sk_run *run, int segment) {
    FOR_STEPS (step, run->plan, segment) {
        for (int sample = run->first; sample < run->end; sample++)
            if (!is_light(run, step, sample))
                return false;
    }
    return true;
}

static bool launches(const sk_node *node) {
    return node->on_gpu && (node->op->compose || node->op->launch);
}

bool sk_segment_uses_gpu(const sk_plan *plan, int segment) {
    FOR_STEPS (step, plan, segment) {
        if (launches(step->nodes[0]))
            return true;
    }
    return false;
}

bool sk_run_launch(sk_run *run, int segment, stoker_error *error) {
    FOR_STEPS (step, run->plan, segment) {
        sk_call call = make_call(run, sk_step_last(step), run->first, NULL, error);
        sk_staged *staged = run->slots[call.node->index].staged;
        if (launches(call.node) &&
            !(staged ? sk_recipes_launch(staged + run->first, run->end - run->first, run->commands,
                                         error)
                     : call.node->op->launch(&call)))
            return blame_node(step->nodes[0], error);
    }
    return sk_commands_submit(run->commands, error);
}

bool sk_run_await(sk_run *run, int segment, bool *again, stoker_error *error) {
    *again = false;
    if (!sk_commands_finish(run->commands, error))
        return false;
    FOR_STEPS (step, run->plan, segment) {
        const sk_staged *staged = run->slots[sk_step_last(step)->index].staged;
        *again |= staged && sk_recipes_need_retry(staged + run->first, run->end - run->first);
    }
    return true;
}

bool sk_run_collect(sk_run *run, const stoker_batch **outputs, stoker_error *error) {
    const sk_plan *plan = run->plan;
    for (size_t i = 0; i < plan->graph->output_count; i++) {
        int value = plan->graph->outputs[i].link.value;
        outputs[i] = sk_batch_create(run->values[value], run->count, run->buffers[value],
                                     plan->values[value].on_gpu ? sk_gpu_id(plan->gpu) : -1, error);
        if (!outputs[i]) {
            while (i--) {
                sk_batch_destroy(outputs[i]);
                outputs[i] = NULL;
            }
            return false;
        }
    }
    return true;
}
