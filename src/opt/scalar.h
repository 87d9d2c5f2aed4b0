/* The passes over values, memory and calls. Each file states its contract. */
#ifndef PHIAL_OPT_SCALAR_H
#define PHIAL_OPT_SCALAR_H

#include "opt/pass.h"

unsigned ph_promote(struct func *f, const struct pass_context *context);
/* The same, but it does nothing unless there is a slot to promote. */
unsigned ph_promote_again(struct func *f, const struct pass_context *context);
unsigned ph_inline(struct func *f, const struct pass_context *context);
unsigned ph_simplify(struct func *f, const struct pass_context *context);
unsigned ph_read_constant_data(struct func *f, const struct pass_context *context);
unsigned ph_remove_dead_code(struct func *f, const struct pass_context *context);

#endif
