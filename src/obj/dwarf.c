/* The DWARF sections of an ELF object: .eh_frame for every function, and for those that have source
 * lines a line table, with the least .debug_info that makes a debugger read it. */
#include "obj/dwarf.h"
#include "obj/writers.h"

/* A section being written, whose fixups do not know their fields yet. */
struct draft {
    struct buffer bytes;
    VEC(struct fixup) fixups;
};

struct dwarf {
    struct draft frames, lines;
    index_vec functions; /* the symbols of those that have lines */
    uint32_t first_file;
};

enum { DWARF_VERSION = 4, ADDRESS_SIZE = 8 };

/* The line program's special opcodes step the line by LINE_BASE up to LINE_BASE +
 * LINE_RANGE - 1. */
enum { LINE_BASE = -5, LINE_RANGE = 14, OPCODE_BASE = 13 };

enum { UNIT_ABBREVIATION = 1, FUNCTION_ABBREVIATION };

static struct draft new_draft(struct object *object)
{
    return (struct draft){.bytes = {.arena = object->arena}};
}

static void put_reference(struct draft *draft, unsigned kind, uint32_t section, uint64_t offset)
{
    VEC_PUSH(draft->bytes.arena, draft->fixups,
             (struct fixup){buffer_size(&draft->bytes), NULL, (int64_t)offset, section,
                            (uint8_t)kind, true});
    put_le(&draft->bytes, 0, kind == RELOC_ABS64 ? 8 : 4);
}

static void put_terminated(struct buffer *out, struct string text)
{
    put_string(out, text);
    put_char(out, 0);
}

/* A record starts with the length of the rest of it. */
static size_t open_record(struct buffer *out)
{
    put_le(out, 0, 4);
    return buffer_size(out);
}

static void close_record(struct buffer *out, size_t start)
{
    store_le32(out->start + start - 4, (uint32_t)(buffer_size(out) - start));
}

/* Where a draft went. The IL may have put data of its own in the section before it. */
struct filed {
    uint32_t section;
    uint64_t offset;
};

static struct filed file_draft(struct object *object, struct string name, const struct draft *draft)
{
    uint32_t index = ph_section_named(object, name);
    struct section *section = section_at(object, index);
    struct extent *extent = ph_section_extend(object, section, buffer_size(&draft->bytes));
    memcpy(extent->bytes, draft->bytes.start, extent->size);
    VEC_RESERVE(object->arena, section->fixups, draft->fixups.count);
    for (uint32_t i = 0; i < draft->fixups.count; i++) {
        struct fixup fixup = draft->fixups.at[i];
        fixup.field = extent->bytes + fixup.offset;
        fixup.offset += extent->offset;
        VEC_PUSH(object->arena, section->fixups, fixup);
    }
    return (struct filed){index, extent->offset};
}

/* ---- Call frames ---------------------------------------------------------------------------- */

static void close_frame_record(struct buffer *out, size_t start)
{
    put_le(out, 0, -buffer_size(out) % 4); /* DW_CFA_nop */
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
    close_frame_record(out, start);
}

static void put_frame(struct draft *frames, const struct piece *piece, const struct site *function)
{
    struct buffer *out = &frames->bytes;
    size_t start = open_record(out);
    put_le(out, start, 4); /* back to the common record */
    put_reference(frames, RELOC_REL32, function->section, function->offset);
    put_le(out, function->size, 4);
    put_uleb(out, 0); /* no augmentation */
    put_bytes(out, piece->unwind.start, buffer_size(&piece->unwind));
    close_frame_record(out, start);
}

/* ---- Source lines --------------------------------------------------------------------------- */

static void put_line_header(struct object *object, struct buffer *out)
{
    static const uint8_t fixed[] = {
        1,          1,           1, (uint8_t)LINE_BASE,
        LINE_RANGE, OPCODE_BASE, /* steps of a byte; all statements */
        0,          1,           1, 1,
        1,          0,           0, 0,
        1,          0,           0, 1, /* operands of standard opcodes */
        0                              /* no directories */
    };
    open_record(out);
    put_le(out, DWARF_VERSION, 2);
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
    put_le(out, special + LINE_RANGE * bytes, 1);
}

/* Each function is a sequence of its own, so a linker may move or drop it. */
static void put_sequence(struct draft *lines, const struct piece *piece,
                         const struct site *function)
{
    struct buffer *out = &lines->bytes;
    put_extended(out, DW_LNE_set_address, ADDRESS_SIZE);
    put_reference(lines, RELOC_ABS64, function->section, function->offset);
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
        *object->dwarf = (struct dwarf){.frames = new_draft(object), .lines = new_draft(object)};
        put_common_frame(&object->dwarf->frames.bytes, object->target);
    }
    struct dwarf *dwarf = object->dwarf;
    uint32_t symbol = piece->definition->symbol;
    const struct site *function = &object->sections->sites[symbol];
    put_frame(&dwarf->frames, piece, function);
    if (piece->lines.count == 0)
        return;
    if (dwarf->functions.count == 0) {
        put_line_header(object, &dwarf->lines.bytes);
        dwarf->first_file = piece->lines.at[0].file;
    }
    VEC_PUSH(object->arena, dwarf->functions, symbol);
    put_sequence(&dwarf->lines, piece, function);
}

/* ---- The compilation unit ------------------------------------------------------------------- */

static struct filed file_abbreviations(struct object *object)
{
    /* clang-format off */
    static const uint8_t abbreviations[] = {
        UNIT_ABBREVIATION, DW_TAG_compile_unit, true,
        DW_AT_stmt_list, DW_FORM_sec_offset,
        DW_AT_low_pc, DW_FORM_addr,
        DW_AT_ranges, DW_FORM_sec_offset,
        DW_AT_name, DW_FORM_string,
        DW_AT_producer, DW_FORM_string,
        0, 0,
        FUNCTION_ABBREVIATION, DW_TAG_subprogram, false,
        DW_AT_name, DW_FORM_string,
        DW_AT_external, DW_FORM_flag,
        DW_AT_low_pc, DW_FORM_addr,
        DW_AT_high_pc, DW_FORM_udata,
        0, 0,
        0
    };
    /* clang-format on */
    struct draft draft = new_draft(object);
    put_bytes(&draft.bytes, abbreviations, sizeof abbreviations);
    return file_draft(object, STRING(".debug_abbrev"), &draft);
}

static const struct site *function_with_lines(const struct object *object, uint32_t i)
{
    return &object->sections->sites[object->dwarf->functions.at[i]];
}

static struct filed file_ranges(struct object *object)
{
    struct draft draft = new_draft(object);
    for (uint32_t i = 0; i < object->dwarf->functions.count; i++) {
        const struct site *function = function_with_lines(object, i);
        put_reference(&draft, RELOC_ABS64, function->section, function->offset);
        put_reference(&draft, RELOC_ABS64, function->section, function->offset + function->size);
    }
    put_le(&draft.bytes, 0, ADDRESS_SIZE);
    put_le(&draft.bytes, 0, ADDRESS_SIZE);
    return file_draft(object, STRING(".debug_ranges"), &draft);
}

static void file_unit(struct object *object, struct filed lines)
{
    struct filed abbreviations = file_abbreviations(object), ranges = file_ranges(object);
    struct draft draft = new_draft(object);
    struct buffer *out = &draft.bytes;
    size_t start = open_record(out);
    put_le(out, DWARF_VERSION, 2);
    put_reference(&draft, RELOC_ABS32, abbreviations.section, abbreviations.offset);
    put_le(out, ADDRESS_SIZE, 1);

    put_uleb(out, UNIT_ABBREVIATION);
    put_reference(&draft, RELOC_ABS32, lines.section, lines.offset);
    put_le(out, 0, ADDRESS_SIZE); /* what the ranges count from */
    put_reference(&draft, RELOC_ABS32, ranges.section, ranges.offset);
    put_terminated(out, debug_file_name(object, object->dwarf->first_file));
    put_terminated(out, STRING("phial " PHIAL_VERSION));
    for (uint32_t i = 0; i < object->dwarf->functions.count; i++) {
        const struct site *function = function_with_lines(object, i);
        put_uleb(out, FUNCTION_ABBREVIATION);
        put_terminated(out, symbol_name(object, function->definition->symbol));
        put_le(out, function->definition->exported, 1);
        put_reference(&draft, RELOC_ABS64, function->section, function->offset);
        put_uleb(out, function->size);
    }
    put_char(out, 0);
    close_record(out, start);
    file_draft(object, STRING(".debug_info"), &draft);
}

void ph_dwarf_finish(struct object *object)
{
    struct dwarf *dwarf = object->dwarf;
    if (!dwarf)
        return;
    /* Aligned no more than its records are: padding between objects would read as the end. */
    struct section *frames =
        section_at(object, file_draft(object, STRING(".eh_frame"), &dwarf->frames).section);
    frames->flags |= SECTION_LOAD;
    frames->align = MAX(frames->align, 4);
    if (dwarf->functions.count) {
        close_record(&dwarf->lines.bytes, 4);
        file_unit(object, file_draft(object, STRING(".debug_line"), &dwarf->lines));
    }
}
