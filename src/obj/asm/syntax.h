/* What an object format decides about assembly: how symbols are spelled, and the directives for
 * sections, definitions and unwinding. Those for data, alignment and lines suit every format. */
#ifndef PHIAL_OBJ_ASM_SYNTAX_H
#define PHIAL_OBJ_ASM_SYNTAX_H

#include "obj/exceptions.h"

struct unwind_syntax {
    /* The lines around a function's code, with those that name its exception table. */
    void (*open)(struct object *object, const struct piece *piece);
    void (*close)(struct object *object, const struct piece *piece);
    void (*put_event)(struct buffer *out, enum unwind_event event, unsigned reg, int32_t offset);
};

/* The .cfi directives, of which an assembler makes DWARF's call frames. */
extern const struct unwind_syntax ph_cfi_syntax;
void ph_put_cfi_event(struct buffer *out, enum unwind_event event, unsigned reg, int32_t offset);
void ph_close_cfi(struct object *object, const struct piece *piece);

/* Each function writes whole lines to the object's output. */
struct asm_syntax {
    /* Sets the object's spellings, once it has a label prefix. */
    void (*spell_symbols)(struct object *object);

    void (*switch_section)(struct object *object, section_index section);

    /* Before a definition's contents, its linkage and its label; and what follows them. */
    void (*open_definition)(struct object *object, const struct definition *definition);
    void (*close_data)(struct object *object, const struct definition *definition, uint64_t size);
    void (*close_function)(struct object *object, const struct definition *definition);
    void (*put_common)(struct object *object, const struct definition *definition, uint64_t size);

    /* A FIELD_LINK: see draft.h. */
    void (*put_link)(struct object *object, section_index section, uint32_t byte);

    const struct unwind_syntax *unwind;

    /* What ends the file. */
    void (*finish)(struct object *object);

    /* If linkers cut sections at their symbols: how those start that stand before what has none. */
    const char *atom_prefix;
    bool needs_debug_unit; /* its assembler writes a line table, but nothing that leads to it */
};

#endif
