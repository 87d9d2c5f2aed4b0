/* Instructions: making them, and linking them into blocks. */
#include "ir/build.h"
#include "ir/dbgloc.h"

const struct op_info ph_ops[NUM_OPS] = {
#define OP(name, text, operands, result, first, others, properties)                                \
    {text, operands, TYPED_##result, TYPED_##first, TYPED_##others, properties},
#include "ir/ops.def"
#undef OP
};

const struct operand_masks ph_operand_masks[NUM_OPS] = {
#define OP(name, text, operands, ...)                                                              \
    {(operands) == 1 || (operands) == 2 ? NONE : 0, (operands) == 2 ? NONE : 0},
#include "ir/ops.def"
#undef OP
};

ref ph_inst_new(struct func *f, struct inst inst)
{
    VEC_RESERVE(f->arena, f->insts, 1);
    *inst_at(f, f->insts.count) = (struct inst){.op = inst.op,
                                                .type = inst.type,
                                                .sub = inst.sub,
                                                .from = inst.from,
                                                .block = NONE,
                                                .args = {inst.args[0], inst.args[1], inst.args[2]},
                                                .place = inst.place};
    return f->insts.count++;
}

uint32_t ph_pool_new(struct func *f, uint32_t count)
{
    uint32_t first = f->pool.count;
    VEC_RESERVE(f->arena, f->pool, count);
    f->pool.count += count;
    memset(f->pool.at + first, 0, count * sizeof *f->pool.at);
    return first;
}

static inline void link_between(struct func *f, block_index block, ref prev, ref next, ref r)
{
    struct inst *inst = inst_at(f, r);
    inst->block = block;
    inst->prev = prev;
    inst->next = next;
    *(prev ? &inst_at(f, prev)->next : &block_at(f, block)->first) = r;
    *(next ? &inst_at(f, next)->prev : &block_at(f, block)->last) = r;
}

void ph_inst_append(struct func *f, block_index block, ref r)
{
    link_between(f, block, block_at(f, block)->last, 0, r);
}

void ph_inst_insert(struct func *f, ref before, ref r)
{
    link_between(f, inst_at(f, before)->block, inst_at(f, before)->prev, before, r);
    if (UNLIKELY(f->located.count) && !dbgloc_of(f, r))
        share_dbgloc(f, r, before);
}

ref ph_add_inst(struct func *f, struct insertion_point point, struct inst inst)
{
    ref r = ph_inst_new(f, inst);
    if (point.before)
        ph_inst_insert(f, point.before, r);
    else
        ph_inst_append(f, point.block, r);
    return r;
}

void ph_inst_unlink(struct func *f, ref r)
{
    struct inst *inst = inst_at(f, r);
    assert(inst->block != NONE);
    struct block *block = block_at(f, inst->block);
    *(inst->prev ? &inst_at(f, inst->prev)->next : &block->first) = inst->next;
    *(inst->next ? &inst_at(f, inst->next)->prev : &block->last) = inst->prev;
    inst->block = NONE;
}

void ph_inst_remove(struct func *f, ref r)
{
    ph_inst_unlink(f, r);
    inst_at(f, r)->op = OP_NOP;
}

ref ph_phi_new(struct func *f, block_index block, enum type type)
{
    struct inst phi = {.op = OP_PHI, .type = type, .place = NONE};
    phi.count = block_at(f, block)->preds.count;
    phi.first = ph_pool_new(f, phi.count);
    ref r = ph_inst_new(f, phi);
    link_between(f, block, 0, block_at(f, block)->first, r);
    return r;
}
