/* What the optimiser makes of stated switches, weights, several results and tail calls. */
#include <stdlib.h>
#include <string.h>

#include "opt/trial.h"

#define ARMS "@a\n ret 5\n@b\n ret %x\n@c\n ret 77\n@d\n ret -9\n@no\n ret 0\n}\n"

static void a_full_table_has_no_range_check(void **state)
{
    (void)state;
    try_il(FUNCTION " %i =w and %w, 7\n switchw %i, @no, 0 @a, 1 @b, 2 @c, 3 @d, 7 @a\n" ARMS);
    assert_occurs(1, "switch");
    assert_occurs(0, "jnz");
}

static void negative_cases_share_a_table(void **state)
{
    (void)state;
    try_il(FUNCTION " switchl %x, @no, -2 @a, -1 @b, 0 @c, 2 @d\n" ARMS);
    assert_occurs(1, "switch");
    assert_occurs(1, "jnz");
}

static void a_small_set_is_a_bit_test(void **state)
{
    (void)state;
    try_il(FUNCTION " switchw %w, @no, 9 @b, 13 @b, 32 @b, 44 @b\n" ARMS);
    assert_occurs(0, "switch");
    assert_occurs(1, "shr");
}

static void a_heavy_case_is_tested_first(void **state)
{
    (void)state;
    try_il(FUNCTION " switchw %w, @no, 10 @a, 11 @b weight 90, 12 @c, 13 @d\n" ARMS);
    assert_occurs_in("start", 1, "ceqw");
    assert_occurs_in("start", 1, ", 11");
    assert_occurs(1, "switch");
}

#define CHOICE(weight)                                                                             \
    FUNCTION " %c =w csltl %x, 9\n jnz %c, @yes" weight ", @end\n@yes\n %y =l xor %x, 5\n"         \
             "@end\n %r =l phi @start %x, @yes %y\n ret %r\n}\n"

static void a_lopsided_branch_is_no_selection(void **state)
{
    (void)state;
    try_il(CHOICE(" weight 3"));
    assert_occurs(1, "select");
    try_il(CHOICE(" weight 100"));
    assert_occurs(0, "select");
}

static void weights_outlast_a_loop_s_rotation(void **state)
{
    (void)state;
    try_il(FUNCTION
           " %i =l copy 0\n@test\n %more =w csltl %i, 500\n jnz %more, @body weight 77, @end\n"
           "@body\n %x =l mul %x, %x\n %x =l add %x, %i\n %i =l add %i, 1\n jmp @test\n"
           "@end\n ret %x\n}\n");
    assert_occurs(1, "weight 77");
}

static void several_results_dissolve_when_inlined(void **state)
{
    (void)state;
    try_il("function (l, l, l, l, l, l, l, l) $many(l %x) {\n@start\n ret 1, 2, 3, 4, 5, 6, 7, "
           "%x\n}\n" FUNCTION
           " %a, %b, %c, %d, %e, %f, %g, %h =(l, l, l, l, l, l, l, l) call $many(l %x)\n"
           " %r =l add %g, %h\n ret %r\n}\n");
    assert_occurs(0, "call");
    assert_occurs(0, "load");
}

#define PASS_ON "function l $pass(l %x) {\n@start\n tail $outside(l %x)\n}\n"

static void a_tail_call_is_inlined_only_where_a_frame_stays_anyway(void **state)
{
    (void)state;
    optimise_with((phial_options){0}, PASS_ON FUNCTION " %r =l call $pass(l %x)\n ret %r\n}\n");
    assert_occurs(1, "$outside");
    assert_occurs(0, "# tail");
    optimise_with((phial_options){0}, PASS_ON FUNCTION " tail $pass(l %x)\n}\n");
    assert_occurs(1, "# tail");
}

#define SUM(linkage, more)                                                                         \
    linkage                                                                                        \
        " function l $sum(l %n, l %sum, l %step) {\n@start\n jnz %n, @more, @end\n@more\n" more    \
        " %sum =l add %sum, %step\n %n =l sub %n, 1\n tail $sum(l %n, l %step, l %sum)\n"          \
        "@end\n ret %sum\n}\n" FUNCTION " %n =l and %x, 31\n tail $sum(l %n, l %x, l 1)\n}\n"

static void a_tail_call_of_itself_is_a_loop(void **state)
{
    (void)state;
    try_il(SUM("", ""));
    assert_int_equal(occurrences_anywhere("# tail"), 0);
    try_il(SUM("", " %p =l alloc8 %n\n storeb 0, %p\n"));
    assert_int_equal(occurrences_anywhere("# tail"), 2);
    optimise_with((phial_options){0}, SUM("export", ""));
    assert_int_equal(occurrences_anywhere("# tail"), 2);
}

static bool append(void *user, const void *bytes, size_t size)
{
    strncat(user, bytes, size);
    return true;
}

/* Whether the code of @yes comes before that of @no. */
static bool lays_out_yes_first(const char *il)
{
    char assembly[4096] = "";
    phial_context *context = phial_new(NULL);
    assert_int_equal(phial_compile(context, &(phial_source){"a", il, strlen(il)}, 1, NULL,
                                   PHIAL_ASSEMBLY, &(phial_writer){append, assembly}),
                     PHIAL_OK);
    phial_free(context);
    return strstr(assembly, "on_yes") < strstr(assembly, "on_no");
}

#define CALLS "@yes\n call $on_yes()\n ret 1\n@no\n call $on_no()\n ret 2\n}\n"

static void the_heavier_way_falls_through(void **state)
{
    (void)state;
    assert_true(lays_out_yes_first(FUNCTION " jnz %w, @yes weight 9, @no\n" CALLS));
    assert_false(lays_out_yes_first(FUNCTION " jnz %w, @yes, @no weight 9\n" CALLS));
    assert_true(lays_out_yes_first(FUNCTION " switchw %w, @no weight 0, 4 @yes\n" CALLS));
    assert_false(lays_out_yes_first(FUNCTION " switchw %w, @no, 4 @yes weight 0\n" CALLS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_table_has_no_range_check),
        cmocka_unit_test(negative_cases_share_a_table),
        cmocka_unit_test(a_small_set_is_a_bit_test),
        cmocka_unit_test(a_heavy_case_is_tested_first),
        cmocka_unit_test(a_lopsided_branch_is_no_selection),
        cmocka_unit_test(weights_outlast_a_loop_s_rotation),
        cmocka_unit_test(several_results_dissolve_when_inlined),
        cmocka_unit_test(a_tail_call_is_inlined_only_where_a_frame_stays_anyway),
        cmocka_unit_test(a_tail_call_of_itself_is_a_loop),
        cmocka_unit_test(the_heavier_way_falls_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
