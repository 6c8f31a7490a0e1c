/* The basics of code that compiles both as C for the host and as CUDA for the device. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDA__
#define SK_INLINE static inline __attribute__((device, always_inline, unused))
#define SK_CONSTANT static __attribute__((constant, unused)) const
#elif defined(SK_QUICK_BUILD)
/* Specialising every loop is most of the compiler's time, and under sanitizers takes minutes. */
#define SK_INLINE static inline __attribute__((unused))
#define SK_CONSTANT static __attribute__((unused)) const
#else
#define SK_INLINE static inline __attribute__((always_inline, unused))
#define SK_CONSTANT static __attribute__((unused)) const
#endif

#ifdef __clang__
#define SK_UNROLL _Pragma("unroll")
#else
#define SK_UNROLL _Pragma("GCC unroll 16")
#endif

/* A cache line. */
#define SK_ALIGNMENT 64

#define SK_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SK_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SK_DIV_UP(a, b) (((a) + (b)-1) / (b))
#define SK_ROUND_UP(a, b) (SK_DIV_UP(a, b) * (b))

SK_INLINE int sk_clamp(int value, int low, int high) {
    value = SK_MAX(value, low);
    return SK_MIN(value, high);
}

SK_INLINE int64_t sk_clamp64(int64_t value, int64_t low, int64_t high) {
    value = SK_MAX(value, low);
    return SK_MIN(value, high);
}

/* For numbers that are not negative. Dividing 64 bits takes several times as long as 32. */
SK_INLINE int64_t sk_divide(int64_t a, int64_t b) {
    return (a | b) >> 32 ? a / b : (int64_t)((uint32_t)a / (uint32_t)b);
}
