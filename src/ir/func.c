/* Whole functions: starting one, saving it compactly, and opening it again.
 *
 * In a saved function the instructions stand in the order of their blocks, with the constants that
 * they use after them all, and the edges stand in one array. So opening one is a few copies. */
#include "ir/func.h"

#include "ir/debug/variables.h"

/* Gives the vector `to` the elements of `from`, and room for `extra` more. */
#define COPY_VEC(arena, to, from, extra)                                                           \
    do {                                                                                           \
        (to).count = (from).count;                                                                 \
        (to).capacity = (from).count + (extra);                                                    \
        (to).at = arena_alloc(arena, sizeof *(to).at * (uint64_t)(to).capacity);                   \
        if ((to).count)                                                                            \
            memcpy((to).at, (from).at, sizeof *(to).at *(to).count);                               \
    } while (0)

void ph_func_init(struct func *f, const struct module *module, struct arena *arena, uint32_t room)
{
    *f = (struct func){.module = module, .arena = arena};
    f->pool.at = NEW(arena, uint32_t, 0); /* so that even an empty list has an address */
    f->insts.at = NEW(arena, struct inst, 1 + room);
    f->insts.at[0] = (struct inst){.op = OP_NOP, .block = NONE};
    f->insts.count = 1;
    f->insts.capacity = 1 + room;
    ph_reserve_constants(f, room / INSTS_PER_CONSTANT);
}

void ph_func_open(struct func *to, const struct func *saved, struct arena *arena)
{
    *to = *saved;
    to->arena = arena;
    COPY_VEC(arena, to->insts, saved->insts, saved->insts.count / 2 + 16);
    COPY_VEC(arena, to->blocks, saved->blocks, saved->blocks.count / 2 + 4);
    COPY_VEC(arena, to->pool, saved->pool, saved->pool.count + 16);
    COPY_VEC(arena, to->signatures, saved->signatures, 0);
    COPY_VEC(arena, to->passings, saved->passings, 0);
    if (saved->dbglocs.count) {
        COPY_VEC(arena, to->dbglocs, saved->dbglocs, 0);
        COPY_VEC(arena, to->located, saved->located, to->insts.capacity - saved->located.count);
    }
    if (UNLIKELY(saved->debug))
        ph_copy_debug(to, saved, NULL, arena);

    const struct block *last = &VEC_LAST(saved->blocks);
    const struct edge *old = saved->blocks.at[0].succs.at;
    struct edge *edges =
        NEW_COPY(arena, struct edge, old, last->preds.at + last->preds.count - old);
    for (struct block *b = to->blocks.at, *end = b + to->blocks.count; b != end; b++) {
        b->succs.at = edges + (b->succs.at - old);
        b->preds.at = edges + (b->preds.at - old);
    }
    ph_index_constants(to, last->last + 1);
}

/* What things are called in the saved function. A constant is numbered at its first use. The
 * function is always read in its own order, which is kind to the cache whatever the new one is. */
struct numbering {
    ref *insts;
    block_index *blocks; /* NONE for one that was removed */
    uint32_t num_insts, num_blocks, num_edges, pool_size;
};

/* The number of each block's first instruction, if the blocks stand in the flow's order. */
static const ref *find_starts(const struct func *f, const struct flow *flow)
{
    ref *starts = NEW_ZEROED(f->arena, ref, f->blocks.count), next = 1;
    for (block_index b = 0; b < f->blocks.count; b++)
        FOR_INSTS (r, f, b)
            starts[b]++;
    for (uint32_t i = 0; i < flow->num_reached; i++) {
        uint32_t size = starts[flow->order[i]];
        starts[flow->order[i]] = next;
        next += size;
    }
    return starts;
}

/* Blocks keep their order, unless there is a `flow`. */
static struct numbering number_func(const struct func *f, const struct flow *flow)
{
    struct numbering n = {.num_insts = 1};
    n.insts = NEW_ZEROED(f->arena, ref, f->insts.count);
    n.blocks = NEW_NONE(f->arena, uint32_t, f->blocks.count);
    const ref *starts = flow ? find_starts(f, flow) : NULL;
    const struct inst *insts = f->insts.at;
    for (block_index b = 0; b < f->blocks.count; b++) {
        const struct block *block = block_at(f, b);
        if (!block->first)
            continue;
        ref start = flow ? starts[b] : n.num_insts, next = start;
        n.blocks[b] = flow ? flow->rank[b] : n.num_blocks;
        for (ref r = block->first; r; r = insts[r].next) {
            n.insts[r] = next++;
            n.pool_size += ph_ops[insts[r].op].operands == LIST ? insts[r].count : 0;
        }
        if (has_table(&insts[block->last]))
            n.pool_size += table_length(&insts[block->last]);
        n.num_insts += next - start;
        n.num_edges += block->succs.count;
        n.num_blocks++;
    }
    return n;
}

static inline struct edge *save_edges(struct edge *to, const struct edge *from, uint32_t count,
                                      const uint32_t *block_numbers)
{
    for (uint32_t i = 0; i < count; i++)
        to[i] = (struct edge){block_numbers[from[i].block], from[i].index};
    return to + count;
}

static void save_blocks(struct func *to, const struct func *f, const struct numbering *n,
                        struct arena *arena)
{
    struct edge *edges = NEW(arena, struct edge, 2 * (uint64_t)n->num_edges);
    to->blocks.at = NEW(arena, struct block, n->num_blocks);
    to->blocks.count = to->blocks.capacity = n->num_blocks;
    for (block_index b = 0; b < f->blocks.count; b++)
        if (n->blocks[b] != NONE)
            to->blocks.at[n->blocks[b]] = *block_at(f, b);
    for (struct block *b = to->blocks.at, *end = b + n->num_blocks; b != end; b++) {
        struct edge *succs = edges;
        struct edge *preds = save_edges(succs, b->succs.at, b->succs.count, n->blocks);
        edges = save_edges(preds, b->preds.at, b->preds.count, n->blocks);
        b->first = n->insts[b->first];
        b->last = n->insts[b->last];
        b->succs.at = succs;
        b->preds.at = preds;
        b->succs.capacity = b->succs.count;
        b->preds.capacity = b->preds.count;
    }
}

static inline ref save_constant(struct func *to, const struct inst *constant)
{
    assert(op_is(constant->op, FLOATING));
    to->insts.at[to->insts.count] = *constant;
    return to->insts.count++;
}

static inline void save_operand(struct func *to, const struct inst *insts, ref *numbers,
                                ref *operand)
{
    ref r = *operand, number = numbers[r];
    *operand = number ? number : (numbers[r] = save_constant(to, &insts[r]));
}

/* Copies part of the pool as it is, and returns where it now starts. */
static uint32_t save_list(struct func *to, const struct func *f, uint32_t first, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        to->pool.at[to->pool.count + i] = f->pool.at[first + i];
    to->pool.count += count;
    return to->pool.count - count;
}

static inline void save_operands(struct func *to, const struct func *f, const struct inst *insts,
                                 ref *numbers, struct inst *saved)
{
    unsigned count = ph_ops[saved->op].operands;
    if (count == LIST) {
        saved->first = save_list(to, f, saved->first, saved->count);
        for (ref *at = to->pool.at + saved->first, *end = at + saved->count; at != end; at++)
            save_operand(to, insts, numbers, at);
        return;
    }
    if (count > 0)
        save_operand(to, insts, numbers, &saved->args[0]);
    if (count > 1)
        save_operand(to, insts, numbers, &saved->args[1]);
    if (count > 2)
        save_operand(to, insts, numbers, &saved->args[2]);
}

static NEVER_INLINE void save_insts(struct func *to, const struct func *f,
                                    const struct numbering *n)
{
    const struct inst *insts = f->insts.at;
    ref *numbers = n->insts;
    to->insts.at[0] = insts[0];
    for (block_index b = 0; b < f->blocks.count; b++) {
        block_index block = n->blocks[b];
        if (block == NONE)
            continue;
        ref first = block_at(f, b)->first, number = numbers[first];
        struct inst *saved = inst_at(to, number - 1);
        for (ref r = first, prev = 0; r; r = insts[r].next) {
            *++saved = insts[r];
            saved->block = block;
            saved->prev = prev;
            prev = number++;
            saved->next = number;
            save_operands(to, f, insts, numbers, saved);
        }
        saved->next = 0;
        if (has_table(saved))
            saved->args[1] = save_list(to, f, saved->args[1], table_length(saved));
    }
}

/* Before the constants are numbered, since they have no locations. */
static void save_dbglocs(struct func *to, const struct func *f, const struct numbering *n,
                         struct arena *arena)
{
    COPY_VEC(arena, to->dbglocs, f->dbglocs, 0);
    to->located.at = NEW_ZEROED(arena, uint32_t, n->num_insts);
    to->located.count = to->located.capacity = n->num_insts;
    for (ref r = 1; r < f->located.count; r++)
        if (n->insts[r])
            to->located.at[n->insts[r]] = f->located.at[r];
}

static struct func *save_in_order(const struct func *f, const struct flow *flow,
                                  struct arena *arena)
{
    assert(arena != f->arena);
    struct arena_mark mark = arena_mark(f->arena);
    struct numbering n = number_func(f, flow);

    struct func *to = NEW(arena, struct func, 1);
    *to = *f;
    to->arena = NULL;
    to->constants = (struct constant_table){0};
    to->flow = (struct flow){0};
    COPY_VEC(arena, to->signatures, f->signatures, 0);
    COPY_VEC(arena, to->passings, f->passings, 0);
    if (f->dbglocs.count)
        save_dbglocs(to, f, &n, arena);
    save_blocks(to, f, &n, arena);
    to->pool.at = NEW(arena, uint32_t, n.pool_size);
    to->pool.count = 0;
    to->pool.capacity = n.pool_size;

    /* The instructions come last, so that the room of unused constants can be given back. */
    to->insts.at = NEW(arena, struct inst, f->insts.count);
    to->insts.count = n.num_insts;
    save_insts(to, f, &n);
    to->insts.capacity = to->insts.count;
    ph_arena_release(arena, (struct arena_mark){arena->used, (char *)inst_at(to, to->insts.count)});
    if (UNLIKELY(f->debug))
        ph_copy_debug(to, f, n.insts, arena);
    ph_arena_release(f->arena, mark);
    return to;
}

struct func *ph_func_save(struct func *f, struct arena *arena)
{
    ph_remove_unreachable(f);
    return save_in_order(f, NULL, arena);
}

void ph_func_gather(struct func *f, struct arena *scratch)
{
    if (f->blocks.count <= CACHED_BLOCKS || !ph_flow_is_scattered(ph_func_flow(f)))
        return;
    struct arena_mark mark = arena_mark(scratch);
    ph_remove_unreachable(f);
    const struct func *saved = save_in_order(f, ph_func_flow(f), scratch);
    ph_arena_reset(f->arena);
    ph_func_open(f, saved, f->arena);
    ph_arena_release(scratch, mark);
}
