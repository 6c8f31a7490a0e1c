#include "check.h"

#include <stdlib.h>

#include "base/random.h"

stoker_error error;

static uint64_t draws;

void fail_with(const char *file, int line, const char *message) {
    print_error("%s\n", message);
    _fail(file, line);
    abort();
}

int random_between(int low, int high) {
    return low + (int)sk_random_below(1, draws++, (int64_t)high - low + 1);
}

void random_bytes(void *to, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)to)[i] = (uint8_t)sk_random_bits(1, draws++);
}

void *random_memory(size_t bytes) {
    void *memory = malloc(SK_MAX(bytes, 1));
    assert_succeeds(memory);
    random_bytes(memory, bytes);
    return memory;
}
