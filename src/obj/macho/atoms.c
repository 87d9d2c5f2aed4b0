/* Adds data, pieces and drafts to their sections, so that every reference names an atom.
 *
 * The shared code refers to a place by its section and offset, which would not tell a function's
 * end from the next one's start. So each such fixup is changed here, while its meaning is known. */
#include "obj/macho/file.h"

/* Returns its `index`. */
static uint32_t add_atom(struct macho *macho, section_index section, uint64_t offset)
{
    VEC_PUSH(macho->object->arena, macho->atoms, (struct atom){section, NONE, offset});
    return index_of_atom(macho, macho->atoms.count - 1);
}

static uint64_t offset_of_atom(const struct macho *macho, uint32_t index)
{
    return macho->atoms.at[index - index_of_atom(macho, 0)].offset;
}

/* `fixup` refers to a section, in which `index` starts at `offset`. */
static void count_from(struct fixup *fixup, uint32_t index, uint64_t offset)
{
    fixup->to_section = false;
    fixup->index = index;
    fixup->addend -= (int64_t)offset;
}

/* ---- Data ----------------------------------------------------------------------------------- */

/* Leaves the initial value as an atom, and gives its symbol to a descriptor. */
static void add_descriptor(struct macho *macho, struct site *site)
{
    struct object *object = macho->object;
    uint32_t value = add_atom(macho, site->section, site->offset);
    struct draft draft = new_draft(object, STRING(DESCRIPTOR_SECTION));
    ph_draft_symbol(&draft, index_of_routine(macho));
    put_le(&draft.bytes, 0, ADDRESS_SIZE);
    ph_draft_symbol(&draft, value);
    site->section = ph_section_named(object, draft.name);
    ph_place_draft(&draft, site->section, ADDRESS_SIZE);
    site->offset = section_at(object, site->section)->size - DESCRIPTOR_SIZE;
    macho->has_descriptors = true;
}

void ph_macho_add_data(struct object *object, const struct definition *definition,
                       section_index section, uint64_t size)
{
    if (section == NONE && definition->thread)
        section = TBSS_SECTION;
    ph_place_data(object, definition, section, size);
    if (section == NONE)
        return;
    struct section *holder = section_at(object, section);
    holder->size += needs_filler(holder, size);
    if (holder->flags & SECTION_THREAD)
        add_descriptor(object->state, &object->sites[definition->symbol]);
}

/* ---- Pieces --------------------------------------------------------------------------------- */

/* The function's site stays that of its code, just after which this lies. */
static void add_stub(struct macho *macho, symbol_index function)
{
    struct object *object = macho->object;
    const struct site *site = &object->sites[function];
    const struct macho_jump *jump = &macho->machine->jump;
    uint32_t body = add_atom(macho, site->section, site->offset);
    VEC_LAST(macho->atoms).function = function;
    *map_slot(object->arena, &macho->bodies, function) = body;

    struct section *section = section_at(object, site->section);
    struct draft stub = new_draft(object, section->name);
    put_bytes(&stub.bytes, jump->bytes, jump->size);
    ph_place_draft(&stub, site->section, 1);
    uint8_t *field = section->last->bytes + section->last->size - 4;
    VEC_PUSH(object->arena, section->fixups,
             (struct fixup){section->size - 4, field, jump->addend, body, jump->kind, false});
}

void ph_macho_add_code(struct object *object, const struct piece *piece, section_index section)
{
    struct macho *macho = object->state;
    struct section *code = section_at(object, section), *pool = section_at(object, RODATA_SECTION);
    uint32_t next_in_code = code->fixups.count, next_in_pool = pool->fixups.count;
    ph_place_piece(object, piece, section);
    symbol_index function = piece->definition->symbol;
    if (UNLIKELY(object->module->attributes & ATTRIBUTE_WEAK) && ph_macho_needs_stub(object, piece))
        add_stub(macho, function);
    if (!piece->pool_entries.count)
        return;

    uint64_t pool_start = pool->size - buffer_size(&piece->pool);
    uint32_t pool_atom = add_atom(macho, RODATA_SECTION, pool_start);
    for (uint32_t i = 0; i < piece->relocs.count; i++) {
        const struct reloc *reloc = &piece->relocs.at[i];
        struct fixup *fixup = reloc->in_pool && pool != code ? &pool->fixups.at[next_in_pool++]
                                                             : &code->fixups.at[next_in_code++];
        if (reloc->base == BASE_POOL)
            count_from(fixup, pool_atom, pool_start);
        else if (reloc->base == BASE_CODE)
            count_from(fixup, index_of_code(macho, function), object->sites[function].offset);
    }
}

/* ---- Drafts --------------------------------------------------------------------------------- */

void ph_macho_add_draft(const struct draft *draft, section_index section, uint32_t align)
{
    struct object *object = draft->object;
    struct macho *macho = object->state;
    const struct section *holder = section_at(object, section);
    uint32_t next = holder->fixups.count;
    ph_place_draft(draft, section, align);
    if (!(holder->flags & SECTION_LOAD))
        return;

    uint32_t atom = add_atom(macho, section, holder->size - buffer_size(&draft->bytes));
    if (draft->number)
        VEC_PUSH(object->arena, macho->part_atoms, atom);
    for (uint32_t i = 0; i < draft->fields.count; i++) {
        const struct draft_field *field = &draft->fields.at[i];
        if (field->kind == FIELD_LENGTH)
            continue;
        struct fixup *fixup = &holder->fixups.at[next++];
        if (field->kind == FIELD_PLACE) {
            uint32_t part = macho->part_atoms.at[field->place.number - 1];
            count_from(fixup, part, offset_of_atom(macho, part));
        } else if (fixup->to_section) {
            count_from(fixup, index_of_code(macho, field->function),
                       object->sites[field->function].offset);
        }
    }
}
