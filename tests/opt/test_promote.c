/* Promoting slots, and splitting them into scalars. */
#include "opt/trial.h"

static void assert_no_memory(void)
{
    assert_occurs(0, "alloc");
    assert_occurs(0, "load");
    assert_occurs(0, "store");
}

static void a_counter_becomes_a_phi(void **state)
{
    (void)state;
    try_il(FUNCTION " %s =l alloc8 8\n %low =l and %x, 63\n storel %low, %s\n"
                    "@loop\n %a =l loadl %s\n %b =l mul %a, 3\n %c =l add %b, 1\n storel %c, %s\n"
                    " %more =w cultl %c, 1000\n jnz %more, @loop, @end\n"
                    "@end\n %r =l loadl %s\n ret %r\n}");
    assert_no_memory();
    assert_occurs(1, "phi");
}

static void a_load_keeps_its_extension(void **state)
{
    (void)state;
    try_il(FUNCTION " %s =l alloc4 2\n storeh %w, %s\n %a =l loadsh %s\n %b =l loaduh %s\n"
                    " %c =l loadsb %s\n %d =l mul %a, %b\n %r =l add %d, %c\n ret %r\n}");
    assert_no_memory();
}

static void fields_are_split_and_joined(void **state)
{
    (void)state;
    try_il(FUNCTION " %s =l alloc8 16\n %i =l extsw 2\n %o =l mul %i, 4\n %high =l add %s, %o\n"
                    " %odd =l add %s, 3\n %across =l add %s, 6\n storel %x, %s\n storel 77, %high\n"
                    " storeb 200, %odd\n %a =l loadl %s\n %b =l loadsw %across\n"
                    " %r =l xor %a, %b\n ret %r\n}");
    assert_no_memory();
}

static void floats_that_are_copied_as_integers_stay_floats(void **state)
{
    (void)state;
    try_il("export data $v = { d d_1.5, d d_2.5 }\n" FUNCTION
           " %s =l alloc8 16\n blit $v, %s, 16\n %p =l add %s, 8\n %a =d loadd %s\n"
           " %b =d loadd %p\n %c =d mul %a, %b\n stored %c, %p\n blit %s, $v, 8\n"
           " %r =l dtosi %c\n ret %r\n}");
    assert_occurs(0, "alloc");
    assert_occurs(0, "cast");
}

static void small_library_copies_are_seen_through(void **state)
{
    (void)state;
    try_il(FUNCTION " %s =l alloc8 24\n %t =l alloc8 24\n call $memset(l %s, w %w, l 24)\n"
                    " storew 5, %s\n %u =l call $memcpy(l %t, l %s, l 23)\n %v =l add %u, 1\n"
                    " call $memmove(l %v, l %u, l 12)\n %r =l loadl %t\n ret %r\n}");
    assert_no_memory();
    assert_occurs(0, "call");
}

static void a_pointer_to_a_slot_is_followed(void **state)
{
    (void)state;
    try_il(FUNCTION " %s =l alloc8 8\n %p =l alloc8 8\n storel %s, %p\n %q =l loadl %p\n"
                    " storel %x, %q\n %r =l loadl %s\n ret %r\n}");
    assert_no_memory();
}

static void an_indexed_slot_stays(void **state)
{
    (void)state;
    try_il(FUNCTION " %s =l alloc8 8\n storel %x, %s\n %i =l and %x, 7\n %p =l add %s, %i\n"
                    " %r =l loadub %p\n ret %r\n}");
    assert_occurs(1, "alloc");
}

static void what_is_never_stored_may_be_read(void **state)
{
    (void)state;
    try_il(FUNCTION " %s =l alloc8 8\n %c =w ceql %x, 12345\n jnz %c, @read, @end\n"
                    "@read\n %r =l loadl %s\n ret %r\n@end\n ret 1\n}");
    assert_no_memory();
}

static void a_function_that_returns_twice_keeps_its_slots(void **state)
{
    (void)state;
    try_il("function $setjmp() {\n@start\n ret\n}\n" FUNCTION
           " %s =l alloc8 8\n storel %x, %s\n %c =w ceql %x, 12345\n jnz %c, @set, @end\n"
           "@set\n call $setjmp()\n@end\n %r =l loadl %s\n ret %r\n}");
    assert_occurs(1, "alloc");
    assert_occurs(1, "load");
}

/* Otherwise the program would not link. */
static void a_branch_on_constants_goes_even_without_slots(void **state)
{
    (void)state;
    check_results_with((phial_options){.unoptimised = true},
                       "export function l $f(l %x) {\n@start\n %c =w ceql 1, 2\n"
                       " jnz %c, @never, @end\n@never\n call $undefined()\n@end\n ret %x\n}");
}

static void level_0_skips_a_jump_unless_it_has_a_line(void **state)
{
    (void)state;
#define WITH_LONE_JUMP(line)                                                                       \
    FUNCTION " jnz %w, @break, @more\n"                                                            \
             "@break\n" line " jmp @end\n"                                                         \
             "@more\n call $g()\n"                                                                 \
             "@end\n ret %x\n}"
    optimise_with((phial_options){.unoptimised = true}, WITH_LONE_JUMP(""));
    assert_occurs(0, "# break");
    optimise_with((phial_options){.unoptimised = true},
                  "dbgfile \"f.c\"\n" WITH_LONE_JUMP(" dbgloc 3\n"));
    assert_occurs(1, "# break");
}

static void an_alloc_after_the_first_block_is_promoted(void **state)
{
    (void)state;
    try_il(FUNCTION " jnz %w, @some, @none\n@none\n ret 0\n"
                    "@some\n %s =l alloc8 16\n %t =l add %s, 8\n storel %x, %t\n"
                    "@loop\n %i =l alloc8 8\n %a =l loadl %t\n %b =l shr %a, 8\n storel %b, %i\n"
                    " %c =l loadl %i\n storel %c, %t\n %more =w cugtl %c, 999\n"
                    " jnz %more, @loop, @end\n@end\n ret %c\n}");
    assert_no_memory();
}

static void an_alloc_in_a_loop_stays_if_its_address_is_kept(void **state)
{
    (void)state;
    try_il(FUNCTION
           " %first =l alloc8 8\n storel %x, %first\n"
           "@loop\n %last =l phi @start %first, @loop %next\n %i =w phi @start 0, @loop %j\n"
           " %next =l alloc8 8\n storel 7, %next\n %old =l loadl %last\n"
           " %new =l add %old, 1\n storel %new, %next\n %j =w add %i, 1\n"
           " %more =w csltw %j, 100\n jnz %more, @loop, @end\n@end\n ret %new\n}");
    assert_occurs(1, "alloc16");
}

static void a_large_alloc_takes_no_room_on_other_paths(void **state)
{
    (void)state;
    try_il(FUNCTION " jnz %w, @some, @none\n@none\n ret 0\n"
                    "@some\n %s =l alloc8 4096\n %i =l and %x, 4088\n %p =l add %s, %i\n"
                    " storel %x, %p\n storel 5, %s\n %r =l loadl %p\n ret %r\n}");
    assert_occurs(1, "alloc16");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_counter_becomes_a_phi),
        cmocka_unit_test(a_load_keeps_its_extension),
        cmocka_unit_test(fields_are_split_and_joined),
        cmocka_unit_test(floats_that_are_copied_as_integers_stay_floats),
        cmocka_unit_test(small_library_copies_are_seen_through),
        cmocka_unit_test(a_pointer_to_a_slot_is_followed),
        cmocka_unit_test(an_indexed_slot_stays),
        cmocka_unit_test(what_is_never_stored_may_be_read),
        cmocka_unit_test(a_function_that_returns_twice_keeps_its_slots),
        cmocka_unit_test(a_branch_on_constants_goes_even_without_slots),
        cmocka_unit_test(level_0_skips_a_jump_unless_it_has_a_line),
        cmocka_unit_test(an_alloc_after_the_first_block_is_promoted),
        cmocka_unit_test(an_alloc_in_a_loop_stays_if_its_address_is_kept),
        cmocka_unit_test(a_large_alloc_takes_no_room_on_other_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
