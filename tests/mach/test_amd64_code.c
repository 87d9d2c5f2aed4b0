/* The x86-64 code for small functions: which instructions, whatever their registers. */
#include "mach/expect.h"

#define AMD64 "amd64_sysv"

static void operands_fold(void **state)
{
    (void)state;
    expect_text(AMD64,
                FUNCTION("l $f(l %p, l %i)", "%a =l mul %i, 4\n%b =l add %p, %a\n%c =l add %b, 12\n"
                                             "%r =l loadsw %c\nret %r\n"),
                "movslq 12(%rdi,%rsi,4), %rax\n\tret");
    expect_mnemonics(AMD64,
                     FUNCTION("$f(l %p, w %x)", "%a =w loadw %p\n%b =w or %a, %x\n"
                                                "storew %b, %p\nret\n"),
                     "orl ret");
    expect_mnemonics(AMD64, FUNCTION("l $f(l %x)", "%r =l mul %x, 45\nret %r\n"), "leaq leaq ret");
    expect_mnemonics(AMD64, FUNCTION("l $f(w %x)", "%a =w xor %x, 9\n%r =l extuw %a\nret %r\n"),
                     "xorl ret");
    expect_mnemonics(AMD64, FUNCTION("w $f(l %p)", "%a =w loadub %p\n%r =w ceqw %a, 200\nret %r\n"),
                     "xorl cmpb sete ret");
    expect_mnemonics(AMD64, FUNCTION("d $f(w %x)", "%r =d swtof %x\nret %r\n"),
                     "xorps cvtsi2sdl ret");
}

static void bit_fields_are_tested_and_set_in_place(void **state)
{
    (void)state;
    expect_text(AMD64,
                FUNCTION("w $f(l %p)", "%a =w loadw %p\n%b =w shl %a, 20\n%c =w shr %b, 30\n"
                                       "%r =w cnew %c, 0\nret %r\n"),
                "testb $12, 1(%rdi)");
    expect_text(AMD64, FUNCTION("w $f(w %x)", "%a =w and %x, 8\n%r =w ceqw %a, 8\nret %r\n"),
                "testb $8, %dil|setne");
    expect_mnemonics(AMD64,
                     FUNCTION("$f(l %p)", "%a =w loadw %p\n%b =w and %a, -5\n%c =w or %b, 4\n"
                                          "storew %c, %p\nret\n"),
                     "orl ret");
}

static void quick_library_functions_are_called_without_a_stub(void **state)
{
    (void)state;
    const char *il = FUNCTION("$f(l %p)", "call $free(l %p)\ncall $other()\nhlt\n");
    expect_text(AMD64, il, "call *0(%rip)|R_X86_64_GOTPCREL, free|call other");
    expect_text_with((phial_options){.target = AMD64}, il, "call free|call other");
}

static void only_a_path_that_lets_a_slot_out_loses_its_tail_call(void **state)
{
    (void)state;
    const char *il = FUNCTION("$f(w %x, w %y)",
                              "%s =l alloc8 8\njnz %x, @lend, @quick\n@quick\ncall $quick()\nret\n"
                              "@lend\ncall $keep(l %s)\njnz %y, @later, @end\n"
                              "@later\ncall $later()\n@end\nret\n");
    expect_text(AMD64, il, "jmp quick");
    expect_text(AMD64, il, "call later");
}

static void a_jump_to_a_short_test_becomes_a_copy(void **state)
{
    (void)state;
    expect_mnemonics(AMD64,
                     FUNCTION("$f(l %p, w %x, w %y)",
                              "jnz %x, @one, @other\n@one\nstoreb 1, %p\njmp @join\n"
                              "@other\nstoreh 2, %p\n@join\njnz %y, @yes, @no\n"
                              "@yes\nstorew 3, %p\nret\n@no\nstorel 4, %p\nret\n"),
                     "testl je movb testl jne movq ret movw testl je movl ret movq ret");
}

static void what_the_function_stores_is_loaded_by_a_plain_move(void **state)
{
    (void)state;
    expect_mnemonics(AMD64,
                     FUNCTION("$f(l %p, w %x)", "%a =w loadw %p\n%b =w mul %x, %a\n"
                                                "storew %b, %p\nret\n"),
                     "movl imull movl ret");
    expect_mnemonics(AMD64,
                     FUNCTION("$f(l %p, w %x)", "%a =w loadw %p\n%b =w mul %x, %a\n"
                                                "%q =l add %p, 4\nstorew %b, %q\nret\n"),
                     "imull movl ret");
    expect_mnemonics(AMD64, FUNCTION("l $f(l %p)", "%a =l loadsw %p\nstorew 0, %p\nret %a\n"),
                     "movl movslq movl ret");
}

static void the_top_of_a_stack_is_loaded_by_a_plain_move(void **state)
{
    (void)state;
    expect_text(AMD64,
                FUNCTION("$f(l %top, l %x, l %code)",
                         "@next\n%c =w loadub %code\n%code =l add %code, 1\njnz %c, @push, @pop\n"
                         "@push\n%top =l add %top, 8\nstorel %x, %top\njmp @next\n"
                         "@pop\n%v =l loadl %top\n%x =l mul %x, %v\n%top =l sub %top, 8\n"
                         "jnz %x, @next, @end\n@end\nret\n"),
                "imulq %");
}

static void a_carry_stays_in_the_flags(void **state)
{
    (void)state;
    expect_mnemonics(AMD64,
                     FUNCTION("$f(l %p, l %x, l %y)",
                              "%c =l cugtl %x, %y\n%r =l add %c, %x\n"
                              "%b =l cultl %r, %y\n%s =l sub %y, %b\nstorel %s, %p\nret\n"),
                     "cmpq adcq cmpq sbbq movq ret");
}

static void roots_and_absolute_values_are_instructions(void **state)
{
    (void)state;
    expect_mnemonics(AMD64, FUNCTION("d $f(d %x)", "%r =d call $fabs(d %x)\nret %r\n"),
                     "andps ret");
    expect_text(AMD64, FUNCTION("s $f(s %x)", "%r =s call $sqrtf(s %x)\nret %r\n"),
                "sqrtss|ucomiss");
}

static void zeros_are_stored_in_pairs(void **state)
{
    (void)state;
    expect_mnemonics(AMD64, FUNCTION("$f(l %p)", "call $memset(l %p, w 0, l 72)\nret\n"),
                     "xorps movups movups movups movups movq ret");
}

static void one_division_gives_both_results(void **state)
{
    (void)state;
    expect_mnemonics(AMD64,
                     FUNCTION("w $f(w %x, w %y)",
                              "%q =w div %x, %y\n%r =w rem %x, %y\n%s =w xor %q, %r\nret %s\n"),
                     "cltd idivl xorl ret");
}

static void a_loop_uses_the_flags_of_its_step(void **state)
{
    (void)state;
    expect_mnemonics(AMD64,
                     FUNCTION("$f(l %p, l %n)", "@loop\n%n =l sub %n, 1\n%q =l loadl %p\n"
                                                "storel %n, %q\n%p =l copy %q\n%c =w cnel %n, 0\n"
                                                "jnz %c, @loop, @end\n@end\nret\n"),
                     "movq decq movq jne ret");
}

static void symbols_link_anywhere(void **state)
{
    (void)state;
    expect_text(AMD64, FUNCTION("l $f()", "ret $puts\n"), "GOTPCREL, puts");
    expect_text(AMD64, "export data $g = { w 1 }\n" FUNCTION("l $f()", "ret $g\n"), "GOTPCREL, g");
    expect_text(AMD64, "data $g = { w 1 }\n" FUNCTION("l $f()", "ret $g\n"), "leaq g(%rip)");
    expect_text(AMD64, FUNCTION("l $f()", "ret thread $g\n"), "%fs:0|g@tpoff");
    expect_text(AMD64, FUNCTION("l $f()", "ret extern thread $g\n"), "g@gottpoff(%rip)|%fs:0");
}

static void calls_follow_the_abi(void **state)
{
    (void)state;
    expect_text(AMD64, FUNCTION("$f(d %x)", "call $g(w 1, ..., d %x, d %x)\nret\n"),
                "movl $2, %eax");
    expect_text(AMD64, FUNCTION("$f()", "call $printf(l $text)\nret\n"),
                "xorl %eax, %eax|jmp printf");
    expect_text(AMD64, FUNCTION("$f(w %x)", "call $g(sb %x)\nret\n"), "movsbl %dil");
    expect_text(AMD64, "type :t = { b 3 }\n" FUNCTION("$f(l %p)", "call $g(:t %p)\nret\n"),
                "movzwl (%rdi)|movzbl 2(%rdi)");
    expect_text(AMD64, "type :t = align 64 { l }\n" FUNCTION("$f(l %p)", "call $g(:t %p)\nret\n"),
                "andq $-64, %rsp");
    expect_text(AMD64, FUNCTION("$f()", "call $g(env 1, ...)\nret\n"), "test:1:|'env' and '...'");
}

#define SIX "l %a, l %b, l %c, l %d, l %e, l %f, "

static void a_word_fills_its_stack_slot(void **state)
{
    (void)state;
    expect_text(AMD64, FUNCTION("$f(w %x)", "call $g(w 1, w 2, w 3, w 4, w 5, w 6, w %x)\nret\n"),
                "movq %rdi, (%rsp)");
}

static void a_tail_call_reuses_the_stack_arguments(void **state)
{
    (void)state;
    expect_mnemonics(AMD64, FUNCTION("$f(" SIX "l %x, l %y)", "call $g(" SIX "l %y, l %x)\nret\n"),
                     "movq movq movq movq jmp");
    expect_text(AMD64, FUNCTION("$f(" SIX "l %x)", "call $g(" SIX "l %x, l %x)\nret\n"), "call g");
}

static void frames_are_made_only_where_needed(void **state)
{
    (void)state;
    expect_text(AMD64,
                FUNCTION("w $f(l %p)", "%c =w ceql %p, 0\njnz %c, @none, @some\n@none\nret -1\n"
                                       "@some\ncall $g()\n%r =w loadw %p\nret %r\n"),
                "endbr64\n\ttestq|je|cfi_def_cfa_offset 16|call g|ret|ret");
    expect_mnemonics(AMD64,
                     FUNCTION("w $f(l %i)", "%a =l alloc8 64\n%p =l add %a, %i\nstorel %i, %a\n"
                                            "%r =w loadub %p\nret %r\n"),
                     "movq movzbl ret");
}

static void a_frame_outlives_pointers_into_it(void **state)
{
    (void)state;
    expect_text(AMD64,
                FUNCTION("l $f(l %p)",
                         "%a =l alloc8 800\njnz %p, @read, @fill\n"
                         "@fill\ncall $g(l %a)\n@read\n%q =l phi @start %p, @fill %a\n"
                         "%r =l loadl %q\nret %r\n"),
                "endbr64\n\tsubq $808, %rsp");
}

static void large_frames_touch_every_page(void **state)
{
    (void)state;
    expect_text(AMD64, FUNCTION("$f()", "%a =l alloc8 100000\ncall $g(l %a)\nret\n"),
                "subq $4032, %rsp\n\ttestq %rsp, (%rsp)|jg|call g");
    expect_text(AMD64, FUNCTION("$f(l %n)", "%a =l alloc8 %n\ncall $g(l %a)\nret\n"),
                "pushq %rbp|subq $4032, %rsp\n\ttestq %rsp, (%rsp)|jg|call g");
}

static void a_huge_blit_is_one_instruction(void **state)
{
    (void)state;
    expect_mnemonics(AMD64, FUNCTION("$f(l %to, l %from)", "blit %from, %to, 2000000000\nret\n"),
                     "movl rep ret");
}

#define WALK(body)                                                                                 \
    FUNCTION("l $f(l %p, l %x)", "@loop\n" body "%p =l loadl %p\n%go =w cnel %p, 0\n"              \
                                 "jnz %go, @loop, @end\n@end\nret %x\n")
#define MIX "%x =l mul %x, %p\n%x =l xor %x, 99\n%x =l rotl %x, 7\n"

static void a_short_loop_lies_in_one_cache_line(void **state)
{
    (void)state;
    expect_text(AMD64, WALK(MIX), ".balign 32,,26");
    expect_text(AMD64, WALK(MIX MIX MIX), ".balign 16,,10");
}

#define HANDLER(n) "@c" #n "\ncall $g" #n "()\njmp @fetch\n"

static void each_case_of_a_small_interpreter_has_its_own_dispatch(void **state)
{
    (void)state;
    const char *il = FUNCTION(
        "$f(l %pc)",
        "@fetch\n%op =w loadub %pc\n%pc =l add %pc, 1\n"
        "switchw %op, @end, 0 @c0, 1 @c1, 2 @c2, 3 @c3, 4 @c4, 5 @c5, 6 @c6, 7 @c7\n" HANDLER(0)
            HANDLER(1) HANDLER(2) HANDLER(3) HANDLER(4) HANDLER(5) HANDLER(6)
                HANDLER(7) "@end\nret\n");
    expect_text(AMD64, il, "call g1|jmp *|call g2|jmp *|call g3|jmp *");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operands_fold),
        cmocka_unit_test(bit_fields_are_tested_and_set_in_place),
        cmocka_unit_test(quick_library_functions_are_called_without_a_stub),
        cmocka_unit_test(only_a_path_that_lets_a_slot_out_loses_its_tail_call),
        cmocka_unit_test(a_jump_to_a_short_test_becomes_a_copy),
        cmocka_unit_test(what_the_function_stores_is_loaded_by_a_plain_move),
        cmocka_unit_test(the_top_of_a_stack_is_loaded_by_a_plain_move),
        cmocka_unit_test(a_carry_stays_in_the_flags),
        cmocka_unit_test(roots_and_absolute_values_are_instructions),
        cmocka_unit_test(zeros_are_stored_in_pairs),
        cmocka_unit_test(one_division_gives_both_results),
        cmocka_unit_test(a_loop_uses_the_flags_of_its_step),
        cmocka_unit_test(a_short_loop_lies_in_one_cache_line),
        cmocka_unit_test(each_case_of_a_small_interpreter_has_its_own_dispatch),
        cmocka_unit_test(symbols_link_anywhere),
        cmocka_unit_test(calls_follow_the_abi),
        cmocka_unit_test(a_word_fills_its_stack_slot),
        cmocka_unit_test(a_tail_call_reuses_the_stack_arguments),
        cmocka_unit_test(frames_are_made_only_where_needed),
        cmocka_unit_test(a_frame_outlives_pointers_into_it),
        cmocka_unit_test(large_frames_touch_every_page),
        cmocka_unit_test(a_huge_blit_is_one_instruction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
