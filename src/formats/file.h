#pragma once

#include "base/error.h"

typedef void *sk_allocator(void *context, size_t bytes, stoker_error *error);

/* Reads a whole file into memory that it asks `allocate` for, once. The error lacks the path. */
void *sk_file_read(const char *path, sk_allocator *allocate, void *context, size_t *size,
                   stoker_error *error);
