#include "base/arena.h"

#include <stdlib.h>

#include "base/portable.h"
#include "base/threads.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(data, bytes) (void)0
#define ASAN_UNPOISON_MEMORY_REGION(data, bytes) (void)0
#endif

enum {
    MOST_IDLE_ROUNDS = 64,
};

static bool allocate_on_host(void *context, sk_chunk *chunk, stoker_error *error) {
    (void)context;
    chunk->data = aligned_alloc(SK_ALIGNMENT, chunk->capacity);
    return chunk->data || sk_no_memory(error);
}

static void release_on_host(void *context, sk_chunk *chunk) {
    (void)context;
    free(chunk->data);
}

void sk_arena_init(sk_arena *arena, size_t chunk_size, const sk_chunk_source *source) {
    static const sk_chunk_source host = {allocate_on_host, release_on_host, NULL};
    *arena = (sk_arena){.chunk_size = chunk_size, .source = source ? *source : host};
    sk_lock_init(&arena->lock);
}

static void remove_chunk(sk_arena *arena, sk_chunk **link) {
    sk_chunk *chunk = *link;
    *link = chunk->next;
    ASAN_UNPOISON_MEMORY_REGION(chunk->data, chunk->capacity);
    arena->source.release(arena->source.context, chunk);
    free(chunk);
}

void sk_arena_destroy(sk_arena *arena) {
    while (arena->chunks)
        remove_chunk(arena, &arena->chunks);
    pthread_mutex_destroy(&arena->lock);
}

static sk_chunk *chunk_with_room(sk_arena *arena, size_t bytes, stoker_error *error) {
    sk_chunk **link = &arena->chunks;
    for (; *link; link = &(*link)->next)
        if ((*link)->capacity - (*link)->used >= bytes)
            return *link;

    sk_chunk *chunk = sk_allocate(1, sizeof *chunk, error);
    if (!chunk)
        return NULL;
    chunk->capacity = SK_ROUND_UP(bytes, arena->chunk_size);
    if (!arena->source.allocate(arena->source.context, chunk, error)) {
        free(chunk);
        return NULL;
    }
    ASAN_POISON_MEMORY_REGION(chunk->data, chunk->capacity);
    *link = chunk;
    return chunk;
}

void *sk_arena_take(sk_arena *arena, size_t bytes, stoker_error *error) {
    if (bytes > SIZE_MAX / 2) {
        (void)sk_no_memory(error);
        return NULL;
    }
    size_t padded = SK_ROUND_UP(SK_MAX(bytes, 1), SK_ALIGNMENT);
    uint8_t *piece = NULL;
    pthread_mutex_lock(&arena->lock);
    sk_chunk *chunk = chunk_with_room(arena, padded, error);
    if (chunk) {
        piece = chunk->data + chunk->used;
        chunk->used += padded;
        /* A mirror is copied whole, padding included. */
        ASAN_UNPOISON_MEMORY_REGION(piece, chunk->twin ? padded : bytes);
    }
    pthread_mutex_unlock(&arena->lock);
    return piece;
}

void *sk_arena_twin(sk_arena *arena, const void *pointer) {
    void *twin = NULL;
    pthread_mutex_lock(&arena->lock);
    for (sk_chunk *chunk = arena->chunks; chunk && !twin; chunk = chunk->next) {
        uintptr_t offset = (uintptr_t)pointer - (uintptr_t)chunk->data;
        if (offset < chunk->used)
            twin = chunk->twin + offset;
    }
    pthread_mutex_unlock(&arena->lock);
    return twin;
}

void sk_arena_reset(sk_arena *arena) {
    for (sk_chunk **link = &arena->chunks; *link;) {
        sk_chunk *chunk = *link;
        ASAN_POISON_MEMORY_REGION(chunk->data, chunk->used);
        chunk->idle_rounds = chunk->used ? 0 : chunk->idle_rounds + 1;
        chunk->used = chunk->mirrored = 0;
        if (chunk->idle_rounds > MOST_IDLE_ROUNDS)
            remove_chunk(arena, link);
        else
            link = &chunk->next;
    }
}
