#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "graph/call.h"

static void destroy_node(sk_node *node) {
    if (node->state && node->op->destroy)
        node->op->destroy(node);
    for (size_t i = 0; i < node->setting_count; i++)
        sk_setting_free(&node->settings[i]);
    free(node->settings);
    free(node->inputs);
    free(node->demands);
    free(node->state);
    free(node->name);
    free(node);
}

void sk_graph_destroy(stoker_graph *graph) {
    if (!graph)
        return;
    for (size_t i = 0; i < graph->node_count; i++)
        destroy_node(graph->nodes[i]);
    free(graph->nodes);
    free(graph->outputs);
    free(graph);
}

sk_node *sk_graph_add_node(stoker_graph *graph, const sk_operator *op, const char *name,
                           stoker_device device, stoker_error *error) {
    if (name && sk_graph_find(graph, name)) {
        (void)sk_misuse(error, "two operators are named '%s'", name);
        return NULL;
    }
    if (!sk_reserve(&graph->nodes, &graph->node_capacity, graph->node_count + 1, sizeof(sk_node *),
                    error))
        return NULL;
    sk_node *node = sk_allocate(1, sizeof *node, error);
    if (!node)
        return NULL;
    *node = (sk_node){.op = op, .name = name ? strdup(name) : NULL, .device = device};
    if (name && !node->name) {
        free(node);
        (void)sk_no_memory(error);
        return NULL;
    }
    graph->nodes[graph->node_count++] = node;
    return node;
}

sk_node *sk_graph_find(const stoker_graph *graph, const char *name) {
    for (size_t i = 0; i < graph->node_count; i++)
        if (graph->nodes[i]->name && strcmp(graph->nodes[i]->name, name) == 0)
            return graph->nodes[i];
    return NULL;
}

bool sk_node_add_input(sk_node *node, stoker_edge from, stoker_error *error) {
    if (!sk_reserve(&node->inputs, &node->input_capacity, node->input_count + 1, sizeof(sk_link),
                    error))
        return false;
    node->inputs[node->input_count++] = (sk_link){from, -1};
    return true;
}

bool sk_operator_find_argument(const sk_operator *op, const char *name,
                               const sk_argument **argument, stoker_error *error) {
    const char *closest = NULL;
    for (const sk_argument *const *each = op->arguments; each && *each; each++) {
        *argument = *each;
        if (strcmp(name, (*each)->name) == 0 || sk_word_index((*each)->old_name, name) == 0)
            return true;
        sk_keep_closest(name, (*each)->name, &closest);
    }
    *argument = NULL;
    if (sk_word_index(op->hints, name) >= 0 || sk_word_index(SK_COMMON_HINTS, name) >= 0)
        return true;
    if (closest)
        return sk_misuse(error, "there is no argument '%s'; did you mean '%s'?", name, closest);
    return sk_misuse(error, "there is no argument '%s'", name);
}

bool sk_node_add_setting(sk_node *node, sk_setting setting, stoker_error *error) {
    bool added = sk_given(node, setting.argument)
                     ? sk_misuse(error, "argument '%s' is given twice", setting.argument->name)
                     : sk_reserve(&node->settings, &node->setting_capacity, node->setting_count + 1,
                                  sizeof setting, error);
    if (added)
        node->settings[node->setting_count++] = setting;
    else
        sk_setting_free(&setting);
    return added;
}

bool sk_node_has_chosen_name(const sk_node *node) {
    return node->name && strncmp(node->name, "__", 2) != 0;
}

void sk_node_blame(const sk_node *node, stoker_error *error) {
    if (sk_node_has_chosen_name(node))
        sk_prefix_error(error, "%s (named '%s'): ", node->op->name, node->name);
    else
        sk_prefix_error(error, "%s: ", node->op->name);
}
