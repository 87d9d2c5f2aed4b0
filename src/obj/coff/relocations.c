/* Fixups as COFF relocations, whose addends stand in their fields. */
#include "obj/coff/file.h"

static void aim_at(struct fixup *fixup, section_index section, uint64_t offset)
{
    fixup->to_section = true;
    fixup->index = section;
    fixup->addend += (int64_t)offset;
}

/* Has the fixup name a section in place of a symbol, if it can. */
static void resolve(struct coff *coff, struct fixup *fixup)
{
    const struct object *object = coff->object;
    const struct site *site = &object->sites[fixup->index];
    if (coff->machine->relocs[fixup->kind].names_an_index)
        coff->names_index = true;
    else if (reloc_info_of(object, fixup->kind)->properties & RELOC_GOT)
        aim_at(fixup, object->cells[fixup->index].section, object->cells[fixup->index].offset);
    else if (is_local(site))
        aim_at(fixup, site->section, site->offset);
    else
        coff->is_named[fixup->index] = true;
}

/* Returns whether the linker is still needed. */
static bool simplify(struct coff *coff, section_index section, struct fixup *fixup)
{
    const struct reloc_info *info = reloc_info_of(coff->object, fixup->kind);
    if (!fixup->to_section)
        resolve(coff, fixup);
    if (fixup->to_section && fixup->index == section && info->properties & RELOC_RELATIVE &&
        patch_field(info, fixup->field, fixup->offset, (uint64_t)fixup->addend))
        return false;
    uint64_t addend = (uint64_t)fixup->addend + coff->machine->relocs[fixup->kind].bias;
    if (fixup->kind == RELOC_ABS64)
        store_le64(fixup->field, addend);
    else
        store_le32(fixup->field, (uint32_t)addend);
    return true;
}

void ph_coff_simplify_fixups(struct coff *coff, section_index index)
{
    struct section *section = section_at(coff->object, index);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < section->fixups.count; i++)
        if (simplify(coff, index, &section->fixups.at[i]))
            section->fixups.at[kept++] = section->fixups.at[i];
    section->fixups.count = kept;
}

static void put_relocation(struct buffer *out, uint32_t offset, uint32_t symbol, uint16_t type)
{
    char *to = buffer_room(out, RELOCATION_SIZE);
    store_le32(to, offset);
    store_le32(to + 4, symbol);
    store_le16(to + 8, type);
    out->next = to + RELOCATION_SIZE;
}

void ph_coff_put_relocations(const struct coff *coff, const struct section *section)
{
    struct buffer *out = &coff->object->out;
    if (has_many_relocations(section))
        put_relocation(out, section->fixups.count + 1, 0, 0);
    for (uint32_t i = 0; i < section->fixups.count; i++) {
        const struct fixup *fixup = &section->fixups.at[i];
        const struct coff_reloc *reloc = &coff->machine->relocs[fixup->kind];
        uint32_t symbol = fixup->to_section       ? coff->sections[fixup->index].symbol
                          : reloc->names_an_index ? coff->index_symbol
                                                  : coff->symbols[fixup->index];
        put_relocation(out, (uint32_t)fixup->offset, symbol, reloc->type);
    }
}
