/* The builder's calls for collectors. */
#include <phial/build.h>

#include "build/round_trip.h"
#include "loaded.h"

enum { NUM_PARAMS = 12, NUMBER = 0, LEFT = 8 };

static phial_value symbol(phial_builder *b, const char *name)
{
    return phial_address_of(b, phial_declare(b, name, 0));
}

static phial_value cons(phial_builder *b, phial_value number, phial_value rest)
{
    return phial_safepoint_call(b, PHIAL_REF, symbol(b, "gc_new"),
                                PHIAL_VALUES(number, rest, phial_i64(b, 0)));
}

static void collect(phial_builder *b)
{
    phial_safepoint_call(b, PHIAL_VOID, symbol(b, "gc_collect"), NULL, 0);
}

/* The list of the first `n` odd numbers, in a variable that starts as null. */
static void build_make(phial_builder *b)
{
    phial_begin_function(b, "make", 0, PHIAL_REF, PHIAL_TYPES(PHIAL_I64));
    phial_variable list = phial_new_variable(b, PHIAL_REF, "list");
    phial_variable left = phial_new_variable(b, PHIAL_I64, "left");
    phial_block test = phial_new_block(b), body = phial_new_block(b), done = phial_new_block(b);
    phial_set(b, left, phial_param(b, 0));
    phial_jump(b, test);
    phial_enter(b, test);
    phial_value n = phial_get(b, left);
    phial_branch(b, n, body, done);
    phial_enter(b, body);
    phial_value rest = phial_get(b, list), less = phial_sub(b, n, phial_i64(b, 1));
    phial_value cell = cons(b, phial_add(b, n, less), phial_i64(b, 0));
    phial_store_at(b, PHIAL_REF, cell, LEFT, rest);
    phial_set(b, list, cell);
    phial_set(b, left, less);
    collect(b);
    phial_jump(b, test);
    phial_enter(b, done);
    phial_return(b, phial_get(b, list));
    phial_end_function(b);
}

/* Adds up its last list, by phis, and then the first number of each. Some come on the stack. */
static void build_sum(phial_builder *b)
{
    phial_type types[NUM_PARAMS];
    for (size_t i = 0; i < NUM_PARAMS; i++)
        types[i] = PHIAL_REF;
    phial_begin_function(b, "sum", PHIAL_EXPORT, PHIAL_I64, types, NUM_PARAMS);
    phial_block entry = phial_current_block(b), loop = phial_new_block(b), end = phial_new_block(b);
    phial_jump(b, loop);
    phial_enter(b, loop);
    phial_value cell = phial_phi(b, PHIAL_REF), sum = phial_phi(b, PHIAL_I64);
    phial_value next = phial_load_at(b, PHIAL_REF, cell, LEFT);
    collect(b);
    phial_value more = phial_add(b, sum, phial_load_at(b, PHIAL_I64, cell, NUMBER));
    phial_branch(b, next, loop, end);
    phial_phi_input(b, cell, entry, phial_param(b, NUM_PARAMS - 1));
    phial_phi_input(b, cell, loop, next);
    phial_phi_input(b, sum, entry, phial_i64(b, 0));
    phial_phi_input(b, sum, loop, more);
    phial_enter(b, end);
    for (size_t i = 0; i < NUM_PARAMS; i++)
        more = phial_add(b, more, phial_load_at(b, PHIAL_I64, phial_param(b, i), NUMBER));
    phial_return(b, more);
    phial_end_function(b);
}

/* For a list of one, it leaves by a guard. */
static void build_entry(phial_builder *b)
{
    phial_begin_function(b, "entry", PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_I64));
    phial_value n = phial_param(b, 0), lists[NUM_PARAMS];
    for (size_t i = 0; i < NUM_PARAMS; i++)
        lists[i] = phial_safepoint_call(b, PHIAL_REF, symbol(b, "make"), &n, 1);
    phial_value tagged = phial_reference(b, phial_or(b, n, phial_i64(b, 5)));
    collect(b);
    phial_value rest = phial_load_at(b, PHIAL_REF, lists[0], LEFT), handler = symbol(b, "gc_exit");
    phial_guard(b, rest, UINT32_MAX, handler, PHIAL_VALUES(lists[1], tagged, phial_i32(b, 9)));
    phial_return(b, phial_safepoint_call(b, PHIAL_I64, symbol(b, "sum"), lists, NUM_PARAMS));
    phial_end_function(b);
}

static phial_builder *build_lists(void)
{
    phial_builder *b = phial_builder_new(NULL);
    build_make(b);
    build_sum(b);
    build_entry(b);
    assert_string_equal(phial_builder_error(b), "");
    return b;
}

static void references_follow_their_objects(void **state)
{
    if (!phial_host_target())
        skip();
    uint64_t hash = UINT32_MAX;
    hash = hash * 1000003 + 1 + PHIAL_GUARD_REFERENCE;
    hash = hash * 1000003 + 5 + PHIAL_GUARD_REFERENCE;
    hash = hash * 1000003 + 9 + PHIAL_GUARD_WORD;
    phial_builder *b = build_lists();
    for (unsigned v = 0; v < NUM_VARIANTS; v++) {
        phial_options options = variant(v);
        phial_code *code;
        if (phial_builder_load(*state, b, &options, &(phial_resolver){gc_resolve, NULL}, &code))
            fail_msg("%s", phial_error(*state));
        assert_int_equal(run_collected(code, "entry", 7), 7 * 7 + NUM_PARAMS);
        assert_int_equal(run_collected(code, "entry", 1), 2 * hash + 1);
        phial_code_free(code);
    }
    phial_builder_free(b);
}

static void the_printed_module_compiles_to_the_same(void **state)
{
    phial_builder *b = build_lists();
    for (size_t choices = 0; choices < 18; choices++) {
        phial_status status;
        assert_true(round_trips_somehow(*state, b, choices, &status));
        assert_int_equal(status, PHIAL_OK);
    }
    phial_builder_free(b);
}

/* ---- Mistakes ------------------------------------------------------------------------------- */

/* Each is given a REF, in an open function. */
static void mark_no_call(phial_builder *b, phial_value object)
{
    phial_load_at(b, PHIAL_REF, object, 0);
    phial_mark_safepoint(b);
}

static void mark_guard(phial_builder *b, phial_value object)
{
    phial_guard(b, object, 1, object, NULL, 0);
    phial_mark_safepoint(b);
}

static void make_word_reference(phial_builder *b, phial_value object)
{
    phial_reference(b, phial_load_at(b, PHIAL_I32, object, 0));
}

static void convert_to_reference(phial_builder *b, phial_value object)
{
    phial_convert(b, PHIAL_REF, PHIAL_I64, object);
}

static void guard_on_float(phial_builder *b, phial_value object)
{
    phial_guard(b, phial_f32(b, 1), 1, object, NULL, 0);
}

static void report_no_array(phial_builder *b, phial_value object)
{
    phial_guard(b, object, 1, object, NULL, 2);
}

static void report_no_value(phial_builder *b, phial_value object)
{
    phial_guard(b, object, 1, object, &(phial_value){0}, 1);
}

static void use_stale_address(phial_builder *b, phial_value object)
{
    phial_value field = phial_add(b, object, phial_i64(b, 8));
    collect(b);
    phial_store_at(b, PHIAL_REF, field, 0, object);
}

static void mistakes_are_named(void **state)
{
    static const struct {
        void (*make)(phial_builder *b, phial_value object);
        const char *cause;
    } cases[] = {
        {mark_no_call, "phial_mark_safepoint() in $f: the last operation"},
        {mark_guard, "phial_mark_safepoint() in $f: the last operation"},
        {make_word_reference, "phial_reference() in $f: the value is an I32"},
        {convert_to_reference, "phial_convert() in $f: PHIAL_REF cannot stand here"},
        {guard_on_float, "phial_guard() in $f: the condition is an F32"},
        {report_no_array, "phial_guard() in $f: an array of 2 is NULL"},
        {report_no_value, "phial_guard() in $f: a value is zeroed"},
        {use_stale_address, "in $f: this address was taken from a reference before a safepoint"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        phial_builder *b = phial_builder_new(NULL);
        phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_VOID, PHIAL_TYPES(PHIAL_REF));
        assert_int_equal(phial_type_of(b, phial_param(b, 0)).id, PHIAL_REF.id);
        cases[i].make(b, phial_param(b, 0));
        phial_return_void(b);
        phial_end_function(b);
        struct bytes out = {0};
        phial_writer writer = writer_to(&out);
        phial_status status = phial_builder_compile(*state, b, NULL, PHIAL_OBJECT, &writer);
        if (status != PHIAL_ERR_INPUT || !strstr(phial_error(*state), cases[i].cause))
            fail_msg("expected %s, not: %s", cases[i].cause, phial_error(*state));
        phial_builder_free(b);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(references_follow_their_objects),
        cmocka_unit_test(the_printed_module_compiles_to_the_same),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
