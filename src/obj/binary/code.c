/* A piece whose code is bytes. Its labels are offsets, and all else that is said about the code is
 * listed beside it, for the form's writer to put in its own terms. */
#include "obj/binary/contents.h"

static code_point code_offset(struct piece *piece)
{
    return (uint32_t)buffer_size(&piece->code);
}

/* Makes room for every label so far. */
static void reserve_labels(struct piece *piece)
{
    VEC_RESERVE(piece->arena, piece->labels, piece->num_labels - piece->labels.count);
    piece->labels.count = piece->num_labels;
}

/* Most functions then never make these grow. */
static void begin_bytes(struct piece *piece)
{
    enum { USUAL_EVENTS = 16 };
    reserve_labels(piece);
    VEC_START(piece->arena, piece->unwind, USUAL_EVENTS);
    VEC_START(piece->arena, piece->relocs, USUAL_EVENTS);
}

static void set_label(struct piece *piece, label_id label, struct label place)
{
    if (UNLIKELY(label >= piece->labels.count))
        reserve_labels(piece);
    piece->labels.at[label] = place;
}

static void bind_label(struct piece *piece, label_id label)
{
    set_label(piece, label, (struct label){code_offset(piece), .in_pool = false});
}

static void add_name(struct piece *piece, struct named_label named)
{
    VEC_PUSH(piece->arena, piece->named_labels, named);
}

static void align_code(struct piece *piece, uint32_t align, uint32_t max_skip)
{
    struct buffer *code = &piece->code;
    uint32_t skip = -code_offset(piece) & (align - 1);
    if (skip && skip <= max_skip) {
        piece->object->target->isa->write_nops((uint8_t *)buffer_room(code, skip), skip);
        code->next += skip;
    }
}

static void add_unwind(struct piece *piece, enum unwind_event event, unsigned reg, int32_t offset)
{
    VEC_PUSH(piece->arena, piece->unwind,
             (struct unwind_record){code_offset(piece), offset, (uint8_t)event, (uint8_t)reg});
}

static void add_line(struct piece *piece, file_index file, uint32_t line, uint32_t column)
{
    VEC_PUSH(piece->arena, piece->lines,
             (struct line_event){code_offset(piece), file, line, column});
}

static void put_constant(struct piece *piece, const struct pool_entry *entry)
{
    for (uint32_t at = 0; at < entry->size; at += 8)
        put_le(&piece->pool, entry->literal.words[at / 8], MIN(entry->size, 8));
}

/* The addend makes each distance count from the table's start, not from its own field. */
static void put_table(struct piece *piece, const struct pool_entry *entry)
{
    for (uint32_t at = 0; at < entry->size; at += 4) {
        VEC_PUSH(piece->arena, piece->relocs,
                 (struct reloc){(uint32_t)buffer_size(&piece->pool), entry->targets[at / 4], at,
                                RELOC_REL32, BASE_LABEL, .in_pool = true});
        put_le(&piece->pool, 0, 4);
    }
}

static void put_pool_entry(struct piece *piece, const struct pool_entry *entry)
{
    set_label(piece, entry->label,
              (struct label){(uint32_t)buffer_size(&piece->pool), .in_pool = true});
    if (entry->targets)
        put_table(piece, entry);
    else
        put_constant(piece, entry);
}

/* Returns whether the relocation is still needed. */
static bool settle_label(struct piece *piece, struct reloc *reloc)
{
    const struct reloc_info *info = reloc_info_of(piece->object, reloc->kind);
    struct label label = piece->labels.at[reloc->index];
    reloc->base = label.in_pool ? BASE_POOL : BASE_CODE;
    reloc->addend += label.offset;
    bool stays_in_code = !label.in_pool && !reloc->in_pool;
    if (!stays_in_code || !(info->properties & RELOC_RELATIVE))
        return true;
    if (!patch_field(info, (uint8_t *)piece->code.start + reloc->offset, reloc->offset,
                     (uint64_t)reloc->addend))
        ph_fail(piece->arena->fault, PHIAL_ERR_INPUT, piece->definition->place,
                "this function is too large for the target's branches");
    return false;
}

static void settle_labels(struct piece *piece)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < piece->relocs.count; i++) {
        struct reloc *reloc = &piece->relocs.at[i];
        if (reloc->base != BASE_LABEL || settle_label(piece, reloc))
            piece->relocs.at[kept++] = *reloc;
    }
    piece->relocs.count = kept;
}

const struct notation ph_byte_notation = {
    .begin = begin_bytes,
    .bind = bind_label,
    .name = add_name,
    .align = align_code,
    .unwind = add_unwind,
    .line = add_line,
    .current_point = code_offset,
    .put_pool_entry = put_pool_entry,
    .end = settle_labels,
};
