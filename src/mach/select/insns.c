/* Adding machine instructions, with the operands that the allocator sees. */
#include "mach/select/insns.h"

static inline struct insn *begin_insn(struct selector *s, const struct insn *model)
{
    VEC_PUSH(s->arena, s->ra_insts, (phial_ra_inst){.first_operand = s->operands.count});
    VEC_PUSH(s->arena, s->selected, *model);
    VEC_LAST(s->selected).origin = s->root;
    return &VEC_LAST(s->selected);
}

struct insn *ph_begin_insn(struct selector *s, struct insn insn)
{
    return begin_insn(s, &insn);
}

struct insn *ph_add_insn(struct selector *s, unsigned op, unsigned size,
                         const struct constraints *constraints, const uint32_t *values,
                         const struct address *address)
{
    static const struct insn blank = {.regs = {NO_REG, NO_REG, NO_REG, NO_REG}};
    struct insn *insn = begin_insn(s, &blank);
    insn->op = (uint8_t)op;
    insn->size = (uint8_t)size;
    bool in_memory = address && address->mode != MODE_REGISTER;
    VEC_RESERVE(s->arena, s->operands, COUNT_OF(constraints->rules) + 2);
    phial_ra_operand *operands = s->operands.at + s->operands.count;
    unsigned count = 0, fields = 0;
    for (const struct operand_rule *rule = constraints->rules, *end = rule + constraints->count;
         rule != end; rule++) {
        if (in_memory && rule->field == FIELD_BASE)
            continue;
        uint32_t value =
            rule->source == FROM_NOWHERE ? ph_new_value(s, CLASS_INT) : values[rule->source];
        assert(value);
        fields |= FIELDS(count, rule->field);
        operands[count++] = (phial_ra_operand){value, rule->role, rule->constraint, rule->arg};
    }
    if (in_memory) {
        set_address(insn, address);
        if (address->base) {
            fields |= FIELDS(count, FIELD_BASE);
            operands[count++] = phial_ra_use(address->base);
        }
        if (address->index) {
            fields |= FIELDS(count, FIELD_INDEX);
            operands[count++] = phial_ra_use(address->index);
        }
    }
    assert(count <= MAX_FIELD_OPERANDS);
    insn->fields = (uint16_t)fields;
    s->operands.count += count;
    phial_ra_inst *inst = last_added(s);
    inst->num_operands = (uint16_t)count;
    inst->flags = constraints->flags & ~(in_memory ? PHIAL_RA_COMMUTES : 0);
    inst->clobbers = constraints->clobbers;
    return insn;
}

void ph_copy_in_chunks(struct selector *s, struct address to, struct address from, uint32_t size,
                       unsigned widest, bool overlap,
                       void (*copy)(struct selector *s, const struct address *to,
                                    const struct address *from, unsigned size))
{
    overlap &= is_promised(s->f->module, PROMISE_PLAIN_MEMORY) ||
               (is_frame_mode(to.mode) && is_frame_mode(from.mode));
    for (uint32_t left = size; left;) {
        unsigned chunk = MIN(widest, 1u << highest_bit(left));
        if (overlap && chunk < left && chunk < widest && 2 * chunk <= size) {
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
