#include "obj/dwarf/lines.h"

#include "obj/dwarf/dwarf.h"
#include "obj/format.h"

/* As GNU as writes it. Hare's reader takes no later one. */
enum { LINE_VERSION = 3 };

/* A special opcode steps the line by one of LINE_RANGE amounts, from LINE_BASE up. */
enum { LINE_BASE = -5, LINE_RANGE = 14, OPCODE_BASE = 13 };

static void put_line_header(struct object *object, struct buffer *out)
{
    /* clang-format off */
    static const uint8_t fixed[] = {
        1, true,                                      /* steps of a byte; all rows are statements */
        (uint8_t)LINE_BASE, LINE_RANGE, OPCODE_BASE,
        0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1,           /* operands of the standard opcodes */
        0                                             /* no directories */
    };
    /* clang-format on */
    open_record(out);
    put_le(out, LINE_VERSION, 2);
    size_t start = open_record(out);
    put_bytes(out, fixed, sizeof fixed);
    for (file_index i = 0; i < object->module->debug_files.count; i++) {
        put_terminated(out, debug_file_name(object, i));
        put_le(out, 0, 3); /* no directory, time or size */
    }
    put_char(out, 0);
    close_record(out, start);
}

static void put_extended(struct buffer *out, unsigned opcode, unsigned operand_size)
{
    put_le(out, (1 + operand_size) << 8 | opcode << 16, 3);
}

static void put_row(struct buffer *out, const struct line_event *from, const struct line_event *to)
{
    if (to->file != from->file)
        put_operation(out, DW_LNS_set_file, to->file + 1);
    if (to->column != from->column)
        put_operation(out, DW_LNS_set_column, to->column);
    int64_t lines = (int64_t)to->line - from->line;
    if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
        put_le(out, DW_LNS_advance_line, 1);
        put_sleb(out, lines);
        lines = 0;
    }
    uint64_t special = (uint64_t)(lines - LINE_BASE + OPCODE_BASE);
    uint64_t bytes = to->offset - from->offset;
    if (special + LINE_RANGE * bytes > UINT8_MAX) {
        put_operation(out, DW_LNS_advance_pc, bytes);
        bytes = 0;
    }
    bool moves = lines || to->offset != from->offset;
    put_le(out, moves ? special + LINE_RANGE * bytes : DW_LNS_copy, 1);
}

/* Each function is a sequence of its own, so a linker may move or drop it. */
static void put_sequence(struct draft *lines, const struct piece *piece)
{
    struct buffer *out = &lines->bytes;
    put_extended(out, DW_LNE_set_address, ADDRESS_SIZE);
    ph_draft_address(lines, piece->definition->symbol, 0);
    const struct line_event *state = &(struct line_event){.line = 1};
    for (uint32_t i = 0; i < piece->lines.count; i++) {
        put_row(out, state, &piece->lines.at[i]);
        state = &piece->lines.at[i];
    }
    put_operation(out, DW_LNS_advance_pc, buffer_size(&piece->code) - state->offset);
    put_extended(out, DW_LNE_end_sequence, 0);
}

void ph_add_to_line_table(struct draft *table, struct object *object, const struct piece *piece)
{
    if (!table->object) {
        *table = new_draft(object, dwarf_section_name(object, DWARF_LINES));
        put_line_header(object, &table->bytes);
    }
    if (piece->lines.count)
        put_sequence(table, piece);
}

void ph_close_line_table(struct draft *table)
{
    close_record(&table->bytes, 4);
}
