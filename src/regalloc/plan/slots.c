/* Spill slots: sharing them, and giving them places.
 *
 * Method: slots of one class whose intervals do not overlap become one, by a linear scan. One that
 * spans no call may be a memory cell instead. The rest are packed by falling alignment. */
#include "base/sort.h"
#include "regalloc/plan/plan.h"

/* For each position, the number of instructions before it at which the cells are lost. */
static uint32_t *count_cell_losses(const struct plan *plan)
{
    const struct job *job = plan->job;
    uint32_t *losses = NEW_ZEROED(plan->arena, uint32_t, job->end + 2);
    for (uint32_t rank = 0; rank < job->flow.num_reached; rank++) {
        const phial_ra_block *block = &job->func.blocks[job->flow.order[rank]];
        uint32_t *after = losses + job->spans[job->flow.order[rank]].start + 2;
        for (uint32_t i = 0; i < block->num_insts; i++)
            after[i] = may_be_call(&job->func.insts[block->first_inst + i]);
    }
    for (position_id position = 0; position <= job->end; position++)
        losses[position + 1] += losses[position];
    return losses;
}

static bool is_cell(const struct slot *slot)
{
    return phial_ra_kind_of(slot->place) == PHIAL_RA_LOC_CELL;
}

void ph_share_slots(struct plan *plan)
{
    const phial_ra_machine *machine = plan->job->func.machine;
    uint32_t first = TEMP_SLOTS * machine->num_classes, count = plan->slots.count - first;
    if (count == 0 || plan->job->func.flags & PHIAL_RA_PRIVATE_SLOTS)
        return;

    struct arena_mark mark = arena_mark(plan->arena);
    struct slot *slots = plan->slots.at;
    uint64_t *starts = NEW(plan->arena, uint64_t, count), *ends = NEW(plan->arena, uint64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        starts[i] = (uint64_t)slots[first + i].start << 32 | (first + i);
        ends[i] = (uint64_t)slots[first + i].end << 32 | (first + i);
    }
    ph_sort_words(plan->arena, starts, count);
    ph_sort_words(plan->arena, ends, count);

    /* For each class, lists of the slots and of the cells that have come free. */
    uint32_t vacant[PHIAL_RA_MAX_CLASSES][2], cells_used[PHIAL_RA_MAX_CLASSES] = {0};
    uint32_t *next_vacant = NEW(plan->arena, uint32_t, plan->slots.count);
    const uint32_t *losses = NULL;
    memset(vacant, 0xff, sizeof vacant);
    for (uint32_t i = 0; i < count; i++) {
        struct slot *slot = &slots[(uint32_t)starts[i]];
        for (; *ends >> 32 < slot->start; ends++) {
            uint32_t over = slots[(uint32_t)*ends].shared;
            uint32_t *list = &vacant[slots[over].cls][is_cell(&slots[over])];
            next_vacant[over] = *list;
            *list = over;
        }
        uint32_t num_cells = machine->classes[slot->cls].num_cells, *lists = vacant[slot->cls];
        bool in_cell = lists[true] != NONE || cells_used[slot->cls] < num_cells;
        if (in_cell && !losses)
            losses = count_cell_losses(plan);
        in_cell = in_cell && losses[slot->end + 1] == losses[slot->start];
        if (lists[in_cell] != NONE) {
            slot->shared = lists[in_cell];
            lists[in_cell] = next_vacant[slot->shared];
        } else if (in_cell) {
            slot->place = phial_ra_make_loc(PHIAL_RA_LOC_CELL, slot->cls * PHIAL_RA_MAX_REGS +
                                                                   cells_used[slot->cls]++);
        }
    }
    ph_arena_release(plan->arena, mark);
}

void ph_lay_out_slots(struct plan *plan, phial_ra_result *result)
{
    const phial_ra_machine *machine = plan->job->func.machine;
    struct slot *first = plan->slots.at, *end = first + plan->slots.count;
    uint64_t offset[PHIAL_RA_MAX_CLASSES] = {0}, stride[PHIAL_RA_MAX_CLASSES], size = 0;
    uint32_t counts[PHIAL_RA_MAX_CLASSES] = {0}, align[PHIAL_RA_MAX_CLASSES], alignments = 0;
    for (const struct slot *slot = first; slot != end; slot++)
        counts[slot->cls] += slot->used && !is_cell(slot);
    for (uint32_t c = 0; c < machine->num_classes; c++) {
        align[c] = spill_alignment(&machine->classes[c]);
        stride[c] = align_up(machine->classes[c].spill_size, align[c]);
        alignments |= counts[c] ? align[c] : 0;
    }
    result->frame_align = alignments ? 1u << highest_bit(alignments) : 1;
    for (uint32_t next = result->frame_align; alignments; alignments &= ~next, next /= 2) {
        for (uint32_t c = 0; c < machine->num_classes; c++) {
            if (align[c] == next) {
                offset[c] = size;
                size += counts[c] * stride[c];
            }
        }
    }
    set_frame_size(plan->arena->fault, result, size);

    for (struct slot *slot = first; size && slot != end; slot++) {
        if (slot->used && !is_cell(slot)) {
            slot->place = phial_ra_make_loc(PHIAL_RA_LOC_SLOT, (uint32_t)offset[slot->cls]);
            offset[slot->cls] += stride[slot->cls];
        }
    }
}
