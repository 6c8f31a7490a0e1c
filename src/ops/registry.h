#pragma once

#include "graph/operator.h"

/* Every operator; the last entry is NULL. */
extern const sk_operator *const sk_operators[];

/* By its name or an old one. */
const sk_operator *sk_operator_find(const char *name, stoker_error *error);
