/* Selecting AArch64 arithmetic, conversions, calls and switches, for ARMv8.0.
 *
 * Whatever defines a word here leaves the high half clear. No instruction needs a tied operand, and
 * no edit touches the flags. Float operations are never fused, since that changes their results. */
#include "target/arm64/select.h"

#include "target/arm64/atomic.h"

static void select_unary(struct selector *s, const struct inst *inst, enum row_name op,
                         enum type type)
{
    put(s, op, type_size(type), result_of(s), value_of(s, inst->args[0]), 0);
}

static void select_binary(struct selector *s, const struct inst *inst, enum row_name op)
{
    value_id n = value_of(s, inst->args[0]), m = value_of(s, inst->args[1]);
    put(s, op, type_size(inst->type), result_of(s), n, m);
}

/* ---- Products ------------------------------------------------------------------------------- */

/* Whether the long `r` is a word that `access` extends, and if so which. */
static bool match_word(const struct selector *s, ref r, enum access access, ref *word)
{
    int64_t n;
    const struct inst *inst = &s->insts[r];
    *word = r;
    if (match_const(s, r, TYPE_L, &n))
        return access == ACCESS_SW ? fits_signed(n, 32) : (uint64_t)n <= UINT32_MAX;
    if (inst->op != OP_EXT || inst->sub != access)
        return false;
    if (!s->usage[r].value && is_in_same_loop(s, r))
        *word = inst->args[0];
    return true;
}

enum product_use { ALONE, ADDED, SUBTRACTED, NUM_PRODUCT_USES };

/* Unless it is ALONE, the product is added to `other` or subtracted from it. */
static void put_product(struct selector *s, const struct inst *product, enum product_use use,
                        ref other)
{
    static const row_id plain[NUM_PRODUCT_USES] = {A_MUL, A_MADD, A_MSUB};
    static const row_id of_signed[NUM_PRODUCT_USES] = {A_SMULL, A_SMADDL, A_SMSUBL};
    static const row_id of_unsigned[NUM_PRODUCT_USES] = {A_UMULL, A_UMADDL, A_UMSUBL};
    ref x = product->args[0], y = product->args[1], a = 0, b = 0;
    const row_id *rows = plain;
    if (product->type == TYPE_L) {
        if (match_word(s, x, ACCESS_SW, &a) && match_word(s, y, ACCESS_SW, &b))
            rows = of_signed;
        else if (match_word(s, x, ACCESS_UW, &a) && match_word(s, y, ACCESS_UW, &b))
            rows = of_unsigned;
    }
    if (rows != plain) {
        x = a;
        y = b;
    }
    value_id n = value_of(s, x), m = value_of(s, y);
    ph_arm64_put(s, rows[use], type_size(product->type), result_of(s), n, m,
                 use != ALONE ? value_or_zero(s, other, product->type) : 0);
}

/* Whether `n` is 1 plus or minus a power of two, so that x + (x << k) or x - (x << k) does it. */
static bool is_quick_factor(int64_t n)
{
    return fits_signed(n, 31) && is_power_of_two((uint64_t)(n > 0 ? n - 1 : 1 - n));
}

static void select_multiply(struct selector *s, const struct inst *inst)
{
    ref x;
    int64_t n;
    if (split_constant(s, inst, &x, &n) && is_quick_factor(n)) {
        struct modified shifted = {x, MOD_LSL, (uint8_t)lowest_bit((uint64_t)n - 1)};
        ph_arm64_put_modified(s, n > 0 ? A_ADD : A_SUB, inst->type, result_of(s), x, shifted);
    } else {
        put_product(s, inst, ALONE, 0);
    }
}

/* A product that is best done by the addition that uses it, or NULL. */
static const struct inst *match_product(const struct selector *s, ref r, enum type type)
{
    const struct inst *product = match_sole(s, r, OP_MUL);
    int64_t n;
    if (!product || product->type != type)
        return NULL;
    bool has_better = match_const(s, product->args[1], type, &n) &&
                      (is_power_of_two((uint64_t)n) || is_quick_factor(n));
    return has_better ? NULL : product;
}

static void select_remainder(struct selector *s, const struct inst *inst, enum row_name divide)
{
    value_id x = value_of(s, inst->args[0]), y = value_of(s, inst->args[1]),
             quotient = temporary(s);
    put(s, divide, type_size(inst->type), quotient, x, y);
    ph_arm64_put(s, A_MSUB, type_size(inst->type), result_of(s), quotient, y, x);
}

/* ---- Sums ----------------------------------------------------------------------------------- */

/* Returns false if the constant needs a register. */
static bool add_constant(struct selector *s, const struct inst *inst, ref x, int64_t n)
{
    if (!fits_signed(n, 24))
        return false;
    enum row_name op = (n < 0) == (inst->op == OP_SUB) ? A_ADD_IMM : A_SUB_IMM;
    int64_t size = MAX(n, -n);
    /* Two steps are no more than making the constant, unless that is done before a loop. */
    if (!is_addend((uint64_t)size) && hoists_constants(s))
        return false;
    value_id value = value_of(s, x);
    if (!is_addend((uint64_t)size)) {
        value_id partial = temporary(s);
        put(s, op, type_size(inst->type), partial, value, 0)->imm = size & ~0xfff;
        value = partial;
        size &= 0xfff;
    }
    put(s, op, type_size(inst->type), result_of(s), value, 0)->imm = size;
    return true;
}

static void select_add(struct selector *s, const struct inst *inst)
{
    ref left = inst->args[0], right = inst->args[1], x;
    int64_t n;
    if (split_constant(s, inst, &x, &n) && add_constant(s, inst, x, n))
        return;
    for (unsigned side = 0; side < 2; side++) {
        const struct inst *product = match_product(s, inst->args[!side], inst->type);
        const struct inst *compare = match_sole(s, inst->args[!side], OP_CMP);
        if (product)
            put_product(s, product, ADDED, inst->args[side]);
        else if (compare)
            ph_arm64_select_counting(s, inst->type, inst->args[side], compare);
        if (product || compare)
            return;
    }
    struct modified modified;
    ph_arm64_match_either(s, &left, right, inst->type, ARITHMETIC_SHIFTS | EXTENSIONS, &modified);
    ph_arm64_put_modified(s, A_ADD, inst->type, result_of(s), left, modified);
}

/* `left` is 0 for a negation. */
static void select_difference(struct selector *s, enum type type, ref left, ref right)
{
    const struct inst *product = match_product(s, right, type);
    const struct inst *compare = match_sole(s, right, OP_CMP);
    if (product && left) {
        put_product(s, product, SUBTRACTED, left);
    } else if (compare && !left) {
        ph_arm64_select_counting(s, type, 0, compare);
    } else {
        unsigned allowed = ARITHMETIC_SHIFTS | (left ? EXTENSIONS : 0);
        ph_arm64_put_modified(s, A_SUB, type, result_of(s), left,
                              ph_arm64_match_modified(s, right, type, allowed));
    }
}

static void select_subtract(struct selector *s, const struct inst *inst)
{
    ref left = inst->args[0];
    int64_t n;
    if (!match_const(s, inst->args[1], inst->type, &n) || !add_constant(s, inst, left, n))
        select_difference(s, inst->type, is_const(s, left, inst->type, 0) ? 0 : left,
                          inst->args[1]);
}

/* ---- Bits ----------------------------------------------------------------------------------- */

static void put_logic(struct selector *s, enum row_name op, enum type type, ref left, ref right)
{
    ph_arm64_put_modified(s, op, type, result_of(s), left,
                          ph_arm64_match_modified(s, right, type, LOGICAL_SHIFTS));
}

/* x & ((1 << n) - 1) is x & ~(-1 << n), which needs no subtraction. */
static bool keep_low_bits(struct selector *s, enum type type, ref x, ref mask)
{
    const struct inst *less = match_sole(s, mask, OP_ADD);
    const struct inst *power = less ? match_sole(s, less->args[0], OP_SHL) : NULL;
    if (!power || power->type != type || !is_const(s, less->args[1], type, -1) ||
        !is_const(s, power->args[0], type, 1))
        return false;
    unsigned size = type_size(type);
    value_id ones = ph_arm64_integer(s, UINT64_MAX), high = temporary(s);
    put(s, A_LSL, size, high, ones, value_of(s, power->args[1]));
    put(s, A_BIC, size, result_of(s), value_of(s, x), high);
    return true;
}

static void select_logic(struct selector *s, const struct inst *inst, enum row_name op)
{
    unsigned size = type_size(inst->type);
    ref x;
    int64_t n;
    if (split_constant(s, inst, &x, &n)) {
        if (op == A_EOR && n == -1) {
            put_logic(s, A_ORN, inst->type, 0, x);
            return;
        }
        /* A mask that clears the high half may be a pattern only as a word. */
        size = op == A_AND && (uint64_t)n <= UINT32_MAX ? 4 : size;
        if (ph_arm64_encode_pattern((uint64_t)n, size) != NONE) {
            put(s, variants_of(op)->with_imm, size, result_of(s), value_of(s, x), 0)->imm = n;
            return;
        }
    }
    for (unsigned side = 0; side < 2; side++) {
        if (op == A_AND && keep_low_bits(s, inst->type, inst->args[!side], inst->args[side]))
            return;
        const struct inst *inverse = match_cheap(s, inst->args[side], OP_XOR, inst->type);
        if (inverse && is_const(s, inverse->args[1], inst->type, -1)) {
            put_logic(s, variants_of(op)->inverted, inst->type, inst->args[!side],
                      inverse->args[0]);
            return;
        }
    }
    struct modified modified;
    x = inst->args[0];
    ph_arm64_match_either(s, &x, inst->args[1], inst->type, LOGICAL_SHIFTS, &modified);
    ph_arm64_put_modified(s, op, inst->type, result_of(s), x, modified);
}

static void select_shift(struct selector *s, const struct inst *inst, enum row_name op)
{
    unsigned size = type_size(inst->type);
    int64_t n, mask = 8 * size - 1;
    value_id x = value_of(s, inst->args[0]);
    if (op == A_ROR && match_const(s, inst->args[1], TYPE_W, &n))
        put(s, A_ROR_IMM, size, result_of(s), x, 0)->shift = (uint8_t)(n & mask);
    else
        put(s, op, size, result_of(s), x, value_of(s, ph_strip_count(s, inst->args[1], mask)));
}

/* ---- Conversions ---------------------------------------------------------------------------- */

/* An extension or a cast. */
static void select_move(struct selector *s, const struct inst *inst)
{
    enum access access;
    const struct inst *load = ph_match_converting_load(s, inst, &access);
    if (load)
        ph_arm64_load(s, access, inst->type, load);
    else if (inst->op == OP_EXT)
        ph_arm64_select_field(s, inst);
    else
        select_unary(s, inst, is_float(inst->type) ? A_FMOV_IN : A_FMOV_OUT, inst->type);
}

static void select_conversion(struct selector *s, const struct inst *inst)
{
    /* By opcode: the row for singles, and that for doubles. */
    static const row_id rows[NUM_OPS][2] = {[OP_FCONV] = {A_FCVT_S, A_FCVT_D},
                                            [OP_FTOSI] = {A_FCVTZS_S, A_FCVTZS_D},
                                            [OP_FTOUI] = {A_FCVTZU_S, A_FCVTZU_D},
                                            [OP_SITOF] = {A_SCVTF_S, A_SCVTF_D},
                                            [OP_UITOF] = {A_UCVTF_S, A_UCVTF_D}};
    bool to_float = is_float(inst->type);
    bool is_double = (to_float ? inst->type : inst->from) == TYPE_D;
    select_unary(s, inst, rows[inst->op][is_double], to_float ? inst->from : inst->type);
}

/* ---- Calls and switches --------------------------------------------------------------------- */

void ph_arm64_call(struct selector *s, const struct inst *call, bool is_tail)
{
    add_call(s, call, is_tail ? A_B : A_BL, is_tail ? A_BR : A_BLR, is_tail, TAIL_CALLEE);
}

static void select_switch(struct selector *s, const struct inst *inst)
{
    value_id table = table_value(s), index = value_of(s, inst->args[0]);
    value_id distance = temporary(s), target = temporary(s);
    struct insn *load = put(s, A_LDRSW, 4, distance, table, index);
    load->mode = MODE_BASE;
    load->shift = 2;
    put(s, A_ADD, 8, target, table, distance);
    put(s, A_BR, 8, 0, target, 0);
}

void ph_arm64_select(struct selector *s, const struct inst *inst)
{
    static const row_id float_rows[NUM_OPS] = {
        [OP_ADD] = A_FADD, [OP_SUB] = A_FSUB, [OP_MUL] = A_FMUL, [OP_DIV] = A_FDIV};
    static const row_id rows[NUM_OPS] = {
        [OP_DIV] = A_SDIV,   [OP_UDIV] = A_UDIV,   [OP_REM] = A_SDIV, [OP_UREM] = A_UDIV,
        [OP_MULH] = A_SMULH, [OP_UMULH] = A_UMULH, [OP_AND] = A_AND,  [OP_OR] = A_ORR,
        [OP_XOR] = A_EOR,    [OP_SHL] = A_LSL,     [OP_SHR] = A_LSR,  [OP_SAR] = A_ASR,
        [OP_ROTR] = A_ROR};
    if (is_float(inst->type) && float_rows[inst->op]) {
        select_binary(s, inst, float_rows[inst->op]);
        return;
    }
    switch (inst->op) {
    case OP_ADD:
        select_add(s, inst);
        break;
    case OP_SUB:
        select_subtract(s, inst);
        break;
    case OP_NEG:
        if (is_float(inst->type))
            select_unary(s, inst, A_FNEG, inst->type);
        else
            select_difference(s, inst->type, 0, inst->args[0]);
        break;
    case OP_MUL:
        if (!ph_arm64_select_field(s, inst))
            select_multiply(s, inst);
        break;
    case OP_DIV:
    case OP_UDIV:
    case OP_MULH:
    case OP_UMULH:
        select_binary(s, inst, rows[inst->op]);
        break;
    case OP_REM:
    case OP_UREM:
        select_remainder(s, inst, rows[inst->op]);
        break;
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        if (!ph_arm64_select_field(s, inst) && !ph_arm64_select_chain(s, inst))
            select_logic(s, inst, rows[inst->op]);
        break;
    case OP_SHL:
    case OP_SHR:
    case OP_SAR:
    case OP_ROTR:
        if (!ph_arm64_select_field(s, inst))
            select_shift(s, inst, rows[inst->op]);
        break;
    case OP_EXT:
    case OP_CAST:
        select_move(s, inst);
        break;
    case OP_OVERFLOW:
    case OP_CLZ:
    case OP_CTZ:
    case OP_ABS:
    case OP_MIN:
    case OP_MAX:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_TRUNC:
    case OP_NEAREST:
        ph_arm64_select_arithmetic(s, inst);
        break;
    case OP_SQRT:
        select_unary(s, inst, A_FSQRT, inst->type);
        break;
    case OP_BSWAP:
        select_unary(s, inst, inst->type == TYPE_W ? A_REV_W : A_REV_X, inst->type);
        break;
    case OP_FCONV:
    case OP_FTOSI:
    case OP_FTOUI:
    case OP_SITOF:
    case OP_UITOF:
        select_conversion(s, inst);
        break;
    case OP_CMP:
        ph_arm64_select_compare(s, inst);
        break;
    case OP_SELECT:
        ph_arm64_select_choice(s, inst);
        break;
    case OP_JNZ:
        ph_arm64_select_branch(s, inst);
        break;
    case OP_SWITCH:
        select_switch(s, inst);
        break;
    case OP_SYNC_LOAD:
    case OP_SYNC_STORE:
    case OP_UPDATE:
    case OP_CAS:
    case OP_FENCE:
        ph_arm64_select_sync(s, inst);
        break;
    case OP_HLT:
        put(s, A_TRAP, 0, 0, 0, 0);
        break;
    default:
        if (UNLIKELY(op_is(inst->op, LANES)))
            ph_arm64_select_vector(s, inst);
        else
            ph_arm64_select_memory(s, inst);
        break;
    }
}
