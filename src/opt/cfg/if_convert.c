/* If-conversion: a short branch that only chooses between values computes both and selects one.
 *
 * Ensures: nothing that can trap or has an effect runs where it did not. OP_SELECT appears only
 *          where the target has it; a choice that is plain arithmetic on the condition is made on
 *          any target. In a profiled function, a branch that nearly always goes one way stays.
 * Method:  match diamonds and triangles. A branch around a selection stays: it is mostly a guard
 *          that goes one way, as in clamping. */
#include "base/bits.h"
#include "ir/build.h"
#include "ir/values.h"
#include "ir/weights.h"
#include "opt/analysis/branch.h"
#include "opt/passes.h"

enum {
    MOST_IN_ARM = 3,
    MOST_COST = 6, /* of both arms and the selections */
    SELECT_COST = 2,
    MOST_PHIS = 32
};

#define PREDICTABLE_SHARE 0.05f

/* One way from the branch to the join. */
struct arm {
    uint32_t block;   /* NONE if the branch goes straight there */
    struct exit exit; /* the edge into the join */
    uint32_t cost;
    ref sole; /* its instruction, if it has just one */
};

/* How to get `yes` or `no` from a condition of 0 or 1 without selecting. */
struct formula {
    bool inverted; /* it takes the opposite of the condition */
    enum op op;    /* applied to the condition and `operand`; OP_NOP if there is no formula */
    ref operand;
};

static uint32_t cost_to_speculate(const struct inst *inst)
{
    if (inst->op == OP_JMP)
        return 0;
    if (!op_is(inst->op, PURE) || op_is(inst->op, MAY_TRAP) || inst->op == OP_SELECT)
        return MOST_COST + 1;
    /* Float arithmetic is slow, and would raise flags that it did not. */
    if ((is_float(inst->type) && inst->op != OP_NEG) || is_float(inst->from))
        return MOST_COST + 1;
    return inst->op == OP_MUL ? 2 : 1;
}

static struct arm find_arm(const struct func *f, struct exit exit)
{
    uint32_t block = target_of(f, exit).block;
    if (block_at(f, block)->preds.count != 1 || terminator_of(f, block)->op != OP_JMP ||
        body_size(f, block, MOST_IN_ARM) > MOST_IN_ARM)
        return (struct arm){.block = NONE, .exit = exit};
    struct arm arm = {.block = block, .exit = {block, 0}};
    FOR_INSTS (r, f, block) {
        uint32_t cost = cost_to_speculate(inst_at(f, r));
        if (cost)
            arm.sole = arm.cost ? 0 : r;
        arm.cost += cost;
    }
    return arm;
}

static bool is_number(const struct func *f, ref r, enum type type, int64_t n)
{
    return inst_at(f, r)->op == OP_CONST && const_value(inst_at(f, r), type) == n;
}

static struct formula find_plain_formula(const struct func *f, enum type type, ref yes, ref no)
{
    int64_t step;
    if (is_number(f, no, type, 0)) {
        if (is_number(f, yes, type, 1) || is_number(f, yes, type, -1))
            return (struct formula){.op = OP_MUL, .operand = yes};
        if (inst_at(f, yes)->op == OP_CMP)
            return (struct formula){.op = OP_AND, .operand = yes};
    }
    if (is_number(f, yes, type, 1) && inst_at(f, no)->op == OP_CMP)
        return (struct formula){.op = OP_OR, .operand = no};
    if (strip_offset(f, yes, type, &step) == no && step == 1)
        return (struct formula){.op = OP_ADD, .operand = no};
    return (struct formula){.op = OP_NOP};
}

static struct formula find_formula(const struct func *f, enum type type, ref yes, ref no)
{
    if (is_float(type))
        return (struct formula){.op = OP_NOP};
    struct formula formula = find_plain_formula(f, type, yes, no);
    if (formula.op == OP_NOP) {
        formula = find_plain_formula(f, type, no, yes);
        formula.inverted = true;
    }
    return formula;
}

/* Whether `r` is a float plus or minus a finite number, whose bits, as a term, go to `*term`. */
static bool read_float_term(const struct func *f, ref r, uint64_t *term)
{
    const struct inst *inst = inst_at(f, r);
    if ((inst->op != OP_ADD && inst->op != OP_SUB) || !is_float(inst->type) ||
        inst_at(f, inst->args[1])->op != OP_CONST)
        return false;
    uint64_t sign = sign_bit(inst->type);
    uint64_t infinity = sign - bit(type_table[inst->type].fraction);
    *term = inst_at(f, inst->args[1])->bits ^ (inst->op == OP_SUB ? sign : 0);
    return (*term & infinity) != infinity;
}

/* Rounding, as in x < 0 ? x - 0.5 : x + 0.5, is as unpredictable as a branch can be. It takes one
 * addition once the term has been selected, as an integer. */
static bool differ_in_term(const struct func *f, ref yes, ref no, uint64_t terms[2])
{
    return read_float_term(f, yes, &terms[0]) && read_float_term(f, no, &terms[1]) &&
           inst_at(f, yes)->args[0] == inst_at(f, no)->args[0];
}

static uint32_t cost_to_select(const struct func *f, unsigned features, enum type type, ref yes,
                               ref no)
{
    if (yes == no)
        return 0;
    bool can_select = features & (is_float(type) ? HAS_FLOAT_SELECT : HAS_SELECT);
    return can_select || find_formula(f, type, yes, no).op != OP_NOP ? SELECT_COST : MOST_COST + 1;
}

static ref build_choice(struct func *f, ref branch, enum type type, ref yes, ref no)
{
    uint64_t terms[2];
    struct builder at = folding_before(f, branch);
    if (differ_in_term(f, yes, no, terms)) {
        enum type integer = twin_type(type);
        ref first = ph_const(f, integer, terms[0]), second = ph_const(f, integer, terms[1]);
        ref term = build_select(at, integer, inst_at(f, branch)->args[0], first, second);
        term = build_cast(at, term, integer, type);
        return build_binary(at, OP_ADD, type, inst_at(f, yes)->args[0], term);
    }
    struct formula formula = find_formula(f, type, yes, no);
    if (formula.op == OP_NOP)
        return build_select(at, type, inst_at(f, branch)->args[0], yes, no);
    ref condition = inst_at(f, branch)->args[0];
    struct test test = test_of(f, condition);
    ref truth = condition;
    if (formula.inverted || inst_at(f, condition)->op != OP_CMP) {
        ref right = test.right ? test.right : ph_const(f, test.type, test.bound);
        truth = build_compare(at, negate_if(formula.inverted, test.condition), test.type, test.left,
                              right);
    }
    if (type == TYPE_L)
        truth = build_extend(at, TYPE_L, ACCESS_UW, truth);
    return build_binary(at, formula.op, type, truth, formula.operand);
}

static bool is_predictable(const struct inst *branch)
{
    return is_weighed(branch) &&
           MIN(chance_of(branch, 0), chance_of(branch, 1)) < PREDICTABLE_SHARE;
}

static bool pays(const struct func *f, unsigned features, const struct arm *arms)
{
    struct edge yes = target_of(f, arms[0].exit), no = target_of(f, arms[1].exit);
    uint32_t cost = arms[0].cost + arms[1].cost, num_phis = 0;
    uint64_t terms[2];
    if (differ_in_term(f, arms[0].sole, arms[1].sole, terms))
        cost = 1;
    FOR_PHIS (phi, f, yes.block) {
        cost += cost_to_select(f, features, inst_at(f, phi)->type,
                               resolve(f, *phi_input(f, phi, yes.index)),
                               resolve(f, *phi_input(f, phi, no.index)));
        if (cost > MOST_COST || ++num_phis > MOST_PHIS)
            return false;
    }
    return cost <= MOST_COST;
}

static void convert(struct func *f, uint32_t head, const struct arm *arms)
{
    for (unsigned i = 0; i < 2; i++)
        if (arms[i].block != NONE)
            ph_move_body(f, arms[i].block, head);
    ref branch = block_at(f, head)->last;
    resolve_operands(f, inst_at(f, branch));
    struct edge yes = target_of(f, arms[0].exit), no = target_of(f, arms[1].exit);
    FOR_PHIS (phi, f, yes.block) {
        ref a = resolve(f, *phi_input(f, phi, yes.index));
        ref b = resolve(f, *phi_input(f, phi, no.index));
        ref choice = a == b ? a : build_choice(f, branch, inst_at(f, phi)->type, a, b);
        *phi_input(f, phi, yes.index) = choice;
    }
    if (arms[0].block != NONE)
        ph_edge_redirect_like(f, (struct exit){head, 0}, arms[0].exit);
    ph_keep_only(f, (struct exit){head, 0});
    for (unsigned i = 0; i < 2; i++)
        if (arms[i].block != NONE)
            ph_remove_block(f, arms[i].block);
}

/* Where an edge leads if the block at its end is taken to be an arm. */
static inline uint32_t past_arm(const struct func *f, struct edge edge)
{
    const struct block *block = block_at(f, edge.block);
    return block->preds.count == 1 && block->succs.count == 1 ? block->succs.at[0].block
                                                              : edge.block;
}

static inline bool may_meet(const struct func *f, const struct block *head)
{
    return head->succs.count == 2 &&
           past_arm(f, head->succs.at[0]) == past_arm(f, head->succs.at[1]) &&
           inst_at(f, head->last)->op == OP_JNZ;
}

unsigned ph_make_selects(struct func *f, const struct pass_context *context)
{
    bool changed = false;
    for (uint32_t head = 0; head < f->blocks.count; head++) {
        if (!may_meet(f, block_at(f, head)))
            continue;
        struct arm arms[2] = {find_arm(f, (struct exit){head, 0}),
                              find_arm(f, (struct exit){head, 1})};
        if (target_of(f, arms[0].exit).block != target_of(f, arms[1].exit).block ||
            !pays(f, context->features, arms) || is_predictable(terminator_of(f, head)))
            continue;
        convert(f, head, arms);
        changed = true;
    }
    return changed ? CLEANUP_SWEEP | CLEANUP_TIDY : 0;
}
