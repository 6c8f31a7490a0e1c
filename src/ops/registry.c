#include "ops/registry.h"

#include <string.h>

#include "base/text.h"

#define OPERATOR(name) extern const sk_operator sk_op_##name;
#include "ops/operators.h"
#undef OPERATOR

const sk_operator *const sk_operators[] = {
#define OPERATOR(name) &sk_op_##name,
#include "ops/operators.h"
    NULL};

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
