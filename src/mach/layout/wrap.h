/* Shrink-wrapping. */
#ifndef PHIAL_MACH_LAYOUT_WRAP_H
#define PHIAL_MACH_LAYOUT_WRAP_H

#include "mach/layout/graph.h"

/* Says which of the fragments of the blocks and of the edges are `framed`, and arranges the frame
 * to suit. No path enters those twice. */
void ph_choose_framed(struct layout *layout);

#endif
