/* Messages that wait for the program to collect them. */
#pragma once

#include <pthread.h>

#include "base/error.h"

#define SK_MOST_WARNINGS 64

typedef struct sk_warnings {
    pthread_mutex_t lock;
    char *messages[SK_MOST_WARNINGS];
    int count, taken;
} sk_warnings;

void sk_warnings_init(sk_warnings *warnings);
void sk_warnings_destroy(sk_warnings *warnings);
void sk_warn(sk_warnings *warnings, const char *format, ...) SK_PRINTF(2);

/* The oldest message not yet taken, or NULL. It stays valid until sk_warnings_destroy. */
const char *sk_warnings_take(sk_warnings *warnings);
