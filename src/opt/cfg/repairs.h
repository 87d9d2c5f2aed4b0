/* A budget for the phis that restoring SSA form will need, after edges have been moved. */
#ifndef PHIAL_OPT_CFG_REPAIRS_H
#define PHIAL_OPT_CFG_REPAIRS_H

#include "opt/cfg/duplicate.h"

/* Zeroed but for its first two fields, it is ready for use. Joins are dealt with by rank. */
struct repairs {
    uint32_t num_blocks; /* before any was copied */
    uint32_t *rank;      /* of each of those, in reverse postorder */

    uint64_t spent;
    VEC(struct copied_join) joins; /* whose variables are not yet in `dying` */
    uint32_t num_listed, num_dead; /* of the duplicator's variables */
    uint32_t passed;               /* the rank after that of the last join */
    uint32_t *last_use;            /* by block: the last rank at which one of its values is used */
    uint32_t *dying;               /* by rank: how many variables are last used there */
};

/* Pays for moving one more edge, or returns false. */
bool ph_afford_repair(struct repairs *repairs, const struct duplicator *d);

/* Says that `join` has been dealt with, and that any new variables are its values. */
void ph_pass_join(struct repairs *repairs, const struct duplicator *d, block_index join);

#endif
