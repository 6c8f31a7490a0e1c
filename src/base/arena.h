/* Memory handed out piece by piece and taken back all at once. Its chunks are reused, so a steady
 * pipeline does not allocate. */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* Every piece starts on a cache line. */
#define SK_ALIGNMENT 64

typedef struct sk_chunk {
    struct sk_chunk *next;
    uint8_t *data;
    uint8_t *twin;   /* the same bytes on the GPU, in an arena that mirrors them */
    size_t mirrored; /* how many of them were sent there */
    size_t used, capacity;
    int idle_rounds;
} sk_chunk;

/* Where chunks come from, if not from malloc. */
typedef struct sk_chunk_source {
    bool (*allocate)(void *context, sk_chunk *chunk, stoker_error *error);
    void (*release)(void *context, sk_chunk *chunk);
    void *context;
} sk_chunk_source;

typedef struct sk_arena {
    pthread_mutex_t lock;
    sk_chunk *chunks;
    size_t chunk_size;
    sk_chunk_source source;
} sk_arena;

/* `source` may be NULL. */
void sk_arena_init(sk_arena *arena, size_t chunk_size, const sk_chunk_source *source);
void sk_arena_destroy(sk_arena *arena);

/* Uninitialised memory, valid until the next reset. Safe to call from several threads. */
void *sk_arena_take(sk_arena *arena, size_t bytes, stoker_error *error);

/* The mirror image of `pointer`, or NULL if it points outside the arena. */
void *sk_arena_twin(sk_arena *arena, const void *pointer);

/* Takes every piece back, and frees chunks that have long gone unused. */
void sk_arena_reset(sk_arena *arena);
