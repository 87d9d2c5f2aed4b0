/* The dominator tree.
 *
 * Method: in a reducible graph a block's immediate dominator is the nearest common ancestor of its
 * forward predecessors, so one pass in order builds the tree. In an irreducible one the same holds
 * with the block's semidominator counted as one more predecessor (Georgiadis, 2005). Skew-binary
 * jump pointers (Myers, 1983) make each climb logarithmic. */
#include "graph/flow.h"

/* Lengauer and Tarjan's forest, on preorder numbers. */
struct semi_node {
    uint32_t ancestor;
    uint32_t least; /* the least semidominator on the path up to `ancestor` */
};

/* The least semidominator on the path from `node` up through the nodes numbered above `limit`. */
static uint32_t least_on_path(struct semi_node *nodes, uint32_t *path, uint32_t node,
                              uint32_t limit)
{
    uint32_t length = 0, top = node;
    for (; nodes[top].ancestor > limit; top = nodes[top].ancestor)
        path[length++] = top;
    while (length > 0) {
        uint32_t below = path[--length];
        nodes[below].least = MIN(nodes[below].least, nodes[top].least);
        nodes[below].ancestor = nodes[top].ancestor;
        top = below;
    }
    return nodes[node].least;
}

static uint32_t *find_semidominators(struct arena *arena, const struct flow *flow)
{
    uint32_t *semi = NEW(arena, uint32_t, flow->num_blocks);
    uint32_t *number = NEW(arena, uint32_t, flow->num_blocks);
    uint32_t *path = NEW(arena, uint32_t, flow->num_reached);
    struct semi_node *nodes = NEW(arena, struct semi_node, flow->num_reached);
    for (uint32_t i = 0; i < flow->num_reached; i++)
        number[flow->preorder[i]] = i;

    for (uint32_t i = flow->num_reached; i-- > 1;) {
        uint32_t block = flow->preorder[i], parent = 0, least = i;
        for (uint32_t p = flow->first_pred[block]; p < flow->first_pred[block + 1]; p++) {
            uint32_t from = number[flow->preds[p].block];
            if (from < i)
                parent = MAX(parent, from);
            else if (from > i)
                from = least_on_path(nodes, path, from, i);
            least = MIN(least, from);
        }
        nodes[i] = (struct semi_node){parent, least};
        semi[block] = flow->preorder[least];
    }
    return semi;
}

struct tree_node {
    uint32_t depth;
    uint32_t jump; /* an ancestor, whose depth depends only on this block's */
};

static uint32_t common_ancestor(const uint32_t *idom, const struct tree_node *nodes, uint32_t a,
                                uint32_t b)
{
    if (nodes[a].depth < nodes[b].depth)
        SWAP(uint32_t, a, b);
    for (uint32_t depth = nodes[b].depth; nodes[a].depth > depth;)
        a = nodes[nodes[a].jump].depth >= depth ? nodes[a].jump : idom[a];
    while (a != b) {
        bool far = nodes[a].jump != nodes[b].jump;
        a = far ? nodes[a].jump : idom[a];
        b = far ? nodes[b].jump : idom[b];
    }
    return a;
}

static void build_tree(struct arena *arena, struct flow *flow)
{
    const uint32_t *semi = flow->irreducible ? find_semidominators(arena, flow) : NULL;
    struct tree_node *nodes = NEW(arena, struct tree_node, flow->num_blocks);
    uint32_t *idom = flow->idom;
    idom[0] = NONE;
    nodes[0] = (struct tree_node){0, 0};
    for (uint32_t i = 1, count = flow->num_reached; i < count; i++) {
        uint32_t block = flow->order[i];
        const struct pred *pred = &flow->preds[flow->first_pred[block]];
        const struct pred *end = &flow->preds[flow->first_pred[block + 1]];
        uint32_t parent = pred->block;
        while (++pred != end && flow->rank[pred->block] < i)
            parent = common_ancestor(idom, nodes, parent, pred->block);
        if (semi)
            parent = common_ancestor(idom, nodes, parent, semi[block]);

        struct tree_node above = nodes[parent], hop = nodes[above.jump];
        bool equal_hops = above.depth - hop.depth == hop.depth - nodes[hop.jump].depth;
        nodes[block] = (struct tree_node){above.depth + 1, equal_hops ? hop.jump : parent};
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

uint32_t ph_common_dominator(const struct flow *flow, uint32_t a, uint32_t b)
{
    while (!dominates(flow, a, b))
        a = flow->idom[a];
    return a;
}
