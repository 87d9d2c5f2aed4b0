/* Stores.
 *
 * Needs:   the values that are read from memory, and every point where one is evicted unstored.
 * Ensures: each path from a definition to a read from memory passes a store.
 * Method:  a value is stored once, at its definition or at the coldest block on the way that
 *          dominates all its evictions; or at each eviction, if together they are colder still. */
#include "regalloc/plan/spills.h"

#include "regalloc/analysis/webs.h"

enum { DOMINATORS_TRIED = 16 };

static bool is_phi(const struct liveness *live, uint32_t value)
{
    return live->values[value].def == live->job->spans[live->values[value].block].start;
}

static phial_ra_loc birthplace(const struct spills *spills, uint32_t value)
{
    const struct live_value *info = &spills->live->values[value];
    phial_ra_loc born = spills->stays[value].born;
    return born || !info->def || is_phi(spills->live, value) ? born
                                                             : spills->plan->locs[info->operand];
}

/* A web's list starts with the value that names it. */
static void enlist(struct spills *spills, uint32_t value, bool *listed)
{
    const struct live_value *info = &spills->live->values[value];
    struct stay *web = &spills->stays[spills->webs[value]];
    if (listed[value])
        return;
    listed[value] = true;
    web->traffic +=
        spills->live->uses[info->first_use].weight +
        (is_phi(spills->live, value) ? 0 : spills->live->job->spans[info->block].frequency);
    if (web != &spills->stays[value]) {
        spills->stays[value].next_member = web->next_member;
        web->next_member = value + 1;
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
        .stays = NEW_ZEROED(plan->arena, struct stay, func->num_values),
    };
    VEC_START(plan->arena, spills->spilled, func->num_insts / 8 + 16);
    VEC_START(plan->arena, spills->evictions, func->num_insts / 4 + 16);
    VEC_START(plan->arena, spills->web_entries, func->num_args / 2);

    bool *listed = NEW_ZEROED(plan->arena, bool, count ? func->num_values : 0);
    for (const struct affinity *tie = affinities; tie != affinities + count; tie++) {
        uint32_t web = spills->webs[tie->a];
        if (web != spills->webs[tie->b])
            continue;
        enlist(spills, tie->a, listed);
        enlist(spills, tie->b, listed);
        /* Rounding must not make it look like a web of one. */
        spills->stays[web].traffic =
            MAX(spills->stays[web].traffic - tie->weight, tie->weight / 4096);
    }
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
        from = just_made ? birthplace(spills, value)
                         : reload_source(spills, value,
                                         edge_keeps_flags(&job->func, pred.block, pred.edge));
    if (from && !same_slot && transfer.to != NO_REG)
        VEC_PUSH(spills->plan->arena, spills->web_entries,
                 (struct web_entry){pred, from, value, transfer.phi});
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
}

static void store_at_def(struct spills *spills, const struct spill *spill)
{
    struct plan *plan = spills->plan;
    const struct job *job = plan->job;
    const struct live_value *info = &spills->live->values[spill->value];
    const struct block_span *span = &job->spans[info->block];
    struct move move = {birthplace(spills, spill->value), spill->loc, spill->value, spill->reason};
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

/* Looks for a block that is colder than the plan so far, and at whose start a store would do. */
static void look_on_the_way(const struct spills *spills, struct spill *spill,
                            entry_reg_finder *find, const void *allocator)
{
    const struct job *job = spills->live->job;
    const struct flow *flow = &job->flow;
    uint32_t def_block = spills->live->values[spill->value].block, block = spill->first_block;
    for (unsigned n = 0; n < DOMINATORS_TRIED && block != def_block; n++) {
        if (job->spans[block].frequency < spill->cost &&
            flow->dom_first[block] <= spill->dom_least &&
            spill->dom_most < flow->dom_first[block] + flow->dom_size[block]) {
            unsigned reg = find(allocator, block, spill->value);
            if (reg != NO_REG) {
                spill->plan = STORE_ON_THE_WAY;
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

static float def_frequency(const struct spills *spills, uint32_t value)
{
    return spills->live->job->spans[spills->live->values[value].block].frequency;
}

static void plan_store(const struct spills *spills, uint32_t index, entry_reg_finder *find,
                       const void *allocator)
{
    struct spill *spill = &spills->spilled.at[index];
    struct stay stay = spills->stays[spill->value];
    /* It may have been born in memory, or be recomputed into it each time. */
    if (!stay.fleeting && (!is_reg(birthplace(spills, spill->value)) || spill->dom_least == NONE))
        return;
    spill->plan = STORE_AT_DEF;
    spill->cost = def_frequency(spills, spill->value);
    if (stay.fleeting)
        return;
    if (spill->evictions < spill->cost) {
        spill->plan = STORE_AT_EVICTIONS;
        spill->cost = spill->evictions;
    }
    /* Without frequencies, no block is colder than one outside all loops. */
    if (spill->cost > 1 || spills->live->job->func.flags & PHIAL_RA_FREQUENCIES)
        look_on_the_way(spills, spill, find, allocator);
}

static bool is_stored_on_entry(const struct spills *spills, uint32_t member)
{
    return !is_phi(spills->live, member) &&
           (is_reg(birthplace(spills, member)) || spills->stays[member].fleeting);
}

/* Has all that enters a web stored at once, if that costs less than its members' own plans. By now
 * its `traffic` is the frequency of the edges that bring it values from outside. */
static void plan_web(struct spills *spills, uint32_t web)
{
    float saving = -spills->stays[web].traffic;
    for (uint32_t next = web + 1; next; next = spills->stays[next - 1].next_member) {
        const struct spill *spill = spill_of(spills, next - 1);
        saving += (spill ? spill->cost : 0) -
                  (is_stored_on_entry(spills, next - 1) ? def_frequency(spills, next - 1) : 0);
    }
    spills->stays[web].is_always_stored = saving > 0;
    for (uint32_t next = web + 1; next && saving > 0; next = spills->stays[next - 1].next_member) {
        spill_memory(spills, next - 1);
        spills->spilled.at[spills->stays[next - 1].spill - 1].plan =
            is_stored_on_entry(spills, next - 1) ? STORE_AT_DEF : STORE_NOWHERE;
    }
}

static void plan_webs(struct spills *spills)
{
    struct stay *stays = spills->stays;
    index_vec webs = {0};
    for (uint32_t i = 0; i < spills->spilled.count; i++) {
        const struct spill *spill = &spills->spilled.at[i];
        uint32_t web = spills->webs[spill->value];
        if (spill->plan != STORE_NOWHERE && is_phi(spills->live, spill->value) &&
            stays[web].traffic > 0) {
            stays[web].traffic = 0;
            VEC_PUSH(spills->plan->arena, webs, web);
        }
    }
    const struct web_entry *entries = spills->web_entries.at;
    for (uint32_t i = 0; i < spills->web_entries.count && webs.count; i++)
        stays[spills->webs[entries[i].phi]].traffic +=
            edge_frequency(spills->live->job, entries[i].pred.block, entries[i].pred.edge);
    for (uint32_t i = 0; i < webs.count; i++)
        plan_web(spills, webs.at[i]);
    for (uint32_t i = 0; i < spills->web_entries.count && webs.count; i++) {
        const struct stay *web = &stays[spills->webs[entries[i].phi]];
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

static void store_before(struct spills *spills, uint32_t inst, uint32_t edge, struct move store)
{
    if (edge == NONE)
        add_edit(spills->plan, GAP_STORE, inst, spills->cls, store);
    else
        add_edge_move(spills->plan, edge, spills->cls, store);
}

void ph_place_stores(struct spills *spills, entry_reg_finder *find, const void *allocator)
{
    const struct job *job = spills->live->job;
    const struct eviction *first = spills->evictions.at, *end = first + spills->evictions.count;
    for (const struct eviction *eviction = first; eviction != end; eviction++) {
        if (spills->stays[eviction->value].spill)
            weigh_eviction(job, eviction, spill_of(spills, eviction->value));
    }
    for (uint32_t i = 0; i < spills->spilled.count; i++)
        plan_store(spills, i, find, allocator);
    plan_webs(spills);

    for (uint32_t i = 0; i < spills->spilled.count; i++) {
        struct spill spill = spills->spilled.at[i];
        if (spill.plan == STORE_AT_DEF)
            store_at_def(spills, &spill);
        else if (spill.plan == STORE_ON_THE_WAY)
            store_before(spills, job->func.blocks[spill.way_block].first_inst, NONE,
                         store_of(spills, &spill, spill.way_reg, spill.reason));
    }
    for (const struct eviction *eviction = first; eviction != end; eviction++) {
        const struct spill *spill = spill_of(spills, eviction->value);
        if (spill && spill->plan == STORE_AT_EVICTIONS)
            store_before(spills, eviction->inst, eviction->edge,
                         store_of(spills, spill, eviction->reg, eviction->reason));
    }
    spills->spilled.count = spills->evictions.count = spills->web_entries.count = 0;
}
