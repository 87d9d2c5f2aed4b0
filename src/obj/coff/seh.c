/* The steps of a prologue as .seh directives. A function that has none needs no directive. */
#include "obj/asm/assembly.h"
#include "obj/coff/syntax.h"

static void put_register(struct buffer *out, unsigned reg)
{
    static const char named[][5] = {"%rax", "%rcx", "%rdx", "%rbx", "%rsp", "%rbp", "%rsi", "%rdi"};
    if (reg < COUNT_OF(named)) {
        put_bytes(out, named[reg], sizeof named[reg] - 1);
    } else {
        put_text(out, "%r");
        put_unsigned(out, reg);
    }
}

static void put_step(struct buffer *out, enum unwind_event event, unsigned reg, int32_t offset)
{
    switch (event) {
    case UNWIND_PUSHED:
        put_text(out, "\t.seh_pushreg ");
        put_register(out, reg);
        break;
    case UNWIND_LOWERED:
        put_text(out, "\t.seh_stackalloc ");
        put_signed(out, offset);
        break;
    case UNWIND_POINTER_SET:
        put_text(out, "\t.seh_setframe ");
        put_register(out, reg);
        ph_put_format(out, ", %d", (int)offset);
        break;
    case UNWIND_VECTOR_SAVED:
        put_text(out, "\t.seh_savexmm %xmm");
        put_unsigned(out, reg);
        put_text(out, ", ");
        put_signed(out, offset);
        break;
    case UNWIND_PROLOGUE_ENDED:
        put_text(out, "\t.seh_endprologue");
        break;
    default:
        return;
    }
    put_char(out, '\n');
}

static void open_function(struct object *object, const struct piece *piece)
{
    struct buffer *out = &object->out;
    if (!piece->has_unwind_events)
        return;
    put_text(out, "\t.seh_proc ");
    put_string(out, symbol_spelling(piece, piece->definition->symbol));
    put_char(out, '\n');
    if (UNLIKELY(piece->exceptions)) {
        put_text(out, "\t.seh_handler ");
        put_string(out, symbol_spelling(piece, piece->exceptions->personality));
        put_text(out, ", @unwind, @except\n");
    }
}

static void close_function(struct object *object, const struct piece *piece)
{
    const struct assembly *assembly = object->state;
    if (UNLIKELY(piece->exceptions)) {
        put_text(&object->out, "\t.seh_handlerdata\n");
        ph_print_contents(piece->exceptions->unfiled);
        syntax_of(object)->switch_section(object, assembly->current_section);
    }
    if (piece->has_unwind_events)
        put_text(&object->out, "\t.seh_endproc\n");
}

const struct unwind_syntax ph_seh_syntax = {open_function, close_function, put_step};
