/* The facts about an allocation, and the page's API. page.py tests what the page shows. */
#include <phial/regalloc_explain.h>

#include <stdio.h>

#include "explain/facts.h"
#include "regalloc/harness.h"

static const char machine[] = "machine\nclass\nregisters r0 r1 r2\n";

/* %a is 0, %b 1, %kept 2, %x 3 and %y 4. */
static const char swap[] = "result frame 8 align 8\n"
                           "@entry:\n"
                           "%a[r0], %b[r1], %kept[r2] = entry\n"
                           "jump -> @loop(%a, %b)\n"
                           "@loop(%x, %y):\n"
                           "+ store slot(0) <- r2 of %kept for pressure\n"
                           "test %x[r0], %y[r1]\n"
                           "-> @loop(%y, %x)\n"
                           "+ move r2 <- r0 of %x for cycle\n"
                           "+ move r0 <- r1 of %y for phi\n"
                           "+ move r1 <- r2 of %x for phi\n"
                           "+ reload r2 <- slot(0) of %kept for edge\n"
                           "-> @exit\n"
                           "@exit:\n"
                           "+ move r2 <- r1 of %y for operand\n"
                           "ret %y[r2]\n"
                           "@unreachable:\n"
                           "jump -> @exit\n";

static void assert_map(struct register_map map, const char *expected)
{
    char text[64] = "";
    for (uint32_t i = 0, length = 0; i < map.count; i++)
        length += (uint32_t)snprintf(text + length, sizeof text - length, "r%u=%u ",
                                     phial_ra_reg_of(map.at[i].reg), map.at[i].value);
    assert_string_equal(text, expected);
}

static void entry_and_exit_maps(void **state)
{
    struct sample sample = sample_open(machine, swap);
    struct fault fault = {0};
    struct arena arena;
    ph_arena_init(&arena, NULL, &fault);
    struct facts facts = ph_find_facts(*state, &sample.parsed->func, sample.parsed->result, &arena);
    const char *const expected[][2] = {
        {"", "r0=0 r1=1 r2=2 "}, {"r0=3 r1=4 r2=2 ", "r0=3 r1=4 "}, {"r1=4 ", ""}, {"", ""}};
    for (size_t b = 0; b < COUNT_OF(expected); b++) {
        assert_map(facts.entry[b], expected[b][0]);
        assert_map(facts.exit[b], expected[b][1]);
    }
    ph_arena_free(&arena);
    sample_close(&sample);
}

struct sink {
    char text[4096];
    size_t size;
};

static bool keep(void *user, const void *bytes, size_t size)
{
    struct sink *sink = user;
    if (size >= sizeof sink->text - sink->size)
        return false;
    memcpy(sink->text + sink->size, bytes, size);
    sink->size += size;
    return true;
}

static void names_and_texts_are_optional_and_escaped(void **state)
{
    struct sample sample = sample_open(machine, swap);
    const phial_ra_func *func = &sample.parsed->func;
    const phial_ra_result *result = sample.parsed->result;
    struct sink sink = {0};
    phial_writer writer = {keep, &sink};
    assert_int_equal(phial_ra_explain(*state, func, result, NULL, NULL, &writer), PHIAL_OK);
    assert_contains(sink.text, "\"name\":null");

    const char *const insts[] = {NULL, "</script>\xff\"", NULL, "", NULL};
    assert_int_equal(phial_ra_explain(*state, func, result, &sample.parsed->names,
                                      &(phial_ra_listing){.insts = insts}, &writer),
                     PHIAL_OK);
    assert_contains(sink.text, "[null,\"\\u003c/script>\\u00ff\\u0022\",null,\"\",null]");
    assert_contains(sink.text, "[\"entry\",\"test\",\"jump\"]");
    sample_close(&sample);
}

static void failures(void **state)
{
    struct sample sample = sample_open(machine, swap);
    const phial_ra_func *func = &sample.parsed->func;
    struct sink sink = {0};
    phial_writer writer = {keep, &sink};
    phial_ra_result wrong = *sample.parsed->result;
    wrong.num_edits = 0;
    assert_int_equal(phial_ra_explain(*state, func, &wrong, NULL, NULL, &writer), PHIAL_ERR_CHECK);
    assert_int_equal(sink.size, 0);

    const phial_ra_result *result;
    assert_int_equal(phial_ra_run(*state, func, NULL, &result), PHIAL_OK);
    sink.size = sizeof sink.text;
    assert_int_equal(phial_ra_explain_begin(*state, NULL, &writer), PHIAL_ERR_OUTPUT);
    assert_int_equal(phial_ra_explain(*state, func, result, NULL, NULL, &writer), PHIAL_ERR_OUTPUT);
    assert_int_equal(phial_ra_check(*state, func, result), PHIAL_OK);
    sample_close(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entry_and_exit_maps),
        cmocka_unit_test(names_and_texts_are_optional_and_escaped),
        cmocka_unit_test(failures),
    };
    return cmocka_run_group_tests(tests, make_context, free_context);
}
