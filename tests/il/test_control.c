/* Mistakes in switches, weights, indirect jumps, lists of results and tail calls are refused with
 * their place and their cause, at every level. « marks the place. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>
#include <phial/phial.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static bool discard(void *user, const void *bytes, size_t size)
{
    (void)user;
    (void)bytes;
    (void)size;
    return true;
}

/* Takes the mark out of `text`, and writes how an error there starts. */
static void take_mark(char *text, char *start, size_t size)
{
    char *mark = strstr(text, "«");
    const char *line_start = text;
    unsigned line = 1;
    assert_non_null(mark);
    for (const char *at = text; at != mark; at++) {
        if (*at == '\n') {
            line++;
            line_start = at + 1;
        }
    }
    snprintf(start, size, "a:%u:%u: error: ", line, (unsigned)(mark - line_start) + 1);
    memmove(mark, mark + strlen("«"), strlen(mark + strlen("«")) + 1);
}

static void assert_refused(const char *target, const char *marked, const char *cause)
{
    char text[1024], start[32];
    snprintf(text, sizeof text, "%s", marked);
    take_mark(text, start, sizeof start);
    phial_context *context = phial_new(NULL);
    for (int level = 0; level < 2; level++) {
        phial_options options = {.target = target, .unoptimised = level == 0};
        phial_status status = phial_compile(context, &(phial_source){"a", text, strlen(text)}, 1,
                                            &options, PHIAL_OBJECT, &(phial_writer){discard, NULL});
        const char *error = phial_error(context);
        if (status != PHIAL_ERR_INPUT || strstr(error, start) != error || !strstr(error, cause))
            fail_msg("wanted %s%s in\n%s\nbut got %s", start, cause, text, error);
    }
    phial_free(context);
}

static void bad_bodies_are_refused(void **state)
{
    /* Each ends the first block of a function of the word %w and the long %l. */
    static const char *const cases[][2] = {
        {"switchw %w, @a, 1 @a, 2 @b, «1 @b", "already has a case for 1"},
        {"switchw %w, @a, -1 @a, «4294967295 @a", "already has a case for -1"},
        {"switchl «%w, @a", "this operand must be a long"},
        {"switchw %w, @a, «%w @b", "expected"},
        {"switchw %w, @a, 1 «@c", "@c is not a block"},
        {"switchw %w, @a, 1 «@start", "is the first block"},
        {"%x =w «switchw %w, @a", "has no result"},
        {"switchw %w, @a, 1 @c, 2 @c, 3 @b\n@c\n%p =w phi @start 1, «@start 2\njmp @a",
         "names @start twice"},
        {"jnz %w, @a weight «4294967296, @b", "a weight must be from 0"},
        {"jnz %w, @a, @b weight «-1", "a weight must be from 0"},
        {"jnz %w, @a «often, @b", "expected ','"},
        {"ijmp «%w, @a", "this operand must be a long"},
        {"ijmp %l, @a, «@start", "is the first block"},
        {"«ijmp %l", "no block of this function has its address taken"},
        {"ijmp $f«@c, @a", "@c is not a block"},
        {"ijmp $f«@start, @a", "is the first block"},
        {"ijmp $g«@a, @a", "$g is not a function of this file"},
        {"«ijmp $f@c\n@c\n%p =w phi @start 1\njmp @a", "must list its targets"},
        {"«ret 1", "$f returns 2 values, not 1"},
        {"ret 1, 2«, 3", "returns only 2 values"},
        {"ret 1, «%w", "this operand must be a double"},
        {"%a, %b =(w«) call $g()", "a type for each temporary"},
        {"%a, %b =(w, w«, w) call $g()", "expected ')'"},
        {"%a, %b =(w, «sb) call $g()", "w, l, s or d"},
        {"%a, %b =(w, w) «add 1, 2", "only a call can have several results"},
        {"%a, «1 =(w, w) call $g()", "a temporary"},
        {"%a =w «tail $g()", "has no result"},
        {"tail $g()\n«ret", "after a jump"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[512];
        snprintf(text, sizeof text,
                 "export function (w, d) $f(w %%w, l %%l) {\n@start\n%s\n@a\nret\n@b\nret\n}\n",
                 cases[i][0]);
        assert_refused(NULL, text, cases[i][1]);
    }
}

static void bad_definitions_are_refused(void **state)
{
    (void)state;
    assert_refused(NULL, "function (w, «:t) $f() {\n@s\nret\n}", "w, l, s or d");
    assert_refused(NULL, "function («) $f() {\n@s\nret\n}", "w, l, s or d");
    assert_refused(NULL, "data $d = { l $d«@a }", "$d is not a function of this file");
    assert_refused(NULL, "data $d = { l $f«@a }\nfunction $f() {\n@s\nret\n}", "@a is not a block");
}

#define NINE(x) x "0, " x "1, " x "2, " x "3, " x "4, " x "5, " x "6, " x "7, " x "8"

static void tail_calls_that_do_not_fit_are_refused(void **state)
{
    (void)state;
    for (size_t i = 0; phial_target_name(i); i++) {
        const char *target = phial_target_name(i);
        assert_refused(target, "export function $f() {\n@s\n«tail $g(" NINE("l ") ")\n}",
                       "on the stack, but $f is passed only 0");
        assert_refused(target,
                       "type :t = { l 9 }\nexport function $f(:t %t) {\n@s\n«tail $g(:t %t)\n}",
                       ":t is passed in memory");
    }
    assert_refused(
        "amd64_sysv",
        "type :t = { l 9 }\nexport function $f(:t %t) {\n@s\n«tail $g(" NINE("l ") ")\n}",
        "would overwrite an aggregate");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_bodies_are_refused),
        cmocka_unit_test(bad_definitions_are_refused),
        cmocka_unit_test(tail_calls_that_do_not_fit_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
