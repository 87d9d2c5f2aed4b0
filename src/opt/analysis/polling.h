/* Loads that may be polling a flag which another thread or a signal handler sets. */
#ifndef PHIAL_OPT_ANALYSIS_POLLING_H
#define PHIAL_OPT_ANALYSIS_POLLING_H

#include "opt/analysis/alias.h"

/* Marks the instructions of innermost loops that may decide whether those end. A marked load stays
 * in its loop unless it is private or read-only. */
bool *ph_find_polled(struct func *f, const struct aliases *aliases, struct arena *arena);

#endif
