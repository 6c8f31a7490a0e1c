/* What the operators that fill a tensor with draws have in common. */
#pragma once

#include "graph/call.h"
#include "kernels/random_fill.h"

extern const sk_argument sk_generated_shape, sk_generated_dtype;

#define SK_GENERATOR_ARGUMENTS &sk_generated_shape, &sk_generated_dtype, &sk_seed

/* An optional input lends its shape. */
#define SK_GENERATOR_TRAITS                                                                        \
    .devices = SK_ON_BOTH, .max_inputs = 1, .outputs = 1, .traits = SK_RANDOM | SK_SHAPE_ONLY,     \
    .sample_size = sizeof(sk_random_fill), .run = sk_generator_run

bool sk_generator_prepare(sk_node *node, const sk_setup *setup, stoker_error *error);

/* Takes a job with the distribution and the default type filled in. */
bool sk_generator_describe(sk_call *call, sk_random_fill job);

bool sk_generator_run(sk_call *call);
