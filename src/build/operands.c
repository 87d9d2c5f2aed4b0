/* The parts of using values and placing instructions that are not inline. */
#include "build/builder.h"

void ph_note_far_use(phial_builder *b, ref value, block_index block)
{
    VEC_PUSH(&b->work, b->open.far_uses, (struct far_use){value, block, b->place, b->call});
}

ref ph_use_low(phial_builder *b, phial_value value, enum type type, const char *role)
{
    ref r = use_value(b, value);
    if (!type_fits(type_of_ref(b, r), type))
        ph_refuse_type(b, role, type_of_ref(b, r), type);
    return ph_read_as(b, r, type);
}

ref ph_read_as(phial_builder *b, ref r, enum type type)
{
    const struct inst *inst = inst_at(&b->func, r);
    return inst->op == OP_CONST && inst->type != type ? ph_const(&b->func, type, inst->bits) : r;
}

ref ph_use_condition(phial_builder *b, phial_value value)
{
    ref r = use_value(b, value);
    enum type type = type_of_ref(b, r);
    if (type == TYPE_W)
        return r;
    if (type != TYPE_L)
        MISUSE(b, "the condition is an %s, but must be an integer", ph_value_type_name(type));
    struct inst *test = add_inst(b, OP_CMP, TYPE_W, r, ph_const(&b->func, TYPE_L, 0));
    test->sub = COND_NE;
    test->from = TYPE_L;
    return last_added(b);
}

ref ph_use_address(phial_builder *b, phial_value address, int64_t offset)
{
    ref base = use_as(b, address, TYPE_L, "the address");
    if (offset == 0)
        return base;
    add_inst(b, OP_ADD, TYPE_L, base, ph_const(&b->func, TYPE_L, (uint64_t)offset));
    return last_added(b);
}

ref ph_add_after(phial_builder *b, block_index block, ref after, enum op op, enum type type)
{
    struct func *f = &b->func;
    ref r = reserve_inst(&b->body, b->place);
    *inst_at(f, r) = (struct inst){.op = op, .type = type, .place = b->place};
    ref before = after ? inst_at(f, after)->next : block_at(f, block)->first;
    if (before)
        ph_inst_insert(f, before, r);
    else
        ph_inst_append(f, block, r);
    return r;
}
