/* Unwind events as .cfi directives. */
#include "obj/asm/assembly.h"

void ph_put_cfi_event(struct buffer *out, enum unwind_event event, unsigned reg, int32_t offset)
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

static void put_exceptions(struct object *object, const struct exception_table *table)
{
    struct buffer *out = &object->out;
    ph_put_format(out, "\t.cfi_personality %d,", CELL_ENCODING);
    ph_put_part_label(object, table->personality_cell.number);
    ph_put_format(out, "\n\t.cfi_lsda %d,", DISTANCE_ENCODING);
    ph_put_part_label(object, table->place.number);
    put_char(out, '\n');
}

static void open_function(struct object *object, const struct piece *piece)
{
    put_text(&object->out, "\t.cfi_startproc\n");
    if (UNLIKELY(piece->exceptions))
        put_exceptions(object, piece->exceptions);
}

void ph_close_cfi(struct object *object, const struct piece *piece)
{
    (void)piece;
    put_text(&object->out, "\t.cfi_endproc\n");
}

const struct unwind_syntax ph_cfi_syntax = {open_function, ph_close_cfi, ph_put_cfi_event};
