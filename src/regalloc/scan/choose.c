/* The heuristics of `scan`: which register a value takes, and which value gives one up.
 *
 * Eviction is by next-use distance, with what lies outside the current loop counted as far away
 * (Braun and Hack, 2009), scaled by what the eviction would cost. Registers are picked by
 * preference (Braun, Mallon and Hack, 2010). Costs are in the units of phial_ra_stats. Every look
 * ahead is bounded, so each choice takes constant time.
 *
 * In a block that runs once, take %a, not yet stored and next read in 10 positions, and the
 * constant %k, next read in 2. To evict %a costs a store and a reload, 4, and %k only 1 to
 * recompute. They are worth 4 / (10 + NEAR) and 1 / (2 + NEAR), so %k goes, although it is needed
 * sooner. */
#include <float.h>

#include "regalloc/scan/scan.h"

enum {
    CALLS_AHEAD = 4,
    WEB_STEPS = 16, /* members, and calls for each, searched for a call that a web meets */
    FIXED_SITES_AHEAD = 4,
    FIXED_SITE_LEAD = 30, /* positions within which a fixed operand's value is likely to be made */
    NEAR = 30,            /* added to each distance, so that among near uses cost decides */
    LOOP_EXIT_DISTANCE = 4096
};

static bool is_live_across(const struct scan *s, value_id value, const struct use *next,
                           const struct call_site *call)
{
    const struct live_value *info = &s->infos[value];
    if (next->block == call->block && next->position > call->position)
        return true;
    if (info->end <= s->job->spans[call->block].end)
        return true;
    return is_live_out(s->live, value, call->block);
}

/* The frequency of the calls, from `call` on, that `value` is live across. */
static float calls_crossed(const struct scan *s, value_id value, const struct use *next,
                           const struct call_site *call)
{
    const struct live_value *info = &s->infos[value];
    float crossed = 0;
    for (unsigned n = 0; n < CALLS_AHEAD && call->position < info->end; n++, call++)
        if (call->position > info->def && is_live_across(s, value, next, call))
            crossed += s->job->spans[call->block].frequency;
    return crossed;
}

static bool meets_call_in_loop(const struct scan *s, value_id value)
{
    const struct live_value *info = &s->infos[value];
    if (info->def < s->loop->start || info->def > s->loop->end)
        return false;
    const struct call_site *call = s->live->calls + s->job->spans[info->block].first_call;
    for (unsigned n = 0; call->position < MIN(info->end, s->loop->end); n++, call++)
        if (n == WEB_STEPS || (call->position > info->def &&
                               is_live_across(s, value, &s->uses[info->first_use], call)))
            return true;
    return false;
}

bool ph_scan_web_meets_call(const struct scan *s, value_id phi)
{
    const struct spill_info *infos = s->spills.infos;
    value_id member = s->spills.webs[phi];
    if (infos[member].web_weight == 0)
        return meets_call_in_loop(s, phi);
    for (unsigned n = 0; member != NONE; n++, member = infos[member].next_member)
        if (n == WEB_STEPS || meets_call_in_loop(s, member))
            return true;
    return false;
}

static inline bool has_partner_ahead(const struct scan *s, const struct live_value *info)
{
    return info->partner != NONE && s->infos[info->partner].def > s->position;
}

/* What it would cost to keep `value` out of the registers that calls leave alone. */
static float cost_of_calls(const struct scan *s, value_id value)
{
    const struct live_value *info = &s->infos[value];
    if (info->def == 0)
        return 0;
    float crossed = info->def < s->loop->start ? s->loop->calls : 0;
    float ahead = calls_crossed(s, value, next_use_of(s, value), s->next_call);
    crossed = MAX(crossed, ahead);
    float future = future_of(s, value);
    if (crossed == 0 && has_partner_ahead(s, info)) {
        const struct live_value *partner = &s->infos[info->partner];
        const struct use *first = &s->uses[partner->first_use];
        const struct call_site *call = s->live->calls + s->job->spans[partner->block].first_call;
        crossed = calls_crossed(s, info->partner, first, MAX(call, s->next_call));
        future = first->weight;
    }
    float reloads = MIN(crossed, future);
    if (info->traits & (PHIAL_RA_RECOMPUTE | VALUE_LOST_AT_CALLS))
        return info->traits & PHIAL_RA_RECOMPUTE ? reloads : 0;
    float store =
        is_spilled(&s->spills, value) ? 0 : MIN(crossed, s->job->spans[info->block].frequency);
    return 2 * (reloads + store);
}

/* The register of the loop's phi that `value` leads back to, or NO_REG. */
static unsigned reg_of_loop_phi(const struct scan *s, const struct live_value *info)
{
    if (info->partner == NONE || s->infos[info->partner].def >= s->position)
        return NO_REG;
    phial_ra_loc def_loc = s->spills.infos[info->partner].def_loc;
    return is_reg(def_loc) ? phial_ra_reg_of(def_loc) : NO_REG;
}

unsigned ph_scan_preference(const struct scan *s, value_id value)
{
    const struct live_value *info = &s->infos[value];
    unsigned reg = reg_of_loop_phi(s, info);
    if (reg != NO_REG)
        return reg;
    reg = web_reg_of(s, value);
    if (reg == NO_REG && info->partner != NONE)
        reg = web_reg_of(s, info->partner);
    if (reg != NO_REG)
        return reg;
    if (info->partner != NONE && !(info->flags & LIVE_HAS_HINT))
        info = &s->infos[info->partner];
    return info->flags & LIVE_HAS_HINT ? info->hint : NO_REG;
}

/* Steers clear of registers that operands fix or clobber before `end`, or soon after it. */
static uint64_t avoid_fixed_sites(const struct scan *s, uint64_t regs, uint32_t end)
{
    const struct fixed_site *fixed_site = s->next_fixed_site;
    for (unsigned n = 0; n < FIXED_SITES_AHEAD && fixed_site->position <= end + FIXED_SITE_LEAD;
         n++, fixed_site--)
        regs = narrow(regs, ~fixed_site->regs);
    return regs;
}

/* Whether an instruction later in this block would turn `value` out of `reg`. */
static bool is_in_the_way(const struct scan *s, unsigned reg, value_id value)
{
    const struct live_value *info = &s->infos[value];
    const struct fixed_site *fixed_site = s->next_fixed_site;
    if (fixed_site->position == s->position)
        fixed_site--;
    bool is_fixed_there_itself = info->flags & LIVE_HAS_HINT && info->hint == reg;
    if (is_fixed_there_itself)
        return false;
    return fixed_site->position < MIN(info->end, s->block_end) && fixed_site->regs >> reg & 1;
}

/* Those of `regs` that calls leave alone, if `value` would gain more than `price` by having one. */
static uint64_t safe_regs_worth_taking(const struct scan *s, value_id value, uint64_t regs,
                                       float price)
{
    const struct live_value *info = &s->infos[value];
    bool may_meet_call =
        s->next_call->position < info->end || info->partner != NONE || info->def < s->loop->start;
    float gain = regs & s->safe && may_meet_call ? cost_of_calls(s, value) : 0;
    if (gain <= price)
        return 0;
    return regs & s->safe & (gain - price < (float)s->bank->save_cost ? ~s->unsaved : UINT64_MAX);
}

/* In order: where the loop expects it; a safe register, if calls call for one; the register that
 * it prefers; and else the register that others are least likely to want. */
unsigned ph_scan_choose(const struct scan *s, value_id value, uint64_t regs)
{
    if (is_power_of_two(regs))
        return lowest_bit(regs);
    const struct live_value *info = &s->infos[value];
    unsigned preference = ph_scan_preference(s, value);
    uint64_t preferred = preference == NO_REG ? 0 : regs & bit(preference);
    bool is_expected_by_loop =
        preferred & s->loop->used_regs && (info->partner != NONE || web_reg_of(s, value) != NO_REG);
    if (is_expected_by_loop && !is_in_the_way(s, preference, value))
        return preference;

    /* To pass over a preference for a register that calls destroy costs a move. */
    uint64_t safe = safe_regs_worth_taking(s, value, regs, preferred & ~s->safe ? s->frequency : 0);
    if (preferred & safe)
        return preference;
    bool needs_no_save = preferred & ~s->unsaved;
    if (!safe && needs_no_save && !is_in_the_way(s, preference, value))
        return preference;

    regs = narrow(safe ? safe : narrow(regs, ~s->unsaved), ~s->loop->used_regs);
    regs = narrow(narrow(regs, ~s->safe), ~s->unsaved);
    regs = avoid_fixed_sites(s, regs, info->def ? info->end : s->position);
    return first_in_order(s->bank, narrow(regs, ~s->promised));
}

/* What it would cost to evict `value` here: one reload, and a store if it has yet to have one. */
static float cost_of_eviction(const struct scan *s, value_id value)
{
    float future = future_of(s, value), reload = MIN(future, s->frequency);
    if (s->infos[value].traits & PHIAL_RA_RECOMPUTE)
        return reload;
    const struct scan_value *state = &s->states[value];
    bool stored =
        is_spilled(&s->spills, value) || (is_resident(s, value) && !(s->dirty >> state->reg & 1));
    float store = stored ? 0 : MIN(s->job->spans[s->infos[value].block].frequency, s->frequency);
    return 2 * (reload + store);
}

float ph_scan_worth(const struct scan *s, value_id value)
{
    const struct use *next = next_use_of(s, value);
    const struct scan_loop *loop = s->loop;
    if (next->position == s->position)
        return FLT_MAX;
    uint32_t distance = next->position - s->position;
    if (next->position > loop->end) {
        if (is_read_next_turn(s, value))
            distance = loop->end - s->position + (s->states[value].last_read - loop->start) / 2;
        else
            distance = MIN(next->position, s->infos[value].end) - s->position + LOOP_EXIT_DISTANCE;
    }
    return cost_of_eviction(s, value) / (float)(distance + NEAR);
}

unsigned ph_scan_victim(const struct scan *s, uint64_t regs)
{
    unsigned victim = lowest_bit(regs);
    float least = FLT_MAX;
    FOR_BITS (reg, regs) {
        float worth = ph_scan_worth(s, s->values[reg]);
        if (worth < least) {
            least = worth;
            victim = (unsigned)reg;
        }
    }
    return victim;
}

uint64_t ph_scan_regs_worth_a_move(const struct scan *s, value_id value, uint64_t regs)
{
    if (!regs || is_live_through(s, value) || always_recomputable(s->func, value))
        return 0;
    /* It may well have to move again, and is sure to if the loop expects it back. */
    float moves = loop_reg_of(s, value) == NO_REG ? 2 : 3;
    float eviction = cost_of_eviction(s, value);
    float calls = regs & s->safe ? cost_of_calls(s, value) : 0;
    float gain = MAX(eviction, calls) - moves * s->frequency;
    if (gain < (float)s->bank->save_cost)
        regs &= ~s->unsaved;
    return gain > 0 ? regs : 0;
}

unsigned ph_scan_safe_victim(const struct scan *s, value_id value)
{
    /* On a near tie, what is there stays. */
    float least = 0.9F * cost_of_calls(s, value);
    unsigned victim = NO_REG;
    FOR_BITS (reg, least > 0 ? s->safe : 0) {
        uint32_t resident = s->values[reg];
        if (next_use_of(s, resident)->position <= s->next_call->position)
            continue;
        float loss = cost_of_eviction(s, resident);
        if (loss >= least)
            continue;
        float loss_at_calls = cost_of_calls(s, resident);
        if (loss_at_calls < least) {
            least = MAX(loss, loss_at_calls);
            victim = (unsigned)reg;
        }
    }
    return victim;
}

bool ph_scan_changes_in_slot(const struct scan *s, const phial_ra_inst *inst, operand_id k)
{
    value_id value = s->operands[k].value;
    for (operand_id d = inst->first_operand; d < inst->first_operand + inst->num_operands; d++) {
        phial_ra_operand def = s->operands[d];
        if (def.constraint != PHIAL_RA_TIED || inst->first_operand + def.arg != k)
            continue;
        use_id next = s->infos[def.value].first_use;
        bool is_read_soon = s->uses[next].position < MIN(s->block_end, s->next_call->position);
        return s->spills.webs[def.value] == s->spills.webs[value] && is_last_use(s, value, k) &&
               !((s->infos[value].traits | s->infos[def.value].traits) & PHIAL_RA_RECOMPUTE) &&
               !is_read_soon && !is_at_terminator(s);
    }
    return false;
}
