/* What attributes, and promises short of a whole module's, do to the code. */
#include <string.h>

#include "mach/expect.h"

#define AMD64 "amd64_sysv"
#define LOCAL(signature, body) "function " signature " {\n@start\n" body "}\n"
#define CALLER FUNCTION("w $f()", "%r =w call $g()\nret %r\n")
#define SEVEN LOCAL("w $g()", "ret 7\n")

static const phial_options usual = {.target = "rv64"};
static const phial_options unoptimised = {.target = "rv64", .unoptimised = true};

static void inlining_is_forced_or_forbidden(void **state)
{
    (void)state;
    expect_text_with(usual, SEVEN CALLER, "f:|li a0, 7");
    expect_text_with(usual, "noinline " SEVEN CALLER, "f:|call g");
    expect_text_with(usual, SEVEN CALLER "noinline declare $g", "f:|call g");
    expect_text("rv64", "weak " SEVEN CALLER, ".weak g|f:|tail g");
    expect_text_with(usual, "export " SEVEN CALLER, "f:|call g");
    expect_text_with(usual, "hidden " SEVEN CALLER, ".hidden g|.globl g|f:|li a0, 7");
    expect_text_with(usual, "export assume \"no-interposition\" " SEVEN CALLER, "f:|li a0, 7");
    expect_text_with(usual, "export inline " SEVEN CALLER, "f:|li a0, 7");
    expect_text_with(unoptimised, "inline " SEVEN CALLER, "f:|li a0, 7");
    expect_text_with((phial_options){.target = "rv64", .disable = "inline"}, "inline " SEVEN CALLER,
                     "f:|li a0, 7");
}

static void what_cannot_be_inlined_is_an_error(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"inline declare $g\n" CALLER, "error: $g cannot be inlined into $f: it is not defined"},
        {"inline " LOCAL("w $g()", "%r =w call $g()\nret %r\n") CALLER, "it calls itself"},
        {"inline " LOCAL("w $g()", "call $h()\nret 1\n") "inline " LOCAL("$h()", "call $g()\nret\n")
             CALLER,
         "it calls itself"},
        {"inline " LOCAL("w $g(w %x)", "ret %x\n") CALLER, "does not match"},
        {"inline " LOCAL("w $g(...)", "ret 1\n") CALLER, "it is variadic"},
        {"inline " LOCAL("w $g()", "@next\n%p =l alloc8 800\nret %p\n") CALLER, "grows the stack"},
        {"inline " LOCAL("w $g()", "call $setjmp()\nret 1\n") CALLER, "returns twice"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        expect_text_with(usual, rows[i][0], rows[i][1]);
        expect_text_with(unoptimised, rows[i][0], rows[i][1]);
    }
}

static void a_cold_function_stands_apart(void **state)
{
    (void)state;
    expect_text_with(usual, "cold " SEVEN CALLER, ".text.unlikely|g:|.text\n|f:|call g");
    expect_text_with(usual, "cold section \".init\" " SEVEN CALLER, ".init|g:|f:");
    expect_text_with(usual, "cold " SEVEN "export data $\".text.unlikely\" = { w 1 }",
                     "is named as a section");
}

static void a_declaration_says_how_a_call_ends(void **state)
{
    (void)state;
#define BRANCHING                                                                                  \
    FUNCTION("$f(w %x)", "jnz %x, @a, @b\n@a\ncall $g()\ncall $after()\nret\n@b\ncall "            \
                         "$h()\nret\n")
    expect_text_with(usual, BRANCHING, "call g|call after|call h");
    expect_text_with(usual, "cold declare $g " BRANCHING, "call h|call g|call after");
    expect_text_with(usual, "noreturn declare $g " BRANCHING, "call h|call g\n\tebreak");
    expect_text(AMD64, "returnstwice declare $g " CALLER, "call g\n\tendbr64");
}

static void loads_of_read_only_data_fold(void **state)
{
    (void)state;
#define READER FUNCTION("w $f()", "call $g(l $d)\n%r =w loadw $d\nret %r\n")
    expect_text_with(usual, "export data $d = { w 9 }\n" READER, "call g|lw");
    expect_text_with(usual, "export readonly data $d = { w 9 }\n" READER,
                     ".rodata|call g|li a0, 9");
    expect_text_with(usual, "weak readonly data $d = { w 9 }\n" READER, "call g|lw");
    expect_text_with(
        usual,
        "readonly data $d = { w 9 }\n" FUNCTION("w $f()", "%r =w volatile loadw $d\nret %r\n"),
        "lw");
    expect_text_with(usual,
                     "readonly declare $d\n" FUNCTION("w $f()",
                                                      "%a =w loadw $d\ncall $g()\n%b =w loadw $d\n"
                                                      "%r =w sub %a, %b\nret %r\n"),
                     "call g|li a0, 0");
}

/* Only a plain load is narrowed. */
#define LOW_BYTE(modifier, address) "%a =l " modifier " loadl " address "\n%r =w extub %a\n"
#define PLAIN "assume \"plain-memory\" "

static void plain_memory_is_promised_for_a_part(void **state)
{
    (void)state;
    expect_text_with(usual, FUNCTION("w $f(l %p)", LOW_BYTE("", "%p") "ret %r\n"), "ld a");
    expect_text_with(usual, FUNCTION("w $f(l %p)", LOW_BYTE("plain", "%p") "ret %r\n"), "lbu a");
    expect_text_with(usual, PLAIN FUNCTION("w $f(l %p)", LOW_BYTE("", "%p") "ret %r\n"), "lbu a");
    expect_text_with(usual, PLAIN "declare $d " FUNCTION("w $f()", LOW_BYTE("", "$d") "ret %r\n"),
                     "lbu a");
    expect_text_with((phial_options){.target = AMD64},
                     FUNCTION("$f(l %p, l %q)", "plain blit %p, %q, 23\nret\n"), "15(%rdi)");
}

static void a_promise_survives_inlining_and_does_not_spread(void **state)
{
    (void)state;
#define INNER LOCAL("l $g(l %p)", "%v =l loadl %p\nret %v\n")
#define OUTER                                                                                      \
    FUNCTION("w $f(l %p, l %q)", "%v =l call $g(l %p)\n%x =w extub %v\n" LOW_BYTE(                 \
                                     "", "%q") "%r =w add %r, %x\nret %r\n")
    expect_text_with(usual, PLAIN INNER OUTER, "lbu|0(a0)|ld|0(a1)");
    expect_text_with(usual, INNER PLAIN OUTER, "ld|0(a0)|lbu|0(a1)");
    expect_text_with(usual, "inline " INNER PLAIN OUTER, "ld|0(a0)|lbu|0(a1)");
}

static void bounds_and_the_library_are_promised_for_a_part(void **state)
{
    (void)state;
#define STRAYING(modifier)                                                                         \
    FUNCTION("w $f(w %i)", "storew 5, $a\n%n =l extsw %i\n%p =l add $b, %n\n" modifier             \
                           " storew 0, %p\n%r =w loadw $a\nret %r\n")
    expect_text_with(usual, STRAYING(""), "sw zero|lw a0");
    expect_text_with(usual, STRAYING("inbounds"), "sw zero|mv a0");
    expect_text_with(usual, "assume \"in-bounds\" " STRAYING(""), "sw zero|mv a0");
#define EXITING FUNCTION("$f()", "call $exit(w 1)\nret\n")
    expect_text_with(usual, EXITING, "call exit|ret");
    expect_text_with(usual, "assume \"libc\" declare $exit " EXITING, "call exit\n\tebreak");
    expect_text_with(usual, "assume \"libc\" " EXITING, "call exit\n\tebreak");
}

/* Compiles two files, in both orders, and looks for what must and what must not be written. */
static void expect_joined(const char *one, const char *other, const char *wanted,
                          const char *unwanted)
{
    phial_source sources[] = {
        {"a", one, strlen(one)}, {"b", other, strlen(other)}, {"a", one, strlen(one)}};
    for (size_t first = 0; first < 2; first++) {
        Text text = assembly_of(usual, sources + first, 2);
        assert_non_null(strstr(text_string(&text), wanted));
        assert_null(strstr(text_string(&text), unwanted));
        text_free(&text);
    }
}

static void files_are_joined_as_a_linker_would(void **state)
{
    (void)state;
    expect_joined("weak " SEVEN CALLER, FUNCTION("w $g()", "ret 8\n"), "li a0, 8", "li a0, 7");
    expect_joined("weak " SEVEN CALLER, FUNCTION("w $g()", "ret 8\n"), ".globl g", ".weak");
    expect_joined("weak " SEVEN CALLER, "weak " SEVEN, ".weak g", ".globl g");
    expect_joined("weak " SEVEN, CALLER, ".weak g", ".globl g");
    expect_joined("weak declare $g " CALLER, "export data $p = { l $g }", "call g", ".weak");
    expect_joined("noinline declare $g " CALLER, "hidden " SEVEN, "call g", ".weak");
}

static void conflicts_are_refused(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"inline noinline declare $g", "1:25: error: $g cannot be both always and never"},
        {"weak declare $g inline " SEVEN, "$g is weak, so it cannot be inlined"},
        {"readonly " SEVEN, "only data can be read-only"},
        {"cold declare $d data $d = {}", "1:22: error: $d is data, but has an attribute"},
        {"thread readonly data $d = {}", "cannot be read-only"},
        {"weak common data $d = { z 1 }", "cannot be weak"},
        {"weak " SEVEN "weak " SEVEN, "$g is defined twice"},
        {"export declare $g", "no linkage"},
        {"assume \"libc\" data $d = {}", "can promise only plain-memory"},
        {"assume \"speed\" " SEVEN, "1:8: error: there is no promise named 'speed'"},
        {"weak type :t = { w }", "expected 'function' or 'data'"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        expect_text_with(usual, rows[i][0], rows[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inlining_is_forced_or_forbidden),
        cmocka_unit_test(what_cannot_be_inlined_is_an_error),
        cmocka_unit_test(a_cold_function_stands_apart),
        cmocka_unit_test(a_declaration_says_how_a_call_ends),
        cmocka_unit_test(loads_of_read_only_data_fold),
        cmocka_unit_test(plain_memory_is_promised_for_a_part),
        cmocka_unit_test(a_promise_survives_inlining_and_does_not_spread),
        cmocka_unit_test(bounds_and_the_library_are_promised_for_a_part),
        cmocka_unit_test(files_are_joined_as_a_linker_would),
        cmocka_unit_test(conflicts_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
