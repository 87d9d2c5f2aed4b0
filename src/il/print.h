/* Printing functions. One that holds only what the IL can say is printed as valid IL. */
#ifndef PHIAL_IL_PRINT_H
#define PHIAL_IL_PRINT_H

#include "ir/module.h"

/* Instruction n is %.n and block n is @bn. The function may be open or saved. */
void ph_print_function(struct buffer *out, const struct func *f);

/* The block's label in the IL, without its sigil; empty if a pass made the block. */
struct string ph_block_label(const struct func *f, uint32_t block);

/* The temporary that is assigned at `place`, without its sigil; empty if there is none. */
struct string ph_assigned_name(const struct module *module, uint32_t place);

#endif
