#include "obj/memory/heap.h"

#include "base/bits.h"
#include "host/debugger.h"
#include "host/pages.h"

/* A pool's slots, and the addresses that it has for each. Only those that are used take memory. */
enum { MIN_POOL_SLOTS = 1024, MAX_POOL_SLOTS = 65536, CODE_PER_SLOT = 256, DATA_PER_SLOT = 512 };

/* Retired slots are freed when there are this many, or this many bytes of them. An eighth of that
 * is enough to put off a new pool. */
enum { BATCH_SLOTS = 1024, BATCH_SIZE = 256 * 1024, SMALL_BATCH = 8 };

/* ---- The list of regions -------------------------------------------------------------------- */

static void unmap_region(struct heap *heap, struct region *region)
{
    phial_pages pages = region->pages;
    ph_frames_close(&region->frames);
    if (heap->source.unmap)
        heap->source.unmap(heap->source.user, &pages);
    else
        ph_unmap_code(&pages);
}

static void unmap_unlinked(struct heap *heap)
{
    while (heap->unlinked) {
        struct region *region = heap->unlinked;
        heap->unlinked = region->previous;
        unmap_region(heap, region);
    }
}

static void link_region(struct heap *heap, struct region *region)
{
    region->heap = heap;
    region->previous = region->is_pool ? NULL : heap->last_pool;
    _Atomic(struct region *) *link = region->previous ? &region->previous->next : &heap->regions;
    struct region *next = *link;
    region->next = next;
    if (next)
        next->previous = region;
    *link = region;
    if (region->is_pool && !heap->last_pool)
        heap->last_pool = region;
}

/* A reader that has reached it goes on through its `next`. */
static void remove_region(struct heap *heap, struct region *region)
{
    struct region *next = region->next;
    *(region->previous ? &region->previous->next : &heap->regions) = next;
    if (next)
        next->previous = region->previous;
    if (heap->last_pool == region)
        heap->last_pool = region->previous;
    region->previous = heap->unlinked;
    heap->unlinked = region;
    if (heap->num_readers == 0)
        unmap_unlinked(heap);
}

const void *ph_heap_find(struct heap *heap, const void *address)
{
    heap->num_readers++;
    const struct region *region = heap->regions;
    while (region && !is_in_code(region, address))
        region = region->next;
    const void *owner = region ? ph_region_find(region, address) : NULL;
    heap->num_readers--;
    return owner;
}

/* Pools come first in the list, so this ends a walk over them. */
static bool is_pool(const struct region *region)
{
    return region && region->is_pool;
}

static struct region *map_region(struct heap *heap, struct demand demand, bool as_pool)
{
    size_t page_size = ph_page_size();
    phial_pages pages = {
        .code_size = align_up(MAX(demand.code_size, 1), page_size),
        .data_size = align_up(ph_region_overhead(demand.num_slots) + demand.data_size, page_size)};
    bool is_mapped = heap->source.map ? heap->source.map(heap->source.user, &pages)
                     : as_pool        ? ph_map_code_twice(&pages)
                                      : ph_map_code_once(&pages);
    if (!is_mapped)
        return NULL;
    struct region *region = ph_region_open(&pages, demand.num_slots, heap->isa, &heap->unwinders);
    region->is_pool = as_pool;
    link_region(heap, region);
    return region;
}

struct region *ph_heap_add_region(struct heap *heap, struct demand demand)
{
    struct region *region = map_region(heap, demand, false);
    if (region)
        region->num_users = 1;
    return region;
}

void ph_heap_leave(struct region *region)
{
    if (--region->num_users == 0 && region != region->heap->current)
        remove_region(region->heap, region);
}

/* ---- Forks, and freeing slots --------------------------------------------------------------- */

static void mark_pools(struct heap *heap, enum sharing sharing)
{
    for (struct region *pool = heap->regions; is_pool(pool); pool = pool->next)
        pool->sharing = MAX(pool->sharing, sharing);
}

static bool unshare(struct region *pool)
{
    if (pool->sharing != NOT_SHARED && ph_unshare_code(&pool->pages, pool->code_used))
        pool->sharing = NOT_SHARED;
    return pool->sharing == NOT_SHARED;
}

void ph_heap_retire_slot(struct region *region, slot_index slot)
{
    uint32_t size = ph_region_retire_slot(region, slot);
    if (!region->is_pool)
        return;
    region->heap->retired_size += size;
    region->heap->num_retired++;
}

static bool has_batch(const struct heap *heap, unsigned divisor)
{
    return heap->num_retired >= BATCH_SLOTS / divisor || heap->retired_size >= BATCH_SIZE / divisor;
}

static void free_retired(struct heap *heap)
{
    if (heap->forks.is_open && (heap->is_emulated || ph_may_have_forked(&heap->forks)))
        mark_pools(heap, LENT);
    for (struct region *pool = heap->regions; is_pool(pool); pool = pool->next)
        if (pool->retired != NONE && unshare(pool))
            ph_region_free_retired(pool);
    heap->num_retired = heap->retired_size = 0;
}

/* ---- Choosing a pool ------------------------------------------------------------------------ */

static bool fits(struct region *pool, pool_fitter *fit, void *user)
{
    return (pool->sharing != BORROWED || unshare(pool)) && fit(pool, user);
}

static struct region *find_pool(struct heap *heap, pool_fitter *fit, void *user)
{
    for (struct region *pool = heap->regions; is_pool(pool); pool = pool->next)
        if (fits(pool, fit, user))
            return pool;
    return NULL;
}

static struct region *map_pool(struct heap *heap, uint32_t num_slots)
{
    struct demand size = {num_slots, (size_t)num_slots * CODE_PER_SLOT,
                          (size_t)num_slots * DATA_PER_SLOT};
    struct region *pool = map_region(heap, size, true);
    if (!pool || ph_frames_register(&pool->frames, pool->pages.start))
        return pool;
    remove_region(heap, pool);
    return NULL;
}

static struct region *add_pool(struct heap *heap, struct demand demand)
{
    if (!heap->source.map && !heap->forks.is_open) {
        if (!ph_fork_watch_open(&heap->forks))
            return NULL;
        heap->is_emulated = ph_is_emulated();
    }
    /* Twice the demand leaves room for rounding. */
    size_t needed = MAX(demand.code_size / CODE_PER_SLOT, demand.data_size / DATA_PER_SLOT);
    needed = MAX(2 * MAX(needed, demand.num_slots), MIN_POOL_SLOTS);
    size_t wanted = 0;
    for (struct region *pool = heap->regions; is_pool(pool); pool = pool->next)
        wanted += pool->num_users ? pool->frames.capacity : 0;
    wanted = MIN(wanted, MAX_POOL_SLOTS);
    struct region *pool = wanted > needed ? map_pool(heap, (uint32_t)wanted) : NULL;
    return pool ? pool : map_pool(heap, (uint32_t)needed);
}

static NEVER_INLINE struct region *change_pool(struct heap *heap, struct demand demand,
                                               pool_fitter *fit, void *user)
{
    if (has_batch(heap, SMALL_BATCH))
        free_retired(heap);
    struct region *pool = find_pool(heap, fit, user);
    if (pool && pool == heap->current)
        return pool;
    if (heap->current && heap->current->num_users == 0)
        remove_region(heap, heap->current);
    heap->current = pool;
    if (pool)
        return pool;
    heap->current = add_pool(heap, demand);
    if (heap->current)
        return fit(heap->current, user) ? heap->current : NULL;
    free_retired(heap);
    return heap->current = find_pool(heap, fit, user);
}

struct region *ph_heap_join_pool(struct heap *heap, struct demand demand, pool_fitter *fit,
                                 void *user)
{
    if (heap->forks.is_open && ph_is_new_child(&heap->forks))
        mark_pools(heap, BORROWED);
    if (has_batch(heap, 1))
        free_retired(heap);
    struct region *pool = heap->current;
    if (!pool || !fits(pool, fit, user))
        pool = change_pool(heap, demand, fit, user);
    if (pool)
        pool->num_users++;
    return pool;
}

/* ---- Heaps ---------------------------------------------------------------------------------- */

struct heap *ph_heap_new(const phial_heap_options *options, const struct object_isa *isa)
{
    phial_memory memory = ph_memory_or_default(options->memory);
    struct monitor *monitor = ph_monitor_new(&memory);
    if (!monitor)
        return NULL;
    struct heap *heap = memory.allocate(memory.user, sizeof *heap);
    if (!heap) {
        ph_monitor_free(monitor, &memory);
        return NULL;
    }
    *heap = (struct heap){.memory = memory,
                          .source = options->pages,
                          .isa = isa,
                          .tells_debugger = options->debugger && CAN_TELL_DEBUGGER,
                          .num_holds = 1,
                          .monitor = monitor};
    ph_find_unwinders(&heap->unwinders);
    return heap;
}

void ph_heap_release(struct heap *heap)
{
    if (!heap || atomic_fetch_sub_explicit(&heap->num_holds, 1, memory_order_acq_rel) > 1)
        return;
    while (heap->regions)
        remove_region(heap, heap->regions);
    unmap_unlinked(heap);
    ph_fork_watch_close(&heap->forks);
    phial_memory memory = heap->memory;
    if (heap->buckets)
        memory.release(memory.user, (void *)heap->buckets, heap->num_buckets * sizeof(void *));
    ph_monitor_free(heap->monitor, &memory);
    memory.release(memory.user, heap, sizeof *heap);
}
