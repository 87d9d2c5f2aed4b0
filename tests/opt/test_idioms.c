/* Rotations, byte swaps, wide loads and stores, and division by constants. */
#include <stdbool.h>

#include "opt/trial.h"
#include "oracle/text.h"

/* %p is one of the first eight addresses of some data. */
#define WITH_POINTER                                                                               \
    "export data $d = { l 1311768467463790320, l -81985529216486896, l 77 }\n" FUNCTION            \
    " %o =l and %x, 7\n %p =l add $d, %o\n"

static void shifts_that_add_up_are_a_rotation(void **state)
{
    (void)state;
    try_il(FUNCTION " %a =w shl %w, 7\n %b =w shr %w, 25\n %c =w xor %a, %b\n"
                    " %n =w sub 64, %c\n %d =l shr %x, %c\n %e =l shl %x, %n\n %r =l or %d, %e\n"
                    " ret %r\n}");
    assert_occurs(2, "rotr");
    assert_occurs(0, "sh");

    /* With a count of 0, this sum is not a rotation. */
    try_il(FUNCTION " %n =w sub 64, %w\n %d =l shr %x, %w\n %e =l shl %x, %n\n %r =l add %d, %e\n"
                    " ret %r\n}");
    assert_occurs(0, "rotr");
}

static void a_word_rotates_in_a_long_too(void **state)
{
    (void)state;
    try_il(FUNCTION " %a =l shl %x, 7\n %b =l and %a, 4294967295\n %c =l extuw %w\n"
                    " %d =l shr %c, 25\n %r =l or %b, %d\n ret %r\n}");
    assert_occurs(1, "rotr");

    /* Neither keeps the high half out: one shifts it in, and the other shifts into it. */
    try_il(FUNCTION " %a =l shl %x, 7\n %b =l and %a, 4294967295\n %d =l shr %x, 25\n"
                    " %r =l or %b, %d\n ret %r\n}");
    assert_occurs(0, "rotr");
    try_il(FUNCTION " %a =l shl %x, 7\n %c =w shr %w, 25\n %d =l extuw %c\n"
                    " %r =l or %a, %d\n ret %r\n}");
    assert_occurs(0, "rotr");
}

static void a_product_rotates(void **state)
{
    (void)state;
    try_il(FUNCTION " %m =l mul %x, 1000003\n %a =l shl %m, 31\n %b =l shr %m, 33\n"
                    " %r =l or %a, %b\n ret %r\n}");
    assert_occurs(1, "rotr");
}

static void masks_and_shifts_are_a_byte_swap(void **state)
{
    (void)state;
    try_il(FUNCTION " %a =w shl %w, 24\n %b =w shl %w, 8\n %c =w and %b, 16711680\n"
                    " %d =w shr %w, 8\n %e =w and %d, 65280\n %f =w shr %w, 24\n"
                    " %g =w or %a, %c\n %h =w or %g, %e\n %i =w or %h, %f\n"
                    " %r =l extuw %i\n ret %r\n}");
    assert_occurs(1, "bswap");
    assert_occurs(0, " or ");
}

static void try_loads(unsigned size, bool big_endian, const char *between)
{
    Text il = {0};
    text_add(&il, "%s %%r0 =l copy 0\n", WITH_POINTER);
    for (unsigned i = 0; i < size; i++)
        text_add(&il,
                 " %%p%u =l add %%p, %u\n %%b%u =l loadub %%p%u\n %%s%u =l shl %%b%u, %u\n"
                 " %%r%u =l or %%r%u, %%s%u\n%s",
                 i, i, i, i, i, i, 8 * (big_endian ? size - 1 - i : i), i + 1, i, i, between);
    text_add(&il, " ret %%r%u\n}", size);
    try_il(text_string(&il));
    text_free(&il);
}

static void bytes_are_loaded_at_once(void **state)
{
    (void)state;
    for (unsigned size = 2; size <= 8; size *= 2) {
        for (unsigned big_endian = 0; big_endian < 2; big_endian++) {
            try_loads(size, big_endian, "");
            assert_occurs(1, "load");
            assert_occurs(big_endian, "bswap");
        }
    }
    try_loads(4, false, " storew 16843009, $d\n");
    assert_true(occurrences("load") > 1);
}

static void bytes_are_stored_at_once(void **state)
{
    (void)state;
    for (unsigned size = 4; size <= 8; size *= 2) {
        for (unsigned big_endian = 0; big_endian < 2; big_endian++) {
            Text il = {0};
            text_add(&il, "%s storel -1, $d\n %%q =l add $d, 8\n storel -1, %%q\n", WITH_POINTER);
            for (unsigned i = 0; i < size; i++)
                text_add(&il,
                         " %%p%u =l add %%p, %u\n %%b%u =l shr %%x, %u\n storeb %%b%u, %%p%u\n", i,
                         i, i, 8 * (big_endian ? size - 1 - i : i), i, i);
            text_append(&il, " %a =l loadl $d\n %b =l loadl %q\n %r =l sub %a, %b\n ret %r\n}");
            try_il(text_string(&il));
            text_free(&il);
            assert_occurs(0, "storeb");
            assert_occurs(big_endian, "bswap");
        }
    }
}

/* Divides the argument, and a multiple of the divisor that is near it, less 1. */
static void try_divisor(char type, long long divisor)
{
    static const char *const ops[] = {"div", "udiv", "rem", "urem"};
    Text il = {0};
    text_add(&il, "%s %%r0 =l copy 0\n", FUNCTION);
    for (unsigned i = 0; i < 2 * LENGTH(ops); i += 2) {
        text_add(&il, " %%q%u =%c %s %%x, %lld\n", i, type, ops[i / 2], divisor);
        text_add(&il, " %%m%u =%c mul %%q%u, %lld\n %%n%u =%c sub %%m%u, 1\n", i, type, i & 2,
                 divisor, i, type, i);
        text_add(&il, " %%q%u =%c %s %%n%u, %lld\n", i + 1, type, ops[i / 2], i, divisor);
    }
    for (unsigned i = 0; i < 2 * LENGTH(ops); i++)
        text_add(&il, " %%e%u =l %s %%q%u\n %%t%u =l mul %%r%u, 31\n %%r%u =l add %%t%u, %%e%u\n",
                 i, type == 'w' ? "extuw" : "copy", i, i, i, i + 1, i, i);
    text_append(&il, " ret %r8\n}");
    try_il(text_string(&il));
    text_free(&il);
    assert_occurs(0, "div");
    assert_occurs(0, "rem");
}

static void division_by_a_constant_is_exact(void **state)
{
    (void)state;
    static const long long words[] = {2,   3,     7,         10,        14, 16,
                                      641, 65521, INT32_MAX, INT32_MIN, -2, -7};
    static const long long longs[] = {1000000007, 10000000000000000, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < LENGTH(words); i++) {
        try_divisor('w', words[i]);
        try_divisor('l', words[i]);
    }
    for (size_t i = 0; i < LENGTH(longs); i++)
        try_divisor('l', longs[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shifts_that_add_up_are_a_rotation),
        cmocka_unit_test(a_word_rotates_in_a_long_too),
        cmocka_unit_test(a_product_rotates),
        cmocka_unit_test(masks_and_shifts_are_a_byte_swap),
        cmocka_unit_test(bytes_are_loaded_at_once),
        cmocka_unit_test(bytes_are_stored_at_once),
        cmocka_unit_test(division_by_a_constant_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
