/* Operands and results: the part of parsing that runs most often, kept where it can be inlined. */
#ifndef PHIAL_IL_OPERAND_H
#define PHIAL_IL_OPERAND_H

#include "il/parser.h"

struct operand {
    const char *end;
    ref value;
};

/* Any operand, after any blanks. `label` is that of the predecessor if a phi reads it, and
 * otherwise 0. */
struct operand ph_parse_operand(struct parser *p, const char *at, unsigned type, label_index label);

struct parsed_label {
    const char *end;
    struct label_use use;
};

struct parsed_label ph_parse_label(struct parser *p, const char *at);

/* An integer from 0 to `limit`. */
const char *ph_parse_count(const struct parser *p, const char *at, const char *what, uint32_t limit,
                           uint32_t *count);

const char *ph_expect_after_blanks(const struct parser *p, const char *at, char c);

/* Interns the name after the sigil at `*at`, and moves past it. */
static ALWAYS_INLINE uint32_t parse_name(struct parser *p, struct names *names, const char **at)
{
    struct string name = {*at + 1, name_length(*at + 1)};
    if (UNLIKELY(!char_is(name.at[0], CHAR_NAME_START)))
        ph_name_at(&p->lexer, *at); /* which fails */
    *at = end_of(name);
    return intern_padded(names, name);
}

static ALWAYS_INLINE variable_index parse_variable(struct parser *p, const char **at)
{
    variable_index variable = parse_name(p, &p->temporaries, at);
    declare_variable(&p->body, variable);
    return variable;
}

/* Settles the usual operand by itself: a temporary with a short name and the right type, assigned
 * in this block or the entry. A word that is in the table is a valid name. */
static ALWAYS_INLINE ref parse_operand(struct parser *p, const char **cursor, unsigned type)
{
    const char *name = *cursor + 2;
    uint64_t word;
    size_t length;
    if (STARTS_WITH(*cursor, " %") && short_word(name, &word, &length)) {
        variable_index variable = *name_slot(&p->temporaries, word, (struct string){0});
        if (LIKELY(is_settled(&p->body, variable, type) && name[length] != '$')) {
            *cursor = name + length;
            return p->body.latest.at[variable];
        }
    }
    struct operand operand = ph_parse_operand(p, *cursor, type, 0);
    *cursor = operand.end;
    return operand.value;
}

static ALWAYS_INLINE const char *expect(const struct parser *p, const char *at, char c)
{
    return LIKELY(*at == c) ? at + 1 : ph_expect_after_blanks(p, at, c);
}

static inline const char *skip_lines(const struct parser *p, const char *at)
{
    while (char_is(*at, CHAR_BLANK | CHAR_LINE_END))
        at = *at == '#' ? ph_skip_comment(&p->lexer, at) : at + 1;
    return at;
}

/* ---- In signature.c ------------------------------------------------------------------------- */

/* A scalar, sub-word, vector or aggregate type. */
const char *ph_parse_passing(struct parser *p, const char *at, struct passing *passing);

/* The function's parameters, from the opening parenthesis. */
const char *ph_parse_parameters(struct parser *p, const char *at);

/* What follows `call`. `result` is NULL if there is none, and otherwise goes to `variable`. */
const char *ph_parse_call(struct parser *p, const char *at, source_place place,
                          variable_index variable, const struct passing *result);

/* The same, for a call that is then ended in some other way. */
const char *ph_parse_callee_and_arguments(struct parser *p, const char *at,
                                          struct call_builder *call);

#endif
