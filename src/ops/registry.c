#include "ops/registry.h"

#include <string.h>

#include "base/text.h"

/* An operator's file defines sk_op_NAME, and this list is all that it takes to add it. */
#define OPERATORS(X)                                                                               \
    X(cast)                                                                                        \
    X(coin_flip)                                                                                   \
    X(crop)                                                                                        \
    X(crop_mirror_normalize)                                                                       \
    X(decode_image)                                                                                \
    X(decode_image_crop)                                                                           \
    X(decode_image_random_crop)                                                                    \
    X(decode_image_slice)                                                                          \
    X(external_source)                                                                             \
    X(file_reader)                                                                                 \
    X(flip)                                                                                        \
    X(pad)                                                                                         \
    X(peek_image_shape)                                                                            \
    X(random_resized_crop)                                                                         \
    X(resize)                                                                                      \
    X(uniform)

#define DECLARE(name) extern const sk_operator sk_op_##name;
OPERATORS(DECLARE)

#define ADDRESS(name) &sk_op_##name,
const sk_operator *const sk_operators[] = {OPERATORS(ADDRESS) NULL};

const sk_operator *sk_operator_find(const char *name, stoker_error *error) {
    const char *closest = NULL;
    for (const sk_operator *const *op = sk_operators; *op; op++) {
        if (strcmp((*op)->name, name) == 0 || sk_word_index((*op)->old_names, name) >= 0)
            return *op;
        sk_keep_closest(name, (*op)->name, &closest);
    }
    if (closest)
        (void)sk_misuse(error, "there is no operator '%s'; did you mean '%s'?", name, closest);
    else
        (void)sk_misuse(error, "there is no operator '%s'", name);
    return NULL;
}
