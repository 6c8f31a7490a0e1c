/* WebDataset: tar archives in which neighbours whose names agree up to the first dot are a sample.
 */
#pragma once

#include "base/warnings.h"
#include "formats/scan.h"

typedef enum sk_when_missing {
    SK_MISSING_EMPTY,
    SK_MISSING_SKIP,
    SK_MISSING_ERROR,
} sk_when_missing;

typedef struct sk_webdataset {
    const char *const *extensions; /* for each component, choices separated by semicolons */
    size_t components;
    bool case_sensitive;
    sk_when_missing when_missing;
    const char *const *index_paths; /* NULL, or for each archive what wds2idx wrote */
    sk_warnings *warnings;
} sk_webdataset;

/* The context is an sk_webdataset. A sample gets a record for each component, which has no name if
 * the component is missing. */
sk_indexer sk_webdataset_index;
