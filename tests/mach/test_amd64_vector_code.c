/* The x86-64 code for small functions on vectors: which instructions, whatever their registers. */
#include "mach/expect.h"

#define V1 "baseline"
#define V2 "x86-64-v2"
#define V3 "x86-64-v3"

/* Of the pointers %p and %q. */
#define ON_MEMORY(body) FUNCTION("$f(l %p, l %q)", body "\nret\n")
/* Of the vectors %a and %b. It makes %r. */
#define ON_REGISTERS(type, result, body)                                                           \
    FUNCTION(result " $f(" type " %a, " type " %b)", body "\nret %r\n")

static void expect_at(const char *cpu, const char *il, const char *mnemonics)
{
    expect_mnemonics_with((phial_options){.target = "amd64_sysv", .cpu = cpu, .aggressive = true},
                          il, mnemonics);
}

static void a_load_is_folded_only_where_it_may_be_unaligned(void **state)
{
    (void)state;
    const char *sum =
        ON_MEMORY("%a =w4 load %p\n%b =w4 load %q\n%r =w4 add %a, %b\nstorew4 %r, %p");
    expect_at(V2, sum, "movups movups paddd movups ret");
    expect_at(V3, sum, "vmovups vpaddd vmovups ret");
    expect_at(
        V2, ON_MEMORY("%a =b16 load %p\n%h =h8 uwidenhigh %a\n%r =w4 widenlow %h\nstorew4 %r, %q"),
        "pmovzxbd movups ret");
    expect_at(V3, ON_MEMORY("%x =s loads %p\n%r =s4 splat %x\nstores4 %r, %q"),
              "vpbroadcastd vmovups ret");
}

static void zeros_and_ones_are_not_loaded(void **state)
{
    (void)state;
    expect_at(V1, ON_MEMORY("%z =w4 splat 0\nstorew4 %z, %p\n%m =b16 splat -1\nstoreb16 %m, %q"),
              "xorps movups pcmpeqd movups ret");
}

static void idioms_are_one_instruction(void **state)
{
    (void)state;
    expect_at(V1,
              ON_REGISTERS("b16", "l2",
                           "%d =b16 uabsdiff %a, %b\n%h =h8 uaddpairs %d\n%w =w4 uaddpairs %h\n%r "
                           "=l2 uaddpairs %w"),
              "psadbw ret");
    expect_at(V1, ON_REGISTERS("w4", "w4", "%r =w4 shuffle %a, %b, 0, 4, 1, 5"), "punpckldq ret");
    expect_at(V1, ON_REGISTERS("w4", "w4", "%r =w4 shuffle %a, %b, 1, 3, 5, 7"), "shufps ret");
    expect_at(V2, ON_REGISTERS("h8", "h8", "%r =h8 shuffle %b, %a, 3, 4, 5, 6, 7, 8, 9, 10"),
              "palignr ret");
    expect_at(V3, ON_REGISTERS("l4", "l4", "%r =l4 shuffle %a, %b, 3, 2, 1, 0"), "vpermq ret");
    expect_at(V3, ON_REGISTERS("w8", "h16", "%r =h16 narrowsat %a, %b"), "vpackssdw vpermq ret");
    expect_at(V1, ON_REGISTERS("w4", "w4", "%m =w4 cnew4 %a, %b\n%r =w4 and %m, %b"),
              "pcmpeqd pandn ret");
}

static void a_branch_reads_the_flags_of_a_test_of_lanes(void **state)
{
    (void)state;
#define BRANCH(test) FUNCTION("$f(w4 %a, w4 %b)", test "\njnz %t, @yes, @no\n@yes\nhlt\n@no\nret\n")
    expect_at(V2, BRANCH("%t =w anyw4 %a"), "ptest jne ret ud2");
    expect_at(V1, BRANCH("%m =w4 cnew4 %a, %b\n%t =w allw4 %m"),
              "pcmpeqd pmovmskb testl je ret ud2");
}

#define TRUNCATIONS(type, size)                                                                    \
    ON_MEMORY("@loop\n%i =l phi @start 0, @loop %n\n%o =l mul %i, " #size "\n%a =l add %p, %o\n"   \
              "%x =" #type " load" #type " %a\n%y =w " #type                                       \
              "tosi %x\n%k =l mul %i, 4\n%b =l add %q, %k\n"                                       \
              "storew %y, %b\n%n =l add %i, 1\n%c =w csltl %n, 1024\njnz %c, @loop, @end\n@end")

static void a_loop_truncates_floats_without_saturating(void **state)
{
    (void)state;
    expect_text("amd64_sysv", TRUNCATIONS(s, 4), "cvttps2dq %xmm0, %xmm0\n\tmovups");
    expect_text("amd64_sysv", TRUNCATIONS(d, 8), "cvttpd2dq|cvttpd2dq|punpcklqdq");
}

#define WIDE_COPY "%a =w8 load %p\n%b =w8 add %a, %a\nstorew8 %b, %q\n"

static void upper_halves_are_cleared_where_they_may_be_in_use(void **state)
{
    (void)state;
    expect_at(V3, ON_MEMORY(WIDE_COPY "call $g()\ncall $g()\ncall $g()"),
              "subq vmovups vpaddd vmovups vzeroupper call call addq jmp");
    expect_at(V3, ON_MEMORY("jnz %p, @copy, @end\n@copy\n" WIDE_COPY "@end"),
              "testl je vmovups vpaddd vmovups vzeroupper ret");
    expect_at(V3, ON_MEMORY("%a =w8 load %p\ncall $g(w8 %a)"), "vmovups jmp");
    expect_at(V3, ON_REGISTERS("w8", "w4", "%r =w4 low %a"), "vzeroupper ret");
    expect_text_with((phial_options){.target = "amd64_win", .cpu = V3},
                     ON_MEMORY("call $g()\n" WIDE_COPY), "vpaddd|vzeroupper\n\taddq|ret");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_load_is_folded_only_where_it_may_be_unaligned),
        cmocka_unit_test(zeros_and_ones_are_not_loaded),
        cmocka_unit_test(idioms_are_one_instruction),
        cmocka_unit_test(a_branch_reads_the_flags_of_a_test_of_lanes),
        cmocka_unit_test(a_loop_truncates_floats_without_saturating),
        cmocka_unit_test(upper_halves_are_cleared_where_they_may_be_in_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
