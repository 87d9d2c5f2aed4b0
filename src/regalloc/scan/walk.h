/* The walk of `scan` over the blocks. */
#ifndef PHIAL_REGALLOC_SCAN_WALK_H
#define PHIAL_REGALLOC_SCAN_WALK_H

#include "regalloc/scan/scan.h"

/* Allocates a class that overlaps no other, and reconciles its edges. */
void ph_scan_class(struct scan *s, unsigned cls);

#endif
