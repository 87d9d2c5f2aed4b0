/* Legalising: the arithmetic that a target lacks, in terms of what it has. */
#ifndef PHIAL_OPT_SCALAR_LEGALISE_H
#define PHIAL_OPT_SCALAR_LEGALISE_H

#include "ir/func.h"

/* Runs at every level, just before selection. `features` are those of ir/features.h. Returns false
 * at once if the function has only QBE's arithmetic. */
bool ph_legalise(struct func *f, unsigned features);

#endif
