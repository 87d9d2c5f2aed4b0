/* Blocks, and the edges between them. */
#include "ir/build.h"
#include "ir/weights.h"

/* In the pool, room that the phi before it may grow into. No instruction has this number. */
#define SPARE_OPERAND (NONE - 1)

static NEVER_INLINE void find_flow(struct func *f)
{
    uint32_t num_blocks = f->blocks.count, num_edges = 0;
    uint32_t *first_succ = NEW(f->arena, uint32_t, num_blocks + 1);
    for (block_index b = 0; b < num_blocks; b++) {
        first_succ[b] = num_edges;
        num_edges += block_at(f, b)->succs.count;
    }
    first_succ[num_blocks] = num_edges;
    uint32_t *succs = NEW(f->arena, uint32_t, num_edges), *to = succs;
    for (const struct block *b = f->blocks.at, *end = b + num_blocks; b != end; b++)
        for (uint32_t i = 0, count = b->succs.count; i < count; i++)
            *to++ = b->succs.at[i].block;
    f->flow = (struct flow){.num_blocks = num_blocks, .first_succ = first_succ, .succs = succs};
    ph_flow_order(f->arena, &f->flow);
    ph_flow_dominators(f->arena, &f->flow);
}

const struct flow *ph_func_flow(struct func *f)
{
    if (f->flow.num_blocks)
        return &f->flow;
    if (f->blocks.count == 1)
        f->flow = ph_flow_of_one_block;
    else
        find_flow(f);
    return &f->flow;
}

block_index ph_block_new(struct func *f)
{
    forget_flow(f);
    VEC_PUSH(f->arena, f->blocks, (struct block){0});
    return f->blocks.count - 1;
}

static void keep_slots_in_entry(struct func *f, ref first)
{
    for (ref r = first, next; r; r = next) {
        next = inst_at(f, r)->next;
        if (inst_at(f, r)->op == OP_SLOT) {
            ph_inst_unlink(f, r);
            ph_inst_insert(f, first, r);
        }
    }
}

block_index ph_block_split(struct func *f, ref r)
{
    if (inst_at(f, r)->block == 0)
        keep_slots_in_entry(f, r);
    block_index number = ph_block_new(f);
    struct inst *first = inst_at(f, r);
    struct block *head = block_at(f, first->block), *tail = block_at(f, number);
    tail->first = r;
    tail->last = head->last;
    tail->frequency = head->frequency;
    head->last = first->prev;
    *(first->prev ? &inst_at(f, first->prev)->next : &head->first) = 0;
    first->prev = 0;
    FOR_INSTS (moved, f, number)
        inst_at(f, moved)->block = number;

    tail->succs = head->succs;
    memset(&head->succs, 0, sizeof head->succs);
    for (uint32_t i = 0; i < tail->succs.count; i++) {
        struct edge succ = tail->succs.at[i];
        block_at(f, succ.block)->preds.at[succ.index].block = number;
    }
    return number;
}

static void add_phi_operand(struct func *f, struct inst *phi)
{
    uint32_t end = phi->first + phi->count;
    if (phi->count == 0 || end == f->pool.count || f->pool.at[end] != SPARE_OPERAND) {
        uint32_t room = 2 * phi->count + 2, first = ph_pool_new(f, room);
        for (uint32_t i = 0; i < room; i++)
            f->pool.at[first + i] = i < phi->count ? f->pool.at[phi->first + i] : SPARE_OPERAND;
        phi->first = first;
    }
    f->pool.at[phi->first + phi->count++] = 0;
}

/* Makes `from`'s successor `succ` the last predecessor of `to`. */
static void attach_edge(struct func *f, block_index from, uint32_t succ, block_index to)
{
    struct block *target = block_at(f, to);
    block_at(f, from)->succs.at[succ] = (struct edge){to, target->preds.count};
    VEC_PUSH(f->arena, target->preds, (struct edge){from, succ});
    FOR_PHIS (r, f, to)
        add_phi_operand(f, inst_at(f, r));
    forget_flow(f);
}

/* Takes an edge out of its target's predecessors. */
static void detach_edge(struct func *f, struct edge succ)
{
    struct block *target = block_at(f, succ.block);
    struct edge last = VEC_POP(target->preds);
    target->preds.at[succ.index] = last;
    block_at(f, last.block)->succs.at[last.index].index = succ.index;
    FOR_PHIS (r, f, succ.block) {
        struct inst *phi = inst_at(f, r);
        ref *operands = f->pool.at + phi->first;
        operands[succ.index] = operands[--phi->count];
        operands[phi->count] = SPARE_OPERAND;
    }
    forget_flow(f);
}

void ph_edge_add(struct func *f, block_index from, block_index to)
{
    struct block *source = block_at(f, from);
    VEC_RESERVE(f->arena, source->succs, 1);
    attach_edge(f, from, source->succs.count++, to);
}

void ph_edge_remove(struct func *f, block_index from, uint32_t succ)
{
    struct block *source = block_at(f, from);
    detach_edge(f, source->succs.at[succ]);
    struct edge last = VEC_POP(source->succs);
    if (succ != source->succs.count) {
        source->succs.at[succ] = last;
        block_at(f, last.block)->preds.at[last.index].index = succ;
    }
}

void ph_edge_redirect(struct func *f, block_index from, uint32_t succ, block_index to)
{
    detach_edge(f, block_at(f, from)->succs.at[succ]);
    attach_edge(f, from, succ, to);
}

block_index ph_edge_split(struct func *f, block_index from, uint32_t succ)
{
    float runs = f->profiled ? runs_on_edge(f, from, succ) : 0;
    block_index number = ph_block_new(f);
    struct block *source = block_at(f, from), *middle = block_at(f, number);
    struct edge old = source->succs.at[succ];
    struct block *target = block_at(f, old.block);
    VEC_PUSH(f->arena, middle->preds, (struct edge){from, succ});
    VEC_PUSH(f->arena, middle->succs, old);
    source->succs.at[succ] = target->preds.at[old.index] = (struct edge){number, 0};
    middle->frequency = f->profiled ? runs : MIN(source->frequency, target->frequency);
    build_terminator(f, number, OP_JMP);
    return number;
}

static const bool *find_reached(struct func *f)
{
    bool *reached = NEW_ZEROED(f->arena, bool, f->blocks.count);
    uint32_t *stack = NEW(f->arena, uint32_t, f->blocks.count), depth = 0;
    reached[0] = true;
    stack[depth++] = 0;
    while (depth) {
        const struct block *block = block_at(f, stack[--depth]);
        for (uint32_t i = 0, count = block->succs.count; i < count; i++) {
            uint32_t succ = block->succs.at[i].block;
            if (!reached[succ]) {
                reached[succ] = true;
                stack[depth++] = succ;
            }
        }
    }
    return reached;
}

static inline bool is_removed(const struct block *block)
{
    return !block->first && !block->succs.count;
}

/* Whether the first or the last predecessor of each block comes before it, as is usual. */
static bool is_plainly_reached(const struct func *f)
{
    for (block_index b = 1; b < f->blocks.count; b++) {
        const struct block *block = block_at(f, b);
        if (block->preds.count == 0) {
            if (!is_removed(block))
                return false;
        } else if (MIN(block->preds.at[0].block, VEC_LAST(block->preds).block) >= b) {
            return false;
        }
    }
    return true;
}

bool ph_remove_unreachable(struct func *f)
{
    if (is_plainly_reached(f))
        return false;
    struct arena_mark mark = arena_mark(f->arena);
    const bool *reached = find_reached(f);
    bool any = false;
    for (block_index b = 0; b < f->blocks.count; b++) {
        struct block *block = block_at(f, b);
        if (reached[b] || is_removed(block))
            continue;
        remove_successors(f, b);
        FOR_INSTS (r, f, b) {
            inst_at(f, r)->op = OP_NOP;
            inst_at(f, r)->block = NONE;
        }
        block->first = block->last = 0;
        any = true;
    }
    ph_arena_release(f->arena, mark);
    return any;
}
