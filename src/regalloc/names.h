/* What registers and other locations are called, in messages and in the text format. */
#ifndef PHIAL_REGALLOC_NAMES_H
#define PHIAL_REGALLOC_NAMES_H

#include <phial/regalloc.h>

#include "base/base.h"

struct short_name {
    char text[48];
};

/* Whether `loc` is one of the machine's registers. */
bool ph_ra_is_register(const phial_ra_machine *machine, phial_ra_loc loc);

/* The name that the machine gives a register. Without one, those of class 0 are a0, a1, ..., those
 * of class 1 are b0, b1, ..., and so on; such a name is made in `*spare`. */
const char *ph_ra_reg_name(const phial_ra_machine *machine, phial_ra_loc reg,
                           struct short_name *spare);

/* For messages: "rax", "slot 16", "cell 2", ... Any `loc` is accepted. */
struct short_name ph_ra_loc_name(const phial_ra_machine *machine, phial_ra_loc loc);

#endif
