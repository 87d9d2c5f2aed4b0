/* Printing IL. A function that holds only what the IL can say is printed as valid IL. */
#ifndef PHIAL_IL_PRINT_H
#define PHIAL_IL_PRINT_H

#include "ir/module.h"

enum print_form {
    PRINT_DUMP,  /* of a function after any step, with a line for each instruction */
    PRINT_SOURCE /* of one as it was built, whose first instructions are all its parameters */
};

/* In a source, the label of any block whose address is taken, but that no jump goes to. */
#define UNREACHED_LABEL "nowhere"

/* Starts the name of a temporary that stands for an access's base and offset. */
#define ADDRESS_PREFIX ".at"

/* Instruction n is %.n and block n is @bn. The function may be open or saved. */
void ph_print_function_as(struct buffer *out, const struct func *f, enum print_form form);

static inline void ph_print_function(struct buffer *out, const struct func *f)
{
    ph_print_function_as(out, f, PRINT_DUMP);
}

void ph_print_data(struct buffer *out, const struct module *module,
                   const struct definition *definition);
void ph_print_debug_file(struct buffer *out, const struct module *module, file_index file);

/* Parts of those. */
void ph_print_symbol(struct buffer *out, const struct symbol *symbol);
void ph_print_string(struct buffer *out, struct string bytes);
void ph_print_linkage(struct buffer *out, const struct definition *definition);

/* b, h, w, l, s or d. */
char ph_scalar_letter(enum scalar scalar);

#endif
