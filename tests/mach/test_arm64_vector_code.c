/* The AArch64 code for small functions on vectors: which instructions, whatever their registers. */
#include "mach/expect.h"

/* Of the vectors %a, %b and %c, which `body` may read as any of their size. It makes %r. */
#define EXPECT(body, mnemonics)                                                                    \
    expect_mnemonics("arm64", FUNCTION("w4 $f(w4 %a, w4 %b, w4 %c)", body "\nret %r\n"),           \
                     mnemonics " ret")

static void simple_constants_are_not_loaded(void **state)
{
    (void)state;
    EXPECT("%r =w4 splat 0", "movi");
    EXPECT("%r =h8 splat 4608", "movi");
    EXPECT("%r =w4 splat -4609", "mvni");
    EXPECT("%r =l2 splat 16711935", "movi");
    expect_text("arm64", FUNCTION("d2 $f()", "%r =d2 splat d_-1.5\nret %r\n"), "fmov v0.2d, #-1.5");
    EXPECT("%r =w4 vector 1, 2, 3, 4", "adrp ldr");
}

static void a_shuffle_is_a_table_only_if_it_must_be(void **state)
{
    (void)state;
    EXPECT("%r =w4 shuffle %a, %b, 6, 6, 6, 6", "dup");
    EXPECT("%r =w4 shuffle %a, %b, 6, 2, 7, 3", "zip2");
    EXPECT("%r =h8 shuffle %a, %b, 0, 2, 4, 6, 8, 10, 12, 14", "uzp1");
    EXPECT("%r =w4 shuffle %a, %b, 1, 5, 3, 7", "trn2");
    EXPECT("%r =w4 shuffle %a, %b, 1, 0, 3, 2", "rev64");
    EXPECT("%r =w4 shuffle %a, %b, 3, 0, 1, 2", "ext");
    EXPECT("%r =w4 shuffle %a, %b, 0, 1, 7, 3", "ins");
    EXPECT("%r =w4 shuffle %a, %b, 3, 2, 1, 0", "adrp ldr tbl");
    EXPECT("%r =w4 shuffle %a, %b, 7, 2, 4, 0", "adrp ldr tbl adrp ldr tbx");
}

static void operands_are_made_on_the_way(void **state)
{
    (void)state;
    EXPECT("%p =w4 mul %b, %c\n%r =w4 sub %a, %p", "mls");
    EXPECT("%p =w4 umulhigh %b, %c\n%r =w4 add %p, %a", "umlal2");
    EXPECT("%p =l2 addpairs %b\n%r =l2 add %a, %p", "sadalp");
    EXPECT("%x =h8 widenlow %a\n%y =h8 widenlow %b\n%r =h8 sub %x, %y", "ssubl");
    EXPECT("%x =l2 widenhigh %a\n%y =l2 widenhigh %b\n%r =l2 mul %x, %y", "smull2");
    EXPECT("%x =h8 uwidenhigh %b\n%r =h8 add %x, %a", "uaddw2");
    EXPECT("%x =w4 shl %b, 7\n%y =w4 shr %b, 25\n%r =w4 or %x, %y", "shl sri");
    EXPECT("%x =w4 shr %a, 5\n%y =w4 shr %b, 5\n%r =h8 narrow %x, %y", "shrn shrn2");
    EXPECT("%z =w4 splat 0\n%r =w4 cnew4 %a, %z", "cmtst");
}

static void a_wide_vector_is_moved_by_one_instruction(void **state)
{
    (void)state;
    expect_mnemonics(
        "arm64", FUNCTION("$f(l %p)", "%a =w8 load %p\n%b =w8 add %a, %a\nstorew8 %b, %p\nret\n"),
        "ldp add add stp ret");
}

static void a_count_is_spread_once_before_its_loop(void **state)
{
    (void)state;
    expect_mnemonics("arm64",
                     FUNCTION("w4 $f(w4 %a, w4 %b, w %n)",
                              "@loop\n%x =w4 shr %a, %n\n%y =w4 sar %a, %n\n%a =w4 mul %x, %y\n"
                              "%m =w extractw4 %a, 0\njnz %m, @loop, @end\n@end\nret %a\n"),
                     "ubfx sub dup ushl sshl mul umov cbnz ret");
}

static void only_a_vector_is_spilled_for_a_call(void **state)
{
    (void)state;
    expect_text("arm64", FUNCTION("w4 $f(w4 %a)", "call $g()\nret %a\n"), "str q0|bl g|ldr q0");
    expect_text("arm64", FUNCTION("s $f(s4 %a)", "%x =s reducemaxs4 %a\ncall $g()\nret %x\n"),
                "fmaxv s8|bl g");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simple_constants_are_not_loaded),
        cmocka_unit_test(a_shuffle_is_a_table_only_if_it_must_be),
        cmocka_unit_test(operands_are_made_on_the_way),
        cmocka_unit_test(a_wide_vector_is_moved_by_one_instruction),
        cmocka_unit_test(a_count_is_spread_once_before_its_loop),
        cmocka_unit_test(only_a_vector_is_spilled_for_a_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
