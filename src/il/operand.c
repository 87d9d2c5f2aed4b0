#include "il/operand.h"

const char *ph_expect_after_blanks(const struct parser *p, const char *at, char c)
{
    at = skip_blanks(at);
    if (*at != c)
        ph_expected(&p->lexer, at, (char[]){'\'', c, '\'', '\0'});
    return at + 1;
}

static NEVER_INLINE struct operand parse_temporary(struct parser *p, const char *at, unsigned type,
                                                   label_index label)
{
    source_place place = place_of(&p->lexer, at);
    variable_index variable = parse_variable(p, &at);
    return (struct operand){at, read_variable(&p->body, variable, type, label, place)};
}

/* The end of the token at `at`, which skimming has found to mean `symbol`. */
static const char *skip_symbol(const struct parser *p, const char *at, symbol_index symbol)
{
    if (UNLIKELY(at[1] == '"'))
        return end_of(ph_quoted_at(&p->lexer, at + 1)) + 1;
    return at + 1 + name_as_written(&p->body.at.f->module->symbols.at[symbol]).length;
}

static NEVER_INLINE struct operand parse_address(struct parser *p, const char *at, unsigned type)
{
    unsigned access = 0;
    while (*at != '$') {
        struct string word = {at, name_length(at)};
        if (string_equal(word, STRING("extern")))
            access |= SYMBOL_EXTERN;
        else if (string_equal(word, STRING("thread")))
            access |= SYMBOL_THREAD;
        else
            ph_expected(&p->lexer, at, access ? "a global name" : "an operand");
        at = skip_blanks(end_of(word));
    }
    if (char_is(at[-1], CHAR_NAME)) /* then skimming has passed it over */
        ph_expected(&p->lexer, at, "a blank");
    symbol_index symbol = p->next_reference++->symbol;
    const char *end = skip_symbol(p, at, symbol);
    if (UNLIKELY(*end == '@')) {
        symbol = p->next_reference++->symbol;
        end = end_of(ph_name_at(&p->lexer, end));
    }
    return (struct operand){
        end, address_operand(&p->body, symbol, access, type, place_of(&p->lexer, at))};
}

struct operand ph_parse_operand(struct parser *p, const char *at, unsigned type, label_index label)
{
    at = skip_blanks(at + (*at == ' '));
    if (*at == '%')
        return parse_temporary(p, at, type, label);
    if (UNLIKELY(is_vector(type)))
        ph_expected(&p->lexer, at, "a temporary that holds a vector, as 'splat' makes");
    uint64_t bits;
    if (is_digit(*at))
        at = scan_digits(at, &bits);
    else if (*at == '$' || !starts_number(&p->lexer, at))
        return parse_address(p, at, type);
    else
        at = scan_number(&p->lexer, at, &bits);
    return (struct operand){at, constant_operand(&p->body, type, bits)};
}

struct parsed_label ph_parse_label(struct parser *p, const char *at)
{
    at = skip_blanks(at + (*at == ' '));
    if (*at != '@')
        ph_expected(&p->lexer, at, "a label");
    source_place place = place_of(&p->lexer, at);
    label_index label = parse_name(p, &p->labels, &at);
    declare_label(&p->body, label);
    return (struct parsed_label){at, {label, place}};
}

const char *ph_parse_count(const struct parser *p, const char *at, const char *what, uint32_t limit,
                           uint32_t *count)
{
    uint64_t n;
    at = skip_blanks(at);
    const char *end = scan_integer(&p->lexer, at, &n);
    if (n > limit)
        FAIL_AT(&p->lexer, place_of(&p->lexer, at), "%s must be from 0 to the limit of %u", what,
                (unsigned)limit);
    *count = (uint32_t)n;
    return end;
}
