/* Loops that get a twin for when their indices do not wrap. */
#include "opt/trial.h"
#include "oracle/text.h"

/* Hashes three indices as they are extended. The counter starts at %w, which the trials put near
 * each end of a word. */
static void try_indices(const char *test, int step, const char *extension, const char *index)
{
    Text il = {0};
    text_add(&il, "%s", FUNCTION " %h =l shr %x, 32\n %c =w mul %h, 1021\n %r =w and %w, 15\n");
    text_add(&il, " %%d =w mul %%r, %d\n %%n =w add %%w, %%d\n", step);
    text_add(&il, "%s",
             "@body\n %i =w phi @start %w, @body %j\n %s =l phi @start 0, @body %s3\n"
             " %p =w phi @start %c, @body %q\n %q =w add %p, %w\n %b =w add %i, %c\n");
    text_add(&il, " %%a =w %s\n %%e =l %s %%a\n %%f =l %s %%b\n", index, extension, extension);
    text_add(&il, " %%o =w sub %%i, %%w\n %%g =l %s %%o\n", extension);
    text_add(&il, "%s",
             " %s1 =l mul %s, 31\n %s2 =l xor %s1, %e\n %s4 =l sub %s2, %f\n %s3 =l xor %s4, %g\n");
    text_add(&il, " %%j =w add %%i, %d\n %%go =w %s %%j, %%n\n", step, test);
    text_add(&il, "%s", " jnz %go, @body, @end\n@end\n ret %s3\n}");
    try_il(il.bytes);
    text_free(&il);
}

static void indices_keep_their_values_whether_or_not_they_wrap(void **state)
{
    (void)state;
    static const struct {
        const char *test;
        int step;
    } endings[] = {{"csltw", 2}, {"cultw", 3}, {"csgtw", -2}, {"cugtw", -4}};
    static const char *const indices[] = {"add %i, 5", "mul %i, %w", "sub %c, %p", "shl %b, 3"};
    for (size_t i = 0; i < LENGTH(endings); i++) {
        try_indices(endings[i].test, endings[i].step, "extsw", indices[i]);
        assert_occurs(3, "jnz");
        try_indices(endings[i].test, endings[i].step, "extuw", indices[LENGTH(indices) - 1 - i]);
        assert_occurs(3, "jnz");
    }
}

static void the_twin_extends_nothing(void **state)
{
    (void)state;
    try_il("export data $a = { l 3, l 5, l 7, l 9, z 480 }\n" FUNCTION
           " %n =w rem %w, 8\n %m =w and %w, 3\n"
           "@body\n %i =w phi @start 0, @body %j\n %s =l phi @start 0, @body %t\n"
           " %u =w add %i, %m\n %e =l extsw %u\n %o =l shl %e, 3\n %p =l add $a, %o\n"
           " %v =w mul %i, %m\n %f =l extsw %v\n %r =l shl %f, 3\n %q =l add $a, %r\n"
           " %y =l loadl %p\n %z =l loadl %q\n %k =l mul %y, %z\n %t =l add %s, %k\n"
           " %j =w add %i, 1\n %go =w cslew %j, %n\n jnz %go, @body, @end\n@end\n ret %t\n}");
    assert_occurs(4, "loadl");
    assert_occurs_in("body", 2, "loadl");
    assert_occurs_in("body", 0, "ext");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indices_keep_their_values_whether_or_not_they_wrap),
        cmocka_unit_test(the_twin_extends_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
