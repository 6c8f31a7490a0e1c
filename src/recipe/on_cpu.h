#pragma once

#include "kernels/table.h"
#include "recipe/recipe.h"

/* Carries out a narrowed recipe. */
bool sk_recipe_run(const sk_recipe *recipe, void *out, const sk_kernels *kernels, sk_arena *scratch,
                   stoker_error *error);
