/* Once a function has been built: from labels to edges. */
#include "ir/front/finish.h"

static block_index block_of(const struct body *body, struct label_use use)
{
    block_index block = body->blocks.at[use.label];
    if (UNLIKELY(block == NONE))
        REFUSE(body, FLAW_LABEL_UNDEFINED, use.place, .label = use.label);
    return block;
}

/* One array holds all the successors, in the order of the jumps, and then all the predecessors. */
static void make_edges(struct body *body)
{
    struct func *f = body->at.f;
    uint32_t count = body->jumps.count;
    const struct jump *jumps = body->jumps.at;
    struct edge *succs = NEW(f->arena, struct edge, 2 * (uint64_t)count), *preds = succs + count;
    for (uint32_t i = 0; i < count; i++) {
        struct label_use use = jumps[i].target;
        block_index target = block_of(body, use);
        if (target == 0)
            REFUSE(body, FLAW_JUMP_TO_ENTRY, use.place, .label = use.label);
        succs[i] = (struct edge){target, block_at(f, target)->preds.capacity++};
    }
    for (struct block *b = f->blocks.at, *end = b + f->blocks.count; b != end; b++) {
        b->preds.at = preds;
        preds += b->preds.count = b->preds.capacity;
    }
    for (uint32_t i = 0; i < count; i++) {
        struct block *source = block_at(f, jumps[i].block);
        uint32_t succ = source->succs.count;
        source->succs.at = succs + i - succ;
        source->succs.count = source->succs.capacity = succ + 1;
        block_at(f, succs[i].block)->preds.at[succs[i].index] = (struct edge){jumps[i].block, succ};
    }
}

/* The edges of the switches and indirect jumps, which are too many to search: by source and target,
 * the place of each among its target's predecessors. */
static struct map index_wide_jumps(const struct body *body)
{
    const struct func *f = body->at.f;
    struct map wide = {0};
    for (block_index b = 0; b < f->blocks.count; b++) {
        const struct block *source = block_at(f, b);
        for (uint32_t i = 0; source->succs.count > 2 && i < source->succs.count; i++)
            *map_slot(body->scratch, &wide, pair_key(b, source->succs.at[i].block)) =
                source->succs.at[i].index;
    }
    return wide;
}

/* Which of the predecessors of `block` is `from`, or NONE. */
static uint32_t pred_index(const struct func *f, const struct map *wide, block_index from,
                           block_index block)
{
    const struct block *source = block_at(f, from);
    if (UNLIKELY(source->succs.count > 2))
        return map_get(wide, pair_key(from, block));
    for (uint32_t i = 0; i < source->succs.count; i++)
        if (source->succs.at[i].block == block)
            return source->succs.at[i].index;
    return NONE;
}

static void order_phi(struct body *body, const struct map *wide, struct inst *phi)
{
    struct func *f = body->at.f;
    const struct block *block = block_at(f, phi->block);
    uint32_t first = ph_pool_new(f, block->preds.count);
    ref *operands = memset(f->pool.at + first, 0xff, block->preds.count * sizeof *operands);
    for (uint32_t i = 0; i < phi->count; i++) {
        struct phi_input input = body->phi_inputs.at[phi->first + i];
        uint32_t index = pred_index(f, wide, block_of(body, input.from), phi->block);
        if (index == NONE)
            REFUSE(body, FLAW_PHI_STRAY_INPUT, input.from.place, .label = input.from.label,
                   .block = phi->block);
        if (operands[index] != NONE)
            REFUSE(body, FLAW_PHI_SECOND_INPUT, input.from.place, .label = input.from.label);
        operands[index] = input.value;
    }
    for (uint32_t i = 0; phi->count != block->preds.count; i++)
        if (operands[i] == NONE)
            REFUSE(body, FLAW_PHI_MISSING_INPUT, phi->place, .block = block->preds.at[i].block);
    phi->first = first;
}

void ph_resolve_labels(struct body *body)
{
    make_edges(body);
    struct map wide = {0};
    if (UNLIKELY(body->at.f->has_cases || body->indirect) && body->phi_inputs.count)
        wide = index_wide_jumps(body);
    for (block_index b = 1; b < body->at.f->blocks.count; b++)
        FOR_PHIS (r, body->at.f, b)
            order_phi(body, &wide, inst_at(body->at.f, r));
    for (uint32_t i = 0; i < body->reads.count; i++) {
        struct noted_read *read = &body->reads.at[i];
        if (read->by_phi)
            read->block = block_of(body, (struct label_use){read->from, read->place});
    }
}
