/* No cliffs: far past each bound that keeps time linear, hot code is as good as just below it.
 *
 * In each shape only the hot blocks have a frequency above 1, and the best allocation leaves them
 * without edits. So its weighted cost is less than one run of edits in them would make it. */
#include "harness.h"
#include "oracle/text.h"

#define HOT "frequency 100000000"
static const double hot = 1e8;

typedef void shape(Text *text, unsigned size);

/* `before`, and then %x(first), %x(first + 1) and so on, going round after `count`. */
static void add_list(Text *text, const char *before, char letter, unsigned first, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        text_add(text, "%s%%%c%u", i ? ", " : before, letter, (first + i) % count);
}

static void make_all(Text *text, char letter, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        text_add(text, "%%%c%u = make\n", letter, i);
}

static void use_all(Text *text, char letter, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        text_add(text, "use %%%c%u\n", letter, i);
}

/* A loop's variables stay as they are, but on a cold path that rotates them. That makes one family
 * of them all. */
static void crowded_family(Text *text, unsigned count)
{
    text_append(text, "@entry: frequency 1\n");
    make_all(text, 'v', count);
    add_list(text, "jump -> @loop(", 'v', 0, count);
    add_list(text, ")\n@loop(", 'p', 0, count);
    add_list(text, "): " HOT "\ntest -> @cold, @latch(", 'p', 0, count);
    add_list(text, ")\n@cold: frequency 1\njump -> @latch(", 'p', 1, count);
    add_list(text, ")\n@latch(", 'q', 0, count);
    add_list(text, "): " HOT "\ntest -> @exit, @loop(", 'q', 0, count);
    text_append(text, ")\n@exit: frequency 1\n");
    use_all(text, 'q', count);
    text_append(text, "ret\n");
}

/* Cold values take all the lanes. Then a loop updates one value, and reads another from memory. */
static void cold_values_around_a_loop(Text *text, unsigned count)
{
    text_append(text, "@entry: frequency 1\n");
    make_all(text, 'c', count);
    text_append(text, "%n = make\ncall !clobbers(r0 r1 r2 r3 r4 r5)\n%i = make\njump -> @loop(%i)\n"
                      "@loop(%a): " HOT "\n%b:tied(1) = add %a, %n\nguard -> @next, @side\n"
                      "@next: " HOT "\n%d:tied(1) = add %b, %n\ntest -> @loop(%d), @exit\n"
                      "@side: frequency 1\nuse %b\njump -> @exit\n@exit: frequency 1\n");
    use_all(text, 'c', count);
    text_append(text, "ret\n");
}

/* A phi chooses among values that are all live at once. */
static void choice_among_live_values(Text *text, unsigned count)
{
    make_all(text, 'v', count);
    for (unsigned i = 0; i < count; i++)
        text_add(text, "test -> @join(%%v%u), @next%u\n@next%u:\n", i, i, i);
    text_append(text, "ret\n@join(%p):\nret %p\n");
}

struct outcome {
    double cost;
    size_t bytes; /* that a new context takes, which stand for its work */
};

static struct outcome allocate_shape(shape *write, unsigned size, phial_ra_allocator allocator)
{
    Text text = {0};
    write(&text, size);
    struct sample sample =
        sample_open("machine\nclass\nregisters r0 r1 r2 r3 r4 r5\n", text_string(&text));
    size_t bytes = 0;
    phial_memory memory = counting_memory(&bytes);
    phial_ra *ra = phial_ra_new(&memory);
    const phial_ra_func *func = &sample.parsed->func;
    const phial_ra_result *result;
    if (phial_ra_run(ra, func, &(phial_ra_options){.allocator = allocator}, &result))
        fail_msg("%s", phial_ra_error(ra));
    struct outcome outcome = {result->stats.weighted_cost, bytes};
    if (phial_ra_check(ra, func, result))
        fail_msg("%s", phial_ra_error(ra));
    phial_ra_free(ra);
    sample_close(&sample);
    text_free(&text);
    return outcome;
}

static void assert_hot_code_is_clean(shape *write, unsigned size, phial_ra_allocator allocator)
{
    double cost = allocate_shape(write, size, allocator).cost;
    if (cost >= hot)
        fail_msg("%s costs %.0f at size %u", allocator_name(allocator), cost, size);
}

static void a_crowded_family_shares_slots(void **state)
{
    (void)state;
    static const unsigned sizes[] = {30, 90, 100, 1500};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        assert_hot_code_is_clean(crowded_family, sizes[i], PHIAL_RA_USE_SCAN);
        assert_hot_code_is_clean(crowded_family, sizes[i], PHIAL_RA_USE_COLOR);
    }
}

static void values_without_lanes_are_allocated_as_well(void **state)
{
    (void)state;
    static const unsigned sizes[] = {100, 520, 5000};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        assert_hot_code_is_clean(cold_values_around_a_loop, sizes[i], PHIAL_RA_USE_SCAN);
        assert_hot_code_is_clean(cold_values_around_a_loop, sizes[i], PHIAL_RA_USE_COLOR);
    }
}

static void exact_answers_take_near_linear_work(void **state)
{
    (void)state;
    enum { SIZE = 1000, FACTOR = 16 };
    shape *const shapes[] = {crowded_family, cold_values_around_a_loop, choice_among_live_values};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        assert_in_range(allocate_shape(shapes[i], FACTOR * SIZE, PHIAL_RA_USE_SCAN).bytes, 0,
                        allocate_shape(shapes[i], SIZE, PHIAL_RA_USE_SCAN).bytes * 4 * FACTOR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crowded_family_shares_slots),
        cmocka_unit_test(values_without_lanes_are_allocated_as_well),
        cmocka_unit_test(exact_answers_take_near_linear_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
