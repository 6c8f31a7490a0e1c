#include "ops/geometry/images.h"

#include <string.h>

bool sk_expect_layout(sk_tensor *tensor, const char *layouts, stoker_error *error) {
    for (const char *next = layouts; !tensor->layout[0] && *next; next += strspn(next, " ")) {
        size_t length = strcspn(next, " ");
        if (length == (size_t)tensor->ndim)
            *(char *)mempcpy(tensor->layout, next, length) = 0;
        next += length;
    }
    return sk_word_index(layouts, tensor->layout) >= 0 ||
           sk_bad_data(
               error, "takes the layouts %s, but the input has %d axes and the layout '%s'%s",
               layouts, tensor->ndim, tensor->layout, tensor->ndim == 1 ? "; was it decoded?" : "");
}
