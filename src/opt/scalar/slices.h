/* Which slots can live in registers, and the scalars that each falls into. */
#ifndef PHIAL_OPT_SCALAR_SLICES_H
#define PHIAL_OPT_SCALAR_SLICES_H

#include "ir/values.h"
#include "opt/pass.h"

/* Up to 8 bytes of a slot that every store writes whole or not at all. They are the low bytes of a
 * value of `type`, whose other bytes are unspecified. Or else a vector, of which any access that is
 * not to the whole is to one lane or half. */
struct slice {
    uint32_t offset;
    uint8_t size, type;
};

enum { NO_ACCESS = NUM_ACCESSES, MIXED_ACCESS };

struct split_slot {
    uint32_t size;
    bool stays;                      /* in memory */
    uint8_t plain_access;            /* that all accesses have, at offset 0; else MIXED_ACCESS */
    uint8_t lane;                    /* the access to one of the last vector that it held */
    uint32_t num_stores;             /* a blit counts for each store that it becomes */
    uint32_t first_slice, end_slice; /* by offset; bytes that are never stored may be in none */
    /* While all accesses are alike, `only` describes them and `bytes` is NULL. After that `bytes`
     * holds marks, and at last how many of the slot's slices end at or before each byte. */
    struct slice only;
    uint16_t *bytes;
    uint32_t
        last_listed; /* NONE unless it is large: then it has neither, and each access is a slice */
};

struct sliced_slots {
    VEC(struct split_slot) slots;
    VEC(struct slice) slices;
    uint32_t *slot_of;  /* by OP_SLOT */
    bool any_promoted;  /* some slot does not stay */
    bool holds_address; /* a slot stays because a slot holds its address */
};

/* Leaves every load and store of a promoted slot with that slot itself as its first operand, and
 * no other use of it but through blits. Resolves the operands in reachable blocks. */
struct sliced_slots ph_split_slots(struct func *f, const struct pass_context *context);

/* A much faster test, which is false only if ph_split_slots() would promote nothing. */
bool ph_may_split_slots(const struct func *f, struct arena *scratch);

/* The OP_SLOT that `address` is, or is a constant beyond, or else 0. */
static inline ref slot_under(const struct func *f, ref address)
{
    const struct inst *inst = inst_at(f, address);
    if (inst->op == OP_SLOT)
        return address;
    return inst->op == OP_ADD && inst_at(f, inst->args[0])->op == OP_SLOT &&
                   inst_at(f, inst->args[1])->op == OP_CONST
               ? inst->args[0]
               : 0;
}

static inline bool uses_slot(const struct func *f, ref r)
{
    FOR_OPERANDS (operand, f, inst_at(f, r))
        if (slot_under(f, resolve(f, *operand)))
            return true;
    return false;
}

#endif
