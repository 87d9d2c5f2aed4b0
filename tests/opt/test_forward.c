/* Loads that are redundant on some of the ways to them. */
#include "opt/trial.h"

/* %p is an element of $a that the optimiser cannot tell, and %q may be the same one. */
#define START                                                                                      \
    "export data $a = { l 3, l -5, l 7, z 360 }\n" FUNCTION                                        \
    " %o =l and %x, 8\n %p =l add $a, %o\n %u =l and %x, 24\n %q =l add $a, %u\n"

/* The body defines the long %t. */
#define LOOP(body)                                                                                 \
    START " %n =l and %x, 31\n@body\n %i =l phi @start 0, @body %j\n" body                         \
          " %j =l add %i, 1\n %go =w cultl %j, %n\n jnz %go, @body, @end\n@end\n ret %t\n}"

#define DIAMOND(yes, no, load)                                                                     \
    START " %c =w and %w, 3\n jnz %c, @yes, @no\n@yes\n" yes " jmp @join\n@no\n" no                \
          "@join\n %t =l " load " %p\n ret %t\n}"

static void a_cell_that_a_loop_updates_is_loaded_once(void **state)
{
    (void)state;
    try_il(LOOP(" %v =l loadl %p\n %m =l mul %v, %x\n %t =l add %m, %i\n storel %t, %p\n"));
    assert_occurs_in("body", 0, "load");
    assert_occurs_in("body", 1, "store");
}

static void an_element_passes_to_the_next_iteration(void **state)
{
    (void)state;
    try_il(LOOP(" %k =l shl %i, 1\n %e =l add %p, %k\n %v =l loadsh %e\n %t =l mul %v, %x\n"
                " %g =l add %e, 2\n storeh %t, %g\n"));
    assert_occurs_in("body", 0, "load");
}

static void a_store_that_may_overlap_keeps_the_load(void **state)
{
    (void)state;
    try_il(LOOP(" %v =l loadl %p\n %t =l add %v, %x\n storel %t, %p\n storel %i, %q\n"));
    assert_occurs_in("body", 1, "load");
    try_il(LOOP(" storel %i, %q\n %v =l loadl %p\n %t =l add %v, %x\n storel %t, %p\n"));
    assert_occurs_in("body", 1, "load");
}

static void a_load_that_ends_the_loop_stays(void **state)
{
    (void)state;
    try_il(START "@body\n %v =l loadl %p\n %t =l shr %v, 1\n storel %t, %p\n"
                 " jnz %t, @body, @end\n@end\n ret %v\n}");
    assert_occurs_in("body", 1, "load");
}

static void both_arms_supply_the_join(void **state)
{
    (void)state;
    try_il(DIAMOND(" storeb %x, %p\n", " storeb 200, %p\n", "loadsb"));
    assert_occurs(0, "load");
}

static void the_arm_that_lacks_the_value_loads_it(void **state)
{
    (void)state;
    try_il(DIAMOND(" storew %x, %p\n", " storew %x, %q\n", "loaduw"));
    assert_occurs_in("join", 0, "load");
    assert_occurs_in("no", 1, "load");
}

#define THEN_BRANCH(yes, no, between)                                                              \
    START " %c =w and %w, 1\n jnz %c, @yes, @no\n@yes\n" yes " jmp @join\n@no\n" no                \
          "@join\n" between " %d =w and %w, 2\n jnz %d, @read, @skip\n"                            \
          "@read\n %t =l loadl %p\n ret %t\n@skip\n storeb 1, %q\n ret %x\n}"

static void a_later_branch_takes_only_what_every_way_has(void **state)
{
    (void)state;
    try_il(THEN_BRANCH(" storel %x, %p\n", " storel 7, %p\n", ""));
    assert_occurs(0, "load");
    try_il(THEN_BRANCH(" storel %x, %p\n", " storel 7, %q\n", ""));
    assert_occurs_in("read", 1, "load");
    try_il(THEN_BRANCH(" storel %x, %p\n", " storel 7, %p\n", " storeh 9, %q\n"));
    assert_occurs_in("read", 1, "load");
}

static void nothing_is_forwarded_without_the_promise(void **state)
{
    (void)state;
    optimise_with((phial_options){.aggressive = true, .assume = "none"},
                  LOOP(" %v =l loadl %p\n %t =l mul %v, %x\n storel %t, %p\n"));
    assert_occurs_in("body", 1, "load");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_that_a_loop_updates_is_loaded_once),
        cmocka_unit_test(an_element_passes_to_the_next_iteration),
        cmocka_unit_test(a_store_that_may_overlap_keeps_the_load),
        cmocka_unit_test(a_load_that_ends_the_loop_stays),
        cmocka_unit_test(both_arms_supply_the_join),
        cmocka_unit_test(the_arm_that_lacks_the_value_loads_it),
        cmocka_unit_test(a_later_branch_takes_only_what_every_way_has),
        cmocka_unit_test(nothing_is_forwarded_without_the_promise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
