/* What the steps ask about an extended function. */
#include "regalloc/extend/extend.h"
#include "regalloc/overlap/overlap.h"

uint64_t ph_regs_touched(const phial_ra_machine *machine, const uint64_t *regs, unsigned cls)
{
    if (!machine->overlaps)
        return regs[cls];
    uint64_t touched[PHIAL_RA_MAX_CLASSES];
    memcpy(touched, regs, machine->num_classes * sizeof *regs);
    ph_widen_masks(machine, touched);
    return touched[cls];
}

const bool *ph_find_temporaries(struct arena *arena, const phial_ra_func *func)
{
    bool *is_temporary = NEW(arena, bool, func->num_values);
    for (value_id value = 0; value < func->num_values; value++)
        is_temporary[value] = func->values[value].flags == 0;
    for (operand_id k = 0; k < func->num_operands; k++)
        is_temporary[func->operands[k].value] &= is_def(func->operands[k]);
    for (uint32_t arg = 0; arg < func->num_args; arg++)
        if (func->args[arg] != NONE)
            is_temporary[func->args[arg]] = false;
    return is_temporary;
}

bool ph_has_safepoint(const phial_ra_func *func)
{
    for (inst_id i = 0; i < func->num_insts; i++)
        if (func->insts[i].flags & PHIAL_RA_SAFEPOINT)
            return true;
    return false;
}

bool ph_has_early_def_and_clobbers(const phial_ra_func *func, inst_id i)
{
    if (i >= func->num_insts || !func->insts[i].clobbers)
        return false;
    for (uint32_t k = 0; k < func->insts[i].num_operands; k++)
        if (func->operands[func->insts[i].first_operand + k].role == PHIAL_RA_EARLY_DEF)
            return true;
    return false;
}
