/* Stores.
 *
 * Needs:   the values that are read from memory, and every point where one is evicted unstored.
 * Ensures: each path from a definition to a read from memory passes a store.
 * Method:  a value is stored once, at its definition or at the coldest block on the way that
 *          dominates all its evictions; or at each eviction, if together they are colder still. */
#include "regalloc/spills.h"

#include "regalloc/webs.h"

enum { DOMINATORS_TRIED = 16 };

void ph_spills_start(struct spills *spills, struct plan *plan, const struct liveness *live)
{
    *spills = (struct spills){
        .plan = plan,
        .live = live,
        .webs = ph_phi_webs(live),
        .stays = NEW_ZEROED(plan->arena, struct stay, live->job->func.num_values),
    };
    VEC_RESERVE(plan->arena, spills->spilled, live->job->func.num_insts / 8 + 16);
    VEC_RESERVE(plan->arena, spills->evictions, live->job->func.num_insts / 4 + 16);
}

phial_ra_loc ph_spill_value(struct spills *spills, uint32_t value)
{
    const struct live_value *info = &spills->live->values[value];
    struct plan *plan = spills->plan;
    phial_ra_loc loc;
    if (info->flags & LIVE_INCOMING) {
        loc = phial_ra_make_loc(PHIAL_RA_LOC_STACK, plan->job->func.operands[info->operand].arg);
    } else {
        phial_ra_loc *shared = &spills->stays[spills->webs[value]].slot;
        loc = *shared = *shared ? *shared : add_slot(plan, spills->cls, info->def, info->end);
        struct slot *slot = &plan->slots.at[phial_ra_index_of(loc)];
        slot->start = MIN(slot->start, info->def);
        slot->end = MAX(slot->end, info->end);
    }
    VEC_PUSH(plan->arena, spills->spilled,
             (struct spill){
                 .value = value, .loc = loc, .dom_least = NONE, .reason = PHIAL_RA_FOR_PRESSURE});
    spills->stays[value].spill = spills->spilled.count;
    return loc;
}

void ph_spill_transfer(struct spills *spills, struct pred pred, struct transfer transfer,
                       bool dirty)
{
    const struct job *job = spills->live->job;
    uint32_t value = transfer.value;
    /* What the terminator defines has had no chance to be stored. */
    bool just_made = spills->live->values[value].def == job->spans[pred.block].end - 1 &&
                     !always_recomputable(&job->func, value);
    bool same_slot =
        transfer.phi == NONE || (spills->webs[transfer.phi] == spills->webs[value] && !just_made);
    uint8_t reason = transfer.phi == NONE ? PHIAL_RA_FOR_EDGE : PHIAL_RA_FOR_PHI;
    if (transfer.to == NO_REG && same_slot) {
        if (transfer.phi != NONE) {
            spill_memory(spills, transfer.phi);
            spill_memory(spills, value);
        }
        if (dirty)
            note_eviction(spills, (struct eviction){value, pred.block, NONE, pred.edge,
                                                    transfer.from, reason, false});
        return;
    }
    phial_ra_loc to = transfer.to == NO_REG ? spill_memory(spills, transfer.phi)
                                            : phial_ra_reg_loc(spills->cls, transfer.to);
    phial_ra_loc from = phial_ra_reg_loc(spills->cls, transfer.from);
    if (transfer.from == NO_REG)
        from = just_made ? spills->stays[value].born
                         : reload_source(spills, value,
                                         edge_keeps_flags(&job->func, pred.block, pred.edge));
    if (from && from != to)
        add_edge_move(spills->plan, pred.edge, spills->cls, (struct move){from, to, value, reason});
}

static struct spill *spill_of(const struct spills *spills, uint32_t value)
{
    return spills->stays[value].spill ? &spills->spilled.at[spills->stays[value].spill - 1] : NULL;
}

static void weigh_eviction(const struct job *job, const struct eviction *eviction,
                           struct spill *spill)
{
    uint32_t block = eviction->block, order = job->flow.dom_first[block];
    if (spill->dom_least == NONE) {
        spill->first_block = block;
        spill->reason = eviction->reason;
    }
    spill->evictions += eviction->edge == NONE ? job->spans[block].frequency
                                               : edge_frequency(job, block, eviction->edge);
    spill->dom_least = MIN(spill->dom_least, order);
    spill->dom_most = MAX(spill->dom_most, order);
    spill->unfilled |= !eviction->filled;
}

static void store_at_def(struct spills *spills, const struct spill *spill)
{
    struct plan *plan = spills->plan;
    const struct job *job = plan->job;
    const struct live_value *info = &spills->live->values[spill->value];
    const struct block_span *span = &job->spans[info->block];
    struct move move = {spills->stays[spill->value].born, spill->loc, spill->value, spill->reason};
    uint32_t next = job->func.blocks[info->block].first_inst + (info->def - span->start);
    if (info->def + 1 == span->end) {
        for (uint32_t e = job->flow.first_succ[info->block];
             e < job->flow.first_succ[info->block + 1]; e++)
            if (is_live_in(spills->live, spill->value, job->flow.succs[e]))
                add_edge_move(plan, e, spills->cls, move);
    } else if (is_reg(move.from)) {
        add_edit(plan, GAP_STORE, next, spills->cls, move);
    } else {
        ph_plan_copy(plan, &plan->edits[GAP_STORE], edit_before(plan, next, spills->cls), &move, 1,
                     0);
    }
}

/* Stores `spill` at the start of a block that is colder than `limit`, if a suitable one is. */
static bool store_on_the_way(struct spills *spills, const struct spill *spill, float limit,
                             entry_reg_finder *find, const void *allocator)
{
    const struct job *job = spills->live->job;
    const struct flow *flow = &job->flow;
    uint32_t def_block = spills->live->values[spill->value].block, block = spill->first_block;
    uint32_t best = NONE;
    unsigned best_reg = NO_REG;
    for (unsigned n = 0; n < DOMINATORS_TRIED && block != def_block; n++) {
        if (job->spans[block].frequency < limit && flow->dom_first[block] <= spill->dom_least &&
            spill->dom_most < flow->dom_first[block] + flow->dom_size[block]) {
            unsigned reg = find(allocator, block, spill->value);
            if (reg != NO_REG) {
                limit = job->spans[block].frequency;
                best = block;
                best_reg = reg;
            }
        }
        const struct loop *loop = &flow->loops[flow->loop_of[block]];
        bool skip_loop = loop->first > flow->rank[def_block] && !loop->irreducible;
        block = flow->idom[skip_loop ? loop->header : block];
    }
    if (best != NONE)
        add_edit(spills->plan, GAP_STORE, job->func.blocks[best].first_inst, spills->cls,
                 (struct move){phial_ra_reg_loc(spills->cls, best_reg), spill->loc, spill->value,
                               spill->reason});
    return best != NONE;
}

static void place_store(struct spills *spills, struct spill *spill, entry_reg_finder *find,
                        const void *allocator)
{
    const struct job *job = spills->live->job;
    struct stay stay = spills->stays[spill->value];
    if (stay.fleeting) {
        store_at_def(spills, spill);
        return;
    }
    /* It may have been born in memory, or be recomputed into it each time. */
    if (!is_reg(stay.born) || spill->dom_least == NONE)
        return;
    float at_def = job->spans[spills->live->values[spill->value].block].frequency;
    float at_evictions = spill->unfilled ? at_def : spill->evictions;
    /* No block of a function without frequencies is colder than one outside its loops. */
    float limit = MIN(at_def, at_evictions),
          coldest = job->func.flags & PHIAL_RA_FREQUENCIES ? 0 : 1;
    if (limit > coldest && store_on_the_way(spills, spill, limit, find, allocator))
        return;
    spill->at_evictions = at_evictions < at_def;
    if (!spill->at_evictions)
        store_at_def(spills, spill);
}

void ph_place_stores(struct spills *spills, entry_reg_finder *find, const void *allocator)
{
    const struct eviction *first = spills->evictions.at, *end = first + spills->evictions.count;
    for (const struct eviction *eviction = first; eviction != end; eviction++) {
        struct spill *spill = spill_of(spills, eviction->value);
        if (spill)
            weigh_eviction(spills->live->job, eviction, spill);
    }
    for (uint32_t i = 0; i < spills->spilled.count; i++)
        place_store(spills, &spills->spilled.at[i], find, allocator);

    for (const struct eviction *eviction = first; eviction != end; eviction++) {
        const struct spill *spill = spill_of(spills, eviction->value);
        if (!spill || !spill->at_evictions)
            continue;
        struct move move = {phial_ra_reg_loc(spills->cls, eviction->reg), spill->loc, spill->value,
                            eviction->reason};
        if (eviction->edge == NONE)
            add_edit(spills->plan, GAP_STORE, eviction->inst, spills->cls, move);
        else
            add_edge_move(spills->plan, eviction->edge, spills->cls, move);
    }
    spills->spilled.count = spills->evictions.count = 0;
}
