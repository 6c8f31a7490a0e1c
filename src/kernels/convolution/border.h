/* What a filter sees beyond the ends of an axis. */
#pragma once

#include "base/portable.h"

typedef enum sk_edge_rule {
    SK_EDGE_REFLECT_101,  /* cb|abc|ba */
    SK_EDGE_REFLECT_1001, /* ba|abc|cb */
    SK_EDGE_WRAP,
    SK_EDGE_CLAMP,
    SK_EDGE_CONSTANT,
} sk_edge_rule;

/* The index that stands in for `i`, or -1 for the constant. The extent is from 1 to 2^29. */
SK_INLINE int sk_edge_index(int i, int extent, sk_edge_rule rule) {
    if ((unsigned)i < (unsigned)extent)
        return i;
    if (rule == SK_EDGE_CONSTANT)
        return -1;
    if (rule == SK_EDGE_CLAMP || extent == 1)
        return i < 0 ? 0 : extent - 1;
    int repeated = rule == SK_EDGE_REFLECT_1001;
    int period = rule == SK_EDGE_WRAP ? extent : 2 * (extent - 1 + repeated);
    if (i <= -period || i >= period)
        i %= period;
    i += i < 0 ? period : 0;
    return i < extent ? i : period - repeated - i;
}
