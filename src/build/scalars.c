/* QBE's arithmetic, comparisons and conversions. */
#include "build/quick.h"
#include "build/vectors.h"
#include "ir/vector.h"

/* Checks the type of an operation's first operand against ops.def. */
static inline enum type own_type(phial_builder *b, enum op op, ref first)
{
    enum type type = type_of_ref(b, first);
    enum typing typing = ph_ops[op].result;
    if (LIKELY(typing == TYPED_ANY))
        return type;
    if (typing == TYPED_LONG && type != TYPE_L)
        ph_refuse_type(b, "the operand", type, TYPE_L);
    if (is_float(type) != (typing == TYPED_FLOAT))
        MISUSE(b, "the operand is an %s, but must be %s", ph_value_type_name(type),
               is_float(type) ? "an integer" : "a float");
    return type;
}

phial_value ph_unary_call(phial_builder *b, phial_value x, enum op op, const char *call)
{
    ENTER_AS(b, call, (phial_value){0});
    ref operand = use_value(b, x);
    if (UNLIKELY(is_vector(type_of_ref(b, operand))) && ph_ops[op].result != TYPED_LONG)
        return ph_add_namesake(b, op, operand, 0);
    return add_value(b, op, own_type(b, op, operand), operand, 0);
}

static phial_value enter_binary(phial_builder *b, phial_value x, phial_value y, enum op op,
                                const char *call)
{
    ENTER_AS(b, call, (phial_value){0});
    ref left = use_value(b, x);
    enum type type = is_vector(type_of_ref(b, left)) ? type_of_ref(b, left) : own_type(b, op, left);
    ref right = ph_ops[op].others == TYPED_WORD ? ph_use_low(b, y, TYPE_W, "the count")
                                                : use_as(b, y, type, "the second operand");
    return is_vector(type) ? ph_add_namesake(b, op, left, right)
                           : add_value(b, op, type, left, right);
}

phial_value ph_binary_call(phial_builder *b, phial_value x, phial_value y, enum op op,
                           const char *call)
{
    if (UNLIKELY(!has_room_for_insts(b) || !has_room_for_uses(b)))
        return enter_binary(b, x, y, op, call);
    enum type type = peek_type(b, x), second = ph_ops[op].others == TYPED_WORD ? TYPE_W : type;
    bool suits = ph_ops[op].result == TYPED_ANY
                     ? is_integer(type) || is_float(type)
                     : ph_ops[op].result == TYPED_INTEGER && is_integer(type);
    if (UNLIKELY(!suits || peek_type(b, y) != second))
        return enter_binary(b, x, y, op, call);
    ref left = use_quickly(b, x, call);
    return add_value(b, op, type, left, use_quickly(b, y, call));
}

phial_value phial_neg(phial_builder *b, phial_value x)
{
    return ph_unary_call(b, x, OP_NEG, __func__);
}

phial_value phial_add(phial_builder *b, phial_value x, phial_value y)
{
    return ph_binary_call(b, x, y, OP_ADD, __func__);
}

phial_value phial_sub(phial_builder *b, phial_value x, phial_value y)
{
    return ph_binary_call(b, x, y, OP_SUB, __func__);
}

phial_value phial_mul(phial_builder *b, phial_value x, phial_value y)
{
    return ph_binary_call(b, x, y, OP_MUL, __func__);
}

phial_value phial_div(phial_builder *b, phial_value x, phial_value y)
{
    return ph_binary_call(b, x, y, OP_DIV, __func__);
}

phial_value phial_udiv(phial_builder *b, phial_value x, phial_value y)
{
    return ph_binary_call(b, x, y, OP_UDIV, __func__);
}

phial_value phial_rem(phial_builder *b, phial_value x, phial_value y)
{
    return ph_binary_call(b, x, y, OP_REM, __func__);
}

phial_value phial_urem(phial_builder *b, phial_value x, phial_value y)
{
    return ph_binary_call(b, x, y, OP_UREM, __func__);
}

phial_value phial_and(phial_builder *b, phial_value x, phial_value y)
{
    return ph_binary_call(b, x, y, OP_AND, __func__);
}

phial_value phial_or(phial_builder *b, phial_value x, phial_value y)
{
    return ph_binary_call(b, x, y, OP_OR, __func__);
}

phial_value phial_xor(phial_builder *b, phial_value x, phial_value y)
{
    return ph_binary_call(b, x, y, OP_XOR, __func__);
}

phial_value phial_shl(phial_builder *b, phial_value x, phial_value count)
{
    return ph_binary_call(b, x, count, OP_SHL, __func__);
}

phial_value phial_shr(phial_builder *b, phial_value x, phial_value count)
{
    return ph_binary_call(b, x, count, OP_SHR, __func__);
}

phial_value phial_sar(phial_builder *b, phial_value x, phial_value count)
{
    return ph_binary_call(b, x, count, OP_SAR, __func__);
}

/* ---- Comparisons ---------------------------------------------------------------------------- */

/* NUM_CONDITIONS where it does not apply. */
static const struct {
    uint8_t of_integers, of_floats;
} conditions[] = {
    [PHIAL_EQ] = {COND_EQ, COND_EQ},
    [PHIAL_NE] = {COND_NE, COND_NE},
    [PHIAL_LT] = {COND_SLT, COND_FLT},
    [PHIAL_LE] = {COND_SLE, COND_FLE},
    [PHIAL_GT] = {COND_SGT, COND_FGT},
    [PHIAL_GE] = {COND_SGE, COND_FGE},
    [PHIAL_ULT] = {COND_ULT, NUM_CONDITIONS},
    [PHIAL_ULE] = {COND_ULE, NUM_CONDITIONS},
    [PHIAL_UGT] = {COND_UGT, NUM_CONDITIONS},
    [PHIAL_UGE] = {COND_UGE, NUM_CONDITIONS},
    [PHIAL_ORDERED] = {NUM_CONDITIONS, COND_ORDERED},
    [PHIAL_UNORDERED] = {NUM_CONDITIONS, COND_UNORDERED},
};

phial_value phial_compare(phial_builder *b, phial_condition condition, phial_value x, phial_value y)
{
    ENTER_FOR(b, phial_value);
    ref left = use_value(b, x);
    enum type type = type_of_ref(b, left);
    ref right = use_as(b, y, type, "the second operand");
    if ((unsigned)condition >= COUNT_OF(conditions))
        MISUSE(b, "%d is not a condition", (int)condition);
    uint8_t sub =
        has_float_lanes(type) ? conditions[condition].of_floats : conditions[condition].of_integers;
    if (sub == NUM_CONDITIONS)
        MISUSE(b, "the condition does not apply to an %s", ph_value_type_name(type));
    if (UNLIKELY(is_vector(type)))
        return ph_compare_lanes(b, sub, left, right);
    struct inst *inst = add_inst(b, OP_CMP, TYPE_W, left, right);
    inst->sub = sub;
    inst->from = (uint8_t)type;
    return value_handle(b, last_added(b));
}

/* ---- Conversions ---------------------------------------------------------------------------- */

static ref add_conversion(phial_builder *b, enum op op, enum type to, enum type from, ref x)
{
    add_inst(b, op, to, x, 0)->from = (uint8_t)from;
    return last_added(b);
}

static ref add_extension(phial_builder *b, enum type to, enum access access, ref x)
{
    add_inst(b, OP_EXT, to, ph_read_as(b, x, TYPE_W), 0)->sub = (uint8_t)access;
    return last_added(b);
}

/* The value of an integer type, from `x`, whose low bytes are its own. */
static ref wrap(phial_builder *b, const struct scalar_type *to, ref x)
{
    if (is_below_word(to))
        return add_extension(b, TYPE_W, to->access, x);
    x = ph_read_as(b, x, to->type);
    return type_of_ref(b, x) == to->type ? x : add_conversion(b, OP_COPY, to->type, TYPE_VOID, x);
}

static ref convert_integer(phial_builder *b, const struct scalar_type *to,
                           const struct scalar_type *from, ref x)
{
    if (is_float(to->type)) {
        enum op op = from->is_unsigned && !is_below_word(from) ? OP_UITOF : OP_SITOF;
        return add_conversion(b, op, to->type, from->type,
                              is_below_word(from) ? wrap(b, from, x) : x);
    }
    if (access_size(from->access) < access_size(to->access)) {
        x = add_extension(b, to->type, from->access, x);
        if (!is_below_word(to) || survives_extension(from->access, to->access))
            return x;
    }
    return wrap(b, to, x);
}

static ref convert_float(phial_builder *b, const struct scalar_type *to, enum type from, ref x)
{
    if (is_float(to->type))
        return to->type == from ? x : add_conversion(b, OP_FCONV, to->type, from, x);
    enum op op = to->is_unsigned && !is_below_word(to) ? OP_FTOUI : OP_FTOSI;
    return wrap(b, to, add_conversion(b, op, to->type, from, x));
}

phial_value phial_convert(phial_builder *b, phial_type to, phial_type from, phial_value x)
{
    ENTER_FOR(b, phial_value);
    const struct scalar_type *target = ph_scalar_type(b, to), *source = ph_scalar_type(b, from);
    ref operand = ph_use_low(b, x, source->type, "the operand");
    return value_handle(b, is_float(source->type) ? convert_float(b, target, source->type, operand)
                                                  : convert_integer(b, target, source, operand));
}

phial_value phial_bitcast(phial_builder *b, phial_value x)
{
    ENTER_FOR(b, phial_value);
    ref operand = use_value(b, x);
    enum type from = type_of_ref(b, operand);
    if (is_vector(from))
        MISUSE(b, "the operand is a vector, whose type phial_as_vector() changes");
    return value_handle(b, add_conversion(b, OP_CAST, twin_type(from), from, operand));
}
