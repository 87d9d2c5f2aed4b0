/* What a run comes to once its function is valid and plain. */
#ifndef PHIAL_REGALLOC_ALLOCATE_H
#define PHIAL_REGALLOC_ALLOCATE_H

#include "regalloc/context.h"

phial_ra_result *ph_allocate_plain(phial_ra *ra, const phial_ra_func *func,
                                   const phial_ra_options *options);

/* The choice that `best` makes. `colored` is NULL if the graph was too large. */
phial_ra_result *ph_keep_cheaper(phial_ra_result *colored, phial_ra_result *scanned,
                                 const phial_ra_options *options);

#endif
