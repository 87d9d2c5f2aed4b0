/* Allocation with the least work, for level 0: no value is in a register where paths meet.
 *
 * Needs:   what selection leaves: strict SSA, blocks in reverse postorder, no operand that is late
 *          or asks for memory or a subset, and more caller-saved registers than any one
 *          instruction uses.
 * Ensures: an allocation like the library's, without statistics. It uses no callee-saved register,
 *          and no two values share a slot.
 * Method:  blocks fall into runs, in which each but the first is entered only from the one before.
 *          A run starts with every register free. A value that is read after its run is stored as
 *          soon as it is made, and a phi lives in its slot; any other is stored only if it loses
 *          its register. So all that is needed of liveness is each value's last use. */
#include "mach/mach.h"
#include "regalloc/plan/resolve.h"

/* Both classes' registers are numbered together, so that one word holds any set of them. */
enum { CLASS_SIZE = 32, NUM_UNITS = NUM_CLASSES * CLASS_SIZE, NO_UNIT = NUM_UNITS };

enum { SLOT_SIZE = 8 };

/* Operand k of block b is at position k + b, and the block's edges read just after its operands. */
struct local_value {
    uint32_t last;     /* the position of its last use, or of its def; 0 for a constant */
    phial_ra_loc home; /* from where it can be had again, or 0 */
    uint8_t unit;      /* the register that holds it, or NO_UNIT */
    uint8_t hint;      /* the register of its class that its last use would like */
    uint8_t cls;
};

struct local {
    const struct mach *m;
    const phial_ra_func *func;
    struct local_value *values;
    struct bank banks[NUM_CLASSES];
    uint64_t usable[NUM_CLASSES];
    uint64_t held; /* the registers that hold a value which is still needed */
    uint32_t holders[NUM_UNITS];
    const uint32_t *next_fixed; /* among the fixed operands, which end with NONE */
    uint32_t end_of_run;        /* a position */
    uint32_t num_slots;
    phial_ra_loc *locs;
    edit_vec edits, edge_edits;
    VEC(phial_ra_split) splits;
    struct move *moves;
    phial_ra_loc temps[2];
};

/* One instruction, while its operands are given places. */
struct site {
    uint32_t inst;
    uint64_t fixed;   /* by any operand */
    uint64_t read;    /* by the uses so far */
    uint64_t written; /* by a clobber, a fixed def, or the defs so far */
};

static inline phial_ra_loc loc_of_unit(unsigned unit)
{
    return phial_ra_reg_loc(unit / CLASS_SIZE, unit % CLASS_SIZE);
}

static inline unsigned unit_of_loc(phial_ra_loc loc)
{
    return phial_ra_index_of(loc) / PHIAL_RA_MAX_REGS * CLASS_SIZE + phial_ra_reg_of(loc);
}

static inline unsigned unit_in_class(const struct local_value *value, unsigned reg)
{
    return value->cls * CLASS_SIZE + reg;
}

static inline phial_ra_loc source_of(const struct local_value *value)
{
    return value->unit != NO_UNIT ? loc_of_unit(value->unit) : value->home;
}

static phial_ra_loc new_slot(struct local *l)
{
    return phial_ra_make_loc(PHIAL_RA_LOC_SLOT, SLOT_SIZE * l->num_slots++);
}

static ALWAYS_INLINE void add_local_edit(struct local *l, uint32_t inst, struct move move)
{
    phial_ra_edit model = {
        .inst = inst, .cls = l->values[move.value].cls, .keep_flags = keeps_flags(l->func, inst)};
    VEC_PUSH(l->m->arena, l->edits, make_edit(model, move));
}

/* ---- Registers ------------------------------------------------------------------------------ */

static inline void hold(struct local *l, uint32_t v, unsigned unit)
{
    l->values[v].unit = (uint8_t)unit;
    l->holders[unit] = v;
    l->held |= bit(unit);
}

static inline void vacate(struct local *l, unsigned unit)
{
    l->values[l->holders[unit]].unit = NO_UNIT;
    l->held &= ~bit(unit);
}

static void store_value(struct local *l, uint32_t inst, unsigned unit, phial_ra_reason reason)
{
    uint32_t v = l->holders[unit];
    l->values[v].home = new_slot(l);
    add_local_edit(l, inst, (struct move){loc_of_unit(unit), l->values[v].home, v, reason});
}

static void evict(struct local *l, uint32_t inst, unsigned unit, phial_ra_reason reason)
{
    if (!l->values[l->holders[unit]].home)
        store_value(l, inst, unit, reason);
    vacate(l, unit);
}

/* Frees a register that the instruction needs, without losing its value. */
static void displace(struct local *l, const struct site *site, unsigned unit,
                     phial_ra_reason reason)
{
    uint32_t v = l->holders[unit];
    uint64_t open =
        l->usable[l->values[v].cls] & ~(l->held | site->fixed | site->read | site->written);
    if (l->values[v].home || !open) {
        evict(l, site->inst, unit, reason);
        return;
    }
    vacate(l, unit);
    hold(l, v, lowest_bit(open));
    add_local_edit(l, site->inst,
                   (struct move){loc_of_unit(unit), loc_of_unit(lowest_bit(open)), v, reason});
}

/* Frees whichever of `units` has the value that lasts longest. */
static NEVER_INLINE unsigned make_room(struct local *l, uint32_t inst, uint64_t units)
{
    unsigned victim = lowest_bit(units);
    FOR_BITS (unit, units)
        if (l->values[l->holders[unit]].last > l->values[l->holders[victim]].last)
            victim = unit;
    evict(l, inst, victim, PHIAL_RA_FOR_PRESSURE);
    return victim;
}

static inline unsigned choose_unit(struct local *l, uint32_t inst, const struct local_value *value,
                                   uint64_t barred)
{
    uint64_t allowed = l->usable[value->cls] & ~barred, open = allowed & ~l->held;
    if (UNLIKELY(!open))
        return make_room(l, inst, allowed);
    uint64_t hinted = open & bit(unit_in_class(value, value->hint));
    return lowest_bit(hinted ? hinted : open);
}

/* ---- Instructions --------------------------------------------------------------------------- */

static ALWAYS_INLINE phial_ra_loc place_use(struct local *l, struct site *site,
                                            phial_ra_operand use, uint32_t position)
{
    struct local_value *value = &l->values[use.value];
    unsigned unit = value->unit;
    if (use.constraint == PHIAL_RA_FIXED) {
        unit = unit_in_class(value, use.arg);
        if (unit != value->unit && l->held & bit(unit))
            displace(l, site, unit, PHIAL_RA_FOR_CLOBBER);
    } else if (unit == NO_UNIT || site->fixed & bit(unit)) {
        if (use.constraint == PHIAL_RA_ANY && unit == NO_UNIT && is_memory(value->home))
            return value->home;
        unit = choose_unit(l, site->inst, value, site->fixed | site->read);
    }
    if (unit != value->unit) {
        add_local_edit(
            l, site->inst,
            (struct move){source_of(value), loc_of_unit(unit), use.value, PHIAL_RA_FOR_OPERAND});
        if (value->unit == NO_UNIT && use.constraint != PHIAL_RA_FIXED)
            hold(l, use.value, unit);
    }
    assert(unit < NUM_UNITS);
    assert(unit != NO_UNIT);
    site->read |= bit(unit);
    if (value->last <= position && value->unit != NO_UNIT)
        vacate(l, value->unit);
    return loc_of_unit(unit);
}

static inline unsigned tied_unit(struct local *l, const struct site *site, const phial_ra_loc *locs,
                                 unsigned use)
{
    unsigned unit = unit_of_loc(locs[use]);
    if (LIKELY(!(l->held & bit(unit))))
        return unit;
    if (l->func->insts[site->inst].flags & PHIAL_RA_COMMUTES && is_reg(locs[2]) &&
        !(l->held & bit(unit_of_loc(locs[2]))))
        return unit_of_loc(locs[2]);
    displace(l, site, unit, PHIAL_RA_FOR_TIE);
    return unit;
}

static ALWAYS_INLINE phial_ra_loc place_def(struct local *l, struct site *site,
                                            phial_ra_operand def, const phial_ra_loc *locs)
{
    struct local_value *value = &l->values[def.value];
    unsigned unit;
    if (def.constraint == PHIAL_RA_TIED)
        unit = tied_unit(l, site, locs, def.arg);
    else if (def.constraint == PHIAL_RA_FIXED)
        unit = unit_in_class(value, def.arg);
    else if (UNLIKELY(def.constraint == PHIAL_RA_STACK))
        return value->home = phial_ra_make_loc(PHIAL_RA_LOC_STACK, def.arg);
    else
        unit = choose_unit(l, site->inst, value,
                           site->written | (def.role == PHIAL_RA_EARLY_DEF ? site->read : 0));
    assert(unit < NUM_UNITS);
    site->written |= bit(unit);
    hold(l, def.value, unit);
    return loc_of_unit(unit);
}

/* What an instruction's fixed operands and clobbers take. */
static NEVER_INLINE void find_taken(struct local *l, struct site *site)
{
    const phial_ra_inst *inst = &l->func->insts[site->inst];
    while (*l->next_fixed < inst->first_operand + inst->num_operands) {
        const phial_ra_operand *operand = &l->func->operands[*l->next_fixed++];
        uint64_t unit = bit(unit_in_class(&l->values[operand->value], operand->arg));
        site->fixed |= unit;
        site->written |= is_def(*operand) ? unit : 0;
    }
    for (unsigned cls = 0; cls < NUM_CLASSES; cls++)
        site->written |= clobbered_by(l->func, inst, cls) << cls * CLASS_SIZE;
}

/* `first` is the position of the instruction's first operand. */
static inline void place_operands(struct local *l, uint32_t i, uint32_t first)
{
    const phial_ra_inst *inst = &l->func->insts[i];
    const phial_ra_operand *operands = l->func->operands + inst->first_operand;
    phial_ra_loc *locs = l->locs + inst->first_operand;
    struct site site = {.inst = i};
    if (inst->clobbers || *l->next_fixed < inst->first_operand + inst->num_operands)
        find_taken(l, &site);

    uint32_t first_def = NONE, end_of_defs = 0;
    for (uint32_t k = 0; k < inst->num_operands; k++) {
        if (is_def(operands[k])) {
            first_def = MIN(first_def, k);
            end_of_defs = k + 1;
        } else {
            locs[k] = place_use(l, &site, operands[k], first + k);
        }
    }
    FOR_BITS (unit, l->held & site.written)
        displace(l, &site, unit, PHIAL_RA_FOR_CLOBBER);

    uint64_t unused = 0, lasting = 0;
    for (uint32_t k = first_def; k < end_of_defs; k++) {
        if (!is_def(operands[k]))
            continue;
        locs[k] = place_def(l, &site, operands[k], locs);
        const struct local_value *value = &l->values[operands[k].value];
        uint64_t unit = (uint64_t)is_reg(locs[k]) << value->unit % NUM_UNITS;
        unused |= value->last == first + k ? unit : 0;
        lasting |= value->last > l->end_of_run ? unit : 0;
    }
    FOR_BITS (unit, lasting)
        store_value(l, i + 1, unit, PHIAL_RA_FOR_EDGE);
    FOR_BITS (unit, unused)
        vacate(l, unit);
    FOR_BITS (unit, l->held & ~(l->usable[CLASS_INT] | l->usable[CLASS_FLOAT]))
        evict(l, i + 1, unit, PHIAL_RA_FOR_CLOBBER);
}

/* ---- Edges ---------------------------------------------------------------------------------- */

static phial_ra_loc home_of_phi(struct local *l, uint32_t phi)
{
    struct local_value *value = &l->values[phi];
    if (!value->home)
        value->home = new_slot(l);
    return value->home;
}

/* An edge with arguments ends its run, so it may overwrite any register. */
static void pass_arguments(struct local *l, const phial_ra_block *block, uint32_t e)
{
    const phial_ra_func *func = l->func;
    const phial_ra_block *target = &func->blocks[func->edges[e].target];
    const uint32_t *args = func->args + func->edges[e].first_arg;
    const uint32_t *params = func->params + target->first_param;
    uint32_t last = block->first_inst + block->num_insts - 1, first_edit = l->edge_edits.count;
    bool in_block = block->num_edges == 1 && func->insts[last].num_operands == 0;
    for (unsigned cls = 0; cls < NUM_CLASSES; cls++) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < target->num_params; i++)
            if (args[i] != NONE && l->values[args[i]].cls == cls)
                l->moves[count++] =
                    (struct move){source_of(&l->values[args[i]]), home_of_phi(l, params[i]),
                                  args[i], PHIAL_RA_FOR_PHI};
        if (count == 0)
            continue;
        struct parallel_copy copy = {
            .bank = &l->banks[cls],
            .moves = l->moves,
            .count = count,
            .spare = l->usable[cls] >> cls * CLASS_SIZE,
            .cycle_temp = l->temps[0],
            .borrow_temp = l->temps[1],
            .model = {.inst = in_block ? last : NONE, .cls = (uint8_t)cls}};
        ph_resolve_copy(l->m->arena, &copy, in_block ? &l->edits : &l->edge_edits);
    }
    if (l->edge_edits.count != first_edit)
        VEC_PUSH(l->m->arena, l->splits,
                 (phial_ra_split){e, first_edit, l->edge_edits.count - first_edit});
}

/* ---- Functions ------------------------------------------------------------------------------ */

/* The position at which the edges of block `b` read. */
static inline uint32_t end_of_block(const phial_ra_func *func, uint32_t b)
{
    const phial_ra_inst *last = &func->insts[terminator_of(func, b)];
    return last->first_operand + last->num_operands + b;
}

static void find_last_uses(struct local *l)
{
    const phial_ra_func *func = l->func;
    struct local_value *values = l->values = NEW(l->m->arena, struct local_value, func->num_values);
    for (uint32_t v = 0; v < func->num_values; v++)
        values[v] = (struct local_value){.unit = NO_UNIT, .cls = func->values[v].cls};
    uint32_t *fixed = NEW(l->m->arena, uint32_t, func->num_operands + 1);
    l->next_fixed = fixed;
    for (uint32_t b = 0, k = 0, arg = 0; b < func->num_blocks; b++) {
        uint32_t end = end_of_block(func, b);
        for (; k + b < end; k++) {
            phial_ra_operand operand = func->operands[k];
            values[operand.value].last = k + b;
            values[operand.value].hint = operand.arg % CLASS_SIZE;
            *fixed = k;
            fixed += operand.constraint == PHIAL_RA_FIXED;
        }
        uint32_t next_edge = func->blocks[b].first_edge + func->blocks[b].num_edges;
        uint32_t end_of_args =
            next_edge < func->num_edges ? func->edges[next_edge].first_arg : func->num_args;
        for (; arg < end_of_args; arg++)
            if (func->args[arg] != NONE)
                values[func->args[arg]].last = end;
    }
    *fixed = NONE;
    for (uint32_t v = 0; v < func->num_values; v++) {
        bool is_constant = func->values[v].flags & PHIAL_RA_RECOMPUTE;
        values[v].home = is_constant ? phial_ra_make_loc(PHIAL_RA_LOC_CONSTANT, v) : 0;
        values[v].last = is_constant ? 0 : values[v].last;
    }
}

static bool continues_run(const struct mach *m, uint32_t b)
{
    const struct flow *flow = m->flow;
    return b < flow->num_reached && count_preds(flow, flow->order[b]) == 1 &&
           flow->idom[flow->order[b]] == flow->order[b - 1] && m->func.blocks[b].num_params == 0;
}

static void place_block(struct local *l, uint32_t b)
{
    const phial_ra_func *func = l->func;
    const phial_ra_block *block = &func->blocks[b];
    for (uint32_t i = 0; i < block->num_params; i++)
        home_of_phi(l, func->params[block->first_param + i]);
    for (uint32_t i = block->first_inst, end = i + block->num_insts; i < end; i++)
        place_operands(l, i, func->insts[i].first_operand + b);
    for (uint32_t e = block->first_edge, end = e + block->num_edges; e < end; e++)
        if (func->blocks[func->edges[e].target].num_params)
            pass_arguments(l, block, e);
}

phial_ra_result ph_allocate_locally(const struct mach *m)
{
    const phial_ra_func *func = &m->func;
    struct local l = {.m = m, .func = func};
    ph_prepare_banks(m->arena, func->machine, l.banks);
    for (unsigned cls = 0; cls < NUM_CLASSES; cls++) {
        const phial_ra_class *regs = &func->machine->classes[cls];
        assert(regs->num_regs <= CLASS_SIZE && regs->spill_size == SLOT_SIZE);
        l.usable[cls] = (l.banks[cls].allocatable & ~regs->callee_saved) << cls * CLASS_SIZE;
    }
    l.locs = NEW(m->arena, phial_ra_loc, func->num_operands);
    l.moves = NEW(m->arena, struct move, func->num_params);
    for (size_t i = 0; func->num_params && i < COUNT_OF(l.temps); i++)
        l.temps[i] = new_slot(&l);
    VEC_RESERVE(m->arena, l.edits, func->num_insts + 8);
    find_last_uses(&l);

    for (uint32_t first = 0, end; first < func->num_blocks; first = end) {
        for (end = first + 1; continues_run(m, end);)
            end++;
        l.end_of_run = end_of_block(func, end - 1);
        for (uint32_t b = first; b < end; b++)
            place_block(&l, b);
        FOR_BITS (unit, l.held)
            vacate(&l, unit);
    }

    return (phial_ra_result){.locs = l.locs,
                             .edits = l.edits.at,
                             .splits = l.splits.at,
                             .edge_edits = l.edge_edits.at,
                             .num_edits = l.edits.count,
                             .num_splits = l.splits.count,
                             .num_edge_edits = l.edge_edits.count,
                             .frame_size = SLOT_SIZE * l.num_slots,
                             .frame_align = SLOT_SIZE};
}
