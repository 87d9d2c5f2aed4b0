/* Where to store the registers that must be sheltered.
 *
 * Ensures: on every path to a need, its register is stored after it is last written.
 * Method:  each register has a shelter of its own, so it is enough to know which are *clean*: not
 *          written since they were stored. One pass in flow order finds that. A register that a
 *          loop needs and never writes is stored on the way into the loop:
 *
 *   + store slot(0) <- rbx                   Neither invoke stores rbx. They would both store it
 *   @loop: invoke -> @next, @handler         if each were taken alone, and the first would if
 *   @next: invoke -> @loop, @handler         the loop wrote it.
 *
 * Only defs and edits count as writes. A register that is clobbered, or overlapped by a write, is
 * needed by nothing until one of those fills it again. */
#include "regalloc/extend/shelter_stores.h"

#include "regalloc/overlap/overlap.h"

struct reg_set {
    uint64_t of[PHIAL_RA_MAX_CLASSES];
};

/* Both include the loops inside it. */
struct loop_regs {
    struct reg_set written, needed;
};

struct store_placer {
    const struct extended_result *extended;
    const struct job *job;
    struct edit_index edits;
    const struct survivor *needs;
    uint32_t *first_need; /* by instruction */
    struct loop_regs *loops;
    struct map holders;    /* from a loop and a register that it needs, to a value in that */
    struct reg_set *clean; /* by edge, as it ends */
    survivor_vec stores;
};

static bool has_reg(const struct reg_set *set, phial_ra_loc reg)
{
    return set->of[class_of_reg(reg)] & reg_mask(reg);
}

/* `loc` need not be a register. */
static void set_reg(struct reg_set *set, phial_ra_loc loc, bool is_member)
{
    if (!is_reg(loc))
        return;
    uint64_t *regs = &set->of[class_of_reg(loc)];
    *regs = is_member ? *regs | reg_mask(loc) : *regs & ~reg_mask(loc);
}

/* Each of these adds to `set`, or takes from it, the registers that something writes. */

static void mark_edits_before(const struct store_placer *p, inst_id i, struct reg_set *set,
                              bool is_member)
{
    for (uint32_t k = p->edits.first[i]; k < p->edits.first[i + 1]; k++)
        set_reg(set, p->extended->result->edits[k].to, is_member);
}

static void mark_results(const struct store_placer *p, inst_id i, struct reg_set *set,
                         bool is_member)
{
    const phial_ra_inst *inst = &p->job->func.insts[i];
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
        if (is_def(p->job->func.operands[k]))
            set_reg(set, p->extended->locs[k], is_member);
}

static void mark_edits_on(const struct store_placer *p, edge_id edge, struct reg_set *set,
                          bool is_member)
{
    phial_ra_split split = p->edits.split_of[edge];
    for (uint32_t k = split.first_edit; k < split.first_edit + split.num_edits; k++)
        set_reg(set, p->extended->result->edge_edits[k].to, is_member);
}

/* ---- Loops ---------------------------------------------------------------------------------- */

static void note_loop_need(struct store_placer *p, uint32_t loop, phial_ra_loc reg, value_id value)
{
    for (; loop && !has_reg(&p->loops[loop].needed, reg); loop = p->job->flow.loops[loop].parent) {
        set_reg(&p->loops[loop].needed, reg, true);
        *map_slot(p->job->arena, &p->holders, pair_key(loop, reg)) = value;
    }
}

/* The innermost loop that an edge stays in. */
static uint32_t loop_of_edge(const struct flow *flow, block_id from, edge_id edge)
{
    block_id early = from, late = flow->succs[edge];
    if (flow->rank[early] > flow->rank[late])
        SWAP(block_id, early, late);
    uint32_t outside = outermost_loop_after(flow, late, flow->rank[early]);
    return outside ? flow->loops[outside].parent : flow->loop_of[late];
}

static void survey_loops(struct store_placer *p)
{
    const struct flow *flow = &p->job->flow;
    const phial_ra_func *func = &p->job->func;
    for (uint32_t rank = 0; rank < flow->num_reached; rank++) {
        block_id b = flow->order[rank];
        uint32_t loop = flow->loop_of[b];
        for (inst_id i = func->blocks[b].first_inst; i <= terminator_of(func, b); i++) {
            mark_edits_before(p, i, &p->loops[loop].written, true);
            mark_results(p, i, &p->loops[loop].written, true);
            for (uint32_t n = p->first_need[i]; n < p->first_need[i + 1]; n++)
                note_loop_need(p, loop, p->needs[n].loc, p->needs[n].value);
        }
        for (edge_id e = flow->first_succ[b]; e < flow->first_succ[b + 1]; e++)
            mark_edits_on(p, e, &p->loops[loop_of_edge(flow, b, e)].written, true);
    }
    for (uint32_t loop = flow->num_loops - 1; loop > 0; loop--)
        for (unsigned cls = 0; cls < PHIAL_RA_MAX_CLASSES; cls++)
            p->loops[flow->loops[loop].parent].written.of[cls] |= p->loops[loop].written.of[cls];
}

/* The last place for edits on the way along an edge. After a bare jump it takes no new block. */
static gap_id end_of_edge(const struct store_placer *p, struct pred pred)
{
    const phial_ra_func *func = &p->job->func;
    inst_id last = terminator_of(func, pred.block);
    bool is_bare = func->blocks[pred.block].num_edges == 1 && func->insts[last].num_operands == 0 &&
                   p->edits.split_of[pred.edge].num_edits == 0;
    return is_bare ? last : gap_on_edge(func, pred.edge);
}

static void store_before_loop(struct store_placer *p, struct pred pred, uint32_t loop)
{
    const struct loop_regs *regs = &p->loops[loop];
    for (unsigned cls = 0; cls < PHIAL_RA_MAX_CLASSES; cls++) {
        uint64_t *clean = &p->clean[pred.edge].of[cls];
        FOR_BITS (reg, regs->needed.of[cls] & ~regs->written.of[cls] & ~*clean) {
            phial_ra_loc loc = phial_ra_reg_loc(cls, (unsigned)reg);
            VEC_PUSH(p->job->arena, p->stores,
                     (struct survivor){end_of_edge(p, pred), loc,
                                       map_get(&p->holders, pair_key(loop, loc))});
            *clean |= bit(reg);
        }
    }
}

/* ---- Blocks --------------------------------------------------------------------------------- */

static struct reg_set clean_on_entry(struct store_placer *p, block_id b)
{
    const struct flow *flow = &p->job->flow;
    uint32_t loop = is_loop_header(flow, b) ? flow->loop_of[b] : 0;
    struct reg_set clean = {0};
    if (b == 0 || (loop && flow->loops[loop].irreducible))
        return clean;
    for (unsigned cls = 0; cls < PHIAL_RA_MAX_CLASSES; cls++)
        clean.of[cls] = loop ? ~p->loops[loop].written.of[cls] : UINT64_MAX;
    for (uint32_t n = flow->first_pred[b];
         n < flow->first_pred[b + 1] && flow->rank[flow->preds[n].block] < flow->rank[b]; n++) {
        if (loop)
            store_before_loop(p, flow->preds[n], loop);
        for (unsigned cls = 0; cls < PHIAL_RA_MAX_CLASSES; cls++)
            clean.of[cls] &= p->clean[flow->preds[n].edge].of[cls];
    }
    return clean;
}

static void place_in_block(struct store_placer *p, block_id b)
{
    const phial_ra_block *block = &p->job->func.blocks[b];
    struct reg_set clean = clean_on_entry(p, b);
    for (inst_id i = block->first_inst; i < block->first_inst + block->num_insts; i++) {
        mark_edits_before(p, i, &clean, false);
        for (uint32_t n = p->first_need[i]; n < p->first_need[i + 1]; n++) {
            if (!has_reg(&clean, p->needs[n].loc))
                VEC_PUSH(p->job->arena, p->stores, p->needs[n]);
            set_reg(&clean, p->needs[n].loc, true);
        }
        mark_results(p, i, &clean, false);
    }
    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++) {
        p->clean[e] = clean;
        mark_edits_on(p, e, &p->clean[e], false);
    }
}

survivor_vec ph_place_shelter_stores(const struct extended_result *extended, survivor_vec needs)
{
    const struct job *job = extended->job;
    struct store_placer p = {
        .extended = extended,
        .job = job,
        .edits = ph_index_edits(job, extended->result),
        .needs = needs.at,
        .first_need = NEW_ZEROED(job->arena, uint32_t, job->func.num_insts + 1),
        .loops = NEW_ZEROED(job->arena, struct loop_regs, job->flow.num_loops),
        .clean = NEW(job->arena, struct reg_set, job->func.num_edges),
    };
    for (uint32_t n = 0; n < needs.count; n++)
        p.first_need[needs.at[n].site + 1]++;
    for (inst_id i = 0; i < job->func.num_insts; i++)
        p.first_need[i + 1] += p.first_need[i];
    survey_loops(&p);
    for (uint32_t rank = 0; rank < job->flow.num_reached; rank++)
        place_in_block(&p, job->flow.order[rank]);
    return p.stores;
}
