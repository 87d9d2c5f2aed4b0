/* Registers that overlap, and values with sizes: each promise by name. test_random.c has the rest.
 */
#include <phial/machines.h>

#include <stdlib.h>

#include "base/bits.h"
#include "generate.h"
#include "harness.h"

static const char four_words[] = "machine\n"
                                 "class word\n registers r0 r1 r2 r3\n spill_size 4\n"
                                 " file 0 (0) (1) (2) (3)\n"
                                 "class pair\n registers p01 p12 p23\n file 0 (0 1) (1 2) (2 3)\n";

/* Returns the function with its checked result, as text for the caller to free. */
static char *allocated(phial_ra *ra, const char *machine, const char *body, unsigned allocator)
{
    struct sample sample = sample_open(machine, body);
    const phial_ra_func *func = &sample.parsed->func;
    const phial_ra_options options = {.allocator = (phial_ra_allocator)allocator};
    const phial_ra_result *result;
    if (phial_ra_run(ra, func, &options, &result) != PHIAL_OK ||
        phial_ra_check(ra, func, result) != PHIAL_OK)
        fail_msg("%s: %s", allocator_name(options.allocator), phial_ra_error(ra));
    char *text = dump_to_text(ra, func, result, &sample.parsed->names);
    sample_close(&sample);
    return text;
}

static void assert_all_give(phial_ra *ra, const char *machine, const char *body, const char *part)
{
    for (unsigned allocator = 0; allocator < NUM_ALLOCATORS; allocator++) {
        char *text = allocated(ra, machine, body, allocator);
        assert_contains(text, part);
        free(text);
    }
}

static void assert_scan_gives(phial_ra *ra, const char *machine, const char *body, const char *part)
{
    char *text = allocated(ra, machine, body, PHIAL_RA_USE_SCAN);
    assert_contains(text, part);
    free(text);
}

static void a_call_keeps_half_of_a_vector(void **state)
{
    assert_all_give(*state, "machine aarch64+vectors",
                    "values %q:vector\n %q:q8 = entry\n call !clobbers(call)\n ret %q\n",
                    "store slot(0) <- q8");
    assert_all_give(*state, "machine x86-64-windows",
                    "values %y:vector\n %y:ymm6 = entry\n call !clobbers(call)\n ret %y\n",
                    "store slot(0) <- ymm6");
    assert_scan_gives(*state, "machine aarch64+vectors",
                      "values %d:float %q:vector\n %d:d8, %q:q0 = entry\n call !clobbers(call)\n"
                      " ret %d, %q\n",
                      "ret %d[d8]");
}

static void registers_are_saved_in_the_class_that_lists_them(void **state)
{
    assert_all_give(*state, "machine arm32", "values %q:vector\n %q:q4 = op\n ret\n",
                    "saved d8 d9\n");
    assert_all_give(*state, "machine x86-32+bytes", "values %b:byte\n %b:bh = op\n ret\n",
                    "saved ebx\n");
    assert_scan_gives(*state, "machine aarch64+vectors", "call !clobbers(call)\n ret\n",
                      "align 1\n");
}

static void fragmentation_fails_nothing(void **state)
{
    assert_all_give(
        *state, four_words,
        "values %p:pair\n %a:r1, %b:r2 = entry\n early %p = op %a, %b\n ret %p, %a, %b\n", "ret");
    /* The first choice for %p that the order offers leaves none for %q. */
    assert_all_give(*state,
                    "machine\nclass pair\n registers p12 p01 p23\n file 0 (1 2) (0 1) (2 3)\n",
                    "%p, %q = entry\n ret %p, %q\n", "p23");
}

static void slots_follow_sizes(void **state)
{
    assert_all_give(*state, "machine x86-64",
                    "values %a:float:size(4) %b:size(2) %c:size(1, 32)\n"
                    " %a:memory, %b:memory, %c:memory = op\n"
                    " ret %a:memory, %b:memory, %c:memory\n",
                    "frame 32 align 32");
    assert_all_give(*state, "machine x86-64",
                    "values %a:float:size(4)\n %a = op\n call !clobbers(call)\n ret %a\n",
                    "frame 4 align 4");
}

static void the_builder_takes_sizes(void **state)
{
    (void)state;
    phial_ra_builder *builder =
        phial_ra_builder_new(&phial_ra_find_machine("arm32")->machine, NULL);
    phial_ra_func func;
    phial_ra_add_value(builder, 0, 0);
    phial_ra_set_size(builder, phial_ra_add_value(builder, 0, 0), 2, 4);
    phial_ra_add_value(builder, 0, 0);
    assert_int_equal(phial_ra_build(builder, &func), PHIAL_OK);
    const phial_ra_size expected[] = {{0, 0}, {2, 4}, {0, 0}};
    assert_memory_equal(func.sizes, expected, sizeof expected);
    phial_ra_set_size(builder, 3, 2, 4);
    assert_int_equal(phial_ra_build(builder, &func), PHIAL_ERR_INPUT);
    phial_ra_builder_free(builder);
}

static void only_what_is_new_makes_version_2(void **state)
{
    assert_scan_gives(*state, "machine aarch64", "%a = op\n ret %a\n", "phial-alloc 1\n");
    assert_scan_gives(*state, "machine aarch64", "values %a:size(4)\n ret\n", "phial-alloc 2\n");
    assert_scan_gives(*state, "machine\nclass size\n registers 2\nclass\n registers 2\n",
                      "values %a:size\n ret\n", "phial-alloc 1\n");
}

static void invalid_input_is_refused(void **state)
{
    static const char *const cases[][3] = {
        {"machine aarch64", "values %q:float:size(16)\n ret\n", "needs a wider class"},
        {"machine aarch64", "values %a:size(4, 3)\n ret\n", "not a power of two"},
        {"machine aarch64", "values %a:size(4)\n %a = op\n %b = copy %a\n ret\n", "has 4 bytes"},
        {"machine aarch64", "values %a:size(4)\n %a = op -> @b(%a)\n@b(%b):\n ret\n",
         "has 4 bytes"},
        {four_words, "values %p:pair\n %p:p01, %a:r1, %b = op\n ret\n",
         "operand 1 needs a register"},
        {four_words, "values %p:pair\n %p, %a:r1, %b:r2 = op\n ret\n",
         "operand 2 needs a register"},
        {four_words, "values %p:pair\n %p = op !clobbers(r1 r2)\n ret\n", "clobbered"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample sample = sample_open(cases[i][0], cases[i][1]);
        for (unsigned allocator = 0; allocator < NUM_ALLOCATORS; allocator++) {
            const phial_ra_options options = {.allocator = (phial_ra_allocator)allocator};
            const phial_ra_result *result;
            assert_int_equal(phial_ra_run(*state, &sample.parsed->func, &options, &result),
                             PHIAL_ERR_INPUT);
            assert_contains(phial_ra_error(*state), cases[i][2]);
        }
        sample_close(&sample);
    }
}

static void wrong_results_are_caught(void **state)
{
    static const char *const cases[][3] = {
        {four_words, "values %p:pair\n %p[p01] = op\n %a[r1] = op\n ret %p[p01]\n",
         "p01 does not survive instruction 1"},
        {four_words, "values %p:pair\n %p[p01], %q[r0] = op\n ret\n", "writes p01"},
        {four_words, "values %p:pair\n %p[p01] = op\n op !clobbers(r1)\n ret %p[p01]\n",
         "does not survive"},
        {four_words, "values %p:pair\n %p[p01] = op\n + move p12 <- p01\n ret %p[p12]\n",
         "its two registers overlap"},
        {"machine aarch64+vectors",
         "values %q:vector\n result saved d8\n %q[q8] = op\n call !clobbers(call)\n ret %q[q8]\n",
         "q8 does not survive"},
        {"machine arm32", "values %s:single\n %s[s17] = op\n ret\n", "not listed as saved"},
        {"machine x86-64",
         "values %a %b:size(4)\n %a[rax], %b[rdx] = op\n + move rcx <- rax of %b\n ret %a[rcx]\n",
         "overwrites rcx"},
        {"machine x86-64",
         "values %a %b:size(4)\n result frame 8 align 8\n %a[rax], %b[rdx] = op\n"
         " + store slot(0) <- rax of %a\n + store slot(4) <- rdx of %b\n ret %a:any[slot(0)]\n",
         "overwrites slot 0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample sample = sample_open(cases[i][0], cases[i][1]);
        assert_int_equal(phial_ra_check(*state, &sample.parsed->func, sample.parsed->result),
                         PHIAL_ERR_CHECK);
        assert_contains(phial_ra_error(*state), cases[i][2]);
        sample_close(&sample);
    }
}

static phial_ra_loc reg_named(const phial_ra_machine *machine, const char *name)
{
    for (unsigned cls = 0; cls < machine->num_classes; cls++)
        for (unsigned reg = 0; reg < machine->classes[cls].num_regs; reg++)
            if (strcmp(machine->classes[cls].reg_names[reg], name) == 0)
                return phial_ra_reg_loc(cls, reg);
    fail_msg("there is no register %s", name);
    return 0;
}

static void ready_registers_have_their_parts(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {"arm32", "r2_r3", "r2", "r3"},
        {"arm32", "d5", "s10", "s11"},
        {"arm32", "q9", "d18", "d19"},
        {"arm32", "d15x2", "d15", "d16"},
        {"aarch64+vectors", "q31x2", "q0", "q31"},
        {"x86-32+bytes", "edx", "dl", "dh"},
        {"sparc32+pairs", "f6", "f6.s", "f7.s"},
        {"sparc32+pairs", "f4.q", "f4", "f6"},
        {"sparc32+pairs", "l2_l3", "l2", "l3"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const phial_ra_machine *machine = &phial_ra_find_machine(cases[i][0])->machine;
        phial_ra_loc whole = reg_named(machine, cases[i][1]);
        unsigned cls = phial_ra_index_of(reg_named(machine, cases[i][2])) / PHIAL_RA_MAX_REGS;
        for (unsigned n = 0; n < 3; n++)
            assert_int_equal(phial_ra_part(machine, whole, cls, n),
                             n < 2 ? reg_named(machine, cases[i][2 + n]) : 0);
    }
}

/* A machine's units, and then the words of its memory. */
enum { NUM_UNITS = 4, FIRST_TEMP = 32, NUM_WORDS = NUM_UNITS + 128 };

static unsigned first_word(phial_ra_loc loc)
{
    return phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG ? phial_ra_reg_of(loc)
                                                     : NUM_UNITS + phial_ra_index_of(loc) / 4;
}

/* A register or one of four slots, for a word or a pair. */
static phial_ra_loc random_place(uint64_t *random, unsigned cls)
{
    return random_below(random, 3)
               ? phial_ra_reg_loc(cls, random_below(random, NUM_UNITS - cls))
               : phial_ra_make_loc(PHIAL_RA_LOC_SLOT, 16 * cls + 8 * random_below(random, 2));
}

/* Every unit is a destination or is free, so that there is always a register to borrow. */
static void resolve_at_random(phial_ra *ra, const phial_ra_machine *machine, uint64_t *random)
{
    phial_ra_move moves[8];
    uint8_t classes[8];
    unsigned words[NUM_WORDS];
    uint64_t written = 0;
    phial_ra_parallel_copy copy = {.machine = machine,
                                   .moves = moves,
                                   .classes = classes,
                                   .temps = {phial_ra_make_loc(PHIAL_RA_LOC_SLOT, FIRST_TEMP),
                                             phial_ra_make_loc(PHIAL_RA_LOC_SLOT, FIRST_TEMP + 8)}};
    for (unsigned tries = 0; tries < COUNT_OF(moves); tries++) {
        unsigned cls = classes[copy.num_moves] = (uint8_t)random_below(random, 2);
        phial_ra_move move = {.to = random_place(random, cls)};
        move.from = random_place(random, cls);
        uint64_t mask = low_bits(1 + cls) << first_word(move.to);
        if (!(written & mask)) {
            written |= mask;
            moves[copy.num_moves++] = move;
        }
    }
    copy.free_regs = ~written & low_bits(NUM_UNITS);

    const phial_ra_edit *edits;
    uint32_t count;
    assert_int_equal(phial_ra_resolve(ra, &copy, &edits, &count), PHIAL_OK);
    for (unsigned i = 0; i < NUM_WORDS; i++)
        words[i] = i;
    for (uint32_t i = 0; i < count; i++)
        for (unsigned part = 0; part <= edits[i].cls; part++)
            words[first_word(edits[i].to) + part] = words[first_word(edits[i].from) + part];
    for (uint32_t i = 0; i < copy.num_moves; i++)
        for (unsigned part = 0; part <= classes[i]; part++)
            assert_int_equal(words[first_word(moves[i].to) + part],
                             first_word(moves[i].from) + part);
}

static void a_clients_copies_are_resolved(void **state)
{
    struct sample sample = sample_open(four_words, "ret\n");
    uint64_t random = 0;
    for (unsigned i = 0; i < 20000; i++)
        resolve_at_random(*state, sample.parsed->func.machine, &random);
    sample_close(&sample);
}

/* Each result also reads back from its text, and has the cost that it says. */
static void results_survive_text_and_measuring(void **state)
{
    struct generator *generator = generator_new();
    generate_overlaps(generator, true);
    for (uint64_t seed = 0; seed < 250; seed++) {
        const phial_ra_func *func = generate_function(generator, seed);
        const phial_ra_result *result;
        phial_ra_stats stats;
        assert_int_equal(phial_ra_run(*state, func, NULL, &result), PHIAL_OK);
        assert_int_equal(phial_ra_measure(*state, func, result, &stats), PHIAL_OK);
        assert_true(stats.cost == result->stats.cost);

        char *text = dump_to_text(*state, func, result, NULL);
        phial_ra_reader *reader = phial_ra_reader_new("dump", text, strlen(text), NULL);
        const phial_ra_parsed *parsed;
        assert_int_equal(phial_ra_read(reader, &parsed), PHIAL_OK);
        assert_int_equal(phial_ra_check(*state, &parsed->func, parsed->result), PHIAL_OK);
        char *again = dump_to_text(*state, &parsed->func, parsed->result, NULL);
        assert_string_equal(text, again);
        phial_ra_reader_free(reader);
        free(again);
        free(text);
    }
    generator_free(generator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_keeps_half_of_a_vector),
        cmocka_unit_test(registers_are_saved_in_the_class_that_lists_them),
        cmocka_unit_test(fragmentation_fails_nothing),
        cmocka_unit_test(slots_follow_sizes),
        cmocka_unit_test(the_builder_takes_sizes),
        cmocka_unit_test(only_what_is_new_makes_version_2),
        cmocka_unit_test(invalid_input_is_refused),
        cmocka_unit_test(wrong_results_are_caught),
        cmocka_unit_test(ready_registers_have_their_parts),
        cmocka_unit_test(a_clients_copies_are_resolved),
        cmocka_unit_test(results_survive_text_and_measuring),
    };
    return cmocka_run_group_tests(tests, make_context, free_context);
}
