/* Control flow on block indices: order, dominators and loops.
 *
 * Block 0 is the entry. Any graph is accepted: duplicate and self edges, irreducible loops and
 * unreachable blocks. Everything takes near-linear time, and nothing recurses. */
#ifndef PHIAL_GRAPH_FLOW_H
#define PHIAL_GRAPH_FLOW_H

#include "base/arena.h"

struct pred {
    uint32_t block;
    uint32_t edge; /* an index in `succs` */
};

/* Loop 0 is the whole function. Loops are numbered in the order of their headers, so a loop comes
 * after its parent, and those inside loop l are (l, l.last_inner]. */
struct loop {
    uint32_t header; /* the block that every edge back in `order` goes to */
    uint32_t parent; /* NONE for loop 0 */
    uint32_t depth;
    uint32_t first, end; /* its blocks, with those of its inner loops, are order[first, end) */
    uint32_t last_inner;
    uint32_t jump;    /* an enclosing loop, so placed that any climb takes logarithmic time */
    bool irreducible; /* it can also be entered at a block other than its header */
};

struct flow {
    /* Given: block b's edges go to succs[first_succ[b], first_succ[b + 1]). */
    uint32_t num_blocks;
    const uint32_t *first_succ, *succs;

    /* From ph_flow_order(). Unreachable blocks are in no order, and are no block's predecessor. */
    uint32_t num_reached;
    uint32_t *order;      /* only an edge that closes a loop goes back in it */
    uint32_t *rank;       /* a block's index in `order`, or NONE */
    uint32_t *first_pred; /* block b's predecessors are preds[first_pred[b], first_pred[b + 1]) */
    struct pred *preds;   /* by rank, so those that close a loop are last */
    struct loop *loops;
    uint32_t num_loops;
    uint32_t *loop_of;  /* a block's innermost loop */
    bool irreducible;   /* some loop is */
    uint32_t *preorder; /* the blocks as the depth-first search met them */

    /* From ph_flow_dominators(), for reachable blocks. */
    uint32_t *idom;      /* NONE for the entry */
    uint32_t *dom_first; /* a block's index in dom_order */
    uint32_t *dom_size;  /* the number of blocks that it dominates, itself included */
    uint32_t *dom_order; /* the dominator tree in preorder, with siblings by rank */
};

/* Finds the order, predecessors and loops. The order is a reverse postorder in which each loop's
 * blocks stand together; as far as that allows, a block is followed by its first successor, unless
 * that would be scattered. */
void ph_flow_order(struct arena *arena, struct flow *flow);

/* A graph of more blocks than this outgrows the processor's cache. */
enum { CACHED_BLOCKS = 4096 };

/* Whether the graph is that large, and neighbours in `order` often have far-apart numbers. */
bool ph_flow_is_scattered(const struct flow *flow);

/* Needs the order. */
void ph_flow_dominators(struct arena *arena, struct flow *flow);

/* In place of ph_flow_order() and ph_flow_dominators(), for a graph whose blocks are all reachable
 * and already in order. Besides the edges, `flow` is given `num_loops`, and `loop_of` holds the
 * size of the loop that each block heads, or 0. It gets no `preorder`, and no loop is marked as
 * irreducible. `idom` is kept, not copied. */
void ph_flow_given(struct arena *arena, struct flow *flow, const uint32_t *idom);

/* All of that for a graph with one block and no edge. Its arrays are only read. */
extern const struct flow ph_flow_of_one_block;

/* The last steps of each of the three: from those sizes, and from `idom`. */
void ph_number_loops(struct arena *arena, struct flow *flow);
void ph_number_dominators(struct arena *arena, struct flow *flow);

/* The nearest block that dominates both. Takes time in proportion to the climb from `a`. */
uint32_t ph_common_dominator(const struct flow *flow, uint32_t a, uint32_t b);

/* By block: a dominator, so placed that any climb of the tree takes logarithmic time. */
uint32_t *ph_dominator_jumps(struct arena *arena, const struct flow *flow);

/* The outermost loop around `block` whose header's rank is above `rank`, or 0 if there is none. */
static inline uint32_t outermost_loop_after(const struct flow *flow, uint32_t block, uint32_t rank)
{
    const struct loop *loops = flow->loops;
    uint32_t loop = flow->loop_of[block];
    if (loops[loop].first <= rank)
        return 0;
    while (loops[loops[loop].parent].first > rank)
        loop = loops[loops[loop].jump].first > rank ? loops[loop].jump : loops[loop].parent;
    return loop;
}

/* A block dominates itself. */
static inline bool dominates(const struct flow *flow, uint32_t a, uint32_t b)
{
    return flow->dom_first[b] - flow->dom_first[a] < flow->dom_size[a];
}

static inline bool loop_contains(const struct flow *flow, uint32_t loop, uint32_t block)
{
    return flow->rank[block] >= flow->loops[loop].first &&
           flow->rank[block] < flow->loops[loop].end;
}

static inline bool is_loop_header(const struct flow *flow, uint32_t block)
{
    return flow->loop_of[block] != 0 && flow->loops[flow->loop_of[block]].header == block;
}

static inline uint32_t loop_depth(const struct flow *flow, uint32_t block)
{
    return flow->loops[flow->loop_of[block]].depth;
}

static inline uint32_t count_preds(const struct flow *flow, uint32_t block)
{
    return flow->first_pred[block + 1] - flow->first_pred[block];
}

#endif
