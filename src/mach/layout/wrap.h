/* Shrink-wrapping. */
#ifndef PHIAL_MACH_LAYOUT_WRAP_H
#define PHIAL_MACH_LAYOUT_WRAP_H

#include "mach/layout/graph.h"

/* The fragment at whose start the prologue should run. It dominates all that needs the frame, and
 * is in no loop. Needs the fragments of the blocks and of the edges. */
fragment_id ph_place_prologue(const struct layout *layout);

#endif
