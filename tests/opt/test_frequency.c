/* Estimates of how often blocks run. */
#include <stdio.h>

#include "il/parsed.h"
#include "opt/analysis/frequency.h"
#include "opt/trial.h"

static struct parsed *parsed;
static struct func func;

static void estimate(const char *il)
{
    parsed = parse_il(il);
    assert_null(parsed->error);
    ph_func_open(&func, parsed->funcs[0], &parsed->arena);
    ph_estimate_frequencies(&func, &parsed->scratch);
}

static int clean_up(void **state)
{
    (void)state;
    free_parsed(parsed);
    return 0;
}

static float runs(const char *label)
{
    struct string name = {label, (uint32_t)strlen(label)};
    uint32_t block = 0;
    while (!string_equal(ph_block_label(&func, block), name))
        assert_true(++block < func.blocks.count);
    return block_at(&func, block)->frequency;
}

static void what_enters_a_nest_of_loops_comes_out(void **state)
{
    (void)state;
    estimate(FUNCTION "@outer\n@inner\n jnz %w, @more, @end\n@more\n jnz %w, @inner, @latch\n"
                      "@latch\n jnz %w, @outer, @end\n@end\n ret 0\n}");
    assert_true(runs("inner") > 4 * runs("outer") && runs("outer") > runs("start"));
    assert_true(runs("end") > 0.999f && runs("end") < 1.001f);
}

static void one_edge_may_leave_many_loops(void **state)
{
    (void)state;
    enum { DEPTH = 12 };
    char il[100 * DEPTH], *end = il + sprintf(il, "%s", FUNCTION);
    for (int i = 0; i < DEPTH; i++)
        end += sprintf(end, "@h%d\n jnz %%w, @h%d, @h%d\n", i, i, i + 1);
    end += sprintf(end, "@h%d\n jnz %%w, @end, @l%d\n", DEPTH, DEPTH);
    for (int i = DEPTH; i > 0; i--)
        end += sprintf(end, "@l%d\n jnz %%w, @h%d, @l%d\n", i, i - 1, i - 1);
    sprintf(end, "@l0\n@end\n ret 0\n}");
    estimate(il);
    assert_true(runs("end") > 0.99f && runs("end") < 1.01f);
}

static void the_way_to_a_trap_is_cold(void **state)
{
    (void)state;
    estimate(FUNCTION
             " jnz %w, @report, @end\n@report\n call $puts(l %x)\n@trap\n hlt\n@end\n ret 0\n}");
    assert_true(runs("report") > 0 && runs("report") < 0.01f);
}

static void a_null_pointer_and_a_failure_are_rare(void **state)
{
    (void)state;
    estimate(FUNCTION " %c =w ceql %x, 0\n jnz %c, @fail, @end\n@fail\n ret -1\n@end\n ret %x\n}");
    assert_true(runs("fail") < 0.2f * runs("end"));
}

static void a_byte_is_mostly_ascii(void **state)
{
    (void)state;
    estimate(FUNCTION " %b =w loadub %x\n %c =w and %b, 128\n jnz %c, @wide, @ascii\n"
                      "@wide\n ret %x\n@ascii\n ret %x\n}");
    assert_true(runs("wide") < 0.1f * runs("ascii"));
}

static void a_value_is_seldom_out_of_range(void **state)
{
    (void)state;
    estimate(FUNCTION
             " %c =w cugtl %x, 255\n jnz %c, @clamp, @end\n@clamp\n ret %x\n@end\n ret %x\n}");
    assert_true(runs("clamp") < 0.5f * runs("end"));
}

static void a_value_that_passes_two_checks_beats_its_default(void **state)
{
    (void)state;
    estimate(FUNCTION " jnz %w, @second, @join\n@second\n %v =w loadw %x\n jnz %v, @found, @join\n"
                      "@found\n@join\n %p =l phi @start 7, @second 7, @found %x\n"
                      " jnz %w, @one, @other\n@one\n ret %p\n@other\n ret %x\n}");
    assert_true(runs("second") > 0.7f && runs("found") > 0.5f * runs("second"));
}

static void later_tests_of_a_chain_seldom_end_it(void **state)
{
    (void)state;
    estimate(FUNCTION " %v =w loadw %x\n jnz %w, @second, @out\n@second\n jnz %v, @all, @out\n"
                      "@all\n ret %x\n@out\n ret %x\n}");
    assert_true(runs("second") < 0.55f && runs("all") > 0.65f * runs("second"));
}

static void a_loop_seldom_ends_in_failure(void **state)
{
    (void)state;
    estimate(FUNCTION "@loop\n %v =w loadw %x\n jnz %v, @more, @fail\n@more\n jnz %w, @loop, @end\n"
                      "@fail\n ret -1\n@end\n ret %x\n}");
    assert_true(runs("fail") < 0.3f * runs("end"));
}

static void deep_nests_and_side_entrances_stay_finite(void **state)
{
    (void)state;
    enum { DEPTH = 300 };
    static char il[64 * DEPTH];
    char *end = il + sprintf(il, "%s jnz %%w, @h0, @l%d\n", FUNCTION, DEPTH / 2);
    for (int i = 0; i < DEPTH; i++)
        end += sprintf(end, "@h%d\n", i);
    for (int i = DEPTH; i-- > 0;)
        end += sprintf(end, "@l%d\n jnz %%w, @h%d, @x%d\n@x%d\n", i, i, i, i);
    sprintf(end, " ret 0\n}");
    estimate(il);
    for (uint32_t block = 0; block < func.blocks.count; block++)
        assert_true(block_at(&func, block)->frequency > 0 &&
                    block_at(&func, block)->frequency < 1e20f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(what_enters_a_nest_of_loops_comes_out, clean_up),
        cmocka_unit_test_teardown(one_edge_may_leave_many_loops, clean_up),
        cmocka_unit_test_teardown(the_way_to_a_trap_is_cold, clean_up),
        cmocka_unit_test_teardown(a_null_pointer_and_a_failure_are_rare, clean_up),
        cmocka_unit_test_teardown(a_byte_is_mostly_ascii, clean_up),
        cmocka_unit_test_teardown(a_value_is_seldom_out_of_range, clean_up),
        cmocka_unit_test_teardown(a_value_that_passes_two_checks_beats_its_default, clean_up),
        cmocka_unit_test_teardown(later_tests_of_a_chain_seldom_end_it, clean_up),
        cmocka_unit_test_teardown(a_loop_seldom_ends_in_failure, clean_up),
        cmocka_unit_test_teardown(deep_nests_and_side_entrances_stay_finite, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
