/* The source's variables in finished code. */
#ifndef PHIAL_MACH_EMIT_VARIABLES_H
#define PHIAL_MACH_EMIT_VARIABLES_H

#include "ir/debug/variables.h"
#include "mach/mach.h"
#include "obj/variables.h"

/* What a finished instruction can be trusted to stand for. */
struct sighting {
    dbgloc_index location; /* or 0 */
    bool doubts_memory;
};

struct variable_finder;

/* Gives the piece a table, and finds where each variable is. `sightings` are by instruction. */
struct variable_finder *ph_find_variables(struct mach *m, const struct sighting *sightings,
                                          struct piece *piece);

/* Adds a variable to the table, as the inlined call at the location `call`, or 0, has it. */
void ph_add_variable(struct variable_finder *finder, dbgloc_index call, home_index home,
                     scope_index scope);

/* After those: by instruction, and for the end, whether the piece needs a point before it. */
const bool *ph_choose_points(struct variable_finder *finder);

#endif
