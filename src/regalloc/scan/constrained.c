/* `scan` at an instruction with clobbers, fixed registers, or any other hard constraint.
 *
 * Method: first every operand is given a place, greedily and changing nothing; if that gets stuck
 * the exact solver decides instead. Then the values that are in the way move aside or are evicted,
 * in one parallel copy with the moves that bring the operands.
 *
 *     %r:r0 = call %a:r1 !clobbers(r0 r1 r2)        with %b in r1 and %a in r2; only %b lives on
 *
 * The operands claim r1 before the call and r0 after it. %b is in the way, and moves to r3 if that
 * is free and worth saving; else it is evicted. The parallel copy is then r1 <- r2, r3 <- r1. */
#include "regalloc/analysis/constraints.h"
#include "regalloc/scan/scan.h"

/* In `locs`, while places are being chosen: a def is tied to this use. */
#define TIED_TO ((phial_ra_loc)1)

/* At a call, a value takes another's safe register only if it is worth this many times as much. */
enum { EVICTION_ODDS = 4 };

struct claims {
    uint64_t before, after; /* the registers that operands hold in each phase */
    uint64_t written;       /* by defs */
    uint64_t early;         /* by early defs */
    uint64_t clobbers;
    uint64_t refilled, fetched;          /* those that uses are brought to; and from no register */
    uint64_t dying;                      /* the registers whose values end here */
    value_id readers[PHIAL_RA_MAX_REGS]; /* the value that uses read in each of `before` */
};

static uint64_t open_regs(const struct scan *s, const struct claims *claims,
                          phial_ra_operand operand, bool is_tied_to)
{
    unsigned phases = phases_of(operand, is_tied_to);
    uint64_t taken =
        (phases & PHASE_BEFORE ? claims->before : 0) | (phases & PHASE_AFTER ? claims->after : 0);
    return candidate_regs(s->job, operand, phases, claims->clobbers) & ~taken;
}

/* The registers that other uses of the same value have, and that `operand` could read too. */
static uint64_t shared_regs(const struct scan *s, const struct claims *claims,
                            phial_ra_operand operand, bool is_tied_to)
{
    unsigned phases = phases_of(operand, is_tied_to);
    uint64_t regs =
        candidate_regs(s->job, operand, phases, claims->clobbers) & claims->before & ~claims->early;
    if (phases & PHASE_AFTER)
        regs &= ~(is_tied_to ? claims->after : claims->written);
    FOR_BITS (reg, regs)
        if (claims->readers[reg] != operand.value)
            regs &= ~bit(reg);
    return regs;
}

static ALWAYS_INLINE void claim(struct scan *s, struct claims *claims, operand_id k,
                                bool is_tied_to, unsigned reg)
{
    phial_ra_operand operand = s->operands[k];
    unsigned phases = phases_of(operand, is_tied_to);
    s->locs[k] = s->first_reg + reg;
    claims->before |= phases & PHASE_BEFORE ? bit(reg) : 0;
    claims->after |= phases & PHASE_AFTER ? bit(reg) : 0;
    claims->written |= is_def(operand) || is_tied_to ? bit(reg) : 0;
    if (operand.role == PHIAL_RA_EARLY_DEF)
        claims->early |= bit(reg);
    else if (!is_def(operand))
        claims->readers[reg] = operand.value;
}

static bool claim_fixed(struct scan *s, struct claims *claims, operand_id k)
{
    phial_ra_operand operand = s->operands[k];
    bool is_tied_to = s->locs[k] == TIED_TO;
    /* An argument or a result, as a rule: it is the first to want its register, in one phase. */
    bool is_unopposed = operand.role <= PHIAL_RA_DEF && !is_tied_to &&
                        !((is_def(operand) ? claims->after : claims->before) >> operand.arg & 1);
    if (!is_unopposed && !open_regs(s, claims, operand, is_tied_to) &&
        (is_def(operand) || !shared_regs(s, claims, operand, is_tied_to)))
        return false;
    claim(s, claims, k, is_tied_to, operand.arg);
    return true;
}

static void claim_in_place(struct scan *s, struct claims *claims, operand_id k)
{
    phial_ra_operand operand = s->operands[k];
    if (is_def(operand) || !is_resident(s, operand.value))
        return;
    bool is_tied_to = s->locs[k] == TIED_TO;
    unsigned reg = s->states[operand.value].reg;
    uint64_t regs =
        open_regs(s, claims, operand, is_tied_to) | shared_regs(s, claims, operand, is_tied_to);
    if (regs >> reg & 1)
        claim(s, claims, k, is_tied_to, reg);
}

/* An operand that may be in memory is left without a register unless one is vacant. */
static bool claim_elsewhere(struct scan *s, struct claims *claims, operand_id k)
{
    phial_ra_operand operand = s->operands[k];
    bool is_tied_to = s->locs[k] == TIED_TO;
    bool optional = may_be_in_memory(&s->func->insts[s->inst], operand);
    uint64_t shared = is_def(operand) ? 0 : shared_regs(s, claims, operand, is_tied_to);
    uint64_t regs = open_regs(s, claims, operand, is_tied_to);
    uint64_t vacant = regs & (~s->occupied | claims->dying);
    bool reads_memory_as_is = optional && !is_def(operand) && !is_resident(s, operand.value) &&
                              !always_recomputable(s->func, operand.value);
    if (reads_memory_as_is)
        vacant = 0;

    if (shared)
        claim(s, claims, k, is_tied_to, lowest_bit(shared));
    else if (vacant)
        claim(s, claims, k, is_tied_to, ph_scan_choose(s, operand.value, vacant));
    else if (regs && !optional)
        claim(s, claims, k, is_tied_to, ph_scan_victim(s, regs));
    return regs || shared || optional;
}

static bool is_unplaced(const struct scan *s, operand_id k)
{
    unsigned constraint = s->operands[k].constraint;
    return !is_reg(s->locs[k]) && (constraint <= PHIAL_RA_ANY || constraint == PHIAL_RA_SUBSET);
}

static bool claim_greedily(struct scan *s, struct claims *claims)
{
    const phial_ra_operand *operands = s->operands;
    const uint32_t *first = s->own_operands.at, *end = first + s->own_operands.count;
    bool any_free_choice = false;
    for (const uint32_t *k = first; k != end; k++) {
        if (operands[*k].constraint != PHIAL_RA_FIXED)
            any_free_choice = true;
        else if (!claim_fixed(s, claims, *k))
            return false;
    }
    if (!any_free_choice)
        return true;
    for (const uint32_t *k = first; k != end; k++)
        if (is_unplaced(s, *k))
            claim_in_place(s, claims, *k);
    for (unsigned optional = 0; optional < 2; optional++)
        for (const uint32_t *k = first; k != end; k++)
            if (is_unplaced(s, *k) && (operands[*k].constraint == PHIAL_RA_ANY) == optional &&
                !claim_elsewhere(s, claims, *k))
                return false;
    return true;
}

static void claim_exactly(struct scan *s, struct claims *claims, const phial_ra_inst *inst)
{
    phial_ra_loc *locs = s->locs;
    ph_solve_constraints(s->job, s->inst, s->cls, locs + inst->first_operand);
    claims->before = claims->after = claims->written = claims->early = 0;
    for (uint32_t i = 0; i < s->own_operands.count; i++)
        if (locs[s->own_operands.at[i]])
            claim(s, claims, s->own_operands.at[i], false,
                  phial_ra_reg_of(locs[s->own_operands.at[i]]));
}

static ALWAYS_INLINE void pass_operand(struct scan *s, struct claims *claims, operand_id k)
{
    value_id value = s->operands[k].value;
    pass_use(s, value, use_of_operand(k));
    claims->dying |= (uint64_t)(is_resident(s, value) && is_last_use(s, value, k))
                     << s->states[value].reg;
}

/* Lists the operands of this class, and steps past them. Returns false if two are tied to one. */
static bool list_operands(struct scan *s, struct claims *claims, const phial_ra_inst *inst)
{
    bool ties_apart = true;
    for (operand_id k = inst->first_operand, end = k + inst->num_operands; k < end; k++) {
        phial_ra_operand operand = s->operands[k];
        if (!in_class(s, operand.value))
            continue;
        s->own_operands.at[s->own_operands.count++] = k;
        if (!is_def(operand)) {
            pass_operand(s, claims, k);
            continue;
        }
        begin_value(s, operand.value);
        if (operand.constraint == PHIAL_RA_TIED) {
            phial_ra_loc *input = &s->locs[inst->first_operand + operand.arg];
            ties_apart &= *input != TIED_TO;
            *input = TIED_TO;
        }
    }
    return ties_apart;
}

static ALWAYS_INLINE void list_move(struct scan *s, phial_ra_loc from, phial_ra_loc to,
                                    value_id value, phial_ra_reason reason)
{
    s->moves.at[s->moves.count] = (struct move){from, to, value, (uint8_t)reason};
    s->moves.count += (from != 0) & (from != to);
}

static ALWAYS_INLINE void bring(struct scan *s, phial_ra_loc from, phial_ra_loc to, value_id value,
                                phial_ra_reason reason)
{
    note_reads_of(s, reg_mask(from));
    list_move(s, from, to, value, reason);
}

/* A value that must leave its register, taken out of the map until it has another. */
struct displaced {
    value_id value;
    float worth;
    uint8_t reg, target; /* NO_REG if it is evicted */
};

static unsigned list_displaced(const struct scan *s, uint64_t regs, bool ranked,
                               struct displaced *list)
{
    unsigned count = 0;
    FOR_BITS (reg, regs) {
        struct displaced added = {s->values[reg], ranked ? ph_scan_worth(s, s->values[reg]) : 0,
                                  (uint8_t)reg, NO_REG};
        unsigned i = count++;
        for (; i > 0 && list[i - 1].worth < added.worth; i--)
            list[i] = list[i - 1];
        list[i] = added;
    }
    return count;
}

static unsigned find_reader(const struct claims *claims, uint64_t regs, value_id value)
{
    FOR_BITS (reg, regs)
        if (claims->readers[reg] == value)
            return (unsigned)reg;
    return NO_REG;
}

/* Takes the place of a much less valuable resident of `regs`, if there is one. */
static unsigned evict_for(struct scan *s, struct displaced displaced, uint64_t regs)
{
    if (!ph_scan_regs_worth_a_move(s, displaced.value, regs))
        return NO_REG;
    unsigned victim = ph_scan_victim(s, regs);
    if (EVICTION_ODDS * ph_scan_worth(s, s->values[victim]) >= ph_scan_worth(s, displaced.value))
        return NO_REG;
    evict(s, victim, PHIAL_RA_FOR_CLOBBER);
    return victim;
}

/* Why the value in `reg` cannot stay there. */
static phial_ra_reason displacement_of(const struct scan *s, const struct claims *claims,
                                       unsigned reg)
{
    if (claims->clobbers >> reg & 1 || s->live->summaries[s->inst] & INST_ALL_FIXED)
        return PHIAL_RA_FOR_CLOBBER;
    const phial_ra_inst *inst = &s->func->insts[s->inst];
    for (uint32_t i = 0; i < s->own_operands.count; i++) {
        phial_ra_operand operand = s->operands[s->own_operands.at[i]];
        if (operand.constraint == PHIAL_RA_FIXED && operand.arg == reg)
            return PHIAL_RA_FOR_CLOBBER;
        if (operand.constraint == PHIAL_RA_TIED &&
            s->locs[inst->first_operand + operand.arg] == s->first_reg + reg &&
            claims->readers[reg] == s->values[reg])
            return PHIAL_RA_FOR_TIE;
    }
    return PHIAL_RA_FOR_PRESSURE;
}

/* Finds the values in `blocked` other registers, or evicts them. `lasting` are the registers in
 * which uses are read and that outlast the instruction. Returns the registers that it fills. */
static uint64_t clear_the_way(struct scan *s, const struct claims *claims, uint64_t blocked,
                              uint64_t lasting)
{
    uint64_t unclaimed = s->allocatable & ~(claims->before | claims->written | claims->clobbers);
    uint64_t filled = 0;
    struct displaced list[PHIAL_RA_MAX_REGS];
    unsigned count = list_displaced(s, blocked, unclaimed && blocked & (blocked - 1), list);
    bool may_evict = true;
    for (unsigned i = 0; i < count; i++) {
        unsigned target = find_reader(claims, lasting, list[i].value);
        uint64_t vacant = unclaimed & ~s->occupied & ~filled;
        if (target == NO_REG && vacant) {
            target = choose_move_target(s, list[i].value, vacant);
        } else if (target == NO_REG && may_evict) {
            target = evict_for(s, list[i], unclaimed & s->occupied);
            may_evict = target != NO_REG;
        }
        phial_ra_reason reason = displacement_of(s, claims, list[i].reg);
        list[i].target = (uint8_t)target;
        if (target == NO_REG) {
            evict(s, list[i].reg, reason);
            continue;
        }
        if (!(lasting >> target & 1)) {
            bring(s, s->first_reg + list[i].reg, s->first_reg + target, list[i].value, reason);
            note_move_to(s, target);
        }
        filled |= bit(target);
    }

    /* The moves are parallel, so the map changes only now. */
    uint64_t dirty = s->dirty;
    s->occupied &= ~blocked;
    for (unsigned i = 0; i < count; i++) {
        if (list[i].target != NO_REG) {
            occupy(s, list[i].target, list[i].value, dirty >> list[i].reg & 1);
            prefer_for_web(s, list[i].value, list[i].target);
        }
    }
    return filled;
}

/* Lists the move, if there is one, that takes use `k` to its place. */
static ALWAYS_INLINE void bring_use(struct scan *s, struct claims *claims, operand_id k)
{
    phial_ra_loc from = source_of_use(s, k);
    uint64_t filled = reg_mask(s->locs[k]) & -(uint64_t)(from != s->locs[k]);
    bring(s, from, s->locs[k], s->operands[k].value, PHIAL_RA_FOR_OPERAND);
    claims->refilled |= filled;
    claims->fetched |= filled & -(uint64_t)!is_reg(from);
}

static NEVER_INLINE void place_any_operands(struct scan *s, struct claims *claims,
                                            const phial_ra_inst *inst)
{
    if (!list_operands(s, claims, inst) || !claim_greedily(s, claims))
        claim_exactly(s, claims, inst);
    for (uint32_t i = 0; i < s->own_operands.count; i++)
        if (!is_def(s->operands[s->own_operands.at[i]]))
            bring_use(s, claims, s->own_operands.at[i]);
}

/* With INST_ALL_FIXED there is nothing to choose, and one pass does all that. Only the defs are
 * listed. */
static void place_fixed_operands(struct scan *s, struct claims *claims, const phial_ra_inst *inst)
{
    for (operand_id k = inst->first_operand, end = k + inst->num_operands; k < end; k++) {
        phial_ra_operand operand = s->operands[k];
        value_id value = operand.value;
        if (!in_class(s, value))
            continue;
        phial_ra_loc to = s->locs[k] = s->first_reg + operand.arg;
        uint64_t mask = bit(operand.arg);
        if (is_def(operand)) {
            s->own_operands.at[s->own_operands.count++] = k;
            begin_value(s, value);
            claims->written |= mask;
            continue;
        }
        claims->before |= mask;
        claims->readers[operand.arg] = value;
        pass_use(s, value, use_of_operand(k));
        phial_ra_loc from;
        if (is_resident(s, value)) {
            unsigned reg = s->states[value].reg;
            claims->dying |= (uint64_t)is_last_use(s, value, k) << reg;
            note_reads_of(s, bit(reg));
            from = s->first_reg + reg;
        } else {
            claims->fetched |= mask;
            from = reload_source(&s->spills, value, inst->flags & PHIAL_RA_KEEP_FLAGS);
        }
        claims->refilled |= mask & -(uint64_t)(from != to);
        list_move(s, from, to, value, PHIAL_RA_FOR_OPERAND);
    }
}

/* Clears the way for the operands, and makes one parallel copy of all the moves. */
static void prepare_operands(struct scan *s, const struct claims *claims, const phial_ra_inst *inst)
{
    uint64_t refilled = claims->refilled;
    uint64_t read = claims->before & ~claims->early;
    uint64_t lasting = read & s->allocatable & ~claims->written & ~claims->clobbers;
    s->occupied &= ~claims->dying;
    if (UNLIKELY(inst->flags & PHIAL_RA_ROOTS_IN_MEMORY))
        evict_roots(s);
    uint64_t blocked = s->occupied & (refilled | claims->written | claims->clobbers);
    if (blocked)
        refilled |= clear_the_way(s, claims, blocked, lasting);
    FOR_BITS (reg, claims->fetched & lasting) {
        value_id value = claims->readers[reg];
        if (!is_resident(s, value) && !is_dead_before(s, value, s->states[value].next_use))
            occupy(s, (unsigned)reg, value, false);
    }

    note_writes_to(s, refilled | claims->written | claims->clobbers);
    if (s->moves.count)
        ph_plan_copy(s->plan, &s->plan->edits[GAP_PREPARE], edit_before(s->plan, s->inst, s->cls),
                     s->moves.at, s->moves.count, ~(s->occupied | read));
}

/* A result in a register that is not ours, or in a stack location, has to move on at once. */
static void move_transient_result(struct scan *s, value_id value, phial_ra_loc def_loc)
{
    uint64_t free_regs = s->allocatable & ~s->occupied;
    if (s->states[value].next_use == 0 || always_recomputable(s->func, value) ||
        s->infos[value].flags & LIVE_INCOMING)
        return;
    if (!free_regs || is_at_terminator(s)) {
        s->spills.infos[value].is_transient = true;
        return;
    }
    unsigned reg = ph_scan_choose(s, value, free_regs);
    add_edit(s->plan, GAP_ARRIVE, s->inst + 1, s->cls,
             (struct move){def_loc, s->first_reg + reg, value, PHIAL_RA_FOR_OPERAND});
    s->spills.infos[value].def_loc = s->first_reg + reg;
    define_in(s, value, reg);
}

static void receive_results(struct scan *s, const phial_ra_inst *inst)
{
    phial_ra_loc *locs = s->locs;
    uint32_t num_transient = 0;
    for (uint32_t i = 0; i < s->own_operands.count; i++) {
        operand_id k = s->own_operands.at[i];
        phial_ra_operand operand = s->operands[k];
        if (!is_def(operand))
            continue;
        if (operand.constraint == PHIAL_RA_TIED)
            locs[k] = locs[inst->first_operand + operand.arg];
        if (operand.constraint == PHIAL_RA_STACK)
            locs[k] = phial_ra_make_loc(PHIAL_RA_LOC_STACK, operand.arg);

        if (reg_mask(locs[k]) & s->allocatable)
            define_in(s, operand.value, phial_ra_reg_of(locs[k]));
        else if (locs[k])
            s->own_operands.at[num_transient++] = k;
        else
            set_memory_operand(s->plan, k, s->block, spill_memory(&s->spills, operand.value));
    }
    for (uint32_t i = 0; i < num_transient; i++)
        move_transient_result(s, s->operands[s->own_operands.at[i]].value,
                              locs[s->own_operands.at[i]]);
}

void ph_scan_constrained(struct scan *s)
{
    const phial_ra_inst *inst = &s->func->insts[s->inst];
    struct claims claims;
    claims.before = claims.after = claims.written = claims.early = claims.dying = 0;
    claims.clobbers = clobbered_by(s->func, inst, s->cls);
    claims.refilled = claims.fetched = 0;
    s->own_operands.count = s->moves.count = 0;
    VEC_RESERVE(s->arena, s->own_operands, inst->num_operands);
    VEC_RESERVE(s->arena, s->moves, (uint32_t)inst->num_operands + PHIAL_RA_MAX_REGS + 1);
    if (s->live->summaries[s->inst] & INST_ALL_FIXED)
        place_fixed_operands(s, &claims, inst);
    else
        place_any_operands(s, &claims, inst);
    prepare_operands(s, &claims, inst);
    receive_results(s, inst);
}
