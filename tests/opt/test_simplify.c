/* Folding, value numbering, decided branches, redundant loads, dead stores and constant data. */
#include "opt/trial.h"
#include "oracle/text.h"

#define GLOBALS "export data $a = { l 1, l 2 }\nexport data $b = { l 3 }\n"
/* A pointer %p to one of them, of which nothing is known. */
#define POINTER                                                                                    \
    " %odd =w and %w, 1\n jnz %odd, @odd, @any\n@odd\n@any\n %p =l phi @start $a, @odd $b\n"

static void address_arithmetic_becomes_an_offset(void **state)
{
    (void)state;
    try_il(GLOBALS FUNCTION POINTER " %i =l extsw 3\n %o =l mul %i, 2\n %q =l add %p, %o\n"
                                    " %s =l sub %q, 2\n %r =l loaduw %s\n ret %r\n}");
    assert_occurs(0, "add");
    assert_occurs(1, "+4");
}

static void needless_extensions_and_comparisons_go(void **state)
{
    (void)state;
    try_il(GLOBALS FUNCTION POINTER " %a =w loadub %p\n %b =w extub %a\n %c =l extsw %b\n"
                                    " %d =w csltl %c, %x\n %e =w ceqw %d, 0\n %f =w cnew %e, 0\n"
                                    " %r =l extsw %f\n ret %r\n}");
    assert_occurs(0, "ext");
    assert_occurs(1, "csgel");
    assert_occurs(0, "ceq");
}

#define EXTENDED_SUM(word, number, extension)                                                      \
    FUNCTION " %a =w " word "\n %b =w add %a, " number "\n %r =l " extension " %b\n ret %r\n}"

static void a_sum_that_cannot_wrap_is_made_after_its_extension(void **state)
{
    (void)state;
    static const char *const fitting[] = {
        EXTENDED_SUM("sar %w, 1", "1073741824", "extsw"),
        EXTENDED_SUM("sar %w, 1", "-1073741824", "extsw"),
        EXTENDED_SUM("and %w, 255", "-1", "extsw"),
        EXTENDED_SUM("and %w, 255", "2147483647", "extuw"),
    };
    static const char *const wrapping[] = {
        EXTENDED_SUM("sar %w, 1", "1073741825", "extsw"),
        EXTENDED_SUM("sar %w, 1", "-1073741825", "extsw"),
        EXTENDED_SUM("sar %w, 1", "1", "extuw"),
        EXTENDED_SUM("and %w, 255", "-1", "extuw"),
        EXTENDED_SUM("and %w, 255", "2147483393", "extsw"),
    };
    for (size_t i = 0; i < LENGTH(fitting); i++) {
        try_il(fitting[i]);
        assert_occurs(1, "=l add");
    }
    for (size_t i = 0; i < LENGTH(wrapping); i++) {
        try_il(wrapping[i]);
        assert_occurs(1, "=w add");
    }
}

#define GUARDED_DIVISION(test, divisor)                                                            \
    FUNCTION " %c =w " test "\n jnz %c, @yes, @no\n@yes\n %q =w div %w, " divisor "\n"             \
             " %r =l extsw %q\n ret %r\n@no\n call $abort()\n ret 0\n}"

static void a_division_loses_a_sign_that_cannot_matter(void **state)
{
    (void)state;
    phial_options options = {.disable = "divide"};
    optimise_with(options, GUARDED_DIVISION("csgtw %w, -1", "10"));
    assert_occurs(1, "udiv");
    optimise_with(options, GUARDED_DIVISION("csgtw %w, -2", "10"));
    assert_occurs(0, "udiv");
    optimise_with(options, GUARDED_DIVISION("csgtw %w, 0", "-10"));
    assert_occurs(0, "udiv");
    try_il(FUNCTION " %m =l rem %x, 8\n %r =l ceql %m, 0\n ret %r\n}");
    assert_occurs(0, "sar");
    try_il(FUNCTION " %m =w rem %w, 4\n jnz %m, @yes, @no\n@yes\n ret %x\n@no\n ret 3\n}");
    assert_occurs(0, "sar");
    try_il(FUNCTION " %m =w rem %w, 4\n %r =l ceqw %m, 1\n ret %r\n}");
    assert_occurs(1, "sar");
}

static void floats_are_not_rearranged(void **state)
{
    (void)state;
    try_il(FUNCTION " %a =d sltof %x\n %b =d add %a, d_0\n %c =d mul %b, d_1\n %d =d div %c, d_3\n"
                    " %e =d div %d, d_4\n %r =l cast %e\n ret %r\n}");
    assert_occurs(1, "add");
    assert_occurs(2, "mul");
    assert_occurs(1, "div");
}

static void a_repeated_value_is_computed_once(void **state)
{
    (void)state;
    try_il(FUNCTION " %y =l shr %x, 3\n %a =l mul %x, %y\n jnz %w, @more, @end\n"
                    "@more\n %b =l mul %y, %x\n %r =l xor %a, %b\n ret %r\n@end\n ret %a\n}");
    assert_occurs(1, "mul");
    assert_occurs(0, "xor");
}

static void a_dead_cycle_goes(void **state)
{
    (void)state;
    try_il(FUNCTION
           "@loop\n %n =l phi @start %x, @loop %m\n %dead =l phi @start 1, @loop %next\n"
           " %next =l mul %dead, %n\n %m =l shr %n, 7\n jnz %m, @loop, @end\n@end\n ret %m\n}");
    assert_occurs(0, "mul");
}

static void a_dominating_branch_decides(void **state)
{
    (void)state;
    try_il(GLOBALS FUNCTION " %c =w cultl %x, 10\n jnz %c, @small, @end\n"
                            "@small\n storel %x, $a\n %d =w csgtl %x, 20\n jnz %d, @never, @end\n"
                            "@never\n storel 99, $b\n@end\n ret %x\n}");
    assert_occurs(0, "$b");
}

static void loads_pass_stores_to_other_places(void **state)
{
    (void)state;
    try_il(GLOBALS FUNCTION " %first =l loadl $a\n %high =l add $a, 8\n jnz %w, @yes, @no\n"
                            "@yes\n storel %x, %high\n jmp @join\n@no\n storel 4, $b\n"
                            "@join\n %second =l loadl $a\n %r =l mul %first, %second\n ret %r\n}");
    assert_occurs(1, "load");
}

static void loads_stop_at_a_store_that_may_overlap(void **state)
{
    (void)state;
    try_il(GLOBALS FUNCTION POINTER " storel 5, $a\n storeb %w, %p\n %r =l loadl $a\n ret %r\n}");
    assert_occurs(1, "load");
}

static void a_distance_within_one_object_may_index_another(void **state)
{
    (void)state;
    try_il(GLOBALS FUNCTION " %s =l alloc8 16\n %end =l add %s, 16\n %mid =l add %s, 15\n" POINTER
                            " jnz %w, @empty, @join\n@empty\n"
                            "@join\n %at =l phi @any %mid, @empty %end\n %n =l sub %end, %at\n"
                            " %to =l add %p, %n\n storeb 9, %to\n %r =l loadl $a\n ret %r\n}");
    assert_occurs(1, "store");
}

static void a_stored_value_is_forwarded_and_extended(void **state)
{
    (void)state;
    try_il(GLOBALS FUNCTION POINTER " storel %x, %p\n %r =l loadsh %p\n ret %r\n}");
    assert_occurs(0, "load");
}

static void a_single_is_forwarded_from_half_a_long(void **state)
{
    (void)state;
    try_il(GLOBALS FUNCTION " %l =l and %x, 255\n storel %l, $a\n %s =s loads $a\n %t =s neg %s\n "
                            "%b =w cast %t\n %r =l extuw %b\n ret %r\n}");
    assert_occurs(0, "load");
}

static void an_absolute_value_needs_no_call(void **state)
{
    (void)state;
    try_il(FUNCTION " %y =l sar %x, 1\n %r =l call $llabs(l %y)\n ret %r\n}");
    assert_occurs(0, "call");
}

static void a_quotient_and_a_remainder_share_their_division(void **state)
{
    (void)state;
    try_il(FUNCTION " %a =l rem %x, 7\n %b =l div %x, 7\n %c =l udiv %x, 100\n %d =l urem %x, 100\n"
                    " %e =l xor %a, %b\n %g =l xor %c, %d\n %r =l add %e, %g\n ret %r\n}");
    assert_occurs(2, "mulh");
}

static void a_polled_flag_is_loaded_on_every_turn(void **state)
{
    (void)state;
    try_il("data $flag = { w 0 }\n" FUNCTION " storew 1, $flag\n"
           "@poll\n %set =w loadw $flag\n jnz %set, @end, @poll\n@end\n ret 0\n}");
    assert_true(occurrences_in("poll", "load") > 0);
}

static void overwritten_and_unread_stores_go(void **state)
{
    (void)state;
    try_il(FUNCTION " %s =l alloc8 64\n %i =l and %x, 56\n %e =l add %s, %i\n"
                    " storel %x, %e\n ret 0\n}");
    assert_occurs(0, "store");
    assert_occurs(0, "alloc");
    try_il(FUNCTION " %s =l alloc8 64\n %i =l and %x, 56\n %e =l add %s, %i\n storew 1, %e\n"
                    " storel %x, %e\n %b =l add %e, 1\n %r =l loadub %b\n ret %r\n}");
    assert_occurs(1, "store");
}

static void repeated_stores_through_a_pointer_stay(void **state)
{
    (void)state;
    try_il(GLOBALS FUNCTION POINTER " storel 1, %p\n storel %x, %p\n ret 0\n}");
    assert_occurs(2, "store");
    try_il(GLOBALS FUNCTION POINTER " storel %x, %p\n %v =l loadl %p\n %u =l and %v, 7\n"
                                    " storel %u, %p\n ret 0\n}");
    assert_occurs(1, "store");
}

static void data_that_nothing_writes_is_constant(void **state)
{
    (void)state;
    try_il("data $t = { b \"ab\", h -2, z 2, h 7 }\n" FUNCTION
           " %p =l add $t, 1\n %r =l loadsw %p\n ret %r\n}");
    assert_occurs(0, "load");
}

static void data_whose_address_is_known_elsewhere_is_not(void **state)
{
    (void)state;
    try_il("data $t = { l 1 }\ndata $u = { l 2 }\nexport data $to = { l $t, l 0 }\n"
           "export function $g() {\n@start\n %p =l add $u, 0\n storel %p, $to\n ret\n}\n" FUNCTION
           " %a =l loadl $t\n %b =l loadl $u\n %r =l add %a, %b\n ret %r\n}");
    assert_occurs(2, "load");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(address_arithmetic_becomes_an_offset),
        cmocka_unit_test(needless_extensions_and_comparisons_go),
        cmocka_unit_test(a_sum_that_cannot_wrap_is_made_after_its_extension),
        cmocka_unit_test(a_division_loses_a_sign_that_cannot_matter),
        cmocka_unit_test(floats_are_not_rearranged),
        cmocka_unit_test(a_repeated_value_is_computed_once),
        cmocka_unit_test(a_dead_cycle_goes),
        cmocka_unit_test(a_dominating_branch_decides),
        cmocka_unit_test(loads_pass_stores_to_other_places),
        cmocka_unit_test(loads_stop_at_a_store_that_may_overlap),
        cmocka_unit_test(a_distance_within_one_object_may_index_another),
        cmocka_unit_test(a_stored_value_is_forwarded_and_extended),
        cmocka_unit_test(a_single_is_forwarded_from_half_a_long),
        cmocka_unit_test(an_absolute_value_needs_no_call),
        cmocka_unit_test(a_quotient_and_a_remainder_share_their_division),
        cmocka_unit_test(a_polled_flag_is_loaded_on_every_turn),
        cmocka_unit_test(overwritten_and_unread_stores_go),
        cmocka_unit_test(repeated_stores_through_a_pointer_stay),
        cmocka_unit_test(data_that_nothing_writes_is_constant),
        cmocka_unit_test(data_whose_address_is_known_elsewhere_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
