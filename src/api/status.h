#pragma once

#include "base/error.h"

/* Ends a public call: `outcome` is what the internal one left in `*inner`. */
static inline stoker_status sk_conclude(bool outcome, const stoker_error *inner,
                                        stoker_error *error) {
    if (outcome)
        return STOKER_OK;
    if (error)
        *error = *inner;
    return inner->status; // NOLINT(clang-analyzer-core.uninitialized.UndefReturn): set on failure
}
