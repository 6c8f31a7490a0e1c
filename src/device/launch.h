/* What the host and a kernel agree on about a launch. */
#pragma once

#include "base/portable.h"

#define SK_BLOCK_THREADS 256

/* What one block does of a kernel of independent items. */
#define SK_BLOCK_ITEMS 2048

/* Every kernel takes this one parameter. A launch serves a list of jobs, usually one a sample,
 * and job i gets the thread blocks from first_block[i] up to first_block[i + 1]. Samples of any
 * mix of sizes thus fill the GPU evenly. */
typedef struct sk_grid {
    const void *jobs;
    const uint32_t *first_block;
    int count;
    uint32_t skipped; /* the blocks that earlier launches took, if they go in several */
} sk_grid;
