/* Volatile and atomic accesses.
 *
 * They have opcodes of their own, which read, write and have an effect. So a pass that knows
 * nothing about them keeps each as it is, moves no access across one, and takes its address to have
 * got out. Only alias.c knows better: see orders_other_accesses(). */
#ifndef PHIAL_IR_ATOMIC_H
#define PHIAL_IR_ATOMIC_H

#include "ir/func.h"

/* In the `flags` of an instruction that SYNCS. All but the first are C11's orders. */
enum sync {
    SYNC_VOLATILE,
    SYNC_RELAXED,
    SYNC_ACQUIRE,
    SYNC_RELEASE,
    SYNC_ACQ_REL,
    SYNC_SEQ_CST,
    NUM_SYNCS
};

/* In args[2] of an OP_UPDATE. */
enum update {
    UPDATE_EXCHANGE,
    UPDATE_ADD,
    UPDATE_SUB,
    UPDATE_AND,
    UPDATE_OR,
    UPDATE_XOR,
    NUM_UPDATES
};

static inline bool acquires(unsigned sync)
{
    return sync == SYNC_ACQUIRE || sync == SYNC_ACQ_REL || sync == SYNC_SEQ_CST;
}

static inline bool releases(unsigned sync)
{
    return sync == SYNC_RELEASE || sync == SYNC_ACQ_REL || sync == SYNC_SEQ_CST;
}

/* Whether even plain accesses to other places must stay on their side of it. */
static inline bool orders_other_accesses(const struct inst *inst)
{
    return inst->op == OP_FENCE || acquires(inst->flags) || releases(inst->flags);
}

/* Why an instruction that SYNCS cannot be made so, or NULL. */
const char *ph_sync_problem(const struct inst *inst, enum sync sync);

#endif
