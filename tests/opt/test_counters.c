/* Counting a loop's passes, to fill memory and to drop counters. */
#include "opt/trial.h"
#include "oracle/text.h"

/* Runs `body` while `test` holds of %i, which goes from `start` by `step`. %n is below 16, and %p
 * and %q start in the middle of an array, whose checksum is returned with `result`. */
static void try_loop(const char *type, const char *start, int step, const char *test,
                     const char *body, const char *result)
{
    Text il = {0};
    text_append(&il, "export data $a = { z 512 }\n" FUNCTION
                     " call $memset(l $a, w 1, l 512)\n %n =l and %x, 15\n %p =l add $a, 224\n"
                     " %q =l add $a, 384\n %k =l copy 0\n@number\n %e =l add $a, %k\n"
                     " storeb %k, %e\n %k =l add %k, 3\n %m =w cultl %k, 512\n"
                     " jnz %m, @number, @ready\n@ready\n");
    text_add(&il, " %%i =%s copy %s\n@test\n %%c =w %s\n jnz %%c, @body, @sum\n@body\n%s", type,
             start, test, body);
    text_add(&il, " %%i =%s add %%i, %d\n jmp @test\n@sum\n %%r =l %s\n", type, step, result);
    text_append(&il, " %k =l copy 0\n@more\n %e =l add $a, %k\n %v =l loadl %e\n %r =l mul %r, 31\n"
                     " %r =l add %r, %v\n %k =l add %k, 8\n %m =w cultl %k, 512\n"
                     " jnz %m, @more, @end\n@end\n ret %r\n}");
    try_il(text_string(&il));
    text_free(&il);
}

static const struct {
    const char *type, *start;
    int step;
    const char *test;
} counted[] = {
    {"w", "0", 1, "csltw %i, %n"},  {"w", "3", 1, "cultw %i, %n"},  {"l", "-2", 1, "csgtl %n, %i"},
    {"w", "%n", -1, "csgtw %i, 2"}, {"w", "%n", -1, "csgew %i, 0"}, {"l", "%n", -1, "cnel %i, -1"},
    {"w", "%n", 1, "cslew %i, 12"},
};

static void a_loop_that_zeroes_becomes_a_call(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(counted); i++) {
        const char *body =
            i % 2 ? " storew 0, %p\n %p =l add %p, 4\n" : " %p =l sub %p, 1\n storeb %w, %p\n";
        try_loop(counted[i].type, counted[i].start, counted[i].step, counted[i].test, body,
                 "copy 0");
        assert_occurs(2, "$memset");
    }
}

static void other_stores_stay_in_their_loop(void **state)
{
    (void)state;
    try_loop("w", "0", 1, "csltw %i, %n", " storew 1, %p\n %p =l add %p, 4\n", "copy 0");
    assert_occurs(1, "$memset");
    try_loop("w", "0", 1, "csltw %i, %n", " storew 0, %p\n %p =l add %p, 8\n", "copy 0");
    assert_occurs(1, "$memset");
}

static void counters_keep_their_last_values(void **state)
{
    (void)state;
    try_loop("w", "0", 1, "csltw %i, %n", " storew 0, %p\n %p =l add %p, 4\n", "sub %p, $a");
    assert_occurs(2, "$memset");
    try_loop("w", "%n", -1, "csgtw %i, 2", " storeb 0, %p\n %p =l sub %p, 1\n", "extsw %i");
    assert_occurs(2, "$memset");
}

/* Copies elements of 12 bytes from `distance` bytes on. */
static void try_shift(size_t loop, int distance, int stride)
{
    Text body = {0};
    text_add(&body,
             " %%f =l add %%p, %d\n %%u =l loadl %%f\n storel %%u, %%p\n %%f =l add %%f, 8\n"
             " %%t =l add %%p, 8\n %%u =l loaduw %%f\n storew %%u, %%t\n %%p =l add %%p, %d\n",
             distance, stride);
    try_loop(counted[loop].type, counted[loop].start, counted[loop].step, counted[loop].test,
             text_string(&body), "sub %p, $a");
    text_free(&body);
}

static void a_loop_that_shifts_elements_becomes_a_call(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(counted); i++) {
        try_shift(i, i % 2 ? 12 : -24, i % 2 ? 12 : -12);
        assert_occurs(1, "$memmove");
    }
}

static void a_loop_that_repeats_or_skips_elements_stays(void **state)
{
    (void)state;
    static const int moves[][2] = {{-12, 12}, {12, -12}, {-4, -12}, {16, 16}};
    for (size_t i = 0; i < LENGTH(moves); i++) {
        try_shift(0, moves[i][0], moves[i][1]);
        assert_occurs(0, "$memmove");
    }
}

static void a_bound_that_the_header_computes_is_known(void **state)
{
    (void)state;
    try_loop("w", "0", 1, "extub %w\n %c =w csltw %i, %c", " storeb 0, %p\n %p =l add %p, 1\n",
             "copy 0");
    assert_occurs(2, "$memset");
}

static void a_module_without_a_c_library_gets_no_call(void **state)
{
    (void)state;
    try_il(
        "export data $a = { z 256 }\n" FUNCTION " %n =l and %x, 255\n@test\n jnz %n, @body, @end\n"
        "@body\n %n =l sub %n, 1\n %p =l add $a, %n\n storeb 0, %p\n jmp @test\n@end\n ret 0\n}");
    assert_occurs(0, "call");
}

static void pointers_and_a_counter_become_one_offset(void **state)
{
    (void)state;
    const char *body = " storeh %w, %p\n storew 7, %q\n %p =l add %p, 4\n %q =l add %q, 4\n";
    for (size_t i = 0; i < LENGTH(counted); i++) {
        try_loop(counted[i].type, counted[i].start, counted[i].step, counted[i].test, body,
                 "sub %p, $a");
        try_loop(counted[i].type, counted[i].start, counted[i].step, counted[i].test, body,
                 "extsw %i");
    }
    try_loop("w", "0", 1, "csltw %i, %n", body, "extsw %i");
    assert_occurs_in("body", 1, "phi");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_that_zeroes_becomes_a_call),
        cmocka_unit_test(other_stores_stay_in_their_loop),
        cmocka_unit_test(counters_keep_their_last_values),
        cmocka_unit_test(a_loop_that_shifts_elements_becomes_a_call),
        cmocka_unit_test(a_loop_that_repeats_or_skips_elements_stays),
        cmocka_unit_test(a_bound_that_the_header_computes_is_known),
        cmocka_unit_test(a_module_without_a_c_library_gets_no_call),
        cmocka_unit_test(pointers_and_a_counter_become_one_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
