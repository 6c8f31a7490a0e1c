#include "kernels/huffman_loops.h"

void sk_huffman_skip_scalar(const sk_huffman_machine *machine, const uint8_t *data,
                            sk_huffman_stream *streams, int count) {
    sk_huffman_run(machine, data, streams, count, false);
}

void sk_huffman_read_scalar(const sk_huffman_machine *machine, const uint8_t *data,
                            sk_huffman_stream *streams, int count) {
    sk_huffman_run(machine, data, streams, count, true);
}
