/* What `--cpu` chooses. */
#include <string.h>

#include "mach/expect.h"

static const char integer_code[] =
    "type :big = { l 9 }\n" FUNCTION("$copy(l %p, l %q)",
                                     "blit %q, %p, 16\ncall $g()\nblit %p, %q, 100\ncall $g()\n"
                                     "blit %q, %p, 256\ncall $g()\nblit %p, %q, 5000\nret\n")
        FUNCTION("$fill(l %p)", "call $memset(l %p, w 0, l 64)\nret\n")
            FUNCTION(":big $pass(:big %a, l %p)", "call $h(:big %p, :big %a)\nret %p\n")
                FUNCTION("w $print(l %format, ...)",
                         "%list =l alloc8 32\nvastart %list\n%n =w vaarg %list\n"
                         "call $vprint(l %format, l %list)\nret %n\n");

static bool names_vector_register(phial_options options, const char *il)
{
    Text text = assembly_of(options, &(phial_source){"test", il, strlen(il)}, 1);
    const char *at = text_string(&text);
    assert_null(strstr(at, "error"));
    bool found = strstr(at, "%xmm") || strstr(at, "%ymm");
    for (; (at = strchr(at, ' ')); at++)
        found |= at[1] && strchr("qvds", at[1]) && at[2] >= '0' && at[2] <= '9';
    text_free(&text);
    return found;
}

static void integer_code_can_be_kept_out_of_vector_registers(void **state)
{
    (void)state;
    static const char *const targets[] = {"amd64_sysv", "amd64_win", "arm64", "arm64_apple"};
    for (unsigned i = 0; i < 3 * sizeof targets / sizeof *targets; i++) {
        phial_options options = {
            .target = targets[i / 3], .unoptimised = i % 3 == 0, .aggressive = i % 3 == 2};
        assert_true(names_vector_register(options, integer_code));
        options.cpu = "no-vectors";
        assert_false(names_vector_register(options, integer_code));
    }
}

static void a_variadic_function_with_floats_still_saves_them(void **state)
{
    (void)state;
    const char *il =
        FUNCTION("d $f(w %n, ...)", "%list =l alloc8 32\nvastart %list\n%x =d vaarg %list\nret %x\n");
    expect_text_with((phial_options){.target = "amd64_sysv", .cpu = "no-vectors"}, il, "%xmm7");
    expect_text_with((phial_options){.target = "arm64", .cpu = "no-vectors"}, il, "q7");
}

static void a_cpu_belongs_to_its_target(void **state)
{
    (void)state;
    expect_text_with((phial_options){.target = "amd64_sysv", .cpu = "v3"}, "",
                     "no cpu 'v3'|baseline, x86-64-v2, x86-64-v3, native and no-vectors");
    expect_text_with((phial_options){.target = "arm64", .cpu = "x86-64-v2"}, "",
                     "no cpu 'x86-64-v2' for 'arm64'; there are baseline, native and no-vectors");
    const char *foreign = strcmp(phial_host_target(), "rv64") == 0 ? "arm64" : "rv64";
    expect_text_with((phial_options){.target = foreign, .cpu = "native"}, "", "'native' is this");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_code_can_be_kept_out_of_vector_registers),
        cmocka_unit_test(a_variadic_function_with_floats_still_saves_them),
        cmocka_unit_test(a_cpu_belongs_to_its_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
