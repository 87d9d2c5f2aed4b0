/* Generated labels, which differ from every name in the input.
 *
 * A label is the format's private prefix, the number of a series, "_", and more: ".L_5_2" is label
 * 2 of the function that is symbol 5. The series is the lowest that no name has, and is not
 * written if it is 0. */
#include "obj/asm/assembly.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The series that a name would belong to; NONE if none, or one above `most`. */
static uint32_t series_of(struct string name, struct string prefix, uint32_t most)
{
    if (!starts_with(name, prefix))
        return NONE;
    uint64_t series = 0;
    uint32_t end = prefix.length;
    for (; end < name.length && is_digit(name.at[end]) && series <= most; end++)
        series = 10 * series + (uint64_t)(name.at[end] - '0');
    bool ends_as_a_series = end < name.length && name.at[end] == '_';
    return ends_as_a_series && series <= most ? (uint32_t)series : NONE;
}

void ph_choose_label_prefix(struct object *object)
{
    struct string prefix = string_of(format_of(object)->private_prefix);
    uint32_t count = object->module->symbols.count;
    uint64_t *taken = NEW_ZEROED(object->arena, uint64_t, bitset_words((size_t)count + 1));
    for (symbol_index symbol = 0; symbol < count; symbol++) {
        uint32_t series = series_of(symbol_name(object, symbol), prefix, count);
        if (series != NONE)
            bitset_add(taken, series);
    }
    uint32_t series = 0;
    while (bitset_has(taken, series))
        series++;
    char *to = (char *)memcpy(object->label_prefix, prefix.at, prefix.length) + prefix.length;
    if (series)
        to = ph_write_unsigned(to, series);
    memcpy(to, "_", 2);
}

char *ph_write_label_prefix(char *to, const struct object *object, symbol_index function)
{
    memcpy(to, object->label_prefix, MAX_LABEL_PREFIX);
    to = ph_write_unsigned(to + strlen(object->label_prefix), function);
    *to++ = '_';
    return to;
}

struct string ph_make_alias(struct object *object, char kind, symbol_index symbol)
{
    char *start = NEW(object->arena, char, MAX_LABEL_PREFIX + 1 + MAX_DECIMAL_LENGTH);
    memcpy(start, object->label_prefix, MAX_LABEL_PREFIX);
    char *to = start + strlen(object->label_prefix);
    *to++ = kind;
    return (struct string){start, (uint32_t)(ph_write_unsigned(to, symbol) - start)};
}
