#include "ir/verify.h"

enum type ph_operand_type(const struct func *f, const struct inst *inst, uint32_t index)
{
    const struct signature *own = f->signatures.at;
    switch (inst->op) {
    case OP_SHL:
    case OP_SHR:
    case OP_SAR:
    case OP_ROTR:
        return index == 1 ? TYPE_W : inst->type;
    case OP_SELECT:
        return index == 0 ? TYPE_W : inst->type;
    case OP_CMP:
    case OP_FCONV:
    case OP_FTOSI:
    case OP_FTOUI:
    case OP_SITOF:
    case OP_UITOF:
    case OP_CAST:
        return inst->from;
    case OP_EXT:
    case OP_JNZ:
        return TYPE_W;
    case OP_STORE:
        return index == 0 ? TYPE_L : MAX(inst->sub, ACCESS_UW) - ACCESS_UW + TYPE_W;
    case OP_ALLOC:
    case OP_LOAD:
    case OP_BLIT:
    case OP_VASTART:
    case OP_VAARG:
    case OP_COUNT:
    case OP_SWITCH:
        return TYPE_L;
    case OP_CALL:
        return index == 0
                   ? TYPE_L
                   : f->passings.at[f->signatures.at[inst->signature].first + index - 1].type;
    case OP_RET:
        return results_of(f, own)[index].type;
    case OP_RESULT:
        return TYPE_VOID;
    default:
        return inst->type;
    }
}

struct verifier {
    struct func f;      /* a shallow copy, whose flow is worked out afresh */
    uint32_t *position; /* in its block, from 1; 0 for an instruction in none */
};

static void require_of_block(const struct verifier *v, bool holds, uint32_t block,
                             const char *fault)
{
    if (!holds)
        ph_fail(v->f.arena->fault, PHIAL_ERR_CHECK, NONE, "@b%u %s", (unsigned)block, fault);
}

static void require(const struct verifier *v, bool holds, ref r, const char *fault)
{
    if (!holds)
        ph_fail(v->f.arena->fault, PHIAL_ERR_CHECK, NONE, "%%.%u (%s) %s", (unsigned)r,
                ph_ops[MIN(inst_at(&v->f, r)->op, NUM_OPS - 1)].text, fault);
}

/* Whether the other end of a successor, or of a predecessor, exists and names this one. */
static bool is_mirrored(const struct func *f, struct edge here, bool is_succ)
{
    const struct block *near = block_at(f, here.block);
    struct edge there = (is_succ ? near->succs.at : near->preds.at)[here.index];
    if (there.block >= f->blocks.count)
        return false;
    const struct block *far = block_at(f, there.block);
    if (there.index >= (is_succ ? far->preds.count : far->succs.count))
        return false;
    struct edge back = (is_succ ? far->preds.at : far->succs.at)[there.index];
    return back.block == here.block && back.index == here.index;
}

static void verify_edges(const struct verifier *v, uint32_t b)
{
    const struct func *f = &v->f;
    const struct block *block = block_at(f, b);
    require_of_block(v, b != 0 || (block->first && block->preds.count == 0), b,
                     "is the entry, but is empty or has a predecessor");
    require_of_block(v, block->first || !(block->last || block->succs.count || block->preds.count),
                     b, "is removed, but has edges or a last instruction");
    for (uint32_t i = 0; i < block->succs.count; i++)
        require_of_block(v, is_mirrored(f, (struct edge){b, i}, true), b,
                         "has a one-sided successor");
    for (uint32_t i = 0; i < block->preds.count; i++)
        require_of_block(v, is_mirrored(f, (struct edge){b, i}, false), b,
                         "has a one-sided predecessor");
}

static void verify_links(const struct verifier *v, uint32_t b)
{
    const struct func *f = &v->f;
    ref prev = 0;
    for (ref r = block_at(f, b)->first; r; prev = r, r = inst_at(f, r)->next) {
        require_of_block(v, r < f->insts.count, b, "links to an instruction that is out of range");
        const struct inst *inst = inst_at(f, r);
        require(v, inst->block == b && inst->prev == prev && !v->position[r], r,
                "is linked wrongly");
        require(v, inst->op != OP_NOP && inst->op < NUM_OPS && !op_is(inst->op, FLOATING), r,
                "cannot be in a block");
        require(v, op_is(inst->op, ENDS) == (inst->next == 0), r,
                "is last and no terminator, or a terminator and not last");
        v->position[r] = v->position[prev] + 1;
    }
    require_of_block(v, block_at(f, b)->last == prev, b, "has the wrong last instruction");
}

static bool access_fits(unsigned access, unsigned type)
{
    if (is_float(type))
        return access == access_of_type(type);
    return type == TYPE_L ? access <= ACCESS_L : access <= ACCESS_UW && access != ACCESS_SW;
}

static bool has_valid_types(const struct inst *inst)
{
    if (op_is(inst->op, ENDS | EFFECT) && inst->op != OP_ALLOC && inst->op != OP_VAARG)
        return inst->op != OP_STORE ||
               (inst->sub <= ACCESS_D && (inst->sub > ACCESS_UW || inst->sub & 1));
    if (inst->type == TYPE_VOID || inst->type > TYPE_D)
        return false;
    bool to_float = is_float(inst->type), from_float = is_float(inst->from);
    switch (inst->op) {
    case OP_UDIV:
    case OP_REM:
    case OP_UREM:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SHL:
    case OP_SHR:
    case OP_SAR:
    case OP_ROTR:
    case OP_BSWAP:
        return !to_float;
    case OP_SQRT:
        return to_float;
    case OP_MULH:
    case OP_UMULH:
    case OP_SLOT:
    case OP_ALLOC:
        return inst->type == TYPE_L;
    case OP_CMP:
        return !to_float && inst->sub <= COND_UNORDERED &&
               (inst->sub <= COND_NE || from_float == (inst->sub >= COND_FLT));
    case OP_EXT:
        return !to_float && inst->sub <= ACCESS_UW;
    case OP_LOAD:
        return access_fits(inst->sub, inst->type);
    case OP_FCONV:
        return to_float && from_float && inst->type != inst->from;
    case OP_FTOSI:
    case OP_FTOUI:
        return !to_float && from_float;
    case OP_SITOF:
    case OP_UITOF:
        return to_float && !from_float;
    case OP_CAST:
        return to_float != from_float && type_size(inst->type) == type_size(inst->from);
    default:
        return true;
    }
}

static bool has_valid_table(const struct func *f, const struct inst *inst)
{
    if ((uint64_t)inst->args[1] + inst->args[2] > f->pool.count)
        return false;
    for (uint32_t i = 0; i < inst->args[2]; i++)
        if (f->pool.at[inst->args[1] + i] >= block_at(f, inst->block)->succs.count)
            return false;
    return true;
}

static bool has_valid_result(const struct func *f, const struct inst *inst)
{
    const struct inst *prev = inst_at(f, inst->prev);
    if (prev->op == OP_RESULT ? prev->args[0] != inst->args[0]
                              : prev->op != OP_CALL || inst->prev != inst->args[0])
        return false;
    return inst->args[1] < f->signatures.at[inst_at(f, inst->args[0])->signature].num_results;
}

/* Whether it stands where it may, with as many operands and successors as it should have. */
static bool has_valid_shape(const struct func *f, const struct inst *inst)
{
    const struct block *block = block_at(f, inst->block);
    if (ph_ops[inst->op].operands == LIST && (uint64_t)inst->first + inst->count > f->pool.count)
        return false;
    bool leads = inst->prev == 0 || inst_at(f, inst->prev)->op == inst->op;
    switch (inst->op) {
    case OP_PARAM:
        return inst->block == 0 && leads && inst->args[0] < f->signatures.at[0].num_params;
    case OP_PHI:
        return leads && inst->count == block->preds.count;
    case OP_SLOT:
        return inst->block == 0;
    case OP_CALL:
        return inst->signature < f->signatures.count &&
               inst->count == 1 + f->signatures.at[inst->signature].num_params;
    case OP_RESULT:
        return has_valid_result(f, inst);
    case OP_JMP:
        return block->succs.count == 1;
    case OP_JNZ:
        return block->succs.count == 2;
    case OP_SWITCH:
        return has_valid_table(f, inst);
    case OP_RET:
        return block->succs.count == 0 &&
               (inst->count == 0 || inst->count == f->signatures.at[0].num_results);
    case OP_HLT:
        return block->succs.count == 0;
    default:
        return true;
    }
}

static void verify_operands(const struct verifier *v, ref r)
{
    const struct func *f = &v->f;
    const struct flow *flow = &f->flow;
    struct inst *inst = inst_at(f, r);
    for (uint32_t i = 0; i < count_operands(inst); i++) {
        uint32_t block = inst->block;
        if (inst->op == OP_PHI)
            block = block_at(f, block)->preds.at[i].block;
        if (flow->rank[block] == NONE)
            continue;
        ref operand = operands_of(f, inst)[i];
        require(v, operand != 0 && operand < f->insts.count, r, "lacks an operand");
        const struct inst *value = inst_at(f, operand);
        bool floating = op_is(value->op, FLOATING);
        require(v, floating || v->position[operand], r, "reads a removed instruction");
        require(v, inst->op == OP_RESULT || type_fits(value->type, ph_operand_type(f, inst, i)), r,
                "has an operand of the wrong type");
        if (floating)
            continue;
        bool available = flow->rank[value->block] != NONE && dominates(flow, value->block, block);
        if (value->block == block && inst->op != OP_PHI)
            available = v->position[operand] < v->position[r];
        require(v, available, r, "has an operand whose definition does not dominate it");
    }
}

void ph_verify(const struct func *f, struct arena *scratch)
{
    struct arena_mark mark = arena_mark(scratch);
    struct verifier v = {*f, NEW_ZEROED(scratch, uint32_t, f->insts.count)};
    v.f.arena = scratch;
    v.f.flow = (struct flow){0};
    for (uint32_t b = 0; b < f->blocks.count; b++) {
        verify_edges(&v, b);
        verify_links(&v, b);
    }
    const struct flow *flow = ph_func_flow(&v.f);
    for (uint32_t i = 0; i < flow->num_reached; i++) {
        FOR_INSTS (r, f, flow->order[i]) {
            require(&v, has_valid_types(inst_at(f, r)), r, "has an impossible type");
            require(&v, has_valid_shape(f, inst_at(f, r)), r,
                    "is misplaced, or has the wrong number of operands or successors");
            verify_operands(&v, r);
        }
    }
    ph_arena_release(scratch, mark);
}
