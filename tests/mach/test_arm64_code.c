/* The AArch64 code for small functions: which instructions, whatever their registers. */
#include "mach/expect.h"

#define MNEMONICS(signature, body, expected)                                                       \
    expect_mnemonics("arm64", FUNCTION(signature, body), expected)
#define PARTS(il, parts) expect_text("arm64", il, parts)

static void operands_fold(void **state)
{
    (void)state;
    PARTS(FUNCTION("l $f(l %p, w %i)",
                   "%j =l extsw %i\n%a =l mul %j, 4\n%b =l add %p, %a\n%r =l loadsw %b\nret %r\n"),
          "ldrsw x0, [x0, w1, sxtw #2]\n\tret");
    PARTS(
        FUNCTION("l $f(l %x, w %y)", "%a =l extub %y\n%b =l shl %a, 3\n%r =l sub %x, %b\nret %r\n"),
        "sub x0, x0, w1, uxtb #3\n\tret");
    PARTS(FUNCTION("w $f(w %x)", "%a =w shr %x, 5\n%r =w and %a, 127\nret %r\n"),
          "ubfx w0, w0, #5, #7\n\tret");
    PARTS(FUNCTION("w $f(w %x)", "%r =w xor %x, 16711935\nret %r\n"), "eor w0, w0, #0xff00ff\n");
    MNEMONICS("l $f(w %x, w %y, l %z)",
              "%a =l extuw %x\n%b =l extuw %y\n%c =l mul %a, %b\n%r =l add %c, %z\nret %r\n",
              "umaddl ret");
    MNEMONICS("l $f(w %x)", "%a =w xor %x, 1\n%r =l extuw %a\nret %r\n", "eor ret");
}

static void floats_are_never_fused(void **state)
{
    (void)state;
    MNEMONICS("d $f(d %x, d %y)", "%a =d mul %x, %y\n%r =d add %a, d_1.5\nret %r\n",
              "fmul fmov fadd ret");
}

static void conditions_take_few_instructions(void **state)
{
    (void)state;
    PARTS(FUNCTION("$f(w %x)", "%c =w and %x, 8\njnz %c, @yes, @no\n@yes\ncall $g()\n@no\nret\n"),
          "\ttb|z w0, #3, ");
    MNEMONICS("w $f(w %x, w %y)", "%c =w csltw %x, %y\n%r =w add %x, %c\nret %r\n",
              "cmp csinc ret");
    MNEMONICS("w $f(w %x, w %y)", "%a =w ceqw %x, 3\n%b =w csltw %y, %x\n%r =w or %a, %b\nret %r\n",
              "cmp ccmp cset ret");
}

static void neighbouring_accesses_pair(void **state)
{
    (void)state;
    MNEMONICS("l $f(l %p)",
              "%q =l add %p, 8\n%a =l loadl %p\n%b =l loadl %q\n%r =l sub %a, %b\nret %r\n",
              "ldp sub ret");
    MNEMONICS("$f(l %p, l %q)", "blit %p, %q, 96\nret\n", "ldp stp ldp stp ldp stp ret");
    MNEMONICS("$f(l %p, l %q)", "blit %p, %q, 1048576\nret\n", "movz ldp stp sub cbnz ret");
    /* The store may change what the second load reads. */
    MNEMONICS("l $f(l %p, l %r)",
              "%q =l add %p, 8\n%a =l loadl %p\nstorel %a, %r\n%b =l loadl %q\nret %b\n",
              "ldr str ldr ret");
}

static void calls_follow_the_abi(void **state)
{
    (void)state;
    PARTS("type :pair = align 16 { l, l }\n" FUNCTION("l $f(w %x, :pair %p)",
                                                      "%r =l loadl %p\nret %r\n"),
          "mov x0, x2\n");
    PARTS("type :floats = { s 4 }\n" FUNCTION("s $f(:floats %p)",
                                              "%q =l add %p, 12\n%r =s loads %q\nret %r\n"),
          "fmov d0, d3\n");
    PARTS(FUNCTION("l $f(env %e)", "ret %e\n"), "mov x0, x9\n");
}

static void frames_take_one_store_or_touch_the_stack(void **state)
{
    (void)state;
    PARTS(FUNCTION("$f()", "%s =l alloc8 40\ncall $g(l %s)\nret\n"),
          "str x30, [sp, #-48]!|add x0, sp, #8\n\tbl g\n\tldr x30, [sp], #48\n");
    PARTS(FUNCTION("$f()", "%s =l alloc8 1000000\ncall $g(l %s)\nret\n"),
          "sub sp, sp, #2048\n\tldr xzr, [sp]\n|b.gt");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operands_fold),
        cmocka_unit_test(floats_are_never_fused),
        cmocka_unit_test(conditions_take_few_instructions),
        cmocka_unit_test(neighbouring_accesses_pair),
        cmocka_unit_test(calls_follow_the_abi),
        cmocka_unit_test(frames_take_one_store_or_touch_the_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
