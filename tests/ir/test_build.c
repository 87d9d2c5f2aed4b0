/* A front end that has no text: it makes modules and bodies by calls alone. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "il/print.h"
#include "ir/front/aggregate.h"
#include "ir/front/define.h"
#include "ir/front/signature.h"

struct fixture {
    struct fault fault;
    struct arena arena, scratch;
    struct module module;
    struct func f;
    struct flaw flaw; /* the last that was reported */
    void (*fill)(struct body *body);
};

enum { N = 1, SUM, TOTAL, NUM_VARIABLES };
enum { ENTRY = 1, LOOP, DONE, NUM_LABELS };

static void keep_flaw(const void *client, const struct flaw *flaw)
{
    ((struct fixture *)client)->flaw = *flaw;
}

static struct label_use use(label_index label)
{
    return (struct label_use){label, NONE};
}

/* Each body is that of `function w $f(w N)`. */
static void build_filled(struct func *f, const struct module *module,
                         const struct definition *definition, struct arena *arena,
                         struct arena *scratch)
{
    const struct fixture *t = definition->recipe;
    struct body body = {.scratch = scratch, .report = keep_flaw, .client = t};
    ph_func_init(f, module, arena, 0);
    f->symbol = definition->symbol;
    ph_begin_body(&body, f, (struct body_size){0});
    declare_variable(&body, NUM_VARIABLES);
    declare_label(&body, NUM_LABELS);
    label_block(&body, use(ENTRY));

    struct passing word = pass_value(TYPE_W);
    struct list_builder list = begin_list(&body);
    *add_passing(&body, &list, NONE) = word;
    assign_variable(&body, N, OP_PARAM, TYPE_W, NONE)->args[0] = 0;
    end_list(&body, &list, &word);
    t->fill(&body);
    ph_finish_body(&body, NONE);
}

static int set_up(void **state)
{
    static const struct front_end front_end = {.build_body = build_filled};
    struct fixture *t = *state = test_calloc(1, sizeof *t);
    ph_arena_init(&t->arena, NULL, &t->fault);
    ph_arena_init(&t->scratch, NULL, &t->fault);
    ph_module_init(&t->module, &front_end, &t->arena);
    struct definition f = {.symbol = ph_add_symbol(&t->module, STRING("f"), false)};
    ph_offer_function(&t->module, &f, t, 0, &(struct reference){f.symbol, true}, 1);
    ph_define(&t->module, &f);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *t = *state;
    ph_arena_free(&t->arena);
    ph_arena_free(&t->scratch);
    test_free(t);
    return 0;
}

static void build_and_verify(void *argument)
{
    struct fixture *t = argument;
    build_body(&t->f, &t->module, 0, &t->arena, &t->scratch);
    ph_verify(&t->f, &t->scratch);
}

static phial_status build_with(struct fixture *t, void (*fill)(struct body *body))
{
    t->fill = fill;
    return ph_attempt(&t->fault, build_and_verify, t);
}

static void assert_prints(struct fixture *t, const char *expected)
{
    struct buffer out = {.arena = &t->scratch};
    ph_print_function(&out, ph_func_save(&t->f, &t->scratch));
    put_char(&out, '\0');
    assert_string_equal(out.start, expected);
}

static ref read_word(struct body *body, variable_index variable)
{
    return read_variable(body, variable, TYPE_W, 0, NONE);
}

static void assign_word(struct body *body, variable_index variable, ref value)
{
    assign_variable(body, variable, OP_COPY, TYPE_W, NONE)->args[0] = value;
}

/* The exit is made first, and the entry last. */
static void fill_backwards(struct body *body)
{
    begin_block(body, use(DONE));
    end_with_return(body, read_word(body, SUM), NONE);
    begin_block(body, use(LOOP));
    assign_word(body, SUM, build_with_const(body->at, OP_ADD, TYPE_W, read_word(body, SUM), 3));

    resume_block(body, ENTRY);
    assign_word(body, SUM, constant_operand(body, TYPE_W, 7));
    end_with_jump(body, use(LOOP), NONE);
    resume_block(body, LOOP);
    ref sum = read_word(body, SUM);
    ref is_less = build_compare(body->at, COND_SLT, TYPE_W, sum, read_word(body, N));
    end_with_branch(body, is_less, use(LOOP), use(DONE), NONE);
}

static void blocks_are_filled_in_any_order(void **state)
{
    assert_int_equal(build_with(*state, fill_backwards), PHIAL_OK);
    assert_prints(*state, "function w $f(w %p0) {\n"
                          "@b0\n"
                          "\t%.1 =w copy %p0\n"
                          "\t%.2 =l alloc4 4\n"
                          "\t%.3 =w copy 7\n"
                          "\tstorew %.3, %.2\n"
                          "\tjmp @b2\n"
                          "@b1\n"
                          "\t%.6 =w loadw %.2\n"
                          "\tret %.6\n"
                          "@b2\n"
                          "\t%.8 =w loadw %.2\n"
                          "\t%.9 =w add %.8, 3\n"
                          "\t%.10 =w copy %.9\n"
                          "\tstorew %.10, %.2\n"
                          "\t%.12 =w loadw %.2\n"
                          "\t%.13 =w csltw %.12, %.1\n"
                          "\tjnz %.13, @b2, @b1\n"
                          "}\n");
}

/* The phi comes before its inputs exist, and names them in the other order. */
static void fill_phi_and_call(struct body *body)
{
    begin_block(body, use(DONE));
    uint32_t phi = ph_begin_phi(body, TOTAL, NONE);
    add_phi_input(body, use(LOOP), read_variable(body, SUM, TYPE_W, LOOP, NONE));
    add_phi_input(body, use(ENTRY), constant_operand(body, TYPE_W, 0));
    ph_end_phi(body, phi, TOTAL, TYPE_W, NONE);
    end_with_return(body, read_word(body, TOTAL), NONE);

    resume_block(body, ENTRY);
    end_with_branch(body, read_word(body, N), use(LOOP), use(DONE), NONE);
    begin_block(body, use(LOOP));
    struct passing word = pass_value(TYPE_W);
    struct call_builder call =
        begin_call(body, address_operand(body, body->at.f->symbol, 0, TYPE_L, NONE));
    *add_passing(body, &call.list, NONE) = word;
    add_argument(body, build_with_const(body->at, OP_SUB, TYPE_W, read_word(body, N), 1));
    end_call(body, &call, &word, SUM, NONE);
    end_with_jump(body, use(DONE), NONE);
}

static void phis_are_bound_to_edges(void **state)
{
    assert_int_equal(build_with(*state, fill_phi_and_call), PHIAL_OK);
    assert_prints(*state, "function w $f(w %p0) {\n"
                          "@b0\n"
                          "\t%.1 =w copy %p0\n"
                          "\tjnz %.1, @b2, @b1\n"
                          "@b1\n"
                          "\t%.3 =w phi @b0 0, @b2 %.7\n"
                          "\tret %.3\n"
                          "@b2\n"
                          "\t%.5 =w sub %.1, 1\n"
                          "\t%.7 =w call $f(w %.5)\n"
                          "\tjmp @b1\n"
                          "}\n");
}

static void fill_unended(struct body *body)
{
    end_with_jump(body, use(LOOP), NONE);
    begin_block(body, use(LOOP));
    begin_block(body, use(DONE));
    end_block(body, OP_HLT, NONE);
}

static void fill_unassigned(struct body *body)
{
    end_with_return(body, read_variable(body, SUM, TYPE_W, 0, 42), NONE);
}

static void flaws_reach_the_front_end(void **state)
{
    struct fixture *t = *state;
    assert_int_equal(build_with(t, fill_unended), PHIAL_ERR_INPUT);
    assert_int_equal(t->flaw.kind, FLAW_NO_TERMINATOR);
    assert_int_equal(t->flaw.block, 1);
    assert_int_equal(build_with(t, fill_unassigned), PHIAL_ERR_INPUT);
    assert_int_equal(t->flaw.kind, FLAW_NEVER_ASSIGNED);
    assert_int_equal(t->flaw.variable, SUM);
    assert_int_equal(t->fault.place, 42);
}

static void fill_folded(struct body *body)
{
    struct builder at = folding(body->at);
    ref n = read_word(body, N), twice = build_with_const(at, OP_MUL, TYPE_W, n, 2);
    assert_int_equal(inst_at(at.f, twice)->op, OP_SHL);
    assert_int_equal(build_with_const(at, OP_ADD, TYPE_W, twice, 0), twice);
    assert_int_equal(block_at(at.f, 0)->last, twice);

    ref plain = build_with_const(body->at, OP_ADD, TYPE_W, twice, 0);
    assert_int_equal(build_with_const(folding_before(at.f, plain), OP_OR, TYPE_W, n, 0), n);
    assert_int_equal(inst_at(at.f, plain)->prev, twice);
    end_with_return(body, plain, NONE);
}

static void only_a_folding_builder_folds(void **state)
{
    assert_int_equal(build_with(*state, fill_folded), PHIAL_OK);
}

static void types_and_data_need_no_text(void **state)
{
    struct fixture *t = *state;
    struct aggregate byte = ph_scalar_member(SCALAR_B), real = ph_scalar_member(SCALAR_D);
    struct aggregate_builder layout = ph_begin_aggregate(STRING("t"), 0, false);
    assert_true(ph_add_member(&layout, &byte, 3) && ph_add_member(&layout, &real, 2));
    assert_false(ph_add_member(&layout, &real, MAX_OBJECT_SIZE));
    ph_end_members(&layout);
    aggregate_index index = ph_end_aggregate(&layout, &t->module);
    const struct aggregate *type = &t->module.aggregates.at[index];
    assert_true(type->size == 24 && type->align == 8 && type->has_padding);
    assert_int_equal(type->starts[SCALAR_D], 1 << 8 | 1 << 16);

    struct data_builder data = {.scratch = &t->scratch};
    struct definition common = {.symbol = ph_add_symbol(&t->module, STRING("c"), false),
                                .common = true};
    for (uint32_t size = 4; size <= 16; size *= 4) {
        ph_add_zeros(&data, size);
        ph_add_zeros(&data, size);
        ph_offer_data(&t->module, &common, &data, 64 / size);
        ph_define(&t->module, &common);
    }
    const struct definition *merged = &VEC_LAST(t->module.definitions);
    assert_int_equal(t->module.definitions.count, 2);
    assert_true(merged->num_items == 1 && item_size(merged->items) == 32 && merged->align == 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(blocks_are_filled_in_any_order, set_up, tear_down),
        cmocka_unit_test_setup_teardown(phis_are_bound_to_edges, set_up, tear_down),
        cmocka_unit_test_setup_teardown(flaws_reach_the_front_end, set_up, tear_down),
        cmocka_unit_test_setup_teardown(only_a_folding_builder_folds, set_up, tear_down),
        cmocka_unit_test_setup_teardown(types_and_data_need_no_text, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
