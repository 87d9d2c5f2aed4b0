/* The symbol table: the sections, and the module's names. */
#include "obj/coff/file.h"

enum { SYMBOL_SIZE = 18, SECTION_ABSOLUTE = 0xffff, TYPE_FUNCTION = 0x20 };
enum { CLASS_EXTERNAL = 2, CLASS_STATIC = 3, CLASS_WEAK_EXTERNAL = 105 };
enum { WEAK_EXTERN_SEARCH_NOLIBRARY = 1, WEAK_EXTERN_SEARCH_ALIAS = 3 };

struct coff_symbol {
    struct string name;
    uint32_t value;
    uint16_t section, type;
    uint8_t storage_class;
    bool has_auxiliary; /* another record follows */
};

static char *add_record(struct coff *coff)
{
    char *record = memset(buffer_room(&coff->symbol_table, SYMBOL_SIZE), 0, SYMBOL_SIZE);
    coff->symbol_table.next += SYMBOL_SIZE;
    coff->num_symbols++;
    return record;
}

static uint32_t add_symbol(struct coff *coff, struct coff_symbol symbol)
{
    char *record = add_record(coff);
    if (symbol.name.length > SHORT_NAME_SIZE)
        store_le32(record + 4, add_long_name(coff, symbol.name));
    else
        memcpy(record, symbol.name.at, symbol.name.length);
    store_le32(record + 8, symbol.value);
    store_le16(record + 12, symbol.section);
    store_le16(record + 14, symbol.type);
    store_le16(record + 16, (uint16_t)(symbol.storage_class | symbol.has_auxiliary << 8));
    return coff->num_symbols - 1;
}

static void add_section_symbol(struct coff *coff, section_index index)
{
    const struct section *section = section_at(coff->object, index);
    struct coff_section *known = &coff->sections[index];
    known->symbol = add_symbol(coff, (struct coff_symbol){.name = known->name,
                                                          .section = (uint16_t)known->number,
                                                          .storage_class = CLASS_STATIC,
                                                          .has_auxiliary = true});
    char *auxiliary = add_record(coff);
    store_le32(auxiliary, (uint32_t)section->size);
    store_le16(auxiliary + 4, short_relocation_count(section));
}

static bool is_weak(const struct object *object, symbol_index symbol)
{
    return has_attribute(object->module, symbol, ATTRIBUTE_WEAK);
}

/* A name that no other object defines, if this one has any. */
static struct string find_own_name(const struct object *object)
{
    for (uint32_t i = 0; i < object->placed.count; i++) {
        symbol_index symbol = object->placed.at[i];
        const struct site *site = &object->sites[symbol];
        if (!is_local(site) && site->section != NONE && !is_weak(object, symbol))
            return symbol_name(object, symbol);
    }
    return STRING("");
}

/* A weak symbol is an undefined one that names a default: its definition, or else 0. The default
 * must be global, so its name is made to differ from that of another object's. */
static uint32_t add_weak_symbol(struct coff *coff, struct coff_symbol symbol,
                                struct string own_name)
{
    struct arena *arena = coff->object->arena;
    struct coff_symbol weak = {
        .name = symbol.name, .storage_class = CLASS_WEAK_EXTERNAL, .has_auxiliary = true};
    bool is_defined = symbol.section != 0;
    symbol.name = join_names(arena, join_names(arena, STRING(".weak."), symbol.name),
                             join_names(arena, STRING("."), own_name));
    symbol.section = is_defined ? symbol.section : SECTION_ABSOLUTE;
    uint32_t fallback = add_symbol(coff, symbol), number = add_symbol(coff, weak);
    char *auxiliary = add_record(coff);
    store_le32(auxiliary, fallback);
    store_le32(auxiliary + 4, is_defined ? WEAK_EXTERN_SEARCH_ALIAS : WEAK_EXTERN_SEARCH_NOLIBRARY);
    return number;
}

/* A common symbol is an undefined one whose value is its size. */
static struct coff_symbol describe(const struct coff *coff, symbol_index index)
{
    const struct site *site = &coff->object->sites[index];
    struct coff_symbol symbol = {.name = ph_coff_symbol_name(coff->object, index),
                                 .storage_class = is_local(site) ? CLASS_STATIC : CLASS_EXTERNAL};
    if (site->definition && site->section == NONE) {
        if (site->size > INT32_MAX)
            ph_refuse(coff->object, site->definition, "is larger than this target's 2 GiB");
        symbol.value = (uint32_t)padded_common_size(site->definition, site->size);
    } else if (site->definition) {
        symbol.value = (uint32_t)site->offset;
        symbol.section = (uint16_t)coff->sections[site->section].number;
        symbol.type = site->definition->is_function ? TYPE_FUNCTION : 0;
    }
    return symbol;
}

static bool is_listed(const struct coff *coff, symbol_index symbol)
{
    const struct site *site = &coff->object->sites[symbol];
    if (!site->definition)
        return coff->is_named[symbol];
    return !is_local(site) || !is_private_name(symbol_name(coff->object, symbol));
}

void ph_coff_add_symbols(struct coff *coff)
{
    const struct object *object = coff->object;
    struct string own_name =
        object->module->attributes & ATTRIBUTE_WEAK ? find_own_name(object) : STRING("");
    for (section_index i = 0; i < object->sections.count; i++)
        if (coff->sections[i].number)
            add_section_symbol(coff, i);
    for (symbol_index s = 0; s < object->module->symbols.count; s++) {
        if (!is_listed(coff, s))
            continue;
        struct coff_symbol symbol = describe(coff, s);
        coff->symbols[s] =
            is_weak(object, s) ? add_weak_symbol(coff, symbol, own_name) : add_symbol(coff, symbol);
    }
    if (coff->names_index)
        coff->index_symbol =
            add_symbol(coff, (struct coff_symbol){.name = STRING(THREAD_INDEX_NAME),
                                                  .storage_class = CLASS_EXTERNAL});
}
