/* What Apple's libunwind is told. This program links src/host/apple/unwinders.c, and stands in for
 * the system. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "host/process.h"
#include "host/unwinders.h"

/* As libunwind_ext.h has them. */
struct unw_dynamic_unwind_sections {
    const uint32_t *dso_base;
    uintptr_t dwarf_section, dwarf_section_length;
    uintptr_t compact_unwind_section, compact_unwind_section_length;
};
typedef int finder(uintptr_t, struct unw_dynamic_unwind_sections *);

static const char *host;
static finder *added;

const char *ph_host_target_name(void)
{
    return host;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((visibility("default"))) int __unw_add_find_dynamic_unwind_sections(finder *find);

int __unw_add_find_dynamic_unwind_sections(finder *find)
{
    added = find;
    return 0;
}

static finder *finder_on(const char *name)
{
    struct unwinders unwinders;
    host = name, added = NULL;
    ph_find_unwinders(&unwinders);
    assert_true(unwinders.add_record && unwinders.remove_record);
    return added;
}

static void loaded_code_has_a_header_on_arm64(void **state)
{
    (void)state;
    finder *find = finder_on("arm64_apple");
    struct unw_dynamic_unwind_sections found = {0};
    assert_true(find && find(0x1000, &found));
    const uint32_t of_plain_arm64[] = {0xfeedfacf, 0x0100000c, 0};
    assert_memory_equal(found.dso_base, of_plain_arm64, sizeof of_plain_arm64);
    assert_false(found.dwarf_section || found.compact_unwind_section);
}

static void other_finders_are_left_alone_on_x86_64(void **state)
{
    (void)state;
    assert_true(finder_on("amd64_apple") == NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loaded_code_has_a_header_on_arm64),
        cmocka_unit_test(other_finders_are_left_alone_on_x86_64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
