/* The builder's vectors: what each call prints as, what runs, and what is refused. */
#include <string.h>

#include <phial/vectors.h>

#include "build/trial.h"

static void assert_prints(struct trial *t, const char *text)
{
    struct bytes il = {0};
    phial_writer writer = writer_to(&il);
    if (phial_builder_print(t->context, t->b, &writer) != PHIAL_OK)
        fail_msg("%s", phial_error(t->context));
    assert_contains(il.at, text);
    free(il.at);
}

static phial_value begin_with(phial_builder *b, phial_type type)
{
    phial_builder_reset(b);
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_VOID, PHIAL_TYPES(type));
    return phial_param(b, 0);
}

static void assert_ends_printing(struct trial *t, const char *text)
{
    phial_return_void(t->b);
    phial_end_function(t->b);
    assert_prints(t, text);
}

#define UNARY(word, from, to)                                                                      \
    phial_##word(b, begin_with(b, PHIAL_##from));                                                  \
    assert_ends_printing(t, "=" #to " " #word " %.1\n")
#define BINARY(word, from, to)                                                                     \
    x = begin_with(b, PHIAL_##from);                                                               \
    phial_##word(b, x, x);                                                                         \
    assert_ends_printing(t, "=" #to " " #word " %.1, %.1\n")

static void calls_are_their_words(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_value x;
    /* clang-format off */
    UNARY(neg, I8X16, b16);       UNARY(abs, F64X4, d4);        UNARY(popcnt, I64X2, l2);
    UNARY(sqrt, F32X4, s4);       UNARY(floor, F32X8, s8);      UNARY(ceil, F64X2, d2);
    UNARY(trunc, F32X4, s4);      UNARY(nearest, F32X4, s4);    UNARY(low, I16X16, h8);
    UNARY(high, F32X8, s4);       UNARY(itof, I32X4, s4);       UNARY(uitof, I64X4, d4);
    UNARY(ftoi, F64X2, l2);       UNARY(ftoui, F32X8, w8);      UNARY(widenlow, F32X4, d2);
    UNARY(widenhigh, I8X32, h16); UNARY(uwidenlow, I16X8, w4);  UNARY(uwidenhigh, I32X4, l2);
    UNARY(addpairs, I8X16, h8);   UNARY(uaddpairs, I16X16, w8);
    BINARY(add, I32X8, w8);       BINARY(sub, F32X4, s4);       BINARY(mul, I8X16, b16);
    BINARY(div, F64X2, d2);       BINARY(and, F32X4, s4);       BINARY(or, I16X8, h8);
    BINARY(xor, I64X4, l4);       BINARY(andnot, I32X4, w4);    BINARY(min, F32X4, s4);
    BINARY(max, I8X16, b16);      BINARY(umin, I16X8, h8);      BINARY(umax, I64X2, l2);
    BINARY(mulh, I16X8, h8);      BINARY(umulh, I32X4, w4);     BINARY(absdiff, I32X4, w4);
    BINARY(uabsdiff, I8X16, b16); BINARY(addsat, I8X16, b16);   BINARY(uaddsat, I16X8, h8);
    BINARY(subsat, I16X8, h8);    BINARY(usubsat, I8X32, b32);  BINARY(uavg, I8X16, b16);
    BINARY(mulq15, I16X8, h8);    BINARY(pmin, F32X4, s4);      BINARY(pmax, F64X4, d4);
    BINARY(mullow, I8X16, h8);    BINARY(mulhigh, I16X8, w4);   BINARY(umullow, I32X4, l2);
    BINARY(umulhigh, I32X8, l4);  BINARY(dot, I16X16, w8);      BINARY(narrow, F64X2, s4);
    BINARY(narrowsat, I32X4, h8); BINARY(unarrowsat, I16X8, b16);
    BINARY(swizzle, I8X16, b16);  BINARY(join, F64X2, d4);      BINARY(join, I64, l2);
    /* clang-format on */
}

static void scalars_come_of_lanes(void **state)
{
    static const char *const reductions[] = {"=w reduceaddh8",  "=w reduceminh8",  "=w reducemaxh8",
                                             "=w reduceuminh8", "=w reduceumaxh8", "=w reduceandh8",
                                             "=w reduceorh8",   "=w reducexorh8"};
    struct trial *t = *state;
    phial_builder *b = t->b;
    for (phial_reduction reduction = 0; reduction <= PHIAL_REDUCE_XOR; reduction++) {
        phial_reduce(b, reduction, begin_with(b, PHIAL_I16X8));
        assert_ends_printing(t, reductions[reduction]);
    }
    phial_value x = begin_with(b, PHIAL_I8X32);
    phial_extract(b, x, 31);
    phial_sextract(b, x, 2);
    phial_bitmask(b, x);
    phial_any(b, x);
    phial_all(b, x);
    assert_ends_printing(t, "=w extractb32 %.1, 31\n\t%.3 =w sextractb32 %.1, 2\n"
                            "\t%.4 =w bitmaskb32 %.1\n\t%.5 =w anyb32 %.1\n\t%.6 =w allb32 %.1\n");
}

static void members_are_laid_out(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_type type = phial_struct_type(
        b, PHIAL_TYPES(PHIAL_I8, phial_array_type(b, PHIAL_F32X4, 3), PHIAL_I16X16), 0);
    assert_int_equal(phial_offset_of(b, type, 1), 16);
    assert_int_equal(phial_size_of(b, type), 96);
    assert_int_equal(phial_align_of(b, type), 32);
    assert_prints(t, "{ b, s4 3, h16 }");
}

#define REFUSED(type, call, message)                                                               \
    x = begin_with(b, type);                                                                       \
    call;                                                                                          \
    assert_string_equal(strstr(phial_builder_error(b), "$f: "), "$f: " message)

static void mistakes_are_reported(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_value x;
    REFUSED(PHIAL_I32X4, phial_div(b, x, x), "the operation does not apply to an I32X4");
    REFUSED(PHIAL_F32X4, phial_umin(b, x, x), "the operation does not apply to an F32X4");
    REFUSED(PHIAL_I64X2, phial_widenlow(b, x), "the operation does not apply to an I64X2");
    REFUSED(PHIAL_I32X4, phial_clz(b, x), "the operand is an I32X4, but must be a scalar");
    REFUSED(PHIAL_I32, phial_not(b, x), "the operand is an I32, but must be a vector");
    REFUSED(PHIAL_I32X4, phial_add(b, x, phial_as_vector(b, PHIAL_I16X8, x)),
            "the second operand is an I16X8, but must be an I32X4");
    REFUSED(PHIAL_I32X4, phial_as_vector(b, PHIAL_I32X8, x),
            "the operand is an I32X4, but must have 256 bits");
    REFUSED(PHIAL_I32, phial_splat(b, PHIAL_I64, x), "the type is PHIAL_I64, but must be a vector");
    REFUSED(PHIAL_I32, phial_vector(b, PHIAL_I32X4, PHIAL_VALUES(x, x)),
            "an I32X4 has 4 lanes, but 2 are given");
    REFUSED(PHIAL_F64X2, phial_extract(b, x, 2), "the lane is 2, but must be below 2");
    REFUSED(PHIAL_F64X2, phial_shuffle(b, x, x, PHIAL_LIST(uint8_t, 0, 4)),
            "the lane is 4, but must be below 4");
    REFUSED(PHIAL_I32X4, phial_bitcast(b, x),
            "the operand is a vector, whose type phial_as_vector() changes");
    REFUSED(PHIAL_I64, phial_volatile_load(b, PHIAL_I32X4, x, 0),
            "the type is a vector, but must be a scalar");
    REFUSED(PHIAL_I32X4, phial_guard(b, phial_i32(b, 1), 0, phial_i64(b, 8), PHIAL_VALUES(x)),
            "values[0] is a vector, which a guard cannot report");
}

/* Sums the words of each lane that are below 10, and stores the sums in reverse. */
static void a_loop_of_vectors_runs(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I32, PHIAL_TYPES(PHIAL_PTR, PHIAL_PTR));
    phial_variable sums = phial_new_variable(b, PHIAL_I32X8, "sums");
    phial_variable at = phial_new_variable(b, PHIAL_PTR, "at");
    phial_block body = phial_new_block(b), done = phial_new_block(b);
    phial_value zero = phial_splat(b, PHIAL_I32X8, phial_i32(b, 0));
    phial_set(b, sums, zero);
    phial_set(b, at, phial_param(b, 0));
    phial_jump(b, body);
    phial_enter(b, body);
    phial_value x = phial_load_at(b, PHIAL_I32X8, phial_get(b, at), 0);
    phial_value is_large =
        phial_compare(b, PHIAL_GE, x, phial_splat(b, PHIAL_I32X8, phial_i32(b, 10)));
    phial_set(b, sums, phial_add(b, phial_get(b, sums), phial_blend(b, is_large, zero, x)));
    phial_set(b, at, phial_add(b, phial_get(b, at), phial_i64(b, 32)));
    phial_branch(b, phial_compare(b, PHIAL_ULT, phial_get(b, at), phial_param(b, 1)), body, done);
    phial_enter(b, done);
    x = phial_get(b, sums);
    phial_store_at(b, PHIAL_I32X8, phial_param(b, 0), 0,
                   phial_shuffle(b, x, x, PHIAL_LIST(uint8_t, 7, 6, 5, 4, 3, 2, 1, 0)));
    phial_return(b, phial_reduce(b, PHIAL_REDUCE_MAX, x));
    phial_end_function(b);
    for (int level = 0; level < 2; level++) {
        t->options.unoptimised = level == 0;
        load(t);
        int32_t words[] = {1, 2, 3, 4, 5, 6, 70, 8, 9, 10, -1, 1, 1, 1, 1, 1};
        assert_int_equal(FUNCTION(int32_t(*)(int32_t *, int32_t *), "f")(words, words + 16), 10);
        assert_memory_equal(words, ((int32_t[]){9, 1, 7, 6, 5, 2, 2, 10}), 32);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(calls_are_their_words), TRIAL(scalars_come_of_lanes),  TRIAL(members_are_laid_out),
        TRIAL(mistakes_are_reported), TRIAL(a_loop_of_vectors_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
