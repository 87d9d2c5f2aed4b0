/* What the builder's calls mean: modules are loaded at both levels, and run against C. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "build/trial.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static int open_unoptimised(void **state)
{
    open_trial(state);
    ((struct trial *)*state)->options.unoptimised = true;
    return 0;
}

static void finish(phial_builder *b, phial_value result)
{
    phial_return(b, result);
    phial_end_function(b);
}

static void arithmetic_is_as_in_c(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    const int64_t x = -1234567890123, y = 37;
    const uint64_t ux = (uint64_t)x, uy = (uint64_t)y;
    const struct {
        phial_value (*make)(phial_builder *, phial_value, phial_value);
        int64_t result;
    } rows[] = {{phial_add, x + y},
                {phial_sub, x - y},
                {phial_mul, x * y},
                {phial_div, x / y},
                {phial_rem, x % y},
                {phial_udiv, (int64_t)(ux / uy)},
                {phial_urem, (int64_t)(ux % uy)},
                {phial_and, x & y},
                {phial_or, x | y},
                {phial_xor, x ^ y},
                {phial_shl, (int64_t)(ux << y)},
                {phial_shr, (int64_t)(ux >> y)},
                {phial_sar, x >> y}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        phial_builder_reset(b);
        phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_I64, PHIAL_I64));
        finish(b, phial_neg(b, rows[i].make(b, phial_param(b, 0), phial_param(b, 1))));
        load(t);
        assert_int_equal(FUNCTION(int64_t(*)(int64_t, int64_t), "f")(x, y), -rows[i].result);
    }
}

/* Returns a bit for each of the conditions in `mask` that holds. */
static void add_comparisons(phial_builder *b, const char *name, phial_type type, unsigned mask)
{
    phial_begin_function(b, name, PHIAL_EXPORT, PHIAL_I32, PHIAL_TYPES(type, type));
    phial_value bits = phial_i32(b, 0);
    for (int c = PHIAL_EQ; c <= PHIAL_UNORDERED; c++) {
        if (!(mask >> c & 1))
            continue;
        phial_value holds = phial_compare(b, c, phial_param(b, 0), phial_param(b, 1));
        bits = phial_or(b, bits, phial_shl(b, holds, phial_i64(b, c)));
    }
    finish(b, bits);
}

#define RELATIONS(x, y)                                                                            \
    (((x) == (y)) << PHIAL_EQ | ((x) != (y)) << PHIAL_NE | ((x) < (y)) << PHIAL_LT |               \
     ((x) <= (y)) << PHIAL_LE | ((x) > (y)) << PHIAL_GT | ((x) >= (y)) << PHIAL_GE)

static void comparisons_are_as_in_c(void **state)
{
    struct trial *t = *state;
    add_comparisons(t->b, "integers", PHIAL_I32, (1 << PHIAL_ORDERED) - 1);
    add_comparisons(t->b, "floats", PHIAL_F64, ((1 << PHIAL_ULT) - 1) | 3 << PHIAL_ORDERED);
    load(t);
    const int integers[] = {-1, 0, 1};
    const double floats[] = {-1, 1, NAN};
    for (size_t i = 0; i < 9; i++) {
        int x = integers[i / 3], y = integers[i % 3];
        int as_unsigned = RELATIONS((unsigned)x, (unsigned)y) >> PHIAL_LT << PHIAL_ULT;
        assert_int_equal(FUNCTION(int (*)(int, int), "integers")(x, y),
                         RELATIONS(x, y) | as_unsigned);
        double p = floats[i / 3], q = floats[i % 3];
        assert_int_equal(FUNCTION(int (*)(double, double), "floats")(p, q),
                         RELATIONS(p, q) |
                             1 << (isunordered(p, q) ? PHIAL_UNORDERED : PHIAL_ORDERED));
    }
}

/* `bits` as the type holds it, or for a float a number that each integer type can hold. */
static long double wrapped(phial_type type, uint64_t bits)
{
    return type.id == PHIAL_I8.id    ? (int8_t)bits
           : type.id == PHIAL_U8.id  ? (uint8_t)bits
           : type.id == PHIAL_I16.id ? (int16_t)bits
           : type.id == PHIAL_U16.id ? (uint16_t)bits
           : type.id == PHIAL_I32.id ? (int32_t)bits
           : type.id == PHIAL_U32.id ? (long double)(uint32_t)bits
           : type.id == PHIAL_I64.id ? (long double)(int64_t)bits
           : type.id == PHIAL_U64.id ? (long double)bits
                                     : 100.75L;
}

static bool is_float(phial_type type)
{
    return type.id == PHIAL_F32.id || type.id == PHIAL_F64.id;
}

/* Each function converts its I64, or a float, and widens the result without losing its upper bits.
 */
static void check_conversion(struct trial *t, phial_type to, phial_type from)
{
    const uint64_t bits = 0xf123456789abcdef;
    phial_builder *b = t->b;
    phial_builder_reset(b);
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_F64, PHIAL_TYPES(PHIAL_I64, PHIAL_F64));
    phial_value x =
        is_float(from) ? phial_convert(b, from, PHIAL_F64, phial_param(b, 1)) : phial_param(b, 0);
    x = phial_convert(b, to, from, x);
    finish(b, phial_convert(b, PHIAL_F64, to.id >= PHIAL_U32.id ? to : phial_type_of(b, x), x));
    load(t);

    long double value = wrapped(from, bits);
    if (!is_float(to))
        value = wrapped(to, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value);
    double expected = to.id == PHIAL_F32.id ? (float)value : (double)value;
    assert_true(FUNCTION(double (*)(uint64_t, double), "f")(bits, 100.75) == expected);
}

static void conversions_are_as_in_c(void **state)
{
    for (phial_type to = PHIAL_I32; to.id <= PHIAL_U64.id; to.id++)
        for (phial_type from = PHIAL_I32; from.id <= PHIAL_U64.id; from.id++)
            check_conversion(*state, to, from);
}

/* int gcd(int x, int y) { while (y) { int old = y; y = x % y; x = old; } return x; } backwards */
static void add_gcd(phial_builder *b)
{
    phial_begin_function(b, "gcd", PHIAL_EXPORT, PHIAL_I32, PHIAL_TYPES(PHIAL_I32, PHIAL_I32));
    phial_block entry = phial_current_block(b), test = phial_new_block(b);
    phial_block body = phial_new_block(b), done = phial_new_block(b);
    phial_enter(b, done);
    phial_variable x = phial_new_variable(b, PHIAL_I32, "x");
    phial_return(b, phial_get(b, x));
    phial_enter(b, body);
    phial_variable y = phial_new_variable(b, PHIAL_I32, "y");
    phial_value old = phial_get(b, y);
    phial_enter(b, test);
    phial_branch(b, phial_get(b, y), body, done);
    phial_enter(b, body);
    phial_set(b, y, phial_rem(b, phial_get(b, x), old));
    phial_set(b, x, old);
    phial_jump(b, test);
    phial_enter(b, entry);
    phial_set(b, x, phial_param(b, 0));
    phial_set(b, y, phial_param(b, 1));
    phial_jump(b, test);
    assert_int_equal(phial_current_block(b).id, 0);
    phial_end_function(b);
}

static void blocks_come_in_any_order(void **state)
{
    struct trial *t = *state;
    add_gcd(t->b);
    load(t);
    assert_int_equal(FUNCTION(int (*)(int, int), "gcd")(1071, 462), 21);
}

static void phis_swap_and_a_long_condition_is_tested_whole(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I32, PHIAL_TYPES(PHIAL_I64));
    phial_block entry = phial_current_block(b), loop = phial_new_block(b);
    phial_block done = phial_new_block(b);
    phial_enter(b, loop);
    phial_value left = phial_phi(b, PHIAL_I64), next = phial_shr(b, left, phial_i32(b, 1));
    phial_value x = phial_phi(b, PHIAL_I32), y = phial_phi(b, PHIAL_I32);
    phial_branch(b, next, loop, done);
    phial_phi_input(b, x, loop, y);
    phial_phi_input(b, y, entry, phial_i32(b, 2));
    phial_phi_input(b, left, entry, phial_param(b, 0));
    phial_phi_input(b, x, entry, phial_i32(b, 1));
    phial_phi_input(b, y, loop, x);
    phial_phi_input(b, left, loop, next);
    phial_enter(b, entry);
    phial_jump(b, loop);
    phial_enter(b, done);
    finish(b, x);
    load(t);
    assert_int_equal(FUNCTION(int (*)(int64_t), "f")((int64_t)1 << 40), 1);
    assert_int_equal(FUNCTION(int (*)(int64_t), "f")((int64_t)1 << 41), 2);
}

struct mixed {
    int8_t tag;
    union {
        float scale;
        int16_t halves[3];
    } u;
    double weight;
};

static struct mixed halve(int8_t by, struct mixed m)
{
    m.weight /= 2;
    m.tag = (int8_t)(m.tag + by);
    return m;
}

static void aggregates_are_as_in_c(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_type halves = phial_array_type(b, PHIAL_I16, 3);
    phial_type u = phial_union_type(b, PHIAL_TYPES(PHIAL_F32, halves), 0);
    phial_type mixed = phial_struct_type(b, PHIAL_TYPES(PHIAL_I8, u, PHIAL_F64), 0);
    assert_int_equal(phial_size_of(b, mixed), sizeof(struct mixed));
    assert_int_equal(phial_align_of(b, mixed), _Alignof(struct mixed));
    assert_int_equal(phial_offset_of(b, mixed, 2), offsetof(struct mixed, weight));
    assert_int_equal(phial_offset_of(b, u, 1), 0);
    assert_int_equal(phial_offset_of(b, halves, 2), 4);

    phial_begin_function(b, "f", PHIAL_EXPORT, mixed, PHIAL_TYPES(mixed));
    phial_value copy = phial_slot(b, sizeof(struct mixed), 8);
    phial_blit(b, copy, phial_param(b, 0), sizeof(struct mixed));
    phial_store_at(b, PHIAL_I16, copy, offsetof(struct mixed, u.halves[2]),
                   phial_load_at(b, PHIAL_I8, copy, 0));
    finish(b, phial_call_typed(b, mixed, phial_host_function(b, (phial_function)halve),
                               PHIAL_ARGS({PHIAL_I8, phial_int(b, PHIAL_I8, 255)}, {mixed, copy})));
    load(t);
    struct mixed m = FUNCTION(struct mixed(*)(struct mixed), "f")((struct mixed){-5, {0}, 3});
    assert_int_equal(m.tag, -6);
    assert_int_equal(m.u.halves[2], -5);
    assert_true(m.weight == 1.5);
}

static void variadics_and_environments_arrive(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    char text[32];
    phial_symbol show =
        phial_begin_function(b, "show", 0, PHIAL_VOID, PHIAL_TYPES(PHIAL_ENV, PHIAL_F64));
    phial_call_typed(b, PHIAL_VOID, phial_host_function(b, (phial_function)snprintf),
                     PHIAL_ARGS({PHIAL_PTR, phial_param(b, 0)}, {PHIAL_U64, phial_i64(b, 32)},
                                {PHIAL_PTR, phial_address_of(b, phial_string(b, "\"%g\"\n"))},
                                {PHIAL_ELLIPSIS, {0}}, {PHIAL_F64, phial_param(b, 1)}));
    phial_return_void(b);
    phial_end_function(b);

    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_I64, PHIAL_ELLIPSIS));
    phial_value list = phial_alloca(b, phial_param(b, 0));
    phial_va_start(b, list);
    phial_value x = phial_va_arg(b, PHIAL_F64, list);
    phial_call_typed(b, PHIAL_VOID, phial_address_of(b, show),
                     PHIAL_ARGS({PHIAL_ENV, phial_host_pointer(b, text)}, {PHIAL_F64, x}));
    finish(b, phial_bitcast(b, x));
    load(t);
    assert_int_equal(FUNCTION(int64_t(*)(int64_t, ...), "f")(32, 2.0), (int64_t)1 << 62);
    assert_string_equal(text, "\"2\"\n");
}

static void data_holds_its_items(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    struct table {
        const char *text;
        int16_t half;
        char bytes[2];
        float single;
        int64_t zeros;
    };
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I32, NULL, 0);
    phial_value own = phial_address_of(b, phial_declare(b, "own", PHIAL_THREAD));
    phial_symbol table = phial_begin_data(b, "the table", PHIAL_EXPORT, 64);
    phial_data_address(b, PHIAL_PTR, phial_string(b, "a string"), 2);
    phial_data_int(b, PHIAL_I16, -2);
    phial_data_bytes(b, "\0\\", 2);
    phial_data_float(b, PHIAL_F32, 0.1);
    phial_data_zeros(b, 8);
    phial_end_data(b);
    phial_set_section(b, table, ".tables", "aw");
    finish(b, phial_load_at(b, PHIAL_I32, own, 0));
    phial_begin_data(b, "own", 0, 0);
    phial_data_int(b, PHIAL_I32, 77);
    phial_end_data(b);
    load(t);

    const struct table *loaded = phial_code_data(t->code, "the table");
    assert_int_equal((uintptr_t)loaded % 64, 0);
    assert_string_equal(loaded->text, "string");
    struct table expected = {loaded->text, -2, {0, '\\'}, 0.1f, 0};
    assert_memory_equal(loaded, &expected, sizeof expected);
    assert_int_equal(FUNCTION(int (*)(void), "f")(), 77);
}

static void a_module_is_profiled_and_compiled_again(void **state)
{
    struct trial *t = *state;
    add_gcd(t->b);
    t->options.profile_generate = true;
    assert_int_equal(phial_builder_load(t->context, t->b, &t->options, NULL, &t->code), PHIAL_OK);
    for (int i = 0; i < 5; i++)
        assert_int_equal(FUNCTION(int (*)(int, int), "gcd")(1071, 462), 21);
    struct bytes counts = {0}, object = {0};
    phial_writer to_counts = writer_to(&counts), to_object = writer_to(&object);
    assert_int_equal(phial_write_profile(t->context, t->code, &to_counts), PHIAL_OK);
    assert_int_equal(phial_builder_compile(t->context, t->b, &t->options, PHIAL_OBJECT, &to_object),
                     PHIAL_OK);

    t->options.profile_generate = false;
    t->options.profile = &(phial_source){"counts", counts.at, counts.size};
    t->options.stats = true;
    load(t); /* which ends with the printed IL, so the profile fits that too */
    assert_string_equal(phial_warnings(t->context), "");
    assert_true(phial_last_stats(t->context)->functions[0].executed->calls == 5);
    assert_int_equal(FUNCTION(int (*)(int, int), "gcd")(12, 18), 6);
    free(counts.at);
    free(object.at);
}

static void lines_reach_the_output_and_the_messages(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_set_file(b, "query.sql");
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I32, PHIAL_TYPES(PHIAL_I32));
    phial_variable unset = phial_new_variable(b, PHIAL_I32, "unset");
    phial_set_line(b, 12, 3);
    finish(b, phial_mul(b, phial_param(b, 0), phial_get(b, unset)));
    struct bytes assembly = {0};
    phial_writer writer = writer_to(&assembly);
    assert_int_equal(phial_builder_compile(t->context, b, &t->options, PHIAL_ASSEMBLY, &writer),
                     PHIAL_OK);
    assert_contains(assembly.at, "\"query.sql\"");
    assert_contains(assembly.at, ".loc 1 12 3");
    assert_contains(phial_warnings(t->context), "query.sql:12:3: warning: in $f: ");
    assert_contains(phial_warnings(t->context), "in $f: %unset is read here");

    phial_begin_function(b, "g", PHIAL_EXPORT, PHIAL_I32, NULL, 0);
    phial_set_line(b, 20, 0);
    finish(b, phial_neg(b, phial_get(b, phial_new_variable(b, PHIAL_I32, "unset"))));
    assert_int_equal(phial_builder_compile(t->context, b, &t->options, PHIAL_ASSEMBLY, &writer),
                     PHIAL_OK);
    assert_contains(phial_warnings(t->context), "query.sql:20: warning: in $g: ");

    phial_begin_function(b, "h", PHIAL_EXPORT, PHIAL_I32, PHIAL_TYPES(PHIAL_I32));
    phial_value slot = phial_slot(b, 8, 4);
    phial_store_at(b, PHIAL_I32, slot, 0, phial_param(b, 0));
    finish(b, phial_load_at(b, PHIAL_I32, slot, 4));
    assert_int_equal(phial_builder_compile(t->context, b, &t->options, PHIAL_ASSEMBLY, &writer),
                     PHIAL_OK);
    assert_contains(phial_warnings(t->context),
                    "in $h: a slot or a variable with no name is read at offset 4,");
    free(assembly.at);
}

static int give_up(uint32_t id)
{
    return -(int)id;
}

static void a_slot_may_follow_a_guard(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I32, PHIAL_TYPES(PHIAL_I32));
    phial_guard(b, phial_param(b, 0), 9, phial_host_function(b, (phial_function)give_up), NULL, 0);
    phial_value room = phial_alloca(b, phial_i64(b, 4));
    phial_store_at(b, PHIAL_I32, room, 0, phial_param(b, 0));
    finish(b, phial_load_at(b, PHIAL_I32, room, 0));
    load(t);
    assert_int_equal(FUNCTION(int (*)(int), "f")(5), 5);
    assert_int_equal(FUNCTION(int (*)(int), "f")(0), -9);
}

/* Value numbering forgets some of so many, by their numbers. */
static void a_large_function_prints_exactly(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_I64));
    phial_value x = phial_param(b, 0), sum = x;
    uint64_t expected = 7;
    for (int64_t i = 0; i < 1400; i++) {
        sum = phial_xor(b, sum, phial_mul(b, x, phial_i64(b, 1001 + i % 1000 * 2)));
        expected ^= (uint64_t)(7 * (1001 + i % 1000 * 2));
    }
    finish(b, sum);
    load(t);
    assert_int_equal(FUNCTION(uint64_t(*)(uint64_t), "f")(7), expected);
}

#define AT_BOTH_LEVELS(test)                                                                       \
    TRIAL(test), cmocka_unit_test_setup_teardown(test, open_unoptimised, close_trial)

int main(void)
{
    const struct CMUnitTest tests[] = {
        AT_BOTH_LEVELS(arithmetic_is_as_in_c),
        AT_BOTH_LEVELS(comparisons_are_as_in_c),
        AT_BOTH_LEVELS(conversions_are_as_in_c),
        AT_BOTH_LEVELS(blocks_come_in_any_order),
        AT_BOTH_LEVELS(phis_swap_and_a_long_condition_is_tested_whole),
        AT_BOTH_LEVELS(aggregates_are_as_in_c),
        AT_BOTH_LEVELS(variadics_and_environments_arrive),
        AT_BOTH_LEVELS(a_slot_may_follow_a_guard),
        AT_BOTH_LEVELS(data_holds_its_items),
        AT_BOTH_LEVELS(a_module_is_profiled_and_compiled_again),
        AT_BOTH_LEVELS(lines_reach_the_output_and_the_messages),
        TRIAL(a_large_function_prints_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
