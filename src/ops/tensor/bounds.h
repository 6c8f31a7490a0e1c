/* Windows that may reach outside their input. */
#pragma once

#include "graph/call.h"

/* In the order of sk_out_of_bounds_policy's options. */
typedef enum sk_bounds {
    SK_BOUNDS_ERROR,
    SK_BOUNDS_PAD,
    SK_BOUNDS_TRIM,
} sk_bounds;

extern const sk_argument sk_out_of_bounds_policy, sk_fill_values;

#define SK_BOUNDS_ARGUMENTS &sk_out_of_bounds_policy, &sk_fill_values

static inline sk_bounds sk_bounds_policy(const sk_node *node) {
    return (sk_bounds)sk_fixed(node, &sk_out_of_bounds_policy);
}

/* Crops one axis to the whole numbers `start` and `extent`. */
bool sk_crop_within(sk_recipe *recipe, int axis, double start, double extent, sk_bounds policy,
                    stoker_error *error);

/* Sets the conversion's fill, if the policy is to pad. */
bool sk_read_fill_values(const sk_call *call, const sk_tensor *result, sk_conversion *conversion);

/* The extent of the C axis, or 1 without one. */
int64_t sk_channel_count(const sk_tensor *tensor);
