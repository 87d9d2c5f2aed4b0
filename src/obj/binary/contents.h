/* What the binary forms share: sections filled with bytes, and with fixups for the fields that
 * refer to an address. The functions here are fit to be rows of a struct output_form. */
#ifndef PHIAL_OBJ_BINARY_CONTENTS_H
#define PHIAL_OBJ_BINARY_CONTENTS_H

#include "obj/draft.h"
#include "obj/section.h"

/* Some of a section's bytes. All that no extent covers is zero, and takes no memory. */
struct extent {
    struct extent *next;
    uint64_t offset, size;
    uint8_t bytes[];
};

/* A relocation that has found its place. */
struct fixup {
    uint64_t offset;
    uint8_t *field; /* in its extent */
    int64_t addend;
    uint32_t index; /* of a symbol, or of a section */
    reloc_kind kind;
    bool to_section;
};

/* Where a definition went. A common one has a size, but no section. */
struct site {
    const struct definition *definition; /* NULL if the symbol has none in this object */
    section_index section;
    uint64_t offset, size;
};

extern const struct notation ph_byte_notation;

void ph_open_contents(struct object *object);

/* Each goes at the end of the section `index`, which is NONE for common data. */
void ph_place_data(struct object *object, const struct definition *definition, section_index index,
                   uint64_t size);
void ph_place_piece(struct object *object, const struct piece *piece, section_index index);
void ph_place_draft(const struct draft *draft, section_index index, uint32_t align);

static inline bool is_local(const struct site *site)
{
    return site->definition && !site->definition->exported && site->section != NONE;
}

#endif
