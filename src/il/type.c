/* Types. An aggregate keeps a summary of its members and not the members, so nesting is free. */
#include "il/reader.h"

/* The members' letters, by `enum scalar`. */
static const char scalar_letters[NUM_SCALARS] = {'b', 'h', 'w', 'l', 's', 'd'};
static const uint8_t scalar_sizes[NUM_SCALARS] = {1, 2, 4, 8, 4, 8};

enum { SUMMARISED_BYTES = 32 };

bool ph_scalar_passing(struct string word, struct passing *passing)
{
    if (word.length == 1) {
        *passing = (struct passing){.kind = PASS_VALUE, .type = type_of_letter(word.at[0])};
        return passing->type != TYPE_VOID;
    }
    if (word.length != 2 || (word.at[0] != 's' && word.at[0] != 'u') ||
        (word.at[1] != 'b' && word.at[1] != 'h'))
        return false;
    *passing = (struct passing){.kind = PASS_NARROW, .type = TYPE_W};
    passing->access = (word.at[1] == 'b' ? ACCESS_SB : ACCESS_SH) + (word.at[0] == 'u');
    return true;
}

enum scalar ph_scalar_at(const struct reader *reader)
{
    const char *letter = memchr(scalar_letters, peek(&reader->lexer, reader->at), NUM_SCALARS);
    if (!letter || char_is(peek(&reader->lexer, reader->at + 1), CHAR_NAME))
        return NUM_SCALARS;
    return (enum scalar)(letter - scalar_letters);
}

unsigned ph_scalar_size(enum scalar scalar)
{
    return scalar_sizes[scalar];
}

uint32_t ph_find_type(const struct reader *reader, struct string name)
{
    return reader->types.entries.at[ph_find_name(&reader->types, name)].value - 1;
}

_Noreturn void ph_fail_unknown_type(const struct lexer *lexer, const char *at)
{
    struct string name = ph_name_at(lexer, at);
    FAIL_AT(lexer, place_of(lexer, at), "the type :%.*s is used before it is defined",
            NAME_ARGS(name));
}

uint32_t ph_read_type_name(struct reader *reader)
{
    struct string name = ph_name_at(&reader->lexer, reader->at);
    uint32_t aggregate = ph_find_type(reader, name);
    if (aggregate == NONE)
        ph_fail_unknown_type(&reader->lexer, reader->at);
    reader->at = end_of(name);
    return aggregate;
}

/* Reads a member's type. A scalar is given as the aggregate that holds just it. */
static struct aggregate read_member(struct reader *reader)
{
    if (ph_next_token(reader) == ':') {
        uint32_t aggregate = ph_read_type_name(reader);
        return reader->module->aggregates.at[aggregate];
    }
    enum scalar scalar = ph_scalar_at(reader);
    if (scalar == NUM_SCALARS)
        ph_expected(&reader->lexer, reader->at, "a member's type");
    reader->at++;
    struct aggregate member = {.size = scalar_sizes[scalar], .align = scalar_sizes[scalar]};
    member.starts[scalar] = member.num_scalars = 1;
    member.last_scalar = (uint8_t)scalar;
    return member;
}

/* Notes what kinds of member a type gets with `count` of `member`. */
static void inherit_kinds(struct aggregate *type, const struct aggregate *member, uint64_t count)
{
    type->has_empty_array |= member->has_empty_array || count == 0;
    if (count == 0)
        return;
    type->opaque |= member->opaque;
    type->has_union |= member->has_union && member->size;
    type->has_flexible_array |= member->has_flexible_array;
}

/* Reads a structure's members, or one arm of a union, through the closing brace. */
static void read_members(struct reader *reader, struct aggregate *type)
{
    uint64_t offset = 0, align = 1, count = 1;
    while (ph_next_token(reader) != '}') {
        uint32_t place = place_of(&reader->lexer, reader->at);
        struct aggregate member = read_member(reader);
        count = 1;
        if (starts_integer(ph_next_token(reader)))
            count = ph_read_count(reader, "the count", MAX_OBJECT_SIZE);
        type->has_padding |= offset % member.align != 0 || (member.has_padding && count);
        offset = align_up(offset, member.align);
        if (member.size && count > (MAX_OBJECT_SIZE - offset) / member.size)
            FAIL_AT(&reader->lexer, place, "the type :%.*s is larger than the limit of 1 TiB",
                    NAME_ARGS(type->name));

        uint64_t end = offset + count * member.size;
        for (uint64_t at = offset; at < MIN(end, SUMMARISED_BYTES); at += member.size)
            for (unsigned s = 0; s < NUM_SCALARS; s++)
                type->starts[s] |= member.starts[s] << at;
        if (member.num_scalars && count) {
            type->num_scalars =
                (uint8_t)MIN(type->num_scalars + member.num_scalars * count, MANY_SCALARS);
            type->last_scalar = member.last_scalar;
            type->last_start = end - member.size + member.last_start;
        }
        inherit_kinds(type, &member, count);
        align = MAX(align, member.align);
        offset = end;
        if (ph_next_token(reader) == ',')
            reader->at++;
        else if (ph_next_token(reader) != '}')
            ph_expected(&reader->lexer, reader->at, "',' or '}'");
    }
    reader->at++;
    type->has_padding |= offset % align != 0;
    type->has_flexible_array |= count == 0 && offset != 0;
    type->align = MAX(type->align, (uint32_t)align);
    type->size = MAX(type->size, offset);
}

void ph_read_type(struct reader *reader)
{
    if (ph_next_token(reader) != ':')
        ph_expected(&reader->lexer, reader->at, "a type's name");
    struct aggregate type = {.name = ph_name_at(&reader->lexer, reader->at)};
    reader->at = end_of(type.name);
    ph_expect_char(reader, '=');
    uint32_t align = ph_read_alignment(reader);
    type.align = MAX(align, 1);
    ph_expect_char(reader, '{');

    char c = ph_next_token(reader);
    if (starts_integer(c)) {
        if (align == 0)
            FAIL_AT(&reader->lexer, place_of(&reader->lexer, reader->at),
                    "the opaque type :%.*s needs an alignment", NAME_ARGS(type.name));
        type.opaque = true;
        type.size = ph_read_count(reader, "the size", MAX_OBJECT_SIZE);
        ph_expect_char(reader, '}');
    } else {
        if (c == '{') {
            type.has_union = true;
            while (ph_next_token(reader) == '{') {
                reader->at++;
                read_members(reader, &type);
            }
            ph_expect_char(reader, '}');
        } else {
            read_members(reader, &type);
        }
        type.has_padding |= type.size % type.align != 0;
        type.size = align_up(type.size, type.align);
    }
    VEC_PUSH(reader->arena, reader->module->aggregates, type);
    uint32_t number = ph_intern(&reader->types, type.name);
    reader->types.entries.at[number].value = reader->module->aggregates.count;
}
