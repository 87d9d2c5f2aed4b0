/* Volatile and atomic accesses, and the promises of one access, as a front end makes them.
 *
 * It adds an ordinary access and then qualifies it. Each call that can refuse returns why, in words
 * that suit any front end, or else NULL. */
#ifndef PHIAL_IR_FRONT_ACCESS_H
#define PHIAL_IR_FRONT_ACCESS_H

#include "ir/atomic.h"
#include "ir/promise.h"

/* Makes a load or a store volatile or atomic, or gives another order to what is atomic. That is
 * already all that volatile asks. */
const char *ph_sync_access(struct inst *inst, enum sync sync);

/* For a load, a store or a blit. `promises` are among ACCESS_PROMISES. */
const char *ph_promise_access(struct inst *inst, unsigned promises);

/* These fill in a blank OP_UPDATE or OP_CAS. `access` is of an integer, and is not signed. */
static inline void init_update(struct inst *inst, enum update update, enum access access,
                               ref address, ref value)
{
    inst->sub = (uint8_t)access;
    inst->flags = SYNC_SEQ_CST;
    inst->args[0] = address;
    inst->args[1] = value;
    inst->args[2] = update;
}

static inline void init_cas(struct inst *inst, enum access access, ref address, ref expected,
                            ref desired)
{
    inst->sub = (uint8_t)access;
    inst->flags = SYNC_SEQ_CST;
    inst->args[0] = address;
    inst->args[1] = expected;
    inst->args[2] = desired;
}

#endif
