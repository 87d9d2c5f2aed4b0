/* Getting the allocator's own account of a result. */
#ifndef PHIAL_EXPLAIN_REPLAY_H
#define PHIAL_EXPLAIN_REPLAY_H

#include <phial/regalloc.h>

struct liveness;
struct losses;

/* The losses behind `result`, in the job's arena, of the values that are assigned once and have a
 * place in memory. There are none unless `scan` makes just that result of the job. */
struct losses ph_replay_losses(const struct liveness *live, const phial_ra_result *result);

#endif
