/* Selecting x86-64 comparisons, and the branches, choices and truth values that use them. */
#include "target/amd64/select.h"

/* Two operands, and whether loads among them may be folded: not if the comparison is made twice. */
struct comparison {
    enum condition cond;
    enum type type;
    ref left, right;
    bool is_sole;
};

/* After ucomis, the lesser-than conditions have been turned around. */
static const uint8_t ccs[] = {
    [COND_EQ] = CC_E,   [COND_NE] = CC_NE,     [COND_SLT] = CC_L,      [COND_SGE] = CC_GE,
    [COND_SLE] = CC_LE, [COND_SGT] = CC_G,     [COND_ULT] = CC_B,      [COND_UGE] = CC_AE,
    [COND_ULE] = CC_BE, [COND_UGT] = CC_A,     [COND_FGT] = CC_A,      [COND_NOT_FGT] = CC_BE,
    [COND_FGE] = CC_AE, [COND_NOT_FGE] = CC_B, [COND_ORDERED] = CC_NP, [COND_UNORDERED] = CC_P,
};

static void swap_operands(struct comparison *c)
{
    SWAP(ref, c->left, c->right);
    c->cond = swap_condition(c->cond);
}

/* Sets the test's `rm`, which is empty. */
static inline void set_rm(struct selector *s, const struct comparison *c, ref r, struct test *test)
{
    if (c->is_sole && ph_amd64_folds(s, r, test->size))
        test->rm = ph_amd64_operand(s, r, test->size);
    else
        test->rm.base = value_of(s, r);
}

static struct test test_floats(struct selector *s, struct comparison c)
{
    if (positive_condition(c.cond) == COND_FLT || positive_condition(c.cond) == COND_FLE)
        swap_operands(&c);
    struct test test = {.op = X_UCOMIS, .size = type_size(c.type), .cc = ccs[c.cond]};
    if (is_equality(c.cond))
        test.cc = c.cond == COND_EQ ? CC_FLOAT_E : CC_FLOAT_NE;
    test.reg = value_of(s, c.left);
    set_rm(s, &c, c.right, &test);
    return test;
}

/* Matches x & (1 << n), or (x >> n) & 1, with the shift on that `side`. */
static bool test_variable_bit(struct selector *s, const struct inst *masked, unsigned side,
                              struct test *test)
{
    const struct inst *shift = &s->insts[masked->args[side]];
    ref other = masked->args[!side], bits;
    if (shift->op == OP_SHL && is_const(s, shift->args[0], shift->type, 1))
        bits = other;
    else if ((shift->op == OP_SHR || shift->op == OP_SAR) && is_const(s, other, masked->type, 1))
        bits = shift->args[0];
    else
        return false;
    if (!match_sole(s, masked->args[side], shift->op) ||
        (shift->op == OP_SHL && type_size(shift->type) != test->size))
        return false;
    test->size = type_size(shift->type);
    test->cc = test->cc == CC_E ? CC_AE : CC_B;
    test->rm = in_register(value_of(s, bits));
    test->op = match_const(s, shift->args[1], TYPE_W, &test->imm) ? X_BT_IMM : X_BT;
    test->imm &= 8 * test->size - 1;
    test->reg = test->op == X_BT ? value_of(s, shift->args[1]) : 0;
    return true;
}

/* The narrowest test for a mask of 32 bits, unless a load can be folded only at its own width. */
static unsigned size_of_test(const struct selector *s, const struct inst *load, uint64_t mask)
{
    unsigned size = mask <= UINT8_MAX ? 1 : 4, own = load ? access_size(load->sub) : 0;
    return own >= 4 && mask <= INT32_MAX && !may_read_as(s, load, size) ? own : size;
}

/* Some bits of a value. */
struct bits {
    ref value;
    uint64_t mask;
};

/* If `bits` are those of a constant mask or shift, the bits of its operand that they come from. */
static bool trace_bits(const struct selector *s, struct bits *bits)
{
    const struct inst *inst = &s->insts[bits->value];
    int64_t n;
    if ((inst->op != OP_AND && inst->op != OP_SHL && inst->op != OP_SHR) ||
        !match_sole(s, bits->value, inst->op) ||
        !match_const(s, inst->args[1], inst->op == OP_AND ? inst->type : TYPE_W, &n))
        return false;
    unsigned count = (unsigned)n & (type_width(inst->type) - 1);
    uint64_t mask = inst->op == OP_AND   ? bits->mask & (uint64_t)n
                    : inst->op == OP_SHL ? bits->mask >> count
                                         : bits->mask << count & type_mask(inst->type);
    if (mask > UINT32_MAX && !fits_signed((int64_t)mask, 32) && !is_power_of_two(mask))
        return false;
    *bits = (struct bits){inst->args[0], mask};
    return true;
}

/* Tests whether `bits` are all 0. A narrow test is shorter, and can fold a narrow load. */
static struct test test_mask(struct selector *s, const struct comparison *c, struct bits bits)
{
    struct test test = {.op = X_TEST_IMM, .size = 8, .cc = ccs[c->cond]};
    uint64_t mask = bits.mask;
    const struct inst *load = c->is_sole ? match_load(s, bits.value) : NULL;
    unsigned byte = mask ? lowest_bit(mask) / 8 : 0;
    bool is_in_one_byte = mask && mask >> 8 * byte <= UINT8_MAX;
    if (load && is_in_one_byte && byte < access_size(load->sub) && may_read_as(s, load, 1) &&
        (int32_t)load->args[2] < INT32_MAX - 8) {
        test.size = 1;
        test.imm = cut_to_size((int64_t)(mask >> 8 * byte), 1);
        test.rm = ph_amd64_address(s, load->args[0], (int32_t)(load->args[2] + byte));
        return test;
    }
    if (mask <= UINT32_MAX) {
        test.size = size_of_test(s, load, mask);
        test.imm = cut_to_size((int64_t)mask, test.size);
    } else if (fits_signed((int64_t)mask, 32)) {
        test.imm = (int64_t)mask;
    } else {
        test = (struct test){X_BT_IMM, 8, test.cc == CC_E ? CC_AE : CC_B, .imm = lowest_bit(mask)};
    }
    set_rm(s, c, bits.value, &test);
    return test;
}

/* Tests whether the left operand is 0, if it is a masked value or a bit field. */
static bool test_bits(struct selector *s, const struct comparison *c, struct test *test)
{
    enum { MOST_TRACED = 3 };
    const struct inst *masked = match_sole(s, c->left, OP_AND);
    if (masked) {
        *test = (struct test){.op = X_TEST, .size = type_size(c->type), .cc = ccs[c->cond]};
        if (test_variable_bit(s, masked, 0, test) || test_variable_bit(s, masked, 1, test))
            return true;
    }
    struct bits bits = {c->left, type_mask(c->type)};
    for (unsigned i = 0; i < MOST_TRACED; i++)
        if (!trace_bits(s, &bits))
            break;
    if (bits.value != c->left) {
        *test = test_mask(s, c, bits);
    } else if (masked) {
        test->reg = value_of(s, masked->args[1]);
        set_rm(s, c, masked->args[0], test);
    }
    return masked || bits.value != c->left;
}

/* Sign extension keeps both orders, and zero extension turns both into the unsigned one. */
static uint8_t narrow_cc(enum condition cond, enum access access)
{
    return ccs[is_signed(access) ? cond : unsigned_condition(cond)];
}

/* Compares what a load or an extension reads, if the constant is in its range. */
static bool test_narrow(struct selector *s, const struct comparison *c, struct test *test)
{
    const struct inst *inst = match_sole(s, c->left, OP_EXT);
    if (!inst && c->is_sole)
        inst = match_load(s, c->left);
    if (!inst || access_size(inst->sub) >= test->size)
        return false;
    unsigned size = access_size(inst->sub);
    if (is_signed(inst->sub) ? !fits_signed(test->imm, 8 * size) : (uint64_t)test->imm >> 8 * size)
        return false;
    test->cc = narrow_cc(c->cond, inst->sub);
    test->size = (uint8_t)size;
    test->imm = cut_to_size(test->imm, size);
    if (inst->op == OP_LOAD)
        test->rm = address_of_access(s, inst);
    else
        set_rm(s, c, inst->args[0], test);
    return true;
}

static void test_constant(struct selector *s, const struct comparison *c, int64_t n,
                          struct test *test)
{
    if (n == 0 && is_equality(c->cond) && test_bits(s, c, test))
        return;
    unsigned op = s->insts[c->left].op;
    if (UNLIKELY(op == OP_VANY || op == OP_VALL) && n == 0 && is_equality(c->cond) &&
        match_sole(s, c->left, op)) {
        *test = ph_amd64_test_lanes(s, &s->insts[c->left]);
        test->cc = opposite_if(c->cond == COND_EQ, test->cc);
        return;
    }
    *test = (struct test){X_CMP_IMM, type_size(c->type), ccs[c->cond], .imm = n};
    if (!test_narrow(s, c, test))
        set_rm(s, c, c->left, test);
    /* The sign alone can also come from the instruction that made the value. */
    if (n == 0 && (test->cc == CC_L || test->cc == CC_GE))
        test->cc = test->cc == CC_L ? CC_S : CC_NS;
}

/* Compares a narrow load on the right, in memory, with something that was extended in
 * the same way. */
static bool test_narrow_pair(struct selector *s, const struct comparison *c, struct test *test)
{
    const struct inst *left = &s->insts[c->left], *load = match_load(s, c->right);
    if (!c->is_sole || !load || access_size(load->sub) >= type_size(c->type) ||
        (left->op != OP_LOAD && left->op != OP_EXT) || left->sub != load->sub)
        return false;
    *test = (struct test){X_CMP, access_size(load->sub), narrow_cc(c->cond, load->sub), .imm = 0};
    test->reg = value_of(s, match_sole(s, c->left, OP_EXT) ? left->args[0] : c->left);
    test->rm = address_of_access(s, load);
    return true;
}

static void test_comparison(struct selector *s, const struct inst *compare, bool is_sole,
                            struct test *test)
{
    struct comparison c = {compare->sub, compare->from, compare->args[0], compare->args[1],
                           is_sole};
    if (is_float(c.type)) {
        *test = test_floats(s, c);
        return;
    }
    unsigned size = type_size(c.type);
    int64_t n;
    if (s->insts[c.left].op == OP_CONST)
        swap_operands(&c);
    if (match_imm(s, c.right, c.type, &n)) {
        test_constant(s, &c, n, test);
        return;
    }
    if (match_load(s, c.left) && !ph_amd64_folds(s, c.right, size))
        swap_operands(&c);
    if (test_narrow_pair(s, &c, test))
        return;
    *test = (struct test){X_CMP, size, ccs[c.cond], .reg = value_of(s, c.left)};
    set_rm(s, &c, c.right, test);
}

static bool is_float_equality(const struct inst *compare)
{
    return is_float(compare->from) && is_equality(compare->sub);
}

/* Tests whether the word `r` is not 0. Only a branch can use two flags. */
static void test_truth(struct selector *s, ref r, bool is_branch, struct test *test)
{
    const struct inst *compare = ph_match_compare(s, r);
    if (compare && (is_branch || !is_float_equality(compare)))
        test_comparison(s, compare, s->usage[r].count == 1 && !s->usage[r].value, test);
    else
        test_constant(s, &(struct comparison){COND_NE, TYPE_W, r, 0, true}, 0, test);
}

/* In `while (n-- > 0)` the subtraction is the comparison, and the old value need not be kept. */
static bool branch_on_step(struct selector *s, const struct inst *jnz)
{
    static const uint8_t with_successor[] = {
        [COND_EQ] = CC_B,   [COND_NE] = CC_AE, [COND_SLE] = CC_L,
        [COND_SGT] = CC_GE, [COND_ULE] = CC_B, [COND_UGT] = CC_AE};
    const struct inst *compare = &s->insts[jnz->args[0]];
    struct comparison c = {COND_NE, TYPE_W, jnz->args[0], 0, false};
    int64_t bound = 0, added;
    if (compare->op == OP_CMP) {
        c = (struct comparison){compare->sub, compare->from, compare->args[0], 0, false};
        if (is_float(c.type) || !match_imm(s, compare->args[1], c.type, &bound))
            return false;
    }
    ref step = ph_find_step(s, c.left);
    if (!step || s->insts[step].type != c.type ||
        !match_imm(s, s->insts[step].args[1], c.type, &added) || added == INT32_MIN)
        return false;
    unsigned cc = ccs[c.cond];
    if (bound != -added) {
        cc = with_successor[c.cond];
        if (bound + 1 != -added || !cc || bound < 0 || (is_equality(c.cond) && bound != 0))
            return false;
    }
    put_imm(s, X_SUB_IMM, type_size(c.type), s->usage[step].value, in_register(value_of(s, c.left)),
            -added);
    put(s, X_BRANCH, 0, 0, 0, in_register(0))->cond = (uint8_t)cc;
    s->usage[step].value = 0; /* all its uses have been selected, and now so has it */
    return true;
}

void ph_amd64_select_branch(struct selector *s, const struct inst *jnz)
{
    if (UNLIKELY(s->f->has_extended_arithmetic) && ph_amd64_select_on_overflow(s, jnz))
        return;
    if (branch_on_step(s, jnz))
        return;
    struct test test;
    test_truth(s, jnz->args[0], true, &test);
    put_test(s, &test);
}

void ph_amd64_select_compare(struct selector *s, const struct inst *compare)
{
    if (!is_float_equality(compare)) {
        struct test test;
        test_comparison(s, compare, true, &test);
        put_test(s, &test);
        put(s, X_SET, 1, result_of(s), 0, in_register(0))->cond = test.cc;
        return;
    }
    unsigned size = type_size(compare->from);
    value_id left = ph_consumed_value(s, compare->args[0]);
    struct address right = ph_amd64_operand(s, compare->args[1], size);
    value_id mask = ph_new_value(s, CLASS_FLOAT), bits = ph_new_value(s, CLASS_INT);
    put(s, compare->sub == COND_EQ ? X_CMPEQF : X_CMPNEF, size, mask, left, right);
    put(s, X_MOVD_OUT, 4, bits, mask, in_register(0));
    put_imm(s, X_AND_IMM, 4, result_of(s), in_register(bits), 1);
}

bool ph_amd64_select_carry(struct selector *s, const struct inst *inst)
{
    unsigned side = inst->op == OP_SUB || s->insts[inst->args[1]].op == OP_CMP;
    const struct inst *compare = match_sole(s, inst->args[side], OP_CMP);
    if (!compare || (compare->sub != COND_ULT && compare->sub != COND_UGT))
        return false;
    struct comparison c = {compare->sub, compare->from, compare->args[0], compare->args[1], true};
    if (c.cond == COND_UGT)
        swap_operands(&c);
    struct test test = {X_CMP, type_size(c.type), CC_B, .reg = value_of(s, c.left)};
    set_rm(s, &c, c.right, &test);
    value_id other = ph_consumed_value(s, inst->args[!side]);
    put_test(s, &test);
    put_imm(s, inst->op == OP_ADD ? X_ADC_IMM : X_SBB_IMM, type_size(inst->type), result_of(s),
            in_register(other), 0);
    return true;
}

/* `a < b ? a : b` and `a > b ? a : b` are exactly mins and maxs, with NaNs and zeros too. */
static bool select_extreme(struct selector *s, const struct inst *select)
{
    const struct inst *compare = &s->insts[select->args[0]];
    ref yes = select->args[1], no = select->args[2];
    if (compare->op != OP_CMP)
        return false;
    struct comparison c = {compare->sub, compare->from, compare->args[0], compare->args[1], false};
    if (c.cond == COND_NOT_FLT || c.cond == COND_NOT_FGT) {
        c.cond = negate_condition(c.cond);
        SWAP(ref, yes, no);
    }
    if (c.left != yes)
        swap_operands(&c);
    if (c.left != yes || c.right != no || (c.cond != COND_FLT && c.cond != COND_FGT))
        return false;
    unsigned size = type_size(select->type);
    value_id left = ph_consumed_value(s, yes);
    struct address right = ph_amd64_operand(s, no, size);
    put(s, c.cond == COND_FLT ? X_MINF : X_MAXF, size, result_of(s), left, right);
    return true;
}

void ph_amd64_select_choice(struct selector *s, const struct inst *select)
{
    if (UNLIKELY(s->f->has_extended_arithmetic) && ph_amd64_select_on_overflow(s, select))
        return;
    bool floats = is_float(select->type);
    if (floats && select_extreme(s, select))
        return;
    unsigned size = type_size(select->type);
    struct test test;
    test_truth(s, select->args[0], false, &test);
    ref yes = select->args[1], no = select->args[2];
    unsigned cc = test.cc;
    if (!floats && (s->insts[yes].op == OP_CONST || ph_amd64_folds(s, no, size))) {
        SWAP(ref, yes, no);
        cc = opposite_cc(cc);
    }
    value_id kept = ph_consumed_value(s, no);
    struct address taken = floats ? in_register(value_of(s, yes)) : ph_amd64_operand(s, yes, size);
    put_test(s, &test);
    put(s, floats ? X_CMOVF : X_CMOV, size, result_of(s), kept, taken)->cond = (uint8_t)cc;
}
