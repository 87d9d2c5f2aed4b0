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
    const char *il = FUNCTION("d $f(w %n, ...)",
                              "%list =l alloc8 32\nvastart %list\n%x =d vaarg %list\nret %x\n");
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

static void expect_at(const char *cpu, const char *il, const char *mnemonics)
{
    expect_mnemonics_with((phial_options){.target = "amd64_sysv", .cpu = cpu, .aggressive = true},
                          il, mnemonics);
}

static void counts_and_rounding_are_instructions(void **state)
{
    (void)state;
    expect_at("x86-64-v2", FUNCTION("l $f(l %x)", "%r =l popcnt %x\nret %r\n"), "xorl popcntq ret");
    expect_at("x86-64-v2", FUNCTION("d $f(d %x)", "%r =d floor %x\nret %r\n"), "roundsd ret");
    expect_at("x86-64-v3", FUNCTION("w $f(w %x)", "%y =w clz %x\n%r =w ctz %y\nret %r\n"),
              "lzcntl tzcntl ret");
}

static void bits_are_moved_without_fixed_registers(void **state)
{
    (void)state;
#define OF_TWO(body) FUNCTION("l $f(l %x, l %y)", body "\nret %r\n")
    expect_at("x86-64-v3", OF_TWO("%r =l sar %x, %y"), "sarxq ret");
    expect_at("x86-64-v3", OF_TWO("%r =l rotr %x, 5"), "rorxq ret");
    expect_at("x86-64-v3", OF_TWO("%n =l xor %y, -1\n%r =l and %n, %x"), "andnq ret");
    expect_at("x86-64-v3", OF_TWO("%n =l sub %x, 1\n%r =l and %n, %x"), "blsrq ret");
    expect_at("x86-64-v3", OF_TWO("%n =l neg %x\n%r =l and %n, %x"), "blsiq ret");
    expect_at("x86-64-v3", OF_TWO("%b =l shl 1, %y\n%m =l sub %b, 1\n%r =l and %x, %m"),
              "andl bzhiq ret");
}

static void floats_have_three_operands_and_are_not_fused(void **state)
{
    (void)state;
    expect_at("x86-64-v3",
              FUNCTION("d $f(d %x, d %y)",
                       "%p =d mul %x, %y\n%q =d sub %x, %p\n%r =d div %y, %q\nret %r\n"),
              "vmulsd vsubsd vdivsd ret");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_code_can_be_kept_out_of_vector_registers),
        cmocka_unit_test(a_variadic_function_with_floats_still_saves_them),
        cmocka_unit_test(a_cpu_belongs_to_its_target),
        cmocka_unit_test(counts_and_rounding_are_instructions),
        cmocka_unit_test(bits_are_moved_without_fixed_registers),
        cmocka_unit_test(floats_have_three_operands_and_are_not_fused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
