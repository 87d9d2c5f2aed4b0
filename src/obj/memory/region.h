/* A region is one range of pages, in which all code can reach all code and data:
 *
 *     slots of code... | struct region | its slots' table | call frames | blocks of data...
 *     executable         writable, and private to the process
 *
 * A *pool* is a region that many images share. Slots and blocks are cut from it in the order in
 * which they are first needed, in sizes of certain classes. They then keep their bounds (frames.h
 * says why), and wait in a list for their class whenever they are free. Any other region holds one
 * image, which lays itself out.
 *
 * Nothing here locks. Only ph_region_find() may run beside the rest. */
#ifndef PHIAL_OBJ_MEMORY_REGION_H
#define PHIAL_OBJ_MEMORY_REGION_H

#include <phial/jit.h>
#include <stdatomic.h>

#include "obj/memory/frames.h"

typedef uint32_t slot_index;

/* What a pool can give. Each class of size has two lists: the second is aligned to the most. */
enum {
    MIN_POOL_ALIGN = 16,
    MAX_POOL_ALIGN = 64,
    MAX_POOL_SIZE = 1 << 20,
    NUM_SIZE_CLASSES = 112,
    NUM_FREE_LISTS = 2 * NUM_SIZE_CLASSES
};

struct slot {
    uint32_t start;         /* from the start of the code */
    _Atomic uint32_t owner; /* from the start of the region; 0 if it holds no function */
    slot_index next;        /* in a list */
    uint32_t list;          /* where it waits when it is free */
};

/* Who else has a pool's code, since a fork(). */
enum sharing {
    NOT_SHARED,
    LENT,    /* a child may run any slot that has been used: none of those may be written */
    BORROWED /* the parent goes on writing: nothing may be written */
};

struct region {
    phial_pages pages;
    struct heap *heap;
    _Atomic(struct region *) next; /* in the heap's list */
    struct region *previous;
    bool is_pool;
    enum sharing sharing;
    size_t num_users;

    struct slot *slots;
    _Atomic uint32_t num_slots;
    struct region_frames frames;
    size_t code_used, data_used;

    slot_index retired; /* a list of slots that are free, but which a child may still run */
    slot_index free_slots[NUM_FREE_LISTS];
    uint32_t
        free_blocks[NUM_FREE_LISTS]; /* from the start of the region, or 0; each has the next */
};

/* How much of its data a region takes for itself. */
size_t ph_region_overhead(uint32_t max_slots);

struct region *ph_region_open(const phial_pages *pages, uint32_t max_slots,
                              const struct object_isa *isa, const struct unwinders *unwinders);

/* Adds a slot, which starts after the end of the last. */
slot_index ph_region_add_slot(struct region *region, size_t start, uint32_t size);

/* From a pool: NONE or NULL if it has no room. Their contents may be anything. */
slot_index ph_region_take_slot(struct region *region, uint32_t size, uint32_t align);
void *ph_region_take_block(struct region *region, uint32_t size, uint32_t align);

void ph_region_free_block(struct region *region, void *block, uint32_t size, uint32_t align);

/* A slot is freed in two steps. The first returns its size. The second frees all that are retired.
 */
uint32_t ph_region_retire_slot(struct region *region, slot_index slot);
void ph_region_free_retired(struct region *region);

/* `owner` lies in the region's data, and is complete. */
void ph_region_set_owner(struct region *region, slot_index slot, const void *owner);

/* The owner of the last slot that starts at or before `address`, which is in the code; or NULL. */
const void *ph_region_find(const struct region *region, const void *address);

static inline uint8_t *slot_address(const struct region *region, slot_index slot)
{
    return (uint8_t *)region->pages.start + region->slots[slot].start;
}

static inline bool is_in_code(const struct region *region, const void *address)
{
    return (uintptr_t)address - (uintptr_t)region->pages.start < region->pages.code_size;
}

/* Where the byte at `address`, in the code or the data, can be written. */
static inline uint8_t *writable_at(const struct region *region, uint8_t *address)
{
    if (!is_in_code(region, address))
        return address;
    return (uint8_t *)region->pages.writable + (address - (uint8_t *)region->pages.start);
}

#endif
