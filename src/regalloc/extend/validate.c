/* Validation of what only an extended function may have. The rest of it is known to be valid. */
#include "regalloc/extend/extend.h"

struct extension_validator {
    struct phial_ra *ra;
    const phial_ra_func *func;
    uint64_t pinned[PHIAL_RA_MAX_CLASSES]; /* with the registers that overlap those */
    bool has_references;
    inst_id *last_def; /* by pinned value: the last instruction that assigns it, so far or of all */
};

#define REFUSE_AT(v, inst, ...) ph_fail(&(v)->ra->fault, PHIAL_ERR_INPUT, inst, __VA_ARGS__)

bool ph_ra_is_extended(const phial_ra_func *func)
{
    bool any = func->def_edges || func->edge_clobbers;
    for (value_id value = 0; value < func->num_values; value++)
        any |= (func->values[value].flags & EXTENDED_VALUE_FLAGS) != 0;
    for (inst_id i = 0; i < func->num_insts; i++) {
        const phial_ra_inst *inst = &func->insts[i];
        any |= (inst->flags & EXTENDED_INST_FLAGS) != 0;
        for (uint32_t k = 0; k < inst->num_operands; k++) {
            const phial_ra_operand *operands = func->operands + inst->first_operand;
            any |= operands[k].constraint > PHIAL_RA_STACK;
            if (operands[k].constraint == PHIAL_RA_TIED && operands[k].arg < inst->num_operands)
                any |= is_extended_tie(operands[k], operands[operands[k].arg]);
        }
    }
    return any;
}

/* ---- Values --------------------------------------------------------------------------------- */

static const char *pin_register(struct extension_validator *v, value_id value)
{
    unsigned c = v->func->values[value].cls;
    const phial_ra_class *cls = &v->func->machine->classes[c];
    uint32_t reg = v->func->anchors[value];
    if (reg >= cls->num_regs)
        return "is pinned to a register that does not exist";
    uint64_t own[PHIAL_RA_MAX_CLASSES] = {0};
    own[c] = bit(reg);
    for (unsigned other = 0; other < v->func->machine->num_classes; other++) {
        const phial_ra_class *rivals = &v->func->machine->classes[other];
        uint64_t touched = ph_regs_touched(v->func->machine, own, other);
        for (uint32_t i = 0; i < rivals->num_order; i++)
            if (touched & bit(rivals->order[i]))
                return "is pinned to a register that is in the allocation order";
        if (other == c && v->pinned[c] & bit(reg))
            return "is pinned to the register of another value";
        v->pinned[other] |= touched;
    }
    return NULL;
}

static const char *fault_of_value(struct extension_validator *v, value_id value)
{
    const phial_ra_func *func = v->func;
    unsigned flags = func->values[value].flags;
    v->has_references |= is_reference(func, value);
    if (!(flags & EXTENDED_VALUE_FLAGS) || flags == PHIAL_RA_REFERENCE)
        return NULL;
    if (flags != PHIAL_RA_INTERIOR && flags != PHIAL_RA_PINNED)
        return "may be only one of recomputable, a reference, interior and pinned";
    if (!func->anchors)
        return "needs an anchor, but the function has none";
    if (flags == PHIAL_RA_PINNED)
        return pin_register(v, value);
    value_id base = func->anchors[value];
    if (base >= func->num_values || func->values[base].flags != PHIAL_RA_REFERENCE)
        return "is interior, but its base is not a reference";
    return NULL;
}

static void validate_bases_and_params(struct extension_validator *v)
{
    const phial_ra_func *func = v->func;
    bool *is_assigned = NEW_ZEROED(&v->ra->scratch, bool, func->num_values);
    for (operand_id k = 0; k < func->num_operands; k++)
        is_assigned[func->operands[k].value] |= is_def(func->operands[k]);
    for (uint32_t p = 0; p < func->num_params; p++) {
        is_assigned[func->params[p]] = true;
        if (is_pinned(func, func->params[p]))
            REFUSE_AT(v, NONE, "%%%u is pinned, but is a block's parameter", func->params[p]);
    }
    for (value_id value = 0; value < func->num_values; value++)
        if (base_of(func, value) != NONE && !is_assigned[base_of(func, value)])
            REFUSE_AT(v, NONE, "%%%u is interior, but its base is never assigned", value);
}

/* ---- Instructions --------------------------------------------------------------------------- */

static const char *fault_of_pinned(const struct extension_validator *v, inst_id i, operand_id k)
{
    const phial_ra_func *func = v->func;
    const phial_ra_operand *operands = func->operands + func->insts[i].first_operand;
    phial_ra_operand operand = func->operands[k];
    if (!is_def(operand)) {
        bool lasts = operand.role == PHIAL_RA_LATE_USE || operand.constraint == PHIAL_RA_ANYWHERE;
        return lasts && v->last_def[operand.value] == i
                   ? "is pinned, and cannot outlast its own assignment"
                   : NULL;
    }
    if (operand.role != PHIAL_RA_DEF || edge_of_def(func, k))
        return "is pinned, and so can be neither early nor for one edge";
    if (operand.constraint == PHIAL_RA_TIED) {
        if (operands[operand.arg].value != operand.value)
            return "is pinned, but is tied to another value";
        operand = operands[operand.arg];
    }
    if (operand.constraint > PHIAL_RA_ANY &&
        (operand.constraint != PHIAL_RA_FIXED || operand.arg != func->anchors[operand.value]))
        return "is pinned, but asks to be defined somewhere else";
    return NULL;
}

static const char *fault_of_reference(const phial_ra_func *func, inst_id i,
                                      phial_ra_operand operand)
{
    const phial_ra_inst *inst = &func->insts[i];
    if (i == 0 && !is_def(operand))
        return "is a reference, which the first instruction cannot read";
    if (inst->flags & PHIAL_RA_SAFEPOINT && operand.role == PHIAL_RA_EARLY_DEF)
        return "is a reference, which a safepoint cannot define early";
    if (inst->flags & PHIAL_RA_ROOTS_IN_MEMORY && operand.role == PHIAL_RA_LATE_USE &&
        operand.constraint != PHIAL_RA_MEMORY && operand.constraint != PHIAL_RA_STACK &&
        operand.constraint != PHIAL_RA_ANYWHERE)
        return "is a late use of a reference, which must be in memory here";
    if (inst->flags & PHIAL_RA_COPY &&
        func->values[func->operands[inst->first_operand].value].flags & PHIAL_RA_RECOMPUTE)
        return "is a reference, which cannot be copied to a recomputable value";
    return NULL;
}

static const char *fault_of_early_tie(const phial_ra_func *func, const phial_ra_inst *inst,
                                      phial_ra_operand def)
{
    phial_ra_operand use = func->operands[inst->first_operand + def.arg];
    if (inst->flags & PHIAL_RA_COMMUTES)
        return "is early and tied, so its instruction cannot commute";
    if (use.constraint == PHIAL_RA_FIXED &&
        destroyed_by_set(func, inst->clobbers, func->values[use.value].cls) & bit(use.arg))
        return "is early, but is tied to a register that is clobbered";
    return NULL;
}

static bool is_fixed_to_a_pin(const struct extension_validator *v, phial_ra_operand operand)
{
    return operand.constraint == PHIAL_RA_FIXED &&
           v->pinned[v->func->values[operand.value].cls] & bit(operand.arg);
}

static const char *fault_of_operand(const struct extension_validator *v, block_id b, inst_id i,
                                    operand_id k)
{
    const phial_ra_func *func = v->func;
    phial_ra_operand operand = func->operands[k];
    phial_ra_value value = func->values[operand.value];
    if (operand.constraint == PHIAL_RA_ANYWHERE && is_def(operand))
        return "may be anywhere, but is not a use";
    if (operand.constraint == PHIAL_RA_ANYWHERE && func->insts[i].flags & PHIAL_RA_COMMUTES &&
        k == func->insts[i].first_operand + 2)
        return "may be anywhere, and so cannot commute";
    if (is_fixed_to_a_pin(v, operand) &&
        !(is_pinned(func, operand.value) && func->anchors[operand.value] == operand.arg))
        return "is fixed to the register of a pinned value";
    if (operand.constraint == PHIAL_RA_TIED && !is_pinned(func, operand.value) &&
        is_fixed_to_a_pin(v, func->operands[func->insts[i].first_operand + operand.arg]))
        return "is tied to the register of a pinned value";
    if (edge_of_def(func, k) &&
        (i != terminator_of(func, b) || edge_of_def(func, k) > func->blocks[b].num_edges))
        return "is for an edge that its instruction does not have";
    if (edge_of_def(func, k) && (operand.role != PHIAL_RA_DEF || value.flags & PHIAL_RA_RECOMPUTE))
        return "is for one edge, but is not a plain def, or is recomputable";

    const char *cause = NULL;
    if (is_pinned(func, operand.value))
        cause = fault_of_pinned(v, i, k);
    else if (is_reference(func, operand.value))
        cause = fault_of_reference(func, i, operand);
    if (!cause && operand.constraint == PHIAL_RA_TIED && operand.role == PHIAL_RA_EARLY_DEF)
        cause = fault_of_early_tie(func, &func->insts[i], operand);
    return cause;
}

static void validate_pins_survive(const struct extension_validator *v, inst_id i, uint32_t set)
{
    for (unsigned cls = 0; cls < v->func->machine->num_classes; cls++)
        if (clobbered_by_set(v->func, set, cls) & v->pinned[cls])
            REFUSE_AT(v, i, "instruction %u clobbers the register of a pinned value", i);
}

static void validate_extended_inst(struct extension_validator *v, block_id b, inst_id i)
{
    const phial_ra_func *func = v->func;
    const phial_ra_inst *inst = &func->insts[i];
    if (inst->flags & PHIAL_RA_SAFEPOINT && (i == 0 || inst->flags & PHIAL_RA_COPY))
        REFUSE_AT(v, i, "instruction %u is a safepoint, which the first or a copy cannot be", i);
    if ((inst->flags & EXTENDED_INST_FLAGS) == PHIAL_RA_ROOTS_IN_MEMORY)
        REFUSE_AT(v, i, "instruction %u wants its roots in memory, but is not a safepoint", i);
    validate_pins_survive(v, i, inst->clobbers);

    operand_id first = inst->first_operand, end = first + inst->num_operands;
    for (operand_id k = first; k < end; k++)
        if (is_def(func->operands[k]))
            v->last_def[func->operands[k].value] = i;
    for (operand_id k = first; k < end; k++) {
        const char *cause = fault_of_operand(v, b, i, k);
        if (cause)
            REFUSE_AT(v, i, "instruction %u: operand %u %s", i, k - first, cause);
    }
}

/* What is recomputed from a pinned value must come out the same everywhere. */
static void validate_recomputation(const struct extension_validator *v, inst_id i)
{
    const phial_ra_func *func = v->func;
    const phial_ra_operand *operands = func->operands + func->insts[i].first_operand;
    uint32_t def = NONE;
    for (uint32_t k = func->insts[i].num_operands; k-- > 0;)
        if (is_def(operands[k]) && func->values[operands[k].value].flags & PHIAL_RA_RECOMPUTE)
            def = k;
    for (uint32_t k = 0; def != NONE && k < func->insts[i].num_operands; k++) {
        if (!is_pinned(func, operands[k].value))
            continue;
        inst_id assigned = v->last_def[operands[k].value];
        if (def != 0 || is_def(operands[k]) || (assigned != 0 && assigned != NONE))
            REFUSE_AT(v, i,
                      "instruction %u: a recomputable def must be operand 0, and may be made only "
                      "from pinned values that just the first instruction assigns",
                      i);
    }
}

static void validate_extended_edges(const struct extension_validator *v, block_id b)
{
    const phial_ra_func *func = v->func;
    const phial_ra_block *block = &func->blocks[b];
    inst_id i = terminator_of(func, b);
    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++) {
        if (v->has_references && func->edges[e].target == 0)
            REFUSE_AT(v, i,
                      "instruction %u: edge %u goes to the entry of a function with "
                      "references",
                      i, e);
        uint32_t set = clobbers_of_edge(func, e);
        if (set > func->num_clobber_sets)
            REFUSE_AT(v, i, "instruction %u: edge %u names a clobber set that does not exist", i,
                      e);
        validate_pins_survive(v, i, set);
    }
}

void ph_ra_validate_extensions(struct phial_ra *ra, const phial_ra_func *func)
{
    struct extension_validator v = {
        .ra = ra, .func = func, .last_def = NEW_NONE(&ra->scratch, inst_id, func->num_values)};
    for (value_id value = 0; value < func->num_values; value++) {
        const char *cause = fault_of_value(&v, value);
        if (cause)
            REFUSE_AT(&v, NONE, "%%%u %s", value, cause);
    }
    validate_bases_and_params(&v);
    for (block_id b = 0; b < func->num_blocks; b++) {
        for (inst_id i = func->blocks[b].first_inst; i <= terminator_of(func, b); i++)
            validate_extended_inst(&v, b, i);
        validate_extended_edges(&v, b);
    }
    for (inst_id i = 0; i < func->num_insts; i++)
        if (func->insts[i].num_operands)
            validate_recomputation(&v, i);
}
