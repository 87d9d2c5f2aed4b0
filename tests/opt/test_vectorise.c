/* The loop vectoriser: what it makes of each kind of loop, and why it refuses others. */
#include <string.h>

#include "opt/trial.h"
#include "oracle/text.h"

/* %a, %b and %c point into one array of scrambled bytes, and for some arguments %b is close to %a.
 * `body` runs for %i from 0 while it is below %n, with the byte offsets %i1, %i2 and %i4. The
 * result is %s, which starts as 5, and a checksum of the array. */
static Text program(const char *body)
{
    Text il = {0};
    text_append(
        &il, "export data $m = { z 4096 }\n"
             "function $scramble(l %h) {\n@start\n %k =l copy 0\n@fill\n"
             " %h =l mul %h, 6364136223846793005\n %h =l add %h, 1442695040888963407\n"
             " %e =l add $m, %k\n storel %h, %e\n %k =l add %k, 8\n %m =w cultl %k, 1536\n"
             " jnz %m, @fill, @end\n@end\n ret\n}\n" FUNCTION
             " call $scramble(l %x)\n %n =w urem %w, 83\n %a =l add $m, 64\n"
             " %d =l urem %x, 7\n %d =l mul %d, %d\n %d =l mul %d, 12\n %b =l add %a, %d\n"
             " %b =l sub %b, 12\n %c =l add $m, 1000\n %s =w copy 5\n %g =s copy 0\n %i =w copy 0\n"
             "@test\n %more =w csltw %i, %n\n jnz %more, @body, @sum\n@body\n %i1 =l extsw %i\n"
             " %i2 =l mul %i1, 2\n %i4 =l mul %i1, 4\n");
    for (const char *array = "abc"; *array; array++)
        for (int size = 1; size <= 4; size *= 2)
            text_add(&il, " %%%c%d =l add %%%c, %%i%d\n", *array, size, *array, size);
    text_append(&il, body);
    text_append(&il, "@next\n %i =w add %i, 1\n jmp @test\n@sum\n %r =l extsw %s\n %k =l copy 0\n"
                     "@add\n %e =l add $m, %k\n %l =l loadl %e\n %r =l mul %r, 31\n"
                     " %r =l add %r, %l\n %k =l add %k, 8\n %m =w cultl %k, 512\n"
                     " jnz %m, @add, @end\n@end\n ret %r\n}");
    return il;
}

static void expect(const char *word, const char *body)
{
    Text il = program(body);
    check_results_with((phial_options){.aggressive = true}, text_string(&il));
    optimise_with((phial_options){.target = "arm64", .aggressive = true}, text_string(&il));
    text_free(&il);
    if (!occurrences(word))
        fail_msg("there is no '%s' in\n%s", word, optimised());
}

static bool keep(void *text, const void *bytes, size_t size)
{
    text_add(text, "%.*s", (int)size, (const char *)bytes);
    return true;
}

static bool is_remarked(phial_options options, const char *remark, const char *body)
{
    Text il = program(body), out = {0};
    phial_context *context = phial_new(NULL);
    phial_source source = {"loop.ssa", text_string(&il), strlen(text_string(&il))};
    options.annotate = true;
    options.target = options.target ? options.target : "amd64_sysv";
    assert_int_equal(
        phial_compile(context, &source, 1, &options, PHIAL_ASSEMBLY, &(phial_writer){keep, &out}),
        PHIAL_OK);
    bool is_there = strstr(text_string(&out), remark) != NULL;
    phial_free(context);
    text_free(&il);
    text_free(&out);
    return is_there;
}

#define BYTES " %u =w loadub %b1\n %v =w loadub %c1\n"
#define HALVES " %u =w loadsh %b2\n %v =w loadsh %c2\n"
#define WORDS " %u =w loadw %b4\n %v =w loadw %c4\n"
#define SUM WORDS " %t =w add %u, %v\n storew %t, %a4\n"

static void arithmetic_gets_the_lanes_that_it_needs(void **state)
{
    (void)state;
    expect("=w4 add", SUM);
    expect("=b16 xor", BYTES " %t =w xor %u, %v\n storeb %t, %a1\n");
    expect("=h8 shr",
           BYTES " %t =w mul %u, 3\n %t =w add %t, %v\n %t =w sar %t, 2\n storeb %t, %a1\n");
    expect("=w4 add", " %t =w mul %i, 3\n storew %t, %a4\n");
}

static void idioms_become_one_operation(void **state)
{
    (void)state;
    expect("=b16 uavg",
           BYTES " %t =w add %u, %v\n %t =w add %t, 1\n %t =w sar %t, 1\n storeb %t, %a1\n");
    expect("=h8 addsat",
           HALVES " %t =w add %u, %v\n %p =w csgtw %t, 32767\n jnz %p, @high, @less\n"
                  "@high\n %t =w copy 32767\n jmp @put\n@less\n %p =w csltw %t, -32768\n"
                  " jnz %p, @low, @put\n@low\n %t =w copy -32768\n@put\n storeh %t, %a2\n");
    expect("=h8 mulh", HALVES " %t =w mul %u, %v\n %t =w sar %t, 16\n storeh %t, %a2\n");
    expect("=w4 umulh", WORDS " %t =w udiv %u, 7\n storew %t, %a4\n");
    expect("=w4 mulh", WORDS " %t =w div %u, 7\n storew %t, %a4\n");
    expect("=h8 umulh", " %u =w loaduh %b2\n %t =w div %u, 7\n storeh %t, %a2\n");
}

static void reductions_are_joined_after_the_loop(void **state)
{
    (void)state;
    expect("=b16 uabsdiff", BYTES " %t =w sub %u, %v\n %t =w abs %t\n %s =w add %s, %t\n");
    expect("=w4 dot", HALVES " %t =w mul %u, %v\n %s =w add %s, %t\n");
    expect("reducemaxh8",
           HALVES " %p =w csgtw %u, %s\n jnz %p, @set, @next\n@set\n %s =w copy %u\n");
    expect("reduceor", BYTES " %p =w ceqw %u, 9\n jnz %p, @set, @next\n@set\n %s =w copy 77\n");
    expect("reduceadd",
           WORDS " %p =w csgtw %u, 0\n jnz %p, @set, @next\n@set\n %s =w sub %s, %v\n");
}

static void the_last_index_is_a_maximum(void **state)
{
    (void)state;
    expect("reducemaxw4",
           WORDS " %p =w csltw %u, %v\n jnz %p, @set, @next\n@set\n %s =w sub 90, %i\n");
}

static void a_minimum_with_a_long_is_not_cut(void **state)
{
    (void)state;
    Text il = program(" %u =l loaduw %b4\n %t =l extsw %s\n %t =l min %t, %u\n %s =w copy %t\n");
    check_results_with((phial_options){.aggressive = true}, text_string(&il));
    text_free(&il);
}

static void a_variable_stride_is_taken_to_be_one(void **state)
{
    (void)state;
    expect("=w4 add", " %z =w and %w, 1\n %z =w add %z, 1\n %j =w mul %i, %z\n %o =l extsw %j\n"
                      " %o =l mul %o, 4\n %q =l add %b, %o\n %u =w loadw %q\n %s =w add %s, %u\n");
}

/* `body` adds the bytes %u to %s, which starts as 200. There is one more of them than whole vectors
 * hold. The result is %t, with the last byte of $to. */
static void check_byte_sum(const char *body)
{
    Text il = {0};
    text_append(&il, "export data $from = { b 150, z 128 }\nexport data $to = { z 129 }\n" FUNCTION
                     " %s =w copy 200\n %t =w copy 0\n %i =l copy 0\n"
                     "@body\n %p =l add $from, %i\n %u =w loadub %p\n");
    text_append(&il, body);
    text_append(&il, " %i =l add %i, 1\n %more =w cultl %i, 129\n jnz %more, @body, @end\n@end\n"
                     " %p =l add $to, 128\n %v =w loadub %p\n %t =w add %t, %v\n"
                     " %r =l extuw %t\n ret %r\n}");
    check_results_with((phial_options){.aggressive = true}, text_string(&il));
    text_free(&il);
}

/* The vector loop gets only the low byte of these sums right. */
static void a_narrow_sum_is_whole_wherever_it_is_read(void **state)
{
    (void)state;
    check_byte_sum(" %t =w add %s, %u\n %s =w extub %t\n");
    check_byte_sum(" %t =w copy %s\n %s =w add %s, %u\n %s =w extub %s\n");
    check_byte_sum(" %v =w sar %s, 8\n %p =l add $to, %i\n storeb %v, %p\n %s =w extub %s\n"
                   " %s =w add %s, %u\n %s =w extub %s\n");
}

/* Eight times the bound is 0, modulo 2^64. */
static void a_loop_may_overwrite_a_huge_bound(void **state)
{
    (void)state;
    check_results_with(
        (phial_options){.aggressive = true},
        "export data $m = { l 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16, z 512 }\n" FUNCTION
        " %k =l and %x, 56\n %n =l add $m, %k\n"
        " storel 4611686018427387904, %n\n %i =l copy 0\n"
        "@body\n %p =l mul %i, 8\n %p =l add $m, %p\n storel 0, %p\n"
        " %i =l add %i, 1\n %bound =l loadl %n\n %more =w csltl %i, %bound\n"
        " jnz %more, @body, @end\n@end\n %p =l add %n, 8\n"
        " %r =l loadl %p\n %r =l add %r, %i\n ret %r\n}");
}

static void stores_on_both_arms_become_one(void **state)
{
    (void)state;
    expect("blend", WORDS " %p =w cultw %u, 99999999\n jnz %p, @yes, @no\n@yes\n storew %v, %a4\n"
                          " jmp @next\n@no\n %t =w xor %u, %v\n storew %t, %a4\n");
}

static void records_and_recurrences_are_shuffled(void **state)
{
    (void)state;
    expect("shuffle", HALVES " storeh %u, %a4\n %q =l add %a4, 2\n storeh %v, %q\n");
    expect("shuffle", WORDS " %t =w sub %u, %s\n storew %t, %a4\n %s =w copy %u\n");
}

/* Each record of four longs is reversed, so its members move from one vector to another. */
static void a_record_may_be_larger_than_a_vector(void **state)
{
    (void)state;
    Text il = {0};
    text_append(&il, "data $from = { l 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16, z 384 }\n"
                     "export data $to = { z 512 }\n" FUNCTION " %i =l copy 0\n@body\n");
    for (int member = 0; member < 32; member += 8)
        text_add(&il,
                 " %%p =l add $from, %%i\n %%p =l add %%p, %d\n %%v =l loadl %%p\n"
                 " %%v =l xor %%v, %%x\n %%v =l shl %%v, 3\n %%v =l add %%v, %%x\n"
                 " %%p =l add $to, %%i\n %%p =l add %%p, %d\n storel %%v, %%p\n",
                 member, 24 - member);
    text_append(&il, " %i =l add %i, 32\n %more =w cultl %i, 512\n jnz %more, @body, @end\n"
                     "@end\n %r =l loadl $to\n ret %r\n}");
    check_results_with((phial_options){.aggressive = true, .cpu = "baseline"}, text_string(&il));
    text_free(&il);
}

/* Copies records of `count` members, of which member i goes to `i * factor + 1`, round the end. */
static void expect_moved(const char *load, const char *store, int size, int count, int factor)
{
    Text body = {0};
    text_add(&body, " %%o =l mul %%i1, %d\n %%from =l add %%c, %%o\n %%to =l add %%a, %%o\n",
             size * count);
    for (int i = 0; i < count; i++)
        text_add(&body, " %%q =l add %%from, %d\n %%v%d =l %s %%q\n", size * i, i, load);
    for (int i = 0; i < count; i++)
        text_add(&body, " %%q =l add %%to, %d\n %%t =l xor %%v%d, 85\n %s %%t, %%q\n",
                 size * (factor ? (i * factor + 1) % count : i), i, store);
    Text il = program(text_string(&body));
    check_results_with((phial_options){.aggressive = true}, text_string(&il));
    text_free(&il);
    text_free(&body);
}

static void members_go_to_their_places_in_records_of_any_size(void **state)
{
    (void)state;
    expect_moved("loadl", "storel", 8, 4, 1);
    expect_moved("loaduw", "storew", 4, 8, 3);
    expect_moved("loaduw", "storew", 4, 5, 0);
    expect_moved("loaduh", "storeh", 2, 6, 5);
    expect_moved("loadub", "storeb", 1, 8, 3);
}

#define DELAY_LINE(length)                                                                         \
    " %j =l copy 0\n@tap\n %to =l add %a, %j\n %from =l add %to, 4\n %u =w loadw %from\n"          \
    " %u =w xor %u, %i\n storew %u, %to\n %j =l add %j, 4\n %m =w cultl %j, " length "\n"          \
    " jnz %m, @tap, @next\n"

static void a_short_delay_line_stays_scalar(void **state)
{
    (void)state;
    phial_options options = {.aggressive = true, .disable = "unroll"};
    assert_true(is_remarked(options, "too few iterations", DELAY_LINE("48")));
    assert_false(is_remarked(options, "too few iterations", DELAY_LINE("96")));
}

static void a_refusal_has_its_reason(void **state)
{
    (void)state;
    static const struct {
        const char *reason, *body;
    } refused[] = {
        {"a store is conditional", WORDS " jnz %u, @put, @next\n@put\n storew %v, %a4\n"},
        {"a load is conditional",
         " %u =w loadw %b4\n jnz %u, @get, @next\n@get\n %v =w loadw %c4\n %s =w add %s, %v\n"},
        {"its loads leave gaps", " %u =w loadub %b2\n storeb %u, %a1\n"},
        {"a float is carried", " %u =s loads %b4\n %g =s add %g, %u\n stores %g, %a4\n"},
        {"an iteration depends on one just before it",
         " %u =w loadw %a4\n %q =l add %a4, 4\n %u =w mul %u, 3\n storew %u, %q\n"},
        {"it may end before", WORDS " jnz %u, @next, @sum\n"},
    };
    for (size_t i = 0; i < LENGTH(refused); i++)
        if (!is_remarked((phial_options){.aggressive = true}, refused[i].reason, refused[i].body))
            fail_msg("no loop is refused because %s", refused[i].reason);
}

static void options_decide_whether_and_how_wide(void **state)
{
    (void)state;
    const char *done = "loop: vectorised";
    assert_true(is_remarked((phial_options){.aggressive = true}, "vectors of 16 bytes", SUM));
    assert_true(is_remarked((phial_options){.aggressive = true, .cpu = "x86-64-v3"},
                            "vectors of 32 bytes", SUM));
    assert_true(is_remarked((phial_options){.assume = "plain-memory"}, done, SUM));
    assert_false(is_remarked((phial_options){0}, done, SUM));
    assert_false(
        is_remarked((phial_options){.aggressive = true, .disable = "vectorise"}, done, SUM));
    assert_false(is_remarked((phial_options){.aggressive = true, .cpu = "no-vectors"}, done, SUM));
    assert_false(is_remarked((phial_options){.aggressive = true, .target = "rv64"}, done, SUM));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_gets_the_lanes_that_it_needs),
        cmocka_unit_test(idioms_become_one_operation),
        cmocka_unit_test(reductions_are_joined_after_the_loop),
        cmocka_unit_test(the_last_index_is_a_maximum),
        cmocka_unit_test(a_minimum_with_a_long_is_not_cut),
        cmocka_unit_test(a_variable_stride_is_taken_to_be_one),
        cmocka_unit_test(a_narrow_sum_is_whole_wherever_it_is_read),
        cmocka_unit_test(a_loop_may_overwrite_a_huge_bound),
        cmocka_unit_test(stores_on_both_arms_become_one),
        cmocka_unit_test(records_and_recurrences_are_shuffled),
        cmocka_unit_test(a_record_may_be_larger_than_a_vector),
        cmocka_unit_test(members_go_to_their_places_in_records_of_any_size),
        cmocka_unit_test(a_short_delay_line_stays_scalar),
        cmocka_unit_test(a_refusal_has_its_reason),
        cmocka_unit_test(options_decide_whether_and_how_wide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
