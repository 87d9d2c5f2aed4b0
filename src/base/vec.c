#include "base/vec.h"

enum { MIN_CAPACITY = 4 };

static NEVER_INLINE void *grow_vector(struct arena *arena, void *old, uint32_t count,
                                      uint32_t *capacity, uint64_t needed, size_t element_size)
{
    if (needed >= NONE)
        ph_fail(arena->fault, PHIAL_ERR_MEMORY, NONE, "out of memory");
    uint64_t grown = MAX(needed, MAX(2 * (uint64_t)*capacity, MIN_CAPACITY));
    grown = MIN(grown, NONE - 1);

    /* The newest allocation grows where it is. */
    uint64_t old_size = align_up(*capacity * (uint64_t)element_size, ARENA_ALIGN);
    uint64_t extra = align_up(grown * element_size, ARENA_ALIGN) - old_size;
    if (old && (char *)old + old_size == arena->next &&
        extra < (uint64_t)(arena->limit - arena->next)) {
        arena->next += extra;
        *capacity = (uint32_t)grown;
        return old;
    }

    void *storage = arena_alloc(arena, grown * element_size);
    if (old)
        memcpy(storage, old, count * element_size);
    *capacity = (uint32_t)grown;
    return storage;
}

void *ph_vec_grow(struct arena *arena, void *old, uint32_t count, uint32_t *capacity,
                  uint64_t needed, size_t element_size)
{
    if (old || needed >= NONE)
        return grow_vector(arena, old, count, capacity, needed, element_size);
    /* Most vectors grow only this once. */
    uint64_t room = MAX(needed, MIN_CAPACITY);
    void *storage = arena_alloc(arena, room * element_size);
    *capacity = (uint32_t)room;
    return storage;
}
