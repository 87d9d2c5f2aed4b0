/* Fixups as ELF relocations, which name a section wherever they can. */
#include "obj/elf/file.h"

/* Returns whether the linker is still needed. An exported symbol always needs it, because another
 * module's may take its place. */
static bool simplify(struct elf *elf, section_index section, struct fixup *fixup)
{
    struct object *object = elf->object;
    const struct reloc_info *info = reloc_info_of(object, fixup->kind);
    unsigned properties = info->properties;
    if (!fixup->to_section) {
        const struct site *to = &object->sites[fixup->index];
        if (!is_local(to) || properties & (RELOC_GOT | RELOC_THREAD)) {
            elf->uses[fixup->index] |= properties & RELOC_THREAD ? NAMED_AS_THREAD : NAMED;
            return true;
        }
        fixup->to_section = true;
        fixup->index = to->section;
        fixup->addend += (int64_t)to->offset;
    }
    bool is_known_distance = fixup->index == section && properties & RELOC_RELATIVE;
    if (is_known_distance &&
        patch_field(info, fixup->field, fixup->offset, (uint64_t)fixup->addend))
        return false;
    elf->sections[fixup->index].is_named = true;
    return true;
}

void ph_elf_simplify_fixups(struct elf *elf, section_index index)
{
    struct section *section = section_at(elf->object, index);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < section->fixups.count; i++) {
        struct fixup *fixup = &section->fixups.at[i];
        if (simplify(elf, index, fixup)) {
            elf->sections[index].num_relocs += elf_reloc_of(elf, fixup)->low_type ? 2 : 1;
            section->fixups.at[kept++] = *fixup;
        }
    }
    section->fixups.count = kept;
}

static void put_rela(struct buffer *out, uint64_t offset, uint32_t symbol, uint32_t type,
                     int64_t addend)
{
    char *to = buffer_room(out, RELA_SIZE);
    store_le64(to, offset);
    store_le32(to + 8, type);
    store_le32(to + 12, symbol);
    store_le64(to + 16, (uint64_t)addend);
    out->next = to + RELA_SIZE;
}

void ph_elf_put_relocations(struct elf *elf, const struct section *section, uint32_t anchor)
{
    struct buffer *out = &elf->object->out;
    for (uint32_t i = 0; i < section->fixups.count; i++) {
        const struct fixup *fixup = &section->fixups.at[i];
        const struct elf_reloc *reloc = elf_reloc_of(elf, fixup);
        uint32_t symbol =
            fixup->to_section ? elf->sections[fixup->index].symbol : elf->symbols[fixup->index];
        put_rela(out, fixup->offset, symbol, reloc->type, fixup->addend);
        if (reloc->low_type)
            put_rela(out, fixup->offset + 4, anchor++, reloc->low_type, 0);
    }
}
