#include "base/arena.h"

#include <stdlib.h>

/* Under AddressSanitizer, only what has been handed out can be touched, and a gap follows it. */
#ifdef ARENA_SANITIZED
/* NOLINTBEGIN(bugprone-reserved-identifier): its interface, which needs no header */
void __asan_poison_memory_region(const volatile void *at, size_t size);
void __asan_unpoison_memory_region(const volatile void *at, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */
#define ASAN_POISON_MEMORY_REGION __asan_poison_memory_region
#define ASAN_UNPOISON_MEMORY_REGION __asan_unpoison_memory_region
enum { ARENA_GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(at, size) ((void)(at), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(at, size) ((void)(at), (void)(size))
enum { ARENA_GAP = 0 };
#endif

enum { FIRST_CHUNK_SIZE = 32 * 1024 };

struct chunk {
    struct chunk *link;
    size_t size; /* including this header */
};

static void *default_allocate(void *user, size_t size)
{
    (void)user;
    return malloc(size);
}

static void default_release(void *user, void *pointer, size_t size)
{
    (void)user;
    (void)size;
    free(pointer);
}

phial_memory ph_memory_or_default(const phial_memory *memory)
{
    return memory ? *memory : (phial_memory){default_allocate, default_release, NULL};
}

void ph_arena_init(struct arena *arena, const phial_memory *memory, struct fault *fault)
{
    *arena = (struct arena){.memory = ph_memory_or_default(memory), .fault = fault};
}

static void free_first_spare(struct arena *arena)
{
    struct chunk *chunk = arena->spare;
    arena->spare = chunk->link;
    arena->total -= chunk->size;
    ASAN_UNPOISON_MEMORY_REGION(chunk, chunk->size);
    arena->memory.release(arena->memory.user, chunk, chunk->size);
}

/* No chunk is smaller than an older one, so in this order a run that is repeated finds at each step
 * the chunk that it took or made the first time. */
static void retire_newest(struct arena *arena)
{
    struct chunk *chunk = arena->used, **place = &arena->spare;
    arena->used = chunk->link;
    ASAN_POISON_MEMORY_REGION(chunk + 1, chunk->size - sizeof *chunk);
    while (*place && (*place)->size < chunk->size)
        place = &(*place)->link;
    chunk->link = *place;
    *place = chunk;
}

void ph_arena_free(struct arena *arena)
{
    ph_arena_reset(arena);
    if (arena->used)
        retire_newest(arena);
    arena->next = arena->limit = NULL;
    while (arena->spare)
        free_first_spare(arena);
}

/* Such a chunk stays in use when it is empty, since it would only be taken again at once. */
static bool is_first_and_smallest(const struct chunk *chunk)
{
    return chunk && !chunk->link && chunk->size == FIRST_CHUNK_SIZE;
}

/* Goes back within the newest chunk. */
static void go_back_to(struct arena *arena, char *next)
{
    arena->next = next;
    ASAN_POISON_MEMORY_REGION(next, (uintptr_t)arena->limit - (uintptr_t)next);
}

static NEVER_INLINE void release_chunks(struct arena *arena, struct arena_mark mark)
{
    while (arena->used != mark.chunk) {
        if (is_first_and_smallest(arena->used))
            mark = (struct arena_mark){arena->used, (char *)(arena->used + 1)};
        else
            retire_newest(arena);
    }
    arena->limit = mark.chunk ? (char *)mark.chunk + mark.chunk->size : NULL;
    go_back_to(arena, mark.next);
}

void ph_arena_release(struct arena *arena, struct arena_mark mark)
{
    if (LIKELY(arena->used == mark.chunk))
        go_back_to(arena, mark.next);
    else
        release_chunks(arena, mark);
}

void ph_arena_reset(struct arena *arena)
{
    if (is_first_and_smallest(arena->used))
        go_back_to(arena, (char *)(arena->used + 1));
    else
        ph_arena_release(arena, (struct arena_mark){NULL, NULL});
}

/* A new chunk is at least as large as all the others together, so there are few of them. */
static struct chunk *new_chunk(struct arena *arena, uint64_t needed)
{
    uint64_t size = MAX(needed, MAX(arena->total, (size_t)FIRST_CHUNK_SIZE));
    struct chunk *chunk = NULL;
    if (size <= SIZE_MAX / 2)
        chunk = arena->memory.allocate(arena->memory.user, (size_t)size);
    if (!chunk)
        ph_fail(arena->fault, PHIAL_ERR_MEMORY, NONE, "out of memory");
    chunk->size = (size_t)size;
    arena->total += chunk->size;
    ASAN_POISON_MEMORY_REGION(chunk + 1, chunk->size - sizeof *chunk);
    return chunk;
}

static void start_chunk(struct arena *arena, uint64_t needed)
{
    struct chunk **spare = &arena->spare;
    while (*spare && (*spare)->size < needed)
        spare = &(*spare)->link;
    struct chunk *chunk = *spare;
    if (chunk)
        *spare = chunk->link;
    else
        chunk = new_chunk(arena, needed);
    chunk->link = arena->used;
    arena->used = chunk;
    arena->next = (char *)(chunk + 1);
    arena->limit = (char *)chunk + chunk->size;
}

void *ph_arena_refill(struct arena *arena, uint64_t size)
{
    if (size + ARENA_GAP >= (uintptr_t)arena->limit - (uintptr_t)arena->next)
        start_chunk(arena, sizeof(struct chunk) + size + ARENA_GAP + ARENA_ALIGN);
    char *start = arena->next;
    arena->next += size + ARENA_GAP;
    ASAN_UNPOISON_MEMORY_REGION(start, size);
    return start;
}
