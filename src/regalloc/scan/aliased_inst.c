/* `scan` at an instruction whose registers may overlap.
 *
 * Method: as in constrained.c, but in units. Operands are given places greedily, the widest first,
 * and if that gets stuck the exact solver decides. It does not look at where values are, so
 * fragmentation can cost moves but cannot make it fail. A register may then have several values in
 * its way, each of which moves aside or is evicted.
 *
 *     %d:double = widen %a        with %a in s0, %b in s1 and %c in s3; all live on; s2 is free
 *
 * No double is vacant. d1 has the least to lose, and %c is evicted from it. */
#include <float.h>

#include "regalloc/analysis/constraints.h"
#include "regalloc/scan/aliased.h"

/* A register that uses read. */
struct read_reg {
    value_id value;
    phial_ra_loc loc;
};

/* Masks of units. */
struct unit_claims {
    const phial_ra_inst *inst;
    uint64_t before, after; /* held by operands in each phase */
    uint64_t written;       /* by defs */
    uint64_t dying;         /* of the values that end here */
    uint32_t num_reads;
    struct read_reg reads[MAX_UNITS];
};

static struct scan *scan_of_reg(const struct file_scan *f, phial_ra_loc reg)
{
    return f->of_class[class_of_reg(reg)];
}

static uint64_t clobbered_here(const struct scan *s, const struct unit_claims *claims)
{
    return clobbered_by(s->func, claims->inst, s->cls);
}

static unsigned phases_held(const struct file_operand *own)
{
    return phases_of(own->operand, own->tied_def != NONE);
}

static uint64_t allowed_regs(const struct unit_claims *claims, const struct file_operand *own)
{
    return candidate_regs(own->scan->job, own->operand, phases_held(own),
                          clobbered_here(own->scan, claims));
}

static uint64_t claimed_units(const struct unit_claims *claims, const struct file_operand *own)
{
    unsigned phases = phases_held(own);
    return (phases & PHASE_BEFORE ? claims->before : 0) |
           (phases & PHASE_AFTER ? claims->after : 0);
}

/* The registers in which uses read `value`, outside `units`. */
static uint64_t regs_reading(const struct scan *s, const struct unit_claims *claims, value_id value,
                             uint64_t units)
{
    uint64_t regs = 0;
    for (uint32_t i = 0; i < claims->num_reads; i++) {
        unsigned reg = phial_ra_reg_of(claims->reads[i].loc);
        if (claims->reads[i].value == value && !(units_of_reg(s, reg) & units))
            regs |= bit(reg);
    }
    return regs;
}

/* The registers that other uses of the same value have, and that this one could read too. */
static uint64_t regs_to_share(const struct unit_claims *claims, const struct file_operand *own)
{
    uint64_t barred = own->tied_def != NONE               ? claims->after
                      : own->operand.role != PHIAL_RA_USE ? claims->written
                                                          : 0;
    return is_def(own->operand) ? 0 : regs_reading(own->scan, claims, own->operand.value, barred);
}

static void claim_units(struct unit_claims *claims, const struct file_operand *own, unsigned reg)
{
    struct scan *s = own->scan;
    uint64_t units = units_of_reg(s, reg);
    s->locs[own->index] = s->first_reg + reg;
    if (!is_def(own->operand) && !(claims->before & units))
        claims->reads[claims->num_reads++] =
            (struct read_reg){own->operand.value, s->first_reg + reg};
    claims->before |= phases_held(own) & PHASE_BEFORE ? units : 0;
    claims->after |= phases_held(own) & PHASE_AFTER ? units : 0;
    claims->written |= is_def(own->operand) || own->tied_def != NONE ? units : 0;
}

static bool try_to_claim(struct unit_claims *claims, const struct file_operand *own, unsigned reg)
{
    bool is_open = !(units_of_reg(own->scan, reg) & claimed_units(claims, own));
    if (!(allowed_regs(claims, own) >> reg & 1) ||
        !(is_open || regs_to_share(claims, own) >> reg & 1))
        return false;
    claim_units(claims, own, reg);
    return true;
}

/* The one of `regs` that has the least worth in its way. `lasting` are the units that count. */
static unsigned cheapest_to_clear(const struct file_scan *f, const struct scan *own, uint64_t regs,
                                  uint64_t lasting)
{
    struct {
        float worth;
        uint64_t units;
    } holders[MAX_UNITS];
    lasting &= units_of_set(own, regs);
    for (const struct scan *s = f->scans; s != f->end; s++) {
        FOR_BITS (reg, s->occupied ? s->occupied & regs_over(s, lasting) : 0) {
            float worth = ph_scan_worth(s, s->values[reg]);
            FOR_BITS (unit, units_of_reg(s, reg)) {
                holders[unit].worth = worth;
                holders[unit].units = units_of_reg(s, reg);
            }
        }
    }
    unsigned cheapest = lowest_bit(regs);
    float least = FLT_MAX;
    FOR_BITS (reg, regs) {
        float loss = own->unsaved >> reg & 1 ? (float)own->bank->save_cost / 64 : 0;
        for (uint64_t rest = units_of_reg(own, reg) & lasting; rest;
             rest &= ~holders[lowest_bit(rest)].units)
            loss += holders[lowest_bit(rest)].worth;
        if (loss < least) {
            least = loss;
            cheapest = (unsigned)reg;
        }
    }
    return cheapest;
}

/* A reload pays over a memory operand only if there is nothing in memory, or a later use to serve.
 */
static bool would_rather_read_memory(const struct file_operand *own)
{
    const struct scan *s = own->scan;
    value_id value = own->operand.value;
    if (is_def(own->operand) || is_resident(s, value) || always_recomputable(s->func, value))
        return false;
    return next_use_of(s, value)->position > MIN(s->block_end, s->next_call->position);
}

/* An operand that may be in memory is left without a register unless one is vacant. */
static bool claim_any_reg(const struct file_scan *f, struct unit_claims *claims,
                          const struct file_operand *own)
{
    struct scan *s = own->scan;
    uint64_t allowed = allowed_regs(claims, own), shared = allowed & regs_to_share(claims, own);
    uint64_t claimed = claimed_units(claims, own), lasting = f->held & ~claims->dying;
    uint64_t vacant = allowed & ~regs_over(s, claimed | lasting);
    value_id heir = own->tied_def != NONE ? own->tied_def : own->operand.value;
    bool optional = may_be_in_memory(claims->inst, own->operand);
    if (shared) {
        claim_units(claims, own, lowest_bit(shared));
    } else if (vacant && !(optional && would_rather_read_memory(own))) {
        claim_units(claims, own, choose_vacant(f, s, heir, vacant));
    } else if (!optional) {
        uint64_t open = allowed & ~regs_over(s, claimed);
        if (!open)
            return false;
        claim_units(claims, own, cheapest_to_clear(f, s, open, lasting));
    }
    return true;
}

static bool awaits_a_reg(const struct file_operand *own)
{
    unsigned constraint = own->operand.constraint;
    return !own->scan->locs[own->index] &&
           (constraint <= PHIAL_RA_ANY || constraint == PHIAL_RA_SUBSET);
}

/* A use stays where it is, unless a def is tied to it and it is still needed. */
static void claim_where_it_is(struct unit_claims *claims, const struct file_operand *own)
{
    const struct scan *s = own->scan;
    if (is_def(own->operand) || !is_resident(s, own->operand.value))
        return;
    unsigned reg = s->states[own->operand.value].reg;
    if (own->tied_def == NONE || claims->dying & units_of_reg(s, reg))
        try_to_claim(claims, own, reg);
}

/* In the order in which operands choose: uses before defs, and those with no choice before both. */
static unsigned turn_to_claim(const struct file_operand *own)
{
    if (own->operand.constraint == PHIAL_RA_ANY)
        return 2;
    return own->operand.role == PHIAL_RA_DEF;
}

static bool claim_units_greedily(const struct file_scan *f, struct unit_claims *claims)
{
    const struct file_operand *first = f->operands.at, *end = first + f->operands.count, *own;
    for (own = first; own != end; own++)
        if (own->operand.constraint == PHIAL_RA_FIXED &&
            !try_to_claim(claims, own, own->operand.arg))
            return false;
    unsigned turns[3] = {0};
    for (own = first; own != end; own++) {
        if (awaits_a_reg(own))
            claim_where_it_is(claims, own);
        if (awaits_a_reg(own))
            turns[turn_to_claim(own)] |= own->scan->class_bit;
    }
    for (unsigned turn = 0; turn < COUNT_OF(turns); turn++)
        for (const struct scan *s = f->scans; turns[turn] && s != f->end; s++)
            for (own = first; turns[turn] & s->class_bit && own != end; own++)
                if (own->scan == s && awaits_a_reg(own) && turn_to_claim(own) == turn &&
                    !claim_any_reg(f, claims, own))
                    return false;
    return true;
}

/* The first three operands of an instruction that commutes are all the file's, or none are. */
static void commute(struct file_scan *f)
{
    struct file_operand *own = f->operands.at;
    SWAP(uint8_t, own[1].operand.constraint, own[2].operand.constraint);
    SWAP(value_id, own[1].tied_def, own[2].tied_def);
    own[0].operand.arg = (uint16_t)(3 - own[0].operand.arg);
}

static bool ends_in_its_reg(const struct unit_claims *claims, const struct file_operand *own)
{
    const struct scan *s = own->scan;
    return is_resident(s, own->operand.value) &&
           claims->dying & units_of_reg(s, s->states[own->operand.value].reg);
}

static bool is_better_swapped(const struct file_scan *f, const struct unit_claims *claims)
{
    const struct file_operand *own = f->operands.at;
    if (!(claims->inst->flags & PHIAL_RA_COMMUTES) || f->operands.count != 3 ||
        claims->inst->num_operands != 3 || own[1].operand.constraint != PHIAL_RA_REG ||
        own[2].operand.constraint > PHIAL_RA_ANY || own[1].operand.value == own[2].operand.value ||
        !ends_in_its_reg(claims, &own[2]))
        return false;
    const struct scan *s = own->scan;
    return !ends_in_its_reg(claims, &own[1]) ||
           ph_scan_preference(s, own[0].operand.value) == s->states[own[2].operand.value].reg;
}

static void claim_units_exactly(const struct file_scan *f, struct unit_claims *claims)
{
    const struct scan *s = f->scans;
    ph_solve_constraints(s->job, s->inst, s->cls, s->locs + claims->inst->first_operand);
    claims->before = claims->after = claims->written = claims->num_reads = 0;
    for (uint32_t i = 0; i < f->operands.count; i++)
        if (s->locs[f->operands.at[i].index])
            claim_units(claims, &f->operands.at[i],
                        phial_ra_reg_of(s->locs[f->operands.at[i].index]));
}

/* Tells each use which def is tied to it. Returns false if two are tied to one. */
static bool note_ties(struct file_scan *f, const phial_ra_inst *inst)
{
    struct file_operand *first = f->operands.at, *end = first + f->operands.count;
    for (const struct file_operand *def = first; def != end; def++) {
        if (def->operand.constraint != PHIAL_RA_TIED)
            continue;
        struct file_operand *use = first;
        while (use->index != inst->first_operand + def->operand.arg)
            use++;
        if (use->tied_def != NONE)
            return false;
        use->tied_def = def->operand.value;
    }
    return true;
}

/* Lists the file's operands, and steps past them. */
static void list_file_operands(struct file_scan *f, struct unit_claims *claims)
{
    const phial_ra_func *func = f->scans->func;
    const phial_ra_inst *inst = claims->inst;
    f->operands.count = 0;
    VEC_RESERVE(f->scans->arena, f->operands, inst->num_operands);
    for (operand_id k = inst->first_operand, end = k + inst->num_operands; k < end; k++) {
        phial_ra_operand operand = func->operands[k];
        struct scan *s = f->of_class[func->values[operand.value].cls];
        if (!s)
            continue;
        catch_up(f, s);
        f->operands.at[f->operands.count++] = (struct file_operand){operand, k, s, NONE};
        if (is_def(operand)) {
            begin_value(s, operand.value);
            continue;
        }
        pass_use(s, operand.value, use_of_operand(k));
        if (is_resident(s, operand.value) && is_last_use(s, operand.value, k))
            claims->dying |= units_of_reg(s, s->states[operand.value].reg);
    }
}

/* ---- Making way ----------------------------------------------------------------------------- */

static void queue_aliased(struct file_scan *f, struct scan *s, struct move move)
{
    note_reads_of(s, reg_mask(move.from));
    if (move.from && move.from != move.to)
        VEC_PUSH(s->arena, f->moves, move);
}

static void hold_units(struct file_scan *f, struct scan *s, unsigned reg, value_id value,
                       bool dirty)
{
    occupy(s, reg, value, dirty);
    f->held |= units_of_reg(s, reg);
}

static void note_units_written(struct file_scan *f, struct scan *s, unsigned reg)
{
    note_writes_to(s, bit(reg));
    note_saved_units(f, units_of_reg(s, reg));
}

/* A value that must leave its register. */
struct in_the_way {
    struct scan *scan;
    value_id value;
    float worth;
    uint8_t reg, target; /* NO_REG if it is evicted */
    bool dirty;
};

static unsigned list_in_the_way(const struct file_scan *f, const struct unit_claims *claims,
                                uint64_t units, struct in_the_way *list)
{
    unsigned count = 0;
    for (struct scan *s = f->scans; s != f->end; s++) {
        uint64_t regs = s->occupied ? regs_over(s, units) | clobbered_here(s, claims) : 0;
        FOR_BITS (reg, regs & s->occupied) {
            struct in_the_way added = {
                s,      s->values[reg],     ph_scan_worth(s, s->values[reg]), (uint8_t)reg,
                NO_REG, s->dirty >> reg & 1};
            unsigned at = count++;
            for (; at > 0 && list[at - 1].worth < added.worth; at--)
                list[at] = list[at - 1];
            list[at] = added;
        }
    }
    return count;
}

static phial_ra_reason why_in_the_way(const struct file_scan *f, const struct unit_claims *claims,
                                      const struct in_the_way *it)
{
    if (clobbered_here(it->scan, claims) >> it->reg & 1)
        return PHIAL_RA_FOR_CLOBBER;
    for (uint32_t i = 0; i < f->operands.count; i++) {
        const struct file_operand *own = &f->operands.at[i];
        if (own->operand.constraint == PHIAL_RA_FIXED &&
            units_of_reg(own->scan, own->operand.arg) & units_of_reg(it->scan, it->reg))
            return PHIAL_RA_FOR_CLOBBER;
        if (own->tied_def != NONE && own->operand.value == it->value)
            return PHIAL_RA_FOR_TIE;
    }
    return PHIAL_RA_FOR_PRESSURE;
}

/* The registers in which uses read `value`, and that outlast the instruction. */
static uint64_t lasting_reads(const struct scan *s, const struct unit_claims *claims,
                              value_id value)
{
    return regs_reading(s, claims, value, claims->written) & s->allocatable &
           ~clobbered_here(s, claims);
}

/* Finds the value another register, outside `taken`, or evicts it. */
static void move_aside(struct file_scan *f, const struct unit_claims *claims, struct in_the_way *it,
                       uint64_t taken)
{
    struct scan *s = it->scan;
    uint64_t read = lasting_reads(s, claims, it->value);
    if (read) {
        it->target = (uint8_t)lowest_bit(read);
        return;
    }
    uint64_t vacant = s->allocatable & ~clobbered_here(s, claims) & ~regs_over(s, taken);
    phial_ra_reason reason = why_in_the_way(f, claims, it);
    it->target = (uint8_t)choose_move_target(s, it->value, vacant);
    if (it->target == NO_REG)
        evict(s, it->reg, reason);
    else
        queue_aliased(f, s,
                      (struct move){s->first_reg + it->reg, s->first_reg + it->target, it->value,
                                    (uint8_t)reason});
}

/* Empties `units`, and the registers that the instruction clobbers. */
static void clear_units(struct file_scan *f, const struct unit_claims *claims, uint64_t units)
{
    struct in_the_way list[MAX_UNITS];
    unsigned count = list_in_the_way(f, claims, units, list);
    uint64_t taken = f->held | claims->before | claims->written;
    for (struct in_the_way *it = list; it != list + count; it++) {
        move_aside(f, claims, it, taken);
        taken |= it->target == NO_REG ? 0 : units_of_reg(it->scan, it->target);
        it->scan->occupied &= ~bit(it->reg);
        f->held &= ~units_of_reg(it->scan, it->reg);
    }
    for (const struct in_the_way *it = list; it != list + count; it++) {
        if (it->target != NO_REG) {
            hold_units(f, it->scan, it->target, it->value, it->dirty);
            note_units_written(f, it->scan, it->target);
            prefer_for_web(it->scan, it->value, it->target);
        }
    }
}

/* Emits the queued moves, while `reads` and what the maps hold stay as they are. */
static void flush_aliased(struct file_scan *f, enum stage_of_gap stage, inst_id inst,
                          const struct read_reg *reads, uint32_t num_reads)
{
    struct plan *plan = f->scans->plan;
    bool may_borrow = needs_a_carrier(f->moves.at, f->moves.count);
    uint64_t busy = f->held;
    for (const struct read_reg *read = reads; read != reads + num_reads; read++) {
        busy |= units_of_loc(plan->job->banks, read->loc);
        if (may_borrow)
            VEC_PUSH(plan->arena, f->moves, (struct move){read->loc, read->loc, read->value, 0});
    }
    for (const struct scan *s = f->scans; may_borrow && s != f->end; s++)
        list_kept_regs(f, s, s->occupied, s->values);
    ph_plan_aliased_copy(plan, &plan->edits[stage], edit_before(plan, inst, f->scans->cls),
                         f->moves.at, f->moves.count, ~busy);
    f->moves.count = 0;
}

static void drop_dying(struct file_scan *f, uint64_t dying)
{
    for (uint32_t i = 0; i < f->operands.count; i++) {
        struct scan *s = f->operands.at[i].scan;
        value_id value = f->operands.at[i].operand.value;
        if (is_resident(s, value) && dying & units_of_reg(s, s->states[value].reg))
            s->occupied &= ~bit(s->states[value].reg);
    }
    f->held &= ~dying;
}

/* A value that was reloaded for a use stays in that register, if both last. */
static void keep_reloads(struct file_scan *f, const struct unit_claims *claims, uint64_t refilled)
{
    for (uint32_t i = 0; i < claims->num_reads; i++) {
        struct read_reg read = claims->reads[i];
        struct scan *s = scan_of_reg(f, read.loc);
        unsigned reg = phial_ra_reg_of(read.loc);
        if (!(refilled & units_of_reg(s, reg)))
            continue;
        note_units_written(f, s, reg);
        if (!is_resident(s, read.value) && lasting_reads(s, claims, read.value) >> reg & 1 &&
            !is_dead_before(s, read.value, s->states[read.value].next_use))
            hold_units(f, s, reg, read.value, false);
    }
}

static void prepare_aliased(struct file_scan *f, const struct unit_claims *claims)
{
    uint64_t refilled = 0;
    f->moves.count = 0;
    for (uint32_t i = 0; i < f->operands.count; i++) {
        const struct file_operand *own = &f->operands.at[i];
        if (is_def(own->operand))
            continue;
        struct scan *s = own->scan;
        phial_ra_loc from = source_of_use(s, own->index), to = s->locs[own->index];
        queue_aliased(f, s, (struct move){from, to, own->operand.value, PHIAL_RA_FOR_OPERAND});
        refilled |= from == to ? 0 : units_of_loc(s->job->banks, to);
    }
    drop_dying(f, claims->dying);
    if (UNLIKELY(claims->inst->flags & PHIAL_RA_ROOTS_IN_MEMORY))
        for (struct scan *s = f->scans; s != f->end; s++)
            f->held &= ~units_of_set(s, evict_roots(s));
    if (claims->inst->clobbers || f->held & (refilled | claims->written))
        clear_units(f, claims, refilled | claims->written);
    if (refilled)
        keep_reloads(f, claims, refilled);
    for (struct scan *s = f->scans; claims->inst->clobbers && s != f->end; s++)
        note_writes_to(s, clobbered_here(s, claims));
    if (f->moves.count)
        flush_aliased(f, GAP_PREPARE, f->scans->inst, claims->reads, claims->num_reads);
}

/* ---- Results -------------------------------------------------------------------------------- */

static void define_units(struct file_scan *f, struct scan *s, value_id value, unsigned reg)
{
    define_in(s, value, reg);
    note_saved_units(f, units_of_reg(s, reg));
    f->held |= s->occupied >> reg & 1 ? units_of_reg(s, reg) : 0;
}

/* A result in a register that is not ours, or in a stack location, has to move on at once. */
static void move_result_on(struct file_scan *f, const struct file_operand *own)
{
    struct scan *s = own->scan;
    value_id value = own->operand.value;
    if (s->states[value].next_use == 0 || always_recomputable(s->func, value) ||
        s->infos[value].flags & LIVE_INCOMING)
        return;
    if (is_at_terminator(s)) {
        s->spills.infos[value].is_transient = true;
        return;
    }
    uint64_t vacant = s->allocatable & ~regs_over(s, f->held);
    phial_ra_loc to = vacant ? s->first_reg + choose_vacant(f, s, value, vacant)
                             : spill_memory(&s->spills, value);
    VEC_PUSH(s->arena, f->moves,
             (struct move){s->locs[own->index], to, value, PHIAL_RA_FOR_OPERAND});
    s->spills.infos[value].def_loc = to;
    if (vacant)
        define_units(f, s, value, phial_ra_reg_of(to));
}

static void receive_aliased(struct file_scan *f, const struct unit_claims *claims)
{
    uint32_t num_transient = 0;
    for (uint32_t i = 0; i < f->operands.count; i++) {
        struct file_operand own = f->operands.at[i];
        if (!is_def(own.operand))
            continue;
        struct scan *s = own.scan;
        phial_ra_loc *loc = &s->locs[own.index];
        if (own.operand.constraint == PHIAL_RA_TIED)
            *loc = s->locs[claims->inst->first_operand + own.operand.arg];
        else if (own.operand.constraint == PHIAL_RA_STACK)
            *loc = phial_ra_make_loc(PHIAL_RA_LOC_STACK, own.operand.arg);

        if (!*loc)
            set_memory_operand(s->plan, own.index, s->block,
                               spill_memory(&s->spills, own.operand.value));
        else if (reg_mask(*loc) & s->allocatable)
            define_units(f, s, own.operand.value, phial_ra_reg_of(*loc));
        else
            f->operands.at[num_transient++] = own;
    }
    for (uint32_t i = 0; i < num_transient; i++)
        move_result_on(f, &f->operands.at[i]);
    if (f->moves.count)
        flush_aliased(f, GAP_ARRIVE, f->scans->inst + 1, claims->reads, 0);
}

/* The register that the def of a plain instruction can have with no more ado, or NO_REG. */
static unsigned reg_at_hand(const struct file_scan *f, const struct unit_claims *claims,
                            const struct file_operand *def)
{
    const struct scan *s = def->scan;
    if (def->operand.constraint != PHIAL_RA_TIED) {
        uint64_t vacant = s->allocatable & ~regs_over(s, f->held & ~claims->dying);
        return vacant ? choose_vacant(f, s, def->operand.value, vacant) : NO_REG;
    }
    unsigned reg = s->states[s->operands[claims->inst->first_operand + def->operand.arg].value].reg;
    return claims->dying & units_of_reg(s, reg) && !(claims->inst->flags & PHIAL_RA_COMMUTES)
               ? reg
               : NO_REG;
}

/* Most plain instructions find their uses in registers, and have one at hand for their def. */
static bool place_without_moves(struct file_scan *f, const struct unit_claims *claims)
{
    const struct file_operand *first = f->operands.at, *end = first + f->operands.count;
    const struct file_operand *own, *def = NULL;
    for (own = first; own != end; own++) {
        if (is_def(own->operand))
            def = own;
        else if (!is_resident(own->scan, own->operand.value))
            return false;
    }
    if (def && is_made_where_read(def->scan, claims->inst, def->operand.value))
        return true;
    unsigned def_reg = def ? reg_at_hand(f, claims, def) : 0;
    if (def_reg == NO_REG)
        return false;
    for (own = first; own != end; own++) {
        struct scan *s = own->scan;
        unsigned reg = own == def ? def_reg : s->states[own->operand.value].reg;
        s->locs[own->index] = s->first_reg + reg;
        note_reads_of(s, own == def ? 0 : bit(reg));
    }
    if (claims->dying)
        drop_dying(f, claims->dying);
    if (def)
        define_units(f, def->scan, def->operand.value, def_reg);
    return true;
}

/* Has a plain instruction's tied operands ask for memory, if they are better off there. */
static void fold_tie(struct file_scan *f, const phial_ra_inst *inst)
{
    struct file_operand *first = f->operands.at, *end = first + f->operands.count;
    for (struct file_operand *use = first; use != end; use++) {
        if (is_def(use->operand) || is_resident(use->scan, use->operand.value) ||
            !ph_scan_changes_in_slot(use->scan, inst, use->index))
            continue;
        for (struct file_operand *own = first; own != end; own++)
            if (own == use || is_def(own->operand))
                own->operand.constraint = PHIAL_RA_MEMORY;
    }
}

void ph_scan_aliased_inst(struct file_scan *f)
{
    const struct scan *any = f->scans;
    struct unit_claims claims;
    claims.inst = &any->func->insts[f->inst];
    claims.before = claims.after = claims.written = claims.dying = claims.num_reads = 0;
    list_file_operands(f, &claims);
    bool is_plain = !(any->live->summaries[f->inst] & INST_CONSTRAINED);
    if (is_plain && place_without_moves(f, &claims))
        return;

    for (struct scan *s = f->scans; s != f->end; s++)
        catch_up(f, s);
    if (UNLIKELY(claims.inst->flags & INST_TIE_MAY_FOLD) && is_plain)
        fold_tie(f, claims.inst);
    bool ties_apart = note_ties(f, claims.inst);
    bool commuted = ties_apart && is_better_swapped(f, &claims);
    if (commuted)
        commute(f);
    if (!ties_apart || !claim_units_greedily(f, &claims)) {
        if (commuted)
            commute(f);
        claim_units_exactly(f, &claims);
    }
    prepare_aliased(f, &claims);
    receive_aliased(f, &claims);
}
