/* Patterns that several targets fold. Matching asks for no value, and adds no instruction. */
#ifndef PHIAL_MACH_SELECT_MATCH_H
#define PHIAL_MACH_SELECT_MATCH_H

#include "mach/select/selector.h"

/* Whether folding `r` here would not make its work run more often. */
static inline bool is_in_same_loop(const struct selector *s, ref r)
{
    const uint32_t *loop_of = s->m->flow->loop_of;
    return s->insts[r].block == s->block || loop_of[s->insts[r].block] == loop_of[s->block];
}

/* `r`, if it is an `op` that would vanish by being folded into its only user; or NULL. */
static inline const struct inst *match_sole(const struct selector *s, ref r, enum op op)
{
    bool matches = s->insts[r].op == op && s->usage[r].count == 1 && !s->usage[r].value &&
                   is_in_same_loop(s, r) && may_postpone(s, r);
    return matches ? &s->insts[r] : NULL;
}

/* The same for a load, which must also read the same from here, and keep its order. What lies
 * between it and the root must be folded here and nowhere else. */
static inline const struct inst *match_load(const struct selector *s, ref r)
{
    const struct usage *usage = &s->usage[r], *here = &s->usage[s->root];
    bool matches = s->insts[r].op == OP_LOAD && usage->count == 1 && !usage->value &&
                   usage->epoch == here->epoch &&
                   (usage->traps == here->traps || is_plain_memory(s, &s->insts[r]));
    return matches ? &s->insts[r] : NULL;
}

/* `r`, if it is a comparison that is better made again here than kept as 0 or 1; or NULL. */
const struct inst *ph_match_compare(const struct selector *s, ref r);

/* base + (index << shift) + offset, where the index may be 0. */
struct sum {
    ref base, index;
    unsigned shift;
    int64_t offset;
};

/* Moves the constants that are added to `sum->base` into its offset, while that fits `bits` signed
 * bits. `type` is that at which the sum is read. */
void ph_peel_offset(const struct selector *s, struct sum *sum, enum type type, unsigned bits);

/* Splits `sum->base` into a base and an index, if it is an addition that is worth folding. A left
 * shift of the index is folded too if its count is in the mask `shifts`. Returns whether it did. */
bool ph_split_index(const struct selector *s, struct sum *sum, unsigned shifts);

/* What is left of a shift's count without the operations that keep its low `bits`. */
ref ph_strip_count(const struct selector *s, ref count, int64_t bits);

/* While a terminator is being selected: the instruction just before it, if there is one, that adds
 * a constant to the phi `r` and is needed. To use `r` after that would take a copy. */
ref ph_find_step(const struct selector *s, ref r);

/* Whether the right operand is a constant, or the left if they may trade places. */
static inline bool split_constant(const struct selector *s, const struct inst *inst, ref *other,
                                  int64_t *n)
{
    *other = inst->args[0];
    if (match_const(s, inst->args[1], inst->type, n))
        return true;
    *other = inst->args[1];
    return op_is(inst->op, COMMUTES) && match_const(s, inst->args[0], inst->type, n);
}

#endif
