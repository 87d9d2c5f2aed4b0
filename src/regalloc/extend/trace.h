/* What lives through each safepoint, and through each edge's clobbers. */
#ifndef PHIAL_REGALLOC_EXTEND_TRACE_H
#define PHIAL_REGALLOC_EXTEND_TRACE_H

#include "regalloc/extend/extend.h"

/* `value` is in `loc` at a site, and will be read from there. */
struct survivor {
    gap_id site; /* a safepoint; or an edge that clobbers `loc` */
    phial_ra_loc loc;
    value_id value;
};

/* In no order. One place may come several times, as values that are copies of each other. */
typedef VEC(struct survivor) survivor_vec;

/* Of a safepoint's survivors, only the references are listed. Before allocation, `allocated` is
 * NULL and every `loc` is 0. */
survivor_vec ph_trace_survivors(const struct job *job, const struct extended_result *allocated);

#endif
