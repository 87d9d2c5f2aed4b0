/* Clients that were compiled against other versions of the headers. */
#include <phial/machines.h>

#include "harness.h"
#include "regalloc/api.h"

/* Compiled clients step through arrays of these, or hold them inside other structs. */
static void some_structs_never_grow(void **state)
{
    (void)state;
    const size_t pointer = sizeof(void *);
    const size_t sizes[][2] = {
        {sizeof(phial_ra_value), 2},
        {sizeof(phial_ra_operand), 8},
        {sizeof(phial_ra_inst), 12},
        {sizeof(phial_ra_edge), 8},
        {sizeof(phial_ra_block), 28},
        {sizeof(phial_ra_edit), 20},
        {sizeof(phial_ra_split), 12},
        {sizeof(phial_ra_range), 16},
        {sizeof(phial_ra_copy), 16},
        {sizeof(phial_ra_move), 8},
        {sizeof(phial_ra_loop), 12},
        {sizeof(phial_ra_class), offsetof(phial_ra_class, num_cells) + 4},
        {sizeof(phial_ra_stats), offsetof(phial_ra_stats, weighted_cost) + 8},
        {sizeof(phial_ra_names), 4 * pointer},
        {offsetof(phial_ra_ready, machine), pointer},
        {offsetof(phial_ra_parsed, func), 5 * pointer},
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_int_equal(sizes[i][0], sizes[i][1]);
}

/* This client's machines end before `num_subsets`, its functions before `flags`, and its results
 * before `saved`. What lies past those in its memory is something else. */
static void what_a_client_lacks_reads_as_zero(void **state)
{
    (void)state;
    struct api_layout older = *ph_api_layout(PHIAL_API_VERSION);
    older.machine = offsetof(phial_ra_machine, num_subsets);
    older.func = offsetof(phial_ra_func, flags);
    older.result = offsetof(phial_ra_result, saved);
    struct api_client client;
    memset(&client, 0xff, sizeof client);
    client.layout = &older;

    const phial_ra_machine machine = {.num_classes = 2, .num_subsets = 77};
    const phial_ra_func given = {.machine = &machine, .num_clobber_sets = 3, .flags = 77};
    const phial_ra_func *func = ph_client_func(&client, &given);
    assert_true(func->num_clobber_sets == 3 && func->flags == 0);
    assert_true(func->machine->num_classes == 2 && func->machine->num_subsets == 0);
    const phial_ra_result *result =
        ph_client_result(&client, &(phial_ra_result){.frame_align = 8, .saved = {77}});
    assert_true(result->frame_align == 8 && result->saved[0] == 0);
    assert_null(ph_client_func(&client, NULL));
    assert_null(ph_client_result(&client, NULL));
}

static void a_newer_client_is_refused(void **state)
{
    struct sample sample = sample_open("machine x86-64", "ret\n");
    const phial_ra_func *func = &sample.parsed->func;
    const phial_ra_result *result;
    assert_int_equal(phial_ra_run_v(PHIAL_API_VERSION, *state, func, NULL, &result), PHIAL_OK);
    assert_int_equal(phial_ra_check_v(PHIAL_API_VERSION + 1, *state, func, result),
                     PHIAL_ERR_INPUT);
    assert_int_equal(phial_ra_run_v(PHIAL_API_VERSION + 1, *state, func, NULL, &result),
                     PHIAL_ERR_INPUT);
    assert_null(result);
    assert_contains(phial_ra_error(*state), phial_version());
    assert_string_equal(phial_version(), PHIAL_VERSION);
    sample_close(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(some_structs_never_grow),
        cmocka_unit_test(what_a_client_lacks_reads_as_zero),
        cmocka_unit_test(a_newer_client_is_refused),
    };
    return cmocka_run_group_tests(tests, make_context, free_context);
}
