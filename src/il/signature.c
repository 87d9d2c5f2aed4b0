/* Parameter and argument lists. */
#include "il/collectors.h"
#include "il/operand.h"

const char *ph_parse_passing(struct parser *p, const char *at, struct passing *passing)
{
    if (*at == ':') {
        aggregate_index aggregate = *p->next_type++;
        /* Before a string, skimming has looked among the types of the source. */
        if (aggregate == NONE || *skip_blanks(at + 1 + name_length(at + 1)) == '"')
            ph_fail_unknown_type(&p->lexer, at);
        *passing = pass_aggregate(&p->body, aggregate, place_of(&p->lexer, at));
        return at + 1 + p->body.at.f->module->aggregates.at[aggregate].name.length;
    }
    struct string word = {at, char_is(at[1], CHAR_NAME) ? name_length(at) : 1};
    if (!ph_scalar_passing(word, passing))
        ph_expected(&p->lexer, at, "a type");
    return end_of(word);
}

/* Passes what ends an entry, unless that ends the list. */
static ALWAYS_INLINE const char *skip_comma(const struct parser *p, const char *at)
{
    if (STARTS_WITH(at, ", "))
        return at + 2;
    if (LIKELY(*at == ')'))
        return at;
    at = skip_blanks(at);
    if (*at != ',' && *at != ')')
        ph_expected(&p->lexer, at, "',' or ')'");
    return at + (*at == ',');
}

/* Reads up to the value of the list's next entry, and returns its passing; or reads through the
 * closing parenthesis, and returns NULL. */
static ALWAYS_INLINE const struct passing *next_entry(struct parser *p, const char **cursor,
                                                      struct list_builder *list)
{
    const struct lexer *lexer = &p->lexer;
    const char *at = *cursor;
    if (LIKELY(type_of_letter(*at) != TYPE_VOID && at[1] == ' ')) {
        struct passing *passing = add_passing(&p->body, list, place_of(lexer, at));
        *passing = pass_value(type_of_letter(*at));
        *cursor = at + 1;
        return passing;
    }
    for (; *at != ')' && STARTS_WITH(at = skip_blanks(at), "..."); at = skip_comma(p, at + 3))
        add_ellipsis(&p->body, list, place_of(lexer, at));
    if (*at == ')') {
        *cursor = at + 1;
        return NULL;
    }

    struct passing *passing = add_passing(&p->body, list, place_of(lexer, at));
    if (STARTS_WITH(at, "env") && !char_is(at[3], CHAR_NAME)) {
        *passing = pass_env(&p->body, list, place_of(lexer, at));
        *cursor = at + 3;
    } else {
        *cursor = ph_parse_passing(p, at, passing);
        if (UNLIKELY(is_vector(passing->type)))
            p->body.at.f->has_vectors = true;
    }
    return passing;
}

const char *ph_parse_parameters(struct parser *p, const char *at)
{
    const struct lexer *lexer = &p->lexer;
    struct body *body = &p->body;
    struct list_builder list = begin_list(body);
    at = expect(p, at, '(');
    for (const struct passing *passing; (passing = next_entry(p, &at, &list));
         at = skip_comma(p, at)) {
        bool is_reference = passing->kind == PASS_VALUE && is_reference_type(at - 1);
        at = skip_blanks(at);
        if (*at != '%')
            ph_expected(lexer, at, "a temporary");
        source_place place = place_of(lexer, at);
        uint32_t number = last_parameter(body, &list, place);
        variable_index variable = parse_variable(p, &at);
        assign_variable(body, variable, OP_PARAM, passing->type, place)->args[0] = number;
        if (is_reference)
            note_reference(body, variable);
    }
    struct passing result = p->text->result;
    if (result.kind == PASS_AGGREGATE)
        result = pass_aggregate(body, result.aggregate, lexer->place);
    else if (UNLIKELY(is_vector(result.type)))
        body->at.f->has_vectors = true;
    end_list(body, &list, result.type == TYPE_VOID ? NULL : &result);
    if (UNLIKELY(p->text->results.count))
        ph_add_results(body, p->text->results, lexer->place);
    return at;
}

static ALWAYS_INLINE const char *parse_callee_and_arguments(struct parser *p, const char *at,
                                                            struct call_builder *call)
{
    struct operand callee = ph_parse_operand(p, at, TYPE_L, 0);
    *call = begin_call(&p->body, callee.value);
    at = expect(p, callee.end, '(');
    for (const struct passing *passing; (passing = next_entry(p, &at, &call->list));
         at = skip_comma(p, at))
        add_argument(&p->body, parse_operand(p, &at, passing->type));
    return at;
}

const char *ph_parse_callee_and_arguments(struct parser *p, const char *at,
                                          struct call_builder *call)
{
    return parse_callee_and_arguments(p, at, call);
}

const char *ph_parse_call(struct parser *p, const char *at, source_place place,
                          variable_index variable, const struct passing *result)
{
    struct call_builder call;
    at = parse_callee_and_arguments(p, at, &call);
    end_call(&p->body, &call, result, variable, place);
    return at;
}
