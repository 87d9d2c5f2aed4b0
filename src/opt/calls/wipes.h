/* Slots that a function wipes.
 *
 * A key is cleared before its function returns, so that it is not left on the stack. Once the calls
 * that were given its address are inlined, nothing reads those stores, and the key itself could be
 * promoted and spilled to where they do not reach. So such a slot is marked first. */
#ifndef PHIAL_OPT_CALLS_WIPES_H
#define PHIAL_OPT_CALLS_WIPES_H

#include "opt/pass.h"

/* Exposes each slot whose last use is to have zeros stored, or to be given to a call that can only
 * write. One walk over the function. */
void ph_expose_wiped_slots(struct func *f, const struct pass_context *context);

#endif
