/* Tar archives in the ustar, GNU and pax forms. */
#pragma once

#include <limits.h>

#include "formats/scan.h"

#define SK_TAR_BLOCK 512

/* Start from {0}. */
typedef struct sk_tar_member {
    int64_t offset, size; /* of its data */
    char name[PATH_MAX];
    bool past_end; /* there was no further member */
    bool has_end;  /* and the archive said so */
} sk_tar_member;

/* Moves on to the next regular file. */
bool sk_tar_next(sk_scan *scan, sk_tar_member *member, stoker_error *error);

/* Whether a block can be the header of this file. The name may be empty. */
bool sk_tar_header_fits(const uint8_t *header, int64_t size, const char *name);
