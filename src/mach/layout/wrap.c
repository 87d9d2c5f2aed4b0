/* Shrink-wrapping: keeping the prologue off the paths that need no frame.
 *
 * The prologue goes in the nearest block that dominates every use of the frame or of a callee-saved
 * register, and is in no loop. Control that leaves the blocks it dominates runs an epilogue, and
 * never needs the frame again, not even through a pointer to a slot.
 *
 * A frame record is not part of this: it is made on entry, and is all that a call needs. */
#include "mach/layout/wrap.h"

/* Each block that is reached from both sides costs a copy of the epilogue. */
enum { MAX_EXITS = 2, MAX_TRIES = 3 };

static inline bool location_needs_frame(const struct mach *m, phial_ra_loc loc)
{
    uint32_t index = phial_ra_index_of(loc);
    if (LIKELY(phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG))
        return m->result->saved[index / PHIAL_RA_MAX_REGS] >> phial_ra_reg_of(loc) & 1;
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_CONSTANT)
        return is_frame_mode(m->recipes[m->origins[index].recipe].mode);
    return phial_ra_kind_of(loc) != PHIAL_RA_LOC_NONE;
}

static bool needs_frame(const struct mach *m, const struct fragment *fragment)
{
    for (const phial_ra_edit *edit = fragment->edits; edit != fragment->end_of_edits; edit++)
        if (location_needs_frame(m, edit->from) || location_needs_frame(m, edit->to))
            return true;
    /* The entry's instruction only says where the parameters are. */
    for (uint32_t i = MAX(fragment->first_inst, 1); i < fragment->end_inst; i++) {
        const phial_ra_inst *inst = &m->func.insts[i];
        if ((inst->flags & PHIAL_RA_CALL && !m->frame.has_record) ||
            inst->flags & PHIAL_RA_SAFEPOINT || is_frame_mode(selected_insn(m, i)->mode))
            return true;
        for (uint32_t k = 0; k < inst->num_operands; k++)
            if (location_needs_frame(m, m->result->locs[inst->first_operand + k]))
                return true;
    }
    return false;
}

/* Whether the code from `block` on might follow a pointer to a slot. */
static bool may_reach_slot(const struct mach *m, block_index block)
{
    if (m->slots.count == 0)
        return false;
    FOR_INSTS (r, m->f, block)
        if (op_is(inst_at(m->f, r)->op, READS | WRITES))
            return true;
    return block_at(m->f, block)->succs.count != 0;
}

/* Whether few blocks with code in them are entered from those that `top` dominates, and each can do
 * without the frame. */
static bool can_leave(const struct layout *layout, block_index top)
{
    const struct flow *flow = layout->m->flow;
    block_index exits[MAX_EXITS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < flow->dom_size[top]; i++) {
        block_index block = flow->dom_order[flow->dom_first[top] + i];
        for (uint32_t e = flow->first_succ[block]; e < flow->first_succ[block + 1]; e++) {
            block_index succ = flow->succs[e];
            uint32_t known = 0;
            const struct fragment *fragment = &layout->fragments.at[flow->rank[succ]];
            if (dominates(flow, top, succ) ||
                (fragment->ending == END_RETURN && !count_code(layout->m, fragment, 1)))
                continue;
            while (known < count && exits[known] != succ)
                known++;
            bool is_new = known == count;
            if (known == MAX_EXITS || (is_new && may_reach_slot(layout->m, succ)))
                return false;
            exits[known] = succ;
            count += is_new;
        }
    }
    return true;
}

fragment_id ph_place_prologue(const struct layout *layout)
{
    const struct mach *m = layout->m;
    const struct flow *flow = m->flow;
    if (m->options.level == 0 || m->frame.at_entry || m->frame.has_pointer || m->f->returns_twice ||
        m->save_area.num_vectors)
        return 0;

    block_index top = NONE;
    for (fragment_id n = 0; n < layout->fragments.count && top != 0; n++) {
        block_index block = flow->order[layout->fragments.at[n].block];
        if ((top == NONE || !dominates(flow, top, block)) &&
            needs_frame(m, &layout->fragments.at[n]))
            top = top == NONE ? block : ph_common_dominator(flow, top, block);
    }
    for (unsigned tries = 0; top != NONE && top != 0 && tries < MAX_TRIES; top = flow->idom[top]) {
        if (flow->loop_of[top] != 0)
            continue;
        if (block_at(m->f, top)->frequency >= block_at(m->f, 0)->frequency)
            break;
        if (can_leave(layout, top))
            return flow->rank[top];
        tries++;
    }
    return 0;
}
