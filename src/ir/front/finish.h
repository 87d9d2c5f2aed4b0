/* The steps of ph_finish_body(). */
#ifndef PHIAL_IR_FRONT_FINISH_H
#define PHIAL_IR_FRONT_FINISH_H

#include "ir/front/body.h"

/* Makes the edges, and puts the operands of phis in their order. */
void ph_resolve_labels(struct body *body);

/* Checks the noted reads, drops unreachable blocks, and leaves the function in strict SSA. */
void ph_resolve_variables(struct body *body);

#endif
