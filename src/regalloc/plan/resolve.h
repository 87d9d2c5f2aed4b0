/* Parallel copies: the one resolver for phis, edge maps and operand shuffles. */
#ifndef PHIAL_REGALLOC_PLAN_RESOLVE_H
#define PHIAL_REGALLOC_PLAN_RESOLVE_H

#include "regalloc/analysis/job.h"

typedef VEC(phial_ra_edit) edit_vec;

struct move {
    phial_ra_loc from, to;
    value_id value;
    uint8_t reason;
};

/* Moves within one class that all read before any writes. Two with one destination are the same
 * value's, and either will do. Distinct memory locations do not overlap. */
struct parallel_copy {
    const struct bank *bank;
    const struct move *moves;
    uint32_t count;
    /* Registers that hold nothing needed afterwards. They may be sources. */
    uint64_t spare;
    /* Memory that no move names: for a value that breaks a cycle, and for a borrowed register. */
    phial_ra_loc cycle_temp, borrow_temp;
    phial_ra_edit model; /* its inst, cls and keep_flags go to every edit */
};

/* `model` with the rest filled in. One of the two locations is a register. */
static inline phial_ra_edit make_edit(phial_ra_edit model, struct move move)
{
    static const uint8_t kind_by_source[] = {
        [PHIAL_RA_LOC_NONE] = PHIAL_RA_RECOMPUTED, [PHIAL_RA_LOC_REG] = PHIAL_RA_MOVE,
        [PHIAL_RA_LOC_SLOT] = PHIAL_RA_RELOAD,     [PHIAL_RA_LOC_STACK] = PHIAL_RA_RELOAD,
        [PHIAL_RA_LOC_CELL] = PHIAL_RA_RELOAD,     [PHIAL_RA_LOC_CONSTANT] = PHIAL_RA_RECOMPUTED};
    assert(is_reg(move.from) || is_reg(move.to));
    model.from = move.from;
    model.to = move.to;
    model.value = move.value;
    model.reason = move.reason;
    model.kind = is_reg(move.to) ? kind_by_source[phial_ra_kind_of(move.from)] : PHIAL_RA_STORE;
    return model;
}

/* Most copies are one store, or are into registers only, in an order that already works. Appends
 * the edits of such a one, and else returns false. */
static inline bool try_as_given(struct arena *arena, const struct move *moves, uint32_t count,
                                phial_ra_edit model, edit_vec *out)
{
    VEC_RESERVE(arena, *out, count);
    uint64_t written = 0;
    uint32_t end = out->count;
    for (uint32_t i = 0; i < count; i++) {
        const struct move *move = &moves[i];
        if (move->from == move->to)
            continue;
        if (is_reg(move->to) ? written & (reg_mask(move->from) | reg_mask(move->to))
                             : count > 1 || !is_reg(move->from))
            return false;
        written |= reg_mask(move->to);
        out->at[end++] = make_edit(model, *move);
    }
    out->count = end;
    return true;
}

/* Appends those of any other. */
void ph_order_copy(struct arena *arena, const struct parallel_copy *copy, edit_vec *out);

/* Appends edits that have the copy's effect, in time proportional to the number of moves. */
static inline void resolve_copy(struct arena *arena, const struct parallel_copy *copy,
                                edit_vec *out)
{
    if (copy->count && !try_as_given(arena, copy->moves, copy->count, copy->model, out))
        ph_order_copy(arena, copy, out);
}

#endif
