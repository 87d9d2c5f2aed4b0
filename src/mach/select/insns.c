/* Adding machine instructions, with the operands that the allocator sees. */
#include "mach/select/insns.h"

/* Returns the room for an instruction, all of which is still to be written. */
static inline struct insn *begin_insn(struct selector *s)
{
    VEC_PUSH(s->arena, s->ra_insts, (phial_ra_inst){.first_operand = s->operands.count});
    VEC_RESERVE(s->arena, s->selected, 1);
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
    struct insn *insn = begin_insn(s);
    init_insn(insn, op, size);
    insn->origin = s->root;
    bool in_memory = address && address->mode != MODE_REGISTER;
    VEC_RESERVE(s->arena, s->operands, COUNT_OF(constraints->rules) + 2);
    phial_ra_operand *operands = s->operands.at + s->operands.count;
    unsigned count = 0;
    for (const struct operand_rule *rule = constraints->rules, *end = rule + constraints->count;
         rule != end; rule++) {
        if (in_memory && rule->field == FIELD_BASE)
            continue;
        value_id value =
            rule->source == FROM_NOWHERE ? ph_new_value(s, CLASS_INT) : values[rule->source];
        assert(value);
        if (rule->field != FIELD_NONE)
            link_operand(insn, rule->field, count);
        operands[count++] = (phial_ra_operand){value, rule->role, rule->constraint, rule->arg};
    }
    if (in_memory) {
        set_address(insn, address);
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
    phial_ra_inst *inst = last_added(s);
    inst->num_operands = (uint16_t)count;
    inst->flags = constraints->flags & ~(in_memory ? PHIAL_RA_COMMUTES : 0);
    inst->clobbers = constraints->clobbers;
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
