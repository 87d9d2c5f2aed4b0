/* The order of instructions: under register pressure, and for processors that run them in order. */
#include <string.h>

#include "opt/trial.h"
#include "oracle/text.h"

/* Makes `count` terms by `operation`, and only after `between` adds them up. */
static void try_late_sum(const char *target, unsigned count, const char *operation,
                         const char *between)
{
    Text il = {0};
    text_add(&il, "%s", "export data $a = { l 3 }\n" FUNCTION " %s0 =l copy %x\n");
    for (unsigned i = 0; i < count; i++)
        text_add(&il, " %%k%u =l xor %%x, %u\n %%t%u =l %s %%x, %%k%u\n", i, 1000 + i, i, operation,
                 i);
    text_add(&il, "%s", between);
    for (unsigned i = 0; i < count; i++)
        text_add(&il, " %%s%u =l sub %%s%u, %%t%u\n", i + 1, i, i);
    text_add(&il, " ret %%s%u\n}", count);
    try_for(target, il.bytes);
    text_free(&il);
}

/* Whether all the terms are still made before the sum starts. */
static bool sum_is_late(const char *operation)
{
    return !strstr(strstr(optimised(), " sub "), operation);
}

static void terms_are_made_where_they_are_added(void **state)
{
    (void)state;
    try_late_sum("amd64_sysv", 24, "mul", " storel %x, $a\n");
    assert_occurs(24, " mul ");
    assert_false(sum_is_late(" mul "));
}

static void a_block_that_fits_the_registers_keeps_its_order(void **state)
{
    (void)state;
    try_late_sum("arm64", 24, "mul", "");
    assert_true(sum_is_late(" mul "));
}

static void what_may_trap_stays_put(void **state)
{
    (void)state;
    try_late_sum("amd64_sysv", 24, "udiv", " storel %x, $a\n");
    assert_true(sum_is_late(" udiv "));
}

/* A loop that multiplies the element at %p, and then loads at `offset` from it. */
#define TWO_CHAINS(offset)                                                                         \
    "export data $a = { l 3, l 5, z 320 }\n" FUNCTION " %n =l and %x, 15\n"                        \
    "@body\n %i =l phi @start 0, @body %j\n %o =l shl %i, 4\n %p =l add $a, %o\n"                  \
    " %u =l loadl %p\n %v =l mul %u, %x\n storew %v, %p\n %q =l add %p, " offset "\n"              \
    " %y =l loadsh %q\n %z =l mul %y, %x\n storeb %z, %q\n"                                        \
    " %j =l add %i, 1\n %go =w cultl %j, %n\n jnz %go, @body, @end\n@end\n ret %z\n}"

static bool second_load_is_early(void)
{
    return strstr(optimised(), "loadsh") < strstr(optimised(), "storew");
}

static void a_load_starts_while_a_product_is_awaited(void **state)
{
    (void)state;
    try_for("rv64", TWO_CHAINS("8"));
    assert_true(second_load_is_early());
    try_for("amd64_sysv", TWO_CHAINS("8"));
    assert_false(second_load_is_early());
}

static void a_load_waits_for_a_store_that_overlaps_it(void **state)
{
    (void)state;
    try_for("rv64", TWO_CHAINS("2"));
    assert_false(second_load_is_early());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_are_made_where_they_are_added),
        cmocka_unit_test(a_block_that_fits_the_registers_keeps_its_order),
        cmocka_unit_test(what_may_trap_stays_put),
        cmocka_unit_test(a_load_starts_while_a_product_is_awaited),
        cmocka_unit_test(a_load_waits_for_a_store_that_overlaps_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
