/* Clobbers and callee-saved registers, across classes.
 *
 * A client names each once, in any class: a call clobbers eax, and ebx is saved. The allocators are
 * told that it also clobbers al and ah, and that bl costs a save too. What they then list as saved
 * is put back in the client's terms. */
#include "regalloc/overlap/overlap.h"

void ph_widen_masks(const phial_ra_machine *machine, uint64_t *masks)
{
    uint64_t units[PHIAL_RA_MAX_CLASSES] = {0};
    const phial_ra_overlap *overlaps = machine->overlaps;
    for (uint32_t cls = 0; cls < machine->num_classes; cls++)
        if (overlaps[cls].units)
            units[overlaps[cls].file] |= units_of_regs(overlaps[cls].units, masks[cls]);
    for (uint32_t cls = 0; cls < machine->num_classes; cls++) {
        uint64_t touched = overlaps[cls].units ? units[overlaps[cls].file] : 0;
        for (uint32_t reg = 0; touched && reg < machine->classes[cls].num_regs; reg++)
            masks[cls] |= (uint64_t)((overlaps[cls].units[reg] & touched) != 0) << reg;
    }
}

static const phial_ra_machine *widen_machine(struct arena *arena, const phial_ra_machine *given)
{
    phial_ra_machine *machine = NEW_COPY(arena, phial_ra_machine, given, 1);
    phial_ra_class *classes = NEW_COPY(arena, phial_ra_class, given->classes, given->num_classes);
    uint64_t callee_saved[PHIAL_RA_MAX_CLASSES] = {0};
    for (uint32_t cls = 0; cls < given->num_classes; cls++)
        callee_saved[cls] = classes[cls].callee_saved;
    ph_widen_masks(given, callee_saved);
    for (uint32_t cls = 0; cls < given->num_classes; cls++)
        classes[cls].callee_saved = callee_saved[cls];
    machine->classes = classes;
    return machine;
}

const phial_ra_func *ph_widen_func(struct arena *arena, const phial_ra_func *given)
{
    phial_ra_func *func = NEW_COPY(arena, phial_ra_func, given, 1);
    func->sizes = NULL;
    if (!given->machine->overlaps)
        return func;
    size_t width = given->machine->num_classes;
    uint64_t *sets = NEW_COPY(arena, uint64_t, given->clobbers, given->num_clobber_sets * width);
    for (uint32_t set = 0; set < given->num_clobber_sets; set++)
        ph_widen_masks(given->machine, sets + set * width);
    func->clobbers = sets;
    func->machine = widen_machine(arena, given->machine);
    return func;
}

static void mark_written_reg(uint64_t *written, phial_ra_loc loc)
{
    if (is_reg(loc))
        written[class_of_reg(loc)] |= reg_mask(loc);
}

static void find_written(const phial_ra_func *func, const phial_ra_result *result,
                         uint64_t *written)
{
    for (const phial_ra_inst *inst = func->insts; inst != func->insts + func->num_insts; inst++) {
        for (uint32_t cls = 0; inst->clobbers && cls < func->machine->num_classes; cls++)
            written[cls] |= clobbered_by(func, inst, cls);
        for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
            if (is_def(func->operands[k]) && !(inst->flags & PHIAL_RA_COPY))
                mark_written_reg(written, result->locs[k]);
    }
    for (uint32_t i = 0; i < result->num_edits; i++)
        mark_written_reg(written, result->edits[i].to);
    for (uint32_t i = 0; i < result->num_edge_edits; i++)
        mark_written_reg(written, result->edge_edits[i].to);
}

void ph_find_saved(const struct job *job, const phial_ra_func *given, phial_ra_result *result)
{
    const phial_ra_machine *machine = given->machine;
    uint64_t written[PHIAL_RA_MAX_CLASSES] = {0};
    find_written(given, result, written);
    ph_widen_masks(machine, written);
    for (uint32_t cls = 0; cls < machine->num_classes; cls++) {
        uint64_t saved = written[cls] & machine->classes[cls].callee_saved;
        double more = (double)count_bits(saved) - count_bits(result->saved[cls]);
        result->stats.cost += more * job->banks[cls].save_cost;
        result->stats.weighted_cost += more * job->banks[cls].save_cost;
        result->saved[cls] = saved;
    }
}
