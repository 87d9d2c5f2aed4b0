/* The source's types and variables: built, printed and parsed back; and their mistakes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "regalloc/harness.h"
#include "round_trip.h"

#define MEMBERS(...) PHIAL_LIST(phial_debug_member, __VA_ARGS__)

struct scene {
    phial_context *context;
    phial_builder *b;
    phial_debug_type word, node, link;
    phial_value n, list;
};

/* `int f(int n, struct node *list)` is open, and `node` is incomplete. */
static phial_builder *set_scene(struct scene *s)
{
    phial_builder *b = s->b;
    phial_builder_reset(b);
    s->word = phial_debug_scalar(b, PHIAL_DEBUG_SIGNED, "int", 4);
    s->node = phial_debug_incomplete(b, "node");
    s->link = phial_debug_pointer(b, s->node);
    phial_set_file(b, "f.c");
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I32, PHIAL_TYPES(PHIAL_I32, PHIAL_PTR));
    s->n = phial_param(b, 0);
    s->list = phial_param(b, 1);
    return b;
}

static phial_debug_type describe_types(const struct scene *s)
{
    phial_builder *b = s->b;
    phial_debug_type none = {0}, either = phial_debug_incomplete(b, "");
    phial_debug_type sign = phial_debug_enum(b, "sign", 1, MEMBERS({none, "minus", -1}));
    phial_debug_union(b, either, 8,
                      MEMBERS({sign, "sign", 0}, {phial_debug_pointer(b, none), "any\"}", 0}));
    phial_debug_struct(b, s->node, 16, MEMBERS({either, "", 0}, {s->link, "next", 8}));
    return phial_debug_alias(b, "nodes", phial_debug_array(b, s->node, 2));
}

/* The inner scope is left, and resumed in a later block. */
static void build_function(struct scene *s)
{
    phial_builder *b = set_scene(s);
    phial_debug_type nodes = describe_types(s);
    phial_debug_data(b, phial_begin_data(b, "pool", PHIAL_EXPORT, 0), nodes, "pool");
    phial_data_zeros(b, 32);
    phial_end_data(b);
    phial_debug_value(b, s->n, s->word, "n", PHIAL_DEBUG_PARAM);
    phial_debug_value(b, s->list, s->node, "head", PHIAL_DEBUG_AT);
    phial_block loop = phial_new_block(b), end = phial_new_block(b);
    phial_variable i = phial_new_variable(b, PHIAL_I32, NULL);
    uint32_t inner = phial_debug_begin_scope(b);
    phial_debug_variable(b, i, s->word, "i", 0);
    phial_set_line(b, 2, 0);
    phial_set(b, i, s->n);
    phial_jump(b, loop);
    phial_debug_end_scope(b);
    phial_set_line(b, 5, 0);
    phial_enter(b, end);
    phial_return(b, s->n);
    phial_debug_resume_scope(b, inner);
    phial_set_line(b, 3, 0);
    phial_enter(b, loop);
    phial_store_at(b, PHIAL_I32, s->list, 0, phial_get(b, i));
    phial_set(b, i, phial_shr(b, phial_get(b, i), phial_i32(b, 1)));
    phial_branch(b, phial_get(b, i), loop, end);
    phial_end_function(b);
}

static void printed_il_means_the_same(void **state)
{
    struct scene *s = *state;
    build_function(s);
    for (size_t choices = 0; choices < 24; choices++) {
        phial_status status;
        assert_true(round_trips_somehow(s->context, s->b, choices, &status));
        assert_int_equal(status, PHIAL_OK);
    }
    struct bytes text = {0};
    phial_writer writer = writer_to(&text);
    assert_int_equal(phial_builder_print(s->context, s->b, &writer), PHIAL_OK);
    assert_non_null(
        strstr(text.at, "dbgtype :d1 = struct \"node\" 16 { :d3 \"\" 0, :d2 \"next\" 8 }"));
    assert_non_null(strstr(text.at, "\tdbgvar at %.2, :d1 \"head\"\n"));
    assert_non_null(strstr(text.at, "\tdbgscope 1\n\tdbgloc 3, 0\n"));
    assert_non_null(strstr(text.at, "dbgvar $pool, :d7 \"pool\"\n"));
    free(text.at);
}

static void check_error(const struct scene *s, const char *call, const char *cause)
{
    const char *error = phial_builder_error(s->b);
    if (strncmp(error, call, strlen(call)) != 0 || !strstr(error, cause))
        fail_msg("expected %s and '%s', but got '%s'", call, cause, error);
}

#define REFUSED(call, cause, ...)                                                                  \
    (set_scene(s), (void)call(s->b, __VA_ARGS__), check_error(s, #call, cause))

static void mistakes(void **state)
{
    struct scene *s = *state;
    REFUSED(phial_debug_scalar, "not a phial_debug_kind", 9, "x", 4);
    REFUSED(phial_debug_scalar, "cannot have this size", PHIAL_DEBUG_FLOAT, "x", 2);
    REFUSED(phial_debug_scalar, "cannot be empty", PHIAL_DEBUG_BOOL, "", 1);
    REFUSED(phial_debug_alias, "NULL", NULL, s->word);
    REFUSED(phial_debug_array, "zeroed", (phial_debug_type){0}, 1);
    REFUSED(phial_debug_array, "not complete", s->node, 1);
    REFUSED(phial_debug_array, "1 TiB", s->word, UINT64_MAX);
    REFUSED(phial_debug_struct, "not complete", s->node, 8, MEMBERS({s->node, "self", 0}));
    REFUSED(phial_debug_struct, "outside", s->node, 8, MEMBERS({s->word, "x", 5}));
    REFUSED(phial_debug_union, "outside", s->node, 8, MEMBERS({s->word, "x", -1}));
    REFUSED(phial_debug_struct, "already complete", s->word, 0, NULL, 0);
    REFUSED(phial_debug_data, "as data", phial_declare(s->b, "f", 0), s->word, "f");
    REFUSED(phial_debug_value, "larger than", s->n, s->link, "n", 0);
    REFUSED(phial_debug_value, "must be an I64", s->n, s->word, "n", PHIAL_DEBUG_AT);
    REFUSED(phial_debug_value, "a constant", phial_i32(s->b, 1), s->word, "n", 0);
    REFUSED(phial_debug_value, "the flags", s->n, s->word, "n", 4);
    REFUSED(phial_debug_variable, "larger than", phial_new_variable(s->b, PHIAL_I8, NULL), s->word,
            "n", 0);
    REFUSED(phial_debug_resume_scope, "has not been begun", 1);
    phial_debug_end_scope(set_scene(s));
    check_error(s, "phial_debug_end_scope", "no scope to end");
}

static void check_refusal(const struct scene *s, const char *top, const char *line,
                          const char *cause)
{
    char il[512];
    snprintf(il, sizeof il,
             "dbgtype :l = signed \"long\" 8\n%s\nfunction $f(w %%w) {\n@start\n%s\nret\n}\n", top,
             line);
    struct bytes text = {0};
    phial_writer writer = writer_to(&text);
    phial_source source = {"t.ssa", il, strlen(il)};
    phial_status status = phial_compile(s->context, &source, 1, NULL, PHIAL_ASSEMBLY, &writer);
    free(text.at);
    if (status != PHIAL_ERR_INPUT || !strstr(phial_error(s->context), cause))
        fail_msg("expected '%s', but got '%s'", cause, phial_error(s->context));
}

static void mistakes_in_text(void **state)
{
    static const char *const cases[][3] = {
        {"dbgtype :x = long 8", "", "2:14: error: expected a kind of type"},
        {"dbgtype :x = array :y 1", "", "2:20: error: the type :y is used before"},
        {"dbgtype :p = pointer :q dbgtype :q = pointer :p", "", "can only become a structure"},
        {"dbgtype :x = signed \"a\\0\" 4", "", "2:21: error: a name cannot hold a zero byte"},
        {"dbgvar $g, :l \"g\"", "", "2:8: error: the symbol must already be defined"},
        {"", "dbgvar %w, :l \"w\"", "5:8: error: the variable's type has 8 bytes"},
        {"", "dbgvar at %w, :l \"w\"", "5:11: error: the address of a variable must be a long"},
        {"", "dbgvar %x, :l \"x\"", "5:8: error: what holds this variable is never assigned"},
        {"", "dbgvar %w, :m \"w\"", "5:12: error: the type :m is used before"},
        {"", "dbgvar %w, :l", "expected a string"},
        {"", "dbgvar 1, :l \"w\"", "5:8: error: expected a temporary"},
        {"", "call $f(:l \"w\")", "5:9: error:"},
        {"", "dbgscope\ndbgparam %w, :l \"w\"", "cannot be declared in an inner scope"},
        {"", "dbgend", "5:1: error: there is no scope to end"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        check_refusal(*state, cases[i][0], cases[i][1], cases[i][2]);
}

int main(void)
{
    struct scene s = {.context = phial_new(NULL), .b = phial_builder_new(NULL)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(printed_il_means_the_same, &s),
        cmocka_unit_test_prestate(mistakes, &s),
        cmocka_unit_test_prestate(mistakes_in_text, &s),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    phial_builder_free(s.b);
    phial_free(s.context);
    return failures;
}
