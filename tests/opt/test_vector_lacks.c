/* Legalising vectors for targets that lack any set of operations. The linker has the library ask
 * this file what they cost, so the host can stand for such a target. */
#include <inttypes.h>
#include <stdio.h>

#include "opt/trial.h"
#include "oracle/oracle.h"

#undef PRINTF_LIKE /* the library has its own */
#include "opt/vector/legalise.h"

enum { PROGRAMS = 60, QUARTERS = 4 };

/* They choose which operations are lacked, and how many. */
static uint64_t seed;
static unsigned quarters_lacked;

static bool is_lacked(const struct inst *inst)
{
    if (inst->op == OP_VJOIN || inst->op == OP_VHALF ||
        (inst->op == OP_VEXTRACT && inst->from == TYPE_L2))
        return false;
    uint64_t kind = (uint64_t)inst->op << 24 | inst->type << 16 | inst->from << 8 | inst->sub;
    uint64_t hash = (seed << 32 | kind) * ORACLE_ARGUMENT;
    return ((hash ^ hash >> 29) * ORACLE_ARGUMENT >> 32) % QUARTERS < quarters_lacked;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
vector_cost __real_ph_amd64_vector_cost, __wrap_ph_amd64_vector_cost;
vector_cost __real_ph_arm64_vector_cost, __wrap_ph_arm64_vector_cost;

unsigned __wrap_ph_amd64_vector_cost(unsigned features, const struct func *f,
                                     const struct inst *inst)
{
    return is_lacked(inst) ? 0 : __real_ph_amd64_vector_cost(features, f, inst);
}

unsigned __wrap_ph_arm64_vector_cost(unsigned features, const struct func *f,
                                     const struct inst *inst)
{
    return is_lacked(inst) ? 0 : __real_ph_arm64_vector_cost(features, f, inst);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void check_program(phial_context *context)
{
    Text il = {0};
    char entry[32];
    Outcome expected = {0};
    oracle_generate_vectors(&il, seed);
    snprintf(entry, sizeof entry, "$p%" PRIu64, seed);
    assert_true(oracle_interpret(il.bytes, entry, ORACLE_ARGUMENT, &expected));
    phial_source source = {"vectors.ssa", il.bytes, il.size};
    phial_options options = {.check = true, .unoptimised = seed / QUARTERS % 2};
    phial_code *code;
    if (phial_load(context, &source, 1, &options, &(phial_resolver){oracle_resolve, NULL}, &code))
        fail_msg("seed %" PRIu64 ": %s", seed, phial_error(context));
    uint64_t (*run)(uint64_t) = (uint64_t(*)(uint64_t))phial_code_function(code, entry + 1);
    if (run(ORACLE_ARGUMENT) != expected.result)
        fail_msg("seed %" PRIu64 " gives the wrong result", seed);
    phial_code_free(code);
    text_free(&expected.output);
    text_free(&il);
}

static void results_are_the_same_whatever_is_lacked(void **state)
{
    (void)state;
    if (!phial_host_target())
        skip();
    phial_context *context = phial_new(NULL);
    for (seed = 1; seed <= PROGRAMS; seed++) {
        quarters_lacked = 1 + seed % QUARTERS;
        check_program(context);
    }
    phial_free(context);
}

/* ---- Costs ---------------------------------------------------------------------------------- */

static unsigned adds_and_subtracts(unsigned features, const struct func *f, const struct inst *inst)
{
    (void)features, (void)f;
    bool moves_longs = inst->op == OP_VJOIN || (inst->op == OP_VEXTRACT && inst->from == TYPE_L2);
    return inst->op == OP_VSUB ? 3 : inst->op == OP_VADD || moves_longs;
}

static void a_cost_is_that_of_the_expansion(void **state)
{
    (void)state;
    struct fault fault = {0};
    struct arena arena;
    ph_arena_init(&arena, NULL, &fault);
    struct func f;
    ph_func_init(&f, &(struct module){0}, &arena, 0);
    struct pass_context context = {
        .scratch = &arena, .features = HAS_VECTORS, .vector_cost = adds_and_subtracts};
#define COST(name, lanes)                                                                          \
    ph_legalised_cost(&context, &f, &(struct inst){.op = OP_##name, .type = TYPE_##lanes})
    assert_int_equal(COST(VSUB, W4), 3);
    assert_int_equal(COST(VSUB, W8), 2 * 3);
    assert_int_equal(COST(VNEG, W4), 3);         /* from a constant */
    assert_int_equal(COST(VMUL, L2), 4 + 2 + 1); /* extractions, products and a join */
    context.features = 0;
    assert_int_equal(COST(VXOR, B32), 4);
#undef COST
    ph_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_the_same_whatever_is_lacked),
        cmocka_unit_test(a_cost_is_that_of_the_expansion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
