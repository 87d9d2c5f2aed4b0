/* Calls that compare memory or strings. */
#include <stdio.h>

#include "opt/trial.h"

/* $b is a copy of $a, in which the argument's low bits choose a byte to change, and how. */
#define START                                                                                      \
    "data $a = { b \"abcdefghijklmnopqrstuvwxyz01234\", b 0 }\ndata $b = { z 33 }\n" FUNCTION      \
    " blit $a, $b, 32\n %i =l and %x, 31\n %p =l add $b, %i\n %v =w shr %w, 5\n storeb %v, %p\n"

#define BRANCH " jnz %c, @differ, @same\n@differ\n storeb 1, $b\n ret 1\n@same\n ret %x\n}"

static void a_few_bytes_are_compared_without_a_call(void **state)
{
    (void)state;
    for (unsigned size = 1; size <= 17; size++) {
        char il[512];
        snprintf(il, sizeof il, "%s %%c =w call $memcmp(l $a, l $b, l %u)\n%s", START, size,
                 BRANCH);
        try_il(il);
        assert_occurs(size > 16, "$memcmp");
    }
}

static void an_order_needs_the_call(void **state)
{
    (void)state;
    try_il(START " %o =w call $memcmp(l $a, l $b, l 4)\n %c =w csltw %o, 0\n" BRANCH);
    assert_occurs_in("start", 1, "$memcmp");
    try_il(START " %c =w call $memcmp(l $a, l $b, l 4)\n jnz %c, @differ, @same\n"
                 "@differ\n %r =l csltw %c, 0\n ret %r\n@same\n ret %x\n}");
    assert_occurs(1, "$memcmp");
}

static void the_first_bytes_are_compared_before_the_call(void **state)
{
    (void)state;
    try_il(START " %c =w call $strcmp(l $a, l $b)\n" BRANCH);
    assert_occurs_in("start", 0, "$strcmp");
    assert_occurs(0, "phi");
    try_il(START " %o =w call $strncmp(l $a, l $b, l 3)\n %c =w ceqw %o, 0\n" BRANCH);
    assert_occurs_in("start", 0, "$strncmp");
}

static void nothing_is_read_if_the_size_may_be_0(void **state)
{
    (void)state;
    try_il(START " %c =w call $memcmp(l $a, l $b, l %i)\n" BRANCH);
    assert_occurs_in("start", 1, "$memcmp");
    try_il(START " %c =w call $strncmp(l $a, l $b, l 0)\n" BRANCH);
    assert_occurs_in("start", 1, "$strncmp");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_bytes_are_compared_without_a_call),
        cmocka_unit_test(an_order_needs_the_call),
        cmocka_unit_test(the_first_bytes_are_compared_before_the_call),
        cmocka_unit_test(nothing_is_read_if_the_size_may_be_0),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
