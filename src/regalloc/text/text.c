#include "regalloc/text/text.h"

#include "base/bits.h"
#include "regalloc/names.h"

struct text_keywords ph_text_keywords(unsigned version)
{
    struct text_keywords keywords = {
        .roles = {"use", "def", "late", "early"},
        .constraints = {"", "any", "", "subset", "tied", "memory", "stack", "subset_or_memory",
                        "anywhere"},
        .inst_flags = {"copy", "keep_flags", "commutes", "call", "safepoint", "roots_in_memory"},
        .value_flags = {"recompute", "clobbers_flags", "reference", "interior", "pinned"},
        .loc_kinds = {"", "reg", "slot", "stack", "cell"},
        .edit_kinds = {"move", "store", "reload", "recompute"},
        .reasons = {"operand", "tie", "clobber", "pressure", "phi", "edge", "copy", "cycle",
                    "borrow"},
        .line_starts = {TEXT_MAGIC, "machine", "function", "values", "clobbers", "result", "early",
                        "def", "copy"},
    };
    if (version == 1) {
        keywords.constraints[PHIAL_RA_SUBSET_OR_MEMORY] = NULL;
        keywords.inst_flags[lowest_bit(PHIAL_RA_SAFEPOINT)] = NULL;
        keywords.value_flags[lowest_bit(PHIAL_RA_REFERENCE)] = NULL;
    }
    return keywords;
}

uint32_t ph_text_find_keyword(const char *const *list, struct string word)
{
    for (uint32_t i = 0; word.length && list[i]; i++)
        if (list[i][0] == word.at[0] && string_equal(text_of(list[i]), word))
            return i;
    return NONE;
}

void ph_text_put_name(struct buffer *out, struct string name, bool reserved)
{
    bool bare = !reserved && name.length > 0 && name.at[0] != '+';
    for (uint32_t i = 0; bare && i < name.length; i++)
        bare = text_is_word_char(name.at[i]);
    if (bare) {
        put_string(out, name);
        return;
    }
    put_char(out, '"');
    for (uint32_t i = 0; i < name.length; i++) {
        unsigned char byte = (unsigned char)name.at[i];
        if (byte == '"' || byte == '\\')
            put_char(out, '\\');
        if (byte < ' ' || byte > '~')
            ph_put_format(out, "\\x%02x", byte);
        else
            put_char(out, name.at[i]);
    }
    put_char(out, '"');
}

/* The key under which `name` is filed, or would be: its hash, or the next free one after that. */
static uint64_t text_key_of(const struct text_names *table, struct string name)
{
    uint64_t key = 0xcbf29ce484222325u;
    for (uint32_t i = 0; i < name.length; i++)
        key = (key ^ (unsigned char)name.at[i]) * 0x100000001b3u;
    for (uint32_t found; (found = map_get(&table->index, key)) != NONE; key++)
        if (string_equal(text_of(table->names.at[found]), name))
            break;
    return key;
}

uint32_t ph_text_find_name(const struct text_names *table, struct string name)
{
    uint32_t number = text_number(name);
    if (number < table->names.count && !table->names.at[number])
        return number;
    return table->index.count ? map_get(&table->index, text_key_of(table, name)) : NONE;
}

const char *ph_text_copy(struct arena *arena, struct string text)
{
    char *copy = arena_alloc(arena, (uint64_t)text.length + 1);
    memcpy(copy, text.at, text.length);
    copy[text.length] = '\0';
    return copy;
}

uint32_t ph_text_add_name(struct arena *arena, struct text_names *table, struct string name)
{
    uint32_t number = table->names.count;
    const char *copy = text_number(name) == number ? NULL : ph_text_copy(arena, name);
    VEC_PUSH(arena, table->names, copy);
    if (copy)
        *map_slot(arena, &table->index, text_key_of(table, name)) = number;
    return number;
}

void ph_text_add_registers(struct arena *arena, struct text_registers *table,
                           const phial_ra_machine *machine, unsigned cls)
{
    for (unsigned reg = 0; reg < machine->classes[cls].num_regs; reg++) {
        struct short_name spare;
        struct string name = text_of(ph_ra_reg_name(machine, phial_ra_reg_loc(cls, reg), &spare));
        if (ph_text_find_name(&table->names, name) == NONE) {
            ph_text_add_name(arena, &table->names, name);
            VEC_PUSH(arena, table->locs, phial_ra_reg_loc(cls, reg));
        }
    }
}

phial_ra_loc ph_text_find_register(const struct text_registers *table, struct string name)
{
    uint32_t number = ph_text_find_name(&table->names, name);
    return number == NONE ? 0 : table->locs.at[number];
}
