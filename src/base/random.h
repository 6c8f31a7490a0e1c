/* Counter-based random numbers. A draw is a hash of the operator's key, the sample's position and
 * the draw's number, so it does not depend on the thread or the device that makes it. */
#pragma once

#include "base/portable.h"

/* 2^64 divided by the golden ratio: consecutive multiples are far apart. */
#define SK_RANDOM_STEP 0x9e3779b97f4a7c15u

/* The output function of SplitMix64 (Steele, Lea and Flood, 2014). */
SK_INLINE uint64_t sk_mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
    return x ^ (x >> 31);
}

/* The stream of draws that belongs to one key and one position. */
SK_INLINE uint64_t sk_random_stream(uint64_t key, uint64_t position) {
    return sk_mix(sk_mix(key + SK_RANDOM_STEP) + position * SK_RANDOM_STEP);
}

SK_INLINE uint64_t sk_random_bits(uint64_t stream, uint64_t draw) {
    return sk_mix(stream + (draw + 1) * SK_RANDOM_STEP);
}

/* Uniform in [0, 1). */
SK_INLINE double sk_random_unit(uint64_t stream, uint64_t draw) {
    return (double)(int64_t)(sk_random_bits(stream, draw) >> 11) / 9007199254740992.0;
}

/* Uniform in [0, bound), with a bias below bound / 2^53. */
SK_INLINE int64_t sk_random_below(uint64_t stream, uint64_t draw, int64_t bound) {
    return (int64_t)(sk_random_unit(stream, draw) * (double)bound);
}

/* Where `index` goes in a random permutation of [0, count), without storing the permutation.
 * A Feistel network permutes the enclosing power of four; applying it again until the result is in
 * range permutes the range. It is at least 64 wide, since narrower networks are visibly biased. */
SK_INLINE uint64_t sk_permute(uint64_t stream, uint64_t index, uint64_t count) {
    int half = 3;
    while (half < 32 && (count - 1) >> (2 * half))
        half++;
    uint64_t mask = ((uint64_t)1 << half) - 1;
    do {
        uint64_t left = index >> half, right = index & mask;
        for (uint64_t round = 0; round < 8; round++) {
            uint64_t mixed = left ^ (sk_random_bits(stream, round << 32 | right) & mask);
            left = right;
            right = mixed;
        }
        index = left << half | right;
    } while (index >= count);
    return index;
}
