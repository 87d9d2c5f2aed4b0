#include "ir/verify.h"

#include "ir/arithmetic.h"

#include "ir/atomic.h"
#include "ir/cases.h"
#include "ir/exceptions.h"
#include "ir/vector_typing.h"

enum type ph_operand_type(const struct func *f, const struct inst *inst, uint32_t index)
{
    switch (index == 0 ? ph_ops[inst->op].first : ph_ops[inst->op].others) {
    case TYPED_WORD:
        return TYPE_W;
    case TYPED_LONG:
        return TYPE_L;
    case TYPED_OWN:
        return inst->type;
    case TYPED_FROM:
        return inst->from;
    case TYPED_LANE:
        return lane_type(inst->type);
    case TYPED_ACCESS:
        return type_of_access(inst->sub);
    case TYPED_PASSED:
        return inst->op == OP_RET
                   ? results_of(f, f->signatures.at)[index].type
                   : f->passings.at[f->signatures.at[inst->signature].first + index - 1].type;
    default:
        return TYPE_VOID;
    }
}

struct verifier {
    struct func f;      /* a shallow copy, whose flow is worked out afresh */
    uint32_t *position; /* in its block, from 1; 0 for an instruction in none */
};

static void require_of_block(const struct verifier *v, bool holds, block_index block,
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

static void verify_edges(const struct verifier *v, block_index b)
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

static void verify_links(const struct verifier *v, block_index b)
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

static bool load_fits(unsigned access, unsigned type)
{
    return access == access_of_type(type) ||
           (is_integer(type) && is_narrow(access) && access_size(access) < type_size(type));
}

static bool may_move_vector(unsigned op)
{
    return op == OP_PARAM || op == OP_PHI || op == OP_COPY || op == OP_SELECT || op == OP_LOAD ||
           op == OP_VAARG || op == OP_RESULT;
}

static bool has_its_typing(const struct inst *inst)
{
    switch (ph_ops[inst->op].result) {
    case TYPED_ANY:
        return inst->type != TYPE_VOID && (!is_vector(inst->type) || may_move_vector(inst->op));
    case TYPED_INTEGER:
        return is_integer(inst->type);
    case TYPED_FLOAT:
        return is_float(inst->type);
    case TYPED_VECTOR:
        return is_vector(inst->type);
    case TYPED_LONG:
        return inst->type == TYPE_L;
    default:
        return true;
    }
}

static bool has_valid_types(const struct inst *inst)
{
    if (inst->type >= NUM_TYPES || !has_its_typing(inst) ||
        (ph_ops[inst->op].first == TYPED_FROM && inst->from >= NUM_TYPES))
        return false;
    if (op_is(inst->op, SYNCS) && (inst->sub >= NUM_ACCESSES || inst->flags >= NUM_SYNCS ||
                                   ph_sync_problem(inst, inst->flags)))
        return false;
    if (op_is(inst->op, LANES))
        return ph_has_valid_lanes(inst);
    switch (inst->op) {
    case OP_CMP:
        return inst->sub < NUM_CONDITIONS && !is_vector(inst->from) &&
               (is_equality(inst->sub) ||
                is_float(inst->from) == (ordering_of(inst->sub) == ORDER_FLOAT));
    case OP_OVERFLOW:
        return inst->sub < NUM_OVERFLOWS && is_integer(inst->from);
    case OP_EXT:
        return inst->sub < NUM_ACCESSES && is_narrow(inst->sub);
    case OP_LOAD:
    case OP_SYNC_LOAD:
        return inst->sub < NUM_ACCESSES && load_fits(inst->sub, inst->type);
    case OP_STORE:
    case OP_SYNC_STORE:
        return inst->sub < NUM_ACCESSES && !is_signed(inst->sub);
    case OP_UPDATE:
    case OP_CAS:
        return !is_signed(inst->sub) && inst->type == type_of_access(inst->sub) &&
               (inst->op == OP_CAS || inst->args[2] < NUM_UPDATES);
    case OP_FCONV:
        return is_float(inst->from) && inst->type != inst->from;
    case OP_FTOSI:
    case OP_FTOUI:
        return is_float(inst->from);
    case OP_SITOF:
    case OP_UITOF:
        return is_integer(inst->from);
    case OP_CAST:
        return inst->from == twin_type(inst->type);
    default:
        return !can_wrap(inst->op) ||
               inst->sub <= (is_integer(inst->type) ? NO_SIGNED_WRAP | NO_UNSIGNED_WRAP : 0);
    }
}

static bool has_valid_table(const struct func *f, const struct inst *inst)
{
    if ((uint64_t)inst->args[1] + table_length(inst) > f->pool.count)
        return false;
    uint32_t step = inst->op == OP_CASES ? WORDS_PER_CASE : 1;
    for (uint32_t i = 0; i < inst->args[2]; i += step)
        if (f->pool.at[inst->args[1] + i] >= block_at(f, inst->block)->succs.count)
            return false;
    return true;
}

static bool has_valid_result(const struct func *f, const struct inst *inst)
{
    const struct inst *prev = inst_at(f, inst->prev);
    ref call = inst->args[0];
    bool follows_call = prev->op == OP_CALL && inst->prev == call;
    bool follows_result = prev->op == OP_RESULT && prev->args[0] == call;
    return (follows_call || follows_result) &&
           inst->args[1] < f->signatures.at[inst_at(f, call)->signature].num_results;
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
        if (has_landing(inst) && (!ends_in_unwind(f, inst->block) ||
                                  inst != inst_at(f, ph_landing_call(f, inst->block))))
            return false;
        return inst->signature < f->signatures.count &&
               inst->count == 1 + f->signatures.at[inst->signature].num_params;
    case OP_RESULT:
        return has_valid_result(f, inst);
    case OP_JMP:
        return block->succs.count == 1;
    case OP_JNZ:
        return block->succs.count == 2;
    case OP_SWITCH:
    case OP_CASES:
    case OP_IJMP:
        return has_valid_table(f, inst);
    case OP_RET:
        return block->succs.count == 0 &&
               (inst->count == 0 || inst->count == f->signatures.at[0].num_results);
    case OP_UNWIND:
        return block->succs.count == 2 && inst->count > 0 && ph_landing_call(f, inst->block);
    case OP_HLT:
        return block->succs.count == 0;
    default:
        return true;
    }
}

static bool has_valid_picks(const struct func *f, const struct inst *shuffle)
{
    struct vector_bytes picks;
    if (!ph_vector_constant(f, shuffle->args[2], &picks))
        return false;
    for (unsigned i = 0; i < type_size(shuffle->type); i++)
        if (picks.at[i] >= 2 * type_size(shuffle->type))
            return false;
    return true;
}

static void verify_operands(const struct verifier *v, ref r)
{
    const struct func *f = &v->f;
    const struct flow *flow = &f->flow;
    struct inst *inst = inst_at(f, r);
    for (uint32_t i = 0; i < count_operands(inst); i++) {
        block_index block = inst->block;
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
        require(v, !is_vector(value->type) || (value->op != OP_CONST && f->has_vectors), r,
                "reads a vector that is a constant, or in a function that is said to have none");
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
    for (block_index b = 0; b < f->blocks.count; b++) {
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
            require(&v, inst_at(f, r)->op != OP_VSHUFFLE || has_valid_picks(f, inst_at(f, r)), r,
                    "does not pick its bytes by a constant that is in range");
        }
    }
    ph_arena_release(scratch, mark);
}
