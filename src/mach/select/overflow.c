#include "mach/select/overflow.h"

/* How far the arithmetic may stand above the root. */
enum { MAX_DISTANCE = 16 };

const struct inst *ph_match_overflow(const struct selector *s, ref condition, bool *negates)
{
    const struct inst *inst = &s->insts[condition];
    *negates = false;
    if (inst->op == OP_CMP && is_equality(inst->sub) && is_const(s, inst->args[1], inst->from, 0)) {
        *negates = inst->sub == COND_EQ;
        inst = &s->insts[inst->args[0]];
    }
    return inst->op == OP_OVERFLOW && inst->block == s->block ? inst : NULL;
}

/* A test does not read its third operand once it is selected. */
static bool reads(const struct selector *s, ref user, ref r)
{
    struct inst *inst = inst_at(s->f, user);
    if (inst->op == OP_OVERFLOW)
        return inst->args[0] == r || inst->args[1] == r;
    FOR_OPERANDS (operand, s->f, inst)
        if (*operand == r)
            return true;
    return false;
}

static bool can_move_to_root(const struct selector *s, ref r)
{
    ref between = s->insts[s->root].prev;
    for (unsigned i = 0; between && i < MAX_DISTANCE; i++, between = s->insts[between].prev) {
        if (between == r)
            return true;
        if (op_is(s->insts[between].op, CALLS) || reads(s, between, r))
            break;
    }
    return false;
}

value_id ph_claim_wrapped_result(struct selector *s, const struct inst *test)
{
    ref r = test->args[2];
    const struct inst *wrapped = &s->insts[r];
    value_id value = s->usage[r].value;
    bool is_own = (can_wrap(wrapped->op) || wrapped->op == OP_NEG) && wrapped->type == test->from &&
                  r != test->args[0] && r != test->args[1];
    if (!value || !is_own || !can_move_to_root(s, r))
        return temporary(s);
    s->usage[r].value = 0; /* all its uses have been selected, and now so has it */
    return value;
}
