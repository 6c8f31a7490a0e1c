/* The general copies, for an operator's `run`. */
#pragma once

#include "graph/call.h"
#include "kernels/blit.h"
#include "kernels/remap.h"

/* Both simplify the job, and pass over an empty one. */
bool sk_call_remap(const sk_call *call, sk_remap job);
bool sk_call_blit(const sk_call *call, sk_blit job);

/* Sets every element of the tensor. */
bool sk_call_fill(const sk_call *call, const sk_tensor *tensor, float value);
