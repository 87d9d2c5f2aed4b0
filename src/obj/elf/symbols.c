/* The symbol table: sections' starts, labels, mapping symbols, and the module's names. */
#include "obj/elf/conventions.h"
#include "obj/elf/file.h"

enum { STT_NOTYPE = 0, STT_OBJECT = 1, STT_FUNC = 2, STT_SECTION = 3, STT_TLS = 6 };
enum { GLOBAL_BINDING = 1 << 4, WEAK_BINDING = 2 << 4, STV_HIDDEN = 2 };

struct elf_symbol {
    uint32_t name;
    uint8_t info, visibility;
    bool is_common;
    uint32_t header;
    uint64_t value, size;
};

static uint32_t add_symbol(struct elf *elf, struct elf_symbol symbol)
{
    bool is_wide = symbol.header >= SHN_LORESERVE;
    char *to = buffer_room(&elf->symbol_table, SYMBOL_SIZE);
    store_le32(to, symbol.name);
    store_le16(to + 4, (uint16_t)(symbol.info | symbol.visibility << 8));
    store_le16(to + 6, symbol.is_common ? SHN_COMMON : is_wide ? SHN_XINDEX : symbol.header);
    store_le64(to + 8, symbol.value);
    store_le64(to + 16, symbol.size);
    elf->symbol_table.next = to + SYMBOL_SIZE;
    if (elf->has_many_sections)
        put_le(&elf->wide_indices, is_wide ? symbol.header : 0, 4);
    return elf->num_symbols++;
}

static void add_named_symbol(struct elf *elf, symbol_index index)
{
    const struct object *object = elf->object;
    const struct site *site = &object->sites[index];
    const struct definition *definition = site->definition;
    struct elf_symbol symbol = {.name = add_string(elf, symbol_name(object, index))};
    if (!definition) {
        symbol.info = elf->uses[index] & NAMED_AS_THREAD ? STT_TLS : STT_NOTYPE;
    } else if (site->section == NONE) {
        symbol.info = definition->thread ? STT_TLS : STT_OBJECT;
        symbol.is_common = true;
        symbol.value = definition->align;
        symbol.size = common_size(site->size);
    } else {
        bool per_thread = section_at(object, site->section)->flags & SECTION_THREAD;
        symbol.info = definition->is_function ? STT_FUNC : per_thread ? STT_TLS : STT_OBJECT;
        symbol.header = elf->sections[site->section].header;
        symbol.value = site->offset;
        symbol.size = site->size;
    }
    if (!is_local(site))
        symbol.info |=
            has_attribute(object->module, index, ATTRIBUTE_WEAK) ? WEAK_BINDING : GLOBAL_BINDING;
    if (is_marked_hidden(object->module, index))
        symbol.visibility = STV_HIDDEN;
    elf->symbols[index] = add_symbol(elf, symbol);
}

/* Linkers leave names that start with ".L" out of a program. */
static uint32_t add_label(struct elf *elf, uint32_t header, uint64_t offset)
{
    if (!elf->label_name)
        elf->label_name = add_string(elf, STRING(PRIVATE_PREFIX "0 "));
    return add_symbol(
        elf, (struct elf_symbol){.name = elf->label_name, .header = header, .value = offset});
}

/* After `ld -r`, other objects' code stands between a section's symbol and ours, and may shrink. A
 * label moves with our code, all of which keeps its size. */
static uint32_t add_section_start(struct elf *elf, const struct section *section, uint32_t header)
{
    if (elf->machine->relaxes && may_hold_code(section))
        return add_label(elf, header, 0);
    return add_symbol(elf, (struct elf_symbol){.info = STT_SECTION, .header = header});
}

static void add_section_symbols(struct elf *elf, section_index index)
{
    const struct section *section = section_at(elf->object, index);
    struct section_numbers *numbers = &elf->sections[index];
    if (numbers->is_named)
        numbers->symbol = add_section_start(elf, section, numbers->header);
    numbers->first_anchor = elf->num_symbols;
    bool has_second_relocations = numbers->num_relocs != section->fixups.count;
    if (!has_second_relocations)
        return;
    for (uint32_t i = 0; i < section->fixups.count; i++)
        if (elf_reloc_of(elf, &section->fixups.at[i])->low_type)
            add_label(elf, numbers->header, section->fixups.at[i].offset);
}

/* Without these, disassemblers misread data among code, and linkers patch it for errata. */
static void add_mapping_symbol(struct elf *elf, const struct site *site)
{
    if (site->section == NONE || !site->size ||
        !may_hold_code(section_at(elf->object, site->section)))
        return;
    struct section_numbers *numbers = &elf->sections[site->section];
    char name[] = {'$', site->definition->is_function ? 'x' : 'd'};
    if (numbers->mapping == name[1])
        return;
    numbers->mapping = name[1];
    add_symbol(elf, (struct elf_symbol){.name = add_string(elf, (struct string){name, sizeof name}),
                                        .header = numbers->header,
                                        .value = site->offset});
}

/* Local symbols must come first. */
void ph_elf_add_symbols(struct elf *elf)
{
    const struct object *object = elf->object;
    add_symbol(elf, (struct elf_symbol){0});
    for (section_index i = 0; i < object->sections.count; i++)
        add_section_symbols(elf, i);
    for (uint32_t i = 0; i < object->placed.count; i++) {
        symbol_index symbol = object->placed.at[i];
        if (elf->machine->marks_code)
            add_mapping_symbol(elf, &object->sites[symbol]);
        if (is_local(&object->sites[symbol]) &&
            (elf->uses[symbol] || !is_private_name(symbol_name(object, symbol))))
            add_named_symbol(elf, symbol);
    }
    elf->num_locals = elf->num_symbols;
    for (symbol_index symbol = 0; symbol < object->module->symbols.count; symbol++) {
        const struct site *site = &object->sites[symbol];
        bool is_global = site->definition ? !is_local(site) : elf->uses[symbol];
        if (is_global)
            add_named_symbol(elf, symbol);
    }
}
