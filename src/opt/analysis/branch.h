/* What a branch tests, and what is known about it on one way in. */
#ifndef PHIAL_OPT_ANALYSIS_BRANCH_H
#define PHIAL_OPT_ANALYSIS_BRANCH_H

#include "base/bits.h"
#include "ir/edit.h"

/* A comparison of `left` with `right`, or with the number `bound` if `right` is 0. */
struct test {
    ref left, right;
    uint64_t bound;
    uint8_t condition, type;
};

/* The `span` + 1 numbers from `low` up, wrapping round at the end of their type. */
struct range {
    uint64_t low, span;
};

static inline bool range_has(struct range range, uint64_t n, uint64_t mask)
{
    return ((n - range.low) & mask) <= range.span;
}

/* `range` is not the whole type. */
static inline struct range range_complement(struct range range, uint64_t mask)
{
    return (struct range){(range.low + range.span + 1) & mask, mask - range.span - 1};
}

/* The test that holds when the word `condition` is not 0. */
static inline struct test test_of(const struct func *f, ref condition)
{
    const struct inst *inst = inst_at(f, condition);
    if (inst->op != OP_CMP)
        return (struct test){.left = condition, .condition = COND_NE, .type = TYPE_W};
    struct test test = {inst->args[0], inst->args[1], 0, inst->sub, inst->from};
    const struct inst *right = inst_at(f, test.right);
    if (right->op == OP_CONST && !is_float(test.type)) {
        test.bound = right->bits & type_mask(test.type);
        test.right = 0;
    }
    return test;
}

/* The test that holds on one edge of an OP_JNZ. */
static inline struct test test_on(const struct func *f, struct exit exit)
{
    struct test test = test_of(f, terminator_of(f, exit.block)->args[0]);
    test.condition = negate_if(exit.succ, test.condition);
    return test;
}

/* If `r` is a value plus a number at `type`, returns that value and sets `*offset`. Otherwise
 * returns `r` and sets 0. */
static inline ref strip_offset(const struct func *f, ref r, unsigned type, int64_t *offset)
{
    const struct inst *inst = inst_at(f, r);
    bool is_sum = inst->op == OP_ADD && inst_at(f, inst->args[1])->op == OP_CONST;
    *offset = is_sum ? const_value(inst_at(f, inst->args[1]), type) : 0;
    return is_sum ? inst->args[0] : r;
}

/* The values of `left` that pass a test against a number. Returns false if it is a test against
 * something else, or if all values pass, or none. */
bool ph_passing_range(struct test test, struct range *range);

enum verdict { VERDICT_TRUE, VERDICT_FALSE, VERDICT_UNKNOWN };

/* The successor that an OP_JNZ takes, or NONE. */
static inline uint32_t succ_for(enum verdict verdict)
{
    return verdict == VERDICT_UNKNOWN ? NONE : verdict == VERDICT_FALSE;
}

/* What `test` gives where `fact` is known to hold. */
enum verdict ph_judge_by_fact(struct test fact, struct test test);

/* Which successor `block` goes on to when control has just come along `entry`, or NONE if that is
 * not known. `block` is the target of `entry`, or is reached from it through blocks that define
 * nothing but their own conditions. Takes constant time. */
uint32_t ph_decide_branch(const struct func *f, struct exit entry, block_index block);

#endif
