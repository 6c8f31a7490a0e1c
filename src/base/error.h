#pragma once

#include <stdbool.h>

#include "stoker/stoker.h"

#define SK_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Inside the library `error` is never NULL, and a function that fills it returns false or NULL. */
void sk_set_error(stoker_error *error, stoker_status status, const char *format, ...) SK_PRINTF(3);

/* Puts context in front of the message. */
void sk_prefix_error(stoker_error *error, const char *format, ...) SK_PRINTF(2);

#define sk_fail(...) (sk_set_error(__VA_ARGS__), false)
#define sk_misuse(error, ...) sk_fail(error, STOKER_ERROR_USAGE, __VA_ARGS__)
#define sk_bad_data(error, ...) sk_fail(error, STOKER_ERROR_DATA, __VA_ARGS__)
#define sk_no_memory(error) sk_fail(error, STOKER_ERROR_MEMORY, "out of host memory")

/* calloc that reports its failure. */
void *sk_allocate(size_t count, size_t size, stoker_error *error);

/* Makes room for `needed` items in the malloc'ed array at `*items`, doubling `*capacity`. */
bool sk_reserve(void *items, size_t *capacity, size_t needed, size_t item_size,
                stoker_error *error);
