/* The builder's further arithmetic: what it computes, what it prints, and its misuse. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>
#include <phial/build.h>

#include "oracle/text.h"

static bool keep(void *user, const void *bytes, size_t size)
{
    text_add(user, "%.*s", (int)size, (const char *)bytes);
    return true;
}

/* With $f open, which takes two values of `type` and returns one. */
static phial_builder *begin(phial_type type)
{
    phial_builder *b = phial_builder_new(NULL);
    phial_begin_function(b, "f", PHIAL_EXPORT, type, PHIAL_TYPES(type, type));
    return b;
}

/* The printed IL has `text`, and compiles to the same code as the module. */
static void assert_prints(phial_context *context, const phial_builder *b, const char *text,
                          const phial_options *options)
{
    Text il = {0}, built = {0}, parsed = {0};
    assert_int_equal(phial_builder_print(context, b, &(phial_writer){keep, &il}), PHIAL_OK);
    if (!strstr(il.bytes, text))
        fail_msg("there is no '%s' in\n%s", text, il.bytes);
    phial_source source = {"printed.ssa", il.bytes, strlen(il.bytes)};
    if (phial_builder_compile(context, b, options, PHIAL_ASSEMBLY, &(phial_writer){keep, &built}) ||
        phial_compile(context, &source, 1, options, PHIAL_ASSEMBLY, &(phial_writer){keep, &parsed}))
        fail_msg("%s", phial_error(context));
    assert_string_equal(built.bytes, parsed.bytes);
    text_free(&il);
    text_free(&built);
    text_free(&parsed);
}

/* Returns `result` from $f, checks it at both levels, and frees the builder. */
static void finish(phial_builder *b, phial_value result, const char *text, double x, double y,
                   double expected)
{
    bool is_float = phial_type_of(b, result).id == PHIAL_F64.id;
    phial_return(b, result);
    phial_end_function(b);
    phial_context *context = phial_new(NULL);
    for (int level = 0; level < 2; level++) {
        phial_options options = {.unoptimised = level == 0, .check = true};
        phial_code *code;
        if (phial_builder_load(context, b, &options, NULL, &code))
            fail_msg("%s", phial_error(context));
        phial_function f = phial_code_function(code, "f");
        double found = is_float ? ((double (*)(double, double))f)(x, y)
                                : ((int32_t(*)(int32_t, int32_t))f)((int32_t)x, (int32_t)y);
        if (found != expected)
            fail_msg("%s of %g and %g is %g, not %g", text, x, y, found, expected);
        phial_code_free(code);
        assert_prints(context, b, text, &options);
    }
    phial_free(context);
    phial_builder_free(b);
}

static void each_call_makes_its_operation(void **state)
{
    (void)state;
    const struct {
        phial_value (*unary)(phial_builder *, phial_value);
        phial_value (*binary)(phial_builder *, phial_value, phial_value);
        const char *text;
        double x, y, expected;
    } rows[] = {
        {phial_clz, NULL, "w clz", 40, 0, 26},
        {phial_ctz, NULL, "w ctz", 40, 0, 3},
        {phial_popcnt, NULL, "w popcnt", 40, 0, 2},
        {phial_bswap, NULL, "w bswap", 0x102, 0, 0x02010000},
        {phial_abs, NULL, "w abs", -7, 0, 7},
        {NULL, phial_mulh, "w mulh", -2, 5, -1},
        {NULL, phial_umulh, "w umulh", -2, 5, 4},
        {NULL, phial_rotl, "w rotl", -2, 1, -3},
        {NULL, phial_rotr, "w rotr", -2, 1, INT32_MAX},
        {NULL, phial_min, "w min", -2, 5, -2},
        {NULL, phial_umin, "w umin", -2, 5, 5},
        {NULL, phial_umax, "w umax", -2, 5, -2},
        {NULL, phial_max, "d max", -2, 5.5, 5.5},
        {NULL, phial_copysign, "d copysign", 2.5, -1, -2.5},
        {phial_sqrt, NULL, "d sqrt", 6.25, 0, 2.5},
        {phial_floor, NULL, "d floor", -2.25, 0, -3},
        {phial_ceil, NULL, "d ceil", 2.25, 0, 3},
        {phial_trunc, NULL, "d trunc", -2.75, 0, -2},
        {phial_nearest, NULL, "d nearest", 3.5, 0, 4},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        phial_builder *b = begin(rows[i].text[0] == 'w' ? PHIAL_I32 : PHIAL_F64);
        phial_value x = phial_param(b, 0), y = phial_param(b, 1);
        finish(b, rows[i].unary ? rows[i].unary(b, x) : rows[i].binary(b, x, y), rows[i].text,
               rows[i].x, rows[i].y, rows[i].expected);
    }
}

static void overflow_goes_to_a_block_or_is_a_value(void **state)
{
    (void)state;
    enum { FAILED = 99 };
    static const struct {
        const char *text;
        phial_overflow operation;
        int32_t x, y, expected;
    } rows[] = {
        {"saddow", PHIAL_SADD, INT32_MAX, 1, FAILED}, {"saddow", PHIAL_SADD, -1, 3, 2},
        {"uaddow", PHIAL_UADD, -1, 3, FAILED},        {"ssubow", PHIAL_SSUB, 1, 3, -2},
        {"usubow", PHIAL_USUB, 1, 3, FAILED},         {"smulow", PHIAL_SMUL, -2, 3, -6},
        {"umulow", PHIAL_UMUL, -2, 3, FAILED},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        phial_builder *b = begin(PHIAL_I32);
        phial_block slow = phial_new_block(b);
        phial_value x = phial_param(b, 0), y = phial_param(b, 1);
        phial_return(b, phial_checked(b, rows[i].operation, x, y, slow));
        phial_enter(b, slow);
        finish(b, phial_i32(b, FAILED), rows[i].text, rows[i].x, rows[i].y, rows[i].expected);

        b = begin(PHIAL_I32);
        phial_value wrapped, overflows = phial_overflows(b, rows[i].operation, phial_param(b, 0),
                                                         phial_param(b, 1), &wrapped);
        finish(b, phial_select(b, overflows, phial_i32(b, FAILED), wrapped), "select", rows[i].x,
               rows[i].y, rows[i].expected);
    }
}

static void a_wide_condition_counts_whole(void **state)
{
    (void)state;
    phial_builder *b = begin(PHIAL_F64);
    phial_value condition = phial_i64(b, INT64_C(1) << 32);
    finish(b, phial_select(b, condition, phial_param(b, 0), phial_param(b, 1)), "d select", 1, 2,
           1);
}

static void promises_are_kept_in_print(void **state)
{
    (void)state;
    phial_builder *b = begin(PHIAL_I32);
    phial_value x = phial_param(b, 0), y = phial_param(b, 1);
    x = phial_sub_no_wrap(b, phial_add_no_wrap(b, x, y, PHIAL_NO_SIGNED_WRAP), phial_i32(b, 1), 0);
    x = phial_shl_no_wrap(b, x, y, PHIAL_NO_UNSIGNED_WRAP);
    x = phial_mul_no_wrap(b, x, y, PHIAL_NO_SIGNED_WRAP | PHIAL_NO_UNSIGNED_WRAP);
    finish(b, x, "nsw nuw mul", 3, 2, 32);
}

static void assert_misuse(phial_builder *b, const char *call, const char *cause)
{
    phial_context *context = phial_new(NULL);
    phial_code *code;
    assert_int_equal(phial_builder_load(context, b, NULL, NULL, &code), PHIAL_ERR_INPUT);
    if (!strstr(phial_error(context), call) || !strstr(phial_error(context), cause))
        fail_msg("wanted %s and '%s', but got %s", call, cause, phial_error(context));
    phial_free(context);
    phial_builder_free(b);
}

/* The call is given the builder `b`, and may use the I32 `n` and the F64 `x`. */
#define MISUSE(cause, call, ...)                                                                   \
    do {                                                                                           \
        phial_builder *b = begin(PHIAL_F64);                                                       \
        phial_value x = phial_param(b, 0), n = phial_i32(b, 1);                                    \
        assert_true(x.id &&n.id && !call(b, __VA_ARGS__).id);                                      \
        assert_misuse(b, #call, cause);                                                            \
    } while (0)

static void misuse_names_the_call(void **state)
{
    (void)state;
    MISUSE("must be an integer", phial_clz, x);
    MISUSE("must be a float", phial_floor, n);
    MISUSE("the second operand", phial_min, n, x);
    MISUSE("the second choice", phial_select, n, n, x);
    MISUSE("the condition", phial_select, x, n, n);
    MISUSE("must be an integer", phial_overflows, PHIAL_SADD, x, x, NULL);
    MISUSE("not a phial_overflow", phial_overflows, (phial_overflow)7, n, n, &n);
    MISUSE("block", phial_checked, PHIAL_SADD, n, n, (phial_block){0});
    MISUSE("the entry block", phial_checked, PHIAL_SADD, n, n, phial_current_block(b));
    MISUSE("must be an integer", phial_add_no_wrap, x, x, PHIAL_NO_SIGNED_WRAP);
    MISUSE("the flags", phial_mul_no_wrap, n, n, 4);
    assert_int_equal(
        phial_checked(NULL, PHIAL_SADD, (phial_value){0}, (phial_value){0}, (phial_block){0}).id,
        0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_makes_its_operation),
        cmocka_unit_test(overflow_goes_to_a_block_or_is_a_value),
        cmocka_unit_test(a_wide_condition_counts_whole),
        cmocka_unit_test(promises_are_kept_in_print),
        cmocka_unit_test(misuse_names_the_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
