/* Puts data, pieces and drafts into their sections, as bytes and fixups. */
#include "obj/binary/contents.h"

/* Fewer zeros than this are not worth a gap between two extents. */
enum { MIN_GAP = 64 };

void ph_open_contents(struct object *object)
{
    object->sites = NEW_ZEROED(object->arena, struct site, object->module->symbols.count);
}

/* Adds `size` bytes to the end of a section, for the caller to fill. */
static struct extent *extend(struct object *object, struct section *section, uint64_t size)
{
    struct extent *extent = arena_alloc(object->arena, sizeof *extent + size);
    *extent = (struct extent){.offset = section->size, .size = size};
    *(section->last ? &section->last->next : &section->first) = extent;
    section->last = extent;
    section->size += size;
    section->is_used = true;
    return extent;
}

/* Returns the offset at which `size` bytes of `definition` will start. */
static uint64_t align_section(struct object *object, const struct definition *definition,
                              struct section *section, uint32_t align, uint64_t size)
{
    uint64_t offset = align_up(section->size, align);
    if (offset + size > MAX_SECTION_SIZE)
        ph_refuse(object, definition, "makes its section larger than 2^46 bytes");
    /* Code in sections such as .init runs on through the padding. */
    uint64_t padding = offset - section->size;
    const struct object_isa *isa = object->target->isa;
    bool is_between_code =
        definition->is_function && section->has_code && section->flags & SECTION_EXECUTE;
    if (padding && is_between_code && padding % isa->code_unit == 0)
        isa->write_nops(extend(object, section, padding)->bytes, padding);
    section->align = MAX(section->align, align);
    section->size = offset;
    section->is_used = true;
    return offset;
}

static void record(struct object *object, struct site site)
{
    symbol_index symbol = site.definition->symbol;
    object->sites[symbol] = site;
    VEC_PUSH(object->arena, object->placed, symbol);
}

/* ---- Data ----------------------------------------------------------------------------------- */

static bool is_gap(const struct item *item)
{
    return item->kind == ITEM_ZEROS && item->value >= MIN_GAP;
}

/* Places the items up to the next gap, and returns it. */
static const struct item *place_run(struct object *object, struct section *section,
                                    const struct item *item, const struct item *end)
{
    uint64_t size = 0;
    const struct item *gap = item;
    for (; gap != end && !is_gap(gap); gap++)
        size += item_size(gap);
    struct extent *extent = extend(object, section, size);
    uint8_t *to = memset(extent->bytes, 0, size);
    for (; item != gap; to += item_size(item++)) {
        if (item->kind == ITEM_NUMBER) {
            for (unsigned i = 0; i < item->size; i++)
                to[i] = (uint8_t)(item->value >> 8 * i);
        } else if (item->kind == ITEM_STRING && item->length) {
            memcpy(to, item->bytes, item->length);
        } else if (item->kind == ITEM_ADDRESS) {
            VEC_PUSH(object->arena, section->fixups,
                     (struct fixup){extent->offset + (uint64_t)(to - extent->bytes), to,
                                    (int64_t)item->value, item->symbol, absolute_reloc(item->size),
                                    false});
        }
    }
    return gap;
}

void ph_place_data(struct object *object, const struct definition *definition, section_index index,
                   uint64_t size)
{
    if (index == NONE) {
        record(object, (struct site){definition, NONE, 0, size});
        return;
    }
    struct section *section = section_at(object, index);
    uint64_t offset = align_section(object, definition, section, definition->align, size);
    record(object, (struct site){definition, index, offset, size});
    if (section->type == SECTION_ZEROS) {
        section->size += size;
        return;
    }
    for (const struct item *item = definition->items, *end = item + definition->num_items;
         item != end;) {
        if (is_gap(item))
            section->size += item++->value;
        else
            item = place_run(object, section, item, end);
    }
}

/* ---- Pieces --------------------------------------------------------------------------------- */

static struct extent *place_bytes(struct object *object, const struct piece *piece,
                                  section_index index, const struct buffer *bytes, uint32_t align)
{
    struct section *section = section_at(object, index);
    size_t size = buffer_size(bytes);
    align_section(object, piece->definition, section, align, size);
    struct extent *extent = extend(object, section, size);
    if (size)
        memcpy(extent->bytes, bytes->start, size);
    return extent;
}

static void place_blocks(struct object *object, const struct piece *piece, section_index index,
                         uint64_t start)
{
    const struct module *module = object->module;
    for (uint32_t i = 0; i < piece->named_labels.count; i++) {
        struct named_label named = piece->named_labels.at[i];
        definition_index block = module->symbols.at[named.symbol].definition;
        uint64_t offset = start + piece->labels.at[named.label].offset;
        record(object, (struct site){&module->definitions.at[block], index, offset, 0});
    }
}

void ph_place_piece(struct object *object, const struct piece *piece, section_index index)
{
    /* The code, then the pool. */
    section_index sections[2] = {index, index};
    struct extent *extents[2];
    extents[0] = extents[1] = place_bytes(object, piece, index, &piece->code, piece->align);
    section_at(object, index)->has_code = true;
    record(object, (struct site){piece->definition, index, extents[0]->offset, extents[0]->size});
    place_blocks(object, piece, index, extents[0]->offset);
    if (piece->pool_entries.count) {
        sections[1] = ph_pool_section_of(object, piece->definition);
        extents[1] = place_bytes(object, piece, sections[1], &piece->pool, piece->pool_align);
    }

    for (uint32_t i = 0; i < piece->relocs.count; i++) {
        const struct reloc *reloc = &piece->relocs.at[i];
        struct extent *extent = extents[reloc->in_pool];
        struct fixup fixup = {extent->offset + reloc->offset,
                              extent->bytes + reloc->offset,
                              reloc->addend,
                              reloc->index,
                              reloc->kind,
                              reloc->base != BASE_SYMBOL};
        if (fixup.to_section) {
            fixup.index = sections[reloc->base == BASE_POOL];
            fixup.addend += (int64_t)extents[reloc->base == BASE_POOL]->offset;
        }
        struct section *section = section_at(object, sections[reloc->in_pool]);
        VEC_PUSH(object->arena, section->fixups, fixup);
    }
}

/* ---- Drafts --------------------------------------------------------------------------------- */

/* What a field other than a length refers to. */
static struct fixup fixup_for(const struct object *object, const struct draft_field *field)
{
    reloc_kind distance = field->size == 4 ? RELOC_REL32 : RELOC_REL64;
    if (field->kind == FIELD_GOT)
        return (struct fixup){.index = field->function, .kind = RELOC_GOT32};
    if (field->kind == FIELD_LINK)
        return (struct fixup){.addend = (int64_t)(field->draft_start + field->byte),
                              .index = field->section,
                              .kind = RELOC_IN_SECTION,
                              .to_section = true};
    if (field->kind == FIELD_PLACE)
        return (struct fixup){.addend = (int64_t)field->place.offset,
                              .index = field->place.section,
                              .kind = distance,
                              .to_section = true};
    if (field->kind == FIELD_SYMBOL)
        return (struct fixup){.index = field->function, .kind = RELOC_ABS64};
    const struct site *function = &object->sites[field->function];
    return (struct fixup){.addend = (int64_t)(function->offset + field->point + field->bytes_after),
                          .index = function->section,
                          .kind = field->kind == FIELD_DISTANCE ? distance : RELOC_ABS64,
                          .to_section = true};
}

void ph_place_draft(const struct draft *draft, section_index index, uint32_t align)
{
    struct object *object = draft->object;
    struct section *section = section_at(object, index);
    section->align = MAX(section->align, align);
    section->size = align_up(section->size, align);
    struct extent *extent = extend(object, section, buffer_size(&draft->bytes));
    memcpy(extent->bytes, draft->bytes.start, extent->size);
    VEC_RESERVE(object->arena, section->fixups, draft->fields.count);
    for (uint32_t i = 0; i < draft->fields.count; i++) {
        const struct draft_field *field = &draft->fields.at[i];
        if (field->kind == FIELD_LENGTH) {
            /* The bytes of a longer field are 0 already. */
            store_le32(extent->bytes + field->offset, field->point - field->start);
            continue;
        }
        struct fixup fixup = fixup_for(object, field);
        fixup.field = extent->bytes + field->offset;
        fixup.offset = extent->offset + field->offset;
        VEC_PUSH(object->arena, section->fixups, fixup);
    }
}
