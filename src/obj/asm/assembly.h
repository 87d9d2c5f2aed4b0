/* What the files that write assembly share. */
#ifndef PHIAL_OBJ_ASM_ASSEMBLY_H
#define PHIAL_OBJ_ASM_ASSEMBLY_H

#include "obj/asm/syntax.h"
#include "obj/draft.h"
#include "obj/dwarf/info.h"
#include "obj/format.h"

/* The object's `state`. */
struct assembly {
    section_index current_section;
    struct debug_info debug_info;
    uint32_t num_atoms;
};

static inline const struct asm_syntax *syntax_of(const struct object *object)
{
    return format_of(object)->syntax;
}

/* Comes before a pool or a draft that is loaded. */
static inline void start_atom(struct object *object)
{
    struct assembly *assembly = object->state;
    if (syntax_of(object)->atom_prefix) {
        put_text(&object->out, syntax_of(object)->atom_prefix);
        put_unsigned(&object->out, assembly->num_atoms++);
        put_text(&object->out, ":\n");
    }
}

/* ---- labels.c ------------------------------------------------------------------------------- */

/* Sets the object's label prefix. */
void ph_choose_label_prefix(struct object *object);

/* Writes how the labels of a function start, and returns the end. */
char *ph_write_label_prefix(char *to, const struct object *object, symbol_index function);

/* A generated name for a symbol. Each letter `kind` gives it another. */
struct string ph_make_alias(struct object *object, char kind, symbol_index symbol);

/* ---- data.c --------------------------------------------------------------------------------- */

/* Writes any bytes as a string that GNU as reads back unchanged. */
void ph_put_quoted(struct buffer *out, struct string text);

/* Switches to a section, and pads it with no-ops if code follows, or else with zeros. */
void ph_enter_section(struct object *object, section_index index, uint32_t align, bool for_code);

/* Writes the contents of data, in `section`. */
void ph_put_items(struct object *object, const struct definition *definition, section_index section,
                  uint64_t size);

/* ---- draft.c and code.c --------------------------------------------------------------------- */

void ph_print_draft(const struct draft *draft, section_index section, uint32_t align);

/* Its bytes and fields alone, in whichever section is current. */
void ph_print_contents(const struct draft *draft);

/* The label at the start of the draft in a section, plus `byte`, to the end of the line. */
void ph_put_draft_place(struct object *object, section_index section, uint32_t byte);

/* The label of a draft that is filed as a part. */
void ph_put_part_label(struct object *object, uint32_t number);

extern const struct notation ph_text_notation;

#endif
