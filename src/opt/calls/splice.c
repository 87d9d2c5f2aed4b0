#include "opt/calls/splice.h"

#include "base/bits.h"
#include "graph/frequency.h"
#include "ir/build.h"
#include "ir/dbgloc.h"
#include "ir/edit.h"
#include "ir/promise.h"
#include "ir/values.h"
#include "opt/calls/inherit.h"

struct pooled_slot {
    ref slot;
    ref taken_by; /* the last call whose body uses it */
};

struct splice {
    struct func *f;
    const struct func *body;
    ref call;
    struct slot_pool *pool;
    struct arena *scratch;
    struct dbgloc_copier dbglocs;
    ref *values;             /* by instruction of the body */
    unsigned promises;       /* that its accesses must now make for themselves */
    block_index head;        /* the block that the body's entry goes on */
    block_index first_block; /* where its block 1 goes */
};

ref ph_copy_constant(struct func *f, const struct inst *constant)
{
    if (constant->op == OP_SYMBOL)
        return ph_symbol(f, constant->symbol, constant->sub, (int64_t)constant->bits);
    return constant->op == OP_CONST ? ph_const(f, constant->type, constant->bits)
                                    : ph_undef(f, constant->type);
}

static ref take_slot(struct splice *s, uint32_t size, unsigned log_align)
{
    struct func *f = s->f;
    for (uint32_t i = 0; i < s->pool->slots.count; i++) {
        struct pooled_slot *pooled = &s->pool->slots.at[i];
        const struct inst *slot = inst_at(f, pooled->slot);
        if (pooled->taken_by != s->call && slot->args[0] == size && slot->sub >= log_align) {
            pooled->taken_by = s->call;
            return pooled->slot;
        }
    }
    ref slot = build_slot(folding_before(f, first_after_params(f)), size, log_align);
    VEC_PUSH(s->scratch, s->pool->slots, (struct pooled_slot){slot, s->call});
    s->pool->size += MAX(size, 1);
    return slot;
}

/* An aggregate on the stack is the callee's own copy. */
static ref pass_argument(struct splice *s, uint32_t index)
{
    struct func *f = s->f;
    ref argument = f->pool.at[inst_at(f, s->call)->first + 1 + index];
    struct passing passing = s->body->passings.at[s->body->signatures.at[0].first + index];
    if (passing.kind != PASS_AGGREGATE)
        return argument;
    const struct aggregate *type = &f->module->aggregates.at[passing.aggregate];
    ref copy = take_slot(s, (uint32_t)align_up(type->size, 8), highest_bit(MAX(type->align, 8)));
    build_blit(folding_before(f, s->call), copy, argument, (uint32_t)type->size);
    return copy;
}

static inline bool is_copied(unsigned op)
{
    return op != OP_PARAM && op != OP_SLOT && op != OP_RET && !op_is(op, FLOATING);
}

/* Finds what stands for the values that are not copied, then numbers those that are. */
static void name_values(struct splice *s)
{
    struct func *f = s->f;
    const struct func *body = s->body;
    for (ref r = 1; r < body->insts.count; r++) {
        const struct inst *inst = inst_at(body, r);
        if (op_is(inst->op, FLOATING))
            s->values[r] = ph_copy_constant(f, inst);
        else if (inst->op == OP_PARAM)
            s->values[r] = pass_argument(s, inst->args[0]);
        else if (inst->op == OP_SLOT)
            s->values[r] = take_slot(s, inst->args[0], inst->sub);
    }
    for (ref r = 1, next = f->insts.count; r < body->insts.count; r++)
        if (is_copied(inst_at(body, r)->op))
            s->values[r] = next++;
}

static uint32_t copy_list(struct splice *s, uint32_t first, uint32_t count)
{
    uint32_t copy = ph_pool_new(s->f, count);
    memcpy(s->f->pool.at + copy, s->body->pool.at + first, count * sizeof(uint32_t));
    return copy;
}

static signature_index copy_signature(struct splice *s, uint32_t index)
{
    struct func *f = s->f;
    struct signature signature = s->body->signatures.at[index];
    const struct passing *passings = s->body->passings.at + signature.first;
    signature.first = f->passings.count;
    for (uint32_t i = 0; i < signature.num_params + signature.num_results; i++)
        VEC_PUSH(f->arena, f->passings, passings[i]);
    VEC_PUSH(f->arena, f->signatures, signature);
    return f->signatures.count - 1;
}

static ref copy_inst(struct splice *s, ref original)
{
    struct inst inst = *inst_at(s->body, original);
    if (ph_ops[inst.op].operands == LIST)
        inst.first = copy_list(s, inst.first, inst.count);
    if (inst.op == OP_CALL) {
        inst.signature = copy_signature(s, inst.signature);
        /* A tail call takes the place of the call that is inlined. */
        if (inst.sub & CALL_MUST_TAIL)
            inst.flags |= inst_at(s->f, s->call)->flags & CALL_SAFEPOINT;
        inst.sub &= ~CALL_MUST_TAIL;
    } else if (inst.op == OP_SWITCH) {
        inst.args[1] = copy_list(s, inst.args[1], table_length(&inst));
    } else if (inst.op == OP_LOAD || inst.op == OP_STORE) {
        inst.flags |= ACCESS_APART;
    }
    if (is_ordinary_access(&inst))
        inst.flags |= s->promises;
    FOR_OPERANDS (operand, s->f, &inst)
        *operand = s->values[*operand];
    ref copy = ph_inst_new(s->f, inst);
    if (inst.op != OP_JMP) /* what has no line of its own has the call's */
        share_dbgloc(s->f, copy, s->call);
    copy_dbgloc(&s->dbglocs, copy, original);
    return copy;
}

static block_index new_block_of(const struct splice *s, block_index block)
{
    return block == 0 ? s->head : s->first_block + block - 1;
}

static struct edge *copy_edges(struct splice *s, const struct edge *edges, uint32_t count)
{
    struct edge *copy = NEW(s->f->arena, struct edge, count);
    for (uint32_t i = 0; i < count; i++)
        copy[i] = (struct edge){new_block_of(s, edges[i].block), edges[i].index};
    return copy;
}

static void copy_blocks(struct splice *s)
{
    struct func *f = s->f;
    float frequency = block_at(f, s->head)->frequency;
    for (block_index b = 0; b < s->body->blocks.count; b++) {
        const struct block *original = block_at(s->body, b);
        block_index number = b == 0 ? s->head : ph_block_new(f);
        struct block *block = block_at(f, number);
        block->succs.at = copy_edges(s, original->succs.at, original->succs.count);
        block->succs.count = block->succs.capacity = original->succs.count;
        if (b != 0) {
            block->preds.at = copy_edges(s, original->preds.at, original->preds.count);
            block->preds.count = block->preds.capacity = original->preds.count;
            block->label = original->label;
            block->frequency = s->body->profiled
                                   ? MIN(frequency * original->frequency, GREATEST_FREQUENCY)
                                   : frequency;
        }
        for (ref r = original->first; r <= original->last; r++)
            if (is_copied(inst_at(s->body, r)->op))
                ph_inst_append(f, number, copy_inst(s, r));
    }
}

static ref returned_value(struct splice *s, const struct inst *ret, ref result)
{
    const struct inst *inst = inst_at(s->f, result);
    return ret->count ? s->values[s->body->pool.at[ret->first + inst->args[1]]]
                      : ph_undef(s->f, inst->type);
}

/* Makes each return a jump to `tail`, which starts with the call. */
static void join_returns(struct splice *s, block_index tail)
{
    struct func *f = s->f;
    index_vec returns = {0};
    for (block_index b = 0; b < s->body->blocks.count; b++) {
        ref last = block_at(s->body, b)->last;
        if (inst_at(s->body, last)->op != OP_RET)
            continue;
        VEC_PUSH(s->scratch, returns, last);
        build_terminator(f, new_block_of(s, b), OP_JMP);
        copy_dbgloc(&s->dbglocs, block_at(f, new_block_of(s, b))->last, last);
        ph_edge_add(f, new_block_of(s, b), tail);
    }
    for (ref r = inst_at(f, s->call)->next; inst_at(f, r)->op == OP_RESULT;
         r = inst_at(f, r)->next) {
        ref phi = ph_phi_new(f, tail, inst_at(f, r)->type);
        for (uint32_t i = 0; i < returns.count; i++) {
            ref value = returned_value(s, inst_at(s->body, returns.at[i]), r);
            f->pool.at[inst_at(f, phi)->first + i] = value;
        }
        become_copy(f, r, phi);
    }
}

/* A body of one block that returns needs no blocks of its own. */
static void splice_straight(struct splice *s, ref ret)
{
    struct func *f = s->f;
    for (ref r = 1; r < ret; r++)
        if (is_copied(inst_at(s->body, r)->op))
            ph_inst_insert(f, s->call, copy_inst(s, r));
    for (ref r = inst_at(f, s->call)->next; inst_at(f, r)->op == OP_RESULT; r = inst_at(f, r)->next)
        become_copy(f, r, returned_value(s, inst_at(s->body, ret), r));
}

static void splice(struct func *f, ref call, const struct func *body, struct slot_pool *pool,
                   struct arena *scratch)
{
    struct splice s = {.f = f, .body = body, .call = call, .pool = pool, .scratch = scratch};
    s.promises = ph_join_promises(f, body);
    s.values = NEW(scratch, ref, body->insts.count);
    dbgloc_index first_location = MAX(f->dbglocs.count, 1);
    s.dbglocs = ph_copier_for_call(f, call, body, scratch);
    f->has_roots |= body->has_roots;
    f->has_extended_arithmetic |= body->has_extended_arithmetic;
    f->has_vectors |= body->has_vectors;
    name_values(&s);
    ref last = block_at(body, 0)->last;
    if (inst_at(body, last)->op == OP_RET) {
        splice_straight(&s, last);
    } else {
        s.head = inst_at(f, call)->block;
        block_index tail = ph_block_split(f, call);
        s.first_block = f->blocks.count;
        copy_blocks(&s);
        join_returns(&s, tail);
    }
    if (UNLIKELY(f->debug || body->debug))
        ph_inline_views(f, first_location, body, s.values, scratch);
    ph_inst_remove(f, call);
}

void ph_splice(struct func *f, ref call, const struct func *body, struct slot_pool *pool,
               struct arena *scratch)
{
    bool lands = has_landing(inst_at(f, call));
    struct outcome outcome = lands ? ph_detach_landing(f, call) : (struct outcome){0};
    ref first = f->insts.count;
    splice(f, call, body, pool, scratch);
    if (lands)
        ph_inherit_landing(f, &outcome, first);
}
