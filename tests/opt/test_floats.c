/* Singles that were computed as doubles, or copied as integers. */
#include "opt/trial.h"

/* %d is a single of any size, as a double. */
#define WITH_SINGLE FUNCTION " %i =w and %w, -8388609\n %s =s cast %i\n %d =d exts %s\n"
#define RETURN_ROUNDED " %t =s truncd %e\n %b =w cast %t\n %r =l extuw %b\n ret %r\n}"

static void one_operation_on_singles_needs_no_double(void **state)
{
    (void)state;
    try_il(WITH_SINGLE " %e =d div %d, d_3\n" RETURN_ROUNDED);
    assert_occurs(0, "=d");
    try_il(WITH_SINGLE " %l =l cast %d\n %m =l and %l, 9223372036854775807\n %a =d cast %m\n"
                       " %e =d sub d_1.5, %a\n" RETURN_ROUNDED);
    assert_occurs(0, "=d");
    try_il(WITH_SINGLE
           " %l =l cast %d\n %m =l and %l, 9223372036854775807\n %e =d cast %m\n" RETURN_ROUNDED);
    assert_occurs(0, "=d");
    try_il(WITH_SINGLE " %r =l cltd %d, d_0.25\n ret %r\n}");
    assert_occurs(0, "=d");
}

static void what_a_single_cannot_hold_stays_double(void **state)
{
    (void)state;
    try_il(WITH_SINGLE " %e =d mul %d, d_0.1\n" RETURN_ROUNDED);
    assert_occurs(1, "=d mul");
    try_il(WITH_SINGLE " %e =d mul %d, d_340282366920938463463374607431768211456\n" RETURN_ROUNDED);
    assert_occurs(1, "=d mul");
    try_il(WITH_SINGLE " %m =d mul %d, d_3\n %e =d add %m, d_1\n" RETURN_ROUNDED);
    assert_occurs(1, "=d add");
}

static void the_halves_of_a_long_are_loaded_as_singles(void **state)
{
    (void)state;
    try_il("export data $d = { s s_1 s_2 s_4 }\n" FUNCTION
           " %o =l and %x, 4\n %p =l add $d, %o\n %l =l loadl %p\n %h =l shr %l, 32\n"
           " %u =s cast %l\n %v =s cast %h\n %s =s sub %u, %v\n %r =l stosi %s\n ret %r\n}");
    assert_occurs(2, "=s load");
    assert_occurs(0, "cast");
}

static void a_number_is_added_rather_than_subtracted(void **state)
{
    (void)state;
    try_il(WITH_SINGLE " %e =d sub %d, d_0.1\n" RETURN_ROUNDED);
    assert_occurs(1, "d_-0.1");
    /* Minus zero stays itself only if minus zero is added. */
    try_il(FUNCTION
           " %i =l shl %x, 63\n %d =d cast %i\n %e =d sub %d, d_0\n %r =l cast %e\n ret %r\n}");
    assert_occurs(0, "sub");
    try_il(WITH_SINGLE
           " %nan =s cast 2143289344\n %e =s sub %s, %nan\n %r =l cuos %e, %e\n ret %r\n}");
    assert_occurs(1, "sub");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_operation_on_singles_needs_no_double),
        cmocka_unit_test(what_a_single_cannot_hold_stays_double),
        cmocka_unit_test(a_number_is_added_rather_than_subtracted),
        cmocka_unit_test(the_halves_of_a_long_are_loaded_as_singles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
