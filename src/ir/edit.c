/* Reading and reshaping blocks, for the passes that change control flow. */
#include "ir/edit.h"

#include "ir/build.h"
#include "ir/dbgloc.h"
#include "ir/values.h"

void ph_move_body(struct func *f, block_index from, block_index to)
{
    for (ref r = block_at(f, from)->first, next; (next = inst_at(f, r)->next); r = next)
        move_before(f, block_at(f, to)->last, r);
}

block_index ph_block_ending(struct func *f, enum op op, float frequency)
{
    block_index block = ph_block_new(f);
    block_at(f, block)->frequency = frequency;
    build_terminator(f, block, op);
    return block;
}

void ph_get_inputs(const struct func *f, struct exit exit, index_vec *inputs, struct arena *arena)
{
    struct edge target = target_of(f, exit);
    inputs->count = 0;
    FOR_PHIS (phi, f, target.block)
        VEC_PUSH(arena, *inputs, *phi_input(f, phi, target.index));
}

void ph_set_inputs(struct func *f, struct exit exit, const ref *inputs)
{
    struct edge target = target_of(f, exit);
    FOR_PHIS (phi, f, target.block)
        *phi_input(f, phi, target.index) = *inputs++;
}

bool ph_same_destination(const struct func *f, struct exit a, struct exit b)
{
    struct edge x = target_of(f, a), y = target_of(f, b);
    if (x.block != y.block)
        return false;
    FOR_PHIS (phi, f, x.block)
        if (*phi_input(f, phi, x.index) != *phi_input(f, phi, y.index))
            return false;
    return true;
}

static void copy_inputs(struct func *f, struct exit exit, struct exit model)
{
    struct edge to = target_of(f, exit), from = target_of(f, model);
    FOR_PHIS (phi, f, to.block)
        *phi_input(f, phi, to.index) = *phi_input(f, phi, from.index);
}

void ph_edge_add_like(struct func *f, block_index from, struct exit model)
{
    ph_edge_add(f, from, target_of(f, model).block);
    copy_inputs(f, (struct exit){from, block_at(f, from)->succs.count - 1}, model);
}

void ph_edge_redirect_like(struct func *f, struct exit exit, struct exit model)
{
    ph_edge_redirect(f, exit.block, exit.succ, target_of(f, model).block);
    copy_inputs(f, exit, model);
}

void ph_keep_only(struct func *f, struct exit kept)
{
    for (uint32_t succ = block_at(f, kept.block)->succs.count; succ-- > 0;)
        if (succ != kept.succ)
            ph_edge_remove(f, kept.block, succ);
    struct inst *jump = terminator_of(f, kept.block);
    jump->op = OP_JMP;
    jump->type = jump->from = TYPE_VOID;
    jump->sub = 0;
    memset(jump->args, 0, sizeof jump->args);
}

static inline bool drop_phis(struct func *f, block_index block)
{
    ref first = block_at(f, block)->first;
    if (inst_at(f, first)->op != OP_PHI)
        return false;
    /* Phis act at once, and while blocks are being duplicated one may read another. */
    for (ref phi = first; inst_at(f, phi)->op == OP_PHI; phi = inst_at(f, phi)->next) {
        ref input = *phi_input(f, phi, 0);
        if (inst_at(f, input)->block != block || inst_at(f, input)->op != OP_PHI)
            continue;
        input = build_unary(builder_before(f, first), OP_COPY, inst_at(f, phi)->type, 0, 0, input);
        *phi_input(f, phi, 0) = input;
    }
    for (ref phi = first; inst_at(f, phi)->op == OP_PHI; phi = inst_at(f, phi)->next)
        become_copy(f, phi, *phi_input(f, phi, 0));
    return true;
}

static bool absorb_successor(struct func *f, block_index block)
{
    block_index next = successor(f, block, 0);
    bool had_phis = drop_phis(f, next);
    ph_edge_remove(f, block, 0);
    ph_inst_remove(f, block_at(f, block)->last);

    struct block *head = block_at(f, block), *tail = block_at(f, next);
    struct inst *insts = f->insts.at;
    for (ref r = tail->first; r; r = insts[r].next)
        insts[r].block = block;
    insts[tail->first].prev = head->last;
    *(head->last ? &insts[head->last].next : &head->first) = tail->first;
    head->last = tail->last;
    head->succs = tail->succs;
    for (uint32_t i = 0; i < head->succs.count; i++)
        block_at(f, head->succs.at[i].block)->preds.at[head->succs.at[i].index].block = block;
    *tail = (struct block){0};
    return had_phis;
}

static inline bool continues_chain(const struct func *f, block_index block)
{
    return block_at(f, block)->preds.count == 1 &&
           block_at(f, source_of(f, block, 0).block)->succs.count == 1;
}

/* A chain is joined from its start, so that each instruction moves once. */
bool ph_join_chains(struct func *f, struct arena *scratch)
{
    block_index *entered_once = NEW(scratch, block_index, f->blocks.count);
    uint32_t count = 0;
    for (block_index b = 0; b < f->blocks.count; b++) {
        entered_once[count] = b;
        count += block_at(f, b)->preds.count == 1;
    }
    bool had_phis = false;
    for (uint32_t i = 0; i < count; i++) {
        block_index block = entered_once[i];
        if (!continues_chain(f, block)) {
            had_phis |= drop_phis(f, block);
            continue;
        }
        block_index start = source_of(f, block, 0).block;
        if (continues_chain(f, start))
            continue;
        while (block_at(f, start)->succs.count == 1 && continues_chain(f, successor(f, start, 0)))
            had_phis |= absorb_successor(f, start);
    }
    return had_phis;
}

void ph_remove_block(struct func *f, block_index block)
{
    ph_edge_remove(f, block, 0);
    FOR_INSTS (r, f, block)
        ph_inst_remove(f, r);
}

static uint32_t clone_list(struct func *f, uint32_t first, uint32_t count)
{
    uint32_t copy = ph_pool_new(f, count);
    memcpy(f->pool.at + copy, f->pool.at + first, count * sizeof *f->pool.at);
    return copy;
}

ref ph_clone(struct func *f, ref r)
{
    struct inst inst = *inst_at(f, r);
    if (inst.op == OP_PHI)
        inst.count = 0;
    else if (has_table(&inst))
        inst.args[1] = clone_list(f, inst.args[1], table_length(&inst));
    else if (ph_ops[inst.op].operands == LIST)
        inst.first = clone_list(f, inst.first, inst.count);
    ref clone = ph_inst_new(f, inst);
    share_dbgloc(f, clone, r);
    return clone;
}
