/* Folding: the loop that applies the rules, and the rules for memory and conditions.
 *
 * Every rule looks at a fixed number of definitions, and none changes a floating-point result. */
#include "ir/edit.h"
#include "ir/fold/rules.h"

/* Operands that are already folded need two or three. */
enum { MAX_ROUNDS = 8 };

static ref fold_unsigned_conversion(struct folding *s)
{
    if (!(ph_possible_bits(s->f, s->inst.args[0], s->inst.from) & sign_bit(s->inst.from)))
        s->inst.op = OP_SITOF;
    return KEEP;
}

/* What a branch or a selection can test in place of the word `r`. */
static ref fold_condition(struct folding *s, ref r)
{
    struct func *f = s->f;
    uint64_t bits;
    const struct inst *inst = inst_at(f, r);
    if (has_const(f, inst, OP_CMP, &bits) && bits == 0 && inst->sub == COND_NE &&
        inst->from == TYPE_W)
        r = inst->args[0];
    return ph_zero_alike(s, as_word(f, r), TYPE_W);
}

static ref fold_selection(struct folding *s)
{
    ref *args = s->inst.args;
    args[0] = fold_condition(s, args[0]);
    const struct inst *condition = inst_at(s->f, args[0]);
    if (condition->op == OP_CONST)
        return args[(uint32_t)condition->bits ? 1 : 2];
    return args[1] == args[2] ? args[1] : KEEP;
}

/* Adds `bits` to the offset of an access, if it can hold the sum. */
static bool add_to_offset(struct inst *access, uint64_t bits)
{
    uint64_t sum = extend_bits(access->args[2], ACCESS_SW) + bits;
    if (!is_access_offset(sum))
        return false;
    access->args[2] = (uint32_t)sum;
    return true;
}

/* Moves the constant of one term of an address, x + c or (x + c) << n or a symbol, to the offset.
 * Returns what is left of the term, or 0. */
static ref take_constant_term(struct folding *s, ref term)
{
    struct func *f = s->f;
    const struct inst *inst = inst_at(f, term);
    uint64_t c, count;
    if (has_const(f, inst, OP_ADD, &c))
        return !must_hold(f, term, s->before) && add_to_offset(&s->inst, c) ? inst->args[0] : 0;
    if (inst->op == OP_SYMBOL && inst->bits && add_to_offset(&s->inst, inst->bits))
        return ph_symbol(f, inst->symbol, inst->sub, 0);
    if (has_const(f, inst, OP_SHL, &count) && count <= 3 &&
        has_const(f, inst_at(f, inst->args[0]), OP_ADD, &c) &&
        !must_hold(f, inst->args[0], s->before) && add_to_offset(&s->inst, c << count))
        return build_binary(builder_of(s), OP_SHL, TYPE_L, inst_at(f, inst->args[0])->args[0],
                            inst->args[1]);
    return 0;
}

static bool has_constant_term(const struct func *f, ref sum)
{
    for (unsigned i = 0; i < 2; i++) {
        const struct inst *term = inst_at(f, inst_at(f, sum)->args[i]);
        if (term->op == OP_SHL)
            term = inst_at(f, term->args[0]);
        if (term->op == OP_ADD ? inst_at(f, term->args[1])->op == OP_CONST : term->op == OP_SYMBOL)
            return true;
    }
    return false;
}

static ref fold_address(struct folding *s)
{
    ref *address = &s->inst.args[0];
    unsigned op = inst_at(s->f, *address)->op;
    if (op != OP_ADD && op != OP_SYMBOL)
        return KEEP;
    ref rest = take_constant_term(s, *address);
    if (!rest && op == OP_ADD && has_constant_term(s->f, *address) &&
        !must_hold(s->f, *address, s->before)) {
        ref x = inst_at(s->f, *address)->args[0], y = inst_at(s->f, *address)->args[1];
        ref new_x = take_constant_term(s, x), new_y = take_constant_term(s, y);
        if (new_x || new_y)
            rest =
                build_binary(builder_of(s), OP_ADD, TYPE_L, new_x ? new_x : x, new_y ? new_y : y);
    }
    if (!rest)
        return KEEP;
    *address = rest;
    return inst_at(s->f, rest)->op == OP_ADD ? FOLD_AGAIN : KEEP;
}

static void fold_stored_value(struct folding *s)
{
    ref *value = &s->inst.args[1];
    const struct inst *inst = inst_at(s->f, *value);
    unsigned size = access_size(s->inst.sub);
    if (inst->op == OP_CAST && type_size(inst->type) == size) {
        s->inst.sub = access_of_type(inst->from);
        *value = inst->args[0];
    } else if (is_narrow(s->inst.sub) && inst->op != OP_CONST) {
        *value = ph_ignore_bits(s->f, *value, TYPE_W, low_bits(8 * size));
    }
}

static ref fold_negation(struct folding *s)
{
    const struct inst *a = look_into(s, s->inst.args[0]);
    if (a->op == OP_NEG)
        return a->args[0];
    if (a->op == OP_SUB && !is_float(s->inst.type))
        return rewrite(s, OP_SUB, a->args[1], a->args[0]);
    return KEEP;
}

static ALWAYS_INLINE ref apply_rules(struct folding *s)
{
    struct inst *inst = &s->inst;
    if (inst_at(s->f, inst->args[0])->op == OP_CONST && op_is(inst->op, PURE)) {
        ref constant = ph_evaluate(s->f, inst);
        if (constant)
            return constant;
    }
    switch (inst->op) {
    case OP_STORE:
        fold_stored_value(s);
        return fold_address(s);
    case OP_LOAD:
        return fold_address(s);
    case OP_COPY:
        return inst->args[0];
    case OP_JNZ:
        inst->args[0] = fold_condition(s, inst->args[0]);
        return KEEP;
    case OP_EXT:
        return ph_fold_extension(s);
    case OP_CMP:
        return ph_fold_comparison(s);
    case OP_SELECT:
        return fold_selection(s);
    case OP_CAST:
        return ph_fold_cast(s);
    case OP_FCONV:
        return ph_fold_rounding(s);
    case OP_UITOF:
        return fold_unsigned_conversion(s);
    case OP_NEG:
        return fold_negation(s);
    case OP_OVERFLOW:
    case OP_ROTL:
    case OP_POPCNT:
    case OP_ABS:
    case OP_COPYSIGN:
    case OP_MIN:
    case OP_MAX:
    case OP_UMIN:
    case OP_UMAX:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_TRUNC:
    case OP_NEAREST:
        return ph_fold_arithmetic(s);
    default:
        if (UNLIKELY(op_is(inst->op, LANES)))
            return ph_fold_vector(s);
        if (ph_ops[inst->op].operands != 2)
            return KEEP;
        return is_float(inst->type) ? ph_fold_float(s) : ph_fold_integer(s);
    }
}

static ALWAYS_INLINE ref fold_fully(struct folding *s)
{
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        ref result = apply_rules(s);
        if (result != FOLD_AGAIN)
            return result;
    }
    return KEEP;
}

ref ph_fold_by_rules(struct func *f, ref r)
{
    struct folding s = {f, ph_add_folded, r, *inst_at(f, r)};
    ref result = fold_fully(&s);
    if (result != KEEP)
        return result;
    /* Copying it whole would wait for the narrow stores that the rules have just made. */
    struct inst *inst = inst_at(f, r);
    inst->op = s.inst.op;
    inst->type = s.inst.type;
    inst->sub = s.inst.sub;
    inst->from = s.inst.from;
    for (size_t i = 0; i < COUNT_OF(inst->args); i++)
        inst->args[i] = s.inst.args[i];
    return r;
}

/* The rules need an instruction to insert before, which at the end of a block is the new one. */
static NEVER_INLINE ref append_folded(struct func *f, struct insertion_point end, struct inst inst)
{
    ref r = ph_add_inst(f, end, inst), folded = ph_fold(f, r);
    if (folded != r)
        ph_inst_remove(f, r);
    return folded;
}

ref ph_add_folded(struct func *f, struct insertion_point point, struct inst inst)
{
    if (!point.before)
        return append_folded(f, point, inst);
    struct folding s = {f, ph_add_folded, point.before, inst};
    ref r = may_fold(f, &inst) ? fold_fully(&s) : KEEP;
    return r == KEEP ? ph_add_inst(f, point, s.inst) : r;
}

bool ph_fold_branch(struct func *f, block_index block)
{
    const struct inst *branch = inst_at(f, block_at(f, block)->last);
    if (branch->op != OP_JNZ && branch->op != OP_SWITCH)
        return false;
    const struct inst *tested = inst_at(f, branch->args[0]);
    if (tested->op != OP_CONST)
        return false;
    uint32_t succ = (uint32_t)tested->bits == 0;
    if (branch->op == OP_SWITCH) /* an index that is out of range is never reached */
        succ = tested->bits < branch->args[2] ? f->pool.at[branch->args[1] + tested->bits] : 0;
    ph_keep_only(f, (struct exit){block, succ});
    return true;
}
