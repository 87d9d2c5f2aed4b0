/* What the loop passes ask of a loop: its entry, its exits, and its counters, which are the phis
 * of its header that change by a number in each iteration. */
#ifndef PHIAL_OPT_ANALYSIS_INDUCTION_H
#define PHIAL_OPT_ANALYSIS_INDUCTION_H

#include "opt/analysis/branch.h"

struct counter {
    ref phi;
    ref next; /* `phi` + `step`, which every edge that closes the loop brings */
    int64_t step;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `r` is a name being declared */
#define FOR_LOOP_INSTS(r, f, flow, loop)                                                           \
    for (uint32_t r##_rank = (flow)->loops[loop].first; r##_rank < (flow)->loops[loop].end;        \
         r##_rank++)                                                                               \
        FOR_INSTS (r, f, (flow)->order[r##_rank])
/* NOLINTEND(bugprone-macro-parentheses) */

/* If it has, `f->flow` is up to date. */
static inline bool has_loops(struct func *f)
{
    return f->blocks.count > 1 && ph_func_flow(f)->num_loops > 1;
}

static inline bool is_innermost_loop(const struct flow *flow, loop_index loop)
{
    return flow->loops[loop].last_inner == loop;
}

/* Whether `r` is defined outside the loop. */
static inline bool is_outside(const struct func *f, const struct flow *flow, loop_index loop, ref r)
{
    block_index block = inst_at(f, r)->block;
    return block == NONE || !loop_contains(flow, loop, block);
}

static inline bool loop_has_call(const struct func *f, const struct flow *flow, loop_index loop)
{
    FOR_LOOP_INSTS (r, f, flow, loop)
        if (inst_at(f, r)->op == OP_CALL)
            return true;
    return false;
}

/* Whether `r` is a counter of the reducible loop `loop`. */
static inline bool read_counter(const struct func *f, const struct flow *flow, loop_index loop,
                                ref r, struct counter *counter)
{
    block_index header = flow->loops[loop].header;
    const struct inst *phi = inst_at(f, r);
    if (phi->op != OP_PHI || phi->block != header || is_float(phi->type))
        return false;
    *counter = (struct counter){.phi = r};
    for (uint32_t pred = 0; pred < phi->count; pred++) {
        if (!loop_contains(flow, loop, source_of(f, header, pred).block))
            continue;
        if (counter->next && counter->next != *phi_input(f, r, pred))
            return false;
        counter->next = *phi_input(f, r, pred);
    }
    return strip_offset(f, counter->next, phi->type, &counter->step) == r && counter->step != 0;
}

/* The one successor of an OP_JNZ that stays in the loop, or NONE. */
static inline uint32_t staying_succ(const struct func *f, const struct flow *flow, loop_index loop,
                                    block_index block)
{
    if (terminator_of(f, block)->op != OP_JNZ)
        return NONE;
    const uint32_t *succs = flow->succs + flow->first_succ[block];
    bool second_stays = loop_contains(flow, loop, succs[1]);
    return loop_contains(flow, loop, succs[0]) == second_stays ? NONE : second_stays;
}

/* The block that ends in the only edge into the loop, a jump; or NONE. */
static inline block_index find_preheader(const struct func *f, const struct flow *flow,
                                         loop_index loop)
{
    const struct loop *l = &flow->loops[loop];
    const struct pred *preds = flow->preds + flow->first_pred[l->header];
    bool has_one_entry = !l->irreducible && flow->rank[preds[1].block] >= l->first;
    return has_one_entry && terminator_of(f, preds[0].block)->op == OP_JMP ? preds[0].block : NONE;
}

/* The last block in the order that has an edge back to the loop's header. */
static inline block_index last_latch(const struct flow *flow, loop_index loop)
{
    return flow->preds[flow->first_pred[flow->loops[loop].header + 1] - 1].block;
}

#endif
