/* Copying blocks, and restoring SSA form afterwards.
 *
 * A value that is used outside a copied block becomes a variable with several definitions. Until
 * ph_finish_duplication(), an operand that names it means whichever definition ran last, so any
 * number of copies cost one repair. In between, blocks may change only through these calls, or by
 * losing edges, or by having an edge of a copy split. */
#ifndef PHIAL_OPT_CFG_DUPLICATE_H
#define PHIAL_OPT_CFG_DUPLICATE_H

#include "ir/edit.h"

/* Zeroed but for its first three fields, it is ready for use. */
struct duplicator {
    struct func *f;
    struct arena *scratch;
    bool never_bypasses;          /* so it is not worth a walk to learn which values escape */
    VEC(struct version) versions; /* by instruction; filled when first needed */
    VEC(uint8_t) variables;       /* their types */
    index_vec inputs;
    bool changed;
};

/* Whether control may skip the block when it is known where it goes next: it has no effect, and
 * the phis that its edges feed are the only later users of its own, and of nothing else in it. */
bool ph_can_bypass(struct duplicator *d, block_index block);

/* Sends `entry` past its target, which can be bypassed, to the destination of `onward`. That is an
 * edge of the target, or of a later block that has no phis and can be bypassed too. */
void ph_bypass(struct duplicator *d, struct exit entry, struct exit onward);

/* Returns a copy of the block that nothing enters yet. Unless `onward` is NULL, the copy ends in a
 * jump to its destination; it is an edge as for ph_bypass(). */
block_index ph_duplicate(struct duplicator *d, block_index block, const struct exit *onward);

/* Sends `entry` to a copy of its target. */
void ph_enter_copy(struct duplicator *d, struct exit entry, block_index copy);

/* Restores SSA form. Every block must be reached; blocks may have been tidied first. */
void ph_finish_duplication(struct duplicator *d);

#endif
