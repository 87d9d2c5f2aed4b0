/* The steps of ph_finish_body(). */
#ifndef PHIAL_IR_FRONT_FINISH_H
#define PHIAL_IR_FRONT_FINISH_H

#include "ir/front/body.h"

/* See indirect.h. */
struct indirect_jumps {
    VEC(struct label_use) addressed; /* one for each of the definition's `blocks` */
    index_vec unlisted;              /* the blocks that end in a jump that lists no targets */
    block_index shared;              /* where those lead, or NONE */
};

/* For a body that has `indirect`, before its edges are made. */
void ph_close_indirect_jumps(struct body *body);

/* Makes the edges, and puts the operands of phis in their order. */
void ph_resolve_labels(struct body *body);

/* Checks the noted reads, drops unreachable blocks, and leaves the function in strict SSA. */
void ph_resolve_variables(struct body *body);

/* Restores strict SSA once edges have been added, and makes a variable of each result that may be
 * read after its call has thrown. Every block that has not been removed is reached. */
void ph_demote_undominated(struct body *body);

/* A slot that stands for a variable of `type`. `at` is in the entry block. */
ref ph_build_variable_slot(struct builder at, enum type type);

#endif
