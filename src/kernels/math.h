/* Elementary functions that give the same bits on every processor. The GPU has no math library,
 * and those of hosts differ in the last place. */
#pragma once

#include "base/portable.h"

SK_INLINE float sk_abs(float x) {
    return __builtin_fabsf(x);
}

/* For |x| < 2^31. */
SK_INLINE int sk_floor(float x) {
    int whole = (int)x;
    return whole - ((float)whole > x);
}

SK_INLINE int sk_ceil(float x) {
    int whole = (int)x;
    return whole + ((float)whole < x);
}

/* e^x for |x| <= 8, within 4e-6 of the value: the Taylor series of e^(x/16), squared four times. */
SK_INLINE float sk_exp(float x) {
    float sum = 1;
    SK_UNROLL
    for (int term = 8; term >= 1; term--)
        sum = 1 + sum * x * (0.0625f / (float)term);
    SK_UNROLL
    for (int i = 0; i < 4; i++)
        sum *= sum;
    return sum;
}

/* sin(pi x) within 3e-7: the Taylor series about the nearest whole x. */
SK_INLINE float sk_sin_pi(float x) {
    int whole = sk_floor(x + 0.5f);
    float angle = (x - (float)whole) * 3.14159265f, square = angle * angle, sum = 1;
    SK_UNROLL
    for (int power = 11; power >= 3; power -= 2)
        sum = 1 - sum * square * (1.0f / (float)(power * (power - 1)));
    return whole & 1 ? -angle * sum : angle * sum;
}
