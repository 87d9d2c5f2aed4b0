/* Tidying control flow.
 *
 * Needs:   every block is reached.
 * Ensures: every block is reached. Branches on constants, and those whose edges all have one
 *          destination, are jumps. No jump leads to a block that has no other predecessor. An empty
 *          block remains only where it saves copying the inputs of phis to several edges.
 * Method:  one sweep over the blocks for each of these. */
#include "opt/edit.h"
#include "opt/fold.h"
#include "opt/passes.h"
#include "opt/values.h"

/* Returns whether the block's branch became a jump. */
static inline bool settle_branch(struct func *f, uint32_t block)
{
    uint32_t count = block_at(f, block)->succs.count;
    if (count < 2)
        return false;
    if (ph_fold_branch(f, block))
        return true;
    for (uint32_t succ = 1; succ < count; succ++)
        if (successor(f, block, succ) != successor(f, block, 0) ||
            !ph_same_destination(f, (struct exit){block, 0}, (struct exit){block, succ}))
            return false;
    ph_keep_only(f, (struct exit){block, 0});
    return true;
}

static inline bool is_empty(const struct func *f, uint32_t block)
{
    return terminator_of(f, block)->op == OP_JMP && block != 0 && !has_phis(f, block) &&
           body_size(f, block, 0) == 0;
}

static void skip_block(struct func *f, uint32_t block)
{
    uint32_t target = successor(f, block, 0);
    if (target == block || (block_at(f, block)->preds.count > 1 && has_phis(f, target)))
        return;
    while (block_at(f, block)->preds.count)
        ph_edge_redirect_like(f, source_of(f, block, 0), (struct exit){block, 0});
    ph_edge_remove(f, block, 0);
    FOR_INSTS (r, f, block)
        ph_inst_remove(f, r);
}

/* A chain of empty blocks goes from its far end, so that each edge into it moves once. */
static void skip_empty_blocks(struct func *f, struct arena *scratch)
{
    bool *seen = NEW_ZEROED(scratch, bool, f->blocks.count);
    uint32_t *chain = NEW(scratch, uint32_t, f->blocks.count);
    for (uint32_t start = 1; start < f->blocks.count; start++) {
        uint32_t length = 0;
        for (uint32_t b = start; is_empty(f, b) && !seen[b]; b = successor(f, b, 0)) {
            seen[b] = true;
            chain[length++] = b;
        }
        while (length)
            skip_block(f, chain[--length]);
    }
}

static inline bool can_absorb_successor(const struct func *f, uint32_t block)
{
    return terminator_of(f, block)->op == OP_JMP &&
           block_at(f, successor(f, block, 0))->preds.count == 1;
}

/* A chain of blocks is joined from its start, so that each instruction moves once. Returns whether
 * phis were replaced. */
static bool join_chains(struct func *f)
{
    bool replaced = false;
    for (uint32_t b = 0; b < f->blocks.count; b++) {
        const struct block *block = block_at(f, b);
        if (block->preds.count == 1) {
            if (terminator_of(f, block->preds.at[0].block)->op == OP_JMP)
                continue;
            if (has_phis(f, b))
                replaced |= ph_drop_phis(f, b);
        }
        while (can_absorb_successor(f, b))
            replaced |= ph_absorb_successor(f, b);
    }
    return replaced;
}

unsigned ph_tidy(struct func *f, const struct pass_context *context)
{
    if (f->blocks.count == 1)
        return 0;
    skip_empty_blocks(f, context->scratch);
    bool settled = false;
    for (uint32_t block = 0; block < f->blocks.count; block++)
        settled |= settle_branch(f, block);
    if (settled)
        ph_remove_unreachable(f);
    if (join_chains(f))
        ph_resolve_all(f);
    /* A block may be empty once its test has been swept away. */
    return settled ? CHORE_SWEEP | CHORE_TIDY : 0;
}
