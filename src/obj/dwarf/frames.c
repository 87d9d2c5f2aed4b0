/* One common record (a CIE) gives the frame on entry, and each personality routine has another.
 * Each function then has a record (an FDE) in which its unwind events are call frame instructions.
 */
#include "obj/dwarf/frames.h"

#include "obj/dwarf/dwarf.h"
#include "obj/exceptions.h"
#include "obj/format.h"

static void close_frame_record(struct buffer *out, size_t start, unsigned align)
{
    put_le(out, 0, -buffer_size(out) % align); /* DW_CFA_nop */
    close_record(out, start);
}

/* Writes up to the augmentation data. */
static size_t open_common_frame(struct buffer *out, const struct object_isa *isa,
                                struct string augmentation)
{
    size_t start = open_record(out);
    put_le(out, 0, 4);
    put_le(out, 1, 1); /* version */
    put_terminated(out, augmentation);
    put_uleb(out, isa->code_unit);
    put_sleb(out, DATA_FACTOR);
    put_le(out, isa->return_register, 1);
    return start;
}

/* Writes from the last byte of that, which says how a function's address is given. */
static void close_common_frame(struct buffer *out, const struct object_isa *isa, size_t start,
                               unsigned encoding)
{
    put_le(out, encoding, 1);
    put_le(out, DW_CFA_def_cfa, 1);
    put_uleb(out, isa->stack_register);
    put_uleb(out, isa->pushed_by_call);
    if (isa->pushed_by_call) {
        put_le(out, DW_CFA_offset | isa->return_register, 1);
        put_uleb(out, isa->pushed_by_call / -DATA_FACTOR);
    }
    close_frame_record(out, start, 4);
}

static void put_common_frame(struct buffer *out, const struct object_isa *isa, unsigned encoding)
{
    size_t start = open_common_frame(out, isa, STRING("zR"));
    put_uleb(out, 1);
    close_common_frame(out, isa, start, encoding);
}

void ph_put_common_frame(struct buffer *out, const struct object_isa *isa)
{
    put_common_frame(out, isa, DISTANCE_ENCODING);
}

/* These write all but the personality routine, which takes `size` bytes. */
static size_t open_personal_frame(struct buffer *out, const struct object_isa *isa,
                                  unsigned encoding, unsigned size)
{
    size_t start = open_common_frame(out, isa, STRING("zPLR"));
    put_uleb(out, 3 + size);
    put_le(out, encoding, 1);
    return start;
}

static void close_personal_frame(struct buffer *out, const struct object_isa *isa, size_t start,
                                 unsigned encoding)
{
    put_le(out, encoding, 1); /* of a function's exception table */
    close_common_frame(out, isa, start, encoding);
}

void ph_put_personal_frame(struct buffer *out, const struct object_isa *isa, uint64_t personality)
{
    size_t start = open_personal_frame(out, isa, DW_EH_PE_absptr, ADDRESS_SIZE);
    put_le(out, personality, ADDRESS_SIZE);
    close_personal_frame(out, isa, start, DISTANCE_ENCODING);
}

static unsigned distance_encoding(const struct object *object)
{
    return format_of(object)->rewrites_frames ? DW_EH_PE_pcrel : DISTANCE_ENCODING;
}

/* Where the common record of a function with `exceptions` is, which is written if it is new. */
static size_t find_personal_frame(struct frame_table *table,
                                  const struct exception_table *exceptions)
{
    const struct object *object = table->draft.object;
    struct buffer *out = &table->draft.bytes;
    uint32_t *offset = map_slot(object->arena, &table->personalities, exceptions->personality);
    if (*offset == NONE) {
        *offset = (uint32_t)buffer_size(out);
        size_t start = open_personal_frame(out, object->target->isa, CELL_ENCODING, 4);
        if (format_of(object)->rewrites_frames)
            ph_draft_got(&table->draft, exceptions->personality);
        else
            ph_draft_place(&table->draft, exceptions->personality_cell);
        close_personal_frame(out, object->target->isa, start, distance_encoding(object));
    }
    return *offset;
}

/* `steps` counts the instruction set's code units. */
static void put_advance(struct buffer *out, uint64_t steps)
{
    if (steps > UINT16_MAX)
        put_le(out, DW_CFA_advance_loc4 | steps << 8, 5);
    else if (steps > UINT8_MAX)
        put_le(out, DW_CFA_advance_loc2 | steps << 8, 3);
    else if (steps >= DW_CFA_SHORT_LIMIT)
        put_le(out, DW_CFA_advance_loc1 | steps << 8, 2);
    else if (steps)
        put_le(out, DW_CFA_advance_loc | steps, 1);
}

static void put_instruction(struct buffer *out, const struct unwind_record *record)
{
    unsigned reg = record->reg;
    int64_t offset = record->offset;
    switch ((enum unwind_event)record->event) {
    case UNWIND_FRAME:
        put_operation(out, DW_CFA_def_cfa, reg);
        put_uleb(out, (uint64_t)offset);
        break;
    case UNWIND_FRAME_OFFSET:
        put_operation(out, DW_CFA_def_cfa_offset, (uint64_t)offset);
        break;
    case UNWIND_FRAME_REGISTER:
        put_operation(out, DW_CFA_def_cfa_register, reg);
        break;
    case UNWIND_SAVED:
        if (reg < DW_CFA_SHORT_LIMIT && offset <= 0) {
            put_operation(out, DW_CFA_offset | reg, (uint64_t)(offset / DATA_FACTOR));
        } else {
            put_operation(out, DW_CFA_offset_extended_sf, reg);
            put_sleb(out, offset / DATA_FACTOR);
        }
        break;
    case UNWIND_RESTORED:
        if (reg < DW_CFA_SHORT_LIMIT)
            put_le(out, DW_CFA_restore | reg, 1);
        else
            put_operation(out, DW_CFA_restore_extended, reg);
        break;
    default:
        break;
    }
}

void ph_put_frame_instructions(struct buffer *out, const struct piece *piece)
{
    uint32_t code_unit = piece->object->target->isa->code_unit, reached = 0;
    for (uint32_t i = 0; i < piece->unwind.count; i++) {
        const struct unwind_record *record = &piece->unwind.at[i];
        put_advance(out, (record->code_offset - reached) / code_unit);
        reached = record->code_offset;
        put_instruction(out, record);
    }
}

void ph_add_frame(struct frame_table *table, struct object *object, const struct piece *piece)
{
    struct buffer *out = &table->draft.bytes;
    if (!table->draft.object) {
        table->draft = new_draft(object, dwarf_section_name(object, DWARF_FRAMES));
        put_common_frame(out, object->target->isa, distance_encoding(object));
    }
    size_t common = piece->exceptions ? find_personal_frame(table, piece->exceptions) : 0;
    size_t start = table->last_record = open_record(out);
    put_le(out, start - common, 4); /* back to the common record */
    ph_draft_distance(&table->draft, piece->definition->symbol, 0);
    unsigned size = format_of(object)->rewrites_frames ? 8 : 4;
    if (size == 8)
        widen_last_field(&table->draft);
    put_le(out, buffer_size(&piece->code), size);
    put_uleb(out, piece->exceptions ? size : 0); /* the size of the augmentation data */
    if (piece->exceptions) {
        ph_draft_place(&table->draft, piece->exceptions->place);
        if (size == 8)
            widen_last_field(&table->draft);
    }
    ph_put_frame_instructions(out, piece);
    close_frame_record(out, start, 4);
}

/* Zeros between two objects' frames would read as the end of them all. So these ask for none before
 * them, and end where the most aligned that could follow would start. */
void ph_file_frames(struct frame_table *table)
{
    if (!table->draft.object)
        return;
    close_frame_record(&table->draft.bytes, table->last_record, ADDRESS_SIZE);
    ph_draft_file(&table->draft, SECTION_LOAD, 4);
}
