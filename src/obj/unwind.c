/* Turns a function's unwind events into directives, or into DWARF call frame instructions. */
#include "obj/dwarf.h"
#include "obj/piece.h"

static void put_directive(struct buffer *out, enum unwind_event event, unsigned reg, int64_t offset)
{
    static const struct {
        char text[24];
        uint8_t length;
        bool has_register, has_offset;
    } directives[] = {
#define DIRECTIVE(text, ...) {"\t.cfi_" text, sizeof "\t.cfi_" text - 1, __VA_ARGS__}
        [UNWIND_FRAME] = DIRECTIVE("def_cfa ", true, true),
        [UNWIND_FRAME_OFFSET] = DIRECTIVE("def_cfa_offset ", false, true),
        [UNWIND_FRAME_REGISTER] = DIRECTIVE("def_cfa_register ", true, false),
        [UNWIND_SAVED] = DIRECTIVE("offset ", true, true),
        [UNWIND_RESTORED] = DIRECTIVE("restore ", true, false),
        [UNWIND_REMEMBER] = DIRECTIVE("remember_state", false, false),
        [UNWIND_RECALL] = DIRECTIVE("restore_state", false, false),
#undef DIRECTIVE
    };
    char *to = buffer_room(out, sizeof directives->text + (size_t)2 * (MAX_DECIMAL_LENGTH + 1));
    memcpy(to, directives[event].text, sizeof directives->text);
    to += directives[event].length;
    if (directives[event].has_register)
        to = ph_write_unsigned(to, reg);
    if (directives[event].has_register && directives[event].has_offset)
        *to++ = ',';
    if (directives[event].has_offset)
        to = ph_write_signed(to, offset);
    *to++ = '\n';
    out->next = to;
}

static void advance(struct piece *piece)
{
    struct buffer *out = &piece->unwind;
    uint32_t offset = (uint32_t)buffer_size(&piece->code);
    uint64_t steps = (offset - piece->unwind_offset) / piece->object->target->code_unit;
    piece->unwind_offset = offset;
    if (steps > UINT16_MAX)
        put_le(out, DW_CFA_advance_loc4 | steps << 8, 5);
    else if (steps > UINT8_MAX)
        put_le(out, DW_CFA_advance_loc2 | steps << 8, 3);
    else if (steps >= DW_CFA_SHORT_LIMIT)
        put_le(out, DW_CFA_advance_loc1 | steps << 8, 2);
    else if (steps)
        put_le(out, DW_CFA_advance_loc | steps, 1);
}

static void put_instruction(struct buffer *out, enum unwind_event event, unsigned reg,
                            int64_t offset)
{
    switch (event) {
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
    case UNWIND_REMEMBER:
        put_le(out, DW_CFA_remember_state, 1);
        break;
    case UNWIND_RECALL:
        put_le(out, DW_CFA_restore_state, 1);
        break;
    }
}

void ph_piece_unwind(struct piece *piece, enum unwind_event event, unsigned reg, int64_t offset)
{
    if (piece->is_text) {
        put_directive(&piece->code, event, reg, offset);
    } else if (piece->object->format == OBJECT_ELF) {
        advance(piece);
        put_instruction(&piece->unwind, event, reg, offset);
    }
}
