/* The register map that a block starts with.
 *
 * A block with one predecessor inherits its map. At a join, the predecessors that have been walked
 * vote, by frequency, on whether each value and each phi is in a register, and in which.
 *
 *     from @hot, 9 times:    %a in r0    %b in memory
 *     from @cold, once:      %a in r1    %b in r2
 *
 * %a enters in r0, so only the cold edge has a move. %b would need nine reloads to save at most ten
 * later ones that may not come, so it enters in memory. */
#include "base/sort.h"
#include "regalloc/scan/scan.h"

#define SURE_OF_RELOAD 0.7F /* a value left in memory is not always reloaded, or not so soon */
#define CLEAR_MAJORITY 0.6F /* a lead in the vote, as a share of it, that overrules the loop */

/* Starts the map with the values in `regs` of block `from`'s exit map that are live into this one.
 * They hold their lanes at the end of `from`, so the row needs no check of their intervals. */
static void adopt(struct scan *s, block_id from, uint64_t regs)
{
    const struct reg_map *map = &s->blocks[from].exit;
    const uint64_t *row = row_in(s->live, s->block);
    struct scan_value *states = s->states;
    uint64_t live = 0;
    FOR_BITS (reg, regs) {
        struct scan_value *state = &states[s->values[reg] = map->values[reg]];
        state->reg = (uint8_t)reg;
        live |= (uint64_t)bitset_has(row, state->lane) << reg;
    }
    FOR_BITS (reg, UNLIKELY(s->live->overflow) ? live : 0)
        live &= ~((uint64_t)!is_live_in(s->live, s->values[reg], s->block) << reg);
    s->occupied = live;
    s->dirty = map->dirty;
}

static struct candidate *candidate_for(struct scan *s, value_id value)
{
    uint32_t *index = &s->states[value].candidate;
    if (!is_candidate(s, value)) {
        *index = s->candidates.count;
        VEC_PUSH(s->arena, s->candidates, (struct candidate){.value = value, .reg = NO_REG});
    }
    return &s->candidates.at[*index];
}

/* A weighted majority vote (Boyer and Moore, 1991). */
static void vote(struct candidate *candidate, unsigned reg, float weight)
{
    candidate->present += weight;
    candidate->votes += candidate->reg == reg ? weight : -weight;
    if (candidate->votes <= 0) {
        candidate->reg = (uint8_t)reg;
        candidate->votes = -candidate->votes;
    }
}

/* Each phi's `weight` becomes what it saves on this edge by being in a register. */
static void vote_on_phis(struct scan *s, struct pred pred, uint64_t usable, float weight)
{
    const phial_ra_func *func = s->func;
    const phial_ra_block *block = &func->blocks[s->block];
    const struct reg_map *exit = &s->blocks[pred.block].exit;
    const value_id *args = func->args + func->edges[pred.edge].first_arg;
    for (uint32_t p = 0; p < block->num_params; p++) {
        value_id param = func->params[block->first_param + p], arg = args[p];
        if (arg == NONE || !in_class(s, param) || !s->infos[param].first_use)
            continue;
        struct candidate *candidate = candidate_for(s, param);
        unsigned reg = find_in_map(s, exit, usable, arg);
        bool same_web = s->spills.webs[arg] == s->spills.webs[param];
        if (reg != NO_REG)
            vote(candidate, reg, weight);
        if (!same_web || (reg != NO_REG && exit->dirty >> reg & 1))
            candidate->weight += weight;
        else if (reg == NO_REG)
            candidate->weight -= weight;
    }
}

/* Keeps what all the predecessors agree on, and lists the rest. Returns the edges' frequency. */
static float poll_preds(struct scan *s, const struct pred *first, const struct pred *end)
{
    adopt(s, first->block, usable_regs(s, first->block, s->block));
    for (const struct pred *pred = first + 1; pred != end; pred++) {
        const struct reg_map *exit = &s->blocks[pred->block].exit;
        s->occupied &= usable_regs(s, pred->block, s->block);
        s->dirty |= exit->dirty;
        FOR_BITS (reg, s->occupied)
            s->occupied &= ~((uint64_t)(exit->values[reg] != s->values[reg]) << reg);
    }

    float total = 0;
    for (const struct pred *pred = first; pred != end; pred++) {
        const struct reg_map *exit = &s->blocks[pred->block].exit;
        uint64_t usable = usable_regs(s, pred->block, s->block);
        float weight = edge_frequency(s->job, pred->block, pred->edge);
        total += weight;
        vote_on_phis(s, *pred, usable, weight);
        FOR_BITS (reg, usable & ~s->occupied) {
            if (is_live_in(s->live, exit->values[reg], s->block)) {
                struct candidate *candidate = candidate_for(s, exit->values[reg]);
                vote(candidate, (unsigned)reg, weight);
                candidate->dirty |= exit->dirty >> reg & 1;
            }
        }
    }
    return total;
}

static bool is_own_phi(const struct scan *s, value_id value)
{
    return s->infos[value].def == s->position;
}

/* Whether the reloads that put a value in a register here cost less than one at its next use. */
static bool deserves_reg(const struct scan *s, const struct candidate *candidate, float total)
{
    float future = future_of(s, candidate->value), later = MIN(future, s->frequency);
    if (is_own_phi(s, candidate->value))
        return candidate->weight + later > 0;
    float missing = total - candidate->present;
    return missing <= total / 1024 ||
           (missing <= SURE_OF_RELOAD * later && !is_live_through(s, candidate->value));
}

static void admit(struct scan *s, struct candidate *candidate, unsigned reg)
{
    occupy(s, reg, candidate->value, candidate->dirty || is_own_phi(s, candidate->value));
    candidate->placed = true;
}

static void elect(struct scan *s, float total)
{
    struct arena_mark mark = arena_mark(s->arena);
    struct candidate *candidates = s->candidates.at;
    uint64_t *order = NEW(s->arena, uint64_t, s->candidates.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < s->candidates.count; i++)
        if (deserves_reg(s, &candidates[i], total))
            order[count++] =
                (uint64_t)~weight_key(candidates[i].present + candidates[i].votes) << 32 | i;
    ph_sort_words(s->arena, order, count);

    /* What the loop's next turn expects somewhere would have to go there anyway. */
    for (uint32_t i = 0; i < count && s->loop->used_regs; i++) {
        struct candidate *candidate = &candidates[(uint32_t)order[i]];
        unsigned loop_reg = loop_reg_of(s, candidate->value);
        if (loop_reg == NO_REG || s->occupied >> loop_reg & 1)
            continue;
        bool is_overruled =
            loop_reg != candidate->reg && candidate->votes >= CLEAR_MAJORITY * total;
        if (!is_overruled)
            admit(s, candidate, loop_reg);
    }
    for (uint32_t i = 0; i < count; i++) {
        struct candidate *candidate = &candidates[(uint32_t)order[i]];
        if (!candidate->placed && candidate->reg != NO_REG && !(s->occupied >> candidate->reg & 1))
            admit(s, candidate, candidate->reg);
    }
    for (uint32_t i = 0; i < count && s->allocatable & ~s->occupied; i++) {
        struct candidate *candidate = &candidates[(uint32_t)order[i]];
        if (!candidate->placed)
            admit(s, candidate, ph_scan_choose(s, candidate->value, s->allocatable & ~s->occupied));
    }
    ph_arena_release(s->arena, mark);
}

static NEVER_INLINE void join_preds(struct scan *s, const struct pred *first,
                                    const struct pred *end)
{
    const phial_ra_block *block = &s->func->blocks[s->block];
    const value_id *params = s->func->params;
    for (uint32_t p = block->first_param; p < block->first_param + block->num_params; p++)
        if (in_class(s, params[p]))
            begin_value(s, params[p]);

    FOR_BITS (reg, block->num_params ? s->promised : 0)
        s->promised &= ~((uint64_t)(s->promised_until[reg] <= s->position) << reg);

    s->occupied = 0;
    s->candidates.count = 0;
    if (first != end) {
        float total = poll_preds(s, first, end);
        if (s->candidates.count)
            elect(s, total);
    }
    if (is_loop_header(&s->job->flow, s->block))
        ph_scan_enter_loop(s);

    s->blocks[s->block].entry.values = ph_scan_save_map(s);
    if (is_loop_header(&s->job->flow, s->block))
        s->loop->values = s->blocks[s->block].entry.values;
    s->unsaved &= ~s->occupied;
    s->blocks[s->block].phis = 0;
    for (uint32_t p = block->first_param; p < block->first_param + block->num_params; p++) {
        if (in_class(s, params[p]) && is_resident(s, params[p])) {
            s->spills.infos[params[p]].def_loc = s->first_reg + s->states[params[p]].reg;
            s->blocks[s->block].phis |= bit(s->states[params[p]].reg);
            prefer_for_web(s, params[p], s->states[params[p]].reg);
        }
    }
}

/* Leaves the loops that end before the current block. A new one starts in ph_scan_enter_loop(). */
static void leave_loops(struct scan *s)
{
    while (s->position > s->loop->end) {
        struct scan_loop *outer = &s->loops[s->job->flow.loops[s->loop - s->loops].parent];
        outer->disturbed |= s->loop->disturbed;
        s->loop = outer;
        FOR_BITS (reg, outer->used_regs)
            set_web_reg(s, outer->values[reg], reg);
    }
}

void ph_scan_enter(struct scan *s)
{
    const struct flow *flow = &s->job->flow;
    const struct pred *first = flow->preds + flow->first_pred[s->block];
    const struct pred *end = flow->preds + flow->first_pred[s->block + 1];
    struct scan_block *state = &s->blocks[s->block];
    leave_loops(s);

    if (end - first == 1 && s->block != 0 && s->func->blocks[s->block].num_params == 0) {
        const struct scan_block *parent = &s->blocks[first->block];
        if (usable_regs(s, first->block, s->block) == parent->exit.occupied) {
            state->parent = first->block;
            state->root = parent->root;
            state->inherited = parent->inherited | parent->written;
            state->entry.values = parent->exit.values;
            adopt(s, first->block, parent->exit.occupied);
            return;
        }
    }
    state->parent = NONE;
    state->root = s->block;
    state->inherited = state->needed = 0;
    while (end != first && flow->rank[end[-1].block] >= flow->rank[s->block])
        end--;
    join_preds(s, first, end);
}
