/* Each mistake is reported in the end, by the name of the call that made it. */
#include <stdio.h>
#include <string.h>

#include <phial/build.h>

#include "regalloc/harness.h"

/* `int f(int i, long l, double d)` is open, and its entry is the current block. */
struct scene {
    phial_context *context;
    phial_builder *b;
    phial_value i, l, d;
    phial_block entry, one, two;
};

static phial_builder *set_scene(struct scene *s)
{
    phial_builder *b = s->b;
    phial_builder_reset(b);
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I32,
                         PHIAL_TYPES(PHIAL_I32, PHIAL_I64, PHIAL_F64));
    s->i = phial_param(b, 0);
    s->l = phial_param(b, 1);
    s->d = phial_param(b, 2);
    s->entry = phial_current_block(b);
    s->one = phial_new_block(b);
    s->two = phial_new_block(b);
    return b;
}

/* Finishes the function, unless the mistake has, and checks the whole message. */
static void check_error(struct scene *s, const char *message)
{
    if (phial_current_block(s->b).id)
        phial_return(s->b, s->i);
    phial_end_function(s->b);
    phial_code *code;
    assert_int_equal(phial_builder_load(s->context, s->b, NULL, NULL, &code), PHIAL_ERR_INPUT);
    assert_null(code);
    char expected[256];
    snprintf(expected, sizeof expected, "phial: error: %s\n", message);
    assert_string_equal(phial_error(s->context), expected);
}

#define REFUSED(calls, message) (set_scene(s), (void)(calls), check_error(s, message))

static void wrong_types(void **state)
{
    struct scene *s = *state;
    phial_builder *b = s->b;
    REFUSED((phial_add(b, s->i, s->l), phial_xor(b, s->d, s->d)),
            "phial_add() in $f: the second operand is an I64, but must be an I32");
    REFUSED(phial_xor(b, s->d, s->d),
            "phial_xor() in $f: the operand is an F64, but must be an integer");
    REFUSED(phial_shl(b, s->i, s->d), "phial_shl() in $f: the count is an F64, but must be an I32");
    REFUSED(phial_compare(b, PHIAL_ULT, s->d, s->d),
            "phial_compare() in $f: the condition does not apply to an F64");
    REFUSED(phial_load_at(b, PHIAL_I8, s->i, 0),
            "phial_load_at() in $f: the address is an I32, but must be an I64");
    REFUSED(phial_load_at(b, PHIAL_VOID, s->l, 0),
            "phial_load_at() in $f: PHIAL_VOID cannot stand here");
    REFUSED(phial_return(b, s->l),
            "phial_return() in $f: the result is an I64, but must be an I32");
    REFUSED(phial_return_void(b), "phial_return_void() in $f: the function has a result");
    REFUSED(phial_call_typed(b, PHIAL_VOID, s->l, PHIAL_ARGS({PHIAL_U8, s->i}, {PHIAL_F32, s->d})),
            "phial_call_typed() in $f: args[1] is an F64, but must be an F32");
    REFUSED(
        (phial_set_file(b, "a.c"), phial_set_line(b, 7, 0), phial_branch(b, s->d, s->one, s->two)),
        "phial_branch() in $f, at a.c:7: the condition is an F64, but must be an integer");
}

static void wrong_handles(void **state)
{
    struct scene *s = *state;
    phial_builder *b = set_scene(s), *other = phial_builder_new(NULL);
    struct scene old = *s;
    phial_type old_type = phial_opaque_type(b, 8, 8);
    phial_variable old_variable = phial_new_variable(b, PHIAL_I32, NULL);
    REFUSED(phial_neg(b, old.i), "phial_neg() in $f: a value belongs to another function");
    REFUSED(phial_jump(b, old.one), "phial_jump() in $f: a block belongs to another function");
    REFUSED((phial_new_variable(b, PHIAL_I32, NULL), phial_get(b, old_variable)),
            "phial_get() in $f: a variable belongs to another function");
    REFUSED(phial_neg(b, phial_call(b, PHIAL_VOID, s->l, NULL, 0)),
            "phial_neg() in $f: a value is zeroed, and stands for none");
    REFUSED((phial_opaque_type(b, 8, 8), phial_size_of(b, old_type)),
            "phial_size_of() in $f: a type belongs to another builder, or is from before a reset");
    REFUSED(
        phial_address_of(b, phial_declare(other, "f", 0)),
        "phial_address_of() in $f: a symbol belongs to another builder, or is from before a reset");
    phial_builder_free(other);
}

static void wrong_flow(void **state)
{
    struct scene *s = *state;
    phial_builder *b = s->b;
    REFUSED((phial_trap(b), phial_neg(b, s->i)),
            "phial_neg() in $f: there is no current block: the last one has ended, and none has "
            "been entered");
    REFUSED(phial_jump(b, s->two),
            "phial_end_function() in $f: block 2 was given to phial_jump(), but never entered");
    REFUSED(phial_enter(b, s->two), "phial_end_function() in $f: block 0 has no terminator");
    REFUSED((phial_trap(b), phial_enter(b, s->entry)),
            "phial_enter() in $f: block 0 has a terminator already");
    REFUSED(phial_jump(b, s->entry), "phial_jump() in $f: nothing may jump to the entry block");
    REFUSED((phial_jump(b, s->one), phial_enter(b, s->one), phial_phi(b, PHIAL_I32)),
            "phial_end_function() in $f: phial_phi_input() was never given a phi's input from "
            "block 0");
}

/* Returns a value of block 1, in block 2, which the entry may also jump to. */
static phial_value bypassed(struct scene *s, phial_block taken)
{
    phial_branch(s->b, s->i, taken, s->two);
    phial_enter(s->b, s->one);
    phial_value value = phial_neg(s->b, s->i);
    phial_jump(s->b, s->two);
    phial_enter(s->b, s->two);
    return value;
}

static void values_that_do_not_dominate(void **state)
{
    struct scene *s = *state;
    phial_builder *b = s->b;
    REFUSED(phial_mul(b, s->i, bypassed(s, s->one)),
            "phial_mul() in $f: block 2 uses a value from block 1, which does not dominate it");
    REFUSED(phial_neg(b, bypassed(s, s->two)),
            "phial_neg() in $f: block 2 uses a value from a block that nothing reaches");
    set_scene(s);
    phial_value value = bypassed(s, s->one), phi = phial_phi(b, PHIAL_I32);
    phial_phi_input(b, phi, s->one, value);
    phial_phi_input(b, phi, s->entry, value);
    check_error(s, "phial_phi_input() in $f: block 0 uses a value from block 1, which does not "
                   "dominate it");
}

static void wrong_definitions(void **state)
{
    struct scene *s = *state;
    phial_builder *b = s->b;
    REFUSED(phial_declare(b, NULL, 0), "phial_declare() in $f: the name is NULL");
    REFUSED(phial_declare(b, "a\n", 0),
            "phial_declare() in $f: a name cannot hold a control character");
    REFUSED(phial_declare(b, "g", 1u << 31),
            "phial_declare() in $f: the flags 0x80000000 mean nothing here");
    REFUSED(phial_declare(b, "f", PHIAL_THREAD),
            "phial_declare() in $f: $f was first mentioned without PHIAL_THREAD");
    REFUSED(phial_begin_data(b, "f", 0, 0), "phial_begin_data() in $f: $f is defined twice");
    REFUSED(phial_begin_data(b, "d", 0, 0), "phial_end_data() was not called for $d");
    REFUSED((phial_begin_data(b, "d", PHIAL_COMMON, 0), phial_data_int(b, PHIAL_I8, 1)),
            "phial_data_int() in $f: $d is common, so it can hold only zeros");
    REFUSED(phial_begin_function(b, "g", 0, PHIAL_VOID, NULL, 0),
            "phial_begin_function() in $f: that function is still open");
    REFUSED((phial_trap(b), phial_end_function(b), phial_i32(b, 1)),
            "phial_i32(): no function is open");
    REFUSED(phial_param(b, 3), "phial_param() in $f: the function has no parameter 3");
    REFUSED(phial_slot(b, 8, 3), "phial_slot() in $f: the alignment 3 is not a power of two");
    REFUSED(phial_array_type(b, PHIAL_I64, UINT64_MAX),
            "phial_array_type() in $f: the type is larger than the limit of 1 TiB");
    REFUSED(phial_call(b, PHIAL_VOID, s->l, NULL, 2), "phial_call() in $f: an array of 2 is NULL");
}

static void *reset_builder(void *b, const char *name)
{
    (void)name;
    phial_builder_reset(b);
    phial_declare(b, "this takes the place of the old names", 0);
    return b;
}

static void a_resolver_may_not_reset_the_builder(void **state)
{
    struct scene *s = *state;
    phial_builder *b = set_scene(s);
    phial_return(b,
                 phial_call(b, PHIAL_I32, phial_address_of(b, phial_declare(b, "g", 0)), NULL, 0));
    phial_end_function(b);
    phial_code *code;
    assert_int_equal(
        phial_builder_load(s->context, b, NULL, &(phial_resolver){reset_builder, b}, &code),
        PHIAL_ERR_INPUT);
    assert_non_null(strstr(phial_error(s->context), "the resolver has reset the builder"));
}

static int open_scene(void **state)
{
    struct scene *s = *state = test_calloc(1, sizeof *s);
    s->context = phial_new(NULL);
    s->b = phial_builder_new(NULL);
    return 0;
}

static int close_scene(void **state)
{
    struct scene *s = *state;
    phial_builder_free(s->b);
    phial_free(s->context);
    test_free(s);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_types),       cmocka_unit_test(wrong_handles),
        cmocka_unit_test(wrong_flow),        cmocka_unit_test(values_that_do_not_dominate),
        cmocka_unit_test(wrong_definitions), cmocka_unit_test(a_resolver_may_not_reset_the_builder),
    };
    return cmocka_run_group_tests(tests, open_scene, close_scene);
}
