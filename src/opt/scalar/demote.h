/* Keeping in memory the variables whose phis would outgrow the function. */
#ifndef PHIAL_OPT_SCALAR_DEMOTE_H
#define PHIAL_OPT_SCALAR_DEMOTE_H

#include "graph/ssa.h"
#include "ir/func.h"

/* Gives each variable that `form` loads a slot that is never promoted. The values in `form` have
 * been made refs. That of a load is a stand-in of the variable's type, in no block, whose `prev` is
 * the instruction that it is to follow. */
void ph_demote_variables(struct func *f, struct arena *scratch, const struct ssa_form *form);

#endif
