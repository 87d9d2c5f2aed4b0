/* How often each block runs. */
#ifndef PHIAL_OPT_ANALYSIS_FREQUENCY_H
#define PHIAL_OPT_ANALYSIS_FREQUENCY_H

#include "ir/func.h"

/* Sets each reachable block's `frequency` from the branches' weights and the shape of the
 * code. The entry's is 1, and all are positive and finite. `scratch` is left as it was found. */
void ph_estimate_frequencies(struct func *f, struct arena *scratch);

#endif
