/* Reading and reshaping blocks, for the passes that change control flow. */
#ifndef PHIAL_IR_EDIT_H
#define PHIAL_IR_EDIT_H

#include "ir/debug/variables.h"

/* The edge that is successor `succ` of `block`. Unlike its place among its target's predecessors,
 * this lasts while other blocks' edges change. */
struct exit {
    block_index block;
    uint32_t succ;
};

static inline struct inst *terminator_of(const struct func *f, block_index block)
{
    return inst_at(f, block_at(f, block)->last);
}

static inline struct edge target_of(const struct func *f, struct exit exit)
{
    return block_at(f, exit.block)->succs.at[exit.succ];
}

static inline block_index successor(const struct func *f, block_index block, uint32_t succ)
{
    return block_at(f, block)->succs.at[succ].block;
}

static inline struct exit source_of(const struct func *f, block_index block, uint32_t pred)
{
    struct edge edge = block_at(f, block)->preds.at[pred];
    return (struct exit){edge.block, edge.index};
}

/* The edge that a flow lists as a predecessor. */
static inline struct exit exit_of(const struct flow *flow, struct pred pred)
{
    return (struct exit){pred.block, pred.edge - flow->first_succ[pred.block]};
}

static inline bool has_phis(const struct func *f, block_index block)
{
    return inst_at(f, block_at(f, block)->first)->op == OP_PHI;
}

static inline ref *phi_input(const struct func *f, ref phi, uint32_t pred)
{
    return &f->pool.at[inst_at(f, phi)->first + pred];
}

/* How many instructions there are between a block's phis and its terminator, or `limit` + 1 if
 * there are more than `limit`. */
static inline uint32_t body_size(const struct func *f, block_index block, uint32_t limit)
{
    uint32_t size = 0;
    for (const struct inst *inst = terminator_of(f, block); inst->prev && size <= limit;) {
        inst = inst_at(f, inst->prev);
        if (inst->op == OP_PHI)
            break;
        size++;
    }
    return size;
}

/* Likewise for its phis. */
static inline uint32_t count_phis(const struct func *f, block_index block, uint32_t limit)
{
    uint32_t count = 0;
    FOR_PHIS (phi, f, block)
        if (++count > limit)
            break;
    return count;
}

static inline void move_before(struct func *f, ref before, ref r)
{
    ph_inst_unlink(f, r);
    ph_inst_insert(f, before, r);
    if (UNLIKELY(f->debug))
        ph_narrow_view(f, r, inst_at(f, r)->next);
}

/* Moves all but the terminator of `from`, which has no phis, to the end of `to`. */
void ph_move_body(struct func *f, block_index from, block_index to);

/* A new block that holds only a terminator, with no operand and no edge yet. */
block_index ph_block_ending(struct func *f, enum op op, float frequency);

/* Lists in `inputs` what the phis of its target take from an edge. */
void ph_get_inputs(const struct func *f, struct exit exit, index_vec *inputs, struct arena *arena);
void ph_set_inputs(struct func *f, struct exit exit, const ref *inputs);

/* Whether two edges go to one block and give its phis the same values. */
bool ph_same_destination(const struct func *f, struct exit a, struct exit b);

/* Adds an edge with the destination of `model`, or gives that to an edge other than `model`. */
void ph_edge_add_like(struct func *f, block_index from, struct exit model);
void ph_edge_redirect_like(struct func *f, struct exit exit, struct exit model);

/* Turns a block's terminator into a jump along one of its edges. */
void ph_keep_only(struct func *f, struct exit kept);

/* Joins each block that ends in a jump with its successor, if that has no other predecessor. The
 * phis of every block that has one predecessor become copies; returns whether there were any. */
bool ph_join_chains(struct func *f, struct arena *scratch);

/* Removes a block that has no predecessor left and one successor. */
void ph_remove_block(struct func *f, block_index block);

/* A copy of `r` that is in no block, with a list of operands or a jump table of its own. That of a
 * phi has no operands. */
ref ph_clone(struct func *f, ref r);

#endif
