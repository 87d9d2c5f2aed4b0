/* The parallel-copy resolver, by simulation: every small copy, and each of its traps by name. */
#include <stdlib.h>

#include "harness.h"

enum { REGS = 3, SLOTS = 3, PLACES = REGS + SLOTS, EXTRA_REG = REGS, CONSTANT_CONTENTS = 1000 };

#define REG(n) phial_ra_reg_loc(0, n)
#define SLOT(n) phial_ra_make_loc(PHIAL_RA_LOC_SLOT, n)
#define CONSTANT phial_ra_make_loc(PHIAL_RA_LOC_CONSTANT, 0)

struct resolved {
    const phial_ra_edit *edits;
    uint32_t count;
};

/* Registers come first, then slots. */
static uint32_t cell_of(phial_ra_loc loc)
{
    return phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG ? phial_ra_reg_of(loc)
                                                     : PHIAL_RA_MAX_REGS + phial_ra_index_of(loc);
}

static uint32_t contents_of(const uint32_t *cells, phial_ra_loc loc)
{
    return loc == CONSTANT ? CONSTANT_CONTENTS : cells ? cells[cell_of(loc)] : cell_of(loc);
}

/* Resolves a copy on a machine with `num_regs` registers, and checks that it does its job and no
 * harm. The temporaries are the two slots after `num_slots`. */
static struct resolved resolve(phial_ra *ra, const phial_ra_move *moves, uint32_t count,
                               uint32_t num_regs, uint64_t free_regs, uint32_t num_slots)
{
    static const uint8_t order[] = {0, 1, 2, 3};
    phial_ra_class cls = {
        .order = order, .num_regs = num_regs, .num_order = num_regs, .spill_size = 1};
    phial_ra_machine machine = {.classes = &cls, .num_classes = 1};
    phial_ra_parallel_copy copy = {
        &machine, moves, count, 0, free_regs, {SLOT(num_slots), SLOT(num_slots + 1)}, NULL};
    struct resolved resolved;
    assert_int_equal(phial_ra_resolve(ra, &copy, &resolved.edits, &resolved.count), PHIAL_OK);

    uint32_t size = PHIAL_RA_MAX_REGS + num_slots;
    uint32_t *cells = malloc(2 * sizeof *cells * (size + 2)), *expected = cells + size + 2;
    assert_non_null(cells);
    for (uint32_t i = 0; i < size + 2; i++)
        cells[i] = expected[i] = i;
    for (uint32_t i = 0; i < count; i++) {
        expected[cell_of(moves[i].to)] = contents_of(NULL, moves[i].from);
        free_regs &=
            cell_of(moves[i].to) < num_regs ? ~((uint64_t)1 << cell_of(moves[i].to)) : free_regs;
    }
    for (uint32_t i = 0; i < resolved.count; i++) {
        phial_ra_edit edit = resolved.edits[i];
        assert_true(cell_of(edit.to) < num_regs ||
                    (edit.from != CONSTANT && cell_of(edit.from) < num_regs));
        cells[cell_of(edit.to)] = contents_of(cells, edit.from);
    }
    for (uint32_t i = 0; i < size; i++)
        if (cells[i] != expected[i] && !(i < num_regs && free_regs >> i & 1))
            fail_msg("place %u holds %u, not %u", i, cells[i], expected[i]);
    free(cells);
    return resolved;
}

static uint32_t count_reason(struct resolved resolved, phial_ra_reason reason)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < resolved.count; i++)
        count += resolved.edits[i].reason == reason;
    return count;
}

static phial_ra_loc place(unsigned n)
{
    return n < REGS ? REG(n) : n < PLACES ? SLOT(n - REGS) : CONSTANT;
}

/* Each of the six places is left alone, or gets any of them or a constant. */
static void every_copy_over_three_registers_and_three_slots(void **state)
{
    enum {
        CHOICES = PLACES + 2,
        COPIES = CHOICES * CHOICES * CHOICES * CHOICES * CHOICES * CHOICES
    };
    for (uint32_t code = 0; code < COPIES; code++) {
        phial_ra_move moves[PLACES];
        uint32_t count = 0;
        for (uint32_t to = 0, rest = code; to < PLACES; to++, rest /= CHOICES)
            if (rest % CHOICES <= PLACES)
                moves[count++] = (phial_ra_move){place(rest % CHOICES), place(to)};
        resolve(*state, moves, count, REGS, 0, SLOTS);
        struct resolved eased = resolve(*state, moves, count, REGS + 1, 1 << EXTRA_REG, SLOTS);
        assert_in_range(eased.count, 0, 3 * count);
        resolve(*state, moves, count, REGS, (1 << REGS) - 1, SLOTS);
    }
}

static void store_to_the_slot_that_the_copy_reloads_from(void **state)
{
    phial_ra_move moves[] = {{REG(0), SLOT(0)}, {SLOT(0), REG(1)}};
    struct resolved resolved = resolve(*state, moves, 2, REGS, 0, SLOTS);
    assert_int_equal(resolved.count, 2);
    assert_int_equal(resolved.edits[0].kind, PHIAL_RA_RELOAD);
    assert_int_equal(resolved.edits[1].kind, PHIAL_RA_STORE);
}

/* The slot that r0's value is headed for would be a tempting temporary, but r2 still reads it. */
static void cycle_temporary_is_not_a_sources_slot(void **state)
{
    phial_ra_move moves[] = {
        {REG(0), SLOT(0)}, {SLOT(0), REG(2)}, {REG(2), REG(1)}, {REG(1), REG(0)}};
    struct resolved resolved = resolve(*state, moves, 4, REGS, 0, SLOTS);
    assert_int_equal(resolved.count, 5);
    assert_int_equal(resolved.edits[0].reason, PHIAL_RA_FOR_CYCLE);
    assert_int_equal(resolved.edits[0].to, SLOT(SLOTS));
}

static void cycle_temporary_is_not_the_register_that_memory_moves_need(void **state)
{
    phial_ra_move moves[] = {{SLOT(0), SLOT(1)}, {SLOT(1), SLOT(2)}, {SLOT(2), SLOT(0)}};
    struct resolved resolved = resolve(*state, moves, 3, REGS, 1, SLOTS);
    assert_int_equal(resolved.edits[1].to, SLOT(SLOTS));
    assert_int_equal(count_reason(resolved, PHIAL_RA_FOR_BORROW), 0);
}

static void cycle_with_no_free_register(void **state)
{
    phial_ra_move in_regs[] = {{REG(0), REG(1)}, {REG(1), REG(0)}};
    struct resolved resolved = resolve(*state, in_regs, 2, REGS, 0, SLOTS);
    assert_int_equal(resolved.count, 3);
    assert_int_equal(resolved.edits[0].to, SLOT(SLOTS));

    phial_ra_move in_memory[] = {{SLOT(0), SLOT(1)}, {SLOT(1), SLOT(0)}};
    resolved = resolve(*state, in_memory, 2, REGS, 0, SLOTS);
    assert_int_equal(count_reason(resolved, PHIAL_RA_FOR_BORROW), 2);
}

/* r0 comes free once it is stored, and r1 is free until it is reloaded. */
static void moves_are_ordered_to_keep_a_register_free(void **state)
{
    phial_ra_move source_first[] = {{SLOT(0), SLOT(1)}, {REG(0), SLOT(2)}};
    assert_int_equal(resolve(*state, source_first, 2, REGS, 1, SLOTS).count, 3);
    phial_ra_move destination_last[] = {{SLOT(2), REG(1)}, {SLOT(0), SLOT(1)}};
    assert_int_equal(resolve(*state, destination_last, 2, REGS, 0, SLOTS).count, 3);
}

static void long_cycle_takes_one_temporary(void **state)
{
    enum { LENGTH = 100000 };
    phial_ra_move *moves = malloc(LENGTH * sizeof *moves);
    assert_non_null(moves);
    for (uint32_t i = 0; i < LENGTH; i++)
        moves[i] = (phial_ra_move){SLOT((i + 1) % LENGTH), SLOT(i)};
    assert_int_equal(resolve(*state, moves, LENGTH, REGS, 3, LENGTH).count, 2 * LENGTH);
    free(moves);
}

static void bad_copies_are_refused(void **state)
{
    static const uint8_t order[] = {0, 1};
    phial_ra_class cls = {.order = order, .num_regs = 2, .num_order = 2, .spill_size = 1};
    phial_ra_machine machine = {.classes = &cls, .num_classes = 1};
    const struct {
        phial_ra_move second;
        uint32_t cls;
        phial_ra_loc temp;
        const char *cause;
    } cases[] = {
        {{SLOT(0), REG(1)}, 0, SLOT(9), "move 1 has the same destination"},
        {{REG(2), REG(0)}, 0, SLOT(9), "move 1 names a place that is neither"},
        {{REG(0), CONSTANT}, 0, SLOT(9), "move 1 names a place that is neither"},
        {{SLOT(8), REG(0)}, 0, SLOT(9), "move 1 names a temporary"},
        {{SLOT(0), REG(0)}, 1, SLOT(9), "class 1 does not exist"},
        {{SLOT(0), REG(0)}, 0, SLOT(8), "the temporaries are not two places"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        phial_ra_move moves[] = {{REG(0), REG(1)}, cases[i].second};
        phial_ra_parallel_copy copy = {
            &machine, moves, 2, cases[i].cls, 0, {SLOT(8), cases[i].temp}, NULL};
        struct resolved resolved;
        assert_int_equal(phial_ra_resolve(*state, &copy, &resolved.edits, &resolved.count),
                         PHIAL_ERR_INPUT);
        assert_contains(phial_ra_error(*state), cases[i].cause);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_copy_over_three_registers_and_three_slots),
        cmocka_unit_test(store_to_the_slot_that_the_copy_reloads_from),
        cmocka_unit_test(cycle_temporary_is_not_a_sources_slot),
        cmocka_unit_test(cycle_temporary_is_not_the_register_that_memory_moves_need),
        cmocka_unit_test(cycle_with_no_free_register),
        cmocka_unit_test(moves_are_ordered_to_keep_a_register_free),
        cmocka_unit_test(long_cycle_takes_one_temporary),
        cmocka_unit_test(bad_copies_are_refused),
    };
    return cmocka_run_group_tests(tests, make_context, free_context);
}
