/* What every C test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* The error of the last call that was given it. */
extern stoker_error error;

#define assert_succeeds(outcome)                                                                   \
    do {                                                                                           \
        if (!(outcome))                                                                            \
            fail_with(__FILE__, __LINE__, error.message);                                          \
    } while (0)
#define assert_ok(status) assert_succeeds((status) == STOKER_OK)

_Noreturn void fail_with(const char *file, int line, const char *message);

/* One seeded stream for the whole program, so that a failure repeats. Both ends are included. */
int random_between(int low, int high);
void random_bytes(void *to, size_t count);

/* Exactly `bytes`, so that the sanitizer sees any overrun, and filled with noise. */
void *random_memory(size_t bytes);
