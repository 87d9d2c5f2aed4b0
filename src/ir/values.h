/* Replacing, counting and removing values, without lists of uses.
 *
 * A value that is replaced leaves its block and forwards to its replacement. Its users still name
 * it until they are resolved, so a pass that replaces values resolves what it reads, and ends with
 * ph_resolve_all() or ph_sweep(). Between passes nothing forwards. */
#ifndef PHIAL_IR_VALUES_H
#define PHIAL_IR_VALUES_H

#include "ir/func.h"

/* Makes `by`, which dominates the uses of `r`, stand for it. FOR_INSTS and FOR_PHIS can go on. */
static inline void replace_value(struct func *f, ref r, ref by)
{
    ph_inst_unlink(f, r);
    inst_at(f, r)->op = OP_COPY;
    inst_at(f, r)->args[0] = by;
}

/* The same, but `r` stays where it is, so the function is valid at once. `r` is not a phi. */
static inline void become_copy(struct func *f, ref r, ref of)
{
    struct inst *inst = inst_at(f, r);
    inst->op = OP_COPY;
    inst->sub = inst->from = 0;
    inst->args[0] = of;
    inst->args[1] = inst->args[2] = 0;
}

/* What stands for the copy `r`. Shortens the chain that leads there. */
ref ph_follow_copies(const struct func *f, ref r);

static inline ref resolve(const struct func *f, ref r)
{
    return UNLIKELY(inst_at(f, r)->op == OP_COPY) ? ph_follow_copies(f, r) : r;
}

/* The operands of an instruction that has at most two, with 0 for those that it lacks; otherwise
 * both are 0. The next opcode is hard to predict, so a walk that needs no more than this is much
 * faster without a branch on it. */
struct operand_pair {
    ref a, b;
    bool is_all;
};

static inline struct operand_pair first_operands(const struct inst *inst)
{
    struct operand_masks masks = ph_operand_masks[inst->op];
    return (struct operand_pair){inst->args[0] & masks.first, inst->args[1] & masks.second,
                                 ph_ops[inst->op].operands <= 2};
}

static inline bool are_all_resolved(const struct func *f, struct operand_pair pair)
{
    return pair.is_all && inst_at(f, pair.a)->op != OP_COPY && inst_at(f, pair.b)->op != OP_COPY;
}

static inline void resolve_operands(const struct func *f, struct inst *inst)
{
    if (!are_all_resolved(f, first_operands(inst)))
        FOR_OPERANDS (operand, f, inst)
            *operand = resolve(f, *operand);
}

/* A place between two instructions, from which a walk can go on to what is inserted there. */
struct cursor {
    block_index block;
    ref prev;
};

static inline struct cursor cursor_before(const struct func *f, ref r)
{
    return (struct cursor){inst_at(f, r)->block, inst_at(f, r)->prev};
}

static inline ref cursor_next(const struct func *f, struct cursor cursor)
{
    return cursor.prev ? inst_at(f, cursor.prev)->next : block_at(f, cursor.block)->first;
}

/* Where a slot can go, to be ahead of all its uses. */
static inline ref first_after_params(const struct func *f)
{
    ref r = block_at(f, 0)->first;
    while (inst_at(f, r)->op == OP_PARAM)
        r = inst_at(f, r)->next;
    return r;
}

/* Resolves every operand in the function. */
void ph_resolve_all(struct func *f);

/* The same, and removes every instruction that no effect depends on, dead cycles included. */
void ph_sweep(struct func *f, struct arena *scratch);

/* How many operands name each instruction. */
uint32_t *ph_count_uses(const struct func *f, struct arena *arena);

#endif
