/* The DWARF tables that an assembler would make from directives: .eh_frame for every function, and
 * a line table for those that have source lines. */
#include "obj/dwarf.h"
#include "obj/writers.h"

struct dwarf {
    struct draft frames, lines;
    size_t last_frame; /* where its record starts */
};

/* As GNU as writes it. Hare's reader takes no later one. */
enum { LINE_VERSION = 3 };

/* The line program's special opcodes step the line by LINE_BASE up to LINE_BASE +
 * LINE_RANGE - 1. */
enum { LINE_BASE = -5, LINE_RANGE = 14, OPCODE_BASE = 13 };

/* ---- Call frames ---------------------------------------------------------------------------- */

static void close_frame_record(struct buffer *out, size_t start, unsigned align)
{
    put_le(out, 0, -buffer_size(out) % align); /* DW_CFA_nop */
    close_record(out, start);
}

/* What all functions share: the frame on entry, and addresses as 32-bit distances. */
static void put_common_frame(struct buffer *out, const struct object_target *target)
{
    size_t start = open_record(out);
    put_le(out, 0, 4);
    put_le(out, 1, 1); /* version */
    put_terminated(out, STRING("zR"));
    put_uleb(out, target->code_unit);
    put_sleb(out, DATA_FACTOR);
    put_le(out, target->return_register, 1);
    put_uleb(out, 1);
    put_le(out, DW_EH_PE_pcrel | DW_EH_PE_sdata4, 1);
    put_le(out, DW_CFA_def_cfa, 1);
    put_uleb(out, target->stack_register);
    put_uleb(out, target->pushed_by_call);
    if (target->pushed_by_call) {
        put_le(out, DW_CFA_offset | target->return_register, 1);
        put_uleb(out, target->pushed_by_call / -DATA_FACTOR);
    }
    close_frame_record(out, start, 4);
}

/* Returns where its record starts. */
static size_t put_frame(struct draft *frames, const struct piece *piece,
                        const struct site *function)
{
    struct buffer *out = &frames->bytes;
    size_t start = open_record(out);
    put_le(out, start, 4); /* back to the common record */
    ph_draft_fixup(frames, RELOC_REL32, function->section, function->offset);
    put_le(out, function->size, 4);
    put_uleb(out, 0); /* no augmentation */
    put_bytes(out, piece->unwind.start, buffer_size(&piece->unwind));
    close_frame_record(out, start, 4);
    return start;
}

/* ---- Source lines --------------------------------------------------------------------------- */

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
    for (uint32_t i = 0; i < object->module->debug_files.count; i++) {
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
    put_le(out, lines || to->offset != from->offset ? special + LINE_RANGE * bytes : DW_LNS_copy,
           1);
}

/* Each function is a sequence of its own, so a linker may move or drop it. */
static void put_sequence(struct draft *lines, const struct piece *piece,
                         const struct site *function)
{
    struct buffer *out = &lines->bytes;
    put_extended(out, DW_LNE_set_address, ADDRESS_SIZE);
    ph_draft_address(lines, function->definition->symbol, 0);
    const struct line_event *state = &(struct line_event){.line = 1};
    for (uint32_t i = 0; i < piece->lines.count; i++) {
        put_row(out, state, &piece->lines.at[i]);
        state = &piece->lines.at[i];
    }
    put_operation(out, DW_LNS_advance_pc, function->size - state->offset);
    put_extended(out, DW_LNE_end_sequence, 0);
}

void ph_dwarf_piece(struct object *object, const struct piece *piece)
{
    if (!object->dwarf) {
        object->dwarf = NEW(object->arena, struct dwarf, 1);
        *object->dwarf = (struct dwarf){.frames = new_draft(object, STRING(".eh_frame")),
                                        .lines = new_draft(object, STRING(".debug_line"))};
        put_common_frame(&object->dwarf->frames.bytes, object->target);
    }
    struct dwarf *dwarf = object->dwarf;
    const struct site *function = &object->sections->sites[piece->definition->symbol];
    dwarf->last_frame = put_frame(&dwarf->frames, piece, function);
    if (piece->scopes.count == 0)
        return;
    if (buffer_size(&dwarf->lines.bytes) == 0)
        put_line_header(object, &dwarf->lines.bytes);
    if (piece->lines.count)
        put_sequence(&dwarf->lines, piece, function);
}

struct draft ph_line_table(struct object *object)
{
    close_record(&object->dwarf->lines.bytes, 4);
    return object->dwarf->lines;
}

/* Zeros between two objects' frames would read as the end of them all. So these ask for none before
 * them, and end where the most aligned that could follow would start. */
void ph_file_frames(struct object *object)
{
    struct dwarf *dwarf = object->dwarf;
    if (!dwarf)
        return;
    close_frame_record(&dwarf->frames.bytes, dwarf->last_frame, ADDRESS_SIZE);
    ph_draft_file(&dwarf->frames, SECTION_LOAD, 4);
}
