/* Turning conditions round. */
#ifndef PHIAL_IR_CONDITION_H
#define PHIAL_IR_CONDITION_H

#include "ir/func.h"

/* The condition that holds of b and a when `condition` holds of a and b. */
static inline enum condition swap_condition(enum condition condition)
{
    static const uint8_t of_even[] = {
        [COND_EQ] = COND_EQ,          [COND_SLT] = COND_SGT, [COND_SLE] = COND_SGE,
        [COND_ULT] = COND_UGT,        [COND_ULE] = COND_UGE, [COND_FLT] = COND_FGT,
        [COND_FLE] = COND_FGE,        [COND_FGT] = COND_FLT, [COND_FGE] = COND_FLE,
        [COND_ORDERED] = COND_ORDERED};
    return of_even[condition & ~1u] ^ (condition & 1);
}

#endif
