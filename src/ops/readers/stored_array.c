#include "ops/readers/stored_array.h"

#include <string.h>

#include "recipe/on_cpu.h"

void sk_npy_start_recipe(sk_recipe *recipe, const sk_npy *array) {
    sk_recipe_start(recipe, &array->stored);
    int reversed[SK_MAX_DIMS];
    for (int axis = 0; axis < SK_MAX_DIMS; axis++)
        reversed[axis] = array->stored.ndim - 1 - axis;
    if (array->fortran_order)
        sk_recipe_transpose(recipe, reversed);
}

bool sk_npy_run_recipe(const sk_call *call, sk_recipe recipe, const void *elements, void *out) {
    recipe.source.data = (void *)elements;
    if ((uintptr_t)elements % (size_t)sk_dtype_size(recipe.source.dtype)) {
        size_t bytes = sk_tensor_bytes(&recipe.source);
        recipe.source.data = sk_arena_take(call->scratch, bytes, call->error);
        if (!recipe.source.data)
            return false;
        memcpy(recipe.source.data, elements, bytes);
    }
    return sk_recipe_run(&recipe, out, call->kernels, call->scratch, call->error);
}
