/* Rotation, hoisting, sinking, widening and unrolling. */
#include <stdlib.h>

#include "opt/trial.h"
#include "oracle/text.h"

#define DATA "export data $a = { l 3, l 5, l 7, z 232 }\nexport data $b = { l 11 }\n"

/* for (i = 0; i < n; i++) sum += t; where the body defines the long %t. */
#define LOOP(test, body)                                                                           \
    " %n =w and %w, 31\n"                                                                          \
    "@head\n %i =w phi @start 0, @next %i1\n %sum =l phi @start 0, @next %sum1\n"                  \
    " %go =w " test "\n jnz %go, @body, @end\n@body\n" body                                        \
    "@next\n %sum1 =l add %sum, %t\n %i1 =w add %i, 1\n jmp @head\n@end\n ret %sum\n}"
#define COUNTED(body) LOOP("csltw %i, %n", body)

static void a_loop_comes_to_test_at_its_bottom(void **state)
{
    (void)state;
    try_il(FUNCTION COUNTED(" %t =l xor %sum, %x\n"));
    assert_occurs(2, "jnz");
    assert_occurs_in("body", 1, "jnz");
}

static void a_loop_that_is_sure_to_run_needs_no_guard(void **state)
{
    (void)state;
    try_il(FUNCTION LOOP("csltw %i, 200", " %t =l xor %sum, %x\n"));
    assert_occurs(1, "jnz");
    assert_occurs_in("body", 1, "jnz");
}

static void the_range_check_of_a_dispatch_stays_at_the_top(void **state)
{
    (void)state;
#define HANDLER(name, operation)                                                                   \
    "@" name "\n %sum =l " operation "\n storel %sum, $b\n %pc =w add %pc, 1\n jmp @head\n"
    try_il(DATA FUNCTION
           " %sum =l copy %x\n %pc =w and %w, 3\n"
           "@head\n switchw %pc, @end, 0 @c0, 1 @c1, 2 @c2, 3 @c3, 4 @c4, 5 @c5, 6 @c6\n" HANDLER(
               "c0", "add %sum, 3") HANDLER("c1", "mul %sum, %sum") HANDLER("c2", "xor %sum, %x")
               HANDLER("c3", "shr %sum, 1") HANDLER("c4", "sub %x, %sum")
                   HANDLER("c5", "or %sum, 64") HANDLER("c6", "neg %sum") "@end\n ret %sum\n}");
#undef HANDLER
    assert_occurs(1, "jnz");
    assert_occurs_in("head", 1, "jnz");
}

#define REMAINDER_OF(word) " %k =w " word "\n %m =w rem %k, 8\n %t =l extsw %m\n"

static void a_counter_is_divided_without_its_sign(void **state)
{
    (void)state;
    try_il(FUNCTION COUNTED(REMAINDER_OF("add %i, 2147483617")));
    assert_occurs(0, "sar");
    try_il(FUNCTION COUNTED(REMAINDER_OF("add %i, 2147483618")));
    assert_true(occurrences("sar") > 0);
    try_il(FUNCTION COUNTED(REMAINDER_OF("add %i, -1")));
    assert_true(occurrences("sar") > 0);
    try_il(FUNCTION COUNTED(REMAINDER_OF("sub 20, %i")));
    assert_true(occurrences("sar") > 0);
}

static void invariants_leave_the_loop(void **state)
{
    (void)state;
    try_il(DATA FUNCTION COUNTED(" %v =l loadl $b\n %q =l udiv 999, %x\n %m =l mul %v, %q\n"
                                 " storel %sum, $a\n %t =l xor %m, %sum\n"));
    assert_occurs(1, "load");
    assert_occurs_in("body", 0, "load");
    assert_occurs_in("body", 0, "div");
    assert_occurs_in("body", 0, "mul");
}

static void a_load_stays_if_the_loop_may_write_there(void **state)
{
    (void)state;
    try_il(DATA FUNCTION COUNTED(" %t =l loadl $a\n %k =w and %i, 8\n %o =l extuw %k\n"
                                 " %p =l add $a, %o\n storel %sum, %p\n"));
    assert_occurs_in("body", 1, "load");
}

static void a_guarded_division_stays_guarded(void **state)
{
    (void)state;
    try_il(FUNCTION COUNTED(" %d =l and %x, 6\n jnz %d, @divide, @join\n@divide\n"
                            " %q =l udiv 999, %d\n@join\n %t =l phi @body %sum, @divide %q\n"));
    assert_occurs_in("divide", 1, "div");
}

static void a_polled_load_stays(void **state)
{
    (void)state;
    try_il(DATA FUNCTION "@spin\n %i =l phi @start 0, @spin %j\n %j =l add %i, 1\n"
                         " %flag =l loadl $b\n %go =w cultl %j, %flag\n jnz %go, @spin, @end\n"
                         "@end\n ret %j\n}");
    assert_occurs_in("spin", 1, "load");
}

static void a_load_that_is_polled_by_way_of_memory_stays(void **state)
{
    (void)state;
    try_il(DATA FUNCTION "@spin\n %flag =l loadl $b\n storel %flag, $a\n"
                         " %high =l add $a, 1\n %done =w loadub %high\n jnz %done, @spin, @end\n"
                         "@end\n ret 0\n}");
    assert_occurs_in("spin", 1, "$b");
}

static void a_value_sinks_to_the_branch_that_uses_it(void **state)
{
    (void)state;
    try_il(DATA FUNCTION " %m =l mul %x, %x\n %k =l xor %m, 5\n %c =w ceqw %w, 7\n"
                         " jnz %c, @rare, @end\n@rare\n storel %k, $b\n@end\n ret %x\n}");
    assert_occurs_in("rare", 1, "mul");
    assert_occurs_in("rare", 1, "xor");
}

static void a_bounded_counter_is_widened(void **state)
{
    (void)state;
    try_il(DATA FUNCTION COUNTED(" %k =w sub %i, 1\n %e =l extsw %k\n %o =l shl %e, 3\n"
                                 " %p =l add $a, %o\n %q =l add %p, 8\n %t =l loadl %q\n"));
    assert_occurs_in("body", 0, "ext");

    try_il(DATA FUNCTION COUNTED(" %k =w mul %i, 3\n %m =w sub %k, 2\n %t =l extsw %m\n"));
    assert_occurs_in("body", 0, "ext");
    try_il(DATA FUNCTION COUNTED(" %k =w mul %i, 3\n %m =w sub %k, 2\n %t =l extuw %m\n"));
    assert_occurs_in("body", 1, "ext");

    try_il(DATA FUNCTION COUNTED(" %m =w sub 3, %i\n %t =l extsw %m\n"));
    assert_occurs_in("body", 0, "ext");
    try_il(DATA FUNCTION COUNTED(" %m =w sub 3, %i\n %t =l extuw %m\n"));
    assert_occurs_in("body", 1, "ext");
    try_il(DATA FUNCTION COUNTED(" %m =w sub -2147483646, %i\n %t =l extsw %m\n"));
    assert_occurs_in("body", 1, "ext");
}

static void a_choice_of_small_numbers_has_no_sign(void **state)
{
    (void)state;
    try_il(FUNCTION
           " %k =w and %w, 1\n jnz %k, @end, @b\n@b\n %l =w and %w, 2\n jnz %l, @end, @c\n"
           "@c\n %m =w and %w, 4\n jnz %m, @end, @d\n@d\n %n =w and %w, 8\n jnz %n, @end, @e\n@e\n"
           "@end\n %v =w phi @start 1, @b 2, @c 3, @d 4, @e 0\n %r =l extsw %v\n ret %r\n}");
    assert_occurs(0, "extsw");
}

static void a_counter_that_may_wrap_keeps_its_extension(void **state)
{
    (void)state;
    /* Near the greatest word, these go round through the least. */
    static const char *const tests[] = {
        FUNCTION " %n =w add %w, 6\n@loop\n %i =w phi @start %w, @loop %j\n"
                 " %s =l phi @start 0, @loop %t\n %e =l extsw %i\n %t =l add %s, %e\n"
                 " %j =w add %i, 1\n %go =w cnew %j, %n\n jnz %go, @loop, @end\n@end\n ret %t\n}",
        FUNCTION "@loop\n %i =w phi @start %w, @more %j\n %k =w phi @start 0, @more %l\n"
                 " %e =l extsw %i\n %j =w add %i, 1\n %go =w cslew %i, %w\n jnz %go, @more, @end\n"
                 "@more\n %l =w add %k, 1\n %few =w csltw %l, 4\n jnz %few, @loop, @end\n"
                 "@end\n ret %e\n}",
    };
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        try_il(tests[i]);
        assert_true(occurrences("extsw") > 0);
    }
}

static const char *pick(uint64_t *random, const char *const *words, size_t count)
{
    *random = *random * 6364136223846793005u + 1442695040888963407u;
    return words[(*random >> 33) % count];
}

#define PICK(random, ...)                                                                          \
    pick(random, (const char *const[]){__VA_ARGS__}, LENGTH(((const char *const[]){__VA_ARGS__})))

/* Counters that start or stop near where words wrap, with a second exit so that every loop ends. */
static void any_counter_keeps_its_values(void **state)
{
    (void)state;
    const char *runs = getenv("PHIAL_TEST_RUNS"), *seed = getenv("PHIAL_TEST_SEED");
    uint64_t random = seed ? strtoull(seed, NULL, 10) : 1;
    for (unsigned long run = runs ? strtoul(runs, NULL, 10) : 60; run > 0; run--) {
        const char *ends[2];
        for (unsigned i = 0; i < LENGTH(ends); i++)
            ends[i] = PICK(&random, "%w", "%w", "%low", "0", "3", "-2", "2147483644", "2147483647",
                           "2147483650");
        Text il = {0};
        text_add(&il, "%s %%low =w and %%w, 7\n@head\n %%i =w phi @start %s, @next %%j\n", FUNCTION,
                 ends[0]);
        text_append(&il, " %k =l phi @start 0, @next %l\n %s =l phi @start 0, @next %v\n");
        text_add(&il, " %%j =w add %%i, %s\n", PICK(&random, "1", "1", "-1", "2", "-3"));
        text_add(&il, " %%p =w add %%i, %s\n", PICK(&random, "0", "0", "1", "-1", "2"));
        text_add(&il, " %%a =l %s %%p\n", PICK(&random, "extsw", "extuw"));
        const char *test =
            PICK(&random, "cslt", "csle", "csgt", "csge", "cult", "cule", "cugt", "cne");
        text_add(&il, " %%go =w %sw %s, %s\n", test, PICK(&random, "%i", "%j", "%p"), ends[1]);
        text_append(&il, " %t =l add %s, %a\n jnz %go, @body, @end\n@body\n");
        text_add(&il, " %%m =w mul %%i, %s\n", PICK(&random, "1", "1", "2", "3"));
        text_add(&il, " %%q =w add %%m, %s\n", PICK(&random, "0", "1", "-1", "2"));
        text_add(&il, " %%b =l %s %%q\n", PICK(&random, "extsw", "extuw"));
        text_append(&il, " %u =l mul %t, 5\n %v =l add %u, %b\n %l =l add %k, 1\n"
                         " %few =w csltl %l, 9\n jnz %few, @next, @end\n@next\n jmp @head\n"
                         "@end\n %r =l phi @head %t, @body %v\n ret %r\n}");
        check_results(text_string(&il));
        text_free(&il);
    }
}

static void unrolling_turns_a_local_array_into_scalars(void **state)
{
    (void)state;
    try_il(FUNCTION " %a =l alloc8 32\n"
                    "@fill\n %i =l phi @start 0, @fill %i1\n %v =l shr %x, %i\n %p =l add %a, %i\n"
                    " storel %v, %p\n %i1 =l add %i, 8\n %c =w cultl %i1, 32\n"
                    " jnz %c, @fill, @head\n"
                    "@head\n %j =w phi @fill 3, @body %j1\n %s =l phi @fill 1, @body %s1\n"
                    " %d =w csgew %j, 0\n jnz %d, @body, @end\n"
                    "@body\n %e =l extsw %j\n %o =l mul %e, 8\n %q =l add %a, %o\n"
                    " %u =l loadl %q\n %s1 =l mul %s, %u\n %j1 =w sub %j, 1\n jmp @head\n"
                    "@end\n ret %s\n}");
    assert_occurs(0, "jnz");
    assert_occurs(0, "alloc");
}

static void a_short_nest_unrolls_from_the_inside_out(void **state)
{
    (void)state;
    try_il(FUNCTION "@outer\n %i =w phi @start 0, @latch %i1\n %s =l phi @start %x, @latch %u\n"
                    "@inner\n %j =w phi @outer 0, @inner %j1\n %t =l phi @outer %s, @inner %u\n"
                    " %k =w add %i, %j\n %h =l shr %t, %k\n %u =l add %h, %x\n %j1 =w add %j, 1\n"
                    " %c =w csltw %j1, 3\n jnz %c, @inner, @latch\n"
                    "@latch\n %i1 =w add %i, 1\n %d =w csltw %i1, 3\n jnz %d, @outer, @end\n"
                    "@end\n ret %u\n}");
    assert_occurs(0, "jnz");
}

static void a_product_of_the_counter_becomes_a_counter(void **state)
{
    (void)state;
    try_il(FUNCTION COUNTED(" %k =w sub %i, %n\n %m =w mul %w, %k\n %o =w add %m, 5\n"
                            " %p =w shl %m, 4\n %q =w xor %o, %p\n %t =l extuw %q\n"));
    assert_occurs_in("body", 0, "mul");
    assert_occurs_in("body", 0, "shl");
}

static void a_loop_with_a_branch_inside_unrolls(void **state)
{
    (void)state;
    try_il(DATA FUNCTION LOOP("csltw %i, 3", " %s =l shr %x, %i\n %o =w and %s, 1\n"
                                             " jnz %o, @odd, @join\n@odd\n storel %s, $b\n"
                                             "@join\n %t =l phi @body 2, @odd %s\n"));
    assert_occurs(3, "storel");
    assert_occurs(3, "jnz");
}

/* A loop whose body has the address %p of a[i], and then a checksum of $a. */
#define FILL(test, body)                                                                           \
    DATA FUNCTION                                                                                  \
        " %n =w and %w, 63\n"                                                                      \
        "@head\n %i =w phi @start 0, @body %i1\n %go =w " test "\n jnz %go, @body, @end\n"         \
        "@body\n %k =l extsw %i\n %p =l add $a, %k\n" body " %i1 =w add %i, 1\n jmp @head\n"       \
        "@end\n %r =l extsw %i\n %j =l copy 0\n@check\n %e =l add $a, %j\n %c =l loadub %e\n"      \
        " %r =l mul %r, 31\n %r =l add %r, %c\n %j =l add %j, 1\n %more =w cultl %j, 72\n"         \
        " jnz %more, @check, @done\n@done\n ret %r\n}"

static void try_without_promises(const char *il)
{
    check_results_with((phial_options){0}, il);
    optimise_with((phial_options){0}, il);
}

static void a_fill_makes_four_stores_for_each_test(void **state)
{
    (void)state;
    try_without_promises(FILL("csltw %i, %n", " storeb %i, %p\n"));
    assert_occurs(5, "storeb");
    try_without_promises(FILL("culew %i, 36", " storeb 7, %p\n"));
    assert_occurs(5, "storeb");
}

static void a_batched_copy_loads_what_it_has_just_stored(void **state)
{
    (void)state;
    try_without_promises(
        FILL("csltw %i, %n", " %v =w loadsb %p\n %q =l add %p, 1\n storeb %v, %q\n"));
    assert_occurs(5, "loadsb");
    assert_occurs(5, "storeb");
}

static void a_batch_does_not_take_its_counter_for_its_first_value(void **state)
{
    (void)state;
    try_without_promises(FILL("csltw %i, %n", " %v =w or %i, 1\n storeb %v, %p\n"));
    assert_occurs(5, "storeb");
    assert_occurs(0, "storeb 1,");
}

static void a_loop_that_computes_is_not_batched(void **state)
{
    (void)state;
    try_without_promises(
        FILL("csltw %i, %n", " %v =w loadsb %p\n %m =w mul %v, %w\n storeb %m, %p\n"));
    assert_occurs(1, "storeb");
}

static void an_aggressive_compilation_unrolls_and_rotates_more(void **state)
{
    (void)state;
    const char *long_loop =
        FUNCTION LOOP("csltw %i, 30", " %m =l mul %sum, %x\n %s =l shr %m, 7\n %t =l xor %s, %x\n");
    try_without_promises(long_loop);
    assert_occurs(1, "jnz");
    try_il(long_loop);
    assert_occurs(0, "jnz");

    const char *nest =
        FUNCTION COUNTED("@inner\n %u =l phi @body %sum, @inner %t\n %t =l shr %u, 3\n"
                         " %big =w cugtl %t, 9\n jnz %big, @inner, @next\n");
    try_without_promises(nest);
    assert_occurs(2, "jnz");
    try_il(nest);
    assert_occurs(3, "jnz");
}

static void inlining_the_last_call_frees_a_function_from_collectors(void **state)
{
    (void)state;
    try_without_promises("function l $next(l %v) {\n@start\n %r =l mul %v, 5\n ret %r\n}\n" FUNCTION
                         " %early =l xor %x, 77\n %m =l mul %early, %x\n" COUNTED(
                             " %u =l call $next(l %sum)\n %again =l xor %x, 77\n %t =l xor %u, "
                             "%again\n %t =l sub %t, %m\n"));
    assert_occurs(1, ", 77");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_comes_to_test_at_its_bottom),
        cmocka_unit_test(a_loop_that_is_sure_to_run_needs_no_guard),
        cmocka_unit_test(the_range_check_of_a_dispatch_stays_at_the_top),
        cmocka_unit_test(a_counter_is_divided_without_its_sign),
        cmocka_unit_test(invariants_leave_the_loop),
        cmocka_unit_test(a_load_stays_if_the_loop_may_write_there),
        cmocka_unit_test(a_guarded_division_stays_guarded),
        cmocka_unit_test(a_polled_load_stays),
        cmocka_unit_test(a_load_that_is_polled_by_way_of_memory_stays),
        cmocka_unit_test(a_value_sinks_to_the_branch_that_uses_it),
        cmocka_unit_test(a_bounded_counter_is_widened),
        cmocka_unit_test(a_choice_of_small_numbers_has_no_sign),
        cmocka_unit_test(a_counter_that_may_wrap_keeps_its_extension),
        cmocka_unit_test(any_counter_keeps_its_values),
        cmocka_unit_test(unrolling_turns_a_local_array_into_scalars),
        cmocka_unit_test(a_short_nest_unrolls_from_the_inside_out),
        cmocka_unit_test(a_product_of_the_counter_becomes_a_counter),
        cmocka_unit_test(a_loop_with_a_branch_inside_unrolls),
        cmocka_unit_test(a_fill_makes_four_stores_for_each_test),
        cmocka_unit_test(a_batched_copy_loads_what_it_has_just_stored),
        cmocka_unit_test(a_batch_does_not_take_its_counter_for_its_first_value),
        cmocka_unit_test(a_loop_that_computes_is_not_batched),
        cmocka_unit_test(an_aggressive_compilation_unrolls_and_rotates_more),
        cmocka_unit_test(inlining_the_last_call_frees_a_function_from_collectors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
