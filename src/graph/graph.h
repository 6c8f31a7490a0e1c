/* A graph as the program builds it: nodes in an order in which they can run. */
#pragma once

#include "graph/operator.h"

typedef struct sk_graph_output {
    sk_link link;
    bool on_gpu;
} sk_graph_output;

struct stoker_graph {
    sk_node **nodes;
    size_t node_count, node_capacity;
    sk_graph_output *outputs;
    size_t output_count, output_capacity;
};

void sk_graph_destroy(stoker_graph *graph);

/* Appends a node; `name` may be NULL. */
sk_node *sk_graph_add_node(stoker_graph *graph, const sk_operator *op, const char *name,
                           stoker_device device, stoker_error *error);

/* NULL if no node is called `name`. */
sk_node *sk_graph_find(const stoker_graph *graph, const char *name);

bool sk_node_add_input(sk_node *node, stoker_edge from, stoker_error *error);

/* Finds what the operator declares under `name`, or stores NULL if that is a mere hint. */
bool sk_operator_find_argument(const sk_operator *op, const char *name,
                               const sk_argument **argument, stoker_error *error);

/* Takes over the setting, also when it fails. */
bool sk_node_add_setting(sk_node *node, sk_setting setting, stoker_error *error);

/* Names that begin with two underscores were made up by a front end, and mean nothing to people. */
bool sk_node_has_chosen_name(const sk_node *node);

/* Puts the operator's name, and the node's own if it has one, in front of the message. */
void sk_node_blame(const sk_node *node, stoker_error *error);

/* A JSON array that describes the operators of a list that ends in NULL, for the caller to free. */
char *sk_operators_to_json(const sk_operator *const *operators);
