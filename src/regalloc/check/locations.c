/* The form of one location. Each check returns why it is wrong, or NULL. */
#include "base/bits.h"
#include "regalloc/check/check.h"

static const char *check_slot(const phial_ra_result *result, const phial_ra_class *cls,
                              struct check_access access, uint32_t offset)
{
    uint32_t align = access.align;
    if (align == 0)
        for (align = 1; align < access.size && align != cls->spill_align;)
            align *= 2;
    if (offset + access.size > result->frame_size)
        return "the slot ends beyond the frame";
    if (offset % align != 0)
        return "the slot is misaligned";
    if (!is_power_of_two(result->frame_align) || result->frame_align < align)
        return "the frame is not aligned enough for the slot";
    return NULL;
}

const char *ph_check_location(const struct checker *checker, phial_ra_loc loc,
                              struct check_access access)
{
    unsigned cls = access.cls;
    const phial_ra_class *class = &checker->machine->classes[cls];
    uint32_t index = phial_ra_index_of(loc);
    switch (phial_ra_kind_of(loc)) {
    case PHIAL_RA_LOC_REG:
        if (index / PHIAL_RA_MAX_REGS != cls || phial_ra_reg_of(loc) >= class->num_regs)
            return "its class has no such register";
        return NULL;
    case PHIAL_RA_LOC_CELL:
        if (index / PHIAL_RA_MAX_REGS != cls || phial_ra_reg_of(loc) >= class->num_cells)
            return "its class has no such cell";
        return NULL;
    case PHIAL_RA_LOC_SLOT:
        return check_slot(checker->result, class, access, index);
    case PHIAL_RA_LOC_STACK:
        return index > UINT16_MAX ? "no operand can name that stack location" : NULL;
    default:
        return "that is neither a register nor memory";
    }
}

const char *ph_check_recomputation(const struct checker *checker, phial_ra_loc constant,
                                   unsigned cls, bool flags_live)
{
    uint32_t index = phial_ra_index_of(constant);
    if (index >= checker->func->num_values)
        return "there is no such value";
    phial_ra_value value = checker->func->values[index];
    if (!(value.flags & PHIAL_RA_RECOMPUTE) && !is_reference(checker->func, index))
        return "the value cannot be recomputed";
    if (value.cls != cls)
        return "the value is of another class";
    if (flags_live && value.flags & PHIAL_RA_CLOBBERS_FLAGS)
        return "recomputing the value clobbers the flags, which are live";
    return NULL;
}

const char *ph_check_whereabouts(const struct checker *checker, phial_ra_loc loc, value_id value)
{
    unsigned cls = checker->func->values[value].cls;
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_CONSTANT)
        return ph_check_recomputation(checker, loc, cls, false);
    /* It may be found in the slot of a value that it copies, which asks for less alignment. */
    struct check_access access = check_access_of(checker, cls, value);
    access.align = 1;
    return ph_check_location(checker, loc, access);
}
