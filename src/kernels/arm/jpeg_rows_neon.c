#include <arm_neon.h>

#include "kernels/jpeg_rows.h"

/* Four transforms side by side, one in each lane. */
SK_INLINE void transform_columns(const int16x4_t v[8], int16x4_t out[8]) {
    const int16x4_t even_factors[2] = {vld1_s16(SK_IDCT_EVEN[0]), vld1_s16(SK_IDCT_EVEN[1])};
    /* The factors of v0 and v4 are 2^13, and shifts do not wait for the one multiplier. */
    int32x4_t outer[2] = {vshll_n_s16(vadd_s16(v[0], v[4]), 13),
                          vshll_n_s16(vsub_s16(v[0], v[4]), 13)};
    int32x4_t even[4];
    SK_UNROLL
    for (int n = 0; n < 2; n++) {
        int32x4_t inner = vmull_lane_s16(v[2], even_factors[n], 1);
        inner = vmlal_lane_s16(inner, v[6], even_factors[n], 3);
        even[n] = vaddq_s32(outer[n], inner);
        even[3 - n] = vsubq_s32(outer[n], inner);
    }
    SK_UNROLL
    for (int n = 0; n < 4; n++) {
        int16x4_t factors = vld1_s16(SK_IDCT_ODD[n]);
        int32x4_t odd = vmull_lane_s16(v[1], factors, 0);
        odd = vmlal_lane_s16(odd, v[3], factors, 1);
        odd = vmlal_lane_s16(odd, v[5], factors, 2);
        odd = vmlal_lane_s16(odd, v[7], factors, 3);
        out[n] = vqrshrn_n_s32(vaddq_s32(even[n], odd), SK_IDCT_COLUMN_SHIFT);
        out[7 - n] = vqrshrn_n_s32(vsubq_s32(even[n], odd), SK_IDCT_COLUMN_SHIFT);
    }
}

/* One transform, with an output in each lane, which spares transposing the block twice. The
 * outputs are in the order 0 1 2 3 7 6 5 4, and have lost 16 of their fractional bits. */
SK_INLINE int16x8_t transform_row(int16x8_t v, int16x4x4_t even_factors, int16x4x4_t odd_factors) {
    int32x4_t even = vmull_laneq_s16(even_factors.val[0], v, 0);
    even = vmlal_laneq_s16(even, even_factors.val[1], v, 2);
    even = vmlal_laneq_s16(even, even_factors.val[2], v, 4);
    even = vmlal_laneq_s16(even, even_factors.val[3], v, 6);
    int32x4_t odd = vmull_laneq_s16(odd_factors.val[0], v, 1);
    odd = vmlal_laneq_s16(odd, odd_factors.val[1], v, 3);
    odd = vmlal_laneq_s16(odd, odd_factors.val[2], v, 5);
    odd = vmlal_laneq_s16(odd, odd_factors.val[3], v, 7);
    return vsubhn_high_s32(vaddhn_s32(even, odd), even, odd);
}

SK_INLINE void store_two_rows(uint8_t *out, ptrdiff_t stride, int16x8_t upper, int16x8_t lower) {
    const uint8x16_t in_order = {0, 1, 2, 3, 7, 6, 5, 4, 8, 9, 10, 11, 15, 14, 13, 12};
    int8x16_t centred = vqrshrn_high_n_s16(vqrshrn_n_s16(upper, SK_IDCT_ROW_SHIFT - 16), lower,
                                           SK_IDCT_ROW_SHIFT - 16);
    uint8x16_t rows = vqtbl1q_u8(veorq_u8(vreinterpretq_u8_s8(centred), vdupq_n_u8(128)), in_order);
    vst1_u8(out, vget_low_u8(rows));
    vst1_u8(out + stride, vget_high_u8(rows));
}

SK_INLINE bool all_below(int16x8_t magnitudes, int limit) {
    return vmaxvq_u16(vreinterpretq_u16_s16(magnitudes)) < limit;
}

bool sk_idct_neon(uint8_t *out, int stride, const int16_t *blocks, int count,
                  const int16_t *quantizers) {
    const int16x4x4_t even_factors = vld4_s16((const int16_t *)SK_IDCT_EVEN);
    const int16x4x4_t odd_factors = vld4_s16((const int16_t *)SK_IDCT_ODD);
    int16x8_t inputs_seen = vdupq_n_s16(0), middles_seen = inputs_seen;
    for (int block = 0; block < count;
         block++, out += 8, blocks += sizeof(sk_block) / sizeof *blocks) {
        int16x4_t inputs[2][8], middles[2][8];
        SK_UNROLL
        for (ptrdiff_t y = 0; y < 8; y++) {
            int16x8_t row = vmulq_s16(vld1q_s16(blocks + 8 * y), vld1q_s16(quantizers + 8 * y));
            inputs_seen = vorrq_s16(inputs_seen, vabsq_s16(row));
            inputs[0][y] = vget_low_s16(row);
            inputs[1][y] = vget_high_s16(row);
        }
        transform_columns(inputs[0], middles[0]);
        transform_columns(inputs[1], middles[1]);
        SK_UNROLL
        for (ptrdiff_t y = 0; y < 8; y += 2) {
            int16x8_t upper = vcombine_s16(middles[0][y], middles[1][y]);
            int16x8_t lower = vcombine_s16(middles[0][y + 1], middles[1][y + 1]);
            middles_seen = vorrq_s16(middles_seen, vorrq_s16(vabsq_s16(upper), vabsq_s16(lower)));
            store_two_rows(out + y * stride, stride,
                           transform_row(upper, even_factors, odd_factors),
                           transform_row(lower, even_factors, odd_factors));
        }
    }
    return all_below(inputs_seen, SK_IDCT_INPUT_LIMIT) &&
           all_below(middles_seen, SK_IDCT_MIDDLE_LIMIT);
}

/* Scaled by 16, so that each result is the upper byte of its sum. */
SK_INLINE uint16x8_t blend_rows(const uint8_t *near, const uint8_t *far) {
    return vmlal_u8(vshll_n_u8(vld1_u8(far), 4), vld1_u8(near), vdup_n_u8(3 * 16));
}

void sk_upsample_neon(uint8_t *out, const uint8_t *near, const uint8_t *far, int count,
                      const int bias[2]) {
    uint16x8_t even_bias = vdupq_n_u16((uint16_t)(16 * bias[0]));
    uint16x8_t odd_bias = vdupq_n_u16((uint16_t)(16 * bias[1]));
    uint16x8_t left = blend_rows(near - 1, far - 1);
    for (ptrdiff_t i = 0; i < count; i += 8) {
        uint16x8_t next = blend_rows(near + i + 7, far + i + 7);
        uint16x8_t centre = vmulq_n_u16(vextq_u16(left, next, 1), 3);
        uint16x8_t even = vaddq_u16(centre, vaddq_u16(left, even_bias));
        uint16x8_t odd = vaddq_u16(centre, vaddq_u16(vextq_u16(left, next, 2), odd_bias));
        vst1q_u8(out + 2 * i, vreinterpretq_u8_u16(vsriq_n_u16(odd, even, 8)));
        left = next;
    }
}

SK_INLINE int16x8_t centred(const uint8_t *chroma) {
    return vreinterpretq_s16_u16(vsubl_u8(vld1_u8(chroma), vdup_n_u8(128)));
}

SK_INLINE uint8x8_t add_luma(int16x8_t difference, uint8x8_t y) {
    return vqmovun_s16(vreinterpretq_s16_u16(vaddw_u8(vreinterpretq_u16_s16(difference), y)));
}

SK_INLINE void convert_row(uint8_t *out, const uint8_t *luma, const uint8_t *blue,
                           const uint8_t *red, ptrdiff_t count, sk_color color) {
    for (ptrdiff_t next = 0; next < count; next += 8) {
        ptrdiff_t x = SK_MIN(next, count - 8);
        uint8x8_t y = vld1_u8(luma + x);
        int16x8_t cb = centred(blue + x), cr = centred(red + x);
        int32x4_t low = vmlal_n_s16(vmull_n_s16(vget_low_s16(cb), SK_GREEN_PER_CB),
                                    vget_low_s16(cr), SK_GREEN_PER_CR);
        int32x4_t high =
            vmlal_high_n_s16(vmull_high_n_s16(cb, SK_GREEN_PER_CB), cr, SK_GREEN_PER_CR);
        uint8x8_t r = add_luma(vaddq_s16(cr, vqrdmulhq_n_s16(cr, SK_RED_PER_CR)), y);
        uint8x8_t g = add_luma(vrshrn_high_n_s32(vrshrn_n_s32(low, 15), high, 15), y);
        uint8x8_t b =
            add_luma(vaddq_s16(vaddq_s16(cb, cb), vqrdmulhq_n_s16(cb, SK_BLUE_PER_CB)), y);
        uint8x8x3_t pixels = {{color == SK_BGR ? b : r, g, color == SK_BGR ? r : b}};
        vst3_u8(out + 3 * x, pixels);
    }
}

void sk_color_neon(uint8_t *out, const uint8_t *const rows[3], int count, sk_color color) {
    if (count < 8 || color == SK_YCBCR)
        sk_color_scalar(out, rows, count, color);
    else if (color == SK_BGR)
        convert_row(out, rows[0], rows[1], rows[2], count, SK_BGR);
    else
        convert_row(out, rows[0], rows[1], rows[2], count, SK_RGB);
}
