/* The IL's words for collectors: what is refused, what guards cost, and what handlers can read. */
#include <stdio.h>
#include <stdlib.h>

#include "build/round_trip.h"
#include "loaded.h"
#include "oracle/text.h"

#define BODY(lines) "export function l $f(r %o, l %n) {\n@start\n" lines "\tret 0\n}\n"
#define COLLECT "\tsafepoint call $gc_collect()\n"

static phial_status compile(phial_context *context, const char *il, const phial_options *options,
                            struct bytes *out)
{
    phial_writer writer = writer_to(out);
    return phial_compile(context, &(phial_source){"t", il, strlen(il)}, 1, options, PHIAL_ASSEMBLY,
                         &writer);
}

static void mistakes_are_refused_at_their_line(void **state)
{
    static const struct {
        const char *il, *place, *cause;
    } cases[] = {
        {BODY("\t%o =l copy 1\n"), "t:3:", "every assignment to it must have the type r"},
        {BODY("\t%x =r safepoint add %o, 1\n"), "t:3:", "only a call can be a safepoint"},
        {BODY("\tsafepoint guard 1, 1, $h()\n"), "t:3:", "only a call can be a safepoint"},
        {BODY("\t%x =r exts s_1\n"), "t:3:", "cannot be a long"},
        {BODY("\t%s =l reference alloc8 16\n"), "t:3:", "only an 'alloc8 8' in the first block"},
        {BODY("@b\n\t%s =l reference alloc8 8\n"), "t:4:", "only an 'alloc8 8' in the first block"},
        {BODY("\t%s =l reference alloc8 8\n\tcall $g(l %s)\n"), "t:4:", "can only be the address"},
        {BODY("\t%s =l reference alloc8 8\n\tstorew 1, %s\n"), "t:4:", "can only be the address"},
        {BODY("\t%a =l add %o, 8\n" COLLECT "\tstorel 1, %a\n"), "t:5:", "before a safepoint"},
        {BODY("\t%a =l add %o, 8\n" COLLECT "\t%x =l casl 1, 2, %a\n"),
         "t:5:", "before a safepoint"},
        {BODY("\t%a =l add %o, 8\n" COLLECT "\tblit %a, %o, 8\n"), "t:5:", "before a safepoint"},
        {BODY("\t%a =l add %o, %n\n@b\n\t%x =w loadw %a\n" COLLECT "\tjnz %x, @b, @c\n@c\n"),
         "t:5:", "before a safepoint"},
        {BODY("\t%a =l copy %o\n\tjnz %n, @b, @c\n@b\n" COLLECT "@c\n\tstorel 1, %a\n"),
         "t:8:", "before a safepoint"},
        {BODY("\tcall $setjmp(l %n)\n" COLLECT "\tstorel 1, %o\n"), "t:1:", "returns twice"},
        {BODY("\tguard 1, -1, $h()\n"), "t:3:", "the number of a guard"},
        {BODY("\tguard 1, 1, $h(ub 1)\n"), "t:3:", "expected w, l, s, d or r"},
        {BODY("\tguard 1, 1, $h(d %n)\n"), "t:3:", "must be a double"},
        {BODY("\tguard 1, 1, $h(l %n\n"), "t:3:", "expected ',' or ')'"},
        {BODY("\t%x =l guard 1, 1, $h()\n"), "t:3:", "has no result"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct bytes out = {0};
        phial_status status = compile(*state, cases[i].il, NULL, &out);
        const char *error = phial_error(*state);
        if (status != PHIAL_ERR_INPUT || strstr(error, cases[i].place) != error ||
            !strstr(error, cases[i].cause))
            fail_msg("%sexpected %s %s, not: %s", cases[i].il, cases[i].place, cases[i].cause,
                     error);
        free(out.at);
    }
}

/* ---- Guards --------------------------------------------------------------------------------- */

enum { MANY_VALUES = 300 };

/* A loop with two guards, which report `count` values from before it. The first fails at `%n`. */
static void write_guarded_loop(Text *il, unsigned count)
{
    text_append(il, "export function l $f(l %n) {\n@start\n");
    for (unsigned i = 0; i < count; i++)
        text_add(il, "\t%%v%u =l call $square(l %u)\n", i, i);
    text_append(il, "\t%limit =l call $square(l %n)\n\t%i =l copy 0\n@loop\n");
    for (unsigned guard = 0; guard < 2; guard++) {
        text_add(il, "\t%%ok =w cnel %%i, %s\n", guard ? "-9" : "%limit");
        text_add(il, "\tguard %%ok, %u, $handler(l %%i, w -1, l $square", guard);
        for (unsigned i = 0; i < count; i++)
            text_add(il, ", l %%v%u", i);
        text_append(il, ")\n\t%i =l add %i, 1\n");
    }
    text_append(il, "\tjmp @loop\n}\n");
}

/* The instructions from the aligned start of the loop to the jump that goes back there. */
static unsigned count_loop_instructions(const char *assembly)
{
    const char *at = strstr(strstr(assembly, "square"), ".balign");
    assert_non_null(at);
    char label[32], jump[sizeof label + 2];
    assert_int_equal(sscanf(strchr(at, '\n'), "\n%31[^:]", label), 1);
    snprintf(jump, sizeof jump, " %s\n", label);
    const char *end = strstr(at, jump);
    assert_non_null(end);
    unsigned count = 0;
    for (; at != end; at++)
        count += at[0] == '\t' && at[1] != '.';
    return count;
}

static void reported_values_add_nothing_to_a_loop(void **state)
{
    for (unsigned allocator = PHIAL_RA_USE_SCAN; allocator <= PHIAL_RA_USE_COLOR; allocator++) {
        unsigned lengths[2];
        for (unsigned i = 0; i < 2; i++) {
            Text il = {0};
            struct bytes out = {0};
            write_guarded_loop(&il, i * MANY_VALUES);
            phial_options options = {.target = "amd64_sysv", .allocator = allocator};
            assert_int_equal(compile(*state, il.bytes, &options, &out), PHIAL_OK);
            lengths[i] = count_loop_instructions(out.at);
            free(out.at);
            text_free(&il);
        }
        assert_in_range(lengths[0], 5, 8);
        assert_int_equal(lengths[1], lengths[0]);
    }
}

static phial_heap *heap;
static phial_guard_value seen[MANY_VALUES + 4];

static uint64_t square(uint64_t n)
{
    return n * n;
}

static uint64_t handler(uint32_t id)
{
    phial_guard_values values = phial_guard_values_of(PHIAL_CALLER(), phial_find_loaded_map, heap);
    uint64_t count = 0;
    while (count < LENGTH(seen) && phial_next_guard_value(&values, &seen[count]))
        count++;
    return 10 * count + id;
}

static void *resolve(void *user, const char *name)
{
    (void)user;
    uintptr_t address = strcmp(name, "square") == 0 ? (uintptr_t)square : (uintptr_t)handler;
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void a_handler_reads_each_value_where_it_is(void **state)
{
    Text il = {0};
    write_guarded_loop(&il, MANY_VALUES);
    unsigned homes = 0;
    for (unsigned v = 0; v < NUM_VARIANTS; v++) {
        phial_options options = variant(v);
        phial_code *code = load_text(*state, il.bytes, &options, (phial_resolver){resolve, NULL});
        heap = phial_code_heap(code);
        assert_int_equal(run_collected(code, "f", 6), 10 * (MANY_VALUES + 3));
        assert_int_equal(seen[0].bits, 36);
        homes |= 1u << seen[0].home;
        assert_true(seen[1].type == PHIAL_GUARD_WORD && seen[1].home == PHIAL_GUARD_CONSTANT);
        assert_int_equal(seen[1].bits, UINT32_MAX);
        assert_int_equal(seen[2].bits, (uintptr_t)square);
        for (unsigned i = 0; i < MANY_VALUES; i++) {
            assert_int_equal(seen[3 + i].bits, i * i);
            homes |= 1u << seen[3 + i].home;
        }
        phial_code_free(code);
    }
    assert_int_equal(homes, 1 << PHIAL_GUARD_SLOT | 1 << PHIAL_GUARD_REGISTER);
    text_free(&il);
}

/* ---- With the other extensions -------------------------------------------------------------- */

/* $entry returns 3 + 5 + 5 + 7, through several results, a switch, a select, an inlined tail call
 * and an indirect jump. */
static const char control_flow[] =
    "function r $make(l %n) {\n@start\n\ttail $gc_new(l %n, r 0, r 0)\n}\n"
    "function (r, w, r) $both(r %given) {\n@start\n"
    "\t%made =r safepoint call $make(l 5)\n\tret %given, 1, %made\n}\n"
    "export function l $entry(l %n) {\n@start\n"
    "\t%first =r safepoint call $make(l %n)\n"
    "\t%a, %case, %b =(r, w, r) safepoint call $both(r %first)\n" COLLECT
    "\t%c =r select %case, %b, %a\n"
    "\tswitchw %case, @other, 0 @other, 1 @one\n@other\n\thlt\n"
    "@one\n\t%d =r safepoint call $make(l 7)\n"
    "\t%to =l select %case, $entry@end, $entry@other\n\tijmp %to, @other, @end\n"
    "@end\n" COLLECT "\t%sum =l loadl %a\n"
    "\t%x =l loadl %b\n\t%sum =l add %sum, %x\n\t%x =l loadl %c\n\t%sum =l add %sum, %x\n"
    "\t%x =l loadl %d\n\t%sum =l add %sum, %x\n\tret %sum\n}\n";

static void references_cross_all_control_flow(void **state)
{
    phial_heap *debugged = phial_heap_new(&(phial_heap_options){.debugger = true});
    for (unsigned v = 0; v < NUM_VARIANTS; v++) {
        phial_options options = variant(v);
        phial_use_heap(*state, v % 2 ? debugged : NULL);
        phial_code *code =
            load_text(*state, control_flow, &options, (phial_resolver){gc_resolve, NULL});
        assert_int_equal(run_collected(code, "entry", 3), 20);
        phial_code_free(code);
    }
    phial_heap_free(debugged);
}

/* The number shares a phi with the reference, and that phi has an undefined input. */
static void a_reference_may_meet_what_is_undefined(void **state)
{
    static const char il[] = "export function l $entry(l %n) {\n@start\n"
                             "\tjnz %n, @make, @join\n"
                             "@make\n\t%address =l safepoint call $gc_new(l %n, r 0, r 0)\n"
                             "@join\n\tjnz %n, @keep, @end\n"
                             "@keep\n\t%object =r copy %address\n" COLLECT "\t%n =l loadl %object\n"
                             "@end\n\tret %n\n}\n";
    for (unsigned v = 0; v < NUM_VARIANTS; v++) {
        phial_options options = variant(v);
        phial_code *code = load_text(*state, il, &options, (phial_resolver){gc_resolve, NULL});
        assert_int_equal(run_collected(code, "entry", 0), 0);
        assert_int_equal(run_collected(code, "entry", 7), 7);
        phial_code_free(code);
    }
}

/* ---- Looking up ----------------------------------------------------------------------------- */

static void only_a_safepoint_has_a_map(void **state)
{
    static const char il[] = "export function $f() {\n@start\n\tcall $gc_collect()\n" COLLECT
                             "\tcall $gc_collect()\n\tret\n}\n"
                             "export function $g() {\n@start\n\tcall $gc_collect()\n\tret\n}\n";
    phial_code *code = load_text(*state, il, NULL, (phial_resolver){gc_resolve, NULL});
    heap = phial_code_heap(code);
    for (const char *name = "f\0g\0"; *name; name += 2) {
        phial_found found;
        phial_function function = phial_code_function(code, name);
        const char *start;
        memcpy((void *)&start, (const void *)&function, sizeof start);
        assert_true(phial_heap_find(heap, start, &found));
        unsigned count = 0;
        for (size_t offset = 1; offset <= found.size; offset++)
            count += phial_find_loaded_map(heap, start + offset) != NULL;
        assert_int_equal(count, *name == 'f');
    }
    assert_null(phial_find_loaded_map(heap, il));
    assert_null(phial_find_loaded_map(heap, NULL));
    phial_code_free(code);
}

/* The collector aborts if its caller has no map, as C's would not after a tail call. */
static void a_last_safepoint_keeps_its_map(void **state)
{
    static const char il[] = "export function l $entry(l %n) {\n@start\n"
                             "\t%o =r safepoint call $gc_new(l %n, r 0, r 0)\n\tret %o\n}\n";
    phial_options options = {.aggressive = true};
    phial_code *code = load_text(*state, il, &options, (phial_resolver){gc_resolve, NULL});
    assert_int_not_equal(run_collected(code, "entry", 7), 0);
    phial_code_free(code);
}

static void a_table_of_another_version_is_passed_over(void **state)
{
    (void)state;
    enum { SIZE = PHIAL_MAPS_HEADER_SIZE + PHIAL_MAPS_SITE_SIZE + 4 };
    const uint32_t section[] = {PHIAL_MAPS_VERSION + 1, SIZE, 1, 4, SIZE - 4, 0,
                                PHIAL_MAPS_VERSION,     SIZE, 1, 4, SIZE - 4, 0};
    const uint32_t *end = section + LENGTH(section);
    assert_null(phial_find_map(section, end, &section[4]));
    assert_ptr_equal(phial_find_map(section, end, &section[10]), &section[11]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_refused_at_their_line),
        cmocka_unit_test(reported_values_add_nothing_to_a_loop),
        cmocka_unit_test(a_handler_reads_each_value_where_it_is),
        cmocka_unit_test(references_cross_all_control_flow),
        cmocka_unit_test(a_reference_may_meet_what_is_undefined),
        cmocka_unit_test(only_a_safepoint_has_a_map),
        cmocka_unit_test(a_last_safepoint_keeps_its_map),
        cmocka_unit_test(a_table_of_another_version_is_passed_over),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
