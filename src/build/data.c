/* Data definitions. */
#include <stdio.h>

#include "build/builder.h"
#include "ir/floats.h"

static struct definition *open_datum(phial_builder *b)
{
    if (b->datum == NONE)
        MISUSE(b, "no data is open");
    return &b->module.definitions.at[b->datum];
}

/* Checks that the open datum can take `size` more bytes. */
static void require_room(phial_builder *b, uint64_t size, bool are_zeros)
{
    const struct definition *definition = open_datum(b);
    struct string name = b->module.symbols.at[definition->symbol].name;
    if (!are_zeros && holds_only_zeros(definition))
        MISUSE(b, "$%.*s is common, so it can hold only zeros", NAME_ARGS(name));
    if (size > MAX_OBJECT_SIZE - b->data.size)
        MISUSE(b, "$%.*s is larger than the limit of 1 TiB", NAME_ARGS(name));
}

/* Checks an item's type, and returns its size. */
static unsigned begin_item(phial_builder *b, phial_type type, bool wants_float)
{
    const struct scalar_type *scalar = ph_scalar_type(b, type);
    if (is_float(scalar->type) != wants_float)
        MISUSE(b, "the type is PHIAL_%s, but must be %s", scalar->name,
               wants_float ? "a float" : "an integer");
    require_room(b, access_size(scalar->access), false);
    return access_size(scalar->access);
}

phial_symbol phial_begin_data(phial_builder *b, const char *name, unsigned flags, uint32_t align)
{
    ENTER_FOR(b, phial_symbol);
    if (b->datum != NONE)
        MISUSE(b, "$%.*s is still open",
               NAME_ARGS(b->module.symbols.at[open_datum(b)->symbol].name));
    ph_check_alignment(b, align, MAX_ALIGNMENT);
    b->datum = ph_begin_definition(b, name, flags, false);
    b->datum_align = align;
    return symbol_handle(b, open_datum(b)->symbol);
}

void phial_data_int(phial_builder *b, phial_type type, int64_t value)
{
    ENTER(b);
    add_number(&b->data, begin_item(b, type, false), (uint64_t)value);
}

void phial_data_float(phial_builder *b, phial_type type, double value)
{
    ENTER(b);
    unsigned size = begin_item(b, type, true);
    add_number(&b->data, size,
               size == sizeof value ? bits_of_double(value) : bits_of_single((float)value));
}

void phial_data_bytes(phial_builder *b, const void *bytes, size_t size)
{
    ENTER(b);
    require_array(b, bytes, size);
    require_room(b, size, false);
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, (size_t)MAX_SOURCE_SIZE);
        const char *copy = NEW_COPY(&b->arena, char, (const char *)bytes + done, part);
        add_bytes(&b->data, (struct string){copy, (uint32_t)part});
    }
}

void phial_data_zeros(phial_builder *b, uint64_t size)
{
    ENTER(b);
    require_room(b, size, true);
    ph_add_zeros(&b->data, size);
}

void phial_data_address(phial_builder *b, phial_type type, phial_symbol symbol, int64_t offset)
{
    ENTER(b);
    unsigned size = begin_item(b, type, false);
    if (!can_hold_address(size))
        MISUSE(b, "an address does not fit in %u bits", 8 * size);
    add_address(&b->data, size, symbol_of(b, symbol), (uint64_t)offset);
}

void phial_end_data(phial_builder *b)
{
    ENTER(b);
    ph_offer_data(&b->module, open_datum(b), &b->data, b->datum_align);
    b->datum = NONE;
}

phial_symbol phial_string(phial_builder *b, const char *text)
{
    ENTER_FOR(b, phial_symbol);
    struct string bytes = ph_keep_text(b, text, "the string");
    char name[32];
    do
        snprintf(name, sizeof name, "phial.string.%u", (unsigned)b->num_strings++);
    while (ph_find_name(&b->names, string_of(name)));

    definition_index index = ph_begin_definition(b, name, 0, false);
    struct definition *definition = &b->module.definitions.at[index];
    struct data_builder data = {.scratch = &b->arena};
    add_bytes(&data, (struct string){bytes.at, bytes.length + 1});
    ph_offer_data(&b->module, definition, &data, 1);
    return symbol_handle(b, definition->symbol);
}
