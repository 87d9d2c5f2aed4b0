/* Types: their letters, their names and their definitions. */
#include "il/print.h"
#include "il/reader.h"
#include "il/vectors.h"
#include "ir/front/aggregate.h"
#include "ir/front/signature.h"

static const char scalar_letters[] = {[SCALAR_B] = 'b', [SCALAR_H] = 'h', [SCALAR_W] = 'w',
                                      [SCALAR_L] = 'l', [SCALAR_S] = 's', [SCALAR_D] = 'd'};

char ph_scalar_letter(enum scalar scalar)
{
    return scalar_letters[scalar];
}

bool ph_scalar_passing(struct string word, struct passing *passing)
{
    if (word.length == 1) {
        *passing = pass_value(word.at[0] == 'r' ? TYPE_L : type_of_letter(word.at[0]));
        return passing->type != TYPE_VOID;
    }
    if (word.length != 2 || (word.at[0] != 's' && word.at[0] != 'u') ||
        (word.at[1] != 'b' && word.at[1] != 'h')) {
        *passing = pass_value(ph_vector_type_named(word));
        return passing->type != TYPE_VOID;
    }
    enum access access = word.at[1] == 'b' ? ACCESS_UB : ACCESS_UH;
    *passing = pass_narrow(word.at[0] == 's' ? as_signed(access) : access);
    return true;
}

enum scalar ph_scalar_at(const struct reader *reader)
{
    const char *letter =
        memchr(scalar_letters, peek(&reader->lexer, reader->at), sizeof scalar_letters);
    if (!letter || char_is(peek(&reader->lexer, reader->at + 1), CHAR_NAME))
        return NUM_SCALARS;
    return (enum scalar)(letter - scalar_letters);
}

aggregate_index ph_find_type(const struct reader *reader, struct string name)
{
    return reader->types.entries.at[ph_find_name(&reader->types, name)].value - 1;
}

_Noreturn void ph_fail_unknown_type(const struct lexer *lexer, const char *at)
{
    struct string name = ph_name_at(lexer, at);
    FAIL_AT(lexer, place_of(lexer, at), "the type :%.*s is used before it is defined",
            NAME_ARGS(name));
}

aggregate_index ph_read_type_name(struct reader *reader)
{
    struct string name = ph_name_at(&reader->lexer, reader->at);
    aggregate_index aggregate = ph_find_type(reader, name);
    if (aggregate == NONE)
        ph_fail_unknown_type(&reader->lexer, reader->at);
    reader->at = end_of(name);
    return aggregate;
}

/* Reads a member's type. */
static struct aggregate read_member(struct reader *reader)
{
    if (ph_next_token(reader) == ':') {
        aggregate_index aggregate = ph_read_type_name(reader);
        return reader->module->aggregates.at[aggregate];
    }
    enum scalar scalar = ph_scalar_at(reader);
    if (scalar != NUM_SCALARS) {
        reader->at++;
        return ph_scalar_member(scalar);
    }
    struct string word = ph_word_at(&reader->lexer, reader->at);
    enum type vector = ph_vector_type_named(word);
    if (vector == TYPE_VOID)
        ph_expected(&reader->lexer, reader->at, "a member's type");
    reader->at = end_of(word);
    return ph_scalar_member(scalar_of_vector(vector));
}

/* Reads a structure's members, or one arm of a union, through the closing brace. */
static void read_members(struct reader *reader, struct aggregate_builder *layout)
{
    while (ph_next_token(reader) != '}') {
        source_place place = place_of(&reader->lexer, reader->at);
        struct aggregate member = read_member(reader);
        uint64_t count = 1;
        if (starts_integer(ph_next_token(reader)))
            count = ph_read_count(reader, "the count", MAX_OBJECT_SIZE);
        if (!ph_add_member(layout, &member, count))
            FAIL_AT(&reader->lexer, place, "the type :%.*s is larger than the limit of 1 TiB",
                    NAME_ARGS(layout->type.name));
        if (ph_next_token(reader) == ',')
            reader->at++;
        else if (ph_next_token(reader) != '}')
            ph_expected(&reader->lexer, reader->at, "',' or '}'");
    }
    reader->at++;
    ph_end_members(layout);
}

static aggregate_index read_opaque(struct reader *reader, struct string name, uint32_t align)
{
    if (align == 0)
        FAIL_AT(&reader->lexer, place_of(&reader->lexer, reader->at),
                "the opaque type :%.*s needs an alignment", NAME_ARGS(name));
    uint64_t size = ph_read_count(reader, "the size", MAX_OBJECT_SIZE);
    ph_expect_char(reader, '}');
    return ph_add_opaque(reader->module, name, align, size);
}

static aggregate_index read_layout(struct reader *reader, struct string name, uint32_t align)
{
    bool is_union = ph_next_token(reader) == '{';
    struct aggregate_builder layout = ph_begin_aggregate(name, align, is_union);
    if (is_union) {
        while (ph_next_token(reader) == '{') {
            reader->at++;
            read_members(reader, &layout);
        }
        ph_expect_char(reader, '}');
    } else {
        read_members(reader, &layout);
    }
    return ph_end_aggregate(&layout, reader->module);
}

void ph_read_type(struct reader *reader)
{
    if (ph_next_token(reader) != ':')
        ph_expected(&reader->lexer, reader->at, "a type's name");
    struct string name = ph_name_at(&reader->lexer, reader->at);
    reader->at = end_of(name);
    ph_expect_char(reader, '=');
    uint32_t align = ph_read_alignment(reader);
    ph_expect_char(reader, '{');
    aggregate_index aggregate = starts_integer(ph_next_token(reader))
                                    ? read_opaque(reader, name, align)
                                    : read_layout(reader, name, align);
    uint32_t number = ph_intern(&reader->types, name);
    reader->types.entries.at[number].value = aggregate + 1;
}
