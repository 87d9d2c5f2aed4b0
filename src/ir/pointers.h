/* Keeping pointers where a conservative collector finds them.
 *
 * A collector may run in any call, and frees each object into which no register and no word of the
 * stack points. The IL does not say which longs are pointers, nor which of them point outside their
 * object. So arithmetic on longs is not moved across a call, in either direction:
 *
 *     %t =l add %a, %i          Folding the last two lines into `load %t - 7600` would leave only
 *     %p =l sub %t, 7600        %t during the call, far beyond the array. Moving the first line up
 *     call $collect()           from below the call would do the same.
 *     %v =w loadw %p
 */
#ifndef PHIAL_IR_POINTERS_H
#define PHIAL_IR_POINTERS_H

#include "ir/promise.h"

/* Whether a collector can run while the function is active. */
static inline bool may_collect(const struct func *f)
{
    return !func_promises(f, PROMISE_NO_COLLECTOR) && may_call(f);
}

/* Whether a value may be a collector's only sign of an object. */
static inline bool may_be_root(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    if (inst->type != TYPE_L || op_is(inst->op, FLOATING) || inst->op == OP_SLOT)
        return false;
    if (inst->op == OP_ADD)
        return inst_at(f, inst->args[0])->op != OP_SLOT ||
               inst_at(f, inst->args[1])->op != OP_CONST;
    return inst->op != OP_CMP && (inst->op != OP_EXT || inst->sub == ACCESS_UW);
}

/* Whether a pure instruction is computed from such a value. */
static inline bool reads_root(const struct func *f, const struct inst *inst)
{
    for (unsigned i = 0; i < ph_ops[inst->op].operands; i++)
        if (may_be_root(f, inst->args[i]))
            return true;
    return false;
}

/* Whether a call may come between the instruction `r` and `user`, which it dominates. Takes
 * constant time, and so says yes of those that are far apart. */
bool ph_may_call_between(const struct func *f, ref r, ref user);

/* Whether `user` must go on using `r` itself, and not what `r` is computed from. */
static inline bool must_hold(const struct func *f, ref r, ref user)
{
    return may_collect(f) && may_be_root(f, r) && ph_may_call_between(f, r, user);
}

#endif
