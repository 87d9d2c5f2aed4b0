/* The addresses of blocks, and the jumps to them.
 *
 * Such an address is a symbol, which ph_define_block() defines and its function's definition lists.
 * So data and other functions can hold it before the function's body is built. */
#ifndef PHIAL_IR_FRONT_INDIRECT_H
#define PHIAL_IR_FRONT_INDIRECT_H

#include "ir/front/body.h"

/* A block's symbol is named with this, its function's name, an `@` and a label. The prefix keeps it
 * out of symbol tables, where it would pass for the start of a function. */
#define BLOCK_PREFIX ".L"

/* Only printing depends on the label. */
void ph_name_block(struct module *module, symbol_index block, symbol_index function,
                   struct string label);
symbol_index ph_add_block_symbol(struct module *module, symbol_index function, struct string label);

/* The function's definition must also have `block` among its `blocks`. */
void ph_define_block(struct module *module, symbol_index block, symbol_index function,
                     source_place place);

/* Gives the label of the next of the definition's `blocks`. Each is given before the body ends. */
void ph_add_addressed_label(struct body *body, struct label_use label);

/* With no targets, the jump may go to any block whose address is taken, and is no predecessor that
 * a phi could name. A target that is listed twice counts once. */
void ph_end_with_indirect_jump(struct body *body, ref address, const struct label_use *targets,
                               uint32_t count, source_place place);

/* A body that has `indirect` needs this after ph_finish_body(). It adds paths, so a front end makes
 * any checks of its own on dominance in between. */
void ph_funnel_indirect_jumps(struct body *body);

#endif
