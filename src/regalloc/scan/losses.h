/* A record of where and why `scan` takes values out of registers. It is kept only in a plan whose
 * `losses` is set, which changes no decision. */
#ifndef PHIAL_REGALLOC_SCAN_LOSSES_H
#define PHIAL_REGALLOC_SCAN_LOSSES_H

#include "regalloc/plan/plan.h"

enum loss_cause {
    LOST_TO_CLOBBER,  /* or to a fixed operand, or to a value that one of those displaces */
    LOST_TO_TIE,      /* a tied result overwrites it */
    LOST_TO_PRESSURE, /* the instruction wants the register for another value */
    LOST_AT_JOIN,     /* the next block's entry map leaves it out */
    LOST_AT_LOOP,     /* likewise, where that block heads a loop */
    LOST_AT_EXIT      /* the register is not relied on past the exit of a loop */
};

struct loss {
    value_id value;
    phial_ra_loc reg;
    inst_id inst; /* this or `edge` is NONE */
    edge_id edge;
    uint8_t cause; /* an enum loss_cause */
    bool is_dirty; /* the value may not have been stored yet, so this calls for a store */
};

struct losses {
    VEC(struct loss) list;
};

struct scan;

/* The current instruction is about to evict the value in `reg`. */
void ph_record_eviction(const struct scan *s, unsigned reg, phial_ra_reason reason);

/* Once a class's blocks have their maps: the values that each edge drops. */
void ph_record_edge_losses(const struct scan *s);

#endif
