/* What the optimiser makes of vectors. */
#include <stdio.h>

#include "opt/trial.h"

/* Two vectors that the optimiser knows nothing of, and a slot. */
#define VECTORS                                                                                    \
    FUNCTION " %m =l alloc16 64\n %k =w4 vector 3, -5, 70000, 11\n %s =l2 splat %x\n"              \
             " %a =w4 mul %s, %k\n %b =w4 add %a, %s\n"

/* Returns something of every bit of %r. */
#define RESULT " %h =l2 mul %r, %k\n %y =l reduceaddl2 %h\n ret %y\n}\n"

static void slots_of_vectors_are_promoted(void **state)
{
    (void)state;
    try_il(VECTORS " storew4 %a, %m\n %p =l add %m, 16\n storew4 %b, %p\n jnz %w, @one, @two\n"
                   "@one\n stores4 %b, %m\n@two\n %c =h8 load %m\n %d =h8 load %p\n"
                   " %r =h8 uavg %c, %d\n" RESULT);
    assert_occurs(0, "alloc");
    assert_occurs(1, "phi");
}

static void lanes_of_a_slot_are_extracted_and_inserted(void **state)
{
    (void)state;
    try_il(VECTORS " storew4 %a, %m\n %p =l add %m, 6\n %i =l loadsh %p\n %q =l add %m, 12\n"
                   " storew %i, %q\n %u =l add %m, 16\n storel %i, %u\n %j =w loadub %u\n"
                   " storeb %j, %m\n %r =w4 load %m\n" RESULT);
    assert_occurs(0, "alloc");
    assert_occurs(1, "sextracth8");
    assert_occurs(2, "insert");
}

static void halves_of_a_slot_are_joined(void **state)
{
    (void)state;
    try_il(VECTORS " storew4 %a, %m\n %p =l add %m, 16\n storew4 %b, %p\n %v =w8 load %m\n"
                   " %n =w8 neg %v\n storew8 %n, %m\n %r =w4 load %p\n" RESULT);
    assert_occurs(0, "alloc");
}

static void vectors_that_overlap_stay_in_memory(void **state)
{
    (void)state;
    try_il(VECTORS " storew4 %a, %m\n %p =l add %m, 8\n storew4 %b, %p\n %i =w loadw %m\n"
                   " %v =w4 load %m\n %r =w4 insert %v, %i, 3\n" RESULT);
    assert_occurs(1, "alloc");
}

static void values_are_numbered_by_all_their_parts(void **state)
{
    (void)state;
    try_il(VECTORS
           " %c =l2 widenlow %b\n %d =l2 widenhigh %b\n %e =l2 uwidenlow %b\n"
           " %f =l2 widenlow %b\n %g =w4 add %c, %d\n %i =w4 add %d, %f\n"
           " %j =w4 blend %e, %g, %a\n %l =w4 blend %e, %i, %b\n %r =w4 sub %j, %l\n" RESULT);
    assert_occurs(3, "widen");
    assert_occurs(2, "=w4 add");
    assert_occurs(2, "blend");
}

static void constants_are_computed(void **state)
{
    static const char *const lines[] = {
        "=b16 add %k, %n",     "=h8 mul %k, %n",      "=b16 sar %n, 9",
        "=h8 shr %n, 3",       "=l2 shl %n, 67",      "=b16 umin %k, %n",
        "=h8 max %k, %n",      "=h8 abs %n",          "=b16 popcnt %n",
        "=b16 cultb16 %k, %n", "=h8 csgth8 %k, %n",   "=d2 xor %k, %n",
        "=s4 mul %g, %g",      "=w4 andnot %n, %k",   "=w4 blend %n, %k, %n",
        "=b16 swizzle %n, %k", "=h8 insert %n, 9, 5", "=w4 shuffle %k, %n, 7, 0, 5, 2",
    };
    (void)state;
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        char il[512];
        snprintf(il, sizeof il,
                 "%s %%g =s4 splat s_1.1\n %%n =w4 vector -129, 384, -70001, 98765\n %%r %s\n%s",
                 VECTORS, lines[i],
                 " %i =l extractl2 %r, 0\n %j =l extractl2 %r, 1\n %l =l mul %i, 31\n"
                 " %y =l add %l, %j\n ret %y\n}\n");
        try_il(il);
        assert_occurs(0, "=");
    }
}

static void lanes_are_followed(void **state)
{
    (void)state;
    try_il(FUNCTION " %s =h8 splat %w\n %a =l2 insert %s, %x, 1\n %j =w8 join %s, %a\n"
                    " %h =w4 high %j\n %r =w4 shuffle %h, %s, 3, 4, 0, 0\n"
                    " %p =w sextractb16 %r, 2\n %q =w extracth8 %r, 3\n %t =w extractb32 %j, 17\n"
                    " %u =w add %p, %q\n %v =w add %u, %t\n %y =l extsw %v\n ret %y\n}\n");
    assert_occurs(0, "extract");
}

static void identities_go(void **state)
{
    (void)state;
    try_il(VECTORS " %z =w4 xor %a, %a\n %c =h8 add %z, %b\n %d =w4 not %c\n %e =l2 not %d\n"
                   " %f =w4 shl %e, 32\n %g =w4 shuffle %f, %a, 1, 0, 3, 2\n"
                   " %i =w4 shuffle %g, %g, 1, 4, 3, 6\n %r =w4 blend %z, %a, %i\n" RESULT);
    assert_occurs(0, "xor");
    assert_occurs(0, "shuffle");
    assert_occurs(0, "blend");
    assert_occurs(0, "shl");
}

static void adding_zero_to_floats_stays(void **state)
{
    (void)state;
    try_il(VECTORS " %c =s4 itof %b\n %d =s4 neg %c\n %z =s4 splat 0\n %r =s4 add %d, %z\n" RESULT);
    assert_occurs(1, "=s4 add");
}

static void constant_data_is_read(void **state)
{
    (void)state;
    try_il("data $t = { w 1, h 2 3, b \"abcd\", z 4 }\n" VECTORS " %r =w4 load $t\n" RESULT);
    assert_occurs(0, "load");
}

/* The loop's header is copied, and the shuffle after the loop shares its constant. */
static void a_shuffle_keeps_its_constant_when_blocks_are_copied(void **state)
{
    (void)state;
    try_il(VECTORS " %n =w and %w, 7\n@head\n %b =w4 shuffle %b, %a, 1, 6, 3, 0\n"
                   " jnz %n, @body, @done\n@body\n %n =w sub %n, 1\n %c =w4 abs %a\n"
                   " %b =w4 add %b, %c\n jmp @head\n"
                   "@done\n %r =w4 shuffle %a, %b, 1, 6, 3, 0\n" RESULT);
    assert_occurs(3, ", 1, 6, 3, 0");
    assert_occurs_in("body", 0, "abs");
}

static void a_branch_between_vectors_stays(void **state)
{
    (void)state;
    try_il(VECTORS " jnz %w, @one, @two\n@one\n %r =w4 umin %a, %b\n jmp @done\n"
                   "@two\n %r =w4 min %a, %b\n@done\n" RESULT);
    assert_occurs(1, "jnz");
}

static void a_key_that_is_wiped_by_a_vector_stays_wiped(void **state)
{
    (void)state;
    optimise_with((phial_options){0},
                  "function $use(l %p) {\n@start\n storel 1, %p\n ret\n}\n" FUNCTION
                  " %m =l alloc16 16\n call $use(l %m)\n %y =l loadl %m\n %z =w4 splat 0\n"
                  " storew4 %z, %m\n ret %y\n}\n");
    assert_occurs(1, "storeb16");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots_of_vectors_are_promoted),
        cmocka_unit_test(lanes_of_a_slot_are_extracted_and_inserted),
        cmocka_unit_test(halves_of_a_slot_are_joined),
        cmocka_unit_test(vectors_that_overlap_stay_in_memory),
        cmocka_unit_test(values_are_numbered_by_all_their_parts),
        cmocka_unit_test(constants_are_computed),
        cmocka_unit_test(lanes_are_followed),
        cmocka_unit_test(identities_go),
        cmocka_unit_test(adding_zero_to_floats_stays),
        cmocka_unit_test(constant_data_is_read),
        cmocka_unit_test(a_shuffle_keeps_its_constant_when_blocks_are_copied),
        cmocka_unit_test(a_branch_between_vectors_stays),
        cmocka_unit_test(a_key_that_is_wiped_by_a_vector_stays_wiped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
