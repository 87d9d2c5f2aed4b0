/* Functions whose SSA form would take variables times edges. */
#include <phial/phial.h>

#include <string.h>

#include "opt/trial.h"
#include "oracle/oracle.h"
#include "regalloc/harness.h"

typedef void shape(Text *il, unsigned size);

static void start_variables(Text *il, unsigned count)
{
    text_append(il, FUNCTION);
    for (unsigned v = 0; v < count; v++)
        text_add(il, " %%v%u =l copy %u\n", v, v);
    text_append(il, " %seed =l copy %x\n %sum =l copy 0\n");
}

static void return_variables(Text *il, unsigned count)
{
    for (unsigned v = 0; v < count; v++)
        text_add(il, " %%sum =l mul %%sum, 31\n %%sum =l add %%sum, %%v%u\n", v);
    text_append(il, " ret %sum\n}\n");
}

#define NEXT_SEED " %seed =l mul %seed, 6364136223846793005\n %seed =l add %seed, 1\n"

/* A loop around a switch, each case of which updates a variable of its own from its neighbour's. */
static void decoder(Text *il, unsigned cases)
{
    start_variables(il, cases);
    text_add(il,
             " %%turns =w copy 0\n@top\n"
             "%s"
             " %%turns =w add %%turns, 1\n"
             " %%tag =l shr %%seed, 40\n %%tag =l urem %%tag, %u\n"
             " %%c =w cultw %%turns, 12\n jnz %%c, @test0, @test%u\n",
             NEXT_SEED, cases, cases);
    for (unsigned v = 0; v < cases; v++)
        text_add(il,
                 "@test%u\n %%c =w ceql %%tag, %u\n jnz %%c, @case%u, @test%u\n"
                 "@case%u\n %%old =l copy %%v%u\n %%v%u =l xor %%seed, %%v%u\n"
                 " %%sum =l add %%sum, %%old\n jmp @top\n",
                 v, v, v, v + 1, v, v, v, (v + 1) % cases);
    text_add(il, "@test%u\n", cases);
    return_variables(il, cases);
}

/* Steps that each write a variable, and may then leave for one clean-up block. */
static void handler(Text *il, unsigned steps)
{
    start_variables(il, steps / 2);
    for (unsigned i = 0; i < steps; i++)
        text_add(il,
                 "%s %%v%u =l xor %%seed, %%v%u\n %%c =l shr %%seed, 57\n"
                 " jnz %%c, @next%u, @catch\n@next%u\n",
                 NEXT_SEED, i % (steps / 2), (i + 1) % (steps / 2), i, i);
    text_append(il, "@catch\n");
    return_variables(il, steps / 2);
}

static void nest(Text *il, unsigned depth, const char *innermost_end)
{
    start_variables(il, depth);
    for (unsigned i = 0; i < depth; i++)
        text_add(il, " %%c =w cnel %%x, %u\n jnz %%c, @in%u, @out%u\n@in%u\n", i, i, i, i);
    text_append(il, " %c =l and %x, 1\n jnz %c, @write, @on\n@write\n");
    for (unsigned v = 0; v < depth; v++)
        text_add(il, " %%v%u =l add %%x, %u\n", v, v);
    text_add(il, "%s@on\n", innermost_end);
    for (unsigned i = depth; i-- > 0;)
        text_add(il, "@out%u\n %%sum =l add %%sum, %%x\n", i);
    return_variables(il, depth);
}

/* All the variables are written at the heart of a nest of conditions. */
static void deep_writes(Text *il, unsigned depth)
{
    nest(il, depth, "");
}

static void deep_dead_end(Text *il, unsigned depth)
{
    nest(il, depth, " ret %v0\n");
}

/* ---- Code ----------------------------------------------------------------------------------- */

static bool keep(void *text, const void *bytes, size_t size)
{
    text_add(text, "%.*s", (int)size, (const char *)bytes);
    return true;
}

static void compare_with_interpreter(const char *il, const phial_code *code)
{
    const uint64_t arguments[] = {0, 1, 77, 100000, 100001, ORACLE_ARGUMENT};
    for (size_t i = 0; i < LENGTH(arguments); i++) {
        Outcome expected = {0};
        assert_true(oracle_interpret(il, "$f", arguments[i], &expected));
        text_free(&expected.output);
        assert_int_equal(((uint64_t(*)(uint64_t))phial_code_function(code, "f"))(arguments[i]),
                         expected.result);
    }
}

/* Runs the shape, and returns its function as the optimiser leaves it. */
static Text try_shape(shape *write, unsigned size, bool unoptimised)
{
    Text il = {0}, dump = {0};
    write(&il, size);
    phial_context *context = phial_new(NULL);
    phial_source source = {"shape.ssa", il.bytes, il.size};
    phial_options options = {.unoptimised = unoptimised,
                             .check = true,
                             .dump = unoptimised ? "promote" : "tail-calls",
                             .dump_writer = {keep, &dump}};
    phial_code *code;
    if (phial_load(context, &source, 1, &options, NULL, &code))
        fail_msg("%s", phial_error(context));
    compare_with_interpreter(text_string(&il), code);
    phial_code_free(code);
    phial_free(context);
    text_free(&il);
    return dump;
}

static unsigned count_slots(shape *write, unsigned size, bool unoptimised)
{
    Text dump = try_shape(write, size, unoptimised);
    unsigned count = 0;
    for (const char *at = text_string(&dump); (at = strstr(at, " alloc")); at++)
        count++;
    text_free(&dump);
    return count;
}

static void some_variables_stay_in_memory(void **state)
{
    (void)state;
    enum { SIZE = 600, PROMOTED = 16 };
    for (int unoptimised = 0; unoptimised < 2; unoptimised++) {
        assert_in_range(count_slots(decoder, SIZE, unoptimised), SIZE / 2, SIZE - PROMOTED);
        assert_in_range(count_slots(handler, 2 * SIZE, unoptimised), SIZE / 2, SIZE - PROMOTED);
        assert_in_range(count_slots(deep_writes, SIZE, unoptimised), SIZE / 2, SIZE - PROMOTED);
    }
}

/* The hot variables are the last to be named, and no deeper in loops than the cold. */
static void hot_variables_are_promoted(void **state)
{
    (void)state;
    Text dump = try_shape(decoder, 600, true);
    char *top = strstr(dump.bytes, " # top\n");
    assert_non_null(top);
    *strstr(top, "\n@") = '\0';
    assert_non_null(strstr(top, "urem"));
    assert_null(strstr(top, "load"));
    assert_null(strstr(top, "store"));
    text_free(&dump);
}

static void a_smaller_decoder_is_promoted_whole(void **state)
{
    (void)state;
    assert_int_equal(count_slots(decoder, 250, true), 0);
}

static void writes_in_a_dead_end_need_no_memory(void **state)
{
    (void)state;
    assert_int_equal(count_slots(deep_dead_end, 600, true), 0);
}

/* ---- Memory --------------------------------------------------------------------------------- */

static bool discard(void *user, const void *bytes, size_t size)
{
    (void)user;
    (void)bytes;
    (void)size;
    return true;
}

static size_t bytes_to_compile(shape *write, unsigned size, const phial_options *options)
{
    Text il = {0};
    write(&il, size);
    size_t total = 0;
    phial_memory memory = counting_memory(&total);
    phial_context *context = phial_new(&memory);
    phial_source source = {"shape.ssa", il.bytes, il.size};
    if (phial_compile(context, &source, 1, options, PHIAL_ASSEMBLY, &(phial_writer){discard, NULL}))
        fail_msg("%s", phial_error(context));
    phial_free(context);
    text_free(&il);
    return total;
}

static void memory_is_linear(void **state)
{
    (void)state;
    enum { SIZE = 400, FACTOR = 4 };
    shape *const shapes[] = {decoder, handler, deep_writes, deep_dead_end};
    const phial_options levels[] = {{.unoptimised = true}, {.aggressive = true, .check = true}};
    for (size_t i = 0; i < LENGTH(shapes); i++)
        for (size_t level = 0; level < LENGTH(levels); level++)
            assert_in_range(bytes_to_compile(shapes[i], FACTOR * SIZE, &levels[level]), 0,
                            bytes_to_compile(shapes[i], SIZE, &levels[level]) * 2 * FACTOR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(some_variables_stay_in_memory),
        cmocka_unit_test(hot_variables_are_promoted),
        cmocka_unit_test(a_smaller_decoder_is_promoted_whole),
        cmocka_unit_test(writes_in_a_dead_end_need_no_memory),
        cmocka_unit_test(memory_is_linear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
