/* `local` at an instruction with clobbers or special operands.
 *
 * Method: most are calls, or have a few fixed registers, and leave the other operands plenty to
 * choose from; walk.c places those. For the rest every value goes home, the exact solver gives the
 * operands their registers, and the results go home in turn. */
#include "regalloc/analysis/constraints.h"
#include "regalloc/local/local.h"

static void note_clobbers(struct local *l, const phial_ra_inst *inst)
{
    const phial_ra_machine *machine = l->func->machine;
    l->clobber_set = inst->clobbers;
    l->clobbered = 0;
    for (unsigned cls = 0; cls < machine->num_classes; cls++) {
        uint64_t regs = clobbered_by(l->func, inst, cls);
        l->clobbered |= (regs & low_bits(l->share)) << l->classes[cls].first_unit;
        l->result->saved[cls] |= regs & machine->classes[cls].callee_saved;
    }
}

/* Whether the operands that are not fixed find registers, whichever those before them take. */
static bool leaves_enough_units(const struct local *l, const struct site *site)
{
    const phial_ra_inst *inst = &l->insts[site->inst];
    const phial_ra_operand *operands = l->operands + inst->first_operand;
    uint64_t open = l->usable & ~site->fixed;
    for (uint32_t k = 0; k < inst->num_operands; k++) {
        if (operands[k].constraint == PHIAL_RA_TIED &&
            (operands[operands[k].arg].constraint == PHIAL_RA_FIXED ||
             inst->flags & PHIAL_RA_COMMUTES))
            return false;
        if (is_def(operands[k]) && operands[k].constraint != PHIAL_RA_FIXED)
            open &= ~site->written;
    }
    for (uint32_t k = 0; k < inst->num_operands; k++) {
        if (operands[k].constraint == PHIAL_RA_FIXED || operands[k].constraint == PHIAL_RA_STACK)
            continue;
        uint64_t own = open & l->classes[l->values[operands[k].value].cls].usable;
        if (!own)
            return false;
        open &= ~bit(lowest_bit(own));
    }
    return true;
}

bool ph_local_find_taken(struct local *l, struct site *site)
{
    const phial_ra_inst *inst = &l->insts[site->inst];
    if (inst->clobbers && inst->clobbers != l->clobber_set)
        note_clobbers(l, inst);
    uint64_t clobbered = inst->clobbers ? l->clobbered : 0, before = 0, after = 0;
    const operand_id *special = l->next_special, *first = special;
    for (operand_id end = inst->first_operand + inst->num_operands; *special < end; special++) {
        phial_ra_operand operand = l->operands[*special];
        if (UNLIKELY(operand.constraint != PHIAL_RA_FIXED || operand.arg >= l->share)) {
            if (operand.constraint == PHIAL_RA_STACK && l->has_incoming)
                continue;
            return false;
        }
        uint64_t unit = bit(l->values[operand.value].first_unit + operand.arg);
        if (LIKELY(operand.role == PHIAL_RA_USE && !(before & unit))) {
            before |= unit;
        } else if (operand.role == PHIAL_RA_DEF && !(after & unit)) {
            after |= unit;
        } else if (operand.role == PHIAL_RA_EARLY_DEF && !((before | after | clobbered) & unit)) {
            before |= unit;
            after |= unit;
        } else {
            return false;
        }
    }
    l->next_special = special;
    site->fixed = before | after;
    site->written = clobbered | after;
    l->may_write_callee_saved |= (site->fixed & l->callee_saved) != 0;
    return special - first == inst->num_operands ||
           (!(inst->flags & PHIAL_RA_COPY) && leaves_enough_units(l, site));
}

void ph_local_verify(const struct local *l, inst_id inst, unsigned cls)
{
    struct arena_mark mark = arena_mark(l->arena);
    ph_solve_constraints(l->job, inst, cls,
                         NEW(l->arena, phial_ra_loc, l->insts[inst].num_operands));
    ph_arena_release(l->arena, mark);
}

/* ---- With every value at home --------------------------------------------------------------- */

/* In place of a `unit`, while the uses are brought: the instruction assigns the value again. */
enum { UNIT_TO_COME = NO_UNIT + 1 };

static void mark_defs(struct local *l, const phial_ra_inst *inst, uint16_t unit)
{
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
        if (is_def(l->operands[k]))
            l->values[l->operands[k].value].unit = unit;
}

/* The memory in which an operand that needs no register is read or written. */
static phial_ra_loc memory_for(struct local *l, phial_ra_operand operand)
{
    struct local_value *value = &l->values[operand.value];
    if (operand.constraint == PHIAL_RA_STACK)
        return phial_ra_make_loc(PHIAL_RA_LOC_STACK, operand.arg);
    bool home_is_overwritten = !is_def(operand) && value->unit == UNIT_TO_COME;
    return is_constant_loc(value->home) || home_is_overwritten ? new_slot_for(l, value)
                                                               : local_home(l, value);
}

static void bring_local_uses(struct local *l, inst_id i, unsigned cls)
{
    const phial_ra_inst *inst = &l->insts[i];
    ph_solve_constraints(l->job, i, cls, l->locs + inst->first_operand);
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
        phial_ra_operand operand = l->operands[k];
        struct local_value *value = &l->values[operand.value];
        if (value->cls != cls)
            continue;
        if (!l->locs[k])
            l->locs[k] = memory_for(l, operand);
        if (!is_def(operand))
            VEC_PUSH(l->arena, l->moves,
                     (struct move){local_home(l, value), l->locs[k], operand.value,
                                   PHIAL_RA_FOR_OPERAND});
    }
    resolve_local_moves(l, local_edit_before(l, i, cls), UINT64_MAX, &l->edits);
}

static void queue_local_results(struct local *l, inst_id i, position_id first, unsigned cls)
{
    const phial_ra_inst *inst = &l->insts[i];
    for (uint32_t k = 0; k < inst->num_operands; k++) {
        phial_ra_operand operand = l->operands[inst->first_operand + k];
        phial_ra_loc loc = l->locs[inst->first_operand + k];
        struct local_value *value = &l->values[operand.value];
        bool is_unread = !value->home && value->last == first + k;
        if (value->cls != cls || !is_def(operand) || is_unread || is_constant_loc(value->home))
            continue;
        if (operand.constraint == PHIAL_RA_STACK && l->has_incoming)
            value->home = loc;
        else
            VEC_PUSH(
                l->arena, l->moves,
                (struct move){loc, local_home(l, value), operand.value, PHIAL_RA_FOR_PRESSURE});
    }
}

static void copy_between_homes(struct local *l, inst_id i)
{
    operand_id def = l->insts[i].first_operand;
    value_id source = l->operands[def + 1].value;
    struct local_value *to = &l->values[l->operands[def].value];
    l->locs[def] = l->locs[def + 1] = 0;
    if (is_constant_loc(to->home))
        return;
    phial_ra_loc from = local_home(l, &l->values[source]);
    VEC_PUSH(l->arena, l->moves, (struct move){from, local_home(l, to), source, PHIAL_RA_FOR_COPY});
    resolve_local_moves(l, local_edit_before(l, i, to->cls), UINT64_MAX, &l->edits);
}

void ph_local_constrained(struct local *l, inst_id i, position_id first, bool ends_block)
{
    const phial_ra_inst *inst = &l->insts[i];
    unsigned num_classes = l->func->machine->num_classes;
    while (*l->next_special < inst->first_operand + inst->num_operands)
        l->next_special++;
    note_clobbers(l, inst);
    l->may_write_callee_saved = true;
    FOR_BITS (unit, l->held)
        evict_unit(l, i, unit, PHIAL_RA_FOR_CLOBBER);
    if (inst->flags & PHIAL_RA_COPY) {
        copy_between_homes(l, i);
        return;
    }

    mark_defs(l, inst, UNIT_TO_COME);
    for (unsigned cls = 0; cls < num_classes; cls++)
        bring_local_uses(l, i, cls);
    mark_defs(l, inst, NO_UNIT);
    for (unsigned cls = 0; cls < num_classes; cls++) {
        queue_local_results(l, i, first, cls);
        if (ends_block)
            resolve_local_moves(l, (phial_ra_edit){.inst = NONE, .cls = (uint8_t)cls}, UINT64_MAX,
                                &l->results);
        else if (l->moves.count) /* else there may be no next instruction */
            resolve_local_moves(l, local_edit_before(l, i + 1, cls), UINT64_MAX, &l->edits);
    }
}
