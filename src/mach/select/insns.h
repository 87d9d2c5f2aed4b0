/* Adding machine instructions, with the operands that the allocator sees. */
#ifndef PHIAL_MACH_SELECT_INSNS_H
#define PHIAL_MACH_SELECT_INSNS_H

#include "mach/select/values.h"

/* Where an operand's value comes from: an index in what ph_add_insn() is given, or a new integer
 * that nothing reads. */
enum value_source { FROM_RESULT, FROM_FIRST, FROM_SECOND, FROM_THIRD, FROM_NOWHERE };

struct operand_rule {
    uint8_t source, field;
    uint8_t role, constraint; /* these are as in phial_ra_operand */
    uint16_t arg;
};

/* What a kind of instruction asks of the allocator. */
struct constraints {
    uint8_t count, flags, clobbers;
    struct operand_rule rules[NUM_FIELDS];
};

/* These add an instruction with no operands yet. */
struct insn *ph_begin_insn(struct selector *s, struct insn insn);
struct insn *ph_begin_op(struct selector *s, unsigned op, unsigned size);

/* If `address` is not a register, its base and index take the place of the operands
 * in FIELD_BASE. The instruction stays where it is until the next is added. */
struct insn *ph_add_insn(struct selector *s, unsigned op, unsigned size,
                         const struct constraints *constraints, const value_id *values,
                         const struct address *address);

/* The allocator's view of the instruction that was added last. */
static inline phial_ra_inst *last_added(const struct selector *s)
{
    return &s->ra_insts[s->selected.count - 1];
}

static inline void add_operand(struct selector *s, phial_ra_operand operand)
{
    VEC_PUSH(s->arena, s->operands, operand);
    last_added(s)->num_operands++;
}

/* Has the instruction that was added last read `value` in the register `reg`. */
static inline void use_in_register(struct selector *s, value_id value, unsigned reg)
{
    add_operand(s, phial_ra_fixed(phial_ra_use(value), reg));
}

/* Makes the instruction that was added last the call of a thread-local descriptor's routine, with
 * the registers of its argument and its result. Returns the result. */
static inline value_id end_descriptor_call(struct selector *s, value_id descriptor,
                                           unsigned argument_reg, unsigned result_reg,
                                           unsigned clobbers)
{
    value_id address = temporary(s);
    use_in_register(s, descriptor, argument_reg);
    add_operand(s, phial_ra_fixed(phial_ra_def(address), result_reg));
    last_added(s)->clobbers = (uint8_t)clobbers;
    last_added(s)->flags |= PHIAL_RA_CALL;
    s->m->frame.has_calls = true;
    return address;
}

/* A value that holds `address`, which may take an instruction. */
value_id ph_address_value(struct selector *s, const struct address *address);

/* Copies `size` bytes by calls of `copy` on chunks of `widest` bytes or a lower power of two. With
 * `overlap`, the last may cover bytes again where that is allowed. */
void ph_copy_in_chunks(struct selector *s, struct address to, struct address from, uint32_t size,
                       unsigned widest, bool overlap,
                       void (*copy)(struct selector *s, const struct address *to,
                                    const struct address *from, unsigned size));

#endif
