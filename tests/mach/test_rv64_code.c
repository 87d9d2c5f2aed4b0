/* The RISC-V code for small functions: which instructions, whatever their registers. */
#include "mach/expect.h"

#define MNEMONICS(signature, body, expected)                                                       \
    expect_mnemonics("rv64", FUNCTION(signature, body), expected)
#define PARTS(il, parts) expect_text("rv64", il, parts)

static void words_are_extended_only_where_needed(void **state)
{
    (void)state;
    MNEMONICS("l $f(w %x, w %y)", "%a =w add %x, 1\n%b =w xor %a, %y\n%r =l extsw %b\nret %r\n",
              "addiw xor ret");
    MNEMONICS("l $f(w %x, w %y)", "%a =w shr %x, 1\n%b =w and %a, %y\n%r =l extuw %b\nret %r\n",
              "srliw and ret");
    MNEMONICS("w $f(l %x)", "ret %x\n", "sext.w ret");
    MNEMONICS("w $f(l %x, l %y)", "%r =l sub %x, %y\nret %r\n", "subw ret");
    MNEMONICS("w $f(l %x, w %y)", "%r =w csltw %x, %y\nret %r\n", "sext.w slt ret");
    MNEMONICS("$f(l %p, l %x, w %y)", "%a =w xor %x, %y\nstorew %a, %p\nret\n", "xor sw ret");
    /* A long's result cannot be returned as a word by a tail call. */
    PARTS(FUNCTION("w $f()", "%r =l call $g()\nret %r\n"), "call g|sext.w a0, a0");
}

static void a_widened_counter_is_not_extended(void **state)
{
    (void)state;
    MNEMONICS("$f(l %p, w %n)",
              "@test\n%i =w phi @start 0, @body %j\n%c =w csltw %i, %n\njnz %c, @body, @end\n"
              "@body\n%k =l extsw %i\n%q =l add %p, %k\n%v =w loadsb %q\n%u =w xor %v, 1\nstoreb "
              "%u, %q\n%j =w add %i, 1\n"
              "jmp @test\n@end\nret\n",
              "bge li add lb xori sb addi blt ret");
}

static void fields_take_two_shifts_at_most(void **state)
{
    (void)state;
    MNEMONICS("l $f(w %x)", "%a =l extuw %x\n%r =l mul %a, 8\nret %r\n", "slli srli ret");
    MNEMONICS("w $f(w %x)", "%a =w shr %x, 5\n%r =w and %a, 65535\nret %r\n", "slli srli ret");
    MNEMONICS("l $f(w %x)", "%a =l extuw %x\n%r =l shr %a, 3\nret %r\n", "srliw ret");
}

static void zero_needs_no_register(void **state)
{
    (void)state;
    PARTS(FUNCTION("$f(l %p)", "%q =l add %p, 2040\nstored d_0, %q\nret\n"), "sd zero, 2040(a0)");
    MNEMONICS("$f(w %x)", "%c =w csltw %x, 1\njnz %c, @yes, @no\n@yes\nhlt\n@no\nret\n",
              "bge ret ebreak");
}

static void floats_are_never_fused(void **state)
{
    (void)state;
    MNEMONICS("d $f(d %x, d %y)", "%a =d mul %x, %y\n%r =d add %a, %y\nret %r\n",
              "fmul.d fadd.d ret");
}

static void structures_flatten(void **state)
{
    (void)state;
#define SECOND_SINGLE(types, offset)                                                               \
    types FUNCTION("s $f(:t %p)", "%q =l add %p, " offset "\n%r =s loads %q\nret %r\n")
    expect_mnemonics("rv64", SECOND_SINGLE("type :t = { b, s }\n", "4"), "ret");
    PARTS(SECOND_SINGLE("type :a = align 64 { s }\ntype :t = { s, :a }\n", "64"), "fa1");
    PARTS(SECOND_SINGLE("type :t = { { s } }\n", "0"), "fmv.w.x fa0, a0");
    /* Nothing is promised of the bits above a member. */
    PARTS("type :t = { w }\n" FUNCTION("l $f(:t %p)", "%r =l loadsw %p\nret %r\n"),
          "sext.w a0, a0");
}

static void arguments_follow_the_abi(void **state)
{
    (void)state;
#define SEVEN "l 0, l 0, l 0, l 0, l 0, l 0, l 0, "
    PARTS(FUNCTION("$f(l %x)", "call $g(" SEVEN "l 0, w %x)\nret\n"), "sext.w|sd |, 0(sp)|call g");
    PARTS("type :t = { l, l }\n" FUNCTION("$f(l %p)", "call $g(" SEVEN ":t %p)\nret\n"),
          "ld a7, 0(|sd |, 0(sp)|call g");
    PARTS("type :t = align 16 { l, l }\n" FUNCTION("$f(l %p)", "call $g(l %p, ..., :t %p)\nret\n"),
          "ld a2, 0(a0)\n\tld a3, 8(a0)");
    PARTS(FUNCTION("$f(d %x)", "call $g(l 0, ..., d %x)\nret\n"), "fmv.x.d a1, fa0");
    PARTS(FUNCTION("l $f(env %e)", "ret %e\n"), "mv a0, t5");
}

static void large_frames_touch_every_page(void **state)
{
    (void)state;
    PARTS(FUNCTION("$f()", "%p =l alloc8 100000\ncall $g(l %p)\nret\n"),
          "addi sp, sp, -2000\n\tld zero, 0(sp)\n|blt t0, sp, ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_extended_only_where_needed),
        cmocka_unit_test(a_widened_counter_is_not_extended),
        cmocka_unit_test(fields_take_two_shifts_at_most),
        cmocka_unit_test(zero_needs_no_register),
        cmocka_unit_test(floats_are_never_fused),
        cmocka_unit_test(structures_flatten),
        cmocka_unit_test(arguments_follow_the_abi),
        cmocka_unit_test(large_frames_touch_every_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
