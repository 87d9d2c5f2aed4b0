#include "regalloc/names.h"

#include <stdio.h>

#include "base/buffer.h"

bool ph_ra_is_register(const phial_ra_machine *machine, phial_ra_loc loc)
{
    uint32_t cls = phial_ra_index_of(loc) / PHIAL_RA_MAX_REGS;
    return phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG && cls < machine->num_classes &&
           phial_ra_reg_of(loc) < machine->classes[cls].num_regs;
}

const char *ph_ra_reg_name(const phial_ra_machine *machine, phial_ra_loc reg,
                           struct short_name *spare)
{
    uint32_t cls = phial_ra_index_of(reg) / PHIAL_RA_MAX_REGS;
    const char *const *names = machine->classes[cls].reg_names;
    if (names && names[phial_ra_reg_of(reg)])
        return names[phial_ra_reg_of(reg)];
    spare->text[0] = (char)('a' + cls);
    *ph_write_unsigned(spare->text + 1, phial_ra_reg_of(reg)) = '\0';
    return spare->text;
}

struct short_name ph_ra_loc_name(const phial_ra_machine *machine, phial_ra_loc loc)
{
    struct short_name name, spare;
    unsigned index = phial_ra_index_of(loc), number = phial_ra_reg_of(loc);
    switch (phial_ra_kind_of(loc)) {
    case PHIAL_RA_LOC_REG:
        if (ph_ra_is_register(machine, loc))
            snprintf(name.text, sizeof name.text, "%s", ph_ra_reg_name(machine, loc, &spare));
        else
            snprintf(name.text, sizeof name.text, "register %u of class %u", number,
                     index / PHIAL_RA_MAX_REGS);
        break;
    case PHIAL_RA_LOC_SLOT:
        snprintf(name.text, sizeof name.text, "slot %u", index);
        break;
    case PHIAL_RA_LOC_STACK:
        snprintf(name.text, sizeof name.text, "stack location %u", index);
        break;
    case PHIAL_RA_LOC_CELL:
        snprintf(name.text, sizeof name.text, "cell %u of class %u", number,
                 index / PHIAL_RA_MAX_REGS);
        break;
    case PHIAL_RA_LOC_CONSTANT:
        snprintf(name.text, sizeof name.text, "the constant %%%u", index);
        break;
    default:
        snprintf(name.text, sizeof name.text, "%s", loc ? "an unknown location" : "nowhere");
        break;
    }
    return name;
}
