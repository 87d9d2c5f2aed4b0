/* Ordering the fragments. */
#ifndef PHIAL_MACH_LAYOUT_ORDER_H
#define PHIAL_MACH_LAYOUT_ORDER_H

#include "mach/layout/graph.h"

/* Sets each fragment's `next` and `align`. The entry comes first. */
void ph_order_fragments(struct layout *layout);

#endif
