/* Operands in memory, during selection. */
#ifndef PHIAL_MACH_SELECT_ADDRESS_H
#define PHIAL_MACH_SELECT_ADDRESS_H

#include "mach/select/selector.h"

/* An operand that may be in memory. Its fields are those of struct insn, with values for registers.
 * With MODE_REGISTER, it is the value `base`. */
struct address {
    value_id base, index;
    int32_t offset;
    uint32_t symbol;
    uint8_t mode, shift;
};

/* Whether `r` is a frame object. If so, sets the mode and symbol of `*address` and adds to its
 * offset. */
bool ph_frame_address(struct selector *s, ref r, struct address *address);

/* The jump table of the switch that is being selected. Ask for it once. */
struct address ph_table_address(struct selector *s);

/* `size` is 4, 8 or 16 bytes, of which any above 8 are zeros. */
static inline struct address literal_address(uint64_t bits, unsigned size)
{
    return (struct address){.mode = MODE_LITERAL,
                            .symbol = (uint32_t)bits,
                            .offset = (int32_t)(bits >> 32),
                            .shift = (uint8_t)lowest_bit(size)};
}

static inline struct address in_register(value_id value)
{
    return (struct address){.mode = MODE_REGISTER, .base = value};
}

/* Sets all of an instruction's address but its registers. */
static inline void set_address(struct insn *insn, const struct address *address)
{
    insn->mode = address->mode;
    insn->shift = address->shift;
    insn->offset = address->offset;
    insn->symbol = address->symbol;
}

#endif
