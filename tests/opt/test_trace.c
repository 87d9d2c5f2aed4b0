/* Copies of likely paths, which spare tests that are repeated after joins. */
#include "opt/trial.h"

/* Tests the low bit of %w twice, with a join and a test of %x in between. */
#define TWICE(between, second)                                                                     \
    "export data $a = { z 16 }\n" FUNCTION " %c =w and %w, 1\n jnz %c, @odd, @join\n"              \
    "@odd\n storel %x, $a\n@join\n %n =l phi @start 3, @odd 4\n" between                           \
    " %d =w cultl %x, 9\n jnz %d, @small, @next\n@small\n storeb 1, $a\n ret 0\n"                  \
    "@next\n %e =w " second "\n jnz %e, @one, @other\n@one\n storeh 2, $a\n ret %n\n"              \
    "@other\n %v =l loadl $a\n %r =l add %v, %n\n ret %r\n}"

static void expect_copies(unsigned count, const char *il)
{
    phial_options options = {.aggressive = true};
    check_results_with(options, il);
    optimise_with(options, il);
    assert_occurs(1 + count, "cultl");
    assert_occurs(3, "jnz"); /* with a copy, both ways know the outcome of the last */
}

static void a_repeated_test_is_spared(void **state)
{
    (void)state;
    expect_copies(1, TWICE("", "and %w, 1"));
}

static void a_test_of_a_constant_input_is_spared(void **state)
{
    (void)state;
    expect_copies(1, TWICE(" %m =l mul %n, 5\n", "ceql %m, 15"));
}

static void nothing_is_copied_for_a_test_that_stays(void **state)
{
    (void)state;
    expect_copies(0, TWICE("", "and %w, 2"));
}

#define FOUR(text) text text text text

static void a_long_way_is_not_copied(void **state)
{
    (void)state;
    expect_copies(0, TWICE(" %k =l copy %x\n" FOUR(FOUR(" %k =l mul %k, %k\n")) " storel %k, $a\n",
                           "and %w, 1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_test_is_spared),
        cmocka_unit_test(a_test_of_a_constant_input_is_spared),
        cmocka_unit_test(nothing_is_copied_for_a_test_that_stays),
        cmocka_unit_test(a_long_way_is_not_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
