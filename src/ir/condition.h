/* Turning conditions round. */
#ifndef PHIAL_IR_CONDITION_H
#define PHIAL_IR_CONDITION_H

#include "ir/func.h"

/* The condition that holds of b and a when `condition` holds of a and b. */
static inline enum condition swap_condition(enum condition condition)
{
    static const uint8_t of_pair[] = {COND_EQ,  COND_SGT, COND_SGE, COND_UGT, COND_UGE,
                                      COND_FGT, COND_FGE, COND_FLT, COND_FLE, COND_ORDERED};
    assert(condition / 2 < COUNT_OF(of_pair));
    return of_pair[condition / 2] ^ (condition & 1);
}

#endif
