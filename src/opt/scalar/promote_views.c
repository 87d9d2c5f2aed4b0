#include "opt/scalar/promote_views.h"

/* Inlined calls share slots, so one may be the home of many variables. Those past this are lost. */
enum { MAX_HOMES_PER_SLOT = 16 };

struct binder {
    struct func *f;
    const struct sliced_slots *split;
    uint32_t *slot_of_slice;
    index_vec *homes; /* by split slot */
};

static void bind_home(const struct binder *b, struct view *view, home_index h,
                      struct known_cells slices)
{
    uint32_t start = b->f->debug->homes.at[h].offset;
    uint64_t size = ph_home_size(b->f, h);
    for (uint32_t i = 0; i < slices.count; i++) {
        struct slice slice = b->split->slices.at[slices.at[i].cell];
        uint32_t offset = slice.offset - start;
        if (slice.offset >= start && offset < MIN(size, UINT16_MAX))
            ph_add_binding(b->f, view,
                           (struct binding){h, slices.at[i].value, (uint16_t)offset,
                                            (uint8_t)MIN(slice.size, size - offset), BOUND_TO_VALUE,
                                            0});
    }
}

static struct view bind_slices(void *client, struct view old, struct known_cells known)
{
    const struct binder *b = client;
    if (known.count == 0)
        return old;
    struct view view = begin_view(b->f, old.doubts_memory);
    ph_add_bindings(b->f, &view, old);
    for (uint32_t first = 0, end = 0; first < known.count; first = end) {
        uint32_t slot = b->slot_of_slice[known.at[first].cell];
        while (end < known.count && b->slot_of_slice[known.at[end].cell] == slot)
            end++;
        for (uint32_t i = 0; i < b->homes[slot].count; i++)
            bind_home(b, &view, b->homes[slot].at[i],
                      (struct known_cells){known.at + first, end - first});
    }
    return view;
}

static void take_homes(struct binder *b, struct arena *scratch)
{
    for (home_index h = 0; h < b->f->debug->homes.count; h++) {
        struct debug_home *home = &b->f->debug->homes.at[h];
        if (home->kind != IN_FRAME || inst_at(b->f, home->where)->op != OP_SLOT)
            continue;
        uint32_t slot = b->split->slot_of[home->where];
        const struct split_slot *split = &b->split->slots.at[slot];
        if (split->stays)
            continue;
        home->kind = IN_VIEWS;
        home->where = 0;
        if (b->homes[slot].count == MAX_HOMES_PER_SLOT)
            continue;
        VEC_PUSH(scratch, b->homes[slot], h);
        for (uint32_t slice = split->first_slice; slice < split->end_slice; slice++)
            b->slot_of_slice[slice] = slot;
    }
}

void ph_promote_views(struct func *f, const struct sliced_slots *split,
                      cell_assignments *assignments, struct arena *scratch)
{
    struct binder b = {f, split, NEW_NONE(scratch, uint32_t, split->slices.count),
                       NEW_ZEROED(scratch, index_vec, split->slots.count)};
    take_homes(&b, scratch);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < assignments->count; i++)
        if (b.slot_of_slice[assignments->at[i].cell] != NONE)
            assignments->at[kept++] = assignments->at[i];
    assignments->count = kept;
    if (kept)
        ph_follow_cells(f, assignments, split->slices.count, bind_slices, &b, scratch);
}
