/* Landing blocks through the builder, their mistakes, and personalities in a heap. */
#include <string.h>

#include "build/round_trip.h"
#include "collector/loaded.h"
#include "runtime.h"

/* Arguments that eh_step() throws, and one that it does not. */
enum { RED = 3, GREEN = 4, BLUE = 5, PASSES = 1 << 20 };

typedef uint64_t function(uint64_t);

static phial_value address(phial_builder *b, const char *name)
{
    return phial_address_of(b, phial_declare(b, name, PHIAL_EXTERN));
}

static phial_value begin(phial_builder *b, const char *name)
{
    phial_begin_function(b, name, PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_I64));
    return phial_param(b, 0);
}

static phial_value step(phial_builder *b, phial_value x)
{
    return phial_call(b, PHIAL_I64, address(b, "eh_step"), PHIAL_VALUES(x));
}

/* It has the default personality, and notes its argument on the way out. */
static void build_cleaning(phial_builder *b, uint64_t *noted)
{
    phial_value x = begin(b, "cleaning");
    phial_block landing = phial_new_block(b);
    phial_value y = step(b, x);
    phial_unwind_to(b, landing, NULL, 0);
    phial_return(b, y);
    phial_enter(b, landing);
    phial_store_at(b, PHIAL_I64, phial_i64(b, (int64_t)(uintptr_t)noted), 0, x);
    phial_resume(b, phial_exception(b));
    phial_end_function(b);
}

/* It returns 100 times the selector, plus what was thrown. */
static void build_catching(phial_builder *b, const char *callee, const char *personality)
{
    phial_value x = begin(b, "catching");
    phial_block landing = phial_new_block(b);
    phial_value y = phial_call(b, PHIAL_REF, address(b, callee), PHIAL_VALUES(x));
    phial_unwind_to(b, landing,
                    PHIAL_VALUES(address(b, "eh_green"), address(b, "eh_red"), phial_i64(b, 0)));
    phial_return(b, y);
    phial_enter(b, landing);
    phial_value which = phial_convert(b, PHIAL_I64, PHIAL_I32, phial_selector(b));
    phial_value thrown =
        phial_call(b, PHIAL_I64, address(b, "eh_catch"), PHIAL_VALUES(phial_exception(b)));
    phial_return(b, phial_add(b, phial_mul(b, which, phial_i64(b, 100)), thrown));
    if (personality)
        phial_set_personality(b, address(b, personality));
    phial_end_function(b);
}

static phial_code *load(phial_context *context, phial_builder *b, phial_options options)
{
    phial_code *code;
    if (!phial_host_target())
        skip();
    if (phial_builder_load(context, b, &options, &(phial_resolver){eh_resolve, NULL}, &code))
        fail_msg("%s", phial_error(context));
    return code;
}

static void a_clean_up_runs_and_a_handler_catches(void **state)
{
    uint64_t noted;
    phial_builder *b = phial_builder_new(NULL);
    build_cleaning(b, &noted);
    build_catching(b, "cleaning", "eh_personality");
    for (unsigned i = 0; i < NUM_VARIANTS; i++) {
        phial_code *code = load(*state, b, variant(i));
        function *catching = (function *)phial_code_function(code, "catching");
        noted = 0;
        assert_int_equal(catching(PASSES), 3 * PASSES + 1);
        assert_int_equal(noted, 0);
        assert_int_equal(catching(GREEN), 100 + GREEN);
        assert_int_equal(catching(RED), 200 + RED);
        assert_int_equal(catching(BLUE), 300 + BLUE);
        assert_int_equal(noted, BLUE);
        phial_code_free(code);
        phial_status status;
        assert_true(round_trips_somehow(*state, b, i, &status));
        assert_int_equal(status, PHIAL_OK);
    }
    phial_builder_free(b);
}

static void code_that_a_debugger_is_told_of_catches(void **state)
{
    phial_builder *b = phial_builder_new(NULL);
    phial_context *context = phial_new(NULL);
    phial_heap *heap = phial_heap_new(&(phial_heap_options){.debugger = true});
    (void)state;
    phial_use_heap(context, heap);
    build_catching(b, "eh_step", "eh_personality");
    phial_code *code = load(context, b, variant(1));
    assert_int_equal(((function *)phial_code_function(code, "catching"))(RED), 200 + RED);
    phial_code_free(code);
    phial_free(context);
    phial_heap_free(heap);
    phial_builder_free(b);
}

static void a_function_that_catches_needs_the_cxx_personality(void **state)
{
    phial_builder *b = phial_builder_new(NULL);
    phial_code *code;
    build_catching(b, "eh_step", NULL);
    assert_int_equal(
        phial_builder_load(*state, b, NULL, &(phial_resolver){eh_resolve, NULL}, &code),
        PHIAL_ERR_INPUT);
    assert_non_null(strstr(phial_error(*state), "$__gxx_personality_v0"));
    phial_builder_free(b);
}

/* Each module has a personality of its own, so there are more than one pool can name. */
static void a_heap_takes_any_number_of_personalities(void **state)
{
    phial_code *codes[14];
    phial_builder *b = phial_builder_new(NULL);
    phial_begin_function(b, "own", 0, PHIAL_I32,
                         PHIAL_TYPES(PHIAL_I32, PHIAL_I32, PHIAL_I64, PHIAL_PTR, PHIAL_PTR));
    phial_value args[5];
    for (unsigned i = 0; i < 5; i++)
        args[i] = phial_param(b, i);
    phial_return(b, phial_call(b, PHIAL_I32, address(b, "eh_personality"), args, 5));
    phial_end_function(b);
    build_catching(b, "eh_step", "own");
    for (size_t i = 0; i < sizeof codes / sizeof(phial_code *); i++)
        codes[i] = load(*state, b, variant(1));
    for (size_t i = 0; i < sizeof codes / sizeof(phial_code *); i++) {
        assert_int_equal(((function *)phial_code_function(codes[i], "catching"))(RED), 200 + RED);
        phial_code_free(codes[i]);
    }
    phial_builder_free(b);
}

static void expect_mistake(phial_builder *b, const char *words)
{
    assert_int_equal(phial_builder_status(b), PHIAL_ERR_INPUT);
    if (!strstr(phial_builder_error(b), words))
        fail_msg("%s", phial_builder_error(b));
    phial_builder_reset(b);
}

static void mistakes_are_named(void **state)
{
    (void)state;
    phial_builder *b = phial_builder_new(NULL);
    begin(b, "f");
    phial_unwind_to(b, phial_new_block(b), NULL, 0);
    expect_mistake(b, "phial_unwind_to() in $f: only a call can have a landing block");

    step(b, begin(b, "f"));
    phial_unwind_to(b, phial_new_block(b), PHIAL_VALUES(phial_i64(b, 8)));
    expect_mistake(b, "a type other than 0 must be a symbol");

    phial_set_personality(b, begin(b, "f"));
    expect_mistake(b, "the personality must be a symbol");

    phial_value y = step(b, begin(b, "f"));
    phial_block landing = phial_new_block(b);
    phial_unwind_to(b, landing, NULL, 0);
    phial_jump(b, landing);
    phial_enter(b, landing);
    phial_return(b, y);
    phial_end_function(b);
    expect_mistake(b, "uses the result of a call that may have thrown");
    phial_builder_free(b);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clean_up_runs_and_a_handler_catches),
        cmocka_unit_test(code_that_a_debugger_is_told_of_catches),
        cmocka_unit_test(a_function_that_catches_needs_the_cxx_personality),
        cmocka_unit_test(a_heap_takes_any_number_of_personalities),
        cmocka_unit_test(mistakes_are_named)};
    return cmocka_run_group_tests(tests, open_context, close_context);
}
