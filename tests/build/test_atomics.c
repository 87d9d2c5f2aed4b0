/* The builder's volatile and atomic accesses, attributes and promises. */
#include <stdlib.h>
#include <string.h>

#include "build/trial.h"

/* The parameter of `long f(void *)`. */
static phial_value pointer(const struct trial *t)
{
    return phial_param(t->b, 0);
}

static phial_builder *begin(struct trial *t, unsigned flags)
{
    phial_begin_function(t->b, "f", PHIAL_EXPORT | flags, PHIAL_I64, PHIAL_TYPES(PHIAL_PTR));
    return t->b;
}

static phial_builder *begin_anew(struct trial *t)
{
    phial_builder_reset(t->b);
    return begin(t, 0);
}

/* Ends the function, checks that its printed IL means the same, and calls it. */
static int64_t run(struct trial *t, phial_type type, phial_value result, void *argument)
{
    phial_return(t->b, phial_convert(t->b, PHIAL_I64, type, result));
    phial_end_function(t->b);
    load(t);
    phial_status status;
    assert_true(
        round_trips(t->context, t->b, &(phial_options){.target = "rv64"}, PHIAL_OBJECT, &status));
    return FUNCTION(int64_t(*)(void *), "f")(argument);
}

static void an_update_returns_the_old_value_as_its_type_says(void **state)
{
    struct trial *t = *state;
    static const int8_t results[] = {
        [PHIAL_EXCHANGE] = 6,       [PHIAL_FETCH_ADD] = -4 + 6, [PHIAL_FETCH_SUB] = -4 - 6,
        [PHIAL_FETCH_AND] = -4 & 6, [PHIAL_FETCH_OR] = -4 | 6,  [PHIAL_FETCH_XOR] = -4 ^ 6};
    for (unsigned update = 0; update < sizeof results; update++) {
        phial_builder *b = begin_anew(t);
        phial_value old =
            phial_atomic_update(b, (phial_update)update, PHIAL_I8, pointer(t), phial_i32(b, 6),
                                (phial_order)(update % (PHIAL_SEQ_CST + 1)));
        int8_t cell = -4;
        assert_int_equal(run(t, PHIAL_I32, old, &cell), -4);
        assert_int_equal(cell, results[update]);
    }
    for (int expected = 65534; expected <= 65535; expected++) {
        phial_builder *b = begin_anew(t);
        phial_value old = phial_compare_and_swap(b, PHIAL_U16, pointer(t), phial_i32(b, expected),
                                                 phial_i32(b, 3), PHIAL_ACQ_REL);
        uint16_t cell = 65535;
        assert_int_equal(run(t, PHIAL_I32, old, &cell), 65535);
        assert_int_equal(cell, expected == 65535 ? 3 : 65535);
    }
}

static void loads_and_stores_move_their_bytes(void **state)
{
    struct trial *t = *state;
    phial_builder *b = begin_anew(t);
    phial_value half = phial_atomic_load(b, PHIAL_I16, pointer(t), PHIAL_ACQUIRE);
    phial_fence(b, PHIAL_RELEASE);
    phial_atomic_store(b, PHIAL_U32, pointer(t), half, PHIAL_SEQ_CST);
    phial_volatile_store(b, PHIAL_F32, pointer(t), 4, phial_f32(b, 1));
    phial_value plain = phial_load_at(b, PHIAL_I32, pointer(t), 0);
    phial_promise_access(b, PHIAL_PLAIN_MEMORY | PHIAL_IN_BOUNDS);
    phial_value sum = phial_add(b, plain, phial_volatile_load(b, PHIAL_U8, pointer(t), 7));
    int32_t cells[2] = {0xfffe, 0};
    assert_int_equal(run(t, PHIAL_I32, sum, cells), -2 + 0x3f);
    assert_int_equal(cells[1], 0x3f800000);
}

static void a_load_of_a_reference_can_make_a_promise(void **state)
{
    struct trial *t = *state;
    phial_builder *b = begin_anew(t);
    phial_value object = phial_load_at(b, PHIAL_REF, pointer(t), 0);
    phial_promise_access(b, PHIAL_PLAIN_MEMORY);
    assert_int_equal(run(t, PHIAL_I64, object, &(int64_t){41}), 41);
}

static void flags_reach_the_compiler_and_the_printed_module(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    phial_symbol seven = phial_begin_data(b, "seven", PHIAL_READ_ONLY | PHIAL_HIDDEN, 0);
    phial_data_int(b, PHIAL_I64, 7);
    phial_end_data(b);
    phial_symbol get =
        phial_begin_function(b, "get", PHIAL_ALWAYS_INLINE | PHIAL_COLD, PHIAL_I64, NULL, 0);
    phial_return(b, phial_load_at(b, PHIAL_I64, phial_address_of(b, seven), 0));
    phial_end_function(b);
    begin(t, PHIAL_NEVER_INLINE | PHIAL_PLAIN_MEMORY | PHIAL_NO_COLLECTOR);
    phial_value missing = phial_address_of(b, phial_declare(b, "missing", PHIAL_WEAK));
    phial_value got = phial_call(b, PHIAL_I64, phial_address_of(b, get), NULL, 0);
    assert_int_equal(run(t, PHIAL_I64, phial_add(b, missing, got), NULL), 7);

    phial_declare(b, "get", PHIAL_LIBC);
    struct bytes il = {0};
    phial_writer writer = writer_to(&il);
    assert_int_equal(phial_builder_print(t->context, b, &writer), PHIAL_OK);
    assert_non_null(strstr(il.at,
                           "hidden readonly declare $seven\n"
                           "inline cold assume \"libc\" declare $get\n"
                           "noinline assume \"plain-memory\" assume \"no-collector\" declare $f\n"
                           "weak declare $missing\n"));
    free(il.at);
}

static void a_callee_may_be_said_to_return_twice_after_its_call(void **state)
{
    struct trial *t = *state;
    phial_builder *b = begin_anew(t);
    phial_value save = phial_address_of(b, phial_declare(b, "save", 0));
    phial_return(b, phial_call(b, PHIAL_I64, save, PHIAL_VALUES(pointer(t))));
    phial_end_function(b);
    phial_declare(b, "save", PHIAL_RETURNS_TWICE);
    struct bytes text = {0};
    phial_writer writer = writer_to(&text);
    phial_options options = {.target = "arm64", .aggressive = true};
    assert_int_equal(phial_builder_compile(t->context, b, &options, PHIAL_ASSEMBLY, &writer),
                     PHIAL_OK);
    assert_non_null(strstr(text.at, "bl save\n\tbti j"));
    free(text.at);
}

#define REFUSED(call, message)                                                                     \
    (begin_anew(t), (void)(call), assert_string_equal(phial_builder_error(b), message))

static void mistakes_name_their_call(void **state)
{
    struct trial *t = *state;
    phial_builder *b = t->b;
    REFUSED(phial_atomic_load(b, PHIAL_I32, pointer(t), PHIAL_RELEASE),
            "phial_atomic_load() in $f: a load cannot release");
    REFUSED(phial_atomic_store(b, PHIAL_I64, pointer(t), pointer(t), PHIAL_ACQ_REL),
            "phial_atomic_store() in $f: a store cannot acquire");
    REFUSED(phial_atomic_update(b, PHIAL_EXCHANGE, PHIAL_F64, pointer(t), phial_f64(b, 0),
                                PHIAL_RELAXED),
            "phial_atomic_update() in $f: an atomic access must be of an integer");
    REFUSED(
        phial_atomic_update(b, (phial_update)7, PHIAL_I64, pointer(t), pointer(t), PHIAL_RELAXED),
        "phial_atomic_update() in $f: 7 is not an update");
    REFUSED(phial_compare_and_swap(b, PHIAL_I64, pointer(t), phial_i32(b, 0), pointer(t),
                                   PHIAL_RELAXED),
            "phial_compare_and_swap() in $f: the expected value is an I32, but must be an I64");
    REFUSED(phial_fence(b, (phial_order)5), "phial_fence() in $f: 5 is not an order");
    REFUSED(phial_promise_access(b, PHIAL_IN_BOUNDS),
            "phial_promise_access() in $f: only a load, a store or a blit can make a promise");
    REFUSED(phial_promise_access(b, PHIAL_LIBC),
            "phial_promise_access() in $f: an access can promise only PHIAL_PLAIN_MEMORY and "
            "PHIAL_IN_BOUNDS");
    REFUSED(
        (phial_volatile_load(b, PHIAL_I8, pointer(t), 0), phial_promise_access(b, PHIAL_IN_BOUNDS)),
        "phial_promise_access() in $f: a volatile or atomic access cannot make a promise");
    REFUSED(phial_declare(b, "f", PHIAL_READ_ONLY),
            "phial_declare() in $f: $f is a function, and only data can be read-only");
    REFUSED(phial_declare(b, "g", PHIAL_WEAK | PHIAL_ALWAYS_INLINE),
            "phial_declare() in $f: $g is weak, so it cannot be inlined");
    REFUSED(phial_begin_data(b, "d", PHIAL_COLD, 0),
            "phial_begin_data() in $d: $d is data, but has an attribute of a function");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(an_update_returns_the_old_value_as_its_type_says),
        TRIAL(loads_and_stores_move_their_bytes),
        TRIAL(a_load_of_a_reference_can_make_a_promise),
        TRIAL(flags_reach_the_compiler_and_the_printed_module),
        TRIAL(a_callee_may_be_said_to_return_twice_after_its_call),
        TRIAL(mistakes_name_their_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
