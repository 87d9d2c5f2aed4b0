/* Shortening the critical path through chains of one operation. */
#ifndef PHIAL_MACH_SELECT_BALANCE_H
#define PHIAL_MACH_SELECT_BALANCE_H

#include "mach/select/selector.h"

/* Regroups the chains of associative operations in these blocks. */
void ph_balance_chains(struct selector *s, const index_vec *blocks);

static inline bool is_associative(const struct inst *inst)
{
    return op_is(inst->op, ASSOCIATES) && !is_float(inst->type);
}

#endif
