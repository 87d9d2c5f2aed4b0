#include "opt/loop/peel.h"

static block_index header_of(const struct peeler *p)
{
    return p->flow->loops[p->loop].header;
}

static ref in_this_iteration(const struct peeler *p, ref r)
{
    block_index block = inst_at(p->f, r)->block;
    bool in_loop = block < p->flow->num_blocks && loop_contains(p->flow, p->loop, block);
    return in_loop ? p->copies[r] : r;
}

static ref rename_value(const void *peeler, ref r)
{
    return in_this_iteration(peeler, r);
}

static block_index copy_block(struct peeler *p, block_index block, float share)
{
    struct func *f = p->f;
    uint32_t copy = ph_block_new(f), num_phis = 0;
    block_at(f, copy)->frequency = block_at(f, block)->frequency * share;
    FOR_INSTS (r, f, block) {
        if (block == header_of(p) && inst_at(f, r)->op == OP_PHI) {
            p->copies[r] = p->inputs.at[num_phis++];
            continue;
        }
        ref clone = p->copies[r] = ph_clone(f, r);
        ph_inst_append(f, copy, clone);
        copy_dbgloc(&p->dbglocs, clone, r);
        FOR_OPERANDS (operand, f, inst_at(f, clone))
            *operand = in_this_iteration(p, *operand);
    }
    return copy;
}

static void copy_edge(struct peeler *p, struct exit model, block_index from, block_index to)
{
    ph_get_inputs(p->f, model, &p->inputs, p->scratch);
    for (uint32_t i = 0; i < p->inputs.count; i++)
        p->inputs.at[i] = in_this_iteration(p, p->inputs.at[i]);
    ph_edge_add(p->f, from, to);
    struct exit added = {from, block_at(p->f, from)->succs.count - 1};
    ph_set_inputs(p->f, added, p->inputs.at);
    if (to == header_of(p))
        p->entry = added;
}

void ph_peel(struct peeler *p, float share)
{
    struct func *f = p->f;
    const struct flow *flow = p->flow;
    const struct loop *loop = &flow->loops[p->loop];
    uint32_t first = f->blocks.count;
    ph_get_inputs(f, p->entry, &p->inputs, p->scratch);
    p->dbglocs = ph_copier_for_loop(f, p->stay.block, p->scratch);
    for (uint32_t i = loop->first; i < loop->end; i++)
        copy_block(p, flow->order[i], share);
    for (block_index copy = first; f->debug && copy < f->blocks.count; copy++)
        FOR_INSTS (r, f, copy)
            ph_rename_view(f, r, rename_value, p);
    ph_edge_redirect(f, p->entry.block, p->entry.succ, first);

    for (uint32_t i = loop->first; i < loop->end; i++) {
        block_index block = flow->order[i], copy = first + i - loop->first;
        for (uint32_t succ = 0; succ < block_at(f, block)->succs.count; succ++) {
            block_index to = successor(f, block, succ);
            if (block != p->stay.block || succ == p->stay.succ)
                copy_edge(p, (struct exit){block, succ}, copy,
                          to == header_of(p) ? to : first + flow->rank[to] - loop->first);
        }
        if (block == p->stay.block)
            ph_keep_only(f, (struct exit){copy, 0});
    }
}
