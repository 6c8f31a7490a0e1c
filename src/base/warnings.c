#include "base/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/threads.h"

void sk_warnings_init(sk_warnings *warnings) {
    *warnings = (sk_warnings){.count = 0};
    sk_lock_init(&warnings->lock);
}

void sk_warnings_destroy(sk_warnings *warnings) {
    for (int i = 0; i < warnings->count; i++)
        free(warnings->messages[i]);
    pthread_mutex_destroy(&warnings->lock);
}

void sk_warn(sk_warnings *warnings, const char *format, ...) {
    va_list values;
    va_start(values, format);
    pthread_mutex_lock(&warnings->lock);
    if (warnings->count < SK_MOST_WARNINGS &&
        vasprintf(&warnings->messages[warnings->count], format, values) >= 0)
        warnings->count++;
    pthread_mutex_unlock(&warnings->lock);
    va_end(values);
}

const char *sk_warnings_take(sk_warnings *warnings) {
    pthread_mutex_lock(&warnings->lock);
    const char *message =
        warnings->taken < warnings->count ? warnings->messages[warnings->taken++] : NULL;
    pthread_mutex_unlock(&warnings->lock);
    return message;
}
