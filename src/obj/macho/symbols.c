/* The symbol table: local symbols, then those that are exported, then those that are undefined. */
#include "obj/macho/file.h"

enum { N_EXT = 0x01, N_SECT = 0x0e, N_PEXT = 0x10 };
enum { N_NO_DEAD_STRIP = 0x20, N_WEAK_REF = 0x40, N_WEAK_DEF = 0x80, COMMON_ALIGN_SHIFT = 8 };

/* A relocation holds a symbol's number in 24 bits. */
enum { MAX_SYMBOLS = 1 << 24 };

struct macho_symbol {
    uint8_t type, section;
    uint16_t description;
    uint64_t value;
};

/* Its name is `prefix` and then `name`. */
static void add_symbol(struct macho *macho, uint32_t index, struct string prefix,
                       struct string name, struct macho_symbol symbol)
{
    if (macho->num_symbols == MAX_SYMBOLS)
        refuse_file(macho, "hold more than 2^24 symbols");
    struct buffer *out = &macho->symbol_table;
    put_le(out,
           (uint32_t)buffer_size(&macho->strings) | (uint64_t)symbol.type << 32 |
               (uint64_t)symbol.section << 40 | (uint64_t)symbol.description << 48,
           8);
    put_le(out, symbol.value, 8);
    put_string(&macho->strings, prefix);
    put_terminated(&macho->strings, name);
    macho->symbols[index] = macho->num_symbols++;
}

static struct macho_symbol symbol_at(const struct macho *macho, section_index section,
                                     uint64_t offset)
{
    return (struct macho_symbol){N_SECT, (uint8_t)macho->sections[section].number, 0,
                                 address_in_file(macho, section, offset)};
}

static void add_atoms(struct macho *macho)
{
    for (uint32_t i = 0; i < macho->atoms.count; i++) {
        const struct atom *atom = &macho->atoms.at[i];
        char digits[MAX_DECIMAL_LENGTH + 1];
        struct string number = {digits, (uint32_t)(ph_write_unsigned(digits, i) - digits)};
        bool is_body = atom->function != NONE;
        add_symbol(macho, index_of_atom(macho, i),
                   is_body ? STRING(BODY_PREFIX "_") : STRING(ATOM_PREFIX),
                   is_body ? symbol_name(macho->object, atom->function) : number,
                   symbol_at(macho, atom->section, atom->offset));
    }
}

static void add_named_symbol(struct macho *macho, symbol_index index)
{
    const struct object *object = macho->object;
    const struct site *site = &object->sites[index];
    const struct definition *definition = site->definition;
    struct macho_symbol symbol = {0};
    if (!definition) {
        symbol.description = has_attribute(object->module, index, ATTRIBUTE_WEAK) ? N_WEAK_REF : 0;
    } else if (site->section == NONE) {
        symbol.description = (uint16_t)(lowest_bit(definition->align) << COMMON_ALIGN_SHIFT);
        symbol.value = common_size(site->size);
    } else {
        bool has_stub = index_of_code(macho, index) != index;
        symbol = symbol_at(macho, site->section, site->offset + (has_stub ? site->size : 0));
        symbol.description = (is_weak_definition(object, definition) ? N_WEAK_DEF : 0) |
                             (ph_macho_is_retained(object, definition) ? N_NO_DEAD_STRIP : 0);
    }
    if (!definition || is_global(definition))
        symbol.type |= N_EXT;
    if (definition && is_global(definition) &&
        has_attribute(object->module, index, ATTRIBUTE_HIDDEN))
        symbol.type |= N_PEXT;
    add_symbol(macho, index, ph_macho_prefix_of(object, index), symbol_name(object, index), symbol);
}

/* A block has no symbol, which would cut its function in two. */
static void add_definitions(struct macho *macho, bool global)
{
    const struct object *object = macho->object;
    for (uint32_t i = 0; i < object->placed.count; i++) {
        const struct site *site = &object->sites[object->placed.at[i]];
        if (site->section != NONE && !site->definition->is_block &&
            is_global(site->definition) == global)
            add_named_symbol(macho, object->placed.at[i]);
    }
}

/* Common data counts as undefined. */
static void add_undefined(struct macho *macho)
{
    const struct object *object = macho->object;
    for (uint32_t i = 0; i < object->placed.count; i++)
        if (object->sites[object->placed.at[i]].section == NONE)
            add_named_symbol(macho, object->placed.at[i]);
    if (macho->has_descriptors)
        add_symbol(macho, index_of_routine(macho), STRING(""), STRING(DESCRIPTOR_ROUTINE),
                   (struct macho_symbol){.type = N_EXT});
    for (uint32_t i = 0; i < macho->order.count; i++) {
        const struct section *section = section_at(object, macho->order.at[i]);
        for (uint32_t k = 0; k < section->fixups.count; k++) {
            const struct fixup *fixup = &section->fixups.at[k];
            if (!fixup->to_section && macho->symbols[fixup->index] == NONE &&
                !object->sites[fixup->index].definition)
                add_named_symbol(macho, fixup->index);
        }
    }
}

void ph_macho_add_symbols(struct macho *macho)
{
    struct arena *arena = macho->object->arena;
    macho->symbols = NEW_NONE(arena, uint32_t, index_of_atom(macho, macho->atoms.count));
    macho->symbol_table = macho->strings = (struct buffer){.arena = arena};
    put_char(&macho->strings, 0);
    add_atoms(macho);
    add_definitions(macho, false);
    macho->num_locals = macho->num_symbols;
    add_definitions(macho, true);
    macho->num_defined = macho->num_symbols;
    add_undefined(macho);
    put_le(&macho->strings, 0, -buffer_size(&macho->strings) % ADDRESS_SIZE);
}
