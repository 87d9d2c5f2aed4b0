/* What each kind of index counts. NONE is the index of nothing; but positions and uses count from
 * 1, and their 0 is a sentinel that saves the hottest loops a test. */
#ifndef PHIAL_REGALLOC_IDS_H
#define PHIAL_REGALLOC_IDS_H

#include <stdint.h>

/* In a phial_ra_func's arrays. */
typedef uint32_t value_id;
typedef uint32_t block_id;
typedef uint32_t inst_id;
typedef uint32_t operand_id;
typedef uint32_t edge_id;

/* A web goes by one of its values. */
typedef value_id web_id;

/* In a plan's slots. */
typedef uint32_t slot_id;

/* A point in the function: see job.h. */
typedef uint32_t position_id;

/* A link in a value's chain of uses: see liveness.h. */
typedef uint32_t use_id;

#endif
