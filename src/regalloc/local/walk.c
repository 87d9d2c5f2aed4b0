/* The walk of `local` over the blocks, and its way with instructions whose operands can be placed
 * one by one: the uses, then whatever is in the way of the defs and clobbers, then the defs. */
#include "regalloc/local/local.h"

/* ---- Registers ------------------------------------------------------------------------------ */

static inline unsigned unit_of_loc(const struct local_value *value, phial_ra_loc loc)
{
    return value->first_unit + phial_ra_reg_of(loc);
}

static inline uint64_t taken_at(const struct site *site)
{
    return site->fixed | site->read | site->written;
}

/* Frees a register that the instruction needs, without losing its value. */
static void displace_unit(struct local *l, inst_id inst, uint64_t taken, unsigned unit,
                          phial_ra_reason reason)
{
    value_id v = l->holders[unit];
    const struct local_value *value = &l->values[v];
    uint64_t open = l->classes[value->cls].usable & ~(l->held | taken);
    if (value->home || !open) {
        evict_unit(l, inst, unit, reason);
        return;
    }
    vacate_unit(l, unit);
    hold_unit(l, v, lowest_bit(open));
    add_local_edit(
        l, inst,
        (struct move){loc_of_unit(value, unit), loc_of_unit(value, value->unit), v, reason});
}

/* Frees whichever of `units` has the value that lasts longest. */
static NEVER_INLINE unsigned evict_longest_lived(struct local *l, inst_id inst, uint64_t units)
{
    unsigned victim = lowest_bit(units);
    FOR_BITS (unit, units)
        if (l->values[l->holders[unit]].last > l->values[l->holders[victim]].last)
            victim = unit;
    evict_unit(l, inst, victim, PHIAL_RA_FOR_PRESSURE);
    return victim;
}

static inline unsigned choose_unit(struct local *l, inst_id inst, const struct local_value *value,
                                   uint64_t barred)
{
    uint64_t allowed = l->classes[value->cls].usable & ~barred, open = allowed & ~l->held;
    if (UNLIKELY(!open))
        return evict_longest_lived(l, inst, allowed);
    unsigned hinted = (value->first_unit + value->hint) % NUM_UNITS;
    return open >> hinted & 1 ? hinted : lowest_bit(open);
}

/* ---- Instructions --------------------------------------------------------------------------- */

static ALWAYS_INLINE phial_ra_loc place_use(struct local *l, struct site *site,
                                            phial_ra_operand use, position_id position)
{
    struct local_value *value = &l->values[use.value];
    unsigned unit = value->unit;
    if (site->fixed && use.constraint == PHIAL_RA_FIXED) {
        unit = value->first_unit + use.arg;
        if (unit != value->unit && l->held & bit(unit))
            displace_unit(l, site->inst, taken_at(site), unit, PHIAL_RA_FOR_CLOBBER);
    } else if (unit == NO_UNIT || site->fixed & bit(unit)) {
        if (use.constraint == PHIAL_RA_ANY && unit == NO_UNIT && is_memory(value->home))
            return value->home;
        unit = choose_unit(l, site->inst, value, site->fixed | site->read);
    }
    phial_ra_loc loc = loc_of_unit(value, unit);
    if (unit != value->unit) {
        add_local_edit(l, site->inst,
                       (struct move){local_source(l, value), loc, use.value, PHIAL_RA_FOR_OPERAND});
        if (value->unit == NO_UNIT && use.constraint != PHIAL_RA_FIXED)
            hold_unit(l, use.value, unit);
    }
    assert(unit < NUM_UNITS);
    site->read |= bit(unit);
    if (value->last <= position && value->unit != NO_UNIT)
        vacate_unit(l, value->unit);
    return loc;
}

/* The register of the use `k`, to which a def is tied, is clobbered or has gone to another def. */
static NEVER_INLINE unsigned move_tied_use(struct local *l, inst_id inst, uint64_t taken,
                                           operand_id k)
{
    value_id v = l->operands[k].value;
    const struct local_value *value = &l->values[v];
    ph_local_verify(l, inst, value->cls);
    unsigned unit = choose_unit(l, inst, value, taken);
    add_local_edit(l, inst,
                   (struct move){l->locs[k], loc_of_unit(value, unit), v, PHIAL_RA_FOR_TIE});
    l->locs[k] = loc_of_unit(value, unit);
    return unit;
}

static ALWAYS_INLINE unsigned tied_unit(struct local *l, const struct site *site,
                                        const struct local_value *value, const phial_ra_loc *locs,
                                        unsigned use)
{
    unsigned unit = unit_of_loc(value, locs[use]);
    if (LIKELY(!((l->held | site->written) & bit(unit))))
        return unit;
    const phial_ra_inst *inst = &l->insts[site->inst];
    if (site->written & bit(unit))
        return move_tied_use(l, site->inst, taken_at(site), inst->first_operand + use);
    bool may_commute =
        inst->flags & PHIAL_RA_COMMUTES && inst->num_operands == 3 && is_reg(locs[2]);
    if (may_commute && !(l->held & bit(unit_of_loc(value, locs[2]))))
        return unit_of_loc(value, locs[2]);
    displace_unit(l, site->inst, taken_at(site), unit, PHIAL_RA_FOR_TIE);
    return unit;
}

/* A value that has been assigned or read before forgets its register. If it has a slot, any block
 * may read it from there. */
static inline void begin_assignment(struct local *l, struct local_value *value)
{
    if (UNLIKELY(value->unit != NO_UNIT))
        vacate_unit(l, value->unit);
    if (UNLIKELY(value->home) && !is_constant_loc(value->home))
        value->last = NONE;
}

static ALWAYS_INLINE unsigned place_def(struct local *l, struct site *site, phial_ra_operand def,
                                        const phial_ra_loc *locs)
{
    struct local_value *value = &l->values[def.value];
    unsigned unit;
    begin_assignment(l, value);
    if (def.constraint == PHIAL_RA_TIED)
        unit = tied_unit(l, site, value, locs, def.arg);
    else if (site->fixed && def.constraint == PHIAL_RA_FIXED)
        unit = value->first_unit + def.arg;
    else
        unit = choose_unit(l, site->inst, value,
                           site->written | (def.role == PHIAL_RA_EARLY_DEF ? site->read : 0));
    hold_unit(l, def.value, unit);
    site->written |= bit(unit);
    return unit;
}

/* `first` is the position of the instruction's first operand. */
static ALWAYS_INLINE void place_operands(struct local *l, struct site *site,
                                         const phial_ra_inst *inst, position_id first)
{
    const phial_ra_operand *operands = l->operands + inst->first_operand;
    phial_ra_loc *locs = l->locs + inst->first_operand;
    uint32_t first_def = 0, end_of_defs = 0;
    for (uint32_t k = 0, count = inst->num_operands; k < count; k++) {
        if (is_def(operands[k])) {
            first_def = end_of_defs ? first_def : k;
            end_of_defs = k + 1;
        } else {
            locs[k] = place_use(l, site, operands[k], first + k);
        }
    }
    FOR_BITS (unit, l->held & site->written)
        displace_unit(l, site->inst, taken_at(site), unit, PHIAL_RA_FOR_CLOBBER);

    uint64_t unread = 0, lasting = 0;
    for (uint32_t k = first_def; k < end_of_defs; k++) {
        struct local_value *value = &l->values[operands[k].value];
        if (!is_def(operands[k]))
            continue;
        if (UNLIKELY(operands[k].constraint == PHIAL_RA_STACK)) {
            locs[k] = value->home = phial_ra_make_loc(PHIAL_RA_LOC_STACK, operands[k].arg);
            continue;
        }
        unsigned unit = place_def(l, site, operands[k], locs);
        locs[k] = loc_of_unit(value, unit);
        if (value->last > l->end_of_run)
            lasting |= bit(unit);
        else if (UNLIKELY(value->last == first + k))
            unread |= bit(unit);
    }
    FOR_BITS (unit, lasting)
        store_unit(l, site->inst + 1, unit, PHIAL_RA_FOR_EDGE);
    FOR_BITS (unit, unread)
        vacate_unit(l, unit);
}

/* A source that ends here hands its register over. */
static NEVER_INLINE void place_copy(struct local *l, inst_id i, position_id first)
{
    operand_id def = l->insts[i].first_operand;
    value_id v = l->operands[def].value, source = l->operands[def + 1].value;
    struct local_value *to = &l->values[v], *from = &l->values[source];
    l->locs[def] = l->locs[def + 1] = 0;
    if (v == source || is_constant_loc(to->home))
        return;
    begin_assignment(l, to);
    phial_ra_loc loc = local_source(l, from);
    unsigned unit = from->unit;
    if (unit != NO_UNIT && from->last <= first + 1)
        vacate_unit(l, unit);
    else
        unit = choose_unit(l, i, to, 0);
    if (loc != loc_of_unit(to, unit))
        add_local_edit(l, i, (struct move){loc, loc_of_unit(to, unit), source, PHIAL_RA_FOR_COPY});
    if (to->last != first)
        hold_unit(l, v, unit);
    if (to->last > l->end_of_run)
        store_unit(l, i + 1, unit, PHIAL_RA_FOR_EDGE);
}

static NEVER_INLINE void place_unusual(struct local *l, inst_id i, position_id first)
{
    const phial_ra_inst *inst = &l->insts[i];
    struct site found = {.inst = i};
    if (LIKELY(ph_local_find_taken(l, &found))) {
        struct site site = found; /* whose address stays here */
        place_operands(l, &site, inst, first);
        FOR_BITS (unit, l->held & ~l->usable)
            evict_unit(l, i + 1, unit, PHIAL_RA_FOR_CLOBBER);
    } else if (inst->flags & PHIAL_RA_COPY && l->max_plain_operands > 0) {
        place_copy(l, i, first);
    } else {
        ph_local_constrained(l, i, first, false);
    }
}

/* Places the instructions [i, end) of block `b`. */
static inline void place_insts(struct local *l, block_id b, inst_id i, inst_id end)
{
    for (const phial_ra_inst *inst = &l->insts[i]; i < end; i++, inst++) {
        uint32_t count = inst->num_operands;
        bool is_unusual =
            inst->clobbers ||
            (count > 0 && (*l->next_special < inst->first_operand + count ||
                           count > l->max_plain_operands || inst->flags & PHIAL_RA_COPY));
        if (UNLIKELY(is_unusual))
            place_unusual(l, i, inst->first_operand + b);
        else if (count > 0)
            place_operands(l, &(struct site){.inst = i}, inst, inst->first_operand + b);
    }
}

/* ---- Edges ---------------------------------------------------------------------------------- */

/* An edge with arguments ends its run, so it may overwrite any register. */
static void pass_local_arguments(struct local *l, edge_id e, phial_ra_edit model, edit_vec *out)
{
    const phial_ra_func *func = l->func;
    const phial_ra_block *target = &func->blocks[func->edges[e].target];
    if (target->num_params == 0)
        return;
    const value_id *args = func->args + func->edges[e].first_arg;
    const value_id *params = func->params + target->first_param;
    VEC_RESERVE(l->arena, l->moves, target->num_params);
    for (unsigned cls = 0; cls < func->machine->num_classes; cls++) {
        for (uint32_t i = 0; i < target->num_params; i++) {
            if (args[i] == NONE || l->values[args[i]].cls != cls)
                continue;
            phial_ra_loc from = local_source(l, &l->values[args[i]]);
            l->moves.at[l->moves.count++] = (struct move){
                from, local_home(l, &l->values[params[i]]), args[i], PHIAL_RA_FOR_PHI};
        }
        model.cls = (uint8_t)cls;
        if (l->moves.count)
            resolve_local_moves(l, model, l->classes[cls].usable >> l->classes[cls].first_unit,
                                out);
    }
}

static NEVER_INLINE void place_local_edge(struct local *l, block_id b, edge_id e)
{
    const phial_ra_func *func = l->func;
    const phial_ra_block *target = &func->blocks[func->edges[e].target];
    inst_id last = terminator_of(func, b);
    bool keep_flags = keeps_flags(func, target->first_inst);
    if (func->blocks[b].num_edges == 1 && func->insts[last].num_operands == 0) {
        keep_flags |= keeps_flags(func, last);
        pass_local_arguments(l, e, (phial_ra_edit){.inst = last, .keep_flags = keep_flags},
                             &l->edits);
        return;
    }
    uint32_t first_edit = l->edge_edits.count;
    for (uint32_t i = 0; i < l->results.count; i++) {
        VEC_PUSH(l->output, l->edge_edits, l->results.at[i]);
        VEC_LAST(l->edge_edits).keep_flags = keep_flags;
    }
    pass_local_arguments(l, e, (phial_ra_edit){.inst = NONE, .keep_flags = keep_flags},
                         &l->edge_edits);
    if (l->edge_edits.count != first_edit)
        VEC_PUSH(l->output, l->splits,
                 (phial_ra_split){e, first_edit, l->edge_edits.count - first_edit});
}

/* ---- Blocks --------------------------------------------------------------------------------- */

static inline bool has_def(const phial_ra_func *func, const phial_ra_inst *inst)
{
    for (uint32_t k = 0; k < inst->num_operands; k++)
        if (is_def(func->operands[inst->first_operand + k]))
            return true;
    return false;
}

/* With no liveness, what a terminator defines on the client's stack goes home on all of its edges.
 */
static bool has_too_many_result_edits(const struct local *l)
{
    enum { PER_EDGE = PHIAL_RA_MAX_REGS, PER_OPERAND = 16 };
    return l->num_result_edits >
           (uint64_t)PER_EDGE * l->func->num_edges + (uint64_t)PER_OPERAND * l->func->num_operands;
}

static void place_local_block(struct local *l, const phial_ra_func *func, block_id b)
{
    const phial_ra_block *block = &func->blocks[b];
    for (uint32_t i = 0; i < block->num_params; i++)
        local_home(l, &l->values[func->params[block->first_param + i]]);
    inst_id last = terminator_of(func, b);
    bool ends_with_def = has_def(func, &func->insts[last]);
    place_insts(l, b, block->first_inst, ends_with_def ? last : last + 1);
    if (UNLIKELY(ends_with_def)) {
        ph_local_constrained(l, last, func->insts[last].first_operand + b, true);
        l->num_result_edits += (uint64_t)l->results.count * block->num_edges;
        if (has_too_many_result_edits(l))
            l->results.count = 0;
    } else if (func->num_params == 0) {
        return;
    }
    for (edge_id e = block->first_edge, end = e + block->num_edges; e < end; e++)
        if (func->blocks[func->edges[e].target].num_params || ends_with_def)
            place_local_edge(l, b, e);
    l->results.count = 0;
}

static void skip_local_block(struct local *l, block_id b)
{
    operand_id first = l->insts[l->func->blocks[b].first_inst].first_operand;
    operand_id end = end_of_local_block(l->func, b) - b;
    memset(l->locs + first, 0, (end - first) * sizeof *l->locs);
    while (*l->next_special < end)
        l->next_special++;
}

static bool continues_run(const struct local *l, block_id b)
{
    return b < l->func->num_blocks && l->sole_preds[b] == b - 1 &&
           l->func->blocks[b].num_params == 0;
}

static void place_runs(struct local *l)
{
    for (block_id first = 0, end; first < l->func->num_blocks; first = end) {
        for (end = first + 1; continues_run(l, end);)
            end++;
        if (UNLIKELY(l->sole_preds[first] == NONE)) {
            skip_local_block(l, first);
            continue;
        }
        l->end_of_run = end_of_local_block(l->func, end - 1);
        for (block_id b = first; b < end; b++)
            place_local_block(l, l->func, b);
        FOR_BITS (unit, l->held)
            vacate_unit(l, unit);
    }
}

/* ---- Functions ------------------------------------------------------------------------------ */

/* Callee-saved registers are left alone, unless the class has next to no others. */
static void share_units(struct local *l)
{
    enum { ENOUGH_REGS = 3 };
    const phial_ra_machine *machine = l->func->machine;
    l->share = NUM_UNITS >> highest_bit(2 * machine->num_classes - 1);
    l->max_plain_operands = NUM_UNITS;
    for (unsigned c = 0; c < machine->num_classes; c++) {
        const phial_ra_class *cls = &machine->classes[c];
        uint64_t own = low_bits(l->share), regs = l->job->banks[c].allocatable & own;
        uint32_t first = c * l->share, count = count_bits(regs & ~cls->callee_saved);
        if (count >= ENOUGH_REGS) {
            regs &= ~cls->callee_saved;
        } else {
            count = count_bits(regs);
            l->may_write_callee_saved = true;
        }
        l->classes[c] =
            (struct local_class){regs << first, first, cls->spill_size, spill_alignment(cls)};
        l->usable |= regs << first;
        l->callee_saved |= (cls->callee_saved & own) << first;
        l->max_plain_operands = MIN(l->max_plain_operands, count);
        l->result->frame_align = MAX(l->result->frame_align, l->classes[c].spill_align);
    }
}

/* All the classes share the two that edges may need. */
static void make_temporaries(struct local *l)
{
    uint32_t size = 0;
    for (unsigned cls = 0; cls < l->func->machine->num_classes; cls++)
        size = MAX(size, l->classes[cls].spill_size);
    for (size_t i = 0; i < COUNT_OF(l->temps); i++)
        l->temps[i] = new_local_slot(l, size, l->result->frame_align);
}

phial_ra_result *ph_allocate_local(const struct job *job)
{
    const phial_ra_func *func = &job->func;
    struct local_class classes[PHIAL_RA_MAX_CLASSES];
    value_id holders[NUM_UNITS];
    struct local l = {.job = job,
                      .func = func,
                      .operands = func->operands,
                      .insts = func->insts,
                      .classes = classes,
                      .holders = holders,
                      .arena = job->arena,
                      .output = &job->ra->output};
    phial_ra_result *result = l.result = NEW_ZEROED(l.output, phial_ra_result, 1);
    l.locs = NEW(l.output, phial_ra_loc, func->num_operands);
    VEC_START(l.output, l.edits, func->num_insts + 8);
    share_units(&l);
    if (func->num_params)
        make_temporaries(&l);
    ph_local_survey(&l);
    place_runs(&l);
    if (UNLIKELY(has_too_many_result_edits(&l)))
        return NULL;
    ph_local_finish(&l);
    return result;
}
