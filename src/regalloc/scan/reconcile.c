/* Reconciling the maps at the two ends of every edge.
 *
 * Needs:   each block's entry and exit maps, and the registers that it reads and writes.
 * Ensures: a register that is read before it is written holds what the entry map says; each phi
 *          that is not so read starts in its slot; every dirty value that an edge drops is noted.
 * Method:  what is needed flows back from root to root, across the edges' transfers, as masks of
 *          registers. Only the transfers that are needed become moves.
 *
 *     @a leaves:  r0 = %x,  r1 = %y (dirty)        @join enters:  r1 = %x,  r2 = %z
 *
 * The edge has the transfers r1 <- r0 and r2 <- memory, and drops %y, which is noted as evicted if
 * it is live. If every path from @join overwrites r2 before it reads it, the reload of %z is left
 * out. */
#include "regalloc/scan/scan.h"

/* Masks of the source's registers. */
struct edge_masks {
    uint64_t same; /* those that hold the same value, or web, at both ends: no transfer is listed */
    uint64_t forced;  /* those that are read whatever the target needs */
    uint64_t touched; /* those that the edge or what follows may read */
    uint32_t first_transfer, end_transfer;
};

struct reconciler {
    struct scan *s;
    const struct flow *flow;
    struct edge_masks *edges; /* by edge, for those into blocks with no parent */
    VEC(struct transfer) transfers;
    block_id *roots; /* by rank */
    uint32_t num_roots;
    index_vec pending;
};

static uint64_t mask_of(unsigned reg)
{
    return (uint64_t)(reg != NO_REG) << reg % PHIAL_RA_MAX_REGS;
}

static void list_transfer(struct reconciler *r, struct edge_masks *masks, struct transfer transfer)
{
    VEC_PUSH(r->s->arena, r->transfers, transfer);
    masks->touched |= mask_of(transfer.from);
}

static void list_phi_transfers(struct reconciler *r, struct pred pred, block_id b, uint64_t usable)
{
    struct scan *s = r->s;
    const phial_ra_block *block = &s->func->blocks[b];
    const uint32_t *params = s->func->params + block->first_param, *webs = s->spills.webs;
    const value_id *args = s->func->args + s->func->edges[pred.edge].first_arg;
    const struct reg_map *exit = &s->blocks[pred.block].exit;
    struct edge_masks *masks = &r->edges[pred.edge];
    bool ends_with_def = s->live->summaries[terminator_of(s->func, pred.block)] & s->class_bit;
    for (uint32_t p = 0; p < block->num_params; p++) {
        value_id phi = params[p], arg = args[p];
        if (arg == NONE || !in_class(s, phi) || !s->infos[phi].first_use)
            continue;
        phial_ra_loc def_loc = s->spills.infos[phi].def_loc;
        unsigned to = def_loc ? phial_ra_reg_of(def_loc) : NO_REG;
        unsigned from = find_in_map(s, exit, usable, arg);
        /* An input from outside its phi's web takes a move even if the phi starts in memory. */
        bool is_isolated = webs[phi] != webs[arg] ||
                           (ends_with_def && is_defined_by_terminator(s->live, arg, pred.block));
        masks->forced |= is_isolated ? mask_of(from) : 0;
        if (from == to && to != NO_REG && !is_isolated)
            masks->same |= bit(to);
        else
            list_transfer(r, masks, (struct transfer){arg, phi, (uint8_t)from, (uint8_t)to});
    }
}

static void list_transfers(struct reconciler *r, struct pred pred, block_id b)
{
    struct scan *s = r->s;
    const struct reg_map *exit = &s->blocks[pred.block].exit, *entry = &s->blocks[b].entry;
    struct edge_masks *masks = &r->edges[pred.edge];
    uint64_t usable = usable_regs(s, pred.block, b), same = 0;
    uint64_t through = entry->occupied & ~s->blocks[b].phis;
    FOR_BITS (reg, through & usable)
        same |= (uint64_t)(exit->values[reg] == entry->values[reg]) << reg;
    *masks = (struct edge_masks){.same = same, .first_transfer = r->transfers.count};
    if (s->func->blocks[b].num_params)
        list_phi_transfers(r, pred, b, usable);

    uint64_t stays_dirty = same & entry->dirty;
    FOR_BITS (reg, through & ~same) {
        unsigned from = find_in_map(s, exit, usable & ~same, entry->values[reg]);
        list_transfer(r, masks,
                      (struct transfer){entry->values[reg], NONE, (uint8_t)from, (uint8_t)reg});
        stays_dirty |= entry->dirty >> reg & 1 ? mask_of(from) : 0;
    }
    masks->touched |= masks->same;
    masks->end_transfer = r->transfers.count;

    FOR_BITS (reg, exit->dirty & usable & ~stays_dirty) {
        if (is_live_in(s->live, exit->values[reg], b)) {
            note_eviction(&s->spills,
                          (struct eviction){exit->values[reg], pred.block, NONE, pred.edge,
                                            (uint8_t)reg, PHIAL_RA_FOR_EDGE, false});
            masks->touched |= bit(reg);
        }
    }
    /* The edge may itself reload what it does not count on, so that must be stored before it. */
    FOR_BITS (reg, exit->dirty & ~usable)
        note_eviction(&s->spills, (struct eviction){exit->values[reg], pred.block,
                                                    terminator_of(s->func, pred.block), NONE,
                                                    (uint8_t)reg, PHIAL_RA_FOR_PRESSURE,
                                                    s->blocks[pred.block].written >> reg & 1});
}

/* Adds what root `b` needs to what `pred`'s root does. Roots from `rank` on have been swept, and
 * one that comes to need more is taken up again, which can happen only once for each register. */
static void pass_need_back(struct reconciler *r, struct pred pred, block_id b, uint32_t rank)
{
    const struct edge_masks *masks = &r->edges[pred.edge];
    const struct scan_block *from = &r->s->blocks[pred.block];
    struct scan_block *root = &r->s->blocks[from->root];
    uint64_t wanted = r->s->blocks[b].needed, needed = (wanted & masks->same) | masks->forced;
    for (uint32_t t = masks->first_transfer; t < masks->end_transfer; t++)
        needed |= mask_of(r->transfers.at[t].from) &
                  -(uint64_t)((wanted & mask_of(r->transfers.at[t].to)) != 0);
    needed &= ~(from->written | from->inherited | root->needed);
    root->needed |= needed;
    if ((needed != 0) & (r->flow->rank[from->root] >= rank))
        VEC_PUSH(r->s->arena, r->pending, from->root);
}

/* One sweep from the last root to the first. */
static void find_needs(struct reconciler *r)
{
    const struct flow *flow = r->flow;
    for (uint32_t i = r->num_roots; i-- > 0;) {
        block_id b = r->roots[i];
        uint32_t rank = flow->rank[b];
        for (uint32_t p = flow->first_pred[b]; p < flow->first_pred[b + 1]; p++) {
            list_transfers(r, flow->preds[p], b);
            pass_need_back(r, flow->preds[p], b, rank);
        }
        while (r->pending.count) {
            b = VEC_POP(r->pending);
            for (uint32_t p = flow->first_pred[b]; p < flow->first_pred[b + 1]; p++)
                pass_need_back(r, flow->preds[p], b, rank);
        }
    }
}

/* The registers that really hold what a block's entry map says. */
static uint64_t valid_regs(const struct scan *s, const struct scan_block *block)
{
    return block->entry.occupied & (s->blocks[block->root].valid | block->inherited);
}

/* The registers that may be read along the other edge out of `pred`'s block. */
static uint64_t touched_elsewhere(const struct reconciler *r, struct pred pred)
{
    uint32_t first = r->flow->first_succ[pred.block], other = first + (pred.edge == first);
    if (r->flow->first_succ[pred.block + 1] != first + 2)
        return UINT64_MAX;
    const struct scan_block *target = &r->s->blocks[r->flow->succs[other]];
    return target->parent == NONE ? r->edges[other].touched : target->entry.occupied;
}

/* Whether an edit before the terminator of `b` may write `reg`, for what comes after it. */
static bool is_free_at_branch(const struct scan *s, block_id b, unsigned reg)
{
    inst_id branch = terminator_of(s->func, b);
    const phial_ra_inst *inst = &s->func->insts[branch];
    if (s->live->summaries[branch] & INST_CONSTRAINED || s->blocks[b].exit.occupied >> reg & 1)
        return false;
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
        if (is_def(s->operands[k]) || s->locs[k] == s->first_reg + reg)
            return false;
    return true;
}

/* If the branch's other arm makes the same move as `transfer`, does it once, before the branch:
 *
 *     branch -> @arm, @join        @arm: rbx <- rdi; call; jump -> @join
 *
 * @join takes the value in rbx, as the call left it, so the edge to it would move it too. */
static bool share_move(struct scan *s, struct pred pred, struct transfer transfer)
{
    const struct flow *flow = &s->job->flow;
    uint32_t first = flow->first_succ[pred.block];
    if (flow->first_succ[pred.block + 1] != first + 2)
        return false;
    const struct scan_block *arm = &s->blocks[flow->succs[first + (pred.edge == first)]];
    if (!(arm->moved_to >> transfer.to & 1) || arm->parent != pred.block ||
        !is_free_at_branch(s, pred.block, transfer.to))
        return false;
    phial_ra_edit *edit = &s->plan->edits[GAP_PREPARE].at[arm->first_edit];
    while (edit->to != s->first_reg + transfer.to)
        edit++;
    if (edit->kind != PHIAL_RA_MOVE || edit->value != transfer.value)
        return false;
    edit->from = s->first_reg + transfer.from;
    edit->reason = PHIAL_RA_FOR_EDGE;
    edit->inst = terminator_of(s->func, pred.block);
    edit->keep_flags = keeps_flags(s->func, edit->inst);
    return true;
}

static void emit_transfer(struct scan *s, struct pred pred, uint64_t needed,
                          struct transfer transfer)
{
    bool to_reg = needed & mask_of(transfer.to);
    if (!to_reg && transfer.phi == NONE)
        return;
    if (transfer.phi == NONE && transfer.from != NO_REG && share_move(s, pred, transfer))
        return;
    transfer.to = to_reg ? transfer.to : NO_REG;
    ph_spill_transfer(&s->spills, pred, transfer,
                      s->blocks[pred.block].exit.dirty & mask_of(transfer.from));
}

/* Emits the moves into block `b`, and works out which of its registers are really filled. */
static void emit_transfers(struct reconciler *r, block_id b)
{
    struct scan *s = r->s;
    const struct flow *flow = r->flow;
    struct scan_block *block = &s->blocks[b];
    uint64_t untouched = is_loop_header(flow, b) || b == 0 ? 0 : ~block->phis;
    uint64_t idle_phis = block->phis & ~block->needed;
    for (uint32_t p = flow->first_pred[b]; p < flow->first_pred[b + 1]; p++) {
        struct pred pred = flow->preds[p];
        const struct edge_masks *masks = &r->edges[pred.edge];
        for (uint32_t t = masks->first_transfer; t < masks->end_transfer; t++)
            emit_transfer(s, pred, block->needed, r->transfers.at[t]);
        FOR_BITS (reg, masks->same & idle_phis)
            emit_transfer(s, pred, 0,
                          (struct transfer){s->blocks[pred.block].exit.values[reg],
                                            block->entry.values[reg], (uint8_t)reg, (uint8_t)reg});
        const struct scan_block *from = &s->blocks[pred.block];
        if (untouched)
            untouched &= masks->same & (valid_regs(s, from) | from->written);

        s->plan->edge_regs[s->cls][pred.edge] =
            (struct edge_regs){~block->entry.occupied, ~touched_elsewhere(r, pred)};
    }
    block->valid = block->needed | untouched;

    FOR_BITS (reg, idle_phis)
        s->spills.infos[block->entry.values[reg]].def_loc = 0;
}

/* Block `b` is to drop a dirty value from a register that was never filled. The value is evicted
 * on the edges that would have filled it instead. */
static void evict_earlier(struct reconciler *r, block_id b, struct eviction eviction)
{
    struct scan *s = r->s;
    for (; s->blocks[b].entry.dirty >> eviction.reg & 1; b = s->blocks[b].parent) {
        s->blocks[b].entry.dirty &= ~bit(eviction.reg);
        if (s->blocks[b].parent != NONE)
            continue;
        for (uint32_t p = r->flow->first_pred[b]; p < r->flow->first_pred[b + 1]; p++) {
            struct pred pred = r->flow->preds[p];
            const struct reg_map *exit = &s->blocks[pred.block].exit;
            unsigned reg =
                find_in_map(s, exit, exit->dirty & usable_regs(s, pred.block, b), eviction.value);
            if (reg != NO_REG && s->infos[eviction.value].block != b)
                note_eviction(&s->spills,
                              (struct eviction){eviction.value, pred.block, NONE, pred.edge,
                                                (uint8_t)reg, eviction.reason, false});
        }
        return;
    }
}

/* Leaves only the evictions that matter, each from a register that does hold its value. */
static void trace_evictions(struct reconciler *r)
{
    struct spills *spills = &r->s->spills;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < spills->evictions.count; i++) {
        struct eviction eviction = spills->evictions.at[i];
        const struct scan_block *block = &r->s->blocks[eviction.block];
        if (!is_spilled(spills, eviction.value))
            continue;
        uint64_t filled = valid_regs(r->s, block) | (eviction.edge == NONE ? 0 : block->written);
        if (eviction.is_local || filled >> eviction.reg & 1)
            spills->evictions.at[kept++] = eviction;
        else
            evict_earlier(r, eviction.block, eviction);
    }
    spills->evictions.count = kept;
}

static unsigned find_entry_reg(const void *allocator, block_id block, value_id value)
{
    const struct scan *s = allocator;
    const struct scan_block *state = &s->blocks[block];
    return find_in_map(s, &state->entry, valid_regs(s, state), value);
}

void ph_scan_reconcile(struct scan *s)
{
    const struct flow *flow = &s->job->flow;
    struct reconciler r = {
        .s = s, .flow = flow, .edges = NEW(s->arena, struct edge_masks, s->func->num_edges)};
    VEC_START(s->arena, r.pending, 16);
    VEC_START(s->arena, r.transfers, s->func->num_args + s->func->num_edges);
    if (UNLIKELY(s->plan->losses))
        ph_record_edge_losses(s);
    r.roots = NEW(s->arena, block_id, flow->num_reached);
    for (uint32_t rank = 0; rank < flow->num_reached; rank++) {
        r.roots[r.num_roots] = flow->order[rank];
        r.num_roots += s->blocks[flow->order[rank]].parent == NONE;
    }
    find_needs(&r);
    for (uint32_t i = 0; i < r.num_roots; i++)
        emit_transfers(&r, r.roots[i]);
    trace_evictions(&r);
    ph_place_stores(&s->spills, find_entry_reg, s);
}
