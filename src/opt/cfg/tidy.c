/* Tidying control flow.
 *
 * Needs:   every block is reached.
 * Ensures: every block is reached. Branches on constants, and those whose edges all have one
 *          destination, are jumps. No jump leads to a block that has no other predecessor. An empty
 *          block remains only where it saves copying the inputs of phis to several edges.
 * Method:  one sweep over the blocks for each of these. */
#include "ir/edit.h"
#include "ir/fold/fold.h"
#include "opt/passes.h"

static bool has_one_destination(const struct func *f, block_index block)
{
    for (uint32_t succ = 1; succ < block_at(f, block)->succs.count; succ++)
        if (!ph_same_destination(f, (struct exit){block, 0}, (struct exit){block, succ}))
            return false;
    return true;
}

/* Returns whether any branch became a jump. */
static bool settle_branches(struct func *f, struct arena *scratch)
{
    block_index *branches = NEW(scratch, block_index, f->blocks.count);
    uint32_t count = 0;
    for (block_index b = 0; b < f->blocks.count; b++) {
        branches[count] = b;
        count += block_at(f, b)->succs.count > 1;
    }
    bool settled = false;
    const struct inst *insts = f->insts.at;
    for (uint32_t i = 0; i < count; i++) {
        block_index block = branches[i];
        const struct block *b = block_at(f, block);
        if (insts[b->last].op == OP_UNWIND)
            continue;
        if (insts[insts[b->last].args[0]].op == OP_CONST) {
            settled |= ph_fold_branch(f, block);
        } else if (b->succs.at[0].block == b->succs.at[1].block && has_one_destination(f, block)) {
            ph_keep_only(f, (struct exit){block, 0});
            settled = true;
        }
    }
    return settled;
}

static inline bool is_empty(const struct func *f, const struct block *block)
{
    return inst_at(f, block->first)->op == OP_JMP && block->succs.count == 1;
}

static void skip_block(struct func *f, block_index block)
{
    uint32_t target = successor(f, block, 0), num_preds = block_at(f, block)->preds.count;
    if (target == block || (num_preds > 1 && has_phis(f, target)))
        return;
    /* The last edge takes the block's own place at the target, and so its inputs. */
    while (--num_preds) {
        struct exit exit = source_of(f, block, num_preds);
        ph_edge_redirect(f, exit.block, exit.succ, target);
    }
    struct block *skipped = block_at(f, block);
    struct edge in = skipped->preds.at[0], out = skipped->succs.at[0];
    block_at(f, in.block)->succs.at[in.index] = out;
    block_at(f, target)->preds.at[out.index] = in;
    FOR_INSTS (r, f, block)
        ph_inst_remove(f, r);
    *skipped = (struct block){0};
    forget_flow(f);
}

/* A chain of empty blocks goes from its far end, so that each edge into it moves once. */
static void skip_empty_blocks(struct func *f, struct arena *scratch)
{
    uint32_t count = f->blocks.count;
    bool *seen = NEW_ZEROED(scratch, bool, count);
    uint32_t *chain = NEW(scratch, uint32_t, count);
    for (block_index start = 1; start < count; start++) {
        uint32_t length = 0;
        for (block_index b = start; is_empty(f, block_at(f, b)) && !seen[b];
             b = successor(f, b, 0)) {
            seen[b] = true;
            chain[length++] = b;
        }
        while (length)
            skip_block(f, chain[--length]);
    }
}

unsigned ph_tidy(struct func *f, const struct pass_context *context)
{
    if (f->blocks.count == 1)
        return 0;
    skip_empty_blocks(f, context->scratch);
    bool settled = settle_branches(f, context->scratch);
    if (settled)
        ph_remove_unreachable(f);
    /* A block may be empty once its test has been swept away. */
    return (ph_join_chains(f, context->scratch) ? CLEANUP_SWEEP : 0) |
           (settled ? CLEANUP_SWEEP | CLEANUP_TIDY : 0);
}
