/* A heap of code: its regions (see region.h), and the choice among them.
 *
 * Each new pool is as large as all the others, up to a limit, so there are few; one that empties
 * is unmapped. An image that is large or strangely laid out has a region of its own.
 *
 * A pool's code is shared with any child of fork(), and all else is private. A child makes its own
 * copy before it writes any. A parent may go on cutting new slots, which no child knows of; but it
 * must not reuse a slot without asking whether it has forked, which takes system calls. So freed
 * slots are retired, and it asks once for a batch of them. If it has forked, it makes the copy. */
#ifndef PHIAL_OBJ_MEMORY_HEAP_H
#define PHIAL_OBJ_MEMORY_HEAP_H

#include "host/forks.h"
#include "host/threads.h"
#include "obj/memory/region.h"

struct heap {
    phial_memory memory;
    phial_page_source source; /* the client's; or zeroed, for the system's pages */
    const struct object_isa *isa;
    struct unwinders unwinders;
    bool tells_debugger;
    atomic_size_t num_holds;   /* by the client, contexts and images */
    atomic_size_t num_readers; /* of the list of regions, without the lock */

    struct monitor *monitor; /* guards the rest, the regions, and all writing of a pool's code */
    _Atomic(struct region *) regions; /* pools first */
    struct region *last_pool;
    struct region *current;  /* the pool that is tried first, or NULL */
    struct region *unlinked; /* to be unmapped when there is no reader; a list through `previous` */
    size_t num_retired, retired_size;
    struct fork_watch forks; /* open once there is a pool of the system's pages */
    bool is_emulated;        /* so code must be mapped afresh before it is rewritten, as if lent */
    bool defers_pool;        /* the next image has a region of its own: it may be the only one */
    bool has_asked_cpu, has_wide_vectors; /* which gates must then keep */

    /* Those that have names: see late.h. */
    struct late_symbol **buckets;
    uint32_t num_buckets;
    _Atomic uint32_t num_named;
};

/* Returns NULL when out of memory. The caller has the one hold. */
struct heap *ph_heap_new(const phial_heap_options *options, const struct object_isa *isa);

static inline struct heap *hold_heap(struct heap *heap)
{
    atomic_fetch_add_explicit(&heap->num_holds, 1, memory_order_relaxed);
    return heap;
}

/* Without the lock. NULL is allowed. */
void ph_heap_release(struct heap *heap);

/* What ph_region_find() gives in the region whose code has `address`; or NULL. It takes no lock. */
const void *ph_heap_find(struct heap *heap, const void *address);

/* ---- With the lock -------------------------------------------------------------------------- */

/* What a user of a region needs, at most. */
struct demand {
    uint32_t num_slots;
    size_t code_size, data_size;
};

/* Takes all that the user needs from the pool; or gives back what it took, and returns false. */
typedef bool pool_fitter(struct region *pool, void *user);

/* Both return a region that has one more user and whose code may be written, or else NULL. The
 * second's is empty, and is neither registered nor sealed. */
struct region *ph_heap_join_pool(struct heap *heap, struct demand demand, pool_fitter *fit,
                                 void *user);
struct region *ph_heap_add_region(struct heap *heap, struct demand demand);

void ph_heap_retire_slot(struct region *region, slot_index slot);

/* The user has given back its slots and blocks. The region may be unmapped. */
void ph_heap_leave(struct region *region);

#endif
