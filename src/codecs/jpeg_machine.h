/* Building the state machine of kernels/huffman.h from a file's tables. */
#pragma once

#include "codecs/image.h"
#include "kernels/huffman.h"

/* False for tables too strange for the machine. */
bool sk_machine_load_tables(sk_huffman_machine *machine, const sk_image *image);

/* Sets the states up for the reading kernel, or for the skipping one. */
void sk_machine_set_states(sk_huffman_machine *machine, const sk_jpeg_layout *layout, bool reads);

/* The state before a block, given its place in the cycle of tables. */
SK_INLINE size_t sk_machine_state_before(const sk_jpeg_layout *layout, int place) {
    return (size_t)((place ? place : layout->table_period) - 1) * SK_HUFFMAN_STATES + 64;
}
