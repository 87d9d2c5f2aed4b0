/* Source lines in finished code. */
#ifndef PHIAL_MACH_EMIT_LINES_H
#define PHIAL_MACH_EMIT_LINES_H

#include "mach/mach.h"

/* Puts an M_LINE in m->code wherever the location changes, and tells `piece` of the inlined calls
 * that have code left. The function has locations. */
void ph_add_lines(struct mach *m, struct piece *piece);

#endif
