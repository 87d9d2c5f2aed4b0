/* The pass table gives each pass what it needs, and the check of that finds a row out of place. */
#include <string.h>

#include "opt/pass.h"
#include "opt/trial.h"

enum { MAX_ROWS = 128 };

static void the_table_is_in_order(void **state)
{
    (void)state;
    assert_null(ph_find_misplaced_pass(ph_passes));
}

/* The name of the row that is found once `name` has changed places with the row after it. */
static const char *misplaced_by_delaying(const char *name)
{
    struct pass rows[MAX_ROWS] = {0};
    size_t count = 0, at = 0;
    for (; ph_passes[count].name; count++) {
        assert_true(count + 1 < MAX_ROWS);
        rows[count] = ph_passes[count];
        at = strcmp(rows[count].name, name) == 0 ? count : at;
    }
    rows[count] = ph_passes[count];
    SWAP(struct pass, rows[at], rows[at + 1]);
    const struct pass *found = ph_find_misplaced_pass(rows);
    return !found ? "nothing" : found->name ? found->name : "code generation";
}

static void a_misplaced_row_is_found(void **state)
{
    (void)state;
    assert_string_equal(misplaced_by_delaying("frequency"), "sink");
    assert_string_equal(misplaced_by_delaying("rotate"), "sink");
    assert_string_equal(misplaced_by_delaying("schedule"), "code generation");
    assert_string_equal(misplaced_by_delaying("divide"), "nothing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_is_in_order),
        cmocka_unit_test(a_misplaced_row_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
