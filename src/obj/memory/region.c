#include "obj/memory/region.h"

#include "base/bits.h"

/* ---- Classes of size ------------------------------------------------------------------------ */

/* Sizes go up by 16 bytes to 256, and then double in eight steps: 288, 320... 512, 576... */
enum { STEP_BITS = 3, STEPS = 1 << STEP_BITS, MIN_SHIFT = 4 };

static uint32_t list_for(uint32_t size, uint32_t align)
{
    assert(size <= MAX_POOL_SIZE && align <= MAX_POOL_ALIGN);
    uint32_t last = MAX(size, 1) - 1;
    unsigned shift = highest_bit(last | STEPS << MIN_SHIFT) - STEP_BITS;
    uint32_t size_class = (shift - MIN_SHIFT) * STEPS + (last >> shift);
    return 2 * size_class + (align > MIN_POOL_ALIGN);
}

static uint32_t size_in(uint32_t list)
{
    uint32_t size_class = list / 2, doublings = MAX(size_class / STEPS, 1) - 1;
    return (size_class - doublings * STEPS + 1) << (MIN_SHIFT + doublings);
}

/* Takes room for a member of the list from `*used`, and returns its start; or NONE. */
static uint32_t cut(size_t *used, size_t limit, uint32_t list)
{
    size_t start = align_up(*used, list % 2 ? MAX_POOL_ALIGN : MIN_POOL_ALIGN);
    if (start + size_in(list) > limit)
        return NONE;
    *used = start + size_in(list);
    return (uint32_t)start;
}

/* ---- Regions -------------------------------------------------------------------------------- */

size_t ph_region_overhead(uint32_t max_slots)
{
    size_t size = sizeof(struct region) + max_slots * sizeof(struct slot);
    return align_up(size + ph_frames_size(max_slots), MAX_POOL_ALIGN);
}

struct region *ph_region_open(const phial_pages *pages, uint32_t max_slots,
                              const struct object_isa *isa, const struct unwinders *unwinders)
{
    uint8_t *code_end = (uint8_t *)pages->start + pages->code_size;
    struct region *region = (struct region *)code_end;
    *region = (struct region){.pages = *pages,
                              .slots = (struct slot *)(region + 1),
                              .data_used = ph_region_overhead(max_slots),
                              .retired = NONE};
    memset(region->free_slots, 0xff, sizeof region->free_slots);
    region->frames = (struct region_frames){.unwinders = unwinders,
                                            .code = pages->start,
                                            .code_end = code_end,
                                            .table = (uint8_t *)(region->slots + max_slots),
                                            .capacity = max_slots};
    ph_frames_open(&region->frames, isa);
    return region;
}

/* ---- Slots ---------------------------------------------------------------------------------- */

slot_index ph_region_add_slot(struct region *region, size_t start, uint32_t size)
{
    slot_index slot = atomic_load_explicit(&region->num_slots, memory_order_relaxed);
    region->slots[slot] = (struct slot){.start = (uint32_t)start};
    ph_frames_bound(&region->frames, slot_address(region, slot), size);
    atomic_store_explicit(&region->num_slots, slot + 1, memory_order_release);
    return slot;
}

static slot_index reuse_slot(struct region *region, uint32_t list)
{
    slot_index slot = region->free_slots[list];
    if (slot != NONE)
        region->free_slots[list] = region->slots[slot].next;
    return slot;
}

static slot_index cut_slot(struct region *region, uint32_t list)
{
    if (region->frames.num_bounded == region->frames.capacity)
        return NONE;
    uint32_t start = cut(&region->code_used, region->pages.code_size, list);
    if (start == NONE)
        return NONE;
    slot_index slot = ph_region_add_slot(region, start, size_in(list));
    region->slots[slot].list = list;
    return slot;
}

slot_index ph_region_take_slot(struct region *region, uint32_t size, uint32_t align)
{
    uint32_t list = list_for(size, align);
    slot_index slot = reuse_slot(region, list);
    return slot != NONE ? slot : cut_slot(region, list);
}

uint32_t ph_region_retire_slot(struct region *region, slot_index slot)
{
    atomic_store_explicit(&region->slots[slot].owner, 0, memory_order_relaxed);
    ph_frames_detach(&region->frames, slot);
    region->slots[slot].next = region->retired;
    region->retired = slot;
    return size_in(region->slots[slot].list);
}

void ph_region_free_retired(struct region *region)
{
    while (region->retired != NONE) {
        slot_index index = region->retired;
        struct slot *slot = &region->slots[index];
        region->retired = slot->next;
        slot->next = region->free_slots[slot->list];
        region->free_slots[slot->list] = index;
    }
}

void ph_region_set_owner(struct region *region, slot_index slot, const void *owner)
{
    uint32_t offset = (uint32_t)((const char *)owner - (const char *)region);
    atomic_store_explicit(&region->slots[slot].owner, offset, memory_order_release);
}

const void *ph_region_find(const struct region *region, const void *address)
{
    size_t offset = (uintptr_t)address - (uintptr_t)region->pages.start;
    uint32_t low = 0, high = atomic_load_explicit(&region->num_slots, memory_order_acquire);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (region->slots[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return NULL;
    uint32_t owner = atomic_load_explicit(&region->slots[low - 1].owner, memory_order_acquire);
    return owner ? (const char *)region + owner : NULL;
}

/* ---- Blocks --------------------------------------------------------------------------------- */

void *ph_region_take_block(struct region *region, uint32_t size, uint32_t align)
{
    uint32_t list = list_for(size, align), start = region->free_blocks[list];
    if (start)
        memcpy(&region->free_blocks[list], (char *)region + start, sizeof start);
    else
        start = cut(&region->data_used, region->pages.data_size, list);
    return start == NONE ? NULL : (char *)region + start;
}

void ph_region_free_block(struct region *region, void *block, uint32_t size, uint32_t align)
{
    uint32_t *first = &region->free_blocks[list_for(size, align)];
    memcpy(block, first, sizeof *first);
    *first = (uint32_t)((char *)block - (char *)region);
}
