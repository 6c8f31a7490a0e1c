/* Huffman decoding on the host, as a state machine without branches.
 *
 * One stream is bound by the latency of its lookups, so several run in step. A state stands for a
 * block's place in the MCU and the place along its zigzag, and names the table to use there. One
 * step is
 *
 *     entry = entries[state.table + next bits];  state = states[state.next + entry.advance]
 *
 * which takes care of DC and AC tables, the ends of blocks, and long codes alike. */
#pragma once

#include "kernels/jpeg_layout.h"

#define SK_HUFFMAN_BITS 11
#define SK_HUFFMAN_TABLE_SIZE (1 << SK_HUFFMAN_BITS)

/* Three steps share one load, which brings at least 57 bits. */
#define SK_HUFFMAN_LONGEST_STEP 19

/* A code that a table cannot resolve consumes some bits and goes on in the next level's table. */
#define SK_HUFFMAN_LEVELS 3

/* Each place in the MCU has these states: 1 to 63 within the block, 64 to 127 past its end, and 64
 * for each further level. */
#define SK_HUFFMAN_STATES 256

/* A stream stops up to this many bits after its limit. */
#define SK_HUFFMAN_OVERRUN_BITS (3 * SK_HUFFMAN_LONGEST_STEP)

typedef struct sk_huffman_entry {
    uint8_t length; /* of code and value */
    uint8_t advance;
    uint16_t bias; /* added to those bits, it cancels the code and applies the sign */
} sk_huffman_entry;

typedef struct sk_huffman_state {
    uint32_t table;
    uint16_t next;
    uint8_t position; /* where the value that led here belongs; see sk_coefficient_position */
    uint8_t stride;   /* past the end of a block, the bytes by which the output moves on */
} sk_huffman_state;

typedef struct sk_huffman_machine {
    sk_huffman_state states[SK_JPEG_MAX_MCU_BLOCKS * SK_HUFFMAN_STATES];
    /* Each table's levels, and then for each AC table one that takes several symbols at once. */
    sk_huffman_entry entries[(SK_JPEG_TABLES * SK_HUFFMAN_LEVELS + 2) * SK_HUFFMAN_TABLE_SIZE];
} sk_huffman_machine;

typedef struct sk_huffman_stream {
    size_t position, limit; /* in bits */
    size_t state;
    void *out;
} sk_huffman_stream;

#define SK_HUFFMAN_STREAMS 4

/* Takes up to SK_HUFFMAN_STREAMS streams to their limits. The skipping kernel appends to `out` the
 * position at which each block starts, as a uint32_t, and scribbles on the next. The reading kernel
 * stores each block's values, with the DC one as a difference, in 64 int16_t that were zero. */
typedef void sk_huffman_kernel(const sk_huffman_machine *machine, const uint8_t *data,
                               sk_huffman_stream *streams, int count);

sk_huffman_kernel sk_huffman_skip_scalar, sk_huffman_read_scalar, sk_huffman_skip_avx2,
    sk_huffman_read_avx2;

/* At least 57 bits from `position` on, at the top. */
SK_INLINE uint64_t sk_huffman_bits(const uint8_t *data, size_t position) {
    uint64_t bytes;
    __builtin_memcpy(&bytes, data + position / 8, sizeof bytes);
    return __builtin_bswap64(bytes) << position % 8;
}

SK_INLINE const sk_huffman_entry *sk_huffman_look_up(const sk_huffman_machine *machine,
                                                     size_t state, uint64_t bits) {
    return &machine->entries[machine->states[state].table + (uint32_t)(bits >> (64 - SK_HUFFMAN_BITS))];
}

SK_INLINE int16_t sk_huffman_value(const sk_huffman_entry *entry, uint64_t bits) {
    return (int16_t)((bits >> (-entry->length & 63)) + entry->bias);
}
