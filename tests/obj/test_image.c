/* Code in memory: far symbols, page protections, initialisers, thread-local data and refusals. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <phial/phial.h>

static char trace[16];

static int note(int letter)
{
    trace[strlen(trace)] = (char)letter;
    return letter;
}

/* `$far` is never read, so it can be half of the address space away. */
#define FAR_ADDRESS ((uintptr_t)1 << 62)

static void *resolve(void *user, const char *name)
{
    uintptr_t address = !strcmp(name, "note")   ? (uintptr_t)note
                        : !strcmp(name, "far")  ? FAR_ADDRESS
                        : !strcmp(name, "cell") ? (uintptr_t)user
                                                : 0;
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static long cell = 42;

static phial_code *try_load(const char *il, const char *cause)
{
    if (!phial_host_target())
        skip();
    memset(trace, 0, sizeof trace);
    phial_context *context = phial_new(NULL);
    phial_code *code;
    phial_status status = phial_load(context, &(phial_source){"test", il, strlen(il)}, 1, NULL,
                                     &(phial_resolver){resolve, &cell}, &code);
    if (cause ? status != PHIAL_ERR_INPUT || !strstr(phial_error(context), cause) : status)
        fail_msg("expected %s, not: %s", cause ? cause : "success", phial_error(context));
    phial_free(context);
    return code;
}

static phial_code *load(const char *il)
{
    return try_load(il, NULL);
}

static long call(const phial_code *code, const char *name)
{
    return ((long (*)(void))phial_code_function(code, name))();
}

#define FUNCTION(name, body) "export function l $" name "() {\n@start\n" body "}\n"

static void symbols_may_be_anywhere(void **state)
{
    (void)state;
    phial_code *code = load(
        FUNCTION("address", "%r =l add $far, 8\nret %r\n") FUNCTION(
            "read", "%r =l loadl $cell\nret %r\n") FUNCTION("called", "%r =w call $note(w 97)\n"
                                                                      "%l =l extsw %r\nret %l\n")
            FUNCTION("never",
                     "call $far()\nret 0\n") "export data $table = { l $far + 16, l $note }\n");
    assert_int_equal(call(code, "address"), FAR_ADDRESS + 8);
    assert_int_equal(call(code, "read"), 42);
    assert_int_equal(call(code, "called"), 'a');
    const uintptr_t *table = phial_code_data(code, "table");
    assert_int_equal(table[0], FAR_ADDRESS + 16);
    assert_int_equal(table[1], (uintptr_t)note);
    phial_code_free(code);
}

static void expect_protection(uintptr_t address, const char *expected)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps)
        skip();
    char line[4352], found[4] = "";
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (start <= address && address < end)
            memcpy(found, rest + 1, 3);
    }
    fclose(maps);
    assert_string_equal(found, expected);
}

static void pages_are_writable_or_executable(void **state)
{
    (void)state;
    phial_code *code =
        load(FUNCTION("f", "ret 1\n") "export data $d = align 65536 { w 1 }\n"
                                      "export section \".rodata\" data $c = { l $d }\n"
                                      "export data $z = { z 1000000000 }\n"
                                      "export common data $m = { z 8 }\n");
    char *zeros = phial_code_data(code, "z");
    uintptr_t data = (uintptr_t)phial_code_data(code, "d");
    uintptr_t function = (uintptr_t)phial_code_function(code, "f");
    assert_int_equal(data % 65536, 0);
    assert_int_equal(*(uintptr_t *)phial_code_data(code, "c"), data);
    assert_int_equal(zeros[999999999], 0);
    expect_protection(function, "r-x");
    expect_protection((uintptr_t)phial_code_data(code, "c"), "r-x");
    expect_protection(data, "rw-");
    expect_protection((uintptr_t)phial_code_data(code, "m"), "rw-");
    phial_code_free(code);
    expect_protection(function, "");
}

#define NOTER(letter, code) "function $" letter "() {\n@start\ncall $note(w " code ")\nret\n}\n"

static void initialisers_run_in_a_linkers_order(void **state)
{
    (void)state;
    phial_code *code =
        load(NOTER("a", "97") NOTER("b", "98") NOTER("c", "99")
                 NOTER("d", "100") "section \".init_array\" data $i1 = { l $d, l $a }\n"
                                   "section \".init_array.200\" data $i2 = { l $c }\n"
                                   "section \".init_array.00099\" data $i3 = { l $b }\n"
                                   "section \".preinit_array\" data $i4 = { l $a }\n"
                                   "section \".fini_array\" data $f1 = { l $b, l $c }\n"
                                   "section \".fini_array.5\" data $f2 = { l $d }\n");
    assert_string_equal(trace, "abcda");
    phial_code_stop(code);
    phial_code_free(code);
    assert_string_equal(trace, "abcdacbd");
}

struct visit {
    const phial_code *code;
    long first, second;
    uintptr_t address;
};

static void *count_twice(void *argument)
{
    struct visit *visit = argument;
    visit->first = call(visit->code, "next");
    visit->second = call(visit->code, "next");
    visit->address = (uintptr_t)phial_code_data(visit->code, "steps");
    return NULL;
}

static void each_thread_has_its_own_data(void **state)
{
    (void)state;
    phial_code *code = load("export section \".tbss\" \"awT\" data $steps = align 256 { z 16 }\n"
                            "thread data $start = { l 100 }\n" FUNCTION(
                                "next", "%at =l add thread $steps, 8\n%n =l loadl %at\n"
                                        "%n =l add %n, 1\nstorel %n, %at\n"
                                        "%s =l loadl thread $start\nstorel 200, thread $start\n"
                                        "%r =l add %s, %n\nret %r\n"));
    struct visit visits[3] = {{.code = code}, {.code = code}, {.code = code}};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_twice, &visits[i]), 0);
    count_twice(&visits[2]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(visits[i].first, 101);
        assert_int_equal(visits[i].second, 202);
        assert_int_equal(visits[i].address % 256, 0);
        assert_int_not_equal(visits[i].address, visits[(i + 1) % 3].address);
    }
    assert_int_equal(((long *)phial_code_data(code, "steps"))[1], 2);
    phial_code_free(code);
}

static void what_cannot_be_loaded_is_refused(void **state)
{
    (void)state;
    try_load(FUNCTION("f", "call $missing()\nret 0\n"), "$missing is used");
    try_load(FUNCTION("f", "ret extern thread $errno\n"), "thread-local $errno");
    try_load("data $x = { w 0 }\n" FUNCTION("f", "ret thread $x\n"), "not defined so");
    try_load("section \"both\" \"awx\" " FUNCTION("f", "ret 0\n"), "writable and executable");
    try_load("export data $narrow = { w $far }\n", "$far lies beyond the reach");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_may_be_anywhere),
        cmocka_unit_test(pages_are_writable_or_executable),
        cmocka_unit_test(initialisers_run_in_a_linkers_order),
        cmocka_unit_test(each_thread_has_its_own_data),
        cmocka_unit_test(what_cannot_be_loaded_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
