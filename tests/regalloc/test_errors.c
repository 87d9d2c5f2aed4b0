/* Invalid input gets an error that names the instruction and the cause, from every allocator. */
#include <phial/machines.h>

#include <math.h>
#include <string.h>

#include "harness.h"

static const char machine[] = "machine toy\n"
                              "class int\n registers r0 r1 fp\n order r0 r1\n"
                              "class float\n registers f0 f1\n"
                              "subset r0\n"
                              "subset fp";

static const struct {
    const char *text;
    uint32_t inst;
    const char *cause;
} invalid[] = {
    {"values %r:reference\nop %r\n%r = op", 0, "which the first instruction cannot read"},
    {"values %r:reference\n@e:\n%r = op -> @e", 0, "goes to the entry"},
    {"values %r:reference\nop\nearly %r = op !safepoint", 1, "cannot define early"},
    {"values %r:reference %k:recompute\n%r = op\n%k = copy %r\nret", 1, "to a recomputable value"},
    {"values %r:reference\n%r = op\nop late %r !safepoint !roots_in_memory", 1,
     "must be in memory"},
    {"values %p:interior(%a)\n%a, %p = op", PHIAL_RA_NONE, "its base is not a reference"},
    {"op !safepoint", 0, "which the first or a copy cannot be"},
    {"op\nop !roots_in_memory", 1, "is not a safepoint"},
    {"%a:anywhere = op", 0, "is not a use"},
    {"values %f:pinned(r0)\n%f = op", PHIAL_RA_NONE, "in the allocation order"},
    {"values %f:pinned(fp)\n%f = op\nop !clobbers(fp)", 1, "clobbers the register of a pinned"},
    {"values %f:pinned(fp)\n%f = op\n%a:fp = op", 1, "fixed to the register of a pinned"},
    {"values %f:pinned(fp)\n%f = op\n%a:tied(1) = op %f:fp", 1, "tied to the register of a pinned"},
    {"values %f:pinned(fp) %k:recompute\n%f = op\n%k = op %f\n%f = op", 1, "just the first"},
    {"%a on(0) = op", 0, "an edge that its instruction does not have"},
    {"op\n%a:r0 on(0), %b:r0 on(0) = op -> @a\n@a:\nret", 1, "cannot be satisfied"},
    {"%a = op\nop %a:anywhere, %a:subset(1)", 1, "operand 1 allows only"},
    {"", PHIAL_RA_NONE, "the function has no block"},
    {"@entry(%a):\nret", PHIAL_RA_NONE, "the entry block has parameters"},
    {"op -> @empty\n@empty:", PHIAL_RA_NONE, "block @empty has no terminator"},
    {"op\nret %a", 1, "reads %a, which is never assigned"},
    {"op\nop -> @next(%a)\n@next(%p):\nret", 1, "reads %a, which is never assigned"},
    {"values %k:recompute:clobbers_flags\nret %k", 0, "a constant cannot clobber the flags"},
    {"values %k:clobbers_flags\nret", PHIAL_RA_NONE, "is not recomputable"},
    {"values %k:recompute\n%k = op\n%k = op", 1, "assigns the recomputable value %k again"},
    {"values %k:recompute\nop -> @b(undef)\n@b(%k):\nret", 1,
     "recomputable value %k as a parameter"},
    {"op -> @b(undef, undef)\n@b(%p, %p):\nret", 1, "has %p as a parameter twice"},
    {"values %f:float\n%f = op -> @b(%f)\n@b(%p):\nret", 0, "a value of another class"},
    {"op\n%a, %a = op", 1, "defines %a twice"},
    {"%a:reg(0, 3) = op", 0, "a register that does not exist"},
    {"%a:subset(2) = op", 0, "a subset that does not exist"},
    {"op !clobbers(reg(0, 3))", PHIAL_RA_NONE, "a register that class 0 lacks"},
    {"%a = op\nop %a:tied(0)", 1, "is not a def"},
    {"%a = op\n%b:tied(2) = op %a", 1, "is not tied to a plain use"},
    {"%a = op\n%b:tied(1) = op late %a", 1, "is not tied to a plain use"},
    {"%a = op\n%b:tied(1) = op %a:memory", 1, "is not tied to a plain use"},
    {"values %f:float\n%a = op\n%f:tied(1) = op %a", 1, "is not tied to a plain use of its class"},
    {"%a = op\n%b:tied(2), %c:tied(2) = op %a", 1, "another def is tied to"},
    {"%a = op\n%b = op %a, %a !commutes", 1, "commutes, but"},
    {"%a = op\n%b = copy %a:r0\nret", 1, "a copy is just"},
    {"%a = op\n%b = copy %a !clobbers(r0)\nret", 1, "a copy is just"},
    {"%a = op\n%b = copy %a", 1, "is a copy, but ends block"},
    {"%a:stack(0), %b:stack(0) = op", 0, "both need stack location 0"},
    {"%a, %b = op\nop %a:stack(0), %b:stack(0)", 1, "both need stack location 0"},
    {"op\n%a, %b, %c = op", 1, "cannot be satisfied"},
    {"%a, %b = op\n%c = op\nop %a, %b, %c", 2, "cannot be satisfied"},
    {"%a, %b = op\nop %a:r0, %b:r0", 1, "cannot be satisfied"},
    {"%a, %b = op\nop %a:r0, %b:subset(0)", 1, "cannot be satisfied"},
    {"op\n%a:r0, %b:r0 = op", 1, "cannot be satisfied"},
    {"%a, %b = op\nearly %c = op %a, %b", 1, "cannot be satisfied"},
    {"%a = op\n%b:r0 = op late %a:r0", 1, "cannot be satisfied"},
    {"%a, %b = op\n%c:r1 = op late %a, %b:r0", 1, "leave the others too few registers"},
    {"%a = op\nop late %a:r0 !clobbers(r0)", 1, "cannot be satisfied"},
    {"op\nearly %a:r0 = op !clobbers(r0)\nop %a", 1, "cannot be satisfied"},
    {"op\n%a = op !clobbers(r0 r1)", 1, "cannot be satisfied"},
    {"op\n%a:subset(1) = op", 1, "cannot be satisfied"},
};

/* Also shows that the context can be used again. */
static void assert_refused(phial_ra *ra, const phial_ra_func *func, phial_ra_allocator allocator)
{
    struct sample valid = sample_open(machine, "%a = op\nret %a");
    const phial_ra_options options = {.allocator = allocator};
    const phial_ra_result *result;
    assert_int_equal(phial_ra_run(ra, &valid.parsed->func, &options, &result), PHIAL_OK);
    assert_int_equal(phial_ra_check(ra, &valid.parsed->func, result), PHIAL_OK);
    sample_close(&valid);
    assert_int_equal(phial_ra_run(ra, func, &options, &result), PHIAL_ERR_INPUT);
    assert_null(result);
}

static void invalid_functions_are_refused(void **state)
{
    phial_ra *ra = *state;
    for (size_t i = 0; i < sizeof invalid / sizeof *invalid; i++) {
        struct sample sample = sample_open(machine, invalid[i].text);
        for (unsigned allocator = 0; allocator < NUM_ALLOCATORS; allocator++) {
            const phial_ra_result *result;
            const phial_ra_options options = {.allocator = (phial_ra_allocator)allocator};
            if (phial_ra_run(ra, &sample.parsed->func, &options, &result) == PHIAL_OK)
                fail_msg("%s accepts:\n%s", allocator_name(options.allocator), invalid[i].text);
            assert_refused(ra, &sample.parsed->func, options.allocator);
            assert_contains(phial_ra_reader_locate(sample.reader, ra), invalid[i].cause);
            assert_int_equal(phial_ra_error_inst(ra), invalid[i].inst);
        }
        sample_close(&sample);
    }
}

/* A valid function in arrays of its own, to spoil in ways that the text format cannot express. */
struct arrays {
    phial_ra_class class;
    phial_ra_machine machine;
    phial_ra_value values[2];
    phial_ra_block blocks[2];
    phial_ra_inst insts[2];
    phial_ra_operand operands[2];
    phial_ra_edge edge;
    uint32_t param, arg;
    uint8_t order[2];
    phial_ra_func func;
};

static void fill_arrays(struct arrays *a)
{
    *a = (struct arrays){
        .class = {.order = a->order, .num_regs = 2, .num_order = 2, .spill_size = 8},
        .machine = {.classes = &a->class, .num_classes = 1},
        .blocks = {{0, 1, 0, 0, 0, 1, 1}, {1, 1, 0, 1, 1, 0, 1}},
        .insts = {{0, 1, 0, 0}, {1, 1, 0, 0}},
        .operands = {phial_ra_def(0), phial_ra_use(1)},
        .edge = {1, 0},
        .param = 1,
        .order = {0, 1},
        .func = {&a->machine, a->values, a->blocks, a->insts, a->operands, &a->edge, &a->param,
                 &a->arg, NULL, 2, 2, 2, 2, 1, 1, 1, 0, .flags = PHIAL_RA_FREQUENCIES}};
}

#define REFUSES(change, inst, cause)                                                               \
    fill_arrays(&a);                                                                               \
    assert_int_equal(phial_ra_run(*state, &a.func, NULL, &result), PHIAL_OK);                      \
    (change);                                                                                      \
    assert_int_equal(phial_ra_check(*state, &a.func, result), PHIAL_ERR_INPUT);                    \
    assert_refused(*state, &a.func, PHIAL_RA_USE_SCAN);                                            \
    assert_contains(phial_ra_error(*state), cause);                                                \
    assert_int_equal(phial_ra_error_inst(*state), inst)

static void invalid_machines_are_refused(void **state)
{
    struct arrays a;
    const phial_ra_result *result;
    REFUSES(a.func.machine = NULL, PHIAL_RA_NONE, "no machine");
    REFUSES(a.machine.num_classes = 0, PHIAL_RA_NONE, "no register class");
    REFUSES(a.machine.num_classes = 9, PHIAL_RA_NONE, "9 classes");
    REFUSES(a.machine.num_subsets = 1, PHIAL_RA_NONE, "subsets are missing");
    REFUSES(a.class.num_regs = 65, PHIAL_RA_NONE, "65 registers");
    REFUSES(a.class.num_order = 0, PHIAL_RA_NONE, "no register to allocate");
    REFUSES(a.order[1] = 0, PHIAL_RA_NONE, "named before");
    REFUSES(a.order[1] = 2, PHIAL_RA_NONE, "does not exist");
    REFUSES(a.class.callee_saved = 4, PHIAL_RA_NONE, "callee-saved register that does not exist");
    REFUSES(a.class.spill_size = 0, PHIAL_RA_NONE, "spill size");
    REFUSES(a.class.spill_align = 3, PHIAL_RA_NONE, "spill alignment");
    REFUSES(a.class.num_cells = 65, PHIAL_RA_NONE, "65 memory cells");
}

static void malformed_arrays_are_refused(void **state)
{
    struct arrays a;
    const phial_ra_result *result;
    REFUSES(a.func.insts = NULL, PHIAL_RA_NONE, "instructions are missing");
    REFUSES(a.func.num_values = UINT32_MAX, PHIAL_RA_NONE, "values, more than");
    REFUSES(a.func.flags = 64, PHIAL_RA_NONE, "unknown flags");
    REFUSES(a.values[0].cls = 1, PHIAL_RA_NONE, "class 1, which does not exist");
    REFUSES(a.blocks[1].first_inst = 0, PHIAL_RA_NONE, "block @1: its ranges");
    REFUSES(a.blocks[1].frequency = NAN, 1, "frequency of block @1");
    REFUSES(a.insts[1].num_operands = 2, 1, "run past the end");
    REFUSES(a.insts[1].num_operands = 0, PHIAL_RA_NONE, "belong to no instruction");
    REFUSES(a.insts[1].clobbers = 1, 1, "clobber set that does not exist");
    REFUSES(a.insts[1].flags = 1024, 1, "unknown flags");
    REFUSES(a.operands[1].value = 2, 1, "a value that does not exist");
    REFUSES(a.operands[1].role = 4, 1, "unknown role");
    REFUSES(a.operands[1].constraint = 70, 1, "unknown constraint");
    REFUSES(a.operands[1].constraint = PHIAL_RA_ANYWHERE, 1, "needs the flag PHIAL_RA_EXTENDED");
    REFUSES(a.edge.target = 2, 0, "a block that does not exist");
    REFUSES(a.edge.first_arg = 1, 0, "arguments that do not follow those before");
    REFUSES(a.func.num_args = 0, 0, "it passes 0, and block @1 takes 1");
    REFUSES(a.arg = 2, 0, "passes a value that does not exist");
    REFUSES(a.param = 2, 1, "a value that does not exist");

    fill_arrays(&a);
    a.edge.target = 2;
    assert_null(dump_to_text(*state, &a.func, NULL, NULL));
    assert_contains(phial_ra_error(*state), "out of range");
}

/* The builder must not let a class, or a count, wrap round into a valid one. */
static void the_builder_keeps_mistakes(void **state)
{
    phial_ra_builder *builder =
        phial_ra_builder_new(&phial_ra_find_machine("x86-64")->machine, NULL);
    phial_ra_func func;
    phial_ra_add_value(builder, 256, 0);
    phial_ra_add_block(builder, NULL, 0, 0);
    phial_ra_add_inst(builder, NULL, 0, 0, NULL);
    assert_int_equal(phial_ra_build(builder, &func), PHIAL_OK);
    assert_refused(*state, &func, PHIAL_RA_USE_SCAN);

    phial_ra_builder_reset(builder);
    phial_ra_add_inst(builder, NULL, 0, 0, NULL);
    phial_ra_add_block(builder, NULL, 0, 0);
    phial_ra_add_inst(builder, NULL, 0, 0, NULL);
    assert_int_equal(phial_ra_build(builder, &func), PHIAL_OK);
    assert_refused(*state, &func, PHIAL_RA_USE_SCAN);
    assert_contains(phial_ra_error(*state), "the first instructions belong to no block");
    phial_ra_builder_free(builder);
}

/* Also leaves the builder with one block and its terminator. */
static void assert_not_built(phial_ra_builder *builder, const char *cause)
{
    phial_ra_func func;
    phial_ra_set_size(builder, PHIAL_RA_NONE, 1, 0); /* only the first mistake is told */
    assert_int_equal(phial_ra_build(builder, &func), PHIAL_ERR_INPUT);
    assert_contains(phial_ra_builder_error(builder), cause);
    phial_ra_builder_reset(builder);
    assert_string_equal(phial_ra_builder_error(builder), "");
    phial_ra_add_block(builder, NULL, 0, 0);
    phial_ra_add_inst(builder, NULL, 0, 0, NULL);
}

static void the_builder_names_its_first_mistake(void **state)
{
    (void)state;
    const phial_ra_ready *x86 = phial_ra_find_machine("x86-64");
    phial_ra_builder *b = phial_ra_builder_new(&x86->machine, NULL);
    phial_ra_bind_label(b, phial_ra_add_label(b));
    assert_not_built(b, "phial_ra_bind_label(): phial_ra_add_block() must come first");
    phial_ra_bind_label(b, 0);
    assert_not_built(b, "not from phial_ra_add_label()");
    uint32_t label = phial_ra_add_label(b);
    phial_ra_bind_label(b, label);
    phial_ra_add_block(b, NULL, 0, 0);
    phial_ra_bind_label(b, label);
    assert_not_built(b, "in block @1: the label is bound to block @0 already");
    phial_ra_set_anchor(b, 3, 0);
    assert_not_built(b, "phial_ra_set_anchor(): %3 has not been added");
    phial_ra_set_edge_def(b, 0);
    assert_not_built(b, "the edge must come first");
    phial_ra_add_edge(b, 0, NULL, 0);
    phial_ra_set_edge_def(b, 2);
    assert_not_built(b, "instruction 0 has no operand 2");
    phial_ra_set_edge_clobbers(b, x86->call_clobbers);
    assert_not_built(b, "phial_ra_set_edge_clobbers(): phial_ra_add_edge() must come first");

    phial_ra_func func;
    phial_ra_add_edge(b, phial_ra_add_label(b), NULL, 0);
    assert_int_equal(phial_ra_build(b, &func), PHIAL_ERR_INPUT);
    assert_not_built(b, "edge 0 goes to a label that has not been bound");
    phial_ra_builder_free(b);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(invalid_functions_are_refused),
        cmocka_unit_test(invalid_machines_are_refused),
        cmocka_unit_test(malformed_arrays_are_refused),
        cmocka_unit_test(the_builder_keeps_mistakes),
        cmocka_unit_test(the_builder_names_its_first_mistake),
    };
    return cmocka_run_group_tests(tests, make_context, free_context);
}
