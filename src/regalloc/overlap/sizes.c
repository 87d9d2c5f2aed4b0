/* Slots that follow their values' sizes.
 *
 * Needs:   a result whose slots are each as large as a register, and are the same or disjoint.
 * Ensures: each is as large, and as aligned, as the most that is asked of it.
 * Method:  the slots are laid out again, by falling alignment. */
#include "base/map.h"
#include "regalloc/overlap/overlap.h"
#include "regalloc/plan/plan.h"

struct fitted_slot {
    uint32_t size, align, offset;
};

struct slot_fitter {
    struct arena *arena;
    const phial_ra_func *func;
    struct map index; /* by the old location */
    VEC(struct fitted_slot) slots;
    VEC(phial_ra_loc *) mentions;
};

static struct fitted_slot room_for_value(const phial_ra_func *func, unsigned cls, value_id value)
{
    const phial_ra_class *class = &func->machine->classes[cls];
    phial_ra_size own = value == NONE ? (phial_ra_size){0} : func->sizes[value];
    uint32_t size = own.size ? own.size : class->spill_size, align = spill_alignment(class);
    if (own.size)
        align = MIN(align, 1u << highest_bit(2 * size - 1));
    return (struct fitted_slot){size, own.align ? own.align : align, 0};
}

static void note_access(struct slot_fitter *f, phial_ra_loc *loc, unsigned cls, value_id value)
{
    if (phial_ra_kind_of(*loc) != PHIAL_RA_LOC_SLOT)
        return;
    struct fitted_slot room = room_for_value(f->func, cls, value);
    uint32_t *index = map_slot(f->arena, &f->index, *loc);
    if (*index == NONE) {
        *index = f->slots.count;
        VEC_PUSH(f->arena, f->slots, room);
    }
    struct fitted_slot *slot = &f->slots.at[*index];
    slot->size = MAX(slot->size, room.size);
    slot->align = MAX(slot->align, room.align);
    VEC_PUSH(f->arena, f->mentions, loc);
}

static void note_edit_accesses(struct slot_fitter *f, phial_ra_edit *edits, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        note_access(f, &edits[i].from, edits[i].cls, edits[i].value);
        note_access(f, &edits[i].to, edits[i].cls, edits[i].value);
    }
}

static void lay_out_fitted(struct slot_fitter *f, phial_ra_result *result)
{
    uint64_t size = 0;
    result->frame_align = 1;
    for (uint32_t align = PHIAL_RA_MAX_SPILL_SIZE; align; align /= 2) {
        for (uint32_t i = 0; i < f->slots.count; i++) {
            struct fitted_slot *slot = &f->slots.at[i];
            if (slot->align != align)
                continue;
            size = align_up(size, align);
            slot->offset = (uint32_t)size;
            size += slot->size;
            result->frame_align = MAX(result->frame_align, align);
        }
    }
    set_frame_size(f->arena->fault, result, size);
}

void ph_fit_slots(struct arena *arena, const phial_ra_func *given, phial_ra_result *result)
{
    /* The result's arrays are constant only to the client. */
    struct slot_fitter f = {.arena = arena, .func = given};
    for (operand_id k = 0; k < given->num_operands; k++) {
        value_id value = given->operands[k].value;
        note_access(&f, (phial_ra_loc *)&result->locs[k], given->values[value].cls, value);
    }
    note_edit_accesses(&f, (phial_ra_edit *)result->edits, result->num_edits);
    note_edit_accesses(&f, (phial_ra_edit *)result->edge_edits, result->num_edge_edits);
    lay_out_fitted(&f, result);
    for (uint32_t i = 0; i < f.mentions.count; i++) {
        uint32_t offset = f.slots.at[map_get(&f.index, *f.mentions.at[i])].offset;
        *f.mentions.at[i] = phial_ra_make_loc(PHIAL_RA_LOC_SLOT, offset);
    }
}
