/* What the targets share in selecting volatile and atomic accesses. */
#ifndef PHIAL_MACH_SELECT_ATOMIC_H
#define PHIAL_MACH_SELECT_ATOMIC_H

#include "ir/atomic.h"
#include "mach/select/select.h"

/* The value that the access being selected defines, even if nothing reads it. */
static inline value_id need_result(struct selector *s)
{
    return value_of(s, s->root);
}

/* Keeps the access that was added last from being merged with another, or passed by one. */
static inline void pin_access(struct selector *s)
{
    VEC_LAST(s->selected).is_pinned = true;
}

/* A fence that takes no instruction still keeps finishing from merging accesses across it. */
static inline void put_empty_fence(struct selector *s)
{
    ph_begin_insn(s, make_insn(M_NOTHING, 0))->is_pinned = true;
}

/* Gives the instruction that was added last one more operand, in any register. */
static inline void add_in_field(struct selector *s, enum field field, value_id value,
                                phial_ra_role role)
{
    link_operand(&VEC_LAST(s->selected), field, last_added(s)->num_operands);
    add_operand(s, phial_ra_make_operand(value, role, PHIAL_RA_REG, 0));
}

/* A loop that retries an update is one instruction to the allocator, so that nothing is spilled
 * inside it: a store there could cancel the reservation every time. It reads the old value at
 * FIELD_BASE into FIELD_MAIN, and then still needs its other operands. Its `cond` is the order, and
 * its `imm` the update. */
static inline void begin_retry_loop(struct selector *s, unsigned op, const struct inst *inst,
                                    value_id old, value_id address, value_id operand)
{
    struct insn *loop = ph_begin_insn(s, make_insn(op, access_size(inst->sub)));
    loop->cond = inst->flags;
    loop->imm = inst->op == OP_UPDATE ? inst->args[2] : 0;
    add_in_field(s, FIELD_MAIN, old, PHIAL_RA_EARLY_DEF);
    add_in_field(s, FIELD_BASE, address, PHIAL_RA_USE);
    add_in_field(s, FIELD_INDEX, operand, PHIAL_RA_USE);
}

#endif
