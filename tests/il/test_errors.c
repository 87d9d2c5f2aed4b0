/* Invalid IL is refused with its place and its cause. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "il/parsed.h"
#include "ir/front/limits.h"

static void check_last_function(void *argument)
{
    struct parsed *p = argument;
    check_body(&p->module, p->module.definitions.count - 1, &p->scratch);
}

static void assert_refused(struct parsed *p, const char *place, const char *cause)
{
    char start[32];
    snprintf(start, sizeof start, "%s: error: ", place);
    if (!p->error || strncmp(p->error, start, strlen(start)) != 0 ||
        !strstr(p->fault.message, cause))
        fail_msg("wanted %s%s, but got %s", start, cause, p->error ? p->error : "no error");
    assert_int_equal(p->fault.status, PHIAL_ERR_INPUT);
}

static void bad_bodies_are_refused(void **state)
{
    /* Each starts on line 3, in a function of the word %w and the long %l. */
    static const char *const cases[][3] = {
        {"%x =w mod %w, 1\nret", "a:3:7", "'mod' is not an instruction"},
        {"nop\nret", "a:3:1", "'nop' is not an instruction"},
        {"%x =w addition %w, 1\nret", "a:3:7", "'addition' is not"},
        {"%x =s rem 1, 1\nret", "a:3:7", "result of 'rem' cannot be a single"},
        {"%x =w extsw 1\nret", "a:3:7", "cannot be a word"},
        {"add 1, 2\nret", "a:3:1", "must be assigned"},
        {"%x =w storew 1, 2\nret", "a:3:7", "'storew' has no result"},
        {"%x =sb add 1, 2\nret", "a:3:5", "only a call"},
        {"%x =q add 1, 2\nret", "a:3:5", "expected a type, but found 'q'"},
        {"%x w add 1, 2\nret", "a:3:4", "expected '='"},
        {"%1 =w copy 1\nret", "a:3:2", "a name that starts with"},
        {"%x =w add %w\nret", "a:3:13", "expected ',', but the line ends"},
        {"%x =w neg %w, 1\nret", "a:3:13", "the end of the line"},
        {"%x =l add $g+8, 1\nret", "a:3:13", "expected ','"},
        {"%x =w copy 0x10\nret", "a:3:13", "found 'x10'"},
        {"%x =w copy -\nret", "a:3:13", "an integer"},
        {"%x =d copy d_1.2.3\nret", "a:3:14", "floating-point"},
        {"%x =d copy $g\nret", "a:3:12", "$g is an address"},
        {"%x =l copy extern 1\nret", "a:3:19", "a global name"},
        {"%x =w copy \xc3\xa9\nret", "a:3:12", "the byte 0xc3"},
        {"%x =l add %l, %w\nret", "a:3:15", "%w is a word, but this operand must be a long"},
        {"%x =w copy %w$\nret", "a:3:12", "%w$ is read but never assigned"},
        {"ret\n@dead\n%x =w copy %y\nret", "a:5:12", "%y is read but never assigned"},
        {"%x =l copy %y\n%y =s copy 0\nret", "a:3:12", "%y is a single"},
        {"%w =d copy 0\nret", "a:3:1", "assigned a double here, but a word earlier"},
        {"%x =l copy %l\n%l =w copy 0\nret", "a:3:1", "%l is a word"},
        {"%x =l alloc8 -1\nret", "a:3:14", "cannot be negative"},
        {"%x =l alloc8 1073741824\n%y =l alloc8 1\nret", "a:4:14", "limit of 1 GiB"},
        {"blit %l, %l, %l\nret", "a:3:14", "an integer"},
        {"blit %l, %l, 2147483648\nret", "a:3:14", "limit of 2147483647"},
        {"vastart %l\nret", "a:3:1", "takes '...'"},
        {"dbgloc 1\nret", "a:3:1", "needs a 'dbgfile'"},
        {"call $g(w 1 w 2)\nret", "a:3:13", "',' or ')'"},
        {"call $g(w 1,\nw 2)\nret", "a:3:13", "the line ends"},
        {"call $g(..., ...)\nret", "a:3:14", "only one '...'"},
        {"call $g(env 1, env 2)\nret", "a:3:16", "only one 'env'"},
        {"call $g(:t 1)\nret", "a:3:9", ":t is used before it is defined"},
        {"call %w()\nret", "a:3:6", "%w is a word"},
        {"ret 0", "a:3:5", "$f has no return type"},
        {"ret\nret", "a:4:1", "a label or '}' after a jump"},
        {"storew 0, %l", "a:4:1", "@start, ends without a jump"},
        {"@a\n@a\nret", "a:4:1", "@a is defined twice"},
        {"jmp @start", "a:3:5", "@start is the first block"},
        {"jnz 1, @a, @b\n@a\nret", "a:3:12", "@b is not a block"},
        {"%x =w phi @start 1\nret", "a:3:1", "first block"},
        {"@a\n%y =w copy 1\n%x =w phi @start 1\nret", "a:5:1", "must come before"},
        {"@a\n%x =w phi @start 1, @start 2\nret", "a:4:21", "names @start twice"},
        {"@a\n%x =w phi @start 1, @a 2\nret", "a:4:21", "@a, which is not a predecessor"},
        {"jmp @b\n@a\n@b\n%x =w phi @start 1\nret", "a:6:1", "no value for the predecessor @a"},
        {"@a\n%x =w phi @start 1, @a %x\n%x =w copy 1\njmp @a", "a:5:1", "%x is defined by a phi"},
        {"jnz %w, @a, @b\n@a\n%x =w phi @start 1\n@b\nstorew %x, %l\nret", "a:7:8",
         "%x is defined by a phi in @a, which some path to @b avoids"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, "function $f(w %%w, l %%l) {\n@start\n%s\n}\n", cases[i][0]);
        struct parsed *p = parse_il(text);
        assert_refused(p, cases[i][1], cases[i][2]);

        /* A function that is not needed is held to the same rules. */
        uint32_t place = p->fault.place;
        assert_int_equal(ph_attempt(&p->fault, check_last_function, p), PHIAL_ERR_INPUT);
        assert_int_equal(p->fault.place, place);
        free_parsed(p);
    }
}

static void bad_definitions_are_refused(void **state)
{
    static const char *const cases[][3] = {
        {"func $f", "a:1:1", "'function', 'data' or 'type', but found 'func'"},
        {"export type :t = {}", "a:1:8", "'function' or 'data'"},
        {"thread function $f() {\n@s\nret\n}", "a:1:17", "only data can have thread"},
        {"section \"a\" section \"b\" data $d = {}", "a:1:13", "only one section"},
        {"section \"a\\0\" data $d = {}", "a:1:9", "zero byte"},
        {"function $f() {\n}", "a:2:1", "label of the first block"},
        {"function $f(..., w %a) {\n@s\nret\n}", "a:1:20", "no parameter can follow"},
        {"function $f(w 1) {\n@s\nret\n}", "a:1:15", "a temporary"},
        {"function $f() {\n@s\n%x =w mul 1,", "a:3:13", "an operand, but the file ends"},
        {"function $f() {\n@s\nret\n\n", "a:3:4", "the file ends"},
        {"data $d = {}\ndata $\"d\" = {}", "a:2:6", "$d is defined twice"},
        {"data $\"\" = {}", "a:1:6", "cannot be empty"},
        {"data $\"a\nb\" = {}", "a:1:9", "control character"},
        {"data $d = { b \"abc\\\" }", "a:1:15", "never ends"},
        {"data $d = { w \"abc\" }", "a:1:15", "only 'b'"},
        {"data $d = { h $d }", "a:1:15", "does not fit"},
        {"data $d = { l $d - 8 }", "a:1:19", "an integer"},
        {"data $d = { w }", "a:1:15", "a number, a string or a global name"},
        {"data $d = { q 1 }", "a:1:13", "b, h, w, l, s, d or z"},
        {"common data $d = { w 0 }", "a:1:20", "only 'z'"},
        {"data $d = { z -1 }", "a:1:15", "negative"},
        {"data $d = { z 1099511627776, b 1 }", "a:1:30", "limit of 1 TiB"},
        {"data $d = align 3 {}", "a:1:17", "not a power of two"},
        {"data $d = align 33554432 {}", "a:1:17", "limit of 16777216"},
        {"type :t = { 8 }", "a:1:13", "needs an alignment"},
        {"type :t = { :t }", "a:1:13", ":t is used before"},
        {"type :t = { { w }, { l } }", "a:1:18", "expected '}'"},
        {"type :t = { l 1099511627776 }", "a:1:13", "limit of 1 TiB"},
        {"type :t = { b 2000000000 }\nfunction $f(:t %a) {\n@s\nret\n}", "a:2:13",
         "limit of 1 GiB"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct parsed *p = parse_il(cases[i][0]);
        assert_refused(p, cases[i][1], cases[i][2]);
        free_parsed(p);
    }
}

static void an_error_names_its_own_file(void **state)
{
    static const char *const cases[][4] = {
        {"type :t = {}", "function $f(:t %a) {\n@s\nret\n}", "b:1:13", ":t is used before"},
        {"export data $d = {}", "\nexport data $d = {}", "b:2:13", "$d is defined twice"},
        {"function $f() {\n@s\njmp", "", "a:3:4", "the file ends"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct parsed *p = parse_files((const char *[]){cases[i][0], cases[i][1], NULL});
        assert_refused(p, cases[i][2], cases[i][3]);
        free_parsed(p);
    }
}

static void a_report_shows_the_line(void **state)
{
    (void)state;
    struct parsed *p = parse_il("\r\n\r\tdata $d = { b \"\xc3\xa9\x1b\" ! }\r\nnext");
    assert_string_equal(p->error, "a:3:21: error: expected ',' or '}', but found '!'\n"
                                  "\tdata $d = { b \"\xc3\xa9?\" ! }\n"
                                  "\t                   ^\n");
    free_parsed(p);
}

static void a_long_list_is_refused_in_few_words(void **state)
{
    static char text[5 * MAX_ARGUMENTS + 64];
    (void)state;
    char *at = text + sprintf(text, "function $f() {\n@s\ncall $g(");
    for (int i = 0; i <= MAX_ARGUMENTS; i++)
        at += sprintf(at, "w 1, ");
    sprintf(at, ")\nret\n}");
    struct parsed *p = parse_il(text);
    assert_refused(p, "a:3:81929", "limit of 16384");
    assert_true(strlen(p->error) < 512);
    free_parsed(p);
}

/* Under a sanitizer, this also shows that nothing reads past the end. */
static void every_truncation_is_refused_or_complete(void **state)
{
    char text[] =
        "type :t = align 8 { { w 2, } }\n"
        "dbgfile \"a\\n\"\nsection \"s\" \"a\" data $d = { b \"\\x4\", l $d + 1, d d_1 }\n"
        "export function :t $f(env %e, :t %long_parameter_name, ...) {\n@start # c\n"
        "\t%x =ub call $\"g\"(l extern $d, ..., s s_1)\n\tdbgloc 1, 2\n@next\n"
        "\t%p =w phi @start %x, @next -1\n\tjnz %p, @next, @end\n@end\n\tret %e\n}";
    (void)state;
    size_t function = (size_t)(strstr(text, "export") - text);
    for (size_t size = sizeof text; size-- > 0;) {
        text[size] = '\0';
        struct parsed *p = parse_il(text);
        assert_int_not_equal(p->fault.status, PHIAL_ERR_CHECK);
        if (size > function)
            assert_int_equal(p->error == NULL, size == sizeof text - 1);
        free_parsed(p);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_bodies_are_refused),
        cmocka_unit_test(bad_definitions_are_refused),
        cmocka_unit_test(an_error_names_its_own_file),
        cmocka_unit_test(a_report_shows_the_line),
        cmocka_unit_test(a_long_list_is_refused_in_few_words),
        cmocka_unit_test(every_truncation_is_refused_or_complete),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
