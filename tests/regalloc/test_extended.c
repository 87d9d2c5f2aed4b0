/* Collectors, deoptimisation, pinned values and edges' own effects: what each costs, and what the
 * result says. That results are right is for the random tests. */
#include <phial/machines.h>

#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "oracle/text.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define CALL " !call !clobbers(call)"
#define CALL_ALL " !call !clobbers(call rbx r12 r13 r14 r15)"

/* The function with its checked result, for the caller to free. */
static char *allocated_on(phial_ra *ra, const char *machine, const char *body,
                          phial_ra_allocator allocator, phial_ra_stats *stats)
{
    struct sample sample = sample_open(machine, body);
    const phial_ra_func *func = &sample.parsed->func;
    const phial_ra_result *result;
    if (phial_ra_run(ra, func, &(phial_ra_options){.allocator = allocator}, &result) != PHIAL_OK ||
        phial_ra_check(ra, func, result) != PHIAL_OK)
        fail_msg("%s", phial_ra_reader_locate(sample.reader, ra));
    *stats = result->stats;
    char *text = dump_to_text(ra, func, result, &sample.parsed->names);
    sample_close(&sample);
    return text;
}

static char *allocated(phial_ra *ra, const char *body, phial_ra_allocator allocator,
                       phial_ra_stats *stats)
{
    return allocated_on(ra, "machine x86-64", body, allocator, stats);
}

static const struct {
    const char *body, *part;
} by_any_allocator[] = {
    {"values %r:reference\n%r:rdi = entry\n%i = copy %r\ncall !safepoint" CALL "\nret %i",
     "!roots()"},
    {"values %r:reference\n%r:rdi = entry\ncall !safepoint !roots_in_memory" CALL "\nret %r",
     "!roots(%r[slot("},
    {"values %r:reference %p:interior(%r)\n%r:rdi, %p:rsi = entry\ncall !safepoint" CALL_ALL
     "\nret %p",
     "] in slot("},
    {"values %r:reference\nentry -> @a, @b\n@a:\n%r = new -> @b\n@b:\npoll !safepoint\nret %r",
     "<- %r of %r"},
    {"values %k:recompute\nentry\n%x = copy %k\nguard %k:anywhere, %x:anywhere\nret",
     "%k:anywhere[%k]"},
    {"values %f:pinned(rbp)\n%f = entry\ncall" CALL_ALL "\nret %f", "ret %f[rbp]"},
    {"entry\n%a:rax on(0), %b:rax on(1) = invoke" CALL " -> @a, @b\n@a:\nret %a\n@b:\nret %b",
     "%b:rax[rax] on(1)"},
    {"%a:rdi = entry\nearly %t, early %u = switch %a" CALL_ALL "\nret %a", "early %u["},
};

static void every_allocator_takes_them(void **state)
{
    for (size_t i = 0; i < COUNT_OF(by_any_allocator); i++) {
        for (unsigned allocator = 0; allocator < NUM_ALLOCATORS; allocator++) {
            phial_ra_stats stats;
            char *text = allocated(*state, by_any_allocator[i].body, allocator, &stats);
            assert_contains(text, by_any_allocator[i].part);
            free(text);
        }
    }
}

static const struct {
    const char *body, *part;
    uint32_t moves, stores, reloads;
} by_scan[] = {
    {"values %r:reference\n%r:rdi = entry\npoll !safepoint\nret %r:rdi", "!roots(%r[rdi])", 0, 0,
     0},
    {"values %f:pinned(rbp) %a:recompute\n%f = entry\n%a = lea %f\ncall %a:rdi" CALL
     "\ncall %a:rdi" CALL "\nret",
     "%a = lea %f\n", 0, 0, 0},
    {"%a:rdi = entry\nearly %b:tied(1) = op %a, %a\nret %b", "early %b:tied(1)[", 1, 0, 0},
    {"%a:rbx, %b:r12 = entry\ninvoke" CALL
     " -> @a, @b !clobbers(rbx r12)\n@a:\nret %a:rbx, %b:r12\n"
     "@b:\nret %a:rbx",
     "<- rbx of %a", 0, 1, 1},
};

static void scan_adds_no_more_than_it_must(void **state)
{
    for (size_t i = 0; i < COUNT_OF(by_scan); i++) {
        phial_ra_stats stats;
        char *text = allocated(*state, by_scan[i].body, PHIAL_RA_USE_SCAN, &stats);
        assert_contains(text, by_scan[i].part);
        if (stats.moves > by_scan[i].moves || stats.stores != by_scan[i].stores ||
            stats.reloads != by_scan[i].reloads)
            fail_msg("too many edits in:\n%s", text);
        free(text);
    }
}

#define CALL_ALL_32 " !call !clobbers(call ebx esi edi)"
#define COLLECT " !safepoint !roots_in_memory" CALL
#define INVOKE(next) "invoke" CALL " -> " next ", @handler !clobbers(ebx esi edi)\n"

static const struct {
    const char *body;
    uint32_t stores, reloads, memory_operands;
} by_scan_and_color[] = {
    {"%a = op\ncall" CALL_ALL_32 "\nret %a:subset_or_memory(0)", 1, 0, 1},
    {"%n = op\njump -> @l\n@l:\n%a, %b, %c, %d, %e, %f = op\n%n:tied(1) = dec %n:any\n"
     "jnz -> @l, @x\n@x:\nret",
     1, 0, 2},
    /* References that calls want in memory stay there. */
    {"values %r:reference %s:reference\n%r, %s = op\ncall" COLLECT "\ncall" COLLECT "\ncall" COLLECT
     "\nret %r, %s",
     2, 2, 0},
    {"values %r:reference %s:reference\n%r:ebx, %s = op\njump -> @l\n@l:\ncall %r:eax" COLLECT
     "\ncall" COLLECT "\njnz -> @l, @x\n@x:\nret %s",
     2, 2, 0},
    /* What a handler reads is stored once. */
    {"%a:ebx = op\n" INVOKE("@b") "@b:\n" INVOKE("@x") "@x:\nret %a:ebx\n@handler:\nret %a:ebx", 1,
     2, 0},
    {"%a:ebx = op\njump -> @l\n@l:\nuse %a:ebx\n" INVOKE("@l") "@handler:\nret %a:ebx", 1, 1, 0},
};

/* A byte makes the words an aliased class. */
static void memory_is_used_no_more_than_it_must_be(void **state)
{
    for (size_t n = 0; n < 4 * COUNT_OF(by_scan_and_color); n++) {
        size_t i = n / 4;
        Text body = {0};
        text_add(&body, "%s\n%s", n & 1 ? "values %byte:byte\n%byte = entry" : "entry",
                 by_scan_and_color[i].body);
        phial_ra_stats stats;
        char *text = allocated_on(*state, "machine x86-32+bytes", text_string(&body),
                                  n & 2 ? PHIAL_RA_USE_COLOR : PHIAL_RA_USE_SCAN, &stats);
        const char *loop = strstr(text, "@l:");
        if (stats.stores != by_scan_and_color[i].stores ||
            stats.reloads != by_scan_and_color[i].reloads ||
            stats.memory_operands != by_scan_and_color[i].memory_operands ||
            (loop && strstr(loop, "+ store")))
            fail_msg("other edits than expected in:\n%s", text);
        free(text);
        text_free(&body);
    }
}

static void private_slots_hold_for_what_a_register_is_stored_in(void **state)
{
    struct sample sample =
        sample_open("machine x86-64", "values %r:reference %s:reference\n%r:rbx = entry\n"
                                      "setjmp !safepoint !roots_in_memory\nuse %r\n%s:rbx = new\n"
                                      "longjmp !safepoint !roots_in_memory\nret %s");
    phial_ra_func func = sample.parsed->func;
    func.flags |= PHIAL_RA_PRIVATE_SLOTS;
    for (unsigned allocator = 0; allocator < NUM_ALLOCATORS; allocator++) {
        const phial_ra_result *result;
        assert_int_equal(
            phial_ra_run(*state, &func, &(phial_ra_options){.allocator = allocator}, &result),
            PHIAL_OK);
        assert_int_equal(phial_ra_check(*state, &func, result), PHIAL_OK);
        assert_int_equal(result->num_roots, 2);
        assert_int_not_equal(result->roots[0].loc, result->roots[1].loc);
    }
    sample_close(&sample);
}

static void guards_add_nothing_to_a_loop(void **state)
{
    enum { NUM_VALUES = 300 };
    Text body = {0};
    text_add(&body, "values %%k:recompute\n%%n:rdi = entry\n");
    for (unsigned v = 0; v < NUM_VALUES; v++)
        text_add(&body, "%%v%u = load\n", v);
    text_add(&body, "jump -> @loop(%%n)\n@loop(%%i):\n%%a = mul %%i, %%n\n");
    for (unsigned guard = 0; guard < 3; guard++) {
        text_add(&body, "guard %%a, %%k:anywhere, %%i:anywhere");
        for (unsigned v = 0; v < NUM_VALUES; v++)
            text_add(&body, ", %%v%u:anywhere", v);
        text_add(&body, "\n");
    }
    text_add(&body, "%%j:tied(1) = add %%i, %%a\nbranch -> @loop(%%j), @exit\n@exit:\nret");
    for (unsigned allocator = PHIAL_RA_USE_SCAN; allocator <= PHIAL_RA_USE_COLOR; allocator++) {
        phial_ra_stats stats;
        char *text = allocated(*state, text_string(&body), allocator, &stats);
        assert_null(strstr(strstr(text, "@loop(%i)"), "+ "));
        assert_true(stats.reloads == 0 && stats.recomputations == 0 && stats.memory_operands == 0);
        free(text);
    }
    text_free(&body);
}

/* `size` references and interior pointers live through `size` diamonds, and then one safepoint. */
static size_t memory_for_a_late_safepoint(unsigned size)
{
    Text body = {0};
    for (unsigned i = 0; i < size; i++)
        text_add(&body, "values %%r%u:reference %%p%u:interior(%%r%u)\n", i, i, i);
    for (unsigned i = 0; i < size; i++)
        text_add(&body, "%%r%u, %%p%u = new\n", i, i);
    for (unsigned i = 0; i < size; i++)
        text_add(&body, "branch -> @a%u, @b%u\n@a%u:\njump -> @b%u\n@b%u:\n", i, i, i, i, i);
    text_add(&body, "poll !safepoint\n");
    for (unsigned i = 0; i < size; i++)
        text_add(&body, "use %%p%u\n", i);
    struct sample sample = sample_open("machine x86-64", text_string(&body));
    size_t total = 0;
    phial_memory memory = counting_memory(&total);
    phial_ra *ra = phial_ra_new(&memory);
    const phial_ra_result *result;
    assert_int_equal(phial_ra_run(ra, &sample.parsed->func, NULL, &result), PHIAL_OK);
    assert_in_range(result->num_roots, 2 * size, 2 * size + 16);
    assert_int_equal(phial_ra_check(ra, &sample.parsed->func, result), PHIAL_OK);
    phial_ra_free(ra);
    sample_close(&sample);
    text_free(&body);
    return total;
}

static void stack_maps_take_linear_memory(void **state)
{
    (void)state;
    assert_in_range(memory_for_a_late_safepoint(8000), 0, 9 * memory_for_a_late_safepoint(2000));
}

static void the_builder_binds_labels_and_edges_effects(void **state)
{
    const phial_ra_ready *ready = phial_ra_find_machine("x86-64");
    phial_ra_builder *builder = phial_ra_builder_new(&ready->machine, NULL);
    uint32_t handler = phial_ra_add_label(builder), next = phial_ra_add_label(builder);
    uint32_t object = phial_ra_add_value(builder, 0, PHIAL_RA_REFERENCE);
    uint32_t field = phial_ra_add_value(builder, 0, PHIAL_RA_INTERIOR);
    phial_ra_set_anchor(builder, field, object);
    phial_ra_operand defs[] = {phial_ra_def(object), phial_ra_def(field)},
                     use = phial_ra_use(field);
    phial_ra_add_block(builder, NULL, 0, 0);
    phial_ra_add_inst(builder, defs, 2, 0, NULL);
    phial_ra_add_inst(builder, &defs[1], 1, PHIAL_RA_SAFEPOINT, NULL);
    phial_ra_add_edge(builder, next, NULL, 0);
    phial_ra_set_edge_def(builder, 0);
    phial_ra_add_edge(builder, handler, NULL, 0);
    phial_ra_set_edge_clobbers(builder, ready->call_clobbers);
    for (unsigned i = 0; i < 2; i++) {
        phial_ra_add_block(builder, NULL, 0, 0);
        phial_ra_bind_label(builder, i ? next : handler);
        phial_ra_add_inst(builder, &use, 1, 0, NULL);
    }
    phial_ra_func func;
    assert_int_equal(phial_ra_build(builder, &func), PHIAL_OK);
    char *text = dump_to_text(*state, &func, NULL, NULL);
    assert_contains(text, "phial-alloc 2");
    assert_contains(text, "%1:interior(%0)");
    assert_contains(text, "%1 on(0) = op !safepoint -> @2, @1 !clobbers(0)");
    free(text);
    const phial_ra_result *result;
    assert_int_equal(phial_ra_run(*state, &func, NULL, &result), PHIAL_OK);

    phial_ra_bind_label(builder, next);
    assert_int_equal(phial_ra_build(builder, &func), PHIAL_ERR_INPUT);
    phial_ra_builder_reset(builder);
    phial_ra_add_block(builder, NULL, 0, 0);
    phial_ra_add_edge(builder, phial_ra_add_label(builder), NULL, 0);
    assert_int_equal(phial_ra_build(builder, &func), PHIAL_ERR_INPUT);
    phial_ra_builder_free(builder);
}

static void new_words_are_names_in_version_1(void **state)
{
    struct sample sample = sample_open("phial-alloc 1\nmachine\nclass\nregisters 2\n"
                                       "class reference\nregisters anywhere",
                                       "values %a:reference\n%a:anywhere = entry");
    const phial_ra_func *func = &sample.parsed->func;
    assert_true(func->flags == 0 && func->values[0].cls == 1 &&
                func->operands[0].constraint == PHIAL_RA_FIXED);
    char *text = dump_to_text(*state, func, NULL, NULL);
    assert_contains(text, "phial-alloc 1");
    free(text);
    sample_close(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_allocator_takes_them),
        cmocka_unit_test(scan_adds_no_more_than_it_must),
        cmocka_unit_test(memory_is_used_no_more_than_it_must_be),
        cmocka_unit_test(private_slots_hold_for_what_a_register_is_stored_in),
        cmocka_unit_test(guards_add_nothing_to_a_loop),
        cmocka_unit_test(stack_maps_take_linear_memory),
        cmocka_unit_test(the_builder_binds_labels_and_edges_effects),
        cmocka_unit_test(new_words_are_names_in_version_1),
    };
    return cmocka_run_group_tests(tests, make_context, free_context);
}
