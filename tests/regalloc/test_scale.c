/* Shapes whose cost could be a product: memory, and the work that it stands for, stay linear. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"
#include "oracle/text.h"
#include "simulate.h"

#define CALL " !clobbers(call)"

typedef void shape(Text *text, unsigned size);

static void assign_all(Text *text, unsigned count)
{
    for (unsigned v = 0; v < count; v++)
        text_add(text, "%%v%u = make\n", v);
}

static void read_all(Text *text, unsigned count)
{
    for (unsigned v = 0; v < count; v++)
        text_add(text, "use %%v%u\n", v);
    text_append(text, "ret\n");
}

/* A loop around a chain of tests, each of which leads to the assignment of its own variable. */
static void decoder(Text *text, unsigned cases)
{
    assign_all(text, cases);
    text_append(text, "%pc = make\njump -> @top\n@top: frequency 10000\n%pc:tied(1) = step %pc\n");
    for (unsigned v = 0; v < cases; v++)
        text_add(text, "test -> @case%u, @next%u\n@case%u:\n%%v%u = read\njump -> @top\n@next%u:\n",
                 v, v, v, v, v);
    read_all(text, cases);
}

/* Calls that each assign a variable, and may throw to one handler. */
static void invokes(Text *text, unsigned calls)
{
    assign_all(text, calls / 2);
    for (unsigned i = 0; i < calls; i++)
        text_add(text, "%%v%u:rax = invoke %%v%u:rdi" CALL " -> @next%u, @catch\n@next%u:\n",
                 i % (calls / 2), (i + 1) % (calls / 2), i, i);
    text_append(text, "ret\n@catch:\n");
    read_all(text, calls / 2);
}

static void deep_dead_end(Text *text, unsigned depth)
{
    assign_all(text, depth);
    for (unsigned i = 0; i < depth; i++)
        text_add(text, "test -> @in%u, @out%u\n@in%u:\n", i, i, i);
    text_append(text, "test -> @end, @on\n@end:\n");
    assign_all(text, depth);
    text_append(text, "ret\n@on:\n");
    for (unsigned i = depth; i-- > 0;)
        text_add(text, "jump -> @out%u\n@out%u:\n", i, i);
    read_all(text, depth);
}

/* Resources are taken in turn, and released in reverse. Halfway is a loop with two entrances. */
static void ladder(Text *text, unsigned rungs)
{
    for (unsigned i = 0; i < rungs; i++) {
        text_add(text, "%%v%u:rax = get" CALL "\ntest -> @error%u, @ok%u\n", i, i, i);
        text_add(text, "@error%u:\njump -> @fail%u\n@ok%u:\n", i, i, i);
        if (i == rungs / 2)
            text_append(text, "test -> @a, @b\n@a:\njump -> @b\n@b:\ntest -> @a, @c\n@c:\n");
    }
    for (unsigned i = rungs; i-- > 0;)
        text_add(text, "put %%v%u:rdi" CALL "\njump -> @fail%u\n@fail%u:\n", i, i, i);
    text_append(text, "ret\n");
}

/* One terminator defines a value for each of its edges, in memory or on the client's stack. */
static void many_results(Text *text, unsigned count)
{
    for (unsigned v = 0; v < count; v++)
        text_add(text, v % 2 ? "%s%%v%u:any" : "%s%%v%u:stack(%u)", v ? ", " : "nop\n", v, v);
    text_append(text, " = switch\n");
    for (unsigned v = 0; v < count; v++)
        text_add(text, "-> @case%u\n", v);
    for (unsigned v = 0; v < count; v++)
        text_add(text, "@case%u:\nret %%v%u\n", v, v);
}

/* The same, but they are assigned before too, and all the edges meet. */
static void many_reassigned_results(Text *text, unsigned count)
{
    assign_all(text, count);
    text_append(text, "test -> @switch, @join\n@switch:\n");
    for (unsigned v = 0; v < count; v++)
        text_add(text, "%s%%v%u:any", v ? ", " : "", v);
    text_append(text, " = switch\n");
    for (unsigned v = 0; v < count; v++)
        text_append(text, "-> @join\n");
    text_append(text, "@join:\n");
    read_all(text, count);
}

static struct sample open_shape(shape *write, unsigned size)
{
    Text text = {0};
    write(&text, size);
    struct sample sample = sample_open("machine x86-64", text_string(&text));
    text_free(&text);
    return sample;
}

/* All that a new context takes to allocate the shape, check it and find its ranges. */
static size_t bytes_for(shape *write, unsigned size, phial_ra_allocator allocator)
{
    struct sample sample = open_shape(write, size);
    const phial_ra_func *func = &sample.parsed->func;
    size_t total = 0;
    phial_memory memory = counting_memory(&total);
    phial_ra *ra = phial_ra_new(&memory);
    const phial_ra_result *result;
    const phial_ra_range *ranges;
    uint32_t num_ranges;
    if (phial_ra_run(ra, func, &(phial_ra_options){.allocator = allocator}, &result) ||
        phial_ra_check(ra, func, result) || phial_ra_ranges(ra, func, result, &ranges, &num_ranges))
        fail_msg("%s", phial_ra_error(ra));
    phial_ra_free(ra);
    sample_close(&sample);
    return total;
}

static void assert_linear(shape *write, phial_ra_allocator allocator)
{
    enum { SIZE = 500, FACTOR = 4 };
    assert_in_range(bytes_for(write, FACTOR * SIZE, allocator), 0,
                    bytes_for(write, SIZE, allocator) * 2 * FACTOR);
}

static void reassigned_values_take_linear_memory(void **state)
{
    (void)state;
    assert_linear(decoder, PHIAL_RA_USE_SCAN);
    assert_linear(invokes, PHIAL_RA_USE_SCAN);
    assert_linear(invokes, PHIAL_RA_USE_LOCAL);
    assert_linear(deep_dead_end, PHIAL_RA_USE_SCAN);
}

static void ranges_on_a_ladder_take_linear_memory(void **state)
{
    (void)state;
    assert_linear(ladder, PHIAL_RA_USE_SCAN);
    assert_linear(ladder, PHIAL_RA_USE_STACK);
}

static void a_terminators_results_take_linear_memory(void **state)
{
    (void)state;
    assert_linear(many_results, PHIAL_RA_USE_SCAN);
    assert_linear(many_results, PHIAL_RA_USE_STACK);
    assert_linear(many_results, PHIAL_RA_USE_LOCAL);
    assert_linear(many_reassigned_results, PHIAL_RA_USE_SCAN);
}

static void a_hot_variable_keeps_its_register(void **state)
{
    struct sample sample = open_shape(decoder, 500);
    const phial_ra_func *func = &sample.parsed->func;
    struct simulation run = {.func = func, .num_paths = 4};
    assert_int_equal(phial_ra_run(*state, func, NULL, &run.result), PHIAL_OK);
    assert_true(simulate(&run));
    uint32_t pc = func->operands[func->insts[func->blocks[1].first_inst].first_operand].value;
    for (uint32_t i = 0; i < run.result->num_edits; i++)
        assert_true(run.result->edits[i].value != pc || run.result->edits[i].kind == PHIAL_RA_MOVE);
    sample_close(&sample);
}

static void an_error_names_the_clients_instruction(void **state)
{
    Text text = {0};
    decoder(&text, 500);
    text_append(&text, "bad %v0:rax, %v1:rax\n");
    struct sample sample = sample_open("machine x86-64", text_string(&text));
    const phial_ra_result *result;
    uint32_t last = sample.parsed->func.num_insts - 1;
    assert_int_equal(phial_ra_run(*state, &sample.parsed->func, NULL, &result), PHIAL_ERR_INPUT);
    assert_int_equal(phial_ra_error_inst(*state), last);
    char start[32];
    snprintf(start, sizeof start, "instruction %u ", last);
    assert_contains(phial_ra_error(*state), start);
    sample_close(&sample);
    text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reassigned_values_take_linear_memory),
        cmocka_unit_test(ranges_on_a_ladder_take_linear_memory),
        cmocka_unit_test(a_terminators_results_take_linear_memory),
        cmocka_unit_test(a_hot_variable_keeps_its_register),
        cmocka_unit_test(an_error_names_the_clients_instruction),
    };
    return cmocka_run_group_tests(tests, make_context, free_context);
}
