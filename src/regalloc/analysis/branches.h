/* Along which edges a terminator's def is needed, in time proportional to its uses. */
#ifndef PHIAL_REGALLOC_ANALYSIS_BRANCHES_H
#define PHIAL_REGALLOC_ANALYSIS_BRANCHES_H

#include "regalloc/analysis/liveness.h"

/* A branch is an edge that is the only way into its target. A zeroed finder is ready for use. */
struct branch_finder {
    uint32_t *branches;     /* each block's, where its edges start, in dominance order */
    uint32_t *num_branches; /* by block */
    uint32_t *taken_by;     /* by edge: the last value that was found to need it */
    index_vec edges;
};

/* Lists the edges along which `value`, which its block's terminator defines, may be read; not those
 * that only pass it as an argument. Ask once for a value. The list lasts until the next call. */
const index_vec *ph_edges_to_uses(struct branch_finder *finder, const struct liveness *live,
                                  value_id value);

#endif
