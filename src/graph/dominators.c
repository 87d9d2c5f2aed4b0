/* The dominator tree.
 *
 * Method: in a reducible graph a block's immediate dominator is the nearest common ancestor of its
 * forward predecessors, so one pass in order builds the tree. In an irreducible one the same holds
 * with the block's semidominator counted as one more predecessor (Georgiadis, 2005). Skew-binary
 * jump pointers (Myers, 1983) make each climb logarithmic. */
#include "graph/flow.h"

/* Lengauer and Tarjan's forest, on preorder numbers. */
struct forest_vertex {
    uint32_t ancestor;
    uint32_t least; /* the least semidominator on the path up to `ancestor` */
};

/* The least semidominator on the path from `vertex` up through the vertices numbered above `limit`.
 */
static uint32_t least_on_path(struct forest_vertex *vertices, uint32_t *path, uint32_t vertex,
                              uint32_t limit)
{
    uint32_t length = 0, top = vertex;
    for (; vertices[top].ancestor > limit; top = vertices[top].ancestor)
        path[length++] = top;
    while (length > 0) {
        uint32_t below = path[--length];
        vertices[below].least = MIN(vertices[below].least, vertices[top].least);
        vertices[below].ancestor = vertices[top].ancestor;
        top = below;
    }
    return vertices[vertex].least;
}

static uint32_t *find_semidominators(struct arena *arena, const struct flow *flow)
{
    uint32_t *semi = NEW(arena, uint32_t, flow->num_blocks);
    uint32_t *number = NEW(arena, uint32_t, flow->num_blocks);
    uint32_t *path = NEW(arena, uint32_t, flow->num_reached);
    struct forest_vertex *vertices = NEW(arena, struct forest_vertex, flow->num_reached);
    for (uint32_t i = 0; i < flow->num_reached; i++)
        number[flow->preorder[i]] = i;

    for (uint32_t i = flow->num_reached; i-- > 1;) {
        uint32_t block = flow->preorder[i], parent = 0, least = i;
        for (uint32_t p = flow->first_pred[block]; p < flow->first_pred[block + 1]; p++) {
            uint32_t from = number[flow->preds[p].block];
            if (from < i)
                parent = MAX(parent, from);
            else if (from > i)
                from = least_on_path(vertices, path, from, i);
            least = MIN(least, from);
        }
        vertices[i] = (struct forest_vertex){parent, least};
        semi[block] = flow->preorder[least];
    }
    return semi;
}

struct tree_vertex {
    uint32_t depth;
    uint32_t jump; /* an ancestor, whose depth depends only on this block's */
};

static inline struct tree_vertex vertex_below(const struct tree_vertex *vertices, uint32_t parent)
{
    struct tree_vertex above = vertices[parent], hop = vertices[above.jump];
    bool equal_hops = above.depth - hop.depth == hop.depth - vertices[hop.jump].depth;
    return (struct tree_vertex){above.depth + 1, equal_hops ? hop.jump : parent};
}

static uint32_t common_ancestor(const uint32_t *idom, const struct tree_vertex *vertices,
                                uint32_t a, uint32_t b)
{
    if (vertices[a].depth < vertices[b].depth)
        SWAP(uint32_t, a, b);
    for (uint32_t depth = vertices[b].depth; vertices[a].depth > depth;)
        a = vertices[vertices[a].jump].depth >= depth ? vertices[a].jump : idom[a];
    while (a != b) {
        bool far = vertices[a].jump != vertices[b].jump;
        a = far ? vertices[a].jump : idom[a];
        b = far ? vertices[b].jump : idom[b];
    }
    return a;
}

static void build_tree(struct arena *arena, struct flow *flow)
{
    const uint32_t *semi = flow->irreducible ? find_semidominators(arena, flow) : NULL;
    struct tree_vertex *vertices = NEW(arena, struct tree_vertex, flow->num_blocks);
    uint32_t *idom = flow->idom;
    idom[0] = NONE;
    vertices[0] = (struct tree_vertex){0, 0};
    for (uint32_t i = 1, count = flow->num_reached; i < count; i++) {
        uint32_t block = flow->order[i];
        const struct pred *pred = &flow->preds[flow->first_pred[block]];
        const struct pred *end = &flow->preds[flow->first_pred[block + 1]];
        uint32_t parent = pred->block;
        while (++pred != end && flow->rank[pred->block] < i)
            parent = common_ancestor(idom, vertices, parent, pred->block);
        if (semi)
            parent = common_ancestor(idom, vertices, parent, semi[block]);

        vertices[block] = vertex_below(vertices, parent);
        idom[block] = parent;
    }
}

void ph_number_dominators(struct arena *arena, struct flow *flow)
{
    flow->dom_first = NEW(arena, uint32_t, flow->num_blocks);
    flow->dom_size = NEW_ZEROED(arena, uint32_t, flow->num_blocks);
    flow->dom_order = NEW(arena, uint32_t, flow->num_reached);
    const uint32_t *order = flow->order, *idom = flow->idom;
    uint32_t *first = flow->dom_first, *size = flow->dom_size, count = flow->num_reached;

    /* Going backwards, `first` is the number of blocks that follow a subtree
     * within its parent's. */
    for (uint32_t i = count; i-- > 1;) {
        uint32_t block = order[i];
        first[block] = size[idom[block]];
        size[idom[block]] += ++size[block];
    }
    size[0]++;
    first[0] = flow->dom_order[0] = 0;
    for (uint32_t i = 1; i < count; i++) {
        uint32_t block = order[i], parent = idom[block];
        first[block] = first[parent] + size[parent] - first[block] - size[block];
        flow->dom_order[first[block]] = block;
    }
}

void ph_flow_dominators(struct arena *arena, struct flow *flow)
{
    flow->idom = NEW(arena, uint32_t, flow->num_blocks);

    struct arena_mark mark = arena_mark(arena);
    build_tree(arena, flow);
    ph_arena_release(arena, mark);
    ph_number_dominators(arena, flow);
}

uint32_t *ph_dominator_jumps(struct arena *arena, const struct flow *flow)
{
    uint32_t *jumps = NEW_ZEROED(arena, uint32_t, flow->num_blocks);
    struct arena_mark mark = arena_mark(arena);
    struct tree_vertex *vertices = NEW_ZEROED(arena, struct tree_vertex, flow->num_blocks);
    for (uint32_t i = 1; i < flow->num_reached; i++) {
        uint32_t block = flow->order[i];
        vertices[block] = vertex_below(vertices, flow->idom[block]);
        jumps[block] = vertices[block].jump;
    }
    ph_arena_release(arena, mark);
    return jumps;
}

uint32_t ph_common_dominator(const struct flow *flow, uint32_t a, uint32_t b)
{
    while (!dominates(flow, a, b))
        a = flow->idom[a];
    return a;
}
