/* Leaps, and the regions that they pass over.
 *
 * To prove a demand, it is enough to know a span of steps that holds the region. To report where
 * the value lives takes the region itself. That of a block is made of those of the blocks that lead
 * to it, so each is built once and shared by all values. In this clean-up ladder,
 *
 *     0: a = get   -> 1, 5        3: put c
 *     1: b = get   -> 2, 4        4: put b
 *     2: c = get   -> 3           5: put a
 *
 * block 4 leaps to the end of 1 over the run 2-3. Block 5 leaps to 0, over that region with 4 and 1
 * added: the run 1-4. So `a` is found to live through the whole ladder in one step.
 *
 * Method: the tree is built up from its leaves. The regions on the way from a predecessor up to a
 * sibling are joined with path compression (Tarjan, 1979). */
#include "regalloc/check/leaps.h"

/* Siblings need a second pass only where a loop has several entrances. */
enum { MAX_SIBLING_PASSES = 8 };

/* ---- Regions -------------------------------------------------------------------------------- */

static void region_add(struct region *to, const struct region *more)
{
    if (to->num_runs == REGION_SCATTERED || more->num_runs == REGION_SCATTERED) {
        *to = (struct region){.num_runs = REGION_SCATTERED};
        return;
    }
    struct region sum = {0};
    for (uint32_t i = 0, k = 0; i < to->num_runs || k < more->num_runs;) {
        bool own_is_next =
            k == more->num_runs || (i < to->num_runs && to->runs[i].first < more->runs[k].first);
        struct check_span run = own_is_next ? to->runs[i++] : more->runs[k++];
        if (sum.num_runs > 0 && sum.runs[sum.num_runs - 1].end >= run.first) {
            sum.runs[sum.num_runs - 1].end = MAX(sum.runs[sum.num_runs - 1].end, run.end);
        } else if (sum.num_runs < MAX_REGION_RUNS) {
            sum.runs[sum.num_runs++] = run;
        } else {
            sum = (struct region){.num_runs = REGION_SCATTERED};
            break;
        }
    }
    *to = sum;
}

/* Adds `block`, and the region that leads to it. */
static void region_add_through(struct region *to, const struct region *before, block_id block)
{
    struct region through = {1, {{block, block + 1}}};
    region_add(&through, before);
    region_add(to, &through);
}

/* Arrays by block. */
struct region_forest {
    const struct check_graph *graph;
    struct region *near;
    uint32_t *ancestor;   /* NONE until its parent's children are done */
    struct region *climb; /* between the end of that ancestor and the block's own end */
    uint32_t *first_child, *next_sibling;
    uint32_t *path;
};

/* Makes the root of its tree the ancestor of `block`, and returns that root. */
static uint32_t region_compress(struct region_forest *forest, block_id block)
{
    uint32_t length = 0, root = block;
    for (; forest->ancestor[root] != NONE; root = forest->ancestor[root])
        forest->path[length++] = root;
    for (; length > 1; length--) {
        uint32_t above = forest->path[length - 1], below = forest->path[length - 2];
        region_add(&forest->climb[below], &forest->climb[above]);
        forest->ancestor[below] = root;
    }
    return root;
}

/* Adds what leads to `block`'s predecessors to its region. Returns whether that grew. Sets
 * `*looks_ahead` if it depends on a later sibling's. */
static bool region_gather(struct region_forest *forest, block_id block, bool *looks_ahead)
{
    const struct check_graph *graph = forest->graph;
    struct region region = forest->near[block];
    for (uint32_t p = graph->first_pred[block]; p < graph->first_pred[block + 1]; p++) {
        uint32_t pred = graph->preds[p].block, sibling = region_compress(forest, pred);
        if (pred == graph->idom[block])
            continue;
        region_add_through(&region, &forest->near[sibling], sibling);
        if (pred != sibling)
            region_add(&region, &forest->climb[pred]);
        *looks_ahead |= graph->rank[sibling] > graph->rank[block];
    }
    bool grew = memcmp(&region, &forest->near[block], sizeof region) != 0;
    forest->near[block] = region;
    return grew;
}

static void region_adopt_children(struct region_forest *forest, uint32_t parent)
{
    const uint32_t first = forest->first_child[parent], *next = forest->next_sibling;
    bool unsettled = true;
    for (unsigned pass = 0; unsettled && pass < MAX_SIBLING_PASSES; pass++) {
        bool grew = false, looks_ahead = false;
        for (uint32_t child = first; child != NONE; child = next[child])
            grew |= region_gather(forest, child, &looks_ahead);
        unsettled = grew && looks_ahead;
    }
    for (uint32_t child = first; child != NONE; child = next[child]) {
        if (unsettled)
            forest->near[child].num_runs = REGION_SCATTERED;
        forest->ancestor[child] = parent;
        region_add_through(&forest->climb[child], &forest->near[child], child);
    }
}

/* Returns, by block, the region between the end of its immediate dominator and its entry. */
static const struct region *region_find_all(const struct checker *checker)
{
    const struct check_graph *graph = &checker->graph;
    uint32_t num_blocks = checker->func->num_blocks;
    struct region_forest forest = {.graph = graph,
                                   .near = NEW_ZEROED(checker->arena, struct region, num_blocks)};
    struct arena_mark mark = arena_mark(checker->arena);
    forest.ancestor = NEW_NONE(checker->arena, uint32_t, num_blocks);
    forest.climb = NEW_ZEROED(checker->arena, struct region, num_blocks);
    forest.first_child = NEW_NONE(checker->arena, uint32_t, num_blocks);
    forest.next_sibling = NEW(checker->arena, uint32_t, num_blocks);
    forest.path = NEW(checker->arena, uint32_t, num_blocks);
    for (uint32_t rank = graph->num_reached; rank-- > 1;) {
        block_id block = graph->order[rank];
        region_adopt_children(&forest, block);
        forest.next_sibling[block] = forest.first_child[graph->idom[block]];
        forest.first_child[graph->idom[block]] = block;
    }
    region_adopt_children(&forest, 0);
    ph_arena_release(checker->arena, mark);
    return forest.near;
}

/* ---- Leaps ---------------------------------------------------------------------------------- */

/* A path from the immediate dominator can pass `block` in the order only to come back round a loop
 * that holds the block but not the dominator. There is seldom more than one such loop. */
static uint32_t leap_reach(const struct checker *checker, block_id block)
{
    const struct check_graph *graph = &checker->graph;
    uint32_t above = graph->rank[graph->idom[block]], rank = graph->rank[block], end = rank;
    uint32_t header = graph->loop_end[rank] ? rank : graph->loop_around[rank];
    if (header > above)
        end = graph->loop_around[header] > above ? graph->num_reached : graph->loop_end[header];
    return end < graph->num_reached ? checker->block_steps[graph->order[end]].first
                                    : checker->num_steps;
}

/* `first`, and then `second` from where that lands. The sum's region, if any, is made in `room`. */
static struct leap leap_on(struct leap first, struct leap second, struct region *room)
{
    if (room) {
        *room = *first.region;
        region_add_through(room, second.region, first.block);
    }
    return (struct leap){second.block, MAX(first.reach, second.reach), room};
}

const struct leaps *ph_check_find_leaps(const struct checker *checker, bool with_regions)
{
    const struct check_graph *graph = &checker->graph;
    const struct region *regions = with_regions ? region_find_all(checker) : NULL;
    struct leaps *leaps = NEW(checker->arena, struct leaps, checker->func->num_blocks);
    leaps[0] = (struct leaps){0};
    for (uint32_t rank = 1; rank < graph->num_reached; rank++) {
        block_id block = graph->order[rank];
        struct leap near = {graph->idom[block], leap_reach(checker, block),
                            regions ? &regions[block] : NULL};
        const struct leaps *parent = &leaps[near.block], *middle = &leaps[parent->far.block];
        leaps[block] = (struct leaps){near, near, parent->depth + 1};
        bool equal_hops =
            parent->depth - middle->depth == middle->depth - leaps[middle->far.block].depth;
        if (near.block != 0 && equal_hops) {
            struct region *room = regions ? NEW(checker->arena, struct region, 1) : NULL;
            leaps[block].far = leap_on(leap_on(near, parent->far, room), middle->far, room);
        }
    }
    return leaps;
}
