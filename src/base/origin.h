/* Where a sample came from. */
#pragma once

#include "base/error.h"

/* The strings, any of which may be NULL, must last until the batch is delivered. */
typedef struct sk_origin {
    const char *folder, *name; /* the file */
    const char *member;        /* of an archive */
    int64_t record, offset;    /* counted from 1, and its first byte; 0 for a whole file */
} sk_origin;

/* The length of the sample's `source_info`, which is written, with a null, unless `to` is NULL. */
size_t sk_origin_source(const sk_origin *origin, char *to);

/* Puts the file, which must have a name, and the place in it in front of the message. */
void sk_origin_blame(const sk_origin *origin, stoker_error *error);
