/* Stores.
 *
 * Needs:   the values that are read from memory, and every point where one left a register dirty.
 * Ensures: each path from a definition to a read from memory passes a store.
 * Method:  a value is stored once, at its definition or at the coldest block on the way that
 *          dominates all its evictions; or at each eviction, if together they are colder still. */
#include "regalloc/scan/scan.h"

enum { DOMINATORS_TRIED = 16 };

phial_ra_loc ph_scan_memory(struct scan *s, uint32_t value)
{
    struct scan_value *state = &s->states[value];
    if (state->spill)
        return s->spills.at[state->spill - 1].loc;

    const struct live_value *info = &s->live->values[value];
    phial_ra_loc loc = state->born;
    if (!(info->flags & LIVE_INCOMING)) {
        phial_ra_loc *shared = &s->states[s->webs[value]].slot;
        if (!*shared)
            *shared = add_slot(s->plan, s->cls, info->def, info->end);
        struct slot *slot = &s->plan->slots.at[phial_ra_index_of(loc = *shared)];
        slot->start = MIN(slot->start, info->def);
        slot->end = MAX(slot->end, info->end);
    }
    VEC_PUSH(s->arena, s->spills,
             (struct spill){
                 .value = value, .loc = loc, .dom_least = NONE, .reason = PHIAL_RA_FOR_PRESSURE});
    state->spill = s->spills.count;
    return loc;
}

void ph_scan_clean(struct scan *s, unsigned reg, phial_ra_reason reason)
{
    if (s->dirty >> reg & 1)
        VEC_PUSH(s->arena, s->evictions,
                 (struct eviction){s->values[reg], s->block, s->inst, NONE, (uint8_t)reg,
                                   (uint8_t)reason, s->written >> reg & 1});
    s->dirty &= ~bit(reg);
}

static struct spill *spill_of(const struct scan *s, uint32_t value)
{
    return s->states[value].spill ? &s->spills.at[s->states[value].spill - 1] : NULL;
}

static void weigh_eviction(struct scan *s, const struct eviction *eviction, struct spill *spill)
{
    uint32_t block = eviction->block, order = s->job->flow.dom_first[block];
    if (spill->dom_least == NONE) {
        spill->first_block = block;
        spill->reason = eviction->reason;
    }
    spill->evictions += eviction->edge == NONE ? s->job->spans[block].frequency
                                               : edge_frequency(s->job, block, eviction->edge);
    spill->dom_least = MIN(spill->dom_least, order);
    spill->dom_most = MAX(spill->dom_most, order);
    spill->unsafe |= !eviction->filled && !(s->blocks[block].valid >> eviction->reg & 1);
}

static void store_on_edges(struct scan *s, uint32_t block, struct move move)
{
    const struct flow *flow = &s->job->flow;
    for (uint32_t edge = flow->first_succ[block]; edge < flow->first_succ[block + 1]; edge++)
        if (is_live_in(s->live, move.value, flow->succs[edge]))
            add_edge_move(s->plan, edge, s->cls, move);
}

static void store_at_def(struct scan *s, const struct spill *spill)
{
    const struct live_value *info = &s->live->values[spill->value];
    const struct block_span *span = &s->job->spans[info->block];
    struct move move = {s->states[spill->value].born, spill->loc, spill->value, spill->reason};
    uint32_t next = s->func->blocks[info->block].first_inst + (info->def - span->start);
    if (info->def + 1 == span->end)
        store_on_edges(s, info->block, move);
    else if (is_reg(move.from))
        add_edit(s->plan, GAP_STORE, next, s->cls, move);
    else
        ph_plan_copy(s->plan, &s->plan->edits[GAP_STORE], edit_before(s->plan, next, s->cls), &move,
                     1, 0);
}

/* Stores `spill` at the start of a block that is colder than `limit`, if a suitable one is. */
static bool store_on_the_way(struct scan *s, const struct spill *spill, float limit)
{
    const struct flow *flow = &s->job->flow;
    uint32_t def_block = s->live->values[spill->value].block, block = spill->first_block;
    uint32_t best = NONE;
    unsigned best_reg = NO_REG;
    for (unsigned n = 0; n < DOMINATORS_TRIED && block != def_block; n++) {
        const struct scan_block *state = &s->blocks[block];
        if (s->job->spans[block].frequency < limit && flow->dom_first[block] <= spill->dom_least &&
            spill->dom_most < flow->dom_first[block] + flow->dom_size[block]) {
            unsigned reg =
                find_in_map(s, &state->entry, state->entry.occupied & state->valid, spill->value);
            if (reg != NO_REG) {
                limit = s->job->spans[block].frequency;
                best = block;
                best_reg = reg;
            }
        }
        const struct loop *loop = &flow->loops[flow->loop_of[block]];
        bool skip_loop = loop->first > flow->rank[def_block] && !loop->irreducible;
        block = flow->idom[skip_loop ? loop->header : block];
    }
    if (best != NONE)
        add_edit(s->plan, GAP_STORE, s->func->blocks[best].first_inst, s->cls,
                 (struct move){s->first_reg + best_reg, spill->loc, spill->value, spill->reason});
    return best != NONE;
}

static void place_store(struct scan *s, struct spill *spill)
{
    const struct scan_value *state = &s->states[spill->value];
    if (state->fleeting) {
        store_at_def(s, spill);
        return;
    }
    /* It may have been born in memory, or be recomputed into it each time. */
    if (!is_reg(state->born) || spill->dom_least == NONE)
        return;
    float at_def = s->job->spans[s->live->values[spill->value].block].frequency;
    float at_evictions = spill->unsafe ? at_def : spill->evictions;
    if (store_on_the_way(s, spill, MIN(at_def, at_evictions)))
        return;
    spill->at_evictions = at_evictions < at_def;
    if (!spill->at_evictions)
        store_at_def(s, spill);
}

void ph_scan_place_stores(struct scan *s)
{
    for (uint32_t i = 0; i < s->evictions.count; i++) {
        struct spill *spill = spill_of(s, s->evictions.at[i].value);
        if (spill)
            weigh_eviction(s, &s->evictions.at[i], spill);
    }
    for (uint32_t i = 0; i < s->spills.count; i++)
        place_store(s, &s->spills.at[i]);

    for (uint32_t i = 0; i < s->evictions.count; i++) {
        const struct eviction *eviction = &s->evictions.at[i];
        const struct spill *spill = spill_of(s, eviction->value);
        if (!spill || !spill->at_evictions)
            continue;
        struct move move = {s->first_reg + eviction->reg, spill->loc, spill->value,
                            eviction->reason};
        if (eviction->edge == NONE)
            add_edit(s->plan, GAP_STORE, eviction->inst, s->cls, move);
        else
            add_edge_move(s->plan, eviction->edge, s->cls, move);
    }
}
