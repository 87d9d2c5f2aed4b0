/* Conventional SSA: webs of phi-related values that never interfere.
 *
 * The members of a web can share one home, so that the phis between them cost nothing. They get one
 * register preference and one spill slot. A phi input outside its phi's web is isolated: it takes a
 * copy on its edge. */
#ifndef PHIAL_REGALLOC_ANALYSIS_WEBS_H
#define PHIAL_REGALLOC_ANALYSIS_WEBS_H

#include "regalloc/analysis/liveness.h"

/* Two values that would gain `weight` from being in one web. */
struct affinity {
    value_id a, b;
    float weight;
};

/* The weight of an affinity between values that are known not to interfere, and must be joined. */
#define AFFINITY_BINDING 1e30F

/* Returns each value's web, named by one of its members. The heaviest affinities are met first.
 * `contents`, if not NULL, gives two values one number if they are equal and so never interfere. */
web_id *ph_join_webs(const struct liveness *live, const uint32_t *contents,
                     const struct affinity *affinities, uint32_t count);

/* Lists the affinities of phis, `a`, for their inputs, `b`, weighted by their edges. Constants,
 * recomputable values and the LIVE_APART, such as stack parameters, have none and stay alone. */
const struct affinity *ph_phi_affinities(const struct liveness *live, uint32_t *num_affinities);

#endif
