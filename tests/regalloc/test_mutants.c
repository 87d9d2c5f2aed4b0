/* Random functions with a few fields changed at random, which mostly leaves them invalid or only
 * just satisfiable. Each must be refused or allocated rightly, and the allocators must agree. */
#include <stdlib.h>

#include "base/base.h"
#include "generate.h"
#include "harness.h"

/* Each array is an allocation of its own, so that a sanitizer sees any step outside it. */
struct mutant {
    phial_ra_func func;
    phial_ra_value *values;
    phial_ra_block *blocks;
    phial_ra_inst *insts;
    phial_ra_operand *operands;
    phial_ra_edge *edges;
    uint32_t *params, *args;
    uint64_t state;
};

static void *duplicate(const void *items, uint32_t count, size_t size)
{
    if (count == 0)
        return NULL;
    void *copy = malloc(count * size);
    assert_non_null(copy);
    return memcpy(copy, items, count * size);
}

static struct mutant mutant_of(const phial_ra_func *func, uint64_t seed)
{
    struct mutant m = {.func = *func, .state = seed};
    m.func.values = m.values = duplicate(func->values, func->num_values, sizeof *m.values);
    m.func.blocks = m.blocks = duplicate(func->blocks, func->num_blocks, sizeof *m.blocks);
    m.func.insts = m.insts = duplicate(func->insts, func->num_insts, sizeof *m.insts);
    m.func.operands = m.operands =
        duplicate(func->operands, func->num_operands, sizeof *m.operands);
    m.func.edges = m.edges = duplicate(func->edges, func->num_edges, sizeof *m.edges);
    m.func.params = m.params = duplicate(func->params, func->num_params, sizeof *m.params);
    m.func.args = m.args = duplicate(func->args, func->num_args, sizeof *m.args);
    return m;
}

static void mutant_free(struct mutant *m)
{
    void *const arrays[] = {m->values, m->blocks, m->insts, m->operands,
                            m->edges,  m->params, m->args};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}

/* Mostly below `bound`; sometimes just beyond it, or far. */
static uint32_t around(struct mutant *m, uint32_t bound)
{
    uint32_t choice = random_below(&m->state, 32);
    return choice == 0             ? UINT32_MAX
           : choice == 1 || !bound ? bound
                                   : random_below(&m->state, bound);
}

static void mutate_operand(struct mutant *m, phial_ra_operand *operand)
{
    uint32_t field = random_below(&m->state, 4);
    if (field == 0)
        operand->value = around(m, m->func.num_values);
    else if (field == 1)
        operand->role = (uint8_t)around(m, PHIAL_RA_EARLY_DEF + 1);
    else
        operand->arg = (uint16_t)around(m, 4);
    if (field == 3)
        operand->constraint = (uint8_t)around(m, PHIAL_RA_ANYWHERE + 1);
}

#define ANY_OF(m, array) ((m)->array[random_below(&(m)->state, (m)->func.num_##array)])

static void mutate(struct mutant *m)
{
    const phial_ra_func *func = &m->func;
    uint32_t choice = random_below(&m->state, 16);
    if (choice == 0 && m->values) {
        phial_ra_value *value = &ANY_OF(m, values);
        value->flags =
            (uint8_t)around(m, m->func.flags & PHIAL_RA_EXTENDED ? PHIAL_RA_PINNED + 1 : 4);
    } else if (choice <= 2) {
        phial_ra_inst *inst = &ANY_OF(m, insts);
        inst->flags ^= (uint16_t)(1 << random_below(&m->state, 7));
    } else if (choice <= 4) {
        phial_ra_inst *inst = &ANY_OF(m, insts);
        inst->clobbers = around(m, func->num_clobber_sets + 1);
    } else if (choice == 5 && m->edges) {
        phial_ra_edge *edge = &ANY_OF(m, edges);
        edge->target = around(m, func->num_blocks);
    } else if (choice <= 7 && m->args && m->params) {
        uint32_t *value = choice == 6 ? &ANY_OF(m, args) : &ANY_OF(m, params);
        *value = around(m, func->num_values);
    } else if (m->operands) {
        mutate_operand(m, &ANY_OF(m, operands));
    }
}

static bool is_accepted(phial_ra *ra, const struct mutant *m, phial_ra_allocator allocator,
                        uint64_t seed)
{
    const phial_ra_result *result;
    phial_status status =
        phial_ra_run(ra, &m->func, &(phial_ra_options){.allocator = allocator}, &result);
    if (status == PHIAL_ERR_INPUT)
        return false;
    if (status != PHIAL_OK || phial_ra_check(ra, &m->func, result) != PHIAL_OK) {
        report_failure(ra, seed, &m->func, result);
        fail_msg("%s gets a mutant wrong", allocator_name(allocator));
    }
    return true;
}

static void mutants_are_refused_or_allocated(void **state)
{
    struct generator *generator = generator_new();
    struct seeds seeds = test_seeds(5000);
    uint64_t accepted = 0, runs = seeds.end - seeds.first;
    for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
        generate_overlaps(generator, seed % 4 == 0);
        struct mutant m = mutant_of(generate_function(generator, seed), seed);
        for (uint64_t count = 1 + seed % 3; count > 0; count--)
            mutate(&m);

        /* `stack` asks the exact solver about every instruction. The others may get by where only
         * the sharing of a value makes one satisfiable. */
        bool is_valid = is_accepted(*state, &m, PHIAL_RA_USE_STACK, seed);
        accepted += is_valid;
        for (phial_ra_allocator other = PHIAL_RA_USE_SCAN; other <= PHIAL_RA_USE_COLOR; other++) {
            if (!is_accepted(*state, &m, other, seed) && is_valid) {
                report_failure(*state, seed, &m.func, NULL);
                fail_msg("%s refuses what stack accepts", allocator_name(other));
            }
        }
        /* `local` does not see that copies are one value, and may refuse what relies on that. */
        is_accepted(*state, &m, PHIAL_RA_USE_LOCAL, seed);
        phial_ra_lowering lowering;
        phial_status status = phial_ra_lower_phis(*state, &m.func, &lowering);
        assert_true(status == PHIAL_OK || status == PHIAL_ERR_INPUT);
        mutant_free(&m);
    }
    assert_in_range(accepted, runs / 10, runs - runs / 10);
    generator_free(generator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(mutants_are_refused_or_allocated)};
    return cmocka_run_group_tests(tests, make_context, free_context);
}
