#pragma once

#include "graph/call.h"

extern const sk_argument sk_predicate;

/* The branch that the call's sample takes: 0 for true, 1 for false. */
static inline int sk_branch(const sk_call *call) {
    return sk_number(call, &sk_predicate) == 0;
}
