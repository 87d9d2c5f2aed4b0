/* What selection leaves alone unless it is promised, and what it adds for others to rely on. */
#include "mach/expect.h"

#define AMD64 "amd64_sysv"

static void expect_both(const char *target, const char *promise, const char *il,
                        const char *without, const char *with)
{
    expect_text_with((phial_options){.target = target}, il, without);
    expect_text_with((phial_options){.target = target, .assume = promise}, il, with);
}

static void a_load_keeps_its_width(void **state)
{
    (void)state;
    const char *extension = FUNCTION("w $f(l %p)", "%a =l loadl %p\n%r =w extub %a\nret %r\n");
    expect_both(AMD64, "plain-memory", extension, "movq (%rdi)", "movzbl (%rdi)");
    expect_both("arm64", "plain-memory", extension, "ldr x", "ldrb w");
    expect_both("rv64", "plain-memory", extension, "ld a", "lbu a");
    expect_both(
        AMD64, "plain-memory",
        FUNCTION("w $f(l %p)", "%a =w loadw %p\n%b =w and %a, 512\n%r =w cnew %b, 0\nret %r\n"),
        "testl $512, (%rdi)", "testb $2, 1(%rdi)");
    expect_both(AMD64, "plain-memory",
                FUNCTION("w $f(l %p, w %x)", "%a =l loadl %p\n%r =w sub %x, %a\nret %r\n"),
                "movq (%rdi)", "subl (%rdi)");
    expect_both(AMD64, "plain-memory",
                FUNCTION("$f(l %p)", "%a =w loadw %p\n%b =w or %a, 4\nstoreb %b, %p\nret\n"),
                "movl (%rdi)|movb", "orb $4, (%rdi)");
}

static void accesses_keep_their_number(void **state)
{
    (void)state;
    const char *zeros = FUNCTION("$f(l %p)", "%q =l add %p, 8\nstorel 0, %p\nstorel 0, %q\nret\n");
    expect_both(AMD64, "plain-memory", zeros, "movq $0, (%rdi)|movq $0, 8(%rdi)", "movups");
    expect_both("arm64", "plain-memory", zeros, "str xzr, [x0]|str xzr, [x0, #8]", "stp xzr, xzr");
    expect_both("arm64", "plain-memory",
                FUNCTION("l $f(l %p)", "%q =l add %p, 8\n%a =l loadl %q\n%b =l loadl %p\n"
                                       "%r =l sub %a, %b\nret %r\n"),
                "[x0, #8]|[x0]", "ldp");
    expect_both(AMD64, "plain-memory", FUNCTION("$f(l %p, l %q)", "blit %p, %q, 23\nret\n"),
                "16(%rdi)|20(%rdi)|22(%rdi)", "15(%rdi)");
}

static void the_frame_needs_no_promise(void **state)
{
    (void)state;
    const char *il = FUNCTION("w $f()", "%p =l alloc8 24\n%q =l add %p, 8\nstorel 0, %p\n"
                                        "storel 0, %q\ncall $g(l %p)\n%s =l add %p, 16\n"
                                        "%a =l loadl %s\n%r =w extub %a\nret %r\n");
    expect_text_with((phial_options){.target = AMD64}, il, "movups|call g|movzbl 16(%rsp)");
    expect_text_with((phial_options){.target = "arm64"}, il, "stp xzr, xzr|bl g|ldrb");
}

static void a_division_faults_on_its_own_line(void **state)
{
    (void)state;
    expect_text_with(
        (phial_options){.target = AMD64},
        "dbgfile \"a\"\n" FUNCTION(
            "w $f(w %x, l %p)", "dbgloc 8\n%a =w loadw %p\ndbgloc 9\n%r =w div %x, %a\nret %r\n"),
        ".loc 1 8|(%rsi)|.loc 1 9|idivl %");
}

static void a_wrapped_size_does_not_raise_the_stack(void **state)
{
    (void)state;
    expect_text_with((phial_options){.target = "arm64"},
                     FUNCTION("$f(l %n)", "%p =l alloc16 %n\ncall $g(l %p)\nret\n"),
                     "#0, #63|sub x");
}

static void a_load_stays_before_what_can_trap(void **state)
{
    (void)state;
    expect_both(
        AMD64, "plain-memory",
        FUNCTION("w $f(l %p, l %q)", "%a =w loadw %p\n%b =w loadw %q\n%r =w sub %b, %a\nret %r\n"),
        "(%rdi)|(%rsi)", "(%rsi)|subl (%rdi)");
    expect_both(AMD64, "plain-memory",
                FUNCTION("w $f(l %p, w %x, w %y)",
                         "%a =w loadw %p\n%b =w div %x, %y\n%r =w sub %b, %a\nret %r\n"),
                "(%rdi)|idivl", "idivl|subl (%rdi)");
}

/* The sum is the only pointer into its object. */
static void a_call_finds_the_pointer_itself(void **state)
{
    (void)state;
    const char *indexed =
        FUNCTION("l $f(l %p, l %i)", "%q =l add %p, %i\ncall $g()\n%r =l loadl %q\nret %r\n");
    const phial_options none = {.target = AMD64, .disable = "sink"};
    expect_text_with(none, indexed, "addq %rsi, %rdi|call g");
    expect_text_with((phial_options){.target = "arm64", .disable = "sink"}, indexed,
                     ", x0, x1\n|bl g");
    expect_text(AMD64, indexed, "call g|(%r|,%r");
    expect_text_with(none,
                     FUNCTION("$f(l %first)", "@loop\n%p =l phi @start %first, @loop %q\n"
                                              "%q =l add %p, 24\n%c =w call $g()\n"
                                              "jnz %c, @loop, @end\n@end\nstorel 0, %q\nret\n"),
                     "addq $24|call g");
}

static void only_a_hosted_leaf_uses_the_red_zone(void **state)
{
    (void)state;
#define LEAF                                                                                       \
    FUNCTION("w $f(l %i)", "%p =l alloc8 16\n%q =l add %p, %i\nstorel 0, %p\nstoreb 1, %q\n"       \
                           "%r =w loadw %p\nret %r\n")
    expect_both(AMD64, "libc", LEAF, "pushq %rbp|subq $16, %rsp|movq $0, (%rsp)",
                "endbr64\n\tmovq $0, -16(%rsp)");
    expect_both(AMD64, "libc", "dbgfile \"x\"\n" LEAF, "endbr64\n\tsubq $16, %rsp",
                "endbr64\n\tmovq $0, -16(%rsp)");
}

#define LOCAL(name) "function w $" name "() {\n@start\n%r =w call $g()\nret %r\n}\n"

static void only_indirect_targets_have_pads(void **state)
{
    (void)state;
    const char *il = LOCAL("direct") LOCAL("in_code")
        LOCAL("in_data") "export data $d = { l $in_data }\n" FUNCTION(
            "l $f()", "call $direct()\nret $in_code\n");
    expect_text_with((phial_options){.target = AMD64, .unoptimised = true}, il,
                     "direct:\n\t.cfi_startproc\n\tpushq|in_code:\n\t.cfi_startproc\n\tendbr64|"
                     "in_data:\n\t.cfi_startproc\n\tendbr64|f:\n\t.cfi_startproc\n\tendbr64");
    expect_text(AMD64, FUNCTION("w $f(l %p)", "%r =w call $setjmp(l %p)\nret %r\n"),
                "call setjmp\n\tendbr64");
    expect_text(AMD64, FUNCTION("$f(l %p)", "call $setjmp(l %p)\ncall $free(l %p)\nhlt\n"),
                "call setjmp\n\tendbr64|GOTPCREL, free-4\n\tud2");
#define CASE(n)                                                                                    \
    "%c =w ceqw %x, " #n "\njnz %c, @c" #n ", @t" #n "\n@c" #n "\ncall $g" #n "()\nret\n@t" #n "\n"
    const char *table =
        FUNCTION("$f(w %x)", CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) "ret\n");
    expect_text(AMD64, table, "notrack jmp *");
    expect_text("arm64", table, "br x|bti j\n\tb g");
}

static void slow_paths_have_a_prologue_each(void **state)
{
    (void)state;
    expect_text_with((phial_options){.target = AMD64, .aggressive = true},
                     FUNCTION("w $f(w %x, w %y)", "jnz %x, @next, @one\n@one\ncall $g()\nret 1\n"
                                                  "@next\njnz %y, @fast, @two\n@fast\nret 0\n"
                                                  "@two\ncall $h()\nret 2\n"),
                     "testl %edi|\tret|subq $8, %rsp|call |subq $8, %rsp|call ");
}

static void an_early_exit_runs_only_the_record(void **state)
{
    (void)state;
    const char *il =
        FUNCTION("w $f(l %p)", "%c =w ceql %p, 0\njnz %c, @none, @some\n@none\nret -1\n"
                               "@some\ncall $g()\n%r =w loadw %p\nret %r\n");
    expect_text_with((phial_options){.target = AMD64}, il,
                     "movq %rsp, %rbp|je |subq $16, %rsp|call g");
    expect_text_with((phial_options){.target = "arm64"}, il, "add x29, sp|cbz|sub sp, sp|bl g");
    expect_text_with((phial_options){.target = "rv64"}, il,
                     "addi s0, sp, 16|beq|addi sp, sp, -16|call g");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_load_keeps_its_width),
        cmocka_unit_test(accesses_keep_their_number),
        cmocka_unit_test(the_frame_needs_no_promise),
        cmocka_unit_test(a_division_faults_on_its_own_line),
        cmocka_unit_test(a_wrapped_size_does_not_raise_the_stack),
        cmocka_unit_test(a_load_stays_before_what_can_trap),
        cmocka_unit_test(a_call_finds_the_pointer_itself),
        cmocka_unit_test(only_a_hosted_leaf_uses_the_red_zone),
        cmocka_unit_test(only_indirect_targets_have_pads),
        cmocka_unit_test(slow_paths_have_a_prologue_each),
        cmocka_unit_test(an_early_exit_runs_only_the_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
