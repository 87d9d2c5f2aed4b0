/* Finding the reads that no path assigns. */
#ifndef PHIAL_IR_FRONT_UNASSIGNED_H
#define PHIAL_IR_FRONT_UNASSIGNED_H

#include "ir/module.h"

enum unassigned_kind { UNASSIGNED_VARIABLE, UNASSIGNED_SLOT, UNASSIGNED_PART };

struct unassigned {
    source_place place; /* of the instruction that reads */
    struct string name; /* of the variable, or of the one that holds the slot's address */
    enum unassigned_kind kind;
    uint32_t offset; /* in the slot */
};

/* Lists one such read for each slot or variable that has any. */
const struct unassigned *ph_find_unassigned(struct func *f, struct arena *arena, uint32_t *count);

#endif
