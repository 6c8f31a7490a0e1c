/* From the elements of a .npy file to the tensor that they stand for. */
#pragma once

#include "formats/npy.h"
#include "graph/call.h"

/* The recipe that puts the stored elements in row-major order. */
void sk_npy_start_recipe(sk_recipe *recipe, const sk_npy *array);

/* Carries out such a recipe on elements in host memory, which need not be aligned. */
bool sk_npy_run_recipe(const sk_call *call, sk_recipe recipe, const void *elements, void *out);
