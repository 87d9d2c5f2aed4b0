/* The code far past each size at which a pass changes its method: see docs/bounds.md. */
#include "opt/trial.h"

#include <string.h>

#include "oracle/text.h"

#define DATA "export data $in = { l 5, l 6, z 4000 }\nexport data $out = { z 4000 }\n"
#define LOOP " %k =l copy 0\n %s =l copy 0\n@loop\n"
#define END_OF_LOOP " %k =l add %k, 1\n %c =w csltl %k, 40\n jnz %c, @loop, @end\n@end\n"

static Text il;

static void start(const char *text)
{
    text_free(&il);
    text_append(&il, text);
}

/* Adds `unit` for each number from `first` to `last`, which stands for each `#`. */
static void repeat(unsigned first, unsigned last, const char *unit)
{
    for (unsigned i = first; i <= last; i++) {
        for (const char *at = unit; *at; at++) {
            if (*at == '#')
                text_add(&il, "%u", i);
            else
                text_add(&il, "%c", *at);
        }
    }
}

static const char *finish(const char *text)
{
    text_append(&il, text);
    return text_string(&il);
}

static void only_optimise(const char *text)
{
    optimise_with((phial_options){.target = "amd64_sysv", .aggressive = true}, text);
}

static bool keep_output(void *user, const void *bytes, size_t size)
{
    Text *output = user;
    text_add(output, "%*s", (int)size, "");
    memcpy(output->bytes + output->size - size, bytes, size);
    return true;
}

/* Returns the output, or the dump if `step` is not NULL. The caller frees it. */
static Text compile(const char *text, phial_format format, const char *step)
{
    Text output = {0}, dump = {0};
    phial_context *context = phial_new(NULL);
    phial_source source = {"bounds.ssa", text, strlen(text)};
    phial_options options = {
        .target = "amd64_sysv", .check = true, .dump = step, .dump_writer = {keep_output, &dump}};
    if (phial_compile(context, &source, 1, &options, format, &(phial_writer){keep_output, &output}))
        fail_msg("%s", phial_error(context));
    phial_free(context);
    text_free(step ? &output : &dump);
    return step ? dump : output;
}

static size_t size_of(Text text)
{
    size_t size = text.size;
    text_free(&text);
    return size;
}

static void no_value_is_forgotten(void **state)
{
    (void)state;
    start(FUNCTION " %v =l copy %x\n");
    repeat(1, 1000, " %v =l udiv %v, %x\n %v =l xor %v, %x\n");
    text_append(&il, " %u =l copy %x\n");
    repeat(1, 1000, " %u =l udiv %u, %x\n %u =l xor %u, %x\n");
    only_optimise(finish(" %r =l mul %u, %v\n ret %r\n}"));
    assert_occurs(1000, "udiv");
}

static void the_table_of_values_grows(void **state)
{
    (void)state;
    start(FUNCTION " %v =l copy %x\n");
    repeat(1, 1000, " %v =l mul %v, %x\n %v =l xor %v, %x\n");
    only_optimise(finish(" %u =l mul %x, %x\n %r =l add %u, %v\n ret %r\n}"));
    assert_occurs(1000, "mul");
}

static void every_earlier_test_decides(void **state)
{
    (void)state;
    start(DATA FUNCTION);
    repeat(1, 60, " %c =w ceql %x, #1\n jnz %c, @out, @a#\n@a#\n storel #, $out\n");
    repeat(1, 60, " %c =w ceql %x, #1\n jnz %c, @out, @b#\n@b#\n storel #, $out\n");
    try_il(finish(" ret 1\n@out\n ret 0\n}"));
    assert_occurs(60, "jnz");

    start(FUNCTION);
    repeat(1, 300, " %n# =l call $g()\n %c =w cultl %x, %n#\n jnz %c, @a#, @out\n@a#\n");
    repeat(1, 300, " %c =w cultl %x, %n#\n jnz %c, @b#, @out\n@b#\n call $g()\n");
    only_optimise(finish(" ret 1\n@out\n ret 0\n}"));
    assert_occurs(300, "jnz");
}

/* Fills a slot twice, with `between` in between, and returns %r plus one of its elements. */
static void try_two_fills(const char *between)
{
    start(DATA FUNCTION " %m =l alloc8 1000\n storel %m, $out\n %r =l copy 0\n"
                        " %i =l and %x, 16\n %e =l add %m, %i\n"
                        " %odd =w and %w, 1\n %p =l copy $in\n jnz %odd, @odd, @any\n"
                        "@odd\n %p =l copy %m\n@any\n");
    repeat(0, 60, " %o =l mul #, 8\n %a =l add %m, %o\n storel 7, %a\n");
    text_append(&il, between);
    repeat(0, 60, " %o =l mul #, 8\n %a =l add %m, %o\n storel %x, %a\n");
    const char *text = finish(" %v =l loadl %e\n %r =l add %r, %v\n ret %r\n}");
    check_results(text);
    optimise_with((phial_options){.target = "amd64_sysv", .aggressive = true, .disable = "slp"},
                  text);
}

static void every_overwritten_store_goes_unless_it_is_read(void **state)
{
    (void)state;
    try_two_fills("");
    assert_occurs(0, "storel 7");
    try_two_fills(" %r =l loadl $in\n");
    assert_occurs(0, "storel 7");
    try_two_fills(" %r =l loadl %e\n");
    assert_occurs(61, "storel 7");
    try_two_fills(" %r =l loadl %p\n");
    assert_occurs(61, "storel 7");
}

/* Counts in 100 fields of a slot of 100,000 bytes, and returns what `last` loads from %a. */
static void try_large_slot(const char *last)
{
    start(FUNCTION " %m =l alloc8 100000\n");
    repeat(0, 99, " %a =l add %m, #000\n storel #, %a\n");
    text_append(&il, LOOP);
    repeat(97, 99, " %a =l add %m, #000\n %v =l loadl %a\n %v =l add %v, %x\n storel %v, %a\n");
    text_append(&il, END_OF_LOOP);
    repeat(0, 99, " %a =l add %m, #000\n %v =l loadl %a\n %s =l xor %s, %v\n");
    text_append(&il, last);
    try_il(finish(" %s =l add %s, %v\n ret %s\n}"));
}

static void a_large_slot_is_promoted_unless_accesses_overlap(void **state)
{
    (void)state;
    try_large_slot(" %d =d loadd %a\n %v =l cast %d\n");
    assert_occurs(0, "alloc");
    try_large_slot(" %a =l add %a, 1\n %v =l loadub %a\n");
    assert_occurs(1, "alloc");
}

static void make_flags(unsigned count)
{
    start(DATA FUNCTION " %s =l copy %x\n");
    repeat(1, count,
           " %f =w copy 0\n %b =w and %s, 4\n jnz %b, @set#, @join#\n"
           "@set#\n storel %s, $out\n %f =w copy 1\n"
           "@join#\n %u =l mul %s, 3\n jnz %f, @use#, @next#\n"
           "@use#\n storel %u, $in\n@next#\n %s =l add %u, %x\n");
}

static void every_flag_is_threaded(void **state)
{
    (void)state;
    make_flags(40);
    check_results(finish(" ret %s\n}"));
    make_flags(1000);
    only_optimise(finish(" ret %s\n}"));
    assert_occurs(1000, "jnz");
}

static void a_flag_is_threaded_among_many_phis(void **state)
{
    (void)state;
    start(DATA FUNCTION " %f =w copy 0\n %s =l copy 0\n");
    repeat(1, 100, " %v# =l copy #\n");
    text_append(&il, " %b =w and %w, 4\n jnz %b, @set, @join\n@set\n %f =w copy 1\n");
    repeat(1, 100, " %v# =l mul %x, #1\n");
    text_append(&il, "@join\n jnz %f, @use, @next\n@use\n storel %x, $out\n@next\n");
    repeat(1, 100, " %s =l xor %s, %v#\n");
    try_il(finish(" ret %s\n}"));
    assert_occurs(1, "jnz");
}

static void dear_invariants_all_leave_the_loop(void **state)
{
    (void)state;
    start(FUNCTION LOOP);
    repeat(1, 60, " %v =l udiv #000, %x\n %v =l xor %v, %k\n %s =l add %s, %v\n");
    try_il(finish(END_OF_LOOP " ret %s\n}"));
    assert_occurs_in("loop", 0, "udiv");
}

/* A loop that loads the first long of $in, and then stores to `object` from `offset` on. */
static void try_stores_to(const char *object, int offset)
{
    start(DATA FUNCTION);
    text_add(&il, " %%p =l add %s, %d\n", object, offset);
    text_append(&il, LOOP " %v =l loadl $in\n %s =l add %s, %v\n");
    repeat(1, 100, " %o =l mul #, -8\n %a =l add %p, %o\n storel %s, %a\n");
    try_il(finish(END_OF_LOOP " ret %s\n}"));
}

static void a_load_leaves_a_loop_of_many_stores(void **state)
{
    (void)state;
    try_stores_to("$out", 800);
    assert_occurs_in("loop", 0, "load");
    try_stores_to("$in", 808);
    assert_occurs_in("loop", 0, "load");
    try_stores_to("$in", 807);
    assert_occurs_in("loop", 1, "load");
}

static void a_flag_is_polled_by_way_of_the_last_of_many_stores(void **state)
{
    (void)state;
    start(DATA FUNCTION "@loop\n %i =l and %x, 8\n %e =l add $out, %i\n");
    repeat(2, 100, " %o =l mul #, 8\n %a =l add $out, %o\n storel %x, %a\n");
    only_optimise(finish(" %v =l loadl $in\n storel %v, $out\n %c =w loadw %e\n"
                         " jnz %c, @loop, @end\n@end\n ret 0\n}"));
    assert_occurs_in("loop", 1, "loadl");
}

static void a_value_sinks_to_where_two_deep_uses_meet(void **state)
{
    (void)state;
    start(FUNCTION " %v =l mul %x, %x\n jnz %w, @out, @rare\n"
                   "@rare\n %c =w call $g()\n jnz %c, @a0, @b0\n@a0\n");
    repeat(1, 200, " %c =w call $g()\n jnz %c, @a#, @out\n@a#\n");
    text_append(&il, " storel %v, $a\n hlt\n@b0\n");
    repeat(1, 200, " %c =w call $g()\n jnz %c, @b#, @out\n@b#\n");
    only_optimise(finish(" storel %v, $b\n hlt\n@out\n ret 0\n}"));
    assert_occurs_in("rare", 1, "mul");
}

/* Half a long reaches %w0 through 50 phis. %i is loaded, and so already extended. */
static void a_chain_of_phis_costs_no_other_its_extension(void **state)
{
    (void)state;
    start(FUNCTION " %i =w copy 0\n");
    repeat(0, 49, " %w# =w copy #\n");
    text_append(&il, " %w50 =w copy %w\n@loop\n %e =l extuw %i\n %a =l add %x, %e\n"
                     " %i =w loadw %a\n");
    for (unsigned i = 0; i < 50; i++)
        text_add(&il, " %%w%u =w copy %%w%u\n", i, i + 1);
    const char *text = finish(" jnz %i, @loop, @end\n@end\n %r =l extuw %w0\n ret %r\n}");
    Text code = compile(text, PHIAL_ASSEMBLY, "select");
    assert_non_null(strstr(text_string(&code), "%r = MOV"));
    assert_null(strstr(text_string(&code), "%e = MOV"));
    text_free(&code);
}

/* Each of `count` jumps is in reach of a byte only while the next is. Many short ones follow. */
static size_t size_with_cascade(unsigned count)
{
    start(FUNCTION);
    for (unsigned i = 0; i < count; i++) {
        text_add(&il, "@c%u\n %%v =w loadw %%x\n jnz %%v, @b%u, @c%u\n@b%u\n", i, i, i + 2, i);
        repeat(1, 10, " storew 1, %x\n");
    }
    text_add(&il, "@c%u\n", count);
    repeat(1, 40, " storew 1, %x\n");
    text_add(&il, "@c%u\n", count + 1);
    repeat(1, 1000, " %v =w loadw %x\n jnz %v, @y#, @n#\n@y#\n storeb 1, %x\n@n#\n");
    return size_of(compile(finish(" ret 0\n}"), PHIAL_OBJECT, NULL));
}

static void a_cascade_of_long_jumps_leaves_the_others_short(void **state)
{
    (void)state;
    enum { LINK_SIZE = 10 * 6 + 3 + 6, PADDING = 64 };
    assert_in_range(size_with_cascade(48) - size_with_cascade(8), 40 * LINK_SIZE - PADDING,
                    40 * LINK_SIZE + PADDING);
}

static const char *chain_of(unsigned links)
{
    start("inline function l $g0(l %x) {\n@start\n ret %x\n}\n");
    for (unsigned i = 1; i <= links; i++)
        text_add(&il,
                 "inline function l $g%u(l %%x) {\n@start\n %%a =l mul %%x, %%x\n"
                 " %%r =l call $g%u(l %%a)\n %%r =l xor %%r, %%x\n ret %%r\n}\n",
                 i, i - 1);
    text_append(&il, FUNCTION);
    text_add(&il, " %%r =l call $g%u(l %%x)\n", links);
    return finish(" ret %r\n}");
}

static void a_chain_of_inline_functions_is_copied_once(void **state)
{
    (void)state;
    only_optimise(chain_of(1000));
    assert_occurs(0, "call");
    assert_occurs(1000, "mul");
    size_t few = size_of(compile(chain_of(250), PHIAL_ASSEMBLY, "abi"));
    assert_true(size_of(compile(chain_of(1000), PHIAL_ASSEMBLY, "abi")) < 5 * few);
}

static int free_il(void **state)
{
    (void)state;
    text_free(&il);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_value_is_forgotten),
        cmocka_unit_test(the_table_of_values_grows),
        cmocka_unit_test(every_earlier_test_decides),
        cmocka_unit_test(every_overwritten_store_goes_unless_it_is_read),
        cmocka_unit_test(a_large_slot_is_promoted_unless_accesses_overlap),
        cmocka_unit_test(every_flag_is_threaded),
        cmocka_unit_test(a_flag_is_threaded_among_many_phis),
        cmocka_unit_test(dear_invariants_all_leave_the_loop),
        cmocka_unit_test(a_load_leaves_a_loop_of_many_stores),
        cmocka_unit_test(a_flag_is_polled_by_way_of_the_last_of_many_stores),
        cmocka_unit_test(a_value_sinks_to_where_two_deep_uses_meet),
        cmocka_unit_test(a_chain_of_phis_costs_no_other_its_extension),
        cmocka_unit_test(a_cascade_of_long_jumps_leaves_the_others_short),
        cmocka_unit_test(a_chain_of_inline_functions_is_copied_once),
    };
    return cmocka_run_group_tests(tests, NULL, free_il);
}
