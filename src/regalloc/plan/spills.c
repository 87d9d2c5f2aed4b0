/* Stores.
 *
 * Needs:   the values that are read from memory, and every point where one is evicted unstored.
 * Ensures: each path from a definition to a read from memory passes a store.
 * Method:  a value is stored once, at its definition or at the coldest block on the way that
 *          dominates all its evictions; or at each eviction, if together they are colder still.
 *
 *     @0:    %a = make          runs 10 times
 *     @cold: call; use %a       runs once; the call evicts %a
 *
 * The eviction is colder than the definition, so the store goes just before the call. Had @cold
 * been the body of a loop that runs 100 times, it would go after the definition. */
#include "regalloc/plan/spills.h"

#include "regalloc/analysis/webs.h"

enum { DOMINATORS_TRIED = 16 };

static bool is_phi(const struct liveness *live, value_id value)
{
    return live->values[value].def == live->job->spans[live->values[value].block].start;
}

static phial_ra_loc loc_at_def(const struct spills *spills, value_id value)
{
    const struct live_value *info = &spills->live->values[value];
    phial_ra_loc def_loc = spills->infos[value].def_loc;
    return def_loc || !info->def || is_phi(spills->live, value) ? def_loc
                                                                : spills->plan->locs[info->operand];
}

/* A web's list starts with the value that names it. */
static void add_to_web(struct spills *spills, value_id value, bool *listed)
{
    const struct live_value *info = &spills->live->values[value];
    struct spill_info *web = &spills->infos[spills->webs[value]];
    if (listed[value])
        return;
    listed[value] = true;
    if (web->web_weight == 0)
        web->next_member = NONE;
    web->web_weight +=
        spills->live->uses[info->first_use].weight +
        (is_phi(spills->live, value) ? 0 : spills->live->job->spans[info->block].frequency);
    if (web != &spills->infos[value]) {
        spills->infos[value].next_member = web->next_member;
        web->next_member = value;
    }
}

void ph_spills_start(struct spills *spills, struct plan *plan, const struct liveness *live)
{
    const phial_ra_func *func = &live->job->func;
    uint32_t count;
    const struct affinity *affinities = ph_phi_affinities(live, &count);
    *spills = (struct spills){
        .plan = plan,
        .live = live,
        .webs = ph_join_webs(live, NULL, affinities, count),
        .infos = NEW_ZEROED(plan->arena, struct spill_info, func->num_values),
    };
    VEC_START(plan->arena, spills->spilled, func->num_insts / 8 + 16);
    VEC_START(plan->arena, spills->evictions, func->num_insts / 4 + 16);
    VEC_START(plan->arena, spills->web_entries, func->num_args / 2);

    bool *listed = NEW_ZEROED(plan->arena, bool, count ? func->num_values : 0);
    for (const struct affinity *tie = affinities; tie != affinities + count; tie++) {
        web_id web = spills->webs[tie->a];
        if (web != spills->webs[tie->b])
            continue;
        add_to_web(spills, tie->a, listed);
        add_to_web(spills, tie->b, listed);
        /* Rounding must not make it look like a web of one. */
        spills->infos[web].web_weight =
            MAX(spills->infos[web].web_weight - tie->weight, tie->weight / 4096);
    }
}

phial_ra_loc ph_spill_value(struct spills *spills, value_id value)
{
    const struct live_value *info = &spills->live->values[value];
    struct plan *plan = spills->plan;
    phial_ra_loc loc;
    if (info->flags & LIVE_INCOMING) {
        loc = phial_ra_make_loc(PHIAL_RA_LOC_STACK, plan->job->func.operands[info->operand].arg);
    } else {
        phial_ra_loc *shared = &spills->infos[spills->webs[value]].slot;
        loc = *shared = *shared ? *shared : add_slot(plan, spills->cls, info->def, info->end);
        struct slot *slot = &plan->slots.at[phial_ra_index_of(loc)];
        slot->start = MIN(slot->start, info->def);
        slot->end = MAX(slot->end, info->end);
    }
    VEC_PUSH(plan->arena, spills->spilled,
             (struct spill){
                 .value = value, .loc = loc, .dom_least = NONE, .reason = PHIAL_RA_FOR_PRESSURE});
    spills->infos[value].spill = spills->spilled.count;
    return loc;
}

void ph_spill_transfer(struct spills *spills, struct pred pred, struct transfer transfer,
                       bool dirty)
{
    const struct job *job = spills->live->job;
    value_id value = transfer.value;
    /* What the terminator defines has had no chance to be stored. */
    bool just_made = is_defined_by_terminator(spills->live, value, pred.block) &&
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
        from = just_made ? loc_at_def(spills, value)
                         : reload_source(spills, value,
                                         edge_keeps_flags(&job->func, pred.block, pred.edge));
    if (from && !same_slot && transfer.to != NO_REG)
        VEC_PUSH(spills->plan->arena, spills->web_entries,
                 (struct web_entry){pred, from, value, transfer.phi});
    if (from && from != to)
        add_edge_move(spills->plan, pred.edge, spills->cls, (struct move){from, to, value, reason});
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
}

static void store_at_def(struct spills *spills, const struct spill *spill)
{
    struct plan *plan = spills->plan;
    const struct job *job = plan->job;
    const struct live_value *info = &spills->live->values[spill->value];
    const struct block_span *span = &job->spans[info->block];
    struct move move = {loc_at_def(spills, spill->value), spill->loc, spill->value, spill->reason};
    uint32_t next = job->func.blocks[info->block].first_inst + (info->def - span->start);
    if (is_defined_by_terminator(spills->live, spill->value, info->block)) {
        const index_vec *edges = ph_edges_to_uses(&spills->branches, spills->live, spill->value);
        for (uint32_t i = 0; i < edges->count; i++)
            if (is_live_in(spills->live, spill->value, job->flow.succs[edges->at[i]]))
                add_edge_move(plan, edges->at[i], spills->cls, move);
    } else if (is_reg(move.from)) {
        add_edit(plan, GAP_STORE, next, spills->cls, move);
    } else {
        ph_plan_copy(plan, &plan->edits[GAP_STORE], edit_before(plan, next, spills->cls), &move, 1,
                     0);
    }
}

static bool dominates_evictions(const struct flow *flow, block_id block, const struct spill *spill)
{
    return flow->dom_first[block] <= spill->dom_least &&
           spill->dom_most < flow->dom_first[block] + flow->dom_size[block];
}

/* Looks for a block that is colder than the best so far, and at whose start a store would do. */
static void look_on_the_way(const struct spills *spills, struct spill *spill,
                            entry_reg_finder *find, const void *allocator)
{
    const struct job *job = spills->live->job;
    const struct flow *flow = &job->flow;
    block_id def_block = spills->live->values[spill->value].block, block = spill->first_block;
    for (unsigned n = 0; n < DOMINATORS_TRIED && block != def_block; n++) {
        if (job->spans[block].frequency < spill->cost && dominates_evictions(flow, block, spill)) {
            unsigned reg = find(allocator, block, spill->value);
            if (reg != NO_REG) {
                spill->placement = STORE_ON_THE_WAY;
                spill->cost = job->spans[block].frequency;
                spill->way_block = block;
                spill->way_reg = (uint8_t)reg;
            }
        }
        const struct loop *loop = &flow->loops[flow->loop_of[block]];
        bool skip_loop = loop->first > flow->rank[def_block] && !loop->irreducible;
        block = flow->idom[skip_loop ? loop->header : block];
    }
}

static float def_frequency(const struct spills *spills, value_id value)
{
    return spills->live->job->spans[spills->live->values[value].block].frequency;
}

static void choose_store(const struct spills *spills, uint32_t index, entry_reg_finder *find,
                         const void *allocator)
{
    struct spill *spill = &spills->spilled.at[index];
    struct spill_info info = spills->infos[spill->value];
    /* It may have been defined in memory, or be recomputed into it each time. */
    if (!info.is_transient &&
        (!is_reg(loc_at_def(spills, spill->value)) || spill->dom_least == NONE))
        return;
    spill->placement = STORE_AT_DEF;
    spill->cost = def_frequency(spills, spill->value);
    if (info.is_transient)
        return;
    if (spill->evictions < spill->cost) {
        spill->placement = STORE_AT_EVICTIONS;
        spill->cost = spill->evictions;
    }
    /* Without frequencies, no block is colder than one outside all loops. */
    if (spill->cost > 1 || spills->live->job->func.flags & PHIAL_RA_FREQUENCIES)
        look_on_the_way(spills, spill, find, allocator);
}

static bool is_stored_on_entry(const struct spills *spills, uint32_t member)
{
    return !is_phi(spills->live, member) &&
           (is_reg(loc_at_def(spills, member)) || spills->infos[member].is_transient);
}

/* Has all that enters a web stored at once, if that costs less than its members' own stores. By now
 * its `web_weight` is the frequency of the edges that bring it values from outside. */
static void choose_web_store(struct spills *spills, web_id web)
{
    float saving = -spills->infos[web].web_weight;
    for (value_id value = web; value != NONE; value = spills->infos[value].next_member)
        saving += (is_spilled(spills, value) ? spill_of(spills, value)->cost : 0) -
                  (is_stored_on_entry(spills, value) ? def_frequency(spills, value) : 0);
    spills->infos[web].is_always_stored = saving > 0;
    if (saving <= 0)
        return;
    for (value_id value = web; value != NONE; value = spills->infos[value].next_member) {
        spill_memory(spills, value);
        spill_of(spills, value)->placement =
            is_stored_on_entry(spills, value) ? STORE_AT_DEF : STORE_NOWHERE;
    }
}

static void choose_web_stores(struct spills *spills)
{
    struct spill_info *infos = spills->infos;
    index_vec webs = {0};
    for (uint32_t i = 0; i < spills->spilled.count; i++) {
        const struct spill *spill = &spills->spilled.at[i];
        web_id web = spills->webs[spill->value];
        if (spill->placement != STORE_NOWHERE && is_phi(spills->live, spill->value) &&
            infos[web].web_weight > 0) {
            infos[web].web_weight = 0;
            VEC_PUSH(spills->plan->arena, webs, web);
        }
    }
    const struct web_entry *entries = spills->web_entries.at;
    for (uint32_t i = 0; i < spills->web_entries.count && webs.count; i++)
        infos[spills->webs[entries[i].phi]].web_weight +=
            edge_frequency(spills->live->job, entries[i].pred.block, entries[i].pred.edge);
    for (uint32_t i = 0; i < webs.count; i++)
        choose_web_store(spills, webs.at[i]);
    for (uint32_t i = 0; i < spills->web_entries.count && webs.count; i++) {
        const struct spill_info *web = &infos[spills->webs[entries[i].phi]];
        if (web->is_always_stored)
            add_edge_move(
                spills->plan, entries[i].pred.edge, spills->cls,
                (struct move){entries[i].from, web->slot, entries[i].value, PHIAL_RA_FOR_PHI});
    }
}

static struct move store_of(const struct spills *spills, const struct spill *spill, unsigned reg,
                            uint8_t reason)
{
    return (struct move){phial_ra_reg_loc(spills->cls, reg), spill->loc, spill->value, reason};
}

static void store_before(struct spills *spills, inst_id inst, edge_id edge, struct move store)
{
    if (edge == NONE)
        add_edit(spills->plan, GAP_STORE, inst, spills->cls, store);
    else
        add_edge_move(spills->plan, edge, spills->cls, store);
}

void ph_place_stores(struct spills *spills, entry_reg_finder *find, const void *allocator)
{
    const struct job *job = spills->live->job;
    for (uint32_t i = 0; i < spills->evictions.count; i++) {
        const struct eviction *eviction = &spills->evictions.at[i];
        if (is_spilled(spills, eviction->value))
            weigh_eviction(job, eviction, spill_of(spills, eviction->value));
    }
    for (uint32_t i = 0; i < spills->spilled.count; i++)
        choose_store(spills, i, find, allocator);
    choose_web_stores(spills);

    for (uint32_t i = 0; i < spills->spilled.count; i++) {
        struct spill spill = spills->spilled.at[i];
        if (spill.placement == STORE_AT_DEF)
            store_at_def(spills, &spill);
        else if (spill.placement == STORE_ON_THE_WAY)
            store_before(spills, job->func.blocks[spill.way_block].first_inst, NONE,
                         store_of(spills, &spill, spill.way_reg, spill.reason));
    }
    for (uint32_t i = 0; i < spills->evictions.count; i++) {
        const struct eviction *eviction = &spills->evictions.at[i];
        if (!is_spilled(spills, eviction->value))
            continue;
        const struct spill *spill = spill_of(spills, eviction->value);
        if (spill->placement == STORE_AT_EVICTIONS)
            store_before(spills, eviction->inst, eviction->edge,
                         store_of(spills, spill, eviction->reg, eviction->reason));
    }
    spills->spilled.count = spills->evictions.count = spills->web_entries.count = 0;
}
