/* The x86-64 code for small functions: which instructions, whatever their registers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <phial/phial.h>

#include "oracle/text.h"

static bool collect(void *text, const void *bytes, size_t size)
{
    text_add(text, "%.*s", (int)size, (const char *)bytes);
    return true;
}

/* The assembly of `il`, or the error. */
static Text compile(const char *il)
{
    Text text = {0};
    phial_context *context = phial_new(NULL);
    phial_source source = {"test", il, strlen(il)};
    phial_options options = {.target = "amd64_sysv", .check = true};
    if (phial_compile(context, &source, 1, &options, PHIAL_ASSEMBLY,
                      &(phial_writer){collect, &text}))
        text_append(&text, phial_error(context));
    phial_free(context);
    return text;
}

static bool is_register_move(const char *line)
{
    const char *comma = line + strcspn(line, ",\n");
    return (!strncmp(line, "movq %r", 7) || !strncmp(line, "movaps %", 8)) &&
           !strncmp(comma, ", %", 3);
}

/* Compares the mnemonics, leaving out the allocator's moves. */
static void expect_mnemonics(const char *il, const char *expected)
{
    Text text = compile(il), found = {0};
    for (const char *at = text_string(&text); (at = strstr(at, "\n\t"));) {
        at += 2;
        if (*at != '.' && !is_register_move(at))
            text_add(&found, "%s%.*s", found.size ? " " : "", (int)strcspn(at, " \n"), at);
    }
    if (strcmp(text_string(&found), expected) != 0)
        fail_msg("expected \"%s\", not:\n%s", expected, text_string(&text));
    text_free(&found);
    text_free(&text);
}

/* The parts are separated by `|`, and must stand in that order. */
static void expect_text(const char *il, const char *parts)
{
    Text text = compile(il);
    const char *at = text_string(&text);
    for (const char *part = parts; *part; part += *part == '|') {
        size_t length = strcspn(part, "|");
        while (*at && strncmp(at, part, length) != 0)
            at++;
        if (!*at)
            fail_msg("expected \"%s\", not:\n%s", part, text_string(&text));
        at += length;
        part += length;
    }
    text_free(&text);
}

#define FUNCTION(signature, body) "export function " signature " {\n@start\n" body "}\n"

static void operands_fold(void **state)
{
    (void)state;
    expect_text(FUNCTION("l $f(l %p, l %i)", "%a =l mul %i, 4\n%b =l add %p, %a\n%c =l add %b, 12\n"
                                             "%r =l loadsw %c\nret %r\n"),
                "movslq 12(%rdi,%rsi,4), %rax\n\tret");
    expect_mnemonics(FUNCTION("$f(l %p, w %x)", "%a =w loadw %p\n%b =w or %a, %x\n"
                                                "storew %b, %p\nret\n"),
                     "orl ret");
    expect_mnemonics(FUNCTION("l $f(l %x)", "%r =l mul %x, 45\nret %r\n"), "leaq leaq ret");
    expect_mnemonics(FUNCTION("l $f(w %x)", "%a =w xor %x, 9\n%r =l extuw %a\nret %r\n"),
                     "xorl ret");
    expect_mnemonics(FUNCTION("w $f(l %p)", "%a =w loadub %p\n%r =w ceqw %a, 200\nret %r\n"),
                     "xorl cmpb sete ret");
    expect_mnemonics(FUNCTION("d $f(w %x)", "%r =d swtof %x\nret %r\n"), "xorps cvtsi2sdl ret");
}

static void a_loop_uses_the_flags_of_its_step(void **state)
{
    (void)state;
    expect_mnemonics(FUNCTION("$f(l %p, l %n)", "@loop\n%n =l sub %n, 1\n%q =l loadl %p\n"
                                                "storel %n, %q\n%p =l copy %q\n%c =w cnel %n, 0\n"
                                                "jnz %c, @loop, @end\n@end\nret\n"),
                     "movq decq movq jne ret");
}

static void symbols_link_anywhere(void **state)
{
    (void)state;
    expect_text(FUNCTION("l $f()", "ret $puts\n"), "GOTPCREL, puts");
    expect_text("export data $g = { w 1 }\n" FUNCTION("l $f()", "ret $g\n"), "GOTPCREL, g");
    expect_text("data $g = { w 1 }\n" FUNCTION("l $f()", "ret $g\n"), "leaq g(%rip)");
    expect_text(FUNCTION("l $f()", "ret thread $g\n"), "%fs:0|g@tpoff");
    expect_text(FUNCTION("l $f()", "ret extern thread $g\n"), "g@gottpoff(%rip)|%fs:0");
}

static void calls_follow_the_abi(void **state)
{
    (void)state;
    expect_text(FUNCTION("$f(d %x)", "call $g(w 1, ..., d %x, d %x)\nret\n"), "movl $2, %eax");
    expect_text(FUNCTION("$f()", "call $printf(l $text)\nret\n"), "xorl %eax, %eax|jmp printf");
    expect_text(FUNCTION("$f(w %x)", "call $g(sb %x)\nret\n"), "movsbl %dil");
    expect_text("type :t = { b 3 }\n" FUNCTION("$f(l %p)", "call $g(:t %p)\nret\n"),
                "movzwl (%rdi)|movzbl 2(%rdi)");
    expect_text("type :t = align 64 { l }\n" FUNCTION("$f(l %p)", "call $g(:t %p)\nret\n"),
                "andq $-64, %rsp");
    expect_text(FUNCTION("$f()", "call $g(env 1, ...)\nret\n"), "test:1:|'env' and '...'");
}

static void frames_are_made_only_where_needed(void **state)
{
    (void)state;
    expect_text(FUNCTION("w $f(l %p)", "%c =w ceql %p, 0\njnz %c, @none, @some\n@none\nret 0\n"
                                       "@some\ncall $g()\n%r =w loadw %p\nret %r\n"),
                "startproc\n\ttestq|je|cfi_def_cfa_offset 16|call g|ret|ret");
    expect_mnemonics(FUNCTION("w $f(l %i)", "%a =l alloc8 64\n%p =l add %a, %i\nstorel %i, %a\n"
                                            "%r =w loadub %p\nret %r\n"),
                     "movq movzbl ret");
}

static void large_frames_touch_every_page(void **state)
{
    (void)state;
    expect_text(FUNCTION("$f()", "%a =l alloc8 100000\ncall $g(l %a)\nret\n"),
                "testq %rsp, (%rsp)|subq $4096, %rsp|ja|call g");
    expect_text(FUNCTION("$f(l %n)", "%a =l alloc8 %n\ncall $g(l %a)\nret\n"),
                "pushq %rbp|testq %rsp, (%rsp)|subq $4096, %rsp|ja|call g");
}

static void a_huge_blit_is_one_instruction(void **state)
{
    (void)state;
    expect_mnemonics(FUNCTION("$f(l %to, l %from)", "blit %from, %to, 2000000000\nret\n"),
                     "movl rep ret");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operands_fold),
        cmocka_unit_test(a_loop_uses_the_flags_of_its_step),
        cmocka_unit_test(symbols_link_anywhere),
        cmocka_unit_test(calls_follow_the_abi),
        cmocka_unit_test(frames_are_made_only_where_needed),
        cmocka_unit_test(large_frames_touch_every_page),
        cmocka_unit_test(a_huge_blit_is_one_instruction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
