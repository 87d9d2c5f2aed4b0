/* The arithmetic that QBE lacks. docs/arithmetic.md is the manual. */
#include "ir/front/arithmetic.h"

#include "build/builder.h"

/* Tells ir/front of an instruction that has been added, unless that failed or it is of vectors. */
static phial_value extended(phial_builder *b, phial_value value)
{
    if (value.id && !is_vector(type_of_ref(b, (ref)value.id)))
        note_extended_arithmetic(&b->func);
    return value;
}

#define UNARY_CALL(name, op)                                                                       \
    phial_value name(phial_builder *b, phial_value x)                                              \
    {                                                                                              \
        return extended(b, ph_unary_call(b, x, op, __func__));                                     \
    }

#define BINARY_CALL(name, op)                                                                      \
    phial_value name(phial_builder *b, phial_value x, phial_value y)                               \
    {                                                                                              \
        return extended(b, ph_binary_call(b, x, y, op, __func__));                                 \
    }

UNARY_CALL(phial_clz, OP_CLZ)
UNARY_CALL(phial_ctz, OP_CTZ)
UNARY_CALL(phial_popcnt, OP_POPCNT)
UNARY_CALL(phial_bswap, OP_BSWAP)
UNARY_CALL(phial_abs, OP_ABS)
UNARY_CALL(phial_sqrt, OP_SQRT)
UNARY_CALL(phial_floor, OP_FLOOR)
UNARY_CALL(phial_ceil, OP_CEIL)
UNARY_CALL(phial_trunc, OP_TRUNC)
UNARY_CALL(phial_nearest, OP_NEAREST)
BINARY_CALL(phial_mulh, OP_MULH)
BINARY_CALL(phial_umulh, OP_UMULH)
BINARY_CALL(phial_rotl, OP_ROTL)
BINARY_CALL(phial_rotr, OP_ROTR)
BINARY_CALL(phial_min, OP_MIN)
BINARY_CALL(phial_max, OP_MAX)
BINARY_CALL(phial_umin, OP_UMIN)
BINARY_CALL(phial_umax, OP_UMAX)
BINARY_CALL(phial_copysign, OP_COPYSIGN)

phial_value phial_select(phial_builder *b, phial_value condition, phial_value if_true,
                         phial_value if_false)
{
    ENTER_FOR(b, phial_value);
    ref yes = use_value(b, if_true);
    enum type type = type_of_ref(b, yes);
    ref no = use_as(b, if_false, type, "the second choice"), test = ph_use_condition(b, condition);
    add_inst(b, OP_SELECT, type, test, yes)->args[2] = no;
    bool follows_object = is_reference(b, yes) || is_reference(b, no);
    return extended(b, follows_object ? ph_as_reference(b, last_added(b))
                                      : value_handle(b, last_added(b)));
}

/* ---- Overflow ------------------------------------------------------------------------------- */

static void require_integer(phial_builder *b, enum type type)
{
    if (!is_integer(type))
        MISUSE(b, "the operand is an %s, but must be an integer", ph_value_type_name(type));
}

struct tested {
    phial_value wrapped, overflows;
};

/* The whole of a public call. `target` may be NULL, and is only checked. */
static struct tested add_test(phial_builder *b, phial_overflow operation, phial_value x,
                              phial_value y, const phial_block *target, const char *call)
{
    static const uint8_t overflows[] = {
        [PHIAL_SADD] = OVERFLOW_SADD, [PHIAL_UADD] = OVERFLOW_UADD, [PHIAL_SSUB] = OVERFLOW_SSUB,
        [PHIAL_USUB] = OVERFLOW_USUB, [PHIAL_SMUL] = OVERFLOW_SMUL, [PHIAL_UMUL] = OVERFLOW_UMUL};
    ENTER_AS(b, call, (struct tested){0});
    if ((unsigned)operation >= COUNT_OF(overflows))
        MISUSE(b, "%d is not a phial_overflow", (int)operation);
    struct inst test = {.op = OP_OVERFLOW, .sub = overflows[operation], .args = {use_value(b, x)}};
    test.from = (uint8_t)type_of_ref(b, test.args[0]);
    require_integer(b, test.from);
    test.args[1] = use_as(b, y, test.from, "the second operand");
    if (target)
        ph_use_block(b, *target);
    prepare_arithmetic(&b->body, &test, b->place);
    struct inst *added = add_inst(b, OP_OVERFLOW, TYPE_W, test.args[0], test.args[1]);
    added->sub = test.sub;
    added->from = test.from;
    added->args[2] = test.args[2];
    return (struct tested){value_handle(b, test.args[2]), value_handle(b, last_added(b))};
}

phial_value phial_overflows(phial_builder *b, phial_overflow operation, phial_value x,
                            phial_value y, phial_value *wrapped)
{
    struct tested tested = add_test(b, operation, x, y, NULL, __func__);
    if (wrapped)
        *wrapped = tested.wrapped;
    return tested.overflows;
}

/* Once the test has been added, the other calls can lack nothing but memory. */
phial_value phial_checked(phial_builder *b, phial_overflow operation, phial_value x, phial_value y,
                          phial_block on_overflow)
{
    struct tested tested = add_test(b, operation, x, y, &on_overflow, __func__);
    phial_block rest = phial_new_block(b);
    phial_branch(b, tested.overflows, on_overflow, rest);
    phial_enter(b, rest);
    return tested.wrapped;
}

/* The rest of a public call that has added the arithmetic `value`. */
static phial_value promised(phial_builder *b, phial_value value, unsigned flags, const char *call)
{
    ENTER_AS(b, call, (phial_value){0});
    if (flags & ~(unsigned)(PHIAL_NO_SIGNED_WRAP | PHIAL_NO_UNSIGNED_WRAP))
        MISUSE(b, "the flags %#x are not promises about wrapping", flags);
    ref r = ref_of(b, value);
    require_integer(b, type_of_ref(b, r));
    promise_no_wrap(&b->func, r,
                    (flags & PHIAL_NO_SIGNED_WRAP ? NO_SIGNED_WRAP : 0) |
                        (flags & PHIAL_NO_UNSIGNED_WRAP ? NO_UNSIGNED_WRAP : 0));
    return value;
}

#define NO_WRAP_CALL(name, op)                                                                     \
    phial_value name(phial_builder *b, phial_value x, phial_value y, unsigned flags)               \
    {                                                                                              \
        return promised(b, ph_binary_call(b, x, y, op, __func__), flags, __func__);                \
    }

NO_WRAP_CALL(phial_add_no_wrap, OP_ADD)
NO_WRAP_CALL(phial_sub_no_wrap, OP_SUB)
NO_WRAP_CALL(phial_mul_no_wrap, OP_MUL)
NO_WRAP_CALL(phial_shl_no_wrap, OP_SHL)
