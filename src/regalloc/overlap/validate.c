/* Validation of what a machine says of overlaps, and a function of its values' sizes. */
#include "base/bits.h"
#include "regalloc/context.h"

static void validate_units(struct phial_ra *ra, phial_ra_overlap overlap, uint32_t num_regs,
                           uint32_t cls)
{
    if (overlap.file >= PHIAL_RA_MAX_CLASSES)
        ph_fail(&ra->fault, PHIAL_ERR_INPUT, NONE, "class %u is in file %u, not 0 to 7", cls,
                overlap.file);
    for (uint32_t reg = 0; reg < num_regs; reg++)
        if (!overlap.units[reg])
            ph_fail(&ra->fault, PHIAL_ERR_INPUT, NONE, "register %u of class %u has no unit", reg,
                    cls);
}

void ph_ra_validate_overlaps(struct phial_ra *ra, const phial_ra_machine *machine)
{
    for (uint32_t cls = 0; cls < machine->num_classes; cls++)
        if (machine->overlaps[cls].units)
            validate_units(ra, machine->overlaps[cls], machine->classes[cls].num_regs, cls);
}

static uint32_t stated_size(const phial_ra_func *func, value_id value)
{
    uint32_t size = func->sizes[value].size;
    return size ? size : func->machine->classes[func->values[value].cls].spill_size;
}

static void validate_size(struct phial_ra *ra, const phial_ra_func *func, value_id value)
{
    phial_ra_size own = func->sizes[value];
    unsigned cls = func->values[value].cls, most = func->machine->classes[cls].spill_size;
    if (own.size > most)
        ph_fail(
            &ra->fault, PHIAL_ERR_INPUT, NONE,
            "%%%u has %u bytes, and a register of class %u holds only %u: it needs a wider class",
            value, own.size, cls, most);
    if (own.align > PHIAL_RA_MAX_SPILL_SIZE || own.align & (own.align - 1))
        ph_fail(&ra->fault, PHIAL_ERR_INPUT, NONE,
                "the alignment of %%%u is %u, not a power of two up to 256", value, own.align);
}

static void validate_same_size(struct phial_ra *ra, const phial_ra_func *func, inst_id inst,
                               value_id to, value_id from)
{
    if (from != NONE && stated_size(func, from) != stated_size(func, to))
        ph_fail(&ra->fault, PHIAL_ERR_INPUT, inst,
                "instruction %u gives %%%u, which has %u bytes, to %%%u, which has %u", inst, from,
                stated_size(func, from), to, stated_size(func, to));
}

static void validate_arg_sizes(struct phial_ra *ra, const phial_ra_func *func,
                               const phial_ra_block *block)
{
    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++) {
        const phial_ra_block *target = &func->blocks[func->edges[e].target];
        for (uint32_t p = 0; p < target->num_params; p++)
            validate_same_size(ra, func, block->first_inst + block->num_insts - 1,
                               func->params[target->first_param + p],
                               func->args[func->edges[e].first_arg + p]);
    }
}

void ph_ra_validate_value_sizes(struct phial_ra *ra, const phial_ra_func *func)
{
    for (value_id value = 0; value < func->num_values; value++)
        validate_size(ra, func, value);
    for (inst_id i = 0; i < func->num_insts; i++) {
        operand_id first = func->insts[i].first_operand;
        if (func->insts[i].flags & PHIAL_RA_COPY)
            validate_same_size(ra, func, i, func->operands[first].value,
                               func->operands[first + 1].value);
    }
    for (block_id b = 0; b < func->num_blocks; b++)
        validate_arg_sizes(ra, func, &func->blocks[b]);
}
