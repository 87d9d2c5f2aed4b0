/* Inlining, and what is inferred about callees. */
#include "opt/trial.h"
#include "oracle/text.h"

/* As try_il(), with the default level's allowances. */
static void try_thriftily(const char *il)
{
    check_results(il);
    optimise_with((phial_options){.assume = "all"}, il);
}

/* Tries a function $f beside an $h(l %a, l %mode) that does `steps` steps unless %mode is 0. */
static void try_with_long_callee(const char *linkage, unsigned steps, const char *rest)
{
    Text il = {0};
    text_add(&il,
             "export data $out = { l 0 }\n%s function l $h(l %%a, l %%mode) {\n@start\n"
             " jnz %%mode, @long, @end\n@long\n",
             linkage);
    for (unsigned i = 0; i < steps; i++)
        text_add(&il, " %%t =l shr %%a, %u\n %%a =l add %%a, %%t\n", i % 31 + 1);
    text_add(&il, "@end\n ret %%a\n}\n%s", rest);
    try_thriftily(text_string(&il));
    text_free(&il);
}

static void aggregates_vanish_across_a_small_call(void **state)
{
    (void)state;
    try_il("type :pair = { w, w }\ntype :big = { l 3 }\n"
           "function :pair $make(w %a, w %b) {\n@start\n %s =l alloc4 8\n %p =l add %s, 4\n"
           " storew %a, %s\n storew %b, %p\n ret %s\n}\n"
           "function l $spoil(:big %b) {\n@start\n %v =l loadl %b\n storel 0, %b\n ret "
           "%v\n}\n" FUNCTION
           " %s =l alloc8 24\n %m =:pair call $make(w 3, w %w)\n %p =l add %m, 4\n"
           " %v =l loaduw %p\n %q =l add %s, 8\n %t =l add %s, 16\n storel %v, %s\n storel 0, %q\n"
           " storel 0, %t\n %a =l call $spoil(:big %s)\n %b =l loadl %s\n %r =l add %a, %b\n ret "
           "%r\n}");
    assert_occurs(0, "call");
    assert_occurs(0, "alloc");
    assert_occurs(0, "shl");
}

static void a_large_function_moves_to_its_only_call(void **state)
{
    (void)state;
    try_with_long_callee("", 30, FUNCTION " %r =l call $h(l %x, l %x)\n ret %r\n}");
    assert_occurs(0, "call");
    try_with_long_callee("export", 30, FUNCTION " %r =l call $h(l %x, l %x)\n ret %r\n}");
    assert_occurs(1, "call");
}

static void a_long_chain_is_not_copied_into_every_link(void **state)
{
    (void)state;
    Text il = {0};
    text_add(&il, "function l $g0(l %%a) {\n@start\n ret %%a\n}\n");
    for (unsigned i = 1; i <= 400; i++)
        text_add(&il,
                 "function l $g%u(l %%a) {\n@start\n %%b =l call $g%u(l %%a)\n"
                 " %%c =l mul %%b, %%a\n ret %%c\n}\n",
                 i, i - 1);
    text_add(&il, "%s", FUNCTION " %r =l call $g400(l %x)\n ret %r\n}");
    try_il(text_string(&il));
    assert_in_range(occurrences_anywhere("call $g"), 2, 4);
    text_free(&il);
}

static void a_loop_is_copied_only_for_a_constant_bound(void **state)
{
    (void)state;
    try_thriftily("function l $h(l %a, l %n) {\n@start\n %i =l copy 0\n@loop\n %t =l shr %a, 3\n"
                  " %a =l add %a, %t\n %t =l shl %a, 5\n %a =l xor %a, %t\n %t =l shr %a, 7\n"
                  " %a =l sub %a, %t\n %t =l mul %a, %i\n %a =l xor %a, %t\n %a =l add %a, 1\n"
                  " %more =w cultl %i, %n\n %i =l add %i, 1\n jnz %more, @loop, @end\n@end\n ret "
                  "%a\n}\n" FUNCTION
                  " %n =l and %x, 7\n %a =l call $h(l %x, l %n)\n %r =l call $h(l %a, l 2)\n"
                  " ret %r\n}");
    assert_occurs(1, "call");
}

#define CALLS_IN_LOOP(callee)                                                                      \
    FUNCTION " %i =l copy 0\n@loop\n %x =l call $" callee "(l %x, l %i)\n %i =l add %i, 1\n"       \
             " %more =w cultl %i, 900\n jnz %more, @loop, @end\n@end\n ret %x\n}"

static void a_call_earns_more_in_a_loop_and_less_behind_branches(void **state)
{
    (void)state;
    try_with_long_callee("export", 24, FUNCTION " %r =l call $h(l %x, l %x)\n ret %r\n}");
    assert_occurs(1, "call $h");
    try_with_long_callee("export", 24, CALLS_IN_LOOP("h"));
    assert_occurs(0, "call $h");
    try_with_long_callee("export", 11, FUNCTION " %r =l call $h(l %x, l %x)\n ret %r\n}");
    assert_occurs(0, "call $h");
    try_with_long_callee("export", 11,
                         FUNCTION " %c =w csgtl %x, 5\n jnz %c, @more, @end\n@more\n"
                                  " %c =w and %w, 2\n jnz %c, @call, @end\n@call\n"
                                  " %x =l call $h(l %x, l %x)\n@end\n ret %x\n}");
    assert_occurs(1, "call $h");
}

static void a_function_that_many_call_takes_in_more(void **state)
{
    (void)state;
#define THRICE(text) text text text
    try_with_long_callee("export", 24,
                         FUNCTION " %r =l call $h(l %x, l %x)\n ret %r\n}\n"
                                  "export function l $g(l %x) {\n@start\n" THRICE(
                                      THRICE(" %x =l call $f(l %x)\n")) " ret %x\n}");
    assert_occurs(0, "call $h");
}

static void a_function_that_only_a_cycle_calls_has_heat(void **state)
{
    (void)state;
    try_with_long_callee("export", 8,
                         "function l $g(l %x) {\n@start\n %a =l call $h(l %x, l %x)\n"
                         " %c =w cultl %x, 9\n jnz %c, @again, @end\n@again\n %n =l add %x, 1\n"
                         " %a =l call $f(l %n)\n@end\n ret %a\n}\n" FUNCTION
                         " %r =l call $g(l %x)\n ret %r\n}\n");
    assert_int_equal(occurrences_anywhere("call $h"), 0);
}

static void what_may_be_overridden_is_inlined_behind_a_check(void **state)
{
    (void)state;
    const char *il =
        "export function l $h(l %a, l %b) {\n@start\n %r =l xor %a, %b\n ret %r\n}\n" CALLS_IN_LOOP(
            "h");
    optimise_with((phial_options){.target = "amd64_sysv"}, il);
    assert_occurs(1, "$h, $h@entry");
    assert_occurs(1, "xor");
    assert_occurs(1, "call $h");
    optimise_with((phial_options){.target = "amd64_win"}, il);
    assert_occurs(0, "$h");
    optimise_with((phial_options){.target = "arm64_apple"}, il);
    assert_occurs(0, "xor");
}

static void aggressive_code_takes_in_a_callee_that_calls(void **state)
{
    (void)state;
    const char *il =
        "export data $out = { l 0 }\n"
        "export function l $h(l %a) {\n@start\n %n =l and %a, 7\n"
        " call $memset(l $out, w 1, l %n)\n %v =l loadl $out\n call $memset(l $out, w 2, l %n)\n"
        " %r =l add %a, %v\n ret %r\n}\n" FUNCTION
        " %a =l call $h(l %x)\n %r =l call $h(l %a)\n ret %r\n}";
    try_thriftily(il);
    assert_occurs(2, "call $h");
    try_il(il);
    assert_occurs(0, "call $h");
}

static void a_caller_of_setjmp_inlines_only_with_plain_memory(void **state)
{
    (void)state;
    const char *il = "function $setjmp() {\n@start\n ret\n}\n"
                     "function l $h(l %a) {\n@start\n %r =l mul %a, 3\n ret %r\n}\n" FUNCTION
                     " call $setjmp()\n %r =l call $h(l %x)\n ret %r\n}";
    try_il(il);
    assert_occurs(0, "call $h");
    optimise_with((phial_options){0}, il);
    assert_occurs(1, "call $h");
}

static void a_result_that_decides_a_branch_is_threaded(void **state)
{
    (void)state;
    try_il("export data $out = { l 0 }\n"
           "function w $h(l %a) {\n@start\n %c =w cultl %a, 9\n jnz %c, @yes, @no\n"
           "@yes\n storel %a, $out\n ret 1\n@no\n ret 0\n}\n" FUNCTION
           " %t =w call $h(l %x)\n %c =w ceqw %t, 0\n jnz %c, @other, @end\n"
           "@other\n storel 3, $out\n@end\n ret %x\n}");
    assert_occurs(1, "jnz");
    assert_occurs(0, "phi");
}

static void a_constant_that_decides_a_branch_earns_more(void **state)
{
    (void)state;
    try_with_long_callee(
        "export", 16, FUNCTION " %a =l call $h(l %x, l 0)\n %r =l call $h(l %a, l %x)\n ret %r\n}");
    assert_occurs(1, "call");
    assert_occurs(0, "shr");
}

static void a_call_on_the_way_to_a_trap_is_left(void **state)
{
    (void)state;
    try_with_long_callee(
        "export", 10,
        FUNCTION " %a =l call $h(l %x, l %x)\n %c =w ceql %a, 12345\n jnz %c, @bad, @end\n"
                 "@bad\n %b =l call $h(l %a, l %x)\n storel %b, $out\n hlt\n@end\n ret %a\n}");
    assert_occurs(1, "call");
    assert_occurs_in("bad", 1, "call");
}

static void a_dynamic_alloc_or_a_mismatch_is_left_alone(void **state)
{
    (void)state;
    try_il("function l $grow(l %n) {\n@start\n %p =l alloc16 %n\n storel 1, %p\n %r =l loadl %p\n "
           "ret %r\n}\n"
           "function l $two(l %a, w %b) {\n@start\n jnz %b, @y, @n\n@y\n ret %a\n@n\n "
           "hlt\n}\n" FUNCTION
           " %r =l call $grow(l 8)\n %c =w ceql %x, 12345\n jnz %c, @odd, @end\n"
           "@odd\n %s =l call $two(l 1)\n ret %s\n@end\n ret %r\n}");
    assert_occurs(2, "call");
}

static void inlined_bodies_share_their_slots(void **state)
{
    (void)state;
    try_il("function l $byte(l %a) {\n@start\n %s =l alloc8 8\n storel %a, %s\n %i =l and %a, 7\n"
           " %p =l add %s, %i\n %r =l loadub %p\n ret %r\n}\n" FUNCTION
           " %a =l call $byte(l %x)\n %b =l mul %a, %x\n %r =l call $byte(l %b)\n ret %r\n}");
    assert_occurs(0, "call");
    assert_occurs(1, "alloc");
}

static void a_slot_after_the_call_stays_in_the_entry(void **state)
{
    (void)state;
    try_with_long_callee("", 2,
                         FUNCTION
                         " %a =l call $h(l %x, l %x)\n %s =l alloc8 8\n storel %a, %s\n"
                         " %i =l and %x, 7\n %p =l add %s, %i\n %r =l loadub %p\n ret %r\n}");
    assert_occurs(0, "call");
    assert_occurs_in("start", 1, "alloc");
}

static void constant_arguments_reach_callees_that_stay(void **state)
{
    (void)state;
    const char *same = FUNCTION " %a =l call $h(l %x, l 0)\n %r =l call $h(l %a, l 0)\n ret %r\n}";
    try_with_long_callee("", 100, same);
    assert_occurs(2, "call");
    assert_int_equal(occurrences_anywhere("shr"), 0);
    try_with_long_callee("export", 100, same);
    assert_int_equal(occurrences_anywhere("shr"), 100);
    try_with_long_callee(
        "", 100, FUNCTION " %a =l call $h(l %x, l 1)\n %r =l call $h(l %a, l 0)\n ret %r\n}");
    assert_int_equal(occurrences_anywhere("shr"), 100);
}

static void a_callee_that_writes_nothing_keeps_loads_alive(void **state)
{
    (void)state;
    try_with_long_callee("export", 100,
                         FUNCTION " storel %x, $out\n %a =l call $h(l %x, l %x)\n"
                                  " %b =l loadl $out\n %r =l add %a, %b\n ret %r\n}");
    assert_occurs(1, "call");
    assert_occurs(0, "load");
}

static void a_callee_that_polls_may_see_memory_change(void **state)
{
    (void)state;
    Text il = {0};
    text_append(&il, "export data $flag = { l 0 }\nexport function l $wait(l %a) {\n@start\n"
                     "@poll\n %set =l loadl $flag\n jnz %set, @end, @poll\n@end\n");
    for (unsigned i = 0; i < 100; i++)
        text_append(&il, " %a =l mul %a, %a\n");
    text_append(&il, " ret %a\n}\n" FUNCTION
                     " storel 1, $flag\n call $wait(l %x)\n %r =l loadl $flag\n ret %r\n}");
    try_il(text_string(&il));
    text_free(&il);
    assert_occurs(1, "call");
    assert_occurs(1, "load");
}

static void nothing_follows_a_call_that_cannot_return(void **state)
{
    (void)state;
    try_il(
        "export data $out = { l 0 }\nfunction $die() {\n@start\n hlt\n}\n" FUNCTION
        " %c =w ceql %x, 12345\n jnz %c, @bad, @end\n@bad\n call $die()\n storel 1, $out\n@end\n "
        "ret 2\n}");
    assert_occurs(0, "store");
    assert_occurs(1, "hlt");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aggregates_vanish_across_a_small_call),
        cmocka_unit_test(a_large_function_moves_to_its_only_call),
        cmocka_unit_test(a_long_chain_is_not_copied_into_every_link),
        cmocka_unit_test(a_loop_is_copied_only_for_a_constant_bound),
        cmocka_unit_test(a_call_earns_more_in_a_loop_and_less_behind_branches),
        cmocka_unit_test(a_function_that_many_call_takes_in_more),
        cmocka_unit_test(a_function_that_only_a_cycle_calls_has_heat),
        cmocka_unit_test(what_may_be_overridden_is_inlined_behind_a_check),
        cmocka_unit_test(aggressive_code_takes_in_a_callee_that_calls),
        cmocka_unit_test(a_caller_of_setjmp_inlines_only_with_plain_memory),
        cmocka_unit_test(a_result_that_decides_a_branch_is_threaded),
        cmocka_unit_test(a_constant_that_decides_a_branch_earns_more),
        cmocka_unit_test(a_call_on_the_way_to_a_trap_is_left),
        cmocka_unit_test(a_dynamic_alloc_or_a_mismatch_is_left_alone),
        cmocka_unit_test(inlined_bodies_share_their_slots),
        cmocka_unit_test(a_slot_after_the_call_stays_in_the_entry),
        cmocka_unit_test(constant_arguments_reach_callees_that_stay),
        cmocka_unit_test(a_callee_that_writes_nothing_keeps_loads_alive),
        cmocka_unit_test(a_callee_that_polls_may_see_memory_change),
        cmocka_unit_test(nothing_follows_a_call_that_cannot_return),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
