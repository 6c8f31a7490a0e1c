#include "kernels/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

typedef struct tier {
    const char *name;
    bool (*supported)(void);
    void (*install)(sk_kernels *kernels);
} tier;

static bool always(void) {
    return true;
}

static void install_scalar(sk_kernels *kernels) {
    kernels->huffman_skip = sk_huffman_skip_scalar;
    kernels->huffman_read = sk_huffman_read_scalar;
    kernels->idct = sk_idct_scalar;
    kernels->upsample = sk_upsample_scalar;
    kernels->color = sk_color_scalar;
    kernels->vertical = sk_vertical_scalar;
    kernels->horizontal = sk_horizontal_scalar;
    kernels->pixel_copy = sk_pixel_copy_scalar;
}

#ifdef __x86_64__
static bool has_avx2(void) {
    unsigned eax, ebx, ecx, edx;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C) && (ecx & bit_MOVBE);
}

static void install_avx2(sk_kernels *kernels) {
    kernels->huffman_skip = sk_huffman_skip_avx2;
    kernels->huffman_read = sk_huffman_read_avx2;
    kernels->idct = sk_idct_avx2;
    kernels->upsample = sk_upsample_avx2;
    kernels->color = sk_color_avx2;
    kernels->vertical = sk_vertical_avx2;
    kernels->horizontal = sk_horizontal_avx2;
    kernels->pixel_copy = sk_pixel_copy_avx2;
}
#endif

#ifdef __aarch64__
/* Huffman decoding has no vector form: each step is a lookup that depends on the one before. */
static void install_neon(sk_kernels *kernels) {
    kernels->idct = sk_idct_neon;
    kernels->upsample = sk_upsample_neon;
    kernels->color = sk_color_neon;
    kernels->vertical = sk_vertical_neon;
    kernels->horizontal = sk_horizontal_neon;
    kernels->pixel_copy = sk_pixel_copy_neon;
}
#endif

/* Each tier builds on those before it. */
static const tier tiers[] = {
    {"scalar", always, install_scalar},
#ifdef __x86_64__
    {"avx2", has_avx2, install_avx2},
#elif defined(__aarch64__)
    {"neon", always, install_neon},
#endif
};

const char *sk_kernels_available(int index) {
    return (size_t)index < SK_COUNT(tiers) && tiers[index].supported() ? tiers[index].name : NULL;
}

bool sk_kernels_choose(sk_kernels *kernels, const char *name, stoker_error *error) {
    for (int i = 0; sk_kernels_available(i); i++) {
        tiers[i].install(kernels);
        kernels->name = tiers[i].name;
        kernels->has_vectors = i > 0;
        if (name && strcmp(name, tiers[i].name) == 0)
            return true;
    }
    if (!name)
        return true;
    sk_text names = {0};
    for (int i = 0; sk_kernels_available(i); i++)
        sk_text_add(&names, "%s%s", i ? ", " : "", tiers[i].name);
    char *list = sk_text_finish(&names);
    sk_set_error(error, STOKER_ERROR_USAGE, "'%s' is not an instruction set of this processor (%s)",
                 name, list ? list : "scalar");
    free(list);
    return false;
}
