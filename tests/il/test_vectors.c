/* Vectors in the text: what is taken, how it is printed, and what is refused. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "il/parsed.h"

#define HEAD "function $f(w %w, l %l, s %s, b16 %v, w8 %y) {\n@start\n"

static struct parsed *parse_lines(const char *lines)
{
    static char text[1024];
    snprintf(text, sizeof text, "%s%s\nret\n}\n", HEAD, lines);
    return parse_il(text);
}

static void assert_printed(const char *lines, const char *wanted)
{
    struct parsed *p = parse_lines(lines);
    if (p->error)
        fail_msg("%s", p->error);
    const char *printed = print_func(p, p->funcs[0]);
    if (!strstr(printed, wanted))
        fail_msg("wanted %s in\n%s", wanted, printed);
    assert_true(p->funcs[0]->has_vectors);
    free_parsed(p);
}

/* Each word is tried with every type, and must be taken for just those whose letters are listed. */
static void words_have_their_lanes(void **state)
{
    static const struct {
        const char *words, *letters;
        int operands;
    } cases[] = {
        {"add sub mul min max and or xor andnot", "bhwlsd", 2},
        {"neg abs copy", "bhwlsd", 1},
        {"blend", "bhwlsd", 3},
        {"umin umax absdiff uabsdiff", "bhwl", 2},
        {"popcnt", "bhwl", 1},
        {"addsat uaddsat subsat usubsat uavg", "bh", 2},
        {"mulh umulh", "hw", 2},
        {"mulq15", "h", 2},
        {"div pmin pmax", "sd", 2},
        {"sqrt floor ceil trunc nearest itof uitof", "sd", 1},
        {"ftoi ftoui", "wl", 1},
        {"widenlow widenhigh", "hwld", 1},
        {"uwidenlow uwidenhigh addpairs uaddpairs", "hwl", 1},
        {"mullow mulhigh umullow umulhigh", "hwl", 2},
        {"dot", "w", 2},
        {"narrow", "bhws", 2},
        {"narrowsat unarrowsat", "bhw", 2},
        {"swizzle", "b", 2},
    };
    static const char *const types[] = {"b16", "h8",  "w4", "l2", "s4", "d2",
                                        "b32", "h16", "w8", "l4", "s8", "d4"};
    static const char *const operands[2][4] = {{"", "%v", "%v, %v", "%v, %v, %v"},
                                               {"", "%y", "%y, %y", "%y, %y, %y"}};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (const char *word = cases[i].words; *word; word += strspn(word, " ")) {
            int length = (int)strcspn(word, " ");
            for (size_t t = 0; t < COUNT_OF(types); t++) {
                char name[32], line[64];
                snprintf(name, sizeof name, "=%s %.*s ", types[t], length, word);
                snprintf(line, sizeof line, "%%x %s%s", name, operands[t / 6][cases[i].operands]);
                if (strchr(cases[i].letters, types[t][0])) {
                    assert_printed(line, name);
                    continue;
                }
                struct parsed *p = parse_lines(line);
                if (!p->error || !strstr(p->error, "cannot be a vector"))
                    fail_msg("%s gave %s", line, p->error ? p->error : "no error");
                free_parsed(p);
            }
            word += length;
        }
    }
}

static void lines_are_printed(void **state)
{
    static const char *const cases[][2] = {
        {"%x =s8 plain load %l", "=s8 plain load %.2"},
        {"stored4 %y, %l", "storeb32 %.5, %.2"},
        {"%x =h8 splat %l", "=h8 splat %.2"},
        {"%x =w4 vector 1, 0, -1, -1", "=w4 join 1, -1"},
        {"%x =w4 vector 1, 0, %w, 0", "=w4 insert %.6, %.1, 2"},
        {"%x =s4 vector %s, %s, %s, %s", "=s4 splat %.3"},
        {"%x =l4 vector 1, %l, 3, 4", "=l4 join %.6, %.7"},
        {"%x =w extractb32 %y, 31", "=w extractb32 %.5, 31"},
        {"%x =w sextracth8 %v, 7", "=w sextracth8 %.4, 7"},
        {"%x =d extractd2 %v, 1", "=d extractd2 %.4, 1"},
        {"%x =w4 shuffle %v, %v, 7, 0, 2, 2", "=w4 shuffle %.4, %.4, 7, 0, 2, 2"},
        {"%x =d2 high %y", "=d2 high %.5"},
        {"%x =d2 select %w, %v, %v", "=d2 select %.1, %.4, %.4"},
        {"%x =h16 sar %y, 3", "=h16 sar %.5, 3"},
        {"%x =w4 not %v", "=w4 xor %.4, %.6"},
        {"%x =w8 cuos8 %y, %y", "=w8 cuos8 %.5, %.5"},
        {"%x =b16 cugtb16 %v, %v", "=b16 cugtb16 %.4, %.4"},
        {"%x =w reduceuminh8 %v", "=w reduceuminh8 %.4"},
        {"%x =s reducemaxs8 %y", "=s reducemaxs8 %.5"},
        {"%x =l reducexorl2 %v", "=l reducexorl2 %.4"},
        {"%x =w bitmaskd4 %y", "=w bitmaskd4 %.5"},
        {"%x =w alll2 %v", "=w alll2 %.4"},
        {"%x =d4 call $g(s4 %v)", "=d4 call $g(s4 %.4)"},
        {"%x, %z =(w4, l) call $g()", "=(w4, l) call $g()"},
        {"@b\n%x =w4 phi @start %v", "=w4 phi @b0 %.4"},
        {"%y =d4 neg %y\n@b\n%y =w8 neg %y", "alloc16 32"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_printed(cases[i][0], cases[i][1]);
}

static void bad_lines_are_refused(void **state)
{
    static const char *const cases[][3] = {
        {"%x =w3 copy %v", "3:5", "expected a type, but found 'w3'"},
        {"%x =w04 copy %v", "3:5", "expected a type"},
        {"%x =w4 add %v, 1", "3:16", "expected a temporary that holds a vector, as 'splat' makes"},
        {"%x =w4 loadw4 %l", "3:8", "write 'load', with no type after it"},
        {"%x =h8 addsath8 %v, %v", "3:8", "write 'addsat', with no type after it"},
        {"%x =w extract %v, 0", "3:7", "end it in its operand's type, such as w4"},
        {"store %w, %l", "3:1", "such as w or w4"},
        {"%x =w4 clt %v, %v", "3:8", "such as s or s4"},
        {"%x =w4 add %v, %y", "3:16", "%y is a vector w8, but this operand must be a vector w4"},
        {"%x =l add %v, 1", "3:11", "%v is a vector b16, but this operand must be a long"},
        {"%v =w8 copy %y", "3:1", "%v is assigned a vector w8 here, but a vector b16 earlier"},
        {"%l =l2 copy %v", "3:1", "but a long earlier"},
        {"%x =w4 rem %v, %v", "3:8", "the result of 'rem' cannot be a vector w4"},
        {"%x =w splat 1", "3:7", "the result of 'splat' cannot be a word"},
        {"splat 1", "3:1", "must be assigned"},
        {"%x =w4 storew4 %v, %l", "3:8", "'storew4' has no result"},
        {"%x =s4 ceqs4 %v, %v", "3:8", "cannot be a vector s4"},
        {"%x =w4 cltw4 %v, %v", "3:8", "'clt' does not apply to a vector w4"},
        {"%x =s reduceands4 %v", "3:7", "'reduceand' does not apply to a vector s4"},
        {"%x =l extractw4 %v, 0", "3:7", "cannot be a long"},
        {"%x =w extractw4 %v, 4", "3:21", "a lane must be from 0 to the limit of 3"},
        {"%x =l2 shuffle %v, %v, 0, 4", "3:27", "a lane must be from 0 to the limit of 3"},
        {"%x =l2 shuffle %v, %v, 0", "3:25", "has 2 lanes, but fewer are given"},
        {"%x =l2 vector 1, 2, 3", "3:19", "has 2 lanes, but more are given"},
        {"%x =w8 low %y", "3:8", "cannot be a vector w8"},
        {"%x =w4 volatile load %l", "3:8", "neither volatile nor atomic"},
        {"release storew4 %v, %l", "3:1", "neither volatile nor atomic"},
        {"%x =w4 nsw add %v, %v", "3:8", "'nsw' applies only"},
        {"guard %w, 1, $g(w4 %v)", "3:17", "expected w, l, s, d or r"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct parsed *p = parse_lines(cases[i][0]);
        char start[32];
        snprintf(start, sizeof start, "a:%s: error: ", cases[i][1]);
        if (!p->error || strncmp(p->error, start, strlen(start)) != 0 ||
            !strstr(p->fault.message, cases[i][2]))
            fail_msg("wanted %s%s, but got %s", start, cases[i][2], p->error ? p->error : "none");
        free_parsed(p);
    }
}

static void members_are_aligned_to_their_size(void **state)
{
    (void)state;
    struct parsed *p = parse_il("type :a = { b, s4 2 }\ntype :b = { w, h16, b }\n");
    assert_null(p->error);
    const struct aggregate *types = p->module.aggregates.at;
    assert_int_equal(types[0].size, 48);
    assert_int_equal(types[0].align, 16);
    assert_int_equal(types[0].starts[SCALAR_V16], 1 << 16);
    assert_int_equal(types[1].size, 96);
    assert_int_equal(types[1].align, 32);
    free_parsed(p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_have_their_lanes),
        cmocka_unit_test(lines_are_printed),
        cmocka_unit_test(bad_lines_are_refused),
        cmocka_unit_test(members_are_aligned_to_their_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
