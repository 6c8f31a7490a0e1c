/* A window given by its size and its relative position. */
#pragma once

#include "ops/tensor/bounds.h"

extern const sk_argument sk_crop, sk_crop_d, sk_crop_h, sk_crop_w, sk_crop_pos_x, sk_crop_pos_y,
    sk_crop_pos_z, sk_crop_rounding;

#define SK_CROP_ARGUMENTS                                                                          \
    &sk_crop, &sk_crop_d, &sk_crop_h, &sk_crop_w, &sk_crop_pos_x, &sk_crop_pos_y, &sk_crop_pos_z,  \
        &sk_crop_rounding

bool sk_check_crop_arguments(const sk_node *node, stoker_error *error);
bool sk_compose_crop(const sk_call *call, sk_recipe *recipe, sk_bounds policy);
