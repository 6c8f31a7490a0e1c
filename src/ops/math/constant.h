#pragma once

#include "graph/call.h"

/* Its state is the sk_tensor that it gives. */
extern const sk_operator sk_op_constant;
