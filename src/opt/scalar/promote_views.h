/* What promotion does for the variables of the source: those in promoted slots go into views. */
#ifndef PHIAL_OPT_SCALAR_PROMOTE_VIEWS_H
#define PHIAL_OPT_SCALAR_PROMOTE_VIEWS_H

#include "ir/debug/views.h"
#include "opt/scalar/slices.h"

/* `assignments` are the stores and the phis, each with its slice for a cell. Those of slices that
 * hold no variable are taken out. */
void ph_promote_views(struct func *f, const struct sliced_slots *split,
                      cell_assignments *assignments, struct arena *scratch);

#endif
