#include "il/debug.h"

#include "il/operand.h"
#include "ir/front/declare.h"

/* ---- The top level -------------------------------------------------------------------------- */

static source_place next_place(struct reader *reader)
{
    ph_next_token(reader);
    return place_of(&reader->lexer, reader->at);
}

static void refuse_if(const struct reader *reader, source_place place, const char *problem)
{
    if (problem)
        FAIL_AT(&reader->lexer, place, "%s", problem);
}

static struct string read_type_name(struct reader *reader)
{
    if (ph_next_token(reader) != ':')
        ph_expected(&reader->lexer, reader->at, "a type's name");
    struct string name = ph_name_at(&reader->lexer, reader->at);
    reader->at = end_of(name);
    return name;
}

static debug_type_index define_type(struct reader *reader, struct string name,
                                    struct debug_type type, source_place place)
{
    debug_type_index index = find_debug_type(reader, name);
    if (index != NONE && debug_type_at(reader->module, index)->kind != DEBUG_INCOMPLETE)
        index = NONE;
    refuse_if(reader, place, ph_add_debug_type(reader->module, type, &index));
    if (!reader->debug_types.entries.count)
        ph_names_init(&reader->debug_types, reader->lexer.scratch, 0);
    uint32_t number = ph_intern(&reader->debug_types, name);
    reader->debug_types.entries.at[number].value = index + 1;
    return index;
}

static debug_type_index read_known_type(struct reader *reader)
{
    ph_next_token(reader);
    const char *start = reader->at;
    debug_type_index type = find_debug_type(reader, read_type_name(reader));
    if (type == NONE)
        ph_fail_unknown_type(&reader->lexer, start);
    return type;
}

/* A name that is new is that of a structure, which may be defined later or never. */
static debug_type_index read_pointer_target(struct reader *reader)
{
    if (ph_next_token(reader) != ':')
        return NONE;
    source_place place = next_place(reader);
    struct string name = read_type_name(reader);
    debug_type_index type = find_debug_type(reader, name);
    if (type != NONE)
        return type;
    return define_type(reader, name, (struct debug_type){DEBUG_INCOMPLETE, name, .target = NONE},
                       place);
}

static struct debug_member read_member(struct reader *reader, enum debug_kind kind)
{
    struct debug_member member = {.type = kind == DEBUG_ENUM ? NONE : read_known_type(reader)};
    member.name = ph_read_text(reader, "a name");
    ph_next_token(reader);
    uint64_t value;
    reader->at = scan_integer(&reader->lexer, reader->at, &value);
    member.value = (int64_t)value;
    return member;
}

static void read_members(struct reader *reader, struct debug_type *type)
{
    VEC(struct debug_member) members = {0};
    ph_expect_char(reader, '{');
    while (ph_next_token(reader) != '}') {
        struct debug_member member = read_member(reader, type->kind);
        VEC_PUSH(reader->arena, members, member);
        if (ph_next_token(reader) == ',')
            reader->at++;
        else if (ph_next_token(reader) != '}')
            ph_expected(&reader->lexer, reader->at, "',' or '}'");
    }
    reader->at++;
    type->members = members.at;
    type->num_members = members.count;
}

static enum debug_kind read_kind(struct reader *reader)
{
    for (enum debug_kind kind = 0; kind < NUM_DEBUG_KINDS; kind++)
        if (ph_accept_word(reader, string_of(ph_debug_kind_names[kind])))
            return kind;
    ph_expected(&reader->lexer, reader->at, "a kind of type, such as 'signed' or 'struct'");
}

static void read_type(struct reader *reader)
{
    source_place place = next_place(reader);
    struct string name = read_type_name(reader);
    ph_expect_char(reader, '=');
    struct debug_type type = {.kind = read_kind(reader), .target = NONE};
    if (type.kind == DEBUG_POINTER) {
        type.target = read_pointer_target(reader);
    } else if (type.kind == DEBUG_ARRAY) {
        type.target = read_known_type(reader);
        type.count = ph_read_count(reader, "the count", MAX_OBJECT_SIZE);
    } else {
        type.name = ph_read_text(reader, "a name");
        if (type.kind == DEBUG_ALIAS)
            type.target = read_known_type(reader);
        else if (type.kind != DEBUG_INCOMPLETE)
            type.size = ph_read_count(reader, "the size", MAX_OBJECT_SIZE);
    }
    if (has_members(type.kind))
        read_members(reader, &type);
    define_type(reader, name, type, place);
}

static void read_data_variable(struct reader *reader)
{
    source_place place = next_place(reader);
    struct debug_data data = {.symbol = ph_read_symbol(reader)};
    ph_expect_char(reader, ',');
    data.type = read_known_type(reader);
    data.name = ph_read_text(reader, "a name");
    refuse_if(reader, place, ph_add_debug_data(reader->module, data));
}

bool ph_read_debug_definition(struct reader *reader)
{
    if (ph_accept_word(reader, STRING("dbgtype")))
        read_type(reader);
    else if (ph_accept_word(reader, STRING("dbgvar")))
        read_data_variable(reader);
    else
        return false;
    return true;
}

/* ---- In a function -------------------------------------------------------------------------- */

/* Skimming has looked the type up, and passed over the name. */
static const char *parse_type_and_name(struct parser *p, const char *at,
                                       struct declaration *declaration)
{
    const struct lexer *lexer = &p->lexer;
    if (*at != ':')
        ph_expected(lexer, at, "a type's name");
    const char *quote = skip_blanks(end_of(ph_name_at(lexer, at)));
    struct string raw = ph_quoted_at(lexer, quote);
    declaration->type = *p->next_type++;
    if (declaration->type == NONE)
        ph_fail_unknown_type(lexer, at);
    declaration->name = ph_decode_string(lexer->scratch, raw);
    if (memchr(declaration->name.at, '\0', declaration->name.length))
        FAIL_AT(lexer, place_of(lexer, quote), "a name cannot hold a zero byte");
    return end_of(raw) + 1;
}

/* The temporary is looked up last, since numbering it now would change the order of the others. */
static const char *parse_variable_line(struct parser *p, const char *at,
                                       const struct extension *row, struct line line)
{
    (void)line;
    struct declaration declaration = {.is_parameter = row->detail};
    at = skip_blanks(at);
    declaration.is_indirect = string_equal(ph_word_at(&p->lexer, at), STRING("at"));
    at = skip_blanks(at + (declaration.is_indirect ? 2 : 0));
    if (*at != '%')
        ph_expected(&p->lexer, at, "a temporary");
    declaration.place = place_of(&p->lexer, at);
    at = expect(p, end_of(ph_name_at(&p->lexer, at)), ',');
    at = parse_type_and_name(p, skip_blanks(at), &declaration);
    ph_declare(&p->body, declaration);
    return at;
}

void ph_find_holders(struct parser *p)
{
    const struct lexer *lexer = &p->lexer;
    for (uint32_t i = 0; i < p->body.declarer->declarations.count; i++) {
        struct declaration *declaration = &p->body.declarer->declarations.at[i];
        const char *sigil = lexer->start + (declaration->place - lexer->place);
        declaration->holder = ph_find_name(&p->temporaries, ph_name_at(lexer, sigil));
    }
}

static const char *parse_scope_line(struct parser *p, const char *at, const struct extension *row,
                                    struct line line)
{
    lexical_index scope;
    if (!row->detail) {
        ph_close_scope(&p->body, line.place);
    } else if (is_digit(*skip_blanks(at))) {
        at = ph_parse_count(p, at, "a scope's number", INT32_MAX, &scope);
        ph_resume_scope(&p->body, scope, line.place);
    } else {
        ph_open_scope(&p->body, line.place);
    }
    return at;
}

const struct extension ph_debug_extensions[] = {
    {.word = "dbgvar", .parse = parse_variable_line, .results = 1 << TYPE_VOID},
    {.word = "dbgparam", .parse = parse_variable_line, .detail = true, .results = 1 << TYPE_VOID},
    {.word = "dbgscope", .parse = parse_scope_line, .detail = true, .results = 1 << TYPE_VOID},
    {.word = "dbgend", .parse = parse_scope_line, .results = 1 << TYPE_VOID},
    {0},
};
