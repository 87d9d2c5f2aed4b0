/* Block order, predecessors and loops.
 *
 * Method: a depth-first search gives a reverse postorder, in which only the edges that close loops
 * go back. A loop is a header with the blocks after it that reach such an edge without passing
 * it (Havlak, 1997). One sweep from the last block to the first finds loops innermost first, and
 * collapses each into its header. An edge is filed under its target only when the sweep reaches its
 * source, so a side entrance is seen once however many loops it enters (Ramalingam, 1999). */
#include "graph/flow.h"

/* Fills order, rank and preorder, and counts each block's predecessors in first_pred. Returns
 * whether there is a loop. */
static bool search_depth_first(struct arena *arena, struct flow *flow, const uint32_t *succs)
{
    const uint32_t open = NONE - 1; /* the rank of a block on the path */
    const uint32_t *first_succ = flow->first_succ;
    uint32_t *rank = flow->rank, *order = flow->order, *num_preds = flow->first_pred;
    struct pred *path = NEW(arena, struct pred, flow->num_blocks);
    uint32_t depth = 0, num_reached = 1, start = flow->num_blocks;
    bool has_loop = false;

    /* Edges are followed last to first, which puts the first successor next in the order. */
    uint32_t block = 0, edge = first_succ[1];
    rank[0] = open;
    flow->preorder[0] = 0;
    for (;;) {
        if (edge > first_succ[block]) {
            uint32_t succ = succs[--edge];
            num_preds[succ]++;
            if (rank[succ] != NONE) {
                has_loop |= rank[succ] == open;
            } else {
                path[depth++] = (struct pred){block, edge};
                rank[succ] = open;
                flow->preorder[num_reached++] = block = succ;
                edge = first_succ[succ + 1];
            }
            continue;
        }
        order[rank[block] = --start] = block;
        if (depth-- == 0)
            break;
        block = path[depth].block;
        edge = path[depth].edge;
    }

    flow->num_reached = num_reached;
    flow->order += start;
    if (start != 0)
        for (uint32_t i = 0; i < num_reached; i++)
            rank[flow->order[i]] = i;
    return has_loop;
}

bool ph_flow_is_scattered(const struct flow *flow)
{
    enum { NEAR_BLOCKS = 64, STEPS_PER_LEAP = 8 };
    if (flow->num_blocks <= CACHED_BLOCKS)
        return false;
    uint32_t leaps = 0;
    for (uint32_t i = 1; i < flow->num_reached; i++)
        leaps += flow->order[i] - flow->order[i - 1] + NEAR_BLOCKS > 2 * NEAR_BLOCKS;
    return leaps > flow->num_reached / STEPS_PER_LEAP;
}

/* The edges, with any from a block to the next one put where the search takes it first. */
static const uint32_t *prefer_next_block(struct arena *arena, const struct flow *flow)
{
    const uint32_t *first_succ = flow->first_succ, count = flow->num_blocks;
    uint32_t *succs = NEW_COPY(arena, uint32_t, flow->succs, first_succ[count]);
    for (uint32_t block = 0; block < count; block++)
        for (uint32_t edge = first_succ[block], end = first_succ[block + 1]; edge < end; edge++)
            if (succs[edge] == block + 1)
                SWAP(uint32_t, succs[edge], succs[end - 1]);
    return succs;
}

static bool search_again(struct arena *arena, struct flow *flow, const uint32_t *succs)
{
    flow->order -= flow->num_blocks - flow->num_reached;
    memset(flow->rank, 0xff, flow->num_blocks * sizeof *flow->rank);
    memset(flow->first_pred, 0, flow->num_blocks * sizeof *flow->first_pred);
    return search_depth_first(arena, flow, succs);
}

/* In a large tangle, such as a generated state machine, the usual search leaps about in memory.
 * Another may keep the blocks in the order in which they were written. */
static bool find_block_order(struct arena *arena, struct flow *flow)
{
    bool has_loop = search_depth_first(arena, flow, flow->succs);
    if (!ph_flow_is_scattered(flow))
        return has_loop;
    search_again(arena, flow, prefer_next_block(arena, flow));
    return ph_flow_is_scattered(flow) ? search_again(arena, flow, flow->succs) : has_loop;
}

struct loop_member {
    uint32_t leader;     /* union-find: towards the outermost loop found so far */
    uint32_t header;     /* of the innermost loop that holds the block and is not headed by it */
    uint32_t entries;    /* a list of the edges filed under it */
    uint32_t back_edges; /* and of those that close its loop */
    uint32_t size;       /* blocks in its loop, or 0 if it heads none */
};

struct filed_edge {
    uint32_t source, next;
};

struct loop_finder {
    struct loop_member *members;
    struct filed_edge *edges;
    uint32_t *pending;
};

static uint32_t find_leader(struct loop_member *members, uint32_t block)
{
    while (members[block].leader != block)
        block = members[block].leader = members[members[block].leader].leader;
    return block;
}

static void collapse_loop(struct loop_finder *finder, uint32_t header)
{
    struct loop_member *members = finder->members;
    uint32_t num_pending = 0, size = 1;
    for (uint32_t list = members[header].back_edges;;) {
        for (uint32_t edge = list; edge != NONE; edge = finder->edges[edge].next) {
            uint32_t member = find_leader(members, finder->edges[edge].source);
            if (member == header)
                continue;
            members[member].leader = members[member].header = header;
            size += MAX(members[member].size, 1);
            finder->pending[num_pending++] = member;
        }
        if (num_pending == 0)
            break;
        list = members[finder->pending[--num_pending]].entries;
    }
    members[header].size = size;
}

/* Returns what was found about each block, and counts the loops. */
static struct loop_member *find_loops(struct arena *arena, struct flow *flow)
{
    struct loop_member *members = NEW(arena, struct loop_member, flow->num_blocks);
    struct loop_finder finder = {
        .members = members,
        .edges = NEW(arena, struct filed_edge, flow->first_succ[flow->num_blocks]),
        .pending = NEW(arena, uint32_t, flow->num_reached),
    };
    for (uint32_t block = 0, count = flow->num_blocks; block < count; block++)
        members[block] = (struct loop_member){block, NONE, NONE, NONE, 0};

    const uint32_t *first_succ = flow->first_succ, *succs = flow->succs, *rank = flow->rank;
    for (uint32_t i = flow->num_reached; i-- > 0;) {
        uint32_t block = flow->order[i];
        for (uint32_t edge = first_succ[block], end = first_succ[block + 1]; edge < end; edge++) {
            uint32_t succ = succs[edge], *list = &members[succ].entries;
            if (rank[succ] <= i) {
                list = &members[succ].back_edges;
            } else if (members[succ].leader != succ) {
                flow->irreducible = true;
                list = &members[find_leader(members, succ)].entries;
            }
            finder.edges[edge] = (struct filed_edge){block, *list};
            *list = edge;
        }
        if (members[block].back_edges != NONE) {
            collapse_loop(&finder, block);
            flow->num_loops++;
        }
    }
    return members;
}

/* Gives each loop a stretch of the order where its header stood, and deals the blocks into them. */
static void gather_loops(struct arena *arena, struct flow *flow, const struct loop_member *members)
{
    uint32_t *next_rank = NEW(arena, uint32_t, flow->num_blocks), next_outside = 0;
    uint32_t *order = flow->order, *rank = flow->rank, count = flow->num_reached;
    const uint32_t *old_order = NEW_COPY(arena, uint32_t, order, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t block = old_order[i], header = members[block].header, size = members[block].size;
        uint32_t *next = header == NONE ? &next_outside : &next_rank[header], place = *next;
        *next = place + MAX(size, 1);
        order[rank[block] = place] = block;
        if (size != 0) {
            next_rank[block] = place + 1;
            flow->loop_of[block] = size;
        }
    }
}

/* Until the loops can be allocated, loop_of holds the size of the loop that a block heads. */
static void nest_loops(struct flow *flow)
{
    struct loop *loops = flow->loops;
    uint32_t count = 1, current = 0;
    for (uint32_t i = 0; i < flow->num_reached; i++) {
        uint32_t block = flow->order[i], size = flow->loop_of[block];
        while (i >= loops[current].end)
            current = loops[current].parent;
        if (size != 0) {
            const struct loop *parent = &loops[current], *hop = &loops[parent->jump];
            bool equal_hops = parent->depth - hop->depth == hop->depth - loops[hop->jump].depth;
            loops[count] = (struct loop){.header = block,
                                         .parent = current,
                                         .depth = parent->depth + 1,
                                         .first = i,
                                         .end = i + size,
                                         .last_inner = count,
                                         .jump = equal_hops ? hop->jump : current};
            current = count++;
        }
        flow->loop_of[block] = current;
    }
    for (uint32_t loop = count; loop-- > 1;) {
        struct loop *parent = &loops[loops[loop].parent];
        parent->last_inner = MAX(parent->last_inner, loops[loop].last_inner);
    }
}

void ph_number_loops(struct arena *arena, struct flow *flow)
{
    flow->loops = NEW(arena, struct loop, flow->num_loops);
    flow->loops[0] = (struct loop){.parent = NONE, .end = flow->num_reached};
    if (flow->num_loops > 1)
        nest_loops(flow);
}

static void list_preds(struct arena *arena, struct flow *flow)
{
    const uint32_t *first_succ = flow->first_succ, *succs = flow->succs, *order = flow->order;
    uint32_t *first = flow->first_pred, num_reached = flow->num_reached, total = 0;
    for (uint32_t block = 0, last = flow->num_blocks; block <= last; block++)
        first[block] = total += first[block];

    /* Each list is filled from its end, which leaves `first` at its start. */
    struct pred *preds = NEW(arena, struct pred, total);
    for (uint32_t i = num_reached; i-- > 0;) {
        uint32_t block = order[i];
        for (uint32_t edge = first_succ[block + 1], start = first_succ[block]; edge-- > start;)
            preds[--first[succs[edge]]] = (struct pred){block, edge};
    }
    flow->preds = preds;
}

/* A loop is irreducible if a block in it, not its header, has a predecessor before the header. */
static void mark_irreducible(struct arena *arena, struct flow *flow)
{
    struct arena_mark mark = arena_mark(arena);
    uint32_t *earliest = NEW_NONE(arena, uint32_t, flow->num_loops);
    for (uint32_t i = flow->num_reached; i-- > 1;) {
        uint32_t block = flow->order[i], loop = flow->loop_of[block];
        uint32_t from = flow->rank[flow->preds[flow->first_pred[block]].block];
        if (is_loop_header(flow, block)) {
            flow->loops[loop].irreducible = earliest[loop] < i;
            from = MIN(from, earliest[loop]);
            loop = flow->loops[loop].parent;
        }
        earliest[loop] = MIN(earliest[loop], from);
    }
    ph_arena_release(arena, mark);
}

void ph_flow_order(struct arena *arena, struct flow *flow)
{
    flow->order = NEW(arena, uint32_t, flow->num_blocks);
    flow->preorder = NEW(arena, uint32_t, flow->num_blocks);
    flow->rank = NEW_NONE(arena, uint32_t, flow->num_blocks);
    flow->loop_of = NEW_ZEROED(arena, uint32_t, flow->num_blocks);
    flow->first_pred = NEW_ZEROED(arena, uint32_t, flow->num_blocks + 1);
    flow->num_loops = 1;
    flow->irreducible = false;

    struct arena_mark mark = arena_mark(arena);
    if (find_block_order(arena, flow))
        gather_loops(arena, flow, find_loops(arena, flow));
    ph_arena_release(arena, mark);

    ph_number_loops(arena, flow);
    list_preds(arena, flow);
    if (flow->irreducible)
        mark_irreducible(arena, flow);
}
