/* Tidying, jump threading, switch recovery, if-conversion and tail calls. */
#include <stdbool.h>

#include "opt/trial.h"
#include "oracle/text.h"

/* %g is a callee that is not inlined, since it is read from data that others could change. */
#define WITH_CALLEE                                                                                \
    "function l $g(l %a) {\n@start\n %b =l mul %a, 3\n ret %b\n}\n"                                \
    "export data $callee = { l $g }\n" FUNCTION " %g =l loadl $callee\n"

static void chains_of_blocks_become_one(void **state)
{
    (void)state;
    try_il(FUNCTION " jnz %w, @a, @b\n@a\n jmp @c\n@b\n jmp @d\n@c\n jmp @d\n"
                    "@d\n %r =l add %x, 1\n jnz 1, @e, @a\n@e\n ret %r\n}");
    assert_occurs(1, "\n@");
}

static void the_phi_of_a_logical_and_is_threaded(void **state)
{
    (void)state;
    try_il(WITH_CALLEE " %a =w and %w, 1\n jnz %a, @right, @join\n"
                       "@right\n %b =w csgtw %w, 9\n"
                       "@join\n %both =w phi @start 0, @right %b\n jnz %both, @yes, @no\n"
                       "@yes\n %r =l call %g(l %x)\n ret %r\n@no\n ret 7\n}");
    assert_occurs(0, "=w phi");
    assert_occurs_in("right", 1, "jnz");
}

static void threading_repairs_the_values_of_a_copied_block(void **state)
{
    (void)state;
    try_il("export data $out = { l 0 }\n" FUNCTION " %a =w and %w, 1\n jnz %a, @one, @two\n"
           "@one\n storel 1, $out\n jmp @join\n@two\n storel %x, $out\n"
           "@join\n %kind =w phi @one 1, @two 2\n %v =l phi @one %x, @two 5\n"
           " %u =l mul %v, %x\n %c =w ceqw %kind, 1\n jnz %c, @first, @end\n"
           "@first\n storel %u, $out\n@end\n %o =l loadl $out\n %r =l add %o, %u\n ret %r\n}");
    assert_occurs(1, "jnz");
}

static void a_test_that_an_earlier_one_implies_is_skipped(void **state)
{
    (void)state;
    try_il("export data $out = { l 0 }\n" FUNCTION " %a =w csgtl %x, 10\n jnz %a, @big, @small\n"
           "@big\n storel 1, $out\n jmp @join\n@small\n storel 2, $out\n"
           "@join\n %b =w csgel %x, 11\n jnz %b, @yes, @no\n@yes\n ret 1\n@no\n ret %x\n}");
    assert_occurs(1, "jnz");
}

struct cases {
    const char *prologue; /* defines %v */
    char type;
    const int64_t *keys; /* in the order of `less` */
    const char *less;
    unsigned count, num_targets;
};

/* A tree of comparisons, as front ends lower a switch. */
static void add_tree(Text *il, const struct cases *c, unsigned first, unsigned end)
{
    text_add(il, "@n%u.%u\n", first, end);
    if (first == end) {
        text_append(il, " jmp @default\n");
        return;
    }
    unsigned mid = (first + end) / 2;
    long long key = c->keys[mid];
    text_add(il, " %%e%u =w ceq%c %%v, %lld\n jnz %%e%u, @case%u, @ne%u\n", mid, c->type, key, mid,
             mid % c->num_targets, mid);
    text_add(il, "@ne%u\n %%l%u =w %s%c %%v, %lld\n jnz %%l%u, @n%u.%u, @n%u.%u\n", mid, mid,
             c->less, c->type, key, mid, first, mid, mid + 1, end);
    add_tree(il, c, first, mid);
    add_tree(il, c, mid + 1, end);
}

static void try_switch(struct cases c)
{
    Text il = {0};
    text_add(&il, "%s%s", FUNCTION, c.prologue);
    add_tree(&il, &c, 0, c.count);
    for (unsigned i = 0; i < c.num_targets; i++)
        text_add(&il, "@case%u\n ret %u\n", i, 100 + i);
    text_append(&il, "@default\n ret 1\n}");
    try_il(text_string(&il));
    text_free(&il);
}

static void dense_cases_go_through_a_table(void **state)
{
    (void)state;
    static const int64_t keys[] = {10, 11, 12, 14, 15, 17, 18, 19};
    try_switch((struct cases){" %v =w copy %w\n", 'w', keys, "cult", 8, 8});
    assert_occurs(1, "switch");
    assert_occurs(1, "jnz");
    assert_occurs(1, ", -10");

    static const int64_t about_zero[] = {-3, -2, -1, 0, 1, 2};
    try_switch((struct cases){" %v =l copy %x\n", 'l', about_zero, "cslt", 6, 6});
    assert_occurs(1, "switch");
    assert_occurs(1, "jnz");
}

static void known_bits_spare_the_range_check(void **state)
{
    (void)state;
    static const int64_t keys[] = {0, 1, 2, 3, 4, 6, 9};
    try_switch((struct cases){" %v =w and %w, 15\n", 'w', keys, "cult", 7, 7});
    assert_occurs(1, "switch");
    assert_occurs(0, "jnz");
}

static void small_sets_are_bit_tests_and_ranges(void **state)
{
    (void)state;
    static const int64_t spaces[] = {9, 10, 13, 32, 44}, digits[] = {48, 49, 50, 51, 52, 53};
    try_switch((struct cases){" %v =w copy %w\n", 'w', spaces, "cult", 5, 1});
    assert_occurs(0, "switch");
    assert_occurs(2, "jnz");
    try_switch((struct cases){" %v =w copy %w\n", 'w', digits, "cslt", 6, 1});
    assert_occurs(1, "jnz");
}

static void any_set_of_cases_keeps_its_meaning(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (unsigned run = 0; run < 24; run++) {
        int64_t keys[20], key = run % 2 ? -12 : 0;
        unsigned count = 2 + run % 19;
        for (unsigned i = 0; i < count; i++) {
            random = random * 6364136223846793005u + 1;
            keys[i] = key += 1 + (int64_t)(random >> 33) % (random >> 61 ? 3 : 60);
        }
        bool is_long = run % 4 > 1;
        try_switch((struct cases){is_long ? " %v =l copy %x\n" : " %v =w copy %w\n",
                                  is_long ? 'l' : 'w', keys, run % 2 ? "cslt" : "cult", count,
                                  1 + run % 5 * count / 5});
        assert_true(occurrences("jnz") < 2 * count);
    }
}

static void short_choices_become_selections(void **state)
{
    (void)state;
    try_il(FUNCTION " %low =w csltl %x, 3\n jnz %low, @join, @above\n"
                    "@above\n %high =w csgtl %x, 90\n jnz %high, @clip, @inner\n@clip\n"
                    "@inner\n %c =l phi @above %x, @clip 90\n"
                    "@join\n %r =l phi @start 3, @inner %c\n ret %r\n}");
    assert_occurs(1, "jnz");
    assert_occurs(1, "select");

    try_il(FUNCTION " %c =w csltw %w, 9\n jnz %c, @join, @more\n@more\n %y =l add %x, 1\n"
                    "@join\n %r =l phi @start %x, @more %y\n ret %r\n}");
    assert_occurs(0, "jnz");
    assert_occurs(0, "select");
}

static void a_target_that_cannot_select_gets_only_arithmetic(void **state)
{
    (void)state;
    try_for("rv64", FUNCTION " %c =w csltw %w, 9\n jnz %c, @join, @other\n@other\n"
                             "@join\n %r =l phi @start %x, @other 5\n ret %r\n}");
    assert_occurs(0, "select");
    try_for("rv64", FUNCTION " %c =w csltw %w, 9\n jnz %c, @join, @other\n@other\n"
                             "@join\n %r =l phi @start -1, @other 0\n ret %r\n}");
    assert_occurs(0, "jnz");
}

/* Chooses between two results for the double %v, which is made of any bits. */
#define FLOAT_CHOICE(yes, no)                                                                      \
    FUNCTION " %v =d cast %x\n %c =w cltd %v, d_0\n jnz %c, @yes, @no\n"                           \
             "@yes\n %a =d " yes "\n jmp @join\n@no\n %b =d " no "\n"                              \
             "@join\n %t =d phi @yes %a, @no %b\n %r =l cgtd %t, d_1\n ret %r\n}"

static void arms_that_do_the_same_select_an_operand(void **state)
{
    (void)state;
    try_il(FUNCTION " %y =l shr %x, 3\n %z =l shl %x, 2\n %c =w and %w, 1\n jnz %c, @yes, @no\n"
                    "@yes\n %a =l sub %y, %x\n jmp @join\n@no\n %b =l sub %z, %x\n"
                    "@join\n %r =l phi @yes %a, @no %b\n ret %r\n}");
    assert_occurs(0, "jnz");
    assert_occurs(1, "sub");
    try_il(FUNCTION " %y =l shr %x, 3\n %z =l shl %x, 2\n %c =w and %w, 1\n jnz %c, @yes, @no\n"
                    "@yes\n %a =l mul %x, %y\n jmp @join\n@no\n %b =l mul %x, %z\n"
                    "@join\n %p =l phi @yes %a, @no %b\n %q =l phi @yes %y, @no %b\n"
                    " %r =l add %p, %q\n ret %r\n}");
    assert_occurs(0, "jnz");
    assert_occurs(1, "mul");
    try_il(FLOAT_CHOICE("mul %v, d_-3", "mul %v, d_0.25"));
    assert_occurs(0, "jnz");
    assert_occurs(1, "mul");
    try_for("arm64", FLOAT_CHOICE("sub d_2, %v", "sub d_0.5, %v"));
    assert_occurs(1, "select");
    assert_occurs(1, "sub");
}

static void float_arithmetic_that_differs_keeps_its_branch(void **state)
{
    (void)state;
    try_il(FLOAT_CHOICE("mul %v, d_-3", "add %v, d_0.25"));
    assert_occurs(1, "jnz");
    try_il(FLOAT_CHOICE("div d_2, %v", "div %v, d_3"));
    assert_occurs(1, "jnz");
    try_for("rv64", FLOAT_CHOICE("mul %v, d_-3", "mul %v, d_0.25"));
    assert_occurs(1, "jnz");
}

static void rounding_selects_its_term(void **state)
{
    (void)state;
    try_il(FUNCTION
           " %i =s swtof %w\n %v =s div %i, s_8\n %c =w clts %v, s_0\n jnz %c, @down, @up\n"
           "@down\n %a =s sub %v, s_0.5\n jmp @join\n@up\n %b =s add %v, s_0.5\n"
           "@join\n %t =s phi @down %a, @up %b\n %r =l stosi %t\n ret %r\n}");
    assert_occurs(0, "jnz");
    assert_occurs(1, "=w select");
    assert_occurs(1, "=s add");
}

static void what_may_trap_keeps_its_branch(void **state)
{
    (void)state;
    try_il(FUNCTION " jnz %w, @divide, @join\n@divide\n %q =w udiv 1000, %w\n"
                    "@join\n %r =w phi @start 0, @divide %q\n %l =l extuw %r\n ret %l\n}");
    assert_occurs(1, "jnz");
}

static void a_call_before_a_shared_return_is_a_tail_call(void **state)
{
    (void)state;
    try_il(WITH_CALLEE " jnz %w, @call, @end\n@call\n %c =l call %g(l %x)\n"
                       "@end\n %r =l phi @start 9, @call %c\n ret %r\n}");
    assert_occurs(1, "# tail");
}

static void a_frame_that_the_callee_can_see_is_kept(void **state)
{
    (void)state;
    try_il(WITH_CALLEE " %p =l alloc8 8\n storel %x, %p\n storel %p, $callee\n"
                       " %r =l call %g(l %x)\n ret %r\n}");
    assert_occurs(1, " call ");
    assert_occurs(0, "# tail");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_of_blocks_become_one),
        cmocka_unit_test(the_phi_of_a_logical_and_is_threaded),
        cmocka_unit_test(threading_repairs_the_values_of_a_copied_block),
        cmocka_unit_test(a_test_that_an_earlier_one_implies_is_skipped),
        cmocka_unit_test(dense_cases_go_through_a_table),
        cmocka_unit_test(known_bits_spare_the_range_check),
        cmocka_unit_test(small_sets_are_bit_tests_and_ranges),
        cmocka_unit_test(any_set_of_cases_keeps_its_meaning),
        cmocka_unit_test(short_choices_become_selections),
        cmocka_unit_test(a_target_that_cannot_select_gets_only_arithmetic),
        cmocka_unit_test(arms_that_do_the_same_select_an_operand),
        cmocka_unit_test(float_arithmetic_that_differs_keeps_its_branch),
        cmocka_unit_test(rounding_selects_its_term),
        cmocka_unit_test(what_may_trap_keeps_its_branch),
        cmocka_unit_test(a_call_before_a_shared_return_is_a_tail_call),
        cmocka_unit_test(a_frame_that_the_callee_can_see_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
