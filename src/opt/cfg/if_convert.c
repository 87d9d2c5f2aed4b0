/* If-conversion: a short branch that only chooses between values computes both and selects one.
 *
 * Ensures: nothing that can trap or has an effect runs where it did not. OP_SELECT appears only
 *          where the target has it; a choice that is plain arithmetic on the condition is made on
 *          any target. Vectors keep their branch. In a profiled function, a branch that nearly
 * always goes one way stays. Method:  match diamonds and triangles. If both arms end in the same
 * operation on a shared operand, the other operand is selected: c ? x + a : x + b becomes x + (c ?
 * a : b). A branch around a selection stays: it is mostly a guard that goes one way, as in
 *          clamping. */
#include "ir/arithmetic.h"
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
    block_index block; /* NONE if the branch goes straight there */
    struct exit exit;  /* the edge into the join */
    ref last;          /* the instruction before its jump, or 0 */
};

/* How to get `yes` or `no` from a condition of 0 or 1 without selecting. */
struct formula {
    bool inverted; /* it takes the opposite of the condition */
    enum op op;    /* applied to the condition and `operand`; OP_NOP if there is no formula */
    ref operand;
};

static uint32_t cost_to_speculate(const struct inst *inst)
{
    if (!op_is(inst->op, PURE) || op_is(inst->op, MAY_TRAP | LANES) || inst->op == OP_SELECT ||
        may_be_expanded(inst->op))
        return MOST_COST + 1;
    /* Float arithmetic is slow, and would raise flags that it did not. */
    if ((is_float(inst->type) && inst->op != OP_NEG) || is_float(inst->from))
        return MOST_COST + 1;
    return inst->op == OP_MUL ? 2 : 1;
}

static struct arm find_arm(const struct func *f, struct exit exit)
{
    block_index block = target_of(f, exit).block;
    if (block_at(f, block)->preds.count != 1 || terminator_of(f, block)->op != OP_JMP ||
        body_size(f, block, MOST_IN_ARM) > MOST_IN_ARM)
        return (struct arm){.block = NONE, .exit = exit};
    return (struct arm){block, {block, 0}, terminator_of(f, block)->prev};
}

/* Of the arm's instructions, less the last if that is shared. */
static uint32_t cost_of_arm(const struct func *f, const struct arm *arm, bool shares_last)
{
    uint32_t cost = 0;
    for (ref r = shares_last ? inst_at(f, arm->last)->prev : arm->last; r; r = inst_at(f, r)->prev)
        cost += cost_to_speculate(inst_at(f, r));
    return cost;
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

static uint32_t cost_to_select(const struct func *f, unsigned features, enum type type, ref yes,
                               ref no)
{
    if (yes == no)
        return 0;
    if (is_vector(type))
        return MOST_COST + 1;
    bool can_select = features & (is_float(type) ? HAS_FLOAT_SELECT : HAS_SELECT);
    return can_select || find_formula(f, type, yes, no).op != OP_NOP ? SELECT_COST : MOST_COST + 1;
}

/* Two constants are selected as integers: that takes no load, and on x86-64 no branch. */
static ref build_float_choice(struct builder at, enum type type, ref condition, ref yes, ref no)
{
    if (inst_at(at.f, yes)->op != OP_CONST || inst_at(at.f, no)->op != OP_CONST)
        return build_select(at, type, condition, yes, no);
    enum type integer = twin_type(type);
    yes = build_cast(at, yes, type, integer);
    no = build_cast(at, no, type, integer);
    return build_cast(at, build_select(at, integer, condition, yes, no), integer, type);
}

static ref build_choice(struct func *f, ref branch, enum type type, ref yes, ref no)
{
    if (yes == no)
        return yes;
    struct builder at = folding_before(f, branch);
    ref condition = inst_at(f, branch)->args[0];
    if (is_float(type))
        return build_float_choice(at, type, condition, yes, no);
    struct formula formula = find_formula(f, type, yes, no);
    if (formula.op == OP_NOP)
        return build_select(at, type, condition, yes, no);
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

static ref last_operand(const struct func *f, const struct arm *arm, uint32_t index)
{
    return resolve(f, inst_at(f, arm->last)->args[index]);
}

/* If the arms end in the same arithmetic on a shared operand, the index of the other; or else NONE.
 * An integer constant is better left in its instruction, where it takes no register. */
static uint32_t find_differing_operand(const struct func *f, const struct arm *arms)
{
    const struct inst *yes = inst_at(f, arms[0].last), *no = inst_at(f, arms[1].last);
    if (yes->op != no->op || yes->type != no->type || !op_is(yes->op, ADDS | COMMUTES) ||
        op_is(yes->op, LANES))
        return NONE;
    uint32_t index = last_operand(f, &arms[0], 0) == last_operand(f, &arms[1], 0);
    if (last_operand(f, &arms[0], !index) != last_operand(f, &arms[1], !index))
        return NONE;
    for (unsigned i = 0; i < 2 && !is_float(yes->type); i++)
        if (inst_at(f, last_operand(f, &arms[i], index))->op == OP_CONST)
            return NONE;
    return index;
}

static bool pays(const struct func *f, unsigned features, const struct arm *arms,
                 uint32_t differing)
{
    struct edge yes = target_of(f, arms[0].exit), no = target_of(f, arms[1].exit);
    bool shares = differing != NONE;
    uint32_t cost = cost_of_arm(f, &arms[0], shares) + cost_of_arm(f, &arms[1], shares),
             num_phis = 0;
    if (shares)
        cost += cost_to_select(f, features, inst_at(f, arms[0].last)->type,
                               last_operand(f, &arms[0], differing),
                               last_operand(f, &arms[1], differing));
    FOR_PHIS (phi, f, yes.block) {
        ref a = resolve(f, *phi_input(f, phi, yes.index));
        ref b = resolve(f, *phi_input(f, phi, no.index));
        if (!shares || a != arms[0].last || b != arms[1].last)
            cost += cost_to_select(f, features, inst_at(f, phi)->type, a, b);
        if (cost > MOST_COST || ++num_phis > MOST_PHIS)
            return false;
    }
    return cost <= MOST_COST;
}

/* Only the join's phis use an arm's last value, and only when that arm is chosen. */
static void share_last(struct func *f, ref branch, const struct arm *arms, uint32_t differing)
{
    struct inst inst = *inst_at(f, arms[0].last);
    inst.args[!differing] = last_operand(f, &arms[0], !differing);
    inst.args[differing] = build_choice(f, branch, inst.type, last_operand(f, &arms[0], differing),
                                        last_operand(f, &arms[1], differing));
    ref shared =
        build_binary(folding_before(f, branch), inst.op, inst.type, inst.args[0], inst.args[1]);
    for (unsigned i = 0; i < 2; i++)
        replace_value(f, arms[i].last, shared);
}

static void convert(struct func *f, block_index head, const struct arm *arms, uint32_t differing)
{
    for (unsigned i = 0; i < 2; i++)
        if (arms[i].block != NONE)
            ph_move_body(f, arms[i].block, head);
    ref branch = block_at(f, head)->last;
    resolve_operands(f, inst_at(f, branch));
    if (differing != NONE)
        share_last(f, branch, arms, differing);
    struct edge yes = target_of(f, arms[0].exit), no = target_of(f, arms[1].exit);
    FOR_PHIS (phi, f, yes.block) {
        ref a = resolve(f, *phi_input(f, phi, yes.index));
        ref b = resolve(f, *phi_input(f, phi, no.index));
        ref choice = build_choice(f, branch, inst_at(f, phi)->type, a, b);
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
static inline block_index past_arm(const struct func *f, struct edge edge)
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
    for (block_index head = 0; head < f->blocks.count; head++) {
        if (!may_meet(f, block_at(f, head)))
            continue;
        struct arm arms[2] = {find_arm(f, (struct exit){head, 0}),
                              find_arm(f, (struct exit){head, 1})};
        if (target_of(f, arms[0].exit).block != target_of(f, arms[1].exit).block)
            continue;
        uint32_t differing = find_differing_operand(f, arms);
        if (!pays(f, context->features, arms, differing) || is_predictable(terminator_of(f, head)))
            continue;
        convert(f, head, arms, differing);
        changed = true;
    }
    return changed ? CLEANUP_SWEEP | CLEANUP_TIDY : 0;
}
