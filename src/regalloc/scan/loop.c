/* The register map that a loop starts with, and that each turn of it must come back to.
 *
 * Method: the values that the loop reads are ranked by how often. The best take the registers that
 * survive its calls; the next take the others, unless calls come more often than their uses. So
 * reloads and moves happen on the way in, and a cold call leaves a hot value its register.
 *
 * In a loop that reads %n on each of 100 turns and calls on one of them, %n is worth a register
 * even if the call destroys it: one reload is cheaper than 100. If the call is made on every turn
 * too, %n needs a register that calls leave alone, or may as well be reloaded where it is read. A
 * value that the loop does not read is live-through: it keeps its register only while nothing else
 * wants it. */
#include "base/sort.h"
#include "regalloc/scan/scan.h"

enum {
    USES_WEIGHED = 24,
    LOOP_FIXED_SITES = 16,
    INNER_LOOPS_SEARCHED = 3,  /* levels of them, for reads of values that have no lane */
    SPARE_FOR_TEMPORARIES = 3, /* registers that reloads on the way in leave free */
    SPARE_BESIDE_RARE_USES = 8 /* and that values read on few turns do */
};

static void open_loop(struct scan *s)
{
    const struct job *job = s->job;
    uint32_t index = job->flow.loop_of[s->block], end = job->flow.loops[index].end;
    float calls = s->next_call->weight;
    if (end < job->flow.num_reached)
        calls -= s->live->calls[job->spans[job->flow.order[end]].first_call].weight;
    s->loop = &s->loops[index];
    *s->loop = (struct scan_loop){
        .start = s->position,
        .end = job->spans[job->flow.order[end - 1]].end,
        .frequency = s->frequency,
        .calls = MAX(calls, 0),
    };
}

static float weight_in_loop(const struct scan *s, value_id value)
{
    const struct use *use = next_use_of(s, value);
    float weight = 0;
    for (unsigned n = 0; use->position <= s->loop->end; n++, use = &s->uses[use->next]) {
        if (n == USES_WEIGHED)
            return weight + use->weight;
        weight += s->job->spans[use->block].frequency;
    }
    return weight;
}

static void add_loop_candidate(struct scan *s, value_id value, float weight)
{
    bool resident = is_resident(s, value);
    if (weight == 0 && !resident)
        return;
    unsigned reg = s->states[value].reg;
    VEC_PUSH(s->arena, s->candidates,
             (struct candidate){.value = value,
                                .weight = weight,
                                .reg = resident ? (uint8_t)reg : NO_REG,
                                .dirty = resident ? s->dirty >> reg & 1
                                                  : s->infos[value].def == s->position});
}

static ALWAYS_INLINE void consider_reload(struct scan *s, value_id value)
{
    if (next_use_of(s, value)->position <= s->loop->end && !is_resident(s, value))
        add_loop_candidate(
            s, value, weight_in_loop(s, value) / (always_recomputable(s->func, value) ? 2 : 1));
}

static void list_laneless_reads(struct scan *s, const phial_ra_inst *inst)
{
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
        value_id value = s->operands[k].value;
        if (s->infos[value].lane != LANE_OVERFLOW || !in_class(s, value) ||
            s->infos[value].def >= s->position || is_candidate(s, value))
            continue;
        s->states[value].candidate = s->candidates.count;
        consider_reload(s, value);
    }
}

/* Any number of values without a lane may be live, so these are found by the loop's reads. */
static void list_laneless_candidates(struct scan *s)
{
    const struct flow *flow = &s->job->flow;
    const struct loop *loop = &flow->loops[flow->loop_of[s->block]];
    for (uint32_t rank = loop->first; rank < loop->end;) {
        const phial_ra_block *block = &s->func->blocks[flow->order[rank]];
        const struct loop *inner = &flow->loops[flow->loop_of[flow->order[rank]]];
        if (inner->depth > loop->depth + INNER_LOOPS_SEARCHED) {
            rank = inner->end;
            continue;
        }
        for (inst_id i = block->first_inst; i < block->first_inst + block->num_insts; i++)
            if (s->live->summaries[i] & s->class_bit)
                list_laneless_reads(s, &s->func->insts[i]);
        rank++;
    }
}

static void list_loop_candidates(struct scan *s)
{
    const struct liveness *live = s->live;
    const phial_ra_block *block = &s->func->blocks[s->block];
    s->candidates.count = 0;
    for (uint32_t p = block->first_param; p < block->first_param + block->num_params; p++) {
        value_id param = s->func->params[p];
        /* In memory, a phi would also be stored on every turn. */
        if (in_class(s, param) && live->values[param].first_use)
            add_loop_candidate(
                s, param, within_web_weight(s, param, weight_in_loop(s, param) + s->frequency));
    }
    FOR_BITS (reg, s->occupied)
        if (live->values[s->values[reg]].def != s->position)
            add_loop_candidate(s, s->values[reg], weight_in_loop(s, s->values[reg]));

    s->lane_holders[LANE_OVERFLOW] = NONE;
    const uint64_t *row = row_in(live, s->block);
    for (uint32_t word = 0; word < live->words; word++) {
        FOR_BITS (lane, row[word]) {
            /* The lane may now be held by a value of another class. */
            value_id value = s->lane_holders[64 * word + lane];
            if (value != NONE)
                consider_reload(s, value);
        }
    }
    if (UNLIKELY(live->overflow))
        list_laneless_candidates(s);
}

/* The registers that instructions in the loop fix or clobber, calls apart. */
static struct fixed_site fixed_sites_in_loop(const struct scan *s)
{
    struct fixed_site all = {0};
    const struct fixed_site *fixed_site = s->next_fixed_site;
    for (unsigned n = 0; n < LOOP_FIXED_SITES && fixed_site->position <= s->loop->end;
         n++, fixed_site--) {
        all.regs |= fixed_site->regs;
        all.written |= fixed_site->written;
    }
    return all;
}

/* Whether a candidate that gets no safe register should have another, with `room` of them left. */
static bool earns_other_reg(const struct scan *s, const struct candidate *candidate, unsigned room)
{
    bool needs_reload = candidate->reg == NO_REG;
    bool is_seldom_read = 4 * candidate->weight < s->loop->frequency;
    if (candidate->weight == 0 || (needs_reload && room <= SPARE_FOR_TEMPORARIES) ||
        (is_seldom_read && room <= SPARE_BESIDE_RARE_USES))
        return false;
    if (candidate->weight > s->loop->calls || candidate->dodges_calls)
        return true;
    /* It is reloaded each turn in any case. At the turn's end is no worse than at a use in the
     * header, and may be for nothing if it is still in a register. But a call's operand is best
     * reloaded straight into its place. */
    const struct use *next = next_use_of(s, candidate->value);
    return next->block == s->block && next->position < s->next_call->position;
}

/* Drops from `order` the candidates that get no register, and returns how many remain. */
static uint32_t select_candidates(struct scan *s, uint64_t *order, uint32_t count)
{
    const struct scan_loop *loop = s->loop;
    unsigned room = count_bits(s->allocatable), saved = count_bits(s->safe & ~s->unsaved);
    unsigned safe = loop->calls > 0 ? count_bits(s->safe) : 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count && kept < room; i++) {
        struct candidate *candidate = &s->candidates.at[(uint32_t)order[i]];
        /* The last safe register is left to the loop's own values, but for a strong claim. */
        bool available = safe > (2 * candidate->weight > loop->calls ? 0 : 1);
        candidate->dodges_calls = available && s->infos[candidate->value].def == s->position &&
                                  !ph_scan_web_meets_call(s, candidate->value);
        float at_calls = candidate->dodges_calls ? 0 : 2 * MIN(candidate->weight, loop->calls);
        candidate->wants_safe = available &&
                                at_calls > (saved > 0 ? 0 : (float)s->bank->save_cost) &&
                                !(s->infos[candidate->value].traits & VALUE_LOST_AT_CALLS);
        safe -= candidate->wants_safe;
        saved -= candidate->wants_safe && saved > 0;
        if (candidate->wants_safe || earns_other_reg(s, candidate, room - kept + s->room_elsewhere))
            order[kept++] = order[i];
    }
    return kept;
}

static void take_loop_reg(struct scan *s, struct candidate *candidate, unsigned reg)
{
    occupy(s, reg, candidate->value, candidate->dirty);
    set_web_reg(s, candidate->value, reg);
    candidate->placed = true;
}

/* The callee-saved registers that would cost more to save than a live-through value costs to store
 * before the loop and reload after it. In a nest, that is often none. */
static uint64_t regs_not_worth_saving(const struct scan *s)
{
    block_id above = s->job->flow.idom[s->block];
    float entries = above == NONE ? 1 : s->job->spans[above].frequency;
    return 2 * entries > (float)s->bank->save_cost ? 0 : s->unsaved;
}

static void assign_loop_regs(struct scan *s, const uint64_t *order, uint32_t count)
{
    struct fixed_site fixed_sites = fixed_sites_in_loop(s);
    uint64_t arriving = s->occupied, costly = regs_not_worth_saving(s);
    uint64_t outer_regs = s->loops[s->job->flow.loops[s->loop - s->loops].parent].used_regs;
    s->occupied = 0;
    for (unsigned round = 0; round < 4; round++) {
        /* Those that want safe registers, then the rest; of each, first those that can stay. */
        bool safe = round < 2, may_move = round % 2;
        for (uint32_t i = 0; i < count; i++) {
            struct candidate *candidate = &s->candidates.at[(uint32_t)order[i]];
            if (candidate->placed || candidate->wants_safe != safe)
                continue;
            const struct live_value *info = &s->infos[candidate->value];
            uint64_t hinted = info->flags & LIVE_HAS_HINT ? bit(info->hint) : 0;
            if (info->def < s->loop->start)
                hinted &= ~fixed_sites.written; /* the next turn needs it too */
            uint64_t regs = (safe ? s->safe : s->allocatable) & ~s->occupied;
            if (s->loop->calls == 0)
                regs = narrow(regs, (~fixed_sites.regs | hinted) & ~costly);
            if (candidate->reg != NO_REG && regs >> candidate->reg & 1) {
                take_loop_reg(s, candidate, candidate->reg);
            } else if (may_move) {
                unsigned preference = ph_scan_preference(s, candidate->value);
                /* If calls have it reloaded each turn, that may as well be to where it is read. */
                if (!safe && s->loop->calls > 0 && info->flags & LIVE_HAS_HINT)
                    regs = narrow(regs, bit(info->hint) & ~s->unsaved);
                regs = narrow(narrow(regs, ~arriving), ~s->unsaved);
                regs = narrow(regs, preference == NO_REG ? 0 : bit(preference));
                regs = narrow(narrow(regs, ~outer_regs), ~fixed_sites.regs);
                regs = narrow(regs, ~s->promised);
                take_loop_reg(s, candidate, first_in_order(s->bank, regs));
            }
        }
    }
}

void ph_scan_enter_loop(struct scan *s)
{
    open_loop(s);
    list_loop_candidates(s);

    struct arena_mark mark = arena_mark(s->arena);
    uint64_t *order = NEW(s->arena, uint64_t, s->candidates.count);
    for (uint32_t i = 0; i < s->candidates.count; i++)
        order[i] = (uint64_t)~weight_key(s->candidates.at[i].weight) << 32 | i;
    ph_sort_words(s->arena, order, s->candidates.count);
    assign_loop_regs(s, order, select_candidates(s, order, s->candidates.count));
    ph_arena_release(s->arena, mark);
    s->loop->used_regs = s->occupied;

    /* Values that only pass through stay where they are, for as long as nothing wants the place. */
    uint64_t quiet = s->loop->calls > 0 ? s->safe : s->allocatable;
    for (uint32_t i = 0; i < s->candidates.count; i++) {
        const struct candidate *candidate = &s->candidates.at[i];
        if (candidate->weight == 0 && (quiet & ~s->occupied) >> candidate->reg & 1)
            occupy(s, candidate->reg, candidate->value, candidate->dirty);
    }
    s->loop->live_through = s->occupied & ~s->loop->used_regs;
}
