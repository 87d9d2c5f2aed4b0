/* The builder's switches, weights, indirect jumps, several results and tail calls. Each module is
 * run against C at both levels, and its printed IL must compile to the same bytes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "build/trial.h"

static void load_at_level(struct trial *t, int level)
{
    t->options.unoptimised = level == 0;
    load(t);
}

static phial_block block_returning(phial_builder *b, int64_t value)
{
    phial_block current = phial_current_block(b), block = phial_new_block(b);
    phial_enter(b, block);
    phial_return(b, phial_i64(b, value));
    phial_enter(b, current);
    return block;
}

static void switches_and_weights(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_I32, PHIAL_I64));
    phial_block one = block_returning(b, 1), two = block_returning(b, 2);
    phial_block wide = phial_new_block(b), rest = phial_new_block(b);
    phial_switch(b, phial_param(b, 0), wide,
                 PHIAL_CASES({3, one, 0}, {-1, two, 0}, {0, one, 0}, {1, two, 0}));
    phial_enter(b, wide);
    phial_switch_weighted(b, phial_param(b, 1), rest, 0,
                          PHIAL_CASES({INT64_MIN, one, 9}, {INT64_C(1) << 32, two, UINT32_MAX}));
    phial_enter(b, rest);
    phial_block three = block_returning(b, 3), four = block_returning(b, 4);
    phial_branch_weighted(b, phial_param(b, 1), three, 0, four, UINT32_MAX);
    phial_end_function(b);

    for (int level = 0; level < 2; level++) {
        load_at_level(t, level);
        int64_t (*f)(int32_t, int64_t) = FUNCTION(int64_t(*)(int32_t, int64_t), "f");
        static const int64_t expected[] = {4, 2, 1, 2, 4, 1, 4};
        for (int32_t x = -2; x <= 4; x++)
            assert_int_equal(f(x, 0), expected[x + 2]);
        assert_int_equal(f(9, INT64_MIN), 1);
        assert_int_equal(f(9, INT64_C(1) << 32), 2);
        assert_int_equal(f(9, INT64_C(1) << 33), 3);
    }
}

static void dispatch(phial_builder *b, phial_symbol table, phial_variable pc)
{
    phial_value at = phial_get(b, pc);
    phial_value opcode = phial_convert(b, PHIAL_I64, PHIAL_U8, phial_load_at(b, PHIAL_U8, at, 0));
    phial_set(b, pc, phial_add(b, at, phial_i64(b, 1)));
    phial_value entry =
        phial_add(b, phial_address_of(b, table), phial_mul(b, opcode, phial_i64(b, 8)));
    phial_jump_indirect(b, phial_load_at(b, PHIAL_PTR, entry, 0), NULL, 0);
}

/* Opcode 0 returns the sum, and any other n makes it sum * 3 + n. */
static void build_interpreter(phial_builder *b, unsigned num_handlers)
{
    phial_begin_function(b, "run it", PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_PTR));
    phial_symbol table = phial_begin_data(b, "handlers", 0, 0);
    phial_variable pc = phial_new_variable(b, PHIAL_PTR, "pc");
    phial_variable sum = phial_new_variable(b, PHIAL_I64, "sum");
    phial_set(b, pc, phial_param(b, 0));
    phial_set(b, sum, phial_i64(b, 0));
    dispatch(b, table, pc);
    for (unsigned n = 0; n < num_handlers; n++) {
        phial_block handler = phial_new_block(b);
        phial_data_address(b, PHIAL_PTR, phial_block_symbol(b, handler), 0);
        phial_enter(b, handler);
        if (n == 0) {
            phial_return(b, phial_get(b, sum));
            continue;
        }
        phial_value tripled = phial_mul(b, phial_get(b, sum), phial_i64(b, 3));
        phial_set(b, sum, phial_add(b, tripled, phial_i64(b, n)));
        dispatch(b, table, pc);
    }
    phial_end_data(b);
    phial_end_function(b);
}

static unsigned count_in_assembly(struct trial *t, const char *target, const char *text)
{
    struct bytes assembly = {0};
    phial_writer writer = writer_to(&assembly);
    assert_int_equal(phial_builder_compile(t->context, t->b, &(phial_options){.target = target},
                                           PHIAL_ASSEMBLY, &writer),
                     PHIAL_OK);
    unsigned count = 0;
    for (const char *at = assembly.at; (at = strstr(at, text)); at++)
        count++;
    free(assembly.at);
    return count;
}

static void each_handler_has_a_jump_and_a_landing_pad(void **state)
{
    struct trial *t = *state;
    build_interpreter(t->b, 200);
    for (int level = 0; level < 2; level++) {
        load_at_level(t, level);
        int64_t (*run)(const uint8_t *) = FUNCTION(int64_t(*)(const uint8_t *), "run it");
        assert_int_equal(run((const uint8_t[]){199, 1, 77, 0}), (199 * 3 + 1) * 3 + 77);
    }
    assert_int_equal(count_in_assembly(t, "amd64_sysv", "\tjmp *"), 200);
    assert_int_equal(count_in_assembly(t, "amd64_sysv", "\tjmp"), 200);
    assert_int_equal(count_in_assembly(t, "amd64_sysv", "\tendbr64"), 201);
    assert_in_range(count_in_assembly(t, "amd64_sysv", "handlers(%rip)"), 1, 2);
    assert_int_equal(count_in_assembly(t, "arm64", "\tbr "), 200);
    assert_int_equal(count_in_assembly(t, "arm64", "\tbti j"), 200);
    assert_int_equal(count_in_assembly(t, "rv64", "jr "), 200);
}

static void indirect_jumps_feed_phis(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_I64));
    phial_block entry = phial_current_block(b), first = phial_new_block(b);
    phial_block last = phial_new_block(b), unused = block_returning(b, 0);
    phial_block_symbol(b, unused);
    phial_value to_first = phial_address_of(b, phial_block_symbol(b, first));
    phial_value to_last = phial_address_of(b, phial_block_symbol(b, last));
    assert_true(phial_block_symbol(b, last).id == phial_block_symbol(b, last).id);
    phial_value step = phial_mul(b, phial_sub(b, to_last, to_first), phial_param(b, 0));
    phial_jump_indirect(b, phial_add(b, to_first, step), PHIAL_BLOCKS(first, last));
    phial_enter(b, first);
    phial_jump_indirect(b, to_last, PHIAL_BLOCKS(last));
    phial_enter(b, last);
    phial_value way = phial_phi(b, PHIAL_I64);
    phial_phi_input(b, way, entry, phial_i64(b, 10));
    phial_phi_input(b, way, first, phial_i64(b, 20));
    phial_return(b, way);
    phial_end_function(b);

    for (int level = 0; level < 2; level++) {
        load_at_level(t, level);
        assert_int_equal(FUNCTION(int64_t(*)(int64_t), "f")(0), 20);
        assert_int_equal(FUNCTION(int64_t(*)(int64_t), "f")(1), 10);
    }
}

/* Once the jumps are led through one, the reference's block no longer dominates its use. The slot
 * that then holds it must be one that a collector finds. */
static void a_reference_stays_one_across_indirect_jumps(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_PTR, PHIAL_TYPES(PHIAL_PTR, PHIAL_PTR));
    phial_block first = phial_new_block(b), last = phial_new_block(b);
    phial_jump_indirect(b, phial_param(b, 0), PHIAL_BLOCKS(first));
    phial_enter(b, first);
    phial_value object = phial_reference(b, phial_param(b, 1));
    phial_jump_indirect(b, phial_param(b, 0), PHIAL_BLOCKS(last));
    phial_enter(b, last);
    phial_call(b, PHIAL_VOID, phial_param(b, 0), NULL, 0);
    phial_mark_safepoint(b);
    phial_return(b, object);
    phial_end_function(b);

    struct bytes il = {0};
    phial_writer writer = writer_to(&il);
    assert_int_equal(phial_builder_print(t->context, b, &writer), PHIAL_OK);
    assert_non_null(strstr(il.at, "reference alloc8"));
    free(il.at);
    load(t);
}

/* The same happens to the input of a landing block's phi, whose load must be one that IL can say.
 */
static void a_landing_block_s_input_crosses_indirect_jumps(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_PTR));
    phial_value p = phial_param(b, 0);
    phial_block first = phial_new_block(b), last = phial_new_block(b), pad = phial_new_block(b);
    phial_jump_indirect(b, p, PHIAL_BLOCKS(first));
    phial_enter(b, first);
    phial_value loaded = phial_load_at(b, PHIAL_I64, p, 0);
    phial_jump_indirect(b, p, PHIAL_BLOCKS(last));
    phial_enter(b, last);
    phial_call(b, PHIAL_VOID, p, NULL, 0);
    phial_unwind_to(b, pad, NULL, 0);
    phial_return(b, p);
    phial_enter(b, pad);
    phial_value input = phial_phi(b, PHIAL_I64);
    phial_phi_input(b, input, last, loaded);
    phial_return(b, input);
    phial_end_function(b);

    phial_status status;
    assert_true(round_trips(t->context, b, &t->options, PHIAL_OBJECT, &status));
    assert_int_equal(status, PHIAL_OK);
}

/* The printed IL has no such reference, and must still compile to the same bytes. */
static void a_reference_that_nothing_reaches_changes_no_code(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_I64));
    phial_variable sometimes = phial_new_variable(b, PHIAL_I64, NULL);
    phial_block sets = phial_new_block(b), end = phial_new_block(b);
    phial_branch(b, phial_param(b, 0), sets, end);
    phial_enter(b, phial_new_block(b));
    phial_return(b, phial_reference(b, phial_param(b, 0)));
    phial_enter(b, sets);
    phial_set(b, sometimes, phial_load_at(b, PHIAL_I64, phial_param(b, 0), 0));
    phial_jump(b, end);
    phial_enter(b, end);
    phial_return(b, phial_get(b, sometimes));
    phial_end_function(b);
    load_at_level(t, 0);
}

struct pair {
    int32_t whole;
    double rest;
};

static struct pair split(double x)
{
    return (struct pair){(int32_t)x, x - (int32_t)x};
}

struct swapped {
    double rest;
    int32_t whole;
};

static void a_pair_is_a_structure_to_c(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_VOID, PHIAL_TYPES(PHIAL_PTR, PHIAL_F64));
    phial_set_results(b, PHIAL_TYPES(PHIAL_F64, PHIAL_I32));
    phial_value parts[2];
    phial_call_results(b, PHIAL_TYPES(PHIAL_I32, PHIAL_F64), phial_param(b, 0),
                       PHIAL_ARGS({PHIAL_F64, phial_param(b, 1)}), parts);
    phial_return_values(b, PHIAL_VALUES(parts[1], parts[0]));
    phial_end_function(b);

    for (int level = 0; level < 2; level++) {
        load_at_level(t, level);
        struct swapped found =
            FUNCTION(struct swapped(*)(struct pair(*)(double), double), "f")(split, -7.25);
        assert_int_equal(found.whole, -7);
        assert_true(found.rest == -0.25);
    }
}

static void build_parity(phial_builder *b, const char *name, const char *other, int64_t of_zero)
{
    phial_begin_function(b, name, PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_I64));
    phial_block more = phial_new_block(b), done = block_returning(b, of_zero);
    phial_branch(b, phial_param(b, 0), more, done);
    phial_enter(b, more);
    phial_value less = phial_sub(b, phial_param(b, 0), phial_i64(b, 1));
    phial_tail_call(b, phial_address_of(b, phial_declare(b, other, 0)),
                    PHIAL_ARGS({PHIAL_I64, less}));
    phial_end_function(b);
}

static void a_hundred_million_tail_calls_take_no_stack(void **state)
{
    struct trial *t = *state;
    build_parity(t->b, "even", "odd", 1);
    build_parity(t->b, "odd", "even", 0);
    for (int level = 0; level < 2; level++) {
        load_at_level(t, level);
        assert_int_equal(FUNCTION(int64_t(*)(int64_t), "even")(100000000 + level), !level);
    }
}

/* ---- Mistakes ------------------------------------------------------------------------------- */

struct scene {
    phial_value i, l, d;
    phial_block entry, one, two;
};

/* Leaves `void f(int i, long l, double d)` open in its entry. Its two other blocks trap. */
static void set_scene(phial_builder *b, struct scene *s)
{
    phial_builder_reset(b);
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_VOID,
                         PHIAL_TYPES(PHIAL_I32, PHIAL_I64, PHIAL_F64));
    *s = (struct scene){phial_param(b, 0),      phial_param(b, 1),  phial_param(b, 2),
                        phial_current_block(b), phial_new_block(b), phial_new_block(b)};
}

static void check_error(struct trial *t, const struct scene *s, const char *message)
{
    for (int i = 0; i < 2; i++) {
        if (phial_current_block(t->b).id)
            phial_trap(t->b);
        phial_enter(t->b, i ? s->two : s->one);
    }
    phial_trap(t->b);
    phial_end_function(t->b);
    assert_int_equal(phial_builder_load(t->context, t->b, NULL, NULL, &t->code), PHIAL_ERR_INPUT);
    if (!strstr(phial_error(t->context), message))
        fail_msg("wanted %s, but got %s", message, phial_error(t->context));
}

#define REFUSED(calls, message) (set_scene(b, &s), (void)(calls), check_error(t, &s, message))

static void mistakes_name_their_calls(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    struct scene s;
    REFUSED(phial_switch(b, s.d, s.one, NULL, 0),
            "phial_switch() in $f: the value is an F64, but must be an integer");
    REFUSED(phial_switch(b, s.i, s.one, NULL, 2), "phial_switch() in $f: an array of 2 is NULL");
    REFUSED(phial_switch(b, s.i, s.one, PHIAL_CASES({-1, s.one, 0}, {UINT32_MAX, s.two, 0})),
            "phial_switch() in $f: the switch already has a case for -1");
    REFUSED(phial_branch_weighted(b, s.i, s.one, 1, s.entry, 1),
            "phial_branch_weighted() in $f: nothing may jump to the entry block");
    REFUSED(phial_block_symbol(b, s.entry),
            "phial_block_symbol() in $f: nothing may jump to the entry block");
    REFUSED(phial_block_symbol(b, phial_new_block(b)),
            "block 3 was given to phial_block_symbol(), but never entered");
    REFUSED(phial_jump_indirect(b, s.i, PHIAL_BLOCKS(s.one)),
            "phial_jump_indirect() in $f: the address is an I32, but must be an I64");
    REFUSED(phial_jump_indirect(b, s.l, NULL, 0), "the jump has nowhere to go");
    REFUSED(phial_set_results(b, PHIAL_TYPES(PHIAL_I32, PHIAL_U8)), "phial_set_results() in $f: ");
    REFUSED((phial_call(b, PHIAL_VOID, s.l, NULL, 0), phial_set_results(b, PHIAL_TYPES(PHIAL_I32))),
            "phial_set_results() in $f: it must come before any call or terminator");
    REFUSED((phial_set_results(b, PHIAL_TYPES(PHIAL_I32, PHIAL_I32)), phial_return(b, s.i)),
            "phial_return() in $f: $f returns 2 values, not 1");
    REFUSED((phial_set_results(b, PHIAL_TYPES(PHIAL_I32, PHIAL_I32)),
             phial_return_values(b, PHIAL_VALUES(s.i, s.d))),
            "phial_return_values() in $f: values[1] is an F64, but must be an I32");
    REFUSED(phial_call_results(b, PHIAL_TYPES(PHIAL_I32, PHIAL_I32), s.l, NULL, 0, NULL),
            "phial_call_results() in $f: an array of 2 is NULL");

    phial_arg many[12];
    set_scene(b, &s);
    for (size_t i = 0; i < 12; i++)
        many[i] = (phial_arg){PHIAL_I64, s.l};
    phial_tail_call(b, s.l, many, 12);
    check_error(t, &s, "bytes on the stack, but $f is passed only 0");
}

/* Leading the jumps through one adds paths, which must neither hide this mistake nor make one. */
static void dominance_is_judged_by_the_listed_targets(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    struct scene s;
    set_scene(b, &s);
    phial_jump_indirect(b, s.l, PHIAL_BLOCKS(s.one, s.two));
    phial_enter(b, s.one);
    phial_value next = phial_add(b, s.l, s.l);
    phial_jump_indirect(b, next, PHIAL_BLOCKS(s.two));
    phial_enter(b, s.two);
    phial_jump_indirect(b, next, PHIAL_BLOCKS(s.one));
    phial_end_function(b);
    assert_non_null(strstr(phial_builder_error(b), "which does not dominate it"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(switches_and_weights),
        TRIAL(each_handler_has_a_jump_and_a_landing_pad),
        TRIAL(indirect_jumps_feed_phis),
        TRIAL(a_reference_stays_one_across_indirect_jumps),
        TRIAL(a_reference_that_nothing_reaches_changes_no_code),
        TRIAL(a_landing_block_s_input_crosses_indirect_jumps),
        TRIAL(a_pair_is_a_structure_to_c),
        TRIAL(a_hundred_million_tail_calls_take_no_stack),
        TRIAL(mistakes_name_their_calls),
        TRIAL(dominance_is_judged_by_the_listed_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
