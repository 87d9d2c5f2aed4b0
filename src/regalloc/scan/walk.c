/* The walk of `scan` over the blocks, and its way with plain instructions: those that ask only for
 * any register, and define at most one value. */
#include "regalloc/scan/walk.h"

static void emit_before(struct scan *s, phial_ra_loc from, unsigned to, value_id value,
                        phial_ra_reason reason)
{
    if (from)
        add_edit(s->plan, GAP_PREPARE, s->inst, s->cls,
                 (struct move){from, s->first_reg + to, value, (uint8_t)reason});
    note_writes_to(s, bit(to));
}

/* A reload pays over a memory operand if it also serves the next use. */
static bool is_worth_reloading(const struct scan *s, value_id value, uint64_t free_regs)
{
    const struct use *next = next_use_of(s, value);
    if (next->position == s->position)
        return true;
    if (!(free_regs & ~s->unsaved) || next->position > s->loop->end)
        return false;
    return next->position <= s->next_call->position || free_regs & s->safe & ~s->unsaved;
}

/* Gives use `k`, whose value is in no register, a place other than `used`. Returns its register,
 * or NO_REG. */
static NEVER_INLINE unsigned fetch_operand(struct scan *s, operand_id k, bool memory_will_do,
                                           uint64_t used)
{
    value_id value = s->operands[k].value;
    phial_ra_loc from = reload_source(&s->spills, value, keeps_flags(s->func, s->inst));
    uint64_t free_regs = s->allocatable & ~s->occupied;
    if (memory_will_do && is_memory(from) &&
        (is_last_use(s, value, k) || !is_worth_reloading(s, value, free_regs))) {
        set_memory_operand(s->plan, k, s->block, from);
        return NO_REG;
    }
    unsigned reg =
        free_regs ? ph_scan_choose(s, value, free_regs) : ph_scan_victim(s, s->occupied & ~used);
    if (!free_regs)
        evict(s, reg, PHIAL_RA_FOR_PRESSURE);
    emit_before(s, from, reg, value, PHIAL_RA_FOR_OPERAND);
    occupy(s, reg, value, false);
    s->locs[k] = s->first_reg + reg;
    return reg;
}

static void relocate(struct scan *s, unsigned from, unsigned to, phial_ra_reason reason)
{
    value_id value = s->values[from];
    note_reads_of(s, bit(from));
    note_move_to(s, to);
    emit_before(s, s->first_reg + from, to, value, reason);
    occupy(s, to, value, s->dirty >> from & 1);
    s->occupied &= ~bit(from);
    prefer_for_web(s, value, to);
}

/* `result` is tied to a use in `reg` whose value lives on. One of the two gets another register,
 * outside `used`, unless the old value may as well be evicted. Returns the result's. */
static NEVER_INLINE unsigned untie(struct scan *s, uint32_t result, unsigned reg, uint64_t used)
{
    value_id value = s->values[reg];
    uint64_t free_regs = s->allocatable & ~s->occupied & ~used;
    bool meets_call = s->next_call->position < MIN(next_use_of(s, value)->position, s->block_end);
    bool is_lost_soon = meets_call && !(s->safe >> reg & 1);
    if (always_recomputable(s->func, value) || is_lost_soon) {
        unsigned target = choose_move_target(s, value, free_regs & s->safe);
        if (target != NO_REG) {
            relocate(s, reg, target, PHIAL_RA_FOR_TIE);
            return reg;
        }
        if (s->infos[value].def == 0 || meets_call) {
            evict(s, reg, PHIAL_RA_FOR_TIE);
            return reg;
        }
    }
    if (!free_regs) {
        unsigned victim = ph_scan_victim(s, (s->occupied & ~used) | bit(reg));
        evict(s, victim, PHIAL_RA_FOR_PRESSURE);
        if (victim == reg)
            return reg;
        free_regs = bit(victim);
    }
    if (ph_scan_preference(s, result) == reg && s->infos[value].def >= s->loop->start) {
        relocate(s, reg, ph_scan_choose(s, value, free_regs), PHIAL_RA_FOR_TIE);
        return reg;
    }
    unsigned copy = ph_scan_choose(s, result, free_regs);
    emit_before(s, s->first_reg + reg, copy, value, PHIAL_RA_FOR_TIE);
    return copy;
}

/* Returns the register that is freed for def `k`, or NO_REG if it goes to memory instead. */
static NEVER_INLINE unsigned make_room(struct scan *s, operand_id k)
{
    phial_ra_operand operand = s->operands[k];
    unsigned victim = ph_scan_victim(s, s->occupied);
    if (operand.constraint == PHIAL_RA_ANY && !(s->infos[operand.value].flags & LIVE_APART) &&
        ph_scan_worth(s, operand.value) <= ph_scan_worth(s, s->values[victim])) {
        set_memory_operand(s->plan, k, s->block, spill_memory(&s->spills, operand.value));
        return NO_REG;
    }
    evict(s, victim, PHIAL_RA_FOR_PRESSURE);
    return victim;
}

/* Frees `reg`, if its value would have to leave it at the block's next call and loses nothing by
 * going now: it is not read until after the call, or only has to be in another register for it.
 * The instruction still reads `used`.
 *
 *     %b = load %a;  call %b:r0;  use %a         with %a in r0
 *
 * %a goes to a safe register, or to memory, before the load and not after it. So %b is made in r0.
 */
static NEVER_INLINE bool vacate_for_call(struct scan *s, unsigned reg, uint64_t used)
{
    value_id value = s->values[reg];
    const struct live_value *info = &s->infos[value];
    uint64_t free_regs = s->allocatable & ~s->occupied & ~used;
    unsigned target;
    if (next_use_of(s, value)->position > s->next_call->position)
        target = choose_move_target(s, value, free_regs & s->safe);
    else if (info->end == s->next_call->position && info->flags & LIVE_HAS_HINT &&
             free_regs >> info->hint & 1)
        target = info->hint;
    else
        return false;
    if (target == NO_REG)
        evict(s, reg, PHIAL_RA_FOR_PRESSURE);
    else
        relocate(s, reg, target, PHIAL_RA_FOR_PRESSURE);
    return true;
}

static inline bool is_indifferent(const struct live_value *info)
{
    return (info->partner == NONE) & !(info->flags & LIVE_HAS_HINT);
}

/* Most results are wanted nowhere in particular, and are gone before the next call or fixed site.
 */
static ALWAYS_INLINE unsigned choose_for_result(struct scan *s, value_id value, uint64_t used)
{
    const struct live_value *info = &s->infos[value];
    uint64_t regs = s->allocatable & ~s->occupied;
    uint64_t idle = regs & ~(s->safe | s->unsaved | s->loop->used_regs | s->next_fixed_site->regs);
    bool is_brief = info->end <= MIN(s->next_call->position, s->next_fixed_site->position);
    if ((idle != 0) & is_brief & is_indifferent(info))
        return first_in_order(s->bank, idle);
    bool lacks_safe_reg = !(regs & s->safe) && s->next_call->position < info->end;
    if (lacks_safe_reg) {
        unsigned reg = ph_scan_safe_victim(s, value);
        if (reg != NO_REG) {
            evict(s, reg, PHIAL_RA_FOR_PRESSURE);
            return reg;
        }
    }
    unsigned reg = ph_scan_choose(s, value, regs);
    bool is_kept_from_call = info->flags & LIVE_HAS_HINT && s->occupied >> info->hint & 1 &&
                             s->next_call->position < s->block_end &&
                             !(s->safe & (bit(reg) | bit(info->hint))) &&
                             ph_scan_preference(s, value) == info->hint;
    return is_kept_from_call && vacate_for_call(s, info->hint, used) ? info->hint : reg;
}

static inline bool dies_in_reg(const struct scan *s, operand_id k)
{
    value_id value = s->operands[k].value;
    return is_resident(s, value) && is_last_use(s, value, k);
}

/* Whether the result is better off in the register of a commuting instruction's second input. */
static NEVER_INLINE bool should_commute(const struct scan *s, uint32_t first)
{
    const phial_ra_operand *operands = s->operands + first;
    if (!in_class(s, operands[0].value) || !dies_in_reg(s, first + 2))
        return false;
    return !dies_in_reg(s, first + 1) ||
           ph_scan_preference(s, operands[0].value) == s->states[operands[2].value].reg;
}

/* The def `k` of a plain instruction, whose uses are in `used`. */
static ALWAYS_INLINE void scan_result(struct scan *s, const phial_ra_inst *inst, operand_id k,
                                      uint64_t used, bool commuted)
{
    value_id value = s->operands[k].value;
    begin_value(s, value);
    unsigned reg;
    if (s->operands[k].constraint == PHIAL_RA_TIED) {
        phial_ra_loc *input = &s->locs[inst->first_operand + s->operands[k].arg + commuted];
        if (s->occupied >> phial_ra_reg_of(*input) & 1)
            *input = s->first_reg + untie(s, value, phial_ra_reg_of(*input), used);
        reg = phial_ra_reg_of(*input);
    } else if (is_made_where_read(s, inst, value)) {
        return;
    } else if (LIKELY(s->allocatable & ~s->occupied)) {
        reg = choose_for_result(s, value, used);
    } else {
        reg = make_room(s, k);
        if (reg == NO_REG)
            return;
    }
    s->locs[k] = s->first_reg + reg;
    define_in(s, value, reg);
}

/* `is_usual` says that the operands are all of this class, and that no tie may fold. */
static ALWAYS_INLINE void scan_plain(struct scan *s, const phial_ra_inst *inst, bool is_usual)
{
    uint32_t first = inst->first_operand, end = first + inst->num_operands, def = NONE;
    bool commuted = UNLIKELY(inst->flags & PHIAL_RA_COMMUTES) && should_commute(s, first);
    bool in_slot = false;
    uint64_t used = 0, dying = 0;
    for (operand_id k = first; k < end; k++) {
        value_id value = s->operands[k].value;
        if (!is_usual && !in_class(s, value))
            continue;
        if (is_def(s->operands[k])) {
            def = k;
            continue;
        }
        pass_use(s, value, use_of_operand(k));
        unsigned reg = s->states[value].reg;
        if (LIKELY(s->values[reg] == value && s->occupied >> reg & 1)) {
            s->locs[k] = s->first_reg + reg;
        } else {
            bool memory_will_do =
                s->operands[k + (commuted && k == first + 1)].constraint == PHIAL_RA_ANY;
            if (!is_usual && inst->flags & INST_TIE_MAY_FOLD && !commuted &&
                ph_scan_changes_in_slot(s, inst, k))
                memory_will_do = in_slot = true;
            reg = fetch_operand(s, k, memory_will_do, used);
            if (reg == NO_REG)
                continue;
        }
        used |= bit(reg);
        dying |= (uint64_t)is_dead_before(s, value, s->states[value].next_use) << reg;
    }
    note_reads_of(s, used);
    s->occupied &= ~dying;
    if (in_slot) {
        begin_value(s, s->operands[def].value);
        set_memory_operand(s->plan, def, s->block,
                           spill_memory(&s->spills, s->operands[def].value));
    } else if (def != NONE)
        scan_result(s, inst, def, used, commuted);
}

static NEVER_INLINE void scan_unusual(struct scan *s, const phial_ra_inst *inst)
{
    scan_plain(s, inst, false);
}

/* The phi's other inputs will want the same register, so values in between should leave it free. */
static inline void promise_reg(struct scan *s, value_id arg)
{
    value_id phi = s->infos[arg].partner;
    unsigned reg = s->states[arg].reg;
    if (phi == NONE || s->infos[phi].def <= s->position || !is_resident(s, arg))
        return;
    position_id until = s->promised >> reg & 1 ? s->promised_until[reg] : 0;
    s->promised_until[reg] = MAX(until, s->infos[phi].def);
    s->promised |= bit(reg);
}

static ALWAYS_INLINE void pass_args(struct scan *s, const phial_ra_block *block)
{
    const phial_ra_func *func = s->func;
    if (block->num_edges == 0)
        return;
    uint32_t after = block->first_edge + block->num_edges;
    uint32_t end = after < func->num_edges ? func->edges[after].first_arg : func->num_args;
    for (uint32_t arg = func->edges[block->first_edge].first_arg; arg < end; arg++)
        if (func->args[arg] != NONE && in_class(s, func->args[arg])) {
            pass_use(s, func->args[arg], use_of_arg(func, arg));
            promise_reg(s, func->args[arg]);
        }
}

static ALWAYS_INLINE void open_scan_block(struct scan *s, block_id b)
{
    const struct block_span *span = &s->job->spans[b];
    s->block = b;
    s->position = span->start;
    s->block_end = span->end;
    s->live_out = row_out(s->live, b);
    s->frequency = span->frequency;
    s->written = s->needed = s->evicted = s->blocks[b].moved_to = 0;
    s->blocks[b].first_edit = s->plan->edits[GAP_PREPARE].count;
    s->next_call = s->live->calls + span->first_call;
    while (s->next_fixed_site->position < s->position)
        s->next_fixed_site--;
}

static ALWAYS_INLINE void close_scan_block(struct scan *s, block_id b)
{
    struct scan_block *state = &s->blocks[b];
    pass_args(s, &s->func->blocks[b]);

    state->exit =
        (struct reg_map){s->occupied, s->dirty & s->occupied,
                         s->written && s->occupied ? ph_scan_save_map(s) : state->entry.values};
    s->ever_written |= state->written = s->written;
    s->blocks[state->root].needed |= s->needed & ~state->inherited;
    s->loop->disturbed |= s->written | s->evicted;
}

void ph_scan_open_block(struct scan *s, block_id b)
{
    open_scan_block(s, b);
}

void ph_scan_close_block(struct scan *s)
{
    close_scan_block(s, s->block);
}

static NEVER_INLINE void scan_block(struct scan *s, block_id b)
{
    const phial_ra_block *block = &s->func->blocks[b];
    open_scan_block(s, b);
    ph_scan_enter(s);
    note_entry_map(s, b);

    const phial_ra_inst *inst = s->func->insts + block->first_inst;
    for (const uint16_t *summary = s->live->summaries + (s->inst = block->first_inst);
         ++s->position < s->block_end; s->inst++, inst++, summary++) {
        if (*summary == s->class_bit && !(inst->flags & INST_TIE_MAY_FOLD)) {
            scan_plain(s, inst, true);
        } else if (*summary & INST_CONSTRAINED) {
            if (*summary & s->class_bit)
                ph_scan_constrained(s);
            pass_sites(s);
        } else if (*summary & s->class_bit) {
            scan_unusual(s, inst);
        }
    }
    close_scan_block(s, b);
}

void ph_scan_start_class(struct scan *s, unsigned cls)
{
    const struct job *job = s->job;
    const struct class_liveness *facts = &s->live->of_class[cls];
    const phial_ra_class *description = &s->func->machine->classes[cls];
    s->cls = cls;
    s->class_bit = 1u << cls;
    s->first_reg = phial_ra_reg_loc(cls, 0);
    s->bank = &job->banks[cls];
    s->allocatable = s->bank->allocatable;
    s->safe = s->live->calls->position == NONE ? 0 : s->allocatable & ~facts->lost_at_calls;
    s->unsaved = description->callee_saved & ~facts->clobbered;
    s->map_size = highest_bit(s->allocatable) + 1;
    s->next_fixed_site = &VEC_LAST(facts->fixed_sites);
    s->spills.cls = cls;
    s->loops[0] = (struct scan_loop){.end = job->end};
    s->loop = s->loops;
    s->ever_written = s->promised = 0;
}

void ph_scan_class(struct scan *s, unsigned cls)
{
    const struct job *job = s->job;
    ph_scan_start_class(s, cls);
    for (uint32_t rank = 0; rank < job->flow.num_reached; rank++) {
        block_id b = job->flow.order[rank];
        if (rank > 0 && is_idle(s, b))
            s->blocks[b] = (struct scan_block){0};
        else
            scan_block(s, b);
    }
    s->plan->written[cls] |= s->ever_written;
    ph_scan_reconcile(s);
}
