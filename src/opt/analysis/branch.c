/* What a branch tests, and what is known about it on one way in. */
#include "opt/analysis/branch.h"

/* How far back from an edge to look for earlier tests. */
enum { MOST_BLOCKS_BACK = 3 };

bool ph_passing_range(struct test test, struct range *range)
{
    if (test.right)
        return false;
    uint64_t mask = type_mask(test.type);
    unsigned condition = positive_condition(test.condition);
    if (condition == COND_EQ) {
        *range = (struct range){test.bound, 0};
    } else {
        uint64_t least = ordering_of(condition) == ORDER_SIGNED ? sign_bit(test.type) : 0;
        bool strict = !holds_if(condition, IF_EQUAL);
        *range = (struct range){least, (test.bound - least - strict) & mask};
        if (range->span == mask)
            return false;
    }
    if (is_negative_condition(test.condition))
        *range = range_complement(*range, mask);
    return true;
}

static bool range_within(struct range inner, struct range outer, uint64_t mask)
{
    uint64_t start = (inner.low - outer.low) & mask;
    return start <= outer.span && inner.span <= outer.span - start;
}

static enum verdict judge_range(struct range known, struct range passing, uint64_t mask)
{
    if (range_within(known, passing, mask))
        return VERDICT_TRUE;
    return range_within(known, range_complement(passing, mask), mask) ? VERDICT_FALSE
                                                                      : VERDICT_UNKNOWN;
}

/* The signed order of two integers says nothing of the unsigned, unless they are equal. */
static enum verdict judge_condition(unsigned fact, unsigned condition)
{
    unsigned possible = condition_table[fact].holds & ~(unsigned)IF_UNORDERED;
    if (!is_equality(fact) && ordering_of(fact) != ordering_of(condition))
        possible |= IF_LESS | IF_GREATER;
    unsigned agreeing = possible & condition_table[condition].holds;
    return agreeing == possible ? VERDICT_TRUE : agreeing ? VERDICT_UNKNOWN : VERDICT_FALSE;
}

enum verdict ph_judge_by_fact(struct test fact, struct test test)
{
    if (fact.left != test.left || fact.right != test.right || fact.type != test.type)
        return VERDICT_UNKNOWN;
    struct range known, passing;
    if (ph_passing_range(fact, &known) && ph_passing_range(test, &passing))
        return judge_range(known, passing, type_mask(test.type));
    if (fact.bound != test.bound)
        return VERDICT_UNKNOWN;
    if (fact.condition == test.condition)
        return VERDICT_TRUE;
    if (is_float(test.type))
        return fact.condition == negate_condition(test.condition) ? VERDICT_FALSE : VERDICT_UNKNOWN;
    return judge_condition(fact.condition, test.condition);
}

static enum verdict judge_by_value(const struct func *f, struct test test)
{
    const struct inst *left = inst_at(f, test.left);
    uint64_t mask = type_mask(test.type);
    struct range passing;
    if ((left->op != OP_CONST && left->op != OP_SLOT) || !ph_passing_range(test, &passing))
        return VERDICT_UNKNOWN;
    if (left->op == OP_CONST)
        return range_has(passing, left->bits, mask) ? VERDICT_TRUE : VERDICT_FALSE;
    return test.type == TYPE_L ? judge_range((struct range){1, mask - 1}, passing, mask)
                               : VERDICT_UNKNOWN;
}

/* What `r` is on arrival along `edge`, or 0 if it is only computed after that. */
static ref value_on_entry(const struct func *f, struct edge edge, ref r)
{
    const struct inst *inst = inst_at(f, r);
    if (inst->block != edge.block)
        return r;
    return inst->op == OP_PHI ? *phi_input(f, r, edge.index) : 0;
}

/* Restates the test of `block` in terms of what is live on `edge`, if that can be done. */
static bool test_on_entry(const struct func *f, struct edge edge, block_index block,
                          struct test *test)
{
    ref condition = terminator_of(f, block)->args[0];
    if (inst_at(f, condition)->op != OP_CMP) {
        condition = value_on_entry(f, edge, condition);
        *test = test_of(f, condition);
        return condition != 0;
    }
    *test = test_of(f, condition);
    test->left = value_on_entry(f, edge, test->left);
    if (test->right && !(test->right = value_on_entry(f, edge, test->right)))
        return false;
    return test->left != 0;
}

static uint32_t decide_switch(const struct func *f, struct edge edge, const struct inst *jump)
{
    const struct inst *index = inst_at(f, value_on_entry(f, edge, jump->args[0]));
    if (index->op != OP_CONST || index->bits >= jump->args[2])
        return NONE;
    return f->pool.at[jump->args[1] + index->bits];
}

uint32_t ph_decide_branch(const struct func *f, struct exit entry, block_index block)
{
    struct edge edge = target_of(f, entry);
    const struct inst *jump = terminator_of(f, block);
    if (jump->op == OP_SWITCH)
        return decide_switch(f, edge, jump);
    struct test test;
    if (jump->op != OP_JNZ || !test_on_entry(f, edge, block, &test))
        return NONE;

    enum verdict verdict = judge_by_value(f, test);
    for (unsigned i = 0; verdict == VERDICT_UNKNOWN && i < MOST_BLOCKS_BACK; i++) {
        if (terminator_of(f, entry.block)->op == OP_JNZ)
            verdict = ph_judge_by_fact(test_on(f, entry), test);
        if (block_at(f, entry.block)->preds.count != 1 ||
            inst_at(f, test.left)->block == entry.block ||
            inst_at(f, test.right)->block == entry.block)
            break;
        entry = source_of(f, entry.block, 0);
    }
    return succ_for(verdict);
}
