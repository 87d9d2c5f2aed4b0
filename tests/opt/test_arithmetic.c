/* Folding the arithmetic that QBE lacks, and using promises not to wrap. */
#include <inttypes.h>
#include <string.h>

#include "opt/trial.h"
#include "oracle/oracle.h"

#define DATA "export data $a = { l 3, l 5, l 7, z 2000 }\n"

/* Mixes in what `name` makes of each operand, or of each pair. */
static void add_results(Text *il, const char *name, char type, const char *const *operands,
                        size_t count)
{
    bool is_unary = name[0] == '1', is_float = type == 's' || type == 'd';
    for (size_t i = 0; i < count * (is_unary ? 1 : count); i++) {
        const char *prefix = type == 's' ? "s_" : type == 'd' ? "d_" : "";
        text_add(il, "%%v%c =%c %s %s%s", type, type, name + is_unary, prefix, operands[i % count]);
        if (!is_unary)
            text_add(il, ", %s%s", prefix, operands[i / count]);
        if (is_float)
            text_add(il, "\n%%v%c =%c cast %%v%c", "wl"[type == 'd'], "wl"[type == 'd'], type);
        if (type == 'w' || type == 's')
            text_add(il, "\n%%vl =l extuw %%vw");
        text_add(il, "\n%%h =l xor %%h, %%vl\n%%h =l mul %%h, 6364136223846793005\n"
                     "%%h =l rotr %%h, 7\n");
    }
}

/* A name that starts with 1 takes one operand. All must fold to what the interpreter gives. */
static void assert_folds(const char *const *names, const char *types, const char *const *operands,
                         size_t count)
{
    for (; *names; names++) {
        Text il = {0}, folded = {0};
        text_append(&il, FUNCTION "%h =l copy 1\n");
        for (const char *type = types; *type; type++)
            add_results(&il, *names, *type, operands, count);
        text_add(&il, "ret %%h\n}");
        Outcome outcome;
        assert_true(oracle_interpret(il.bytes, "$f", 0, &outcome));
        text_add(&folded, "ret %" PRId64, (int64_t)outcome.result);
        optimise_with((phial_options){0}, il.bytes);
        if (!strstr(optimised(), folded.bytes))
            fail_msg("%s should end in %s, but is\n%s", *names, folded.bytes, optimised());
        text_free(&il);
        text_free(&folded);
    }
}

static void constants_fold_as_they_run(void **state)
{
    (void)state;
    static const char *const on_integers[] = {
        "saddow", "saddol", "uaddow", "uaddol", "ssubow",  "ssubol", "usubow", "usubol", "smulow",
        "smulol", "umulow", "umulol", "mulh",   "umulh",   "rotl",   "rotr",   "min",    "max",
        "umin",   "umax",   "1clz",   "1ctz",   "1popcnt", "1bswap", "1abs",   NULL};
    static const char *const integers[] = {"0",
                                           "1",
                                           "-1",
                                           "2",
                                           "2147483647",
                                           "2147483648",
                                           "4294967296",
                                           "9223372036854775807",
                                           "9223372036854775808",
                                           "81985529216486895"};
    static const char *const on_floats[] = {"min",   "max",    "copysign", "1abs", "1floor",
                                            "1ceil", "1trunc", "1nearest", NULL};
    static const char *const floats[] = {"0",
                                         "-0",
                                         "0.5",
                                         "-0.5",
                                         "1.5",
                                         "-1.5",
                                         "2.5",
                                         "-2.7",
                                         "0.49999999999999994",
                                         "8388607.5",
                                         "-4503599627370495.5",
                                         "1e30",
                                         "-inf"};
    static const char *const squares[] = {"-0",
                                          "1",
                                          "2",
                                          "3",
                                          "0.1",
                                          "6.25",
                                          "3.9999999999999996",
                                          "1.0000000000000002",
                                          "3e-42",
                                          "0x1p-1074",
                                          "0x3p-1074",
                                          "0x1p-1022",
                                          "1.7976931348623157e308",
                                          "inf"};
    assert_folds(on_integers, "wl", integers, LENGTH(integers));
    assert_folds(on_floats, "sd", floats, LENGTH(floats));
    assert_folds((const char *const[]){"1sqrt", NULL}, "sd", squares, LENGTH(squares));
}

static void known_bits_settle_tests_and_extremes(void **state)
{
    (void)state;
    try_il(FUNCTION "%a =l extuh %x\n%n =l popcnt %x\n%c =l smulol %a, %n\n%m =l umin %x, 9\n"
                    "%d =l uaddol %m, %a\n%k =l min %n, 200\n%k =l abs %k\n%r =l add %c, %d\n"
                    "%r =l add %r, %k\nret %r\n}");
    assert_occurs(2, " =l "); /* with the parameter */
    assert_occurs(1, "popcnt");
}

static void a_test_shares_its_arithmetic_and_cancels_its_promise(void **state)
{
    (void)state;
    try_il(FUNCTION "%s =w nsw add %w, 100\n%u =w xor %w, 1\n%c =w saddow %w, 100\n"
                    "%r =w select %c, %u, %s\n%l =l extsw %r\nret %l\n}");
    assert_occurs(1, " add ");
    assert_occurs(0, "nsw");
}

static void a_selection_of_constants_is_tested_by_its_condition(void **state)
{
    (void)state;
    static const char *const tests[] = {"ceql", "cnel", "ceqw", "cnew"};
    static const char *const constants[] = {"2", "1", "3", "4294967298"};
    for (unsigned i = 0; i < 4 * 4 * 4 * 2; i++) {
        Text il = {0};
        text_append(&il, FUNCTION "%c =w csltl %x, 3\n");
        text_add(&il, "%%v =l select %s, 2, %s\n%%r =l %s %%v, %s\nret %%r\n}",
                 i / 64 ? "%w" : "%c", constants[i % 4], tests[i / 4 % 4], constants[i / 16 % 4]);
        try_il(il.bytes);
        assert_occurs(0, "select");
        text_free(&il);
    }
}

static void the_line_before_a_test_may_reassign_a_temporary(void **state)
{
    (void)state;
    check_results(FUNCTION "%x =l add %x, 3\n%r =l saddol %x, 3\nret %r\n}");
    check_results(FUNCTION "%v =w copy 0\n%v =l add %x, 3\n%r =l saddol %x, 3\nret %r\n}");
}

static void sums_that_are_joined_keep_what_both_promise(void **state)
{
    (void)state;
    try_il(FUNCTION "%a =l nsw nuw add %x, 1\n%b =l nsw add %a, 2\nret %b\n}");
    assert_occurs(1, "=l nsw add");
    try_il(FUNCTION "%a =w nsw add %w, 2147483647\n%b =w nsw add %a, 2\n%r =l extsw %b\nret %r\n}");
    assert_occurs(0, "nsw");
    try_il(FUNCTION "%a =l nsw add %x, 1\n%b =w nsw add %a, 2\n%r =l extsw %b\nret %r\n}");
    assert_occurs(0, "nsw");
}

static void a_promise_decides_comparisons_in_its_own_order(void **state)
{
    (void)state;
    try_il(FUNCTION "%a =w nsw add %w, 1\n%r =l csgtw %a, %w\nret %r\n}");
    assert_occurs(1, "ret 1");
    try_il(FUNCTION "%a =w nuw add %w, 1\n%r =l csgtw %a, %w\nret %r\n}");
    assert_occurs(1, "csgtw");
}

/* The counter runs from 0 until it equals %n, or while it is at most that. */
#define LOOP(test, step, body)                                                                     \
    DATA FUNCTION                                                                                  \
        "%n =w extsb %w\n%c =w csltw %n, 0\njnz %c, @none, @first\n@none\nret 0\n@first\n"         \
        "@head\n%i =w phi @first 0, @body %next\n%sum =l phi @first 0, @body %more\n"              \
        "%p =l phi @first $a, @body %q\n%go =w " test " %i, %n\njnz %go, @body, @end\n"            \
        "@body\n" body "%more =l add %sum, %t\n%q =l add %p, 8\n"                                  \
        "%next =w " step " %i, 1\njmp @head\n@end\nret %sum\n}"
#define INDEX(add, extend)                                                                         \
    "%k =w " add " %i, 2\n%o =l " extend " %k\n%o =l mul %o, 8\n%o =l add $a, %o\n%t =l load %o\n"

static void a_counter_that_cannot_wrap_is_widened(void **state)
{
    (void)state;
    try_il(LOOP("cnew", "add", INDEX("add", "extsw")));
    assert_occurs_in("body", 1, "ext");
    try_il(LOOP("cnew", "nsw add", INDEX("nsw add", "extsw")));
    assert_occurs_in("body", 0, "ext");
    try_il(LOOP("cnew", "nuw add", INDEX("nuw add", "extuw")));
    assert_occurs_in("body", 0, "ext");
    try_il(LOOP("cnew", "nuw add", INDEX("nuw add", "extsw")));
    assert_occurs_in("body", 1, "ext");
}

#define ROW_AND_COLUMN(modifier)                                                                   \
    "%m =w and %n, 1\n%k =w " modifier " mul %i, %m\n%k =w " modifier " sub %k, %n\n"              \
    "%o =l extsw %k\n%o =l mul %o, 4\n%o =l add $a, %o\n%o =l add %o, 512\n%t =l loadsw %o\n"

static void so_is_an_index_that_is_made_from_it(void **state)
{
    (void)state;
    try_il(LOOP("csltw", "add", ROW_AND_COLUMN("")));
    assert_occurs_in("body", 1, "ext");
    try_il(LOOP("csltw", "add", ROW_AND_COLUMN("nsw")));
    assert_occurs_in("body", 0, "ext");
}

static void a_loop_up_to_its_bound_is_counted(void **state)
{
    (void)state;
    try_il(LOOP("cslew", "add", "%t =l load %p\n"));
    assert_occurs_in("body", 1, "=w phi");
    try_il(LOOP("cslew", "nsw add", "%t =l load %p\n"));
    assert_occurs_in("body", 0, "=w phi");
}

static void a_rising_counter_is_not_negative(void **state)
{
    (void)state;
    try_il(LOOP("cnew", "nsw add", "%h =w div %i, 4\n%t =l extsw %h\n"));
    assert_occurs(0, "sar");
    assert_occurs(1, "shr");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_fold_as_they_run),
        cmocka_unit_test(known_bits_settle_tests_and_extremes),
        cmocka_unit_test(a_test_shares_its_arithmetic_and_cancels_its_promise),
        cmocka_unit_test(a_selection_of_constants_is_tested_by_its_condition),
        cmocka_unit_test(the_line_before_a_test_may_reassign_a_temporary),
        cmocka_unit_test(sums_that_are_joined_keep_what_both_promise),
        cmocka_unit_test(a_promise_decides_comparisons_in_its_own_order),
        cmocka_unit_test(a_counter_that_cannot_wrap_is_widened),
        cmocka_unit_test(so_is_an_index_that_is_made_from_it),
        cmocka_unit_test(a_loop_up_to_its_bound_is_counted),
        cmocka_unit_test(a_rising_counter_is_not_negative),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
