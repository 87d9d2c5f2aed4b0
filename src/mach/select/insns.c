/* Adding machine instructions, with the operands that the allocator sees. */
#include "mach/select/insns.h"

static NEVER_INLINE void grow_insns(struct selector *s)
{
    uint32_t count = s->selected.count, capacity = s->selected.capacity;
    VEC_RESERVE(s->arena, s->selected, 1);
    s->ra_insts = ph_vec_grow(s->arena, s->ra_insts, count, &capacity, s->selected.capacity,
                              sizeof *s->ra_insts);
}

/* Returns the room for an instruction, all of which is still to be written. */
static inline struct insn *begin_insn(struct selector *s)
{
    if (UNLIKELY(s->selected.count == s->selected.capacity))
        grow_insns(s);
    s->ra_insts[s->selected.count] = (phial_ra_inst){.first_operand = s->operands.count};
    return &s->selected.at[s->selected.count++];
}

struct insn *ph_begin_insn(struct selector *s, struct insn insn)
{
    struct insn *added = begin_insn(s);
    *added = insn;
    added->origin = s->root;
    return added;
}

struct insn *ph_begin_op(struct selector *s, unsigned op, unsigned size)
{
    struct insn *insn = init_insn(begin_insn(s), op, size);
    insn->origin = s->root;
    return insn;
}

struct insn *ph_add_insn(struct selector *s, unsigned op, unsigned size,
                         const struct constraints *constraints, const value_id *values,
                         const struct address *address)
{
    struct insn *insn = init_insn(begin_insn(s), op, size);
    phial_ra_inst *inst = last_added(s);
    insn->origin = s->root;
    inst->flags = constraints->flags;
    inst->clobbers = constraints->clobbers;
    VEC_RESERVE(s->arena, s->operands, COUNT_OF(constraints->rules) + 2);
    phial_ra_operand *operands = s->operands.at + s->operands.count;
    unsigned count = 0, replaced = address->mode == MODE_REGISTER ? NUM_FIELDS : FIELD_BASE;
    for (const struct operand_rule *rule = constraints->rules, *end = rule + constraints->count;
         rule != end; rule++) {
        unsigned field = rule->field;
        value_id value =
            UNLIKELY(rule->source == FROM_NOWHERE) ? temporary(s) : values[rule->source];
        operands[count] = (phial_ra_operand){value, rule->role, rule->constraint, rule->arg};
        assert(value || field == replaced);
        if (LIKELY(field != FIELD_NONE))
            link_operand(insn, field, count);
        count += field != replaced;
    }
    if (replaced == FIELD_BASE) {
        inst->flags &= ~PHIAL_RA_COMMUTES;
        set_address(insn, address);
        insn->regs[FIELD_BASE] = NO_REG;
        if (address->base) {
            link_operand(insn, FIELD_BASE, count);
            operands[count++] = phial_ra_use(address->base);
        }
        if (address->index) {
            link_operand(insn, FIELD_INDEX, count);
            operands[count++] = phial_ra_use(address->index);
        }
    }
    s->operands.count += count;
    inst->num_operands = (uint16_t)count;
    return insn;
}

value_id ph_address_value(struct selector *s, const struct address *address)
{
    static const struct constraints defines = {
        .count = 1, .rules = {{FROM_RESULT, FIELD_MAIN, PHIAL_RA_DEF, PHIAL_RA_REG, 0}}};
    if (address->mode == MODE_BASE && !address->index && !address->offset)
        return address->base;
    value_id value = temporary(s);
    ph_add_insn(s, s->isa->take_address, POINTER_SIZE, &defines, &value, address);
    return value;
}

void ph_copy_in_chunks(struct selector *s, struct address to, struct address from, uint32_t size,
                       unsigned widest, bool overlap,
                       void (*copy)(struct selector *s, const struct address *to,
                                    const struct address *from, unsigned size))
{
    const struct inst *root = &s->insts[s->root]; /* or a call, which copies an argument */
    overlap &= (root->op == OP_BLIT ? is_plain_access(s->f, root)
                                    : func_promises(s->f, PROMISE_PLAIN_MEMORY)) ||
               (is_frame_mode(to.mode) && is_frame_mode(from.mode));
    for (uint32_t left = size; left;) {
        unsigned chunk = MIN(widest, 1u << highest_bit(left));
        bool can_double = chunk < widest && 2 * chunk <= size;
        if (overlap && chunk < left && can_double) {
            chunk *= 2;
            to.offset -= (int32_t)(chunk - left);
            from.offset -= (int32_t)(chunk - left);
            left = chunk;
        }
        copy(s, &to, &from, chunk);
        to.offset += (int32_t)chunk;
        from.offset += (int32_t)chunk;
        left -= chunk;
    }
}
