/* The operators that the planner adds. */
#pragma once

#include "graph/operator.h"

extern const sk_operator sk_op_to_gpu, sk_op_to_cpu;

/* Packs a value whose samples lie apart into a batch buffer. */
extern const sk_operator sk_op_pack;
