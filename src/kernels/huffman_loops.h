/* The loops of the Huffman kernels. They are plain C, compiled once for each instruction set. */
#pragma once

#include "kernels/huffman.h"

SK_INLINE void sk_huffman_three_steps(const sk_huffman_machine *machine, const uint8_t *data,
                                      sk_huffman_stream *stream, bool reads) {
    const sk_huffman_state *states = machine->states;
    uint64_t bits = sk_huffman_bits(data, stream->position);
    char *out = stream->out;
    SK_UNROLL
    for (int step = 0; step < 3; step++) {
        const sk_huffman_entry *entry = sk_huffman_look_up(machine, stream->state, bits);
        size_t length = entry->length, before = stream->state;
        stream->state = (size_t)states[before].next + entry->advance;
        if (reads) {
            ((int16_t *)out)[states[stream->state].position] = sk_huffman_value(entry, bits);
            out += states[stream->state].stride;
        } else {
            *(uint32_t *)out = (uint32_t)stream->position;
            out += states[before].stride;
        }
        bits <<= length;
        stream->position += length;
    }
    stream->out = out;
}

/* Runs `count` streams, a constant, until one of them reaches its limit. */
SK_INLINE void sk_huffman_in_step(const sk_huffman_machine *machine, const uint8_t *data,
                                  sk_huffman_stream *const *streams, int count, bool reads) {
    sk_huffman_stream own[SK_HUFFMAN_STREAMS];
    SK_UNROLL
    for (int i = 0; i < count; i++)
        own[i] = *streams[i];
    for (;;) {
        SK_UNROLL
        for (int i = 0; i < count; i++) {
            sk_huffman_three_steps(machine, data, &own[i], reads);
            if (own[i].position >= own[i].limit)
                goto stop;
        }
    }
stop:
    SK_UNROLL
    for (int i = 0; i < count; i++)
        *streams[i] = own[i];
}

SK_INLINE void sk_huffman_run(const sk_huffman_machine *machine, const uint8_t *data,
                              sk_huffman_stream *streams, int count, bool reads) {
    for (;;) {
        sk_huffman_stream *unfinished[SK_HUFFMAN_STREAMS];
        int left = 0;
        for (int i = 0; i < count; i++)
            if (streams[i].position < streams[i].limit)
                unfinished[left++] = &streams[i];
        switch (left) {
        case 0: return;
        case 1: sk_huffman_in_step(machine, data, unfinished, 1, reads); break;
        case 2: sk_huffman_in_step(machine, data, unfinished, 2, reads); break;
        case 3: sk_huffman_in_step(machine, data, unfinished, 3, reads); break;
        default: sk_huffman_in_step(machine, data, unfinished, SK_HUFFMAN_STREAMS, reads);
        }
    }
}
