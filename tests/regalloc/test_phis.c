/* Phis: each classic trap by name, through every allocator and through phial_ra_lower_phis(); and
 * the lowering of random functions, run beside the originals. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generate.h"
#include "harness.h"
#include "regalloc/analysis/liveness.h"
#include "regalloc/extend/extend.h"

static const char three_regs[] = "machine\nclass\nregisters r0 r1 r2\n";
static const char two_regs[] = "machine\nclass\nregisters r0 r1\n";

/* ---- Running a function and its lowering along one path ------------------------------------- */

/* Each definition makes new contents. 0 is undefined, and matches anything. */
enum { NULL_CONTENTS = 1, COLLECTED = 1 << 20 /* what a collector adds to a reference */ };

struct twin_run {
    const phial_ra_func *func;
    const phial_ra_lowering *lowering;
    uint32_t *values, *variables;
    uint32_t clock;
};

static void run_copies(struct twin_run *run, uint32_t inst, uint32_t edge)
{
    for (uint32_t i = 0; i < run->lowering->num_copies; i++) {
        phial_ra_copy copy = run->lowering->copies[i];
        bool is_null = copy.from == PHIAL_RA_NONE;
        assert_true(is_null ||
                    run->lowering->classes[copy.to] == run->lowering->classes[copy.from]);
        if (copy.inst == inst && copy.edge == edge)
            run->variables[copy.to] = is_null ? NULL_CONTENTS : run->variables[copy.from];
    }
}

static void define(struct twin_run *run, uint32_t value)
{
    run->variables[run->lowering->variables[value]] = run->values[value] = ++run->clock;
}

static void assert_holds(const struct twin_run *run, uint32_t value)
{
    if (run->values[value])
        assert_int_equal(run->variables[run->lowering->variables[value]], run->values[value]);
}

/* Moves every reference, and spoils the variables that no value tells it about. */
static void collect(struct twin_run *run)
{
    const phial_ra_func *func = run->func;
    uint32_t *owners = malloc((run->lowering->num_variables + 1) * sizeof *owners);
    assert_non_null(owners);
    memset(owners, 0xff, run->lowering->num_variables * sizeof *owners);
    for (uint32_t value = 0; value < func->num_values; value++) {
        uint32_t *owner = &owners[run->lowering->variables[value]];
        assert_true(*owner == PHIAL_RA_NONE || are_alike(func, *owner, value));
        *owner = value;
        if (base_of(func, value) != PHIAL_RA_NONE)
            assert_holds(run, base_of(func, value));
    }
    for (uint32_t value = 0; value < func->num_values; value++)
        run->values[value] += run->values[value] && is_reference(func, value) ? COLLECTED : 0;
    for (uint32_t v = 0; v < run->lowering->num_variables; v++) {
        if (owners[v] == PHIAL_RA_NONE)
            run->variables[v] = 0;
        else if (is_reference(func, owners[v]))
            run->variables[v] += COLLECTED;
    }
    free(owners);
}

static void run_inst(struct twin_run *run, uint32_t i)
{
    static const phial_ra_role steps[] = {PHIAL_RA_EARLY_DEF, PHIAL_RA_USE, PHIAL_RA_DEF,
                                          PHIAL_RA_LATE_USE};
    const phial_ra_inst *inst = &run->func->insts[i];
    run_copies(run, i, PHIAL_RA_NONE);
    for (unsigned step = 0; step < 4; step++) {
        if (steps[step] == PHIAL_RA_DEF && inst->flags & PHIAL_RA_SAFEPOINT)
            collect(run);
        for (uint32_t k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
            phial_ra_operand operand = run->func->operands[k];
            if (operand.constraint == PHIAL_RA_ANYWHERE)
                operand.role = PHIAL_RA_LATE_USE;
            if (operand.role != steps[step] || edge_of_def(run->func, k))
                continue;
            if (is_def(operand))
                define(run, operand.value);
            else
                assert_holds(run, operand.value);
        }
    }
}

/* Takes the block's edge number `n`, and returns its target. */
static uint32_t run_edge(struct twin_run *run, const phial_ra_block *block, uint32_t n)
{
    const phial_ra_func *func = run->func;
    const phial_ra_inst *last = &func->insts[block->first_inst + block->num_insts - 1];
    for (uint32_t k = last->first_operand; k < last->first_operand + last->num_operands; k++)
        if (edge_of_def(func, k) == 1 + n)
            define(run, func->operands[k].value);
    uint32_t edge = block->first_edge + n;
    const phial_ra_block *target = &func->blocks[func->edges[edge].target];
    uint32_t *inputs = run->values + func->num_values;
    run_copies(run, PHIAL_RA_NONE, edge);
    for (uint32_t p = 0; p < target->num_params; p++) {
        uint32_t arg = func->args[func->edges[edge].first_arg + p];
        bool needs_null = is_reference(func, func->params[target->first_param + p]);
        inputs[p] = arg != PHIAL_RA_NONE ? run->values[arg] : needs_null ? NULL_CONTENTS : 0;
    }
    for (uint32_t p = 0; p < target->num_params; p++)
        run->values[func->params[target->first_param + p]] = inputs[p];
    return func->edges[edge].target;
}

static void check_lowering(const phial_ra_func *func, const phial_ra_lowering *lowering,
                           uint64_t seed)
{
    enum { PATHS = 8, LONGEST_PATH = 40 };
    for (unsigned path = 0; path < PATHS; path++) {
        uint32_t *memory = calloc(func->num_values + func->num_params + lowering->num_variables + 1,
                                  sizeof *memory);
        assert_non_null(memory);
        struct twin_run run = {func, lowering, memory, memory + func->num_values + func->num_params,
                               NULL_CONTENTS};
        for (uint32_t value = 0; value < func->num_values; value++)
            if (func->values[value].flags & PHIAL_RA_RECOMPUTE)
                define(&run, value);

        for (uint32_t n = 0, b = 0; n < LONGEST_PATH; n++) {
            const phial_ra_block *block = &func->blocks[b];
            for (uint32_t i = 0; i < block->num_insts; i++)
                run_inst(&run, block->first_inst + i);
            if (block->num_edges == 0)
                break;
            b = run_edge(&run, block, random_below(&seed, block->num_edges));
        }
        free(memory);
    }
}

static void random_functions_are_lowered(void **state)
{
    struct generator *generator = generator_new();
    struct seeds seeds = test_seeds(10000);
    uint64_t with_copies = 0, extended = 0;
    for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
        const phial_ra_func *func = generate_function(generator, seed);
        phial_ra_lowering lowering;
        if (phial_ra_lower_phis(*state, func, &lowering) != PHIAL_OK) {
            assert_contains(phial_ra_error(*state), "not in strict SSA form");
            assert_int_not_equal(phial_ra_error_inst(*state), PHIAL_RA_NONE);
            continue;
        }
        check_lowering(func, &lowering, seed);
        with_copies += lowering.num_copies > 0;
        extended += lowering.num_copies > 0 && func->flags & PHIAL_RA_EXTENDED;
    }
    assert_true(with_copies >= (seeds.end - seeds.first) / 10 && extended >= with_copies / 10);
    generator_free(generator);
}

/* ---- The traps ------------------------------------------------------------------------------ */

static uint32_t value_named(const struct sample *sample, const char *name)
{
    uint32_t value = 0;
    while (strcmp(sample->parsed->names.values[value], name) != 0)
        assert_true(++value < sample->parsed->func.num_values);
    return value;
}

static const phial_ra_result *allocate(phial_ra *ra, const struct sample *sample,
                                       phial_ra_allocator allocator)
{
    const phial_ra_result *result;
    assert_int_equal(phial_ra_run(ra, &sample->parsed->func,
                                  &(phial_ra_options){.allocator = allocator}, &result),
                     PHIAL_OK);
    if (phial_ra_check(ra, &sample->parsed->func, result) != PHIAL_OK)
        fail_msg("%s: %s", allocator_name(allocator), phial_ra_error(ra));
    return result;
}

static uint32_t count_edits(const phial_ra_result *result, phial_ra_reason reason)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < result->num_edits; i++)
        count += result->edits[i].reason == reason;
    for (uint32_t i = 0; i < result->num_edge_edits; i++)
        count += result->edge_edits[i].reason == reason;
    return count;
}

/* Every allocator gets it right, and those with phis in registers with `least` edits for `reason`.
 */
static void allocate_all(phial_ra *ra, const struct sample *sample, phial_ra_reason reason,
                         uint32_t least)
{
    for (unsigned allocator = 0; allocator < NUM_ALLOCATORS; allocator++) {
        const phial_ra_result *result = allocate(ra, sample, (phial_ra_allocator)allocator);
        assert_true(allocator == PHIAL_RA_USE_STACK || allocator == PHIAL_RA_USE_LOCAL ||
                    count_edits(result, reason) >= least);
    }
}

static phial_ra_lowering lower(phial_ra *ra, const struct sample *sample)
{
    phial_ra_lowering lowering;
    assert_int_equal(phial_ra_lower_phis(ra, &sample->parsed->func, &lowering), PHIAL_OK);
    check_lowering(&sample->parsed->func, &lowering, 1);
    return lowering;
}

static bool share_variable(const struct sample *sample, const phial_ra_lowering *lowering,
                           const char *a, const char *b)
{
    return lowering->variables[value_named(sample, a)] ==
           lowering->variables[value_named(sample, b)];
}

/* %i is read after the loop, so it must survive the definition of its next input. */
static void lost_copy(void **state)
{
    struct sample sample =
        sample_open(three_regs, "@entry:\n %a = entry\n jump -> @loop(%a)\n"
                                "@loop(%i):\n %j = next %i\n branch -> @loop(%j), @exit\n"
                                "@exit:\n ret %i\n");
    allocate_all(*state, &sample, PHIAL_RA_FOR_PHI, 1);
    phial_ra_lowering lowering = lower(*state, &sample);
    assert_false(share_variable(&sample, &lowering, "i", "j"));
    assert_int_equal(lowering.num_copies, 1);
    sample_close(&sample);
}

static void swap(void **state)
{
    struct sample sample =
        sample_open(three_regs, "@entry:\n %a, %b = entry\n jump -> @loop(%a, %b)\n"
                                "@loop(%x, %y):\n use %x, %y\n branch -> @latch, @exit\n"
                                "@latch:\n jump -> @loop(%y, %x)\n"
                                "@exit:\n ret\n");
    allocate_all(*state, &sample, PHIAL_RA_FOR_CYCLE, 1);
    assert_int_equal(lower(*state, &sample).num_copies, 3);
    sample_close(&sample);
}

/* %q is defined with %p, at the block's start: %t cannot have its register for the time being. */
static void phi_register_reused_before_its_first_read(void **state)
{
    struct sample sample =
        sample_open(two_regs, "@entry:\n %a, %b = entry\n branch -> @join(%a, %b), @join(%b, %a)\n"
                              "@join(%p, %q):\n %t = make\n use %t, %p\n ret %q\n");
    for (unsigned allocator = 0; allocator < NUM_ALLOCATORS; allocator++)
        assert_true(allocate(*state, &sample, (phial_ra_allocator)allocator)->stats.stores > 0);
    sample_close(&sample);
}

/* %b interferes with %a, so one of them is copied in its predecessor. But a copy of %b at the end
 * of @left would itself interfere with %a, which the other edge out of @left still needs. */
static void predecessor_copy_that_still_interferes(void **state)
{
    struct sample sample =
        sample_open(three_regs, "@entry:\n %a = entry\n branch -> @left, @join(%a)\n"
                                "@left:\n %b = make\n branch -> @join(%b), @other\n"
                                "@other:\n use %b\n jump -> @join(%a)\n"
                                "@join(%p):\n ret %p\n");
    allocate_all(*state, &sample, PHIAL_RA_FOR_PHI, 1);
    phial_ra_lowering lowering = lower(*state, &sample);
    assert_true(share_variable(&sample, &lowering, "p", "b"));
    assert_false(share_variable(&sample, &lowering, "p", "a"));
    sample_close(&sample);
}

/* Not in SSA form: the header reads %x and %n before the back edge that assigns %x is seen. */
static void unsealed_loop_header(void **state)
{
    struct sample sample = sample_open(three_regs, "@entry:\n %x, %n = entry\n jump -> @loop\n"
                                                   "@loop:\n branch %x, %n -> @body, @exit\n"
                                                   "@body:\n %x = next %x\n jump -> @loop\n"
                                                   "@exit:\n ret %x\n");
    allocate_all(*state, &sample, PHIAL_RA_FOR_PHI, 0);
    assert_true(allocate(*state, &sample, PHIAL_RA_USE_SCAN)->stats.cost == 0);
    /* Only %x gets a phi: a store on each edge, and a reload and a store in its block. */
    assert_int_equal(count_edits(allocate(*state, &sample, PHIAL_RA_USE_STACK), PHIAL_RA_FOR_PHI),
                     6);
    sample_close(&sample);
}

static void incoming_stack_parameter_stays_out_of_its_web(void **state)
{
    struct sample sample =
        sample_open(three_regs, "@entry:\n %a:stack(0) = entry\n jump -> @loop(%a)\n"
                                "@loop(%i):\n %j = next %i\n branch %j -> @loop(%j), @exit\n"
                                "@exit:\n ret\n");
    for (unsigned allocator = 0; allocator < NUM_ALLOCATORS; allocator++) {
        const phial_ra_result *result = allocate(*state, &sample, (phial_ra_allocator)allocator);
        assert_int_equal(result->edits[0].from, phial_ra_make_loc(PHIAL_RA_LOC_STACK, 0));
    }
    phial_ra_lowering lowering = lower(*state, &sample);
    assert_true(share_variable(&sample, &lowering, "i", "j"));
    assert_false(share_variable(&sample, &lowering, "i", "a"));
    assert_int_equal(lowering.num_copies, 1);
    sample_close(&sample);
}

/* Writes `count` lines by `format`, which takes the line's number once. */
static char *put_lines(char *end, const char *format, int count)
{
    for (int i = 0; i < count; i++)
        end += sprintf(end, format, i);
    return end;
}

/* Values beyond the last lane share one bit, which does not say that %i is live into its block. */
static void loop_phi_without_a_lane_is_not_live_around_its_loop(void **state)
{
    static char body[32 * MAX_LANES];
    char *end = put_lines(body + sprintf(body, "@entry:\n"), " %%v%d = make\n", MAX_LANES);
    end += sprintf(end, " jump -> @loop(undef)\n"
                        "@loop(%%i):\n jump -> @latch\n"
                        "@latch:\n %%j = next %%i\n branch -> @loop(%%j), @exit\n@exit:\n");
    put_lines(end, " use %%v%d\n", MAX_LANES);
    struct sample sample =
        sample_open("machine\nclass\nregisters r0 r1 r2 r3 r4 r5\norder r5 r4 r3 r2 r1 r0\n", body);
    allocate_all(*state, &sample, PHIAL_RA_FOR_PHI, 0);
    sample_close(&sample);
}

/* So many copies of %x are live at the switch that the conflicts of the last copy, that of %k, are
 * not listed. %p, which that copy is bound to, must then stay out of the web of %x. */
static void copy_with_unknown_conflicts_keeps_its_phi_apart(void **state)
{
    enum { CASES = 30 };
    char body[100 * CASES], *end = body;
    end += sprintf(end, "values %%k:recompute\n@entry:\n %%x = entry\n jump -> @test\n"
                        "@again:\n jump -> @last(%%x)\n@test:\n switch -> @again, ");
    end = put_lines(end, "@case%d(%%x), ", CASES);
    end += sprintf(end, "@last(%%k)\n@last(%%p):\n ret %%p\n");
    for (int i = 0; i < CASES; i++)
        end += sprintf(end, "@case%d(%%q%d):\n ret %%q%d\n", i, i, i);
    struct sample sample = sample_open(three_regs, body);
    phial_ra_lowering lowering = lower(*state, &sample);
    assert_false(share_variable(&sample, &lowering, "p", "x"));
    sample_close(&sample);
}

static void lowering_names_what_breaks_ssa_form(void **state)
{
    static const struct {
        const char *body, *cause;
        uint32_t inst;
    } cases[] = {
        {"%a = op\n%a = op\nret", "assigns %0 again", 1},
        {"%a = op -> @b(%a)\n@b(%a):\nret", "assigns %0 again", 1},
        {"op\n%a = op %a\nret", "reads %0", 1},
        {"op -> @b, @c\n@b:\n%a = op -> @c\n@c:\nop\nret %a", "reads %0", 3},
        {"op -> @b, @c\n@b:\n%a = op -> @c\n@c:\nop -> @d(%a)\n@d(%p):\nret", "reads %0", 2},
        {"values %k:recompute\nop %k\n%k = op\nret", "after it is read", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample sample = sample_open(three_regs, cases[i].body);
        phial_ra_lowering lowering;
        assert_int_equal(phial_ra_lower_phis(*state, &sample.parsed->func, &lowering),
                         PHIAL_ERR_INPUT);
        assert_contains(phial_ra_error(*state), cases[i].cause);
        assert_int_equal(phial_ra_error_inst(*state), cases[i].inst);
        sample_close(&sample);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lost_copy),
        cmocka_unit_test(swap),
        cmocka_unit_test(phi_register_reused_before_its_first_read),
        cmocka_unit_test(predecessor_copy_that_still_interferes),
        cmocka_unit_test(unsealed_loop_header),
        cmocka_unit_test(incoming_stack_parameter_stays_out_of_its_web),
        cmocka_unit_test(loop_phi_without_a_lane_is_not_live_around_its_loop),
        cmocka_unit_test(copy_with_unknown_conflicts_keeps_its_phi_apart),
        cmocka_unit_test(lowering_names_what_breaks_ssa_form),
        cmocka_unit_test(random_functions_are_lowered),
    };
    return cmocka_run_group_tests(tests, make_context, free_context);
}
