#include "recipe/on_cpu.h"

#include "recipe/passes.h"

static void run_copy(const sk_copy_pass *pass, const sk_kernels *kernels) {
    if (pass->kind == SK_PIXEL_COPY)
        kernels->pixel_copy(&pass->pixels);
    else if (pass->kind == SK_REMAP)
        sk_remap_run(&pass->remap);
}

bool sk_recipe_run(const sk_recipe *recipe, void *out, const sk_kernels *kernels, sk_arena *scratch,
                   stoker_error *error) {
    sk_passes passes;
    sk_space space = {0};
    sk_recipe_lower(recipe, NULL, out, &space, &passes);
    space.next = (uintptr_t)sk_arena_take(scratch, space.next, error);
    if (!space.next)
        return false;
    sk_recipe_lower(recipe, NULL, out, &space, &passes);

    if (recipe->image && !sk_image_decode(recipe->image, &passes.canvas, scratch, error))
        return false;
    run_copy(&passes.gather, kernels);
    if (passes.resamples_image && !sk_image_resample_run(&passes.image, kernels, scratch, error))
        return false;
    for (int i = 0; i < passes.axis_count; i++)
        if (!sk_axis_pass_run(&passes.axes[i], scratch, error))
            return false;
    run_copy(&passes.finish, kernels);
    return true;
}
