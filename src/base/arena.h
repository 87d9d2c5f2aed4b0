/* Arenas: memory that is handed out by bumping a pointer and taken back all at once.
 *
 * An arena keeps its chunks when it is reset, so a warm one never calls the memory allocator.
 * Allocation cannot return NULL: it fails the arena's fault instead. */
#ifndef PHIAL_BASE_ARENA_H
#define PHIAL_BASE_ARENA_H

#include "base/fault.h"

#if defined(__SANITIZE_ADDRESS__)
#define ARENA_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ARENA_SANITIZED 1
#endif
#endif

enum { ARENA_ALIGN = 8, SHORT_FILL = 64 };

struct arena {
    char *next, *limit;
    struct chunk *used;  /* the newest first; `next` points into it */
    struct chunk *spare; /* the smallest first */
    size_t total;        /* bytes in all chunks */
    phial_memory memory;
    struct fault *fault;
};

/* A point to go back to. */
struct arena_mark {
    struct chunk *chunk;
    char *next;
};

/* `*memory`, or malloc and free if it is NULL. */
phial_memory ph_memory_or_default(const phial_memory *memory);

void ph_arena_init(struct arena *arena, const phial_memory *memory, struct fault *fault);
void ph_arena_free(struct arena *arena);

/* Takes back everything allocated since the mark, including the growth of older vectors. */
void ph_arena_release(struct arena *arena, struct arena_mark mark);
void ph_arena_reset(struct arena *arena);

/* What arena_alloc() does when the current chunk is full. */
void *ph_arena_refill(struct arena *arena, uint64_t size);

static inline struct arena_mark arena_mark(const struct arena *arena)
{
    return (struct arena_mark){arena->used, arena->next};
}

/* Never NULL, even for no bytes. */
static inline void *arena_alloc(struct arena *arena, uint64_t size)
{
    size = align_up(size, ARENA_ALIGN);
#ifndef ARENA_SANITIZED
    if (LIKELY(size < (uintptr_t)arena->limit - (uintptr_t)arena->next)) {
        arena->next += size;
        return arena->next - size;
    }
#endif
    return ph_arena_refill(arena, size);
}

static inline void *arena_fill(struct arena *arena, uint64_t size, int byte)
{
    char *start = arena_alloc(arena, size);
#ifndef ARENA_SANITIZED
    /* Most arrays are short, and what follows the newest is free: a fixed size takes no call. */
    if (size <= SHORT_FILL && arena->limit - start >= SHORT_FILL)
        return memset(start, byte, SHORT_FILL);
#endif
    return memset(start, byte, (size_t)size);
}

static inline void *arena_copy(struct arena *arena, const void *from, uint64_t size)
{
    void *to = arena_alloc(arena, size);
    return size ? memcpy(to, from, (size_t)size) : to;
}

/* Arrays of `n` elements: uninitialised, zeroed, with every index in them NONE, or copied. */
#define NEW(arena, T, n) ((T *)arena_alloc(arena, sizeof(T) * (uint64_t)(n)))
#define NEW_ZEROED(arena, T, n) ((T *)arena_fill(arena, sizeof(T) * (uint64_t)(n), 0))
#define NEW_NONE(arena, T, n) ((T *)arena_fill(arena, sizeof(T) * (uint64_t)(n), 0xff))
#define NEW_COPY(arena, T, from, n) ((T *)arena_copy(arena, from, sizeof(T) * (uint64_t)(n)))

#endif
