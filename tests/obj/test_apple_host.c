/* Code in memory where the host is Apple's. The linker has the library take this one for that. */
#include <execinfo.h>

#include "obj/loading.h"
#include "target/targets.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
const struct target *__wrap_ph_host_target(void);

const struct target *__wrap_ph_host_target(void)
{
#if defined(__x86_64__)
    return ph_find_target("amd64_apple");
#elif defined(__aarch64__)
    return ph_find_target("arm64_apple");
#else
    return NULL;
#endif
}

static long digits;

static long append_digit(long digit)
{
    return digits = 10 * digits + digit;
}

#define APPENDER(name, digit) "function $" name "() {\n@start\ncall $g(l " digit ")\nret\n}\n"

static void routines_run_by_their_priorities(void **state)
{
    (void)state;
    phial_context *context = new_context(NULL, NULL);
    assert_non_null(strstr(phial_host_target(), "_apple"));
    phial_code *code = load_il(context, append_digit, "%s%s",
                               APPENDER("a", "1") APPENDER("b", "2") APPENDER("c", "3"),
                               "section \"__DATA,__mod_init_func\" data $second = { l $b }\n"
                               "section \".init_array.5\" data $first = { l $a }\n"
                               "section \".fini_array.5\" data $last = { l $a }\n"
                               "section \"__DATA\" \"__mod_term_func\" data $third = { l $c }\n");
    phial_code_start(code, 0, NULL, NULL);
    assert_int_equal(digits, 12);
    phial_code_free(code);
    assert_int_equal(digits, 1231);
    phial_free(context);
}

static void sections_and_threads_data_are_found(void **state)
{
    (void)state;
    phial_context *context = new_context(NULL, NULL);
    phial_code *code =
        load_il(context, NULL, "%s",
                "section \"hooks\" data $a = { l 1, l 2 }\n"
                "section \"__DATA,hooks\" data $b = { l 3 }\n"
                "thread data $count = { l 100 }\n"
                "export function l $\"_f\"(l %x) {\n@start\n"
                "%size =l sub $section$end$__DATA$hooks, $section$start$__DATA$hooks\n"
                "%old =l loadl thread $count\n"
                "%new =l add %old, %size\n"
                "storel %new, thread $count\n"
                "ret %new\n}\n");
    assert_int_equal(f_of(code)(0), 124);
    assert_int_equal(f_of(code)(0), 148);
    phial_code_free(code);
    phial_free(context);
}

static long count_frames(long unused)
{
    (void)unused;
    void *frames[64];
    return backtrace(frames, 64);
}

/* For a debugger, the format's own writer sees each function too. */
static void debugged_code_runs_and_unwinds(void **state)
{
    (void)state;
    phial_heap_options options = {.debugger = true};
    phial_context *context = new_context(&options, NULL);
    phial_code *code = load_il(context, count_frames, "%s",
                               "dbgfile \"a.c\"\n"
                               "thread data $each = { d d_2 }\n"
                               "export function l $f(l %x) {\n@start\ndbgloc 3\n"
                               "%n =l call $g(l %x)\n"
                               "%d =d sltof %n\n"
                               "%e =d loadd thread $each\n"
                               "%d =d mul %d, %e\n"
                               "%d =d add %d, d_1000.1\n"
                               "%n =l dtosi %d\n"
                               "ret %n\n}\n");
    unary *volatile direct = count_frames;
    assert_int_equal(f_of(code)(0), 2 * (direct(0) + 1) + 1000);
    phial_code_free(code);
    phial_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(routines_run_by_their_priorities),
        cmocka_unit_test(sections_and_threads_data_are_found),
        cmocka_unit_test(debugged_code_runs_and_unwinds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
