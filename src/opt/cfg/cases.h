/* Lowering the switches that a front end states. It is no pass, since every level needs it. */
#ifndef PHIAL_OPT_CFG_CASES_H
#define PHIAL_OPT_CFG_CASES_H

#include "ir/func.h"

/* Replaces each OP_CASES with comparisons, bit tests and jump tables. It comes after any profile
 * has been applied, and leaves `scratch` as it found it. */
void ph_lower_cases(struct func *f, struct arena *scratch);

#endif
