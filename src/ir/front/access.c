#include "ir/front/access.h"

#define TAKES_NO_PROMISE "a volatile or atomic access cannot make a promise"

const char *ph_sync_access(struct inst *inst, enum sync sync)
{
    if (inst->op == OP_LOAD || inst->op == OP_STORE) {
        if (inst->flags)
            return TAKES_NO_PROMISE;
        inst->op = inst->op == OP_LOAD ? OP_SYNC_LOAD : OP_SYNC_STORE;
        inst->flags = SYNC_VOLATILE;
    } else if (sync == SYNC_VOLATILE && op_is(inst->op, SYNCS) && inst->op != OP_FENCE) {
        return NULL;
    }
    if (sync != SYNC_VOLATILE && !op_is(inst->op, SYNCS))
        return "only a load, a store, an atomic update or a fence can have an order";
    const char *problem = ph_sync_problem(inst, sync);
    if (!problem)
        inst->flags = (uint8_t)sync;
    return problem;
}

const char *ph_promise_access(struct inst *inst, unsigned promises)
{
    assert(!(promises & ~ACCESS_PROMISES));
    if (op_is(inst->op, SYNCS))
        return TAKES_NO_PROMISE;
    if (!is_ordinary_access(inst))
        return "only a load, a store or a blit can make a promise";
    inst->flags |= promises;
    return NULL;
}
