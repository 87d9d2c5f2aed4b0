/* Parallel copies among the registers of a file's aliased classes. */
#ifndef PHIAL_REGALLOC_OVERLAP_RESOLVE_H
#define PHIAL_REGALLOC_OVERLAP_RESOLVE_H

#include "regalloc/overlap/overlap.h"
#include "regalloc/plan/plan.h"

/* Moves that all read before any writes. Their destinations are the same, and then either will do,
 * or do not overlap. A register that must keep its value is listed as a move to itself, so that it
 * can be borrowed; that matters only if needs_a_carrier(). */
struct aliased_copy {
    const struct bank *banks;
    const phial_ra_value *values; /* for the class of each move's value */
    const struct move *moves;
    uint32_t count;
    uint64_t spare;   /* the units that hold nothing needed afterwards; they may be sources' */
    uint64_t unsaved; /* the units that it would cost a save to write */
    /* Memory that no move names, for the copy's `n`th temporary of a class. */
    phial_ra_loc (*temporary)(void *owner, unsigned cls, uint32_t n);
    void *owner;
    phial_ra_edit model; /* its inst and keep_flags go to every edit */
};

/* Appends edits that have the copy's effect, in time proportional to the number of moves. */
void ph_resolve_aliased(struct arena *arena, const struct aliased_copy *copy, edit_vec *out);

/* ph_plan_copy(), for the file that `model`'s class is aliased in. `spare` are units. */
void ph_plan_aliased_copy(struct plan *plan, edit_vec *out, phial_ra_edit model,
                          const struct move *moves, uint32_t count, uint64_t spare);

/* Makes one parallel copy of what the aliased `classes` have put on an edge, from the plan's move
 * `first` on. `kept` has a move to itself for each register that the edge's target starts with. */
void ph_join_edge_moves(struct plan *plan, unsigned classes, edge_id edge, uint32_t first,
                        const struct move *kept, uint32_t num_kept);

static inline bool has_moves_since(const struct plan *plan, edge_id edge, uint32_t first)
{
    return plan->last_edge_move[edge] != NONE && plan->last_edge_move[edge] >= first;
}

/* One or the other, as `model`'s class calls for. */
static inline void plan_any_copy(struct plan *plan, edit_vec *out, phial_ra_edit model,
                                 const struct move *moves, uint32_t count, uint64_t spare)
{
    if (UNLIKELY(plan->job->banks[model.cls].aliasing))
        ph_plan_aliased_copy(plan, out, model, moves, count, spare);
    else
        ph_plan_copy(plan, out, model, moves, count, spare);
}

/* Whether ordering these moves may take a register to carry something from memory to memory. */
static inline bool needs_a_carrier(const struct move *moves, uint32_t count)
{
    bool loads = false, stores = false;
    for (uint32_t i = 0; i < count; i++) {
        loads |= !is_reg(moves[i].from);
        stores |= !is_reg(moves[i].to);
    }
    return loads && stores;
}

#endif
