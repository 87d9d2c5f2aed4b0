/* Where to store the registers that must be sheltered. */
#ifndef PHIAL_REGALLOC_EXTEND_SHELTER_STORES_H
#define PHIAL_REGALLOC_EXTEND_SHELTER_STORES_H

#include "regalloc/extend/trace.h"

/* Each of `needs` is a register whose shelter must equal it as the instruction at its site starts.
 * They are sorted by site. Returns the stores that see to it, each to come last in its gap. */
survivor_vec ph_place_shelter_stores(const struct extended_result *extended, survivor_vec needs);

#endif
