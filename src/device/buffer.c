#include "device/buffer.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/portable.h"
#include "base/threads.h"

typedef struct reader {
    sk_stream *stream;
    sk_event *done; /* kept from one use of the buffer to the next */
} reader;

struct sk_buffer {
    sk_buffer *next;
    sk_pool *pool;
    void *data;
    size_t capacity;
    atomic_int references;
    reader *readers;
    size_t reader_count, reader_capacity;
};

struct sk_pool {
    pthread_mutex_t lock;
    sk_gpu *gpu;
    pid_t process;
    sk_buffer *idle; /* oldest first: its readers are the likeliest to be done */
    int idle_count, spares;
    atomic_int references; /* the owner's, and one for each buffer */
};

sk_pool *sk_pool_create(sk_gpu *gpu, int spares, stoker_error *error) {
    sk_pool *pool = sk_allocate(1, sizeof *pool, error);
    if (!pool)
        return NULL;
    sk_lock_init(&pool->lock);
    pool->gpu = gpu;
    pool->process = getpid();
    pool->spares = spares;
    pool->references = 1;
    return pool;
}

static void release_pool(sk_pool *pool) {
    if (atomic_fetch_sub(&pool->references, 1) == 1) {
        pthread_mutex_destroy(&pool->lock);
        free(pool);
    }
}

static void destroy_buffer(sk_buffer *buffer) {
    sk_pool *pool = buffer->pool;
    stoker_error ignored;
    for (size_t i = 0; i < buffer->reader_capacity; i++) {
        if (i < buffer->reader_count && buffer->readers[i].done)
            sk_event_finish(pool->gpu, buffer->readers[i].done, &ignored);
        sk_event_destroy(pool->gpu, buffer->readers[i].done);
    }
    if (pool->gpu)
        sk_gpu_free(pool->gpu, buffer->data);
    else
        free(buffer->data);
    free(buffer->readers);
    free(buffer);
    release_pool(pool);
}

static sk_buffer *pop_idle(sk_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    sk_buffer *buffer = pool->idle;
    if (buffer) {
        pool->idle = buffer->next;
        pool->idle_count--;
    }
    pthread_mutex_unlock(&pool->lock);
    return buffer;
}

void sk_pool_close(sk_pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->spares = 0;
    sk_buffer *idle = pool->idle;
    pool->idle = NULL;
    pthread_mutex_unlock(&pool->lock);
    while (idle) {
        sk_buffer *next = idle->next;
        destroy_buffer(idle);
        idle = next;
    }
    release_pool(pool);
}

/* Huge pages spare a batch thousands of page faults, and its writers as many misses of the TLB. */
static void *allocate_on_host(size_t bytes) {
    const size_t huge_page = (size_t)2 << 20;
    void *memory;
    if (posix_memalign(&memory, bytes >= 4 * huge_page ? huge_page : SK_ALIGNMENT, bytes) != 0)
        return NULL;
    if (bytes >= 4 * huge_page)
        madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
    return memory;
}

static sk_buffer *create_buffer(sk_pool *pool, size_t bytes, stoker_error *error) {
    sk_buffer *buffer = sk_allocate(1, sizeof *buffer, error);
    if (!buffer)
        return NULL;
    buffer->capacity = SK_ROUND_UP(SK_MAX(bytes, 1), SK_ALIGNMENT);
    buffer->data = pool->gpu ? sk_gpu_allocate(pool->gpu, buffer->capacity, error)
                             : allocate_on_host(buffer->capacity);
    if (!buffer->data) {
        if (!pool->gpu)
            sk_set_error(error, STOKER_ERROR_MEMORY, "cannot get %.1f MB of host memory",
                         (double)bytes / 1e6);
        free(buffer);
        return NULL;
    }
    buffer->pool = pool;
    buffer->references = 1;
    atomic_fetch_add(&pool->references, 1);
    return buffer;
}

sk_buffer *sk_pool_take(sk_pool *pool, size_t bytes, sk_stream *stream, stoker_error *error) {
    sk_buffer *buffer = pop_idle(pool);
    if (!buffer)
        return create_buffer(pool, bytes, error);
    if (buffer->capacity < bytes) {
        /* Sizes vary, then; with a quarter to spare the buffer will soon stop growing. */
        sk_buffer *larger = create_buffer(pool, bytes + bytes / 4, error);
        destroy_buffer(buffer);
        return larger;
    }
    for (size_t i = 0; i < buffer->reader_count; i++) {
        if (!sk_stream_wait(pool->gpu, stream, buffer->readers[i].done, error)) {
            destroy_buffer(buffer);
            return NULL;
        }
    }
    buffer->reader_count = 0;
    buffer->references = 1;
    return buffer;
}

void *sk_buffer_data(const sk_buffer *buffer) {
    return buffer->data;
}

size_t sk_buffer_capacity(const sk_buffer *buffer) {
    return buffer->capacity;
}

sk_buffer *sk_buffer_retain(sk_buffer *buffer) {
    atomic_fetch_add(&buffer->references, 1);
    return buffer;
}

static bool mark_readers(sk_buffer *buffer) {
    stoker_error ignored;
    bool marked = true;
    for (size_t i = 0; i < buffer->reader_count; i++) {
        reader *each = &buffer->readers[i];
        marked &= sk_event_record(buffer->pool->gpu, &each->done, each->stream, &ignored);
    }
    return marked;
}

static bool push_idle(sk_pool *pool, sk_buffer *buffer) {
    pthread_mutex_lock(&pool->lock);
    bool wanted = pool->idle_count < pool->spares;
    if (wanted) {
        sk_buffer **link = &pool->idle;
        while (*link)
            link = &(*link)->next;
        buffer->next = NULL;
        *link = buffer;
        pool->idle_count++;
    }
    pthread_mutex_unlock(&pool->lock);
    return wanted;
}

void sk_buffer_release(sk_buffer *buffer) {
    if (!buffer || atomic_fetch_sub(&buffer->references, 1) != 1)
        return;
    /* A forked child owns neither the pool's lock nor the GPU. */
    if (buffer->pool->process != getpid())
        return;
    if (!mark_readers(buffer) || !push_idle(buffer->pool, buffer))
        destroy_buffer(buffer);
}

static bool add_reader(sk_buffer *buffer, sk_stream *stream, stoker_error *error) {
    for (size_t i = 0; i < buffer->reader_count; i++)
        if (buffer->readers[i].stream == stream)
            return true;
    size_t known = buffer->reader_capacity;
    if (!sk_reserve(&buffer->readers, &buffer->reader_capacity, buffer->reader_count + 1,
                    sizeof *buffer->readers, error))
        return false;
    for (size_t i = known; i < buffer->reader_capacity; i++)
        buffer->readers[i].done = NULL;
    buffer->readers[buffer->reader_count++].stream = stream;
    return true;
}

bool sk_buffer_add_reader(sk_buffer *buffer, sk_stream *stream, stoker_error *error) {
    if (!buffer->pool->gpu)
        return true;
    pthread_mutex_lock(&buffer->pool->lock);
    bool added = add_reader(buffer, stream, error);
    pthread_mutex_unlock(&buffer->pool->lock);
    return added;
}
