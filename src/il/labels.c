/* Once a function has been read: from labels to edges. */
#include "il/parser.h"

static uint32_t block_of(const struct parser *p, uint32_t label, uint32_t place)
{
    uint32_t value = p->labels.entries.at[label].value;
    if (UNLIKELY(value == 0))
        FAIL_AT(&p->lexer, place, "@%.*s is not a block of this function", LABEL_ARGS(p, label));
    return value - 1;
}

static void make_edges(struct parser *p)
{
    struct func *f = p->f;
    uint32_t count = p->jumps.count;
    struct edge *succs = NEW(f->arena, struct edge, 2 * (uint64_t)count), *preds = succs + count;
    for (uint32_t i = 0; i < count; i++) {
        struct jump jump = p->jumps.at[i];
        uint32_t target = block_of(p, jump.label, jump.place);
        if (target == 0)
            FAIL_AT(&p->lexer, jump.place, "@%.*s is the first block, so no jump can go to it",
                    LABEL_ARGS(p, jump.label));
        block_at(f, jump.block)->succs.capacity++;
        succs[i] = (struct edge){target, block_at(f, target)->preds.capacity++};
    }
    for (struct block *b = f->blocks.at, *end = b + f->blocks.count; b != end; b++) {
        b->preds.at = preds;
        preds += b->preds.count = b->preds.capacity;
    }
    for (uint32_t b = 0; b < f->blocks.count; b++) {
        struct block *block = block_at(f, b);
        block->succs.at = succs;
        block->succs.count = block->succs.capacity;
        for (uint32_t i = 0; i < block->succs.count; i++, succs++)
            block_at(f, succs->block)->preds.at[succs->index] = (struct edge){b, i};
    }
}

/* Which of the predecessors of `block` is `from`, or NONE. */
static uint32_t pred_index(const struct func *f, uint32_t from, uint32_t block)
{
    const struct block *source = block_at(f, from);
    for (uint32_t i = 0; i < source->succs.count; i++)
        if (source->succs.at[i].block == block)
            return source->succs.at[i].index;
    return NONE;
}

static void order_phi(struct parser *p, struct inst *phi)
{
    struct func *f = p->f;
    const struct block *block = block_at(f, phi->block);
    uint32_t first = ph_pool_new(f, block->preds.count);
    ref *operands = memset(f->pool.at + first, 0xff, block->preds.count * sizeof *operands);
    for (uint32_t i = 0; i < phi->count; i++) {
        struct phi_input input = p->phi_inputs.at[phi->first + i];
        uint32_t index = pred_index(f, block_of(p, input.label, input.place), phi->block);
        if (index == NONE)
            FAIL_AT(&p->lexer, input.place,
                    "the phi names @%.*s, which is not a predecessor of @%.*s",
                    LABEL_ARGS(p, input.label), BLOCK_ARGS(p, phi->block));
        if (operands[index] != NONE)
            FAIL_AT(&p->lexer, input.place, "the phi names @%.*s twice",
                    LABEL_ARGS(p, input.label));
        operands[index] = input.value;
    }
    for (uint32_t i = 0; phi->count != block->preds.count; i++)
        if (operands[i] == NONE)
            FAIL_AT(&p->lexer, phi->place, "the phi has no value for the predecessor @%.*s",
                    BLOCK_ARGS(p, block->preds.at[i].block));
    phi->first = first;
}

void ph_resolve_labels(struct parser *p)
{
    make_edges(p);
    for (uint32_t b = 1; b < p->f->blocks.count; b++)
        FOR_PHIS (r, p->f, b)
            order_phi(p, inst_at(p->f, r));
    for (uint32_t i = 0; i < p->reads.count; i++) {
        struct read *read = &p->reads.at[i];
        if (read->by_phi)
            read->block = block_of(p, read->block, read->place);
    }
}
