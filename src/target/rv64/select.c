/* Selecting RISC-V arithmetic, conversions, calls and switches.
 *
 * Whatever makes a word here extends its sign, except `and`, `or` and `xor`: extend.c counts on
 * that. Float operations are never fused, since that changes their results. */
#include "target/rv64/select.h"

#include "target/rv64/atomic.h"

/* By opcode: the row for words, and that for longs. */
static const row_id rows[NUM_OPS][2] = {
    [OP_ADD] = {R_ADDW, R_ADD}, [OP_SUB] = {R_SUBW, R_SUB},    [OP_NEG] = {R_SUBW, R_SUB},
    [OP_MUL] = {R_MULW, R_MUL}, [OP_DIV] = {R_DIVW, R_DIV},    [OP_UDIV] = {R_DIVUW, R_DIVU},
    [OP_REM] = {R_REMW, R_REM}, [OP_UREM] = {R_REMUW, R_REMU}, [OP_AND] = {R_AND, R_AND},
    [OP_OR] = {R_OR, R_OR},     [OP_XOR] = {R_XOR, R_XOR},     [OP_SHL] = {R_SLLW, R_SLL},
    [OP_SHR] = {R_SRLW, R_SRL}, [OP_SAR] = {R_SRAW, R_SRA},    [OP_MULH] = {0, R_MULH},
    [OP_UMULH] = {0, R_MULHU}};

static enum row_name row_of(enum op op, enum type type)
{
    return (enum row_name)rows[op][type == TYPE_L];
}

static void select_unary(struct selector *s, const struct inst *inst, enum row_name op)
{
    put(s, op, result_of(s), value_of(s, inst->args[0]), 0);
}

static void select_binary(struct selector *s, const struct inst *inst, enum type type)
{
    value_id left = operand_value(s, inst->args[0], type);
    put(s, row_of(inst->op, type), result_of(s), left, operand_value(s, inst->args[1], type));
}

/* ---- Sums and products. Each is made at `type`, which may be narrower than its own. ---------- */

/* Returns false if the constant needs a register. */
static bool add_constant(struct selector *s, enum type type, ref x, int64_t n)
{
    /* Two steps are no more than making the constant, unless that is done before a loop. */
    int64_t first =
        is_imm(n) || hoists_constants(s) || !fits_signed(n, 32) ? 0 : first_of_two_imms(n);
    if (!is_imm(n - first))
        return false;
    value_id value = first ? put_imm(s, R_ADDI, 0, value_of(s, x), first) : value_of(s, x);
    put_imm(s, type == TYPE_W ? R_ADDIW : R_ADDI, result_of(s), value, n - first);
    return true;
}

static void select_sum(struct selector *s, const struct inst *inst, enum type type)
{
    ref x = inst->args[0];
    int64_t n;
    if (inst->op == OP_NEG || (inst->op == OP_SUB && is_const(s, x, type, 0)))
        put(s, row_of(OP_SUB, type), result_of(s), ZERO_VALUE,
            value_of(s, inst->args[inst->op == OP_SUB]));
    else if (!split_constant(s, inst, &x, &n) || !fits_signed(n, 32) ||
             !add_constant(s, type, x, inst->op == OP_SUB ? -n : n))
        select_binary(s, inst, type);
}

/* A factor next to a power of two takes a shift and a sum, which is no more than making it. */
static bool is_quick_factor(int64_t n)
{
    return n >= 3 && fits_signed(n, 32) &&
           (is_power_of_two((uint64_t)n - 1) || is_power_of_two((uint64_t)n + 1));
}

static void select_multiply(struct selector *s, const struct inst *inst, enum type type)
{
    ref x;
    int64_t n = 0;
    if (!split_constant(s, inst, &x, &n) || !is_quick_factor(n)) {
        select_binary(s, inst, type);
        return;
    }
    bool adds = is_power_of_two((uint64_t)n - 1);
    value_id value = value_of(s, x);
    value_id shifted = put_imm(s, R_SLLI, 0, value, lowest_bit((uint64_t)(adds ? n - 1 : n + 1)));
    put(s, row_of(adds ? OP_ADD : OP_SUB, type), result_of(s), shifted, value);
}

/* ---- Bits ----------------------------------------------------------------------------------- */

/* A word's own sign is extended, whatever its field says. */
static struct bit_field in_whole_register(struct bit_field field, unsigned bits)
{
    field.is_signed |= field.to + field.width == bits;
    return field;
}

/* The instruction that makes a field in one step, with its immediate; or 0. */
static enum row_name single_step(struct bit_field field, int64_t *imm)
{
    unsigned top = field.from + field.to + field.width;
    *imm = field.from + field.to;
    if (top == 64)
        return field.width == 64 ? R_MV : field.to ? R_SLLI : field.is_signed ? R_SRAI : R_SRLI;
    if (top == 32 && field.from)
        return field.is_signed ? R_SRAIW : R_SRLIW;
    if (top == 32 && field.is_signed)
        return field.to ? R_SLLIW : R_SEXT_W;
    *imm = (int64_t)low_bits(field.width);
    return top == field.width && !field.is_signed && is_imm(*imm) ? R_ANDI : 0;
}

static bool is_one_step(struct bit_field field, unsigned bits)
{
    int64_t imm;
    return single_step(in_whole_register(field, bits), &imm) != 0;
}

/* Takes in what its source is made of, unless that is needed anyway and would add a step. */
static bool deepen(const struct selector *s, struct bit_field *field, unsigned bits)
{
    struct bit_field deeper = *field;
    if (!ph_deepen_field(s, &deeper, bits))
        return false;
    bool is_needed_anyway = s->usage[field->source].count > 1;
    if (is_needed_anyway && !is_one_step(deeper, bits) &&
        (is_one_step(*field, bits) || hoists_constants(s)))
        return false;
    *field = deeper;
    return true;
}

/* Any field takes at most two shifts. Returns false if `inst` is none. */
static bool select_field(struct selector *s, const struct inst *inst)
{
    struct bit_field field;
    if (!ph_describe_field(s, inst, &field))
        return false;
    unsigned bits = type_width(inst->type);
    if (deepen(s, &field, bits))
        deepen(s, &field, bits);
    field = in_whole_register(field, bits);

    int64_t imm;
    value_id value = value_of(s, field.source);
    enum row_name op = single_step(field, &imm);
    if (op) {
        put_imm(s, op, result_of(s), value, imm);
    } else if (!field.from && !field.to && !field.is_signed && hoists_constants(s)) {
        put(s, R_AND, result_of(s), value, ph_rv64_integer(s, imm));
    } else {
        value = put_imm(s, R_SLLI, 0, value, 64 - field.from - field.width);
        put_imm(s, field.is_signed ? R_SRAI : R_SRLI, result_of(s), value,
                64 - field.to - field.width);
    }
    return true;
}

static void select_logic(struct selector *s, const struct inst *inst)
{
    ref x;
    int64_t n;
    if (split_constant(s, inst, &x, &n) && is_imm(n))
        put_imm(s,
                inst->op == OP_AND  ? R_ANDI
                : inst->op == OP_OR ? R_ORI
                                    : R_XORI,
                result_of(s), value_of(s, x), n);
    else
        select_binary(s, inst, inst->type);
}

static void select_shift(struct selector *s, const struct inst *inst)
{
    ref count = ph_strip_count(s, inst->args[1], type_width(inst->type) - 1);
    value_id x = value_of(s, inst->args[0]);
    put(s, row_of(inst->op, inst->type), result_of(s), x, value_of(s, count));
}

/* ---- Conversions ---------------------------------------------------------------------------- */

/* Whether the sign of a long's low half can be extended by making only that half. */
static bool extend_by_arithmetic(struct selector *s, const struct inst *extension)
{
    const struct inst *inst = &s->insts[extension->args[0]];
    if (extension->sub != ACCESS_SW || !(op_is(inst->op, ADDS) || inst->op == OP_MUL) ||
        !match_sole(s, extension->args[0], inst->op) ||
        ph_describe_field(s, inst, &(struct bit_field){0}))
        return false;
    if (inst->op == OP_MUL)
        select_multiply(s, inst, TYPE_W);
    else
        select_sum(s, inst, TYPE_W);
    return true;
}

/* An extension or a cast. */
static void select_move(struct selector *s, const struct inst *inst)
{
    enum access access;
    const struct inst *load = ph_match_converting_load(s, inst, &access);
    if (load)
        ph_rv64_load(s, access, inst->type, load);
    else if (inst->op == OP_CAST && is_float(inst->type))
        select_unary(s, inst, float_row(inst->type, R_FMV_W_X, R_FMV_D_X));
    else if (inst->op == OP_CAST)
        select_unary(s, inst, float_row(inst->from, R_FMV_X_W, R_FMV_X_D));
    else if (!extend_by_arithmetic(s, inst))
        select_field(s, inst);
}

static void select_conversion(struct selector *s, const struct inst *inst)
{
    /* By opcode, then for words and for longs, then for singles and for doubles. */
    static const row_id conversions[NUM_OPS][2][2] = {
        [OP_FTOSI] = {{R_FCVT_W_S, R_FCVT_W_D}, {R_FCVT_L_S, R_FCVT_L_D}},
        [OP_FTOUI] = {{R_FCVT_WU_S, R_FCVT_WU_D}, {R_FCVT_LU_S, R_FCVT_LU_D}},
        [OP_SITOF] = {{R_FCVT_S_W, R_FCVT_D_W}, {R_FCVT_S_L, R_FCVT_D_L}},
        [OP_UITOF] = {{R_FCVT_S_WU, R_FCVT_D_WU}, {R_FCVT_S_LU, R_FCVT_D_LU}}};
    bool to_float = is_float(inst->type);
    bool is_long = (to_float ? inst->from : inst->type) == TYPE_L;
    bool is_double = (to_float ? inst->type : inst->from) == TYPE_D;
    select_unary(s, inst, conversions[inst->op][is_long][is_double]);
}

/* Returns false if `inst` is not arithmetic on floats. */
static bool select_float(struct selector *s, const struct inst *inst)
{
    /* By opcode: the row for singles, and that for doubles. */
    static const row_id float_rows[NUM_OPS][2] = {
        [OP_ADD] = {R_FADD_S, R_FADD_D},       [OP_SUB] = {R_FSUB_S, R_FSUB_D},
        [OP_MUL] = {R_FMUL_S, R_FMUL_D},       [OP_DIV] = {R_FDIV_S, R_FDIV_D},
        [OP_NEG] = {R_FNEG_S, R_FNEG_D},       [OP_FCONV] = {R_FCVT_S_D, R_FCVT_D_S},
        [OP_ABS] = {R_FABS_S, R_FABS_D},       [OP_SQRT] = {R_FSQRT_S, R_FSQRT_D},
        [OP_COPYSIGN] = {R_FSGNJ_S, R_FSGNJ_D}};
    enum row_name op = float_rows[inst->op][inst->type == TYPE_D];
    if (!op)
        return false;
    value_id left = value_of(s, inst->args[0]);
    put(s, op, result_of(s), left, ph_ops[inst->op].operands == 2 ? value_of(s, inst->args[1]) : 0);
    return true;
}

/* ---- Calls and switches --------------------------------------------------------------------- */

void ph_rv64_call(struct selector *s, const struct inst *call, bool is_tail)
{
    add_call(s, call, is_tail ? R_TAIL : R_CALL, is_tail ? R_JR : R_JALR, is_tail, TAIL_CALLEE);
}

static void select_switch(struct selector *s, const struct inst *inst)
{
    value_id table = table_value(s), distance = temporary(s);
    value_id offset = put_imm(s, R_SLLI, 0, value_of(s, inst->args[0]), 2);
    ph_rv64_put(s, R_LW, distance, put(s, R_ADD, 0, offset, table), 0)->mode = MODE_BASE;
    ph_rv64_put(s, R_JR, 0, put(s, R_ADD, 0, distance, table), 0);
}

void ph_rv64_select(struct selector *s, const struct inst *inst)
{
    if (is_float(inst->type) && select_float(s, inst))
        return;
    switch (inst->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_NEG:
        select_sum(s, inst, inst->type);
        break;
    case OP_MUL:
        if (!select_field(s, inst))
            select_multiply(s, inst, inst->type);
        break;
    case OP_DIV:
    case OP_UDIV:
    case OP_REM:
    case OP_UREM:
    case OP_MULH:
    case OP_UMULH:
        select_binary(s, inst, inst->type);
        break;
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        if (!select_field(s, inst))
            select_logic(s, inst);
        break;
    case OP_SHL:
    case OP_SHR:
    case OP_SAR:
        if (!select_field(s, inst))
            select_shift(s, inst);
        break;
    case OP_EXT:
    case OP_CAST:
        select_move(s, inst);
        break;
    case OP_FTOSI:
    case OP_FTOUI:
    case OP_SITOF:
    case OP_UITOF:
        select_conversion(s, inst);
        break;
    case OP_MIN:
    case OP_MAX:
        ph_rv64_select_extreme(s, inst);
        break;
    case OP_CMP:
        ph_rv64_select_compare(s, inst);
        break;
    case OP_JNZ:
        ph_rv64_select_branch(s, inst);
        break;
    case OP_SWITCH:
        select_switch(s, inst);
        break;
    case OP_SYNC_LOAD:
    case OP_SYNC_STORE:
    case OP_UPDATE:
    case OP_CAS:
    case OP_FENCE:
        ph_rv64_select_sync(s, inst);
        break;
    case OP_HLT:
        ph_rv64_put(s, R_EBREAK, 0, 0, 0);
        break;
    default:
        ph_rv64_select_memory(s, inst);
        break;
    }
}
