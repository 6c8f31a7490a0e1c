#include "graph/graph.h"

#include <stdlib.h>

#include "api/status.h"
#include "ops/registry.h"

stoker_graph *stoker_graph_create(void) {
    return calloc(1, sizeof(stoker_graph));
}

void stoker_graph_destroy(stoker_graph *graph) {
    sk_graph_destroy(graph);
}

static bool add_node(stoker_graph *graph, const char *operator_name, const char *name,
                     stoker_device device, int *node, stoker_error *error) {
    const sk_operator *op = sk_operator_find(operator_name, error);
    if (!op)
        return false;
    if ((unsigned)device > STOKER_MIXED || !(op->devices & 1u << device))
        return sk_misuse(error, "%s: the device must be 'cpu'%s%s", op->name,
                         op->devices & SK_ON_GPU ? " or 'gpu'" : "",
                         op->devices & SK_ON_MIXED ? " or 'mixed'" : "");
    *node = (int)graph->node_count;
    return sk_graph_add_node(graph, op, name, device, error) != NULL;
}

stoker_status stoker_graph_add_node(stoker_graph *graph, const char *operator_name,
                                    const char *name, stoker_device device, int *node,
                                    stoker_error *error) {
    stoker_error inner;
    return sk_conclude(add_node(graph, operator_name, name, device, node, &inner), &inner, error);
}

static sk_node *find_node(const stoker_graph *graph, int node, stoker_error *error) {
    if ((size_t)node < graph->node_count)
        return graph->nodes[node];
    (void)sk_misuse(error, "the graph has no node %d", node);
    return NULL;
}

static bool check_edge(stoker_edge from, int limit, stoker_error *error) {
    return (from.node >= 0 && from.node < limit && from.output >= 0) ||
           sk_misuse(error, "output %d of node %d is not among those made earlier", from.output,
                     from.node);
}

stoker_status stoker_graph_add_input(stoker_graph *graph, int node, stoker_edge from,
                                     stoker_error *error) {
    stoker_error inner;
    sk_node *found = find_node(graph, node, &inner);
    return sk_conclude(found && check_edge(from, node, &inner) &&
                           sk_node_add_input(found, from, &inner),
                       &inner, error);
}

/* One of the three is set, or none for an empty list. */
typedef struct given {
    const double *numbers;
    const char *const *strings;
    const stoker_edge *edge;
    size_t count;
} given;

static bool fill_setting(sk_setting *setting, int node, given value, stoker_error *error) {
    if (value.strings)
        return sk_setting_set_strings(setting, value.strings, value.count, error);
    if (!value.edge)
        return sk_setting_set_numbers(setting, value.numbers, value.count, error);
    if (!(setting->argument->flags & SK_PER_SAMPLE))
        return sk_misuse(error, "argument '%s' must be a constant, not another operator's output",
                         setting->argument->name);
    setting->per_sample = true;
    setting->link.from = *value.edge;
    return check_edge(*value.edge, node, error);
}

static bool set_on_node(sk_node *found, int node, const char *argument, given value,
                        stoker_error *error) {
    sk_setting setting = {0};
    if (!sk_operator_find_argument(found->op, argument, &setting.argument, error))
        return false;
    if (!setting.argument)
        return true;
    if (fill_setting(&setting, node, value, error))
        return sk_node_add_setting(found, setting, error);
    sk_setting_free(&setting);
    return false;
}

static stoker_status set(stoker_graph *graph, int node, const char *argument, given value,
                         stoker_error *error) {
    stoker_error inner;
    sk_node *found = find_node(graph, node, &inner);
    bool done = found && set_on_node(found, node, argument, value, &inner);
    if (found && !done)
        sk_node_blame(found, &inner);
    return sk_conclude(done, &inner, error);
}

stoker_status stoker_graph_set_numbers(stoker_graph *graph, int node, const char *argument,
                                       const double *values, size_t count, stoker_error *error) {
    return set(graph, node, argument, (given){.numbers = values, .count = count}, error);
}

stoker_status stoker_graph_set_strings(stoker_graph *graph, int node, const char *argument,
                                       const char *const *values, size_t count,
                                       stoker_error *error) {
    return set(graph, node, argument, (given){.strings = values, .count = count}, error);
}

stoker_status stoker_graph_set_per_sample(stoker_graph *graph, int node, const char *argument,
                                          stoker_edge from, stoker_error *error) {
    return set(graph, node, argument, (given){.edge = &from}, error);
}

stoker_status stoker_graph_add_output(stoker_graph *graph, stoker_edge from, stoker_device device,
                                      stoker_error *error) {
    stoker_error inner;
    bool added = check_edge(from, (int)graph->node_count, &inner) &&
                 sk_reserve(&graph->outputs, &graph->output_capacity, graph->output_count + 1,
                            sizeof(sk_graph_output), &inner);
    if (added)
        graph->outputs[graph->output_count++] = (sk_graph_output){{from, -1}, device != STOKER_CPU};
    return sk_conclude(added, &inner, error);
}
