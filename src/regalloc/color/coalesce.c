/* Simplify, coalesce, freeze and spill, until the graph is empty (George and Appel, 1996).
 *
 * Ensures: `removed` lists every leader, such that one with a colour to spare when it was taken out
 *          can be coloured after all those taken out later.
 * Method:  as in the paper, but a node has its own set of allowed registers, whose size stands in
 *          for K. Registers are thus no one's neighbours. A neighbour counts for as many of
 *          them as it could overlap. Moves are tried hottest first.
 *
 * With two registers, take nodes a, b and c, where a interferes with b, and a move joins b to c.
 * Only a has a low degree and no move, so it is removed. Then b and c pass George's test and merge,
 * and that node is removed too. Selection colours it first, and gives a the other register. */
#include "base/sort.h"
#include "regalloc/color/color.h"

typedef VEC(uint64_t) min_heap; /* of keys above indices */

struct coalescer {
    struct colorer *c;
    struct node *nodes;
    index_vec low;     /* of low degree, with no move left; like the next, may hold stale entries */
    index_vec movable; /* of low degree, with moves */
    min_heap high;     /* the rest, the best to spill first */
    min_heap queue;    /* of moves */
};

static void heap_push(struct arena *arena, min_heap *heap, uint32_t key, uint32_t index)
{
    uint64_t entry = pair_key(key, index);
    uint32_t i = heap->count;
    VEC_PUSH(arena, *heap, entry);
    for (; i > 0 && heap->at[(i - 1) / 2] > entry; i = (i - 1) / 2)
        heap->at[i] = heap->at[(i - 1) / 2];
    heap->at[i] = entry;
}

static uint64_t heap_pop(min_heap *heap)
{
    uint64_t top = heap->at[0], entry = VEC_POP(*heap);
    uint32_t i = 0;
    for (uint32_t child = 1; child < heap->count; i = child, child = 2 * i + 1) {
        child += child + 1 < heap->count && heap->at[child + 1] < heap->at[child];
        if (entry <= heap->at[child])
            break;
        heap->at[i] = heap->at[child];
    }
    heap->at[i] = entry;
    return top;
}

static bool is_significant(const struct node *node)
{
    return node->squeeze >= count_bits(node->allowed);
}

/* Cost over the square of the degree (Bernstein et al., 1989). */
static uint32_t spill_key(const struct node *node)
{
    if (!node->spillable)
        return NONE;
    float degree = (float)node->degree + 1;
    return weight_key(MAX(node->spill_priority, 0) / (degree * degree));
}

/* Drops from a node's neighbours those that have left the graph, and returns the rest. */
static const index_vec *neighbours_of(struct coalescer *q, uint32_t n)
{
    index_vec *list = &q->nodes[n].neighbours;
    uint32_t kept = 0;
    for (uint32_t i = 0; list->count != q->nodes[n].degree && i < list->count; i++)
        if (q->nodes[list->at[i]].state < NODE_MERGED)
            list->at[kept++] = list->at[i];
    q->c->work_left -= list->count;
    list->count = q->nodes[n].degree;
    return list;
}

static void requeue_moves(struct coalescer *q, uint32_t n)
{
    index_vec *list = &q->nodes[n].moves;
    uint32_t kept = 0;
    q->c->work_left -= list->count;
    for (uint32_t i = 0; i < list->count; i++) {
        struct node_move *move = &q->c->moves.at[list->at[i]];
        if (move->state == MOVE_WAITING) {
            move->state = MOVE_QUEUED;
            heap_push(q->c->arena, &q->queue, ~weight_key(move->weight), list->at[i]);
        }
        if (move->state != MOVE_DONE)
            list->at[kept++] = list->at[i];
    }
    list->count = kept;
}

/* Puts a node on the list that it now belongs on. */
static void classify(struct coalescer *q, uint32_t n)
{
    struct node *node = &q->nodes[n];
    if (n < q->c->first_virtual || node->state >= NODE_MERGED)
        return;
    enum node_state state = is_significant(node) ? NODE_HIGH
                            : node->num_moves    ? NODE_MOVABLE
                                                 : NODE_LOW;
    if (state == node->state)
        return;
    if (node->state == NODE_HIGH) {
        /* The tests that it made fail may now pass. */
        const index_vec *neighbours = neighbours_of(q, n);
        requeue_moves(q, n);
        for (uint32_t i = 0; i < neighbours->count; i++)
            if (q->nodes[neighbours->at[i]].num_moves)
                requeue_moves(q, neighbours->at[i]);
    }
    node->state = (uint8_t)state;
    if (state == NODE_HIGH)
        heap_push(q->c->arena, &q->high, spill_key(node), n);
    else if (state == NODE_MOVABLE)
        VEC_PUSH(q->c->arena, q->movable, n);
    else
        VEC_PUSH(q->c->arena, q->low, n);
}

static void retire_move(struct coalescer *q, struct node_move *move)
{
    move->state = MOVE_DONE;
    q->nodes[leader_of(q->c, move->a)].num_moves--;
    q->nodes[leader_of(q->c, move->b)].num_moves--;
}

/* Gives up on coalescing a node's moves. */
static void freeze_moves(struct coalescer *q, uint32_t n)
{
    index_vec list = q->nodes[n].moves;
    q->nodes[n].moves = (index_vec){0};
    for (uint32_t i = 0; i < list.count; i++) {
        struct node_move *move = &q->c->moves.at[list.at[i]];
        if (move->state != MOVE_DONE) {
            retire_move(q, move);
            classify(q, leader_of(q->c, move->a));
            classify(q, leader_of(q->c, move->b));
        }
    }
}

/* Takes a node out of the graph. Its neighbours lose what `reg` blocks, if that is not NULL. */
static void take_out(struct coalescer *q, uint32_t n, enum node_state state, const struct node *reg)
{
    const index_vec *neighbours = neighbours_of(q, n);
    q->nodes[n].state = (uint8_t)state;
    for (uint32_t i = 0; i < neighbours->count; i++) {
        struct node *other = &q->nodes[neighbours->at[i]];
        other->degree--;
        other->squeeze -= q->c->worst[other->cls][q->nodes[n].cls];
        other->allowed &= reg ? ~blocked_by(q->c, other, reg) : UINT64_MAX;
    }
    for (uint32_t i = 0; i < neighbours->count; i++)
        classify(q, neighbours->at[i]);
}

static bool are_neighbours(const struct coalescer *q, uint32_t a, uint32_t b)
{
    return map_get(&q->c->edges, edge_key(a, b)) != NONE;
}

/* George: `keeper` would gain no significant neighbour, and lose no register. */
static bool passes_george(struct coalescer *q, uint32_t n, uint32_t keeper)
{
    if (q->nodes[keeper].allowed & ~q->nodes[n].allowed)
        return false;
    const index_vec *neighbours = neighbours_of(q, n);
    for (uint32_t i = 0; i < neighbours->count; i++) {
        const struct node *other = &q->nodes[neighbours->at[i]];
        if (is_significant(other) &&
            (keeper < q->c->first_virtual
                 ? (other->allowed & blocked_by(q->c, other, &q->nodes[keeper])) != 0
                 : !are_neighbours(q, neighbours->at[i], keeper)))
            return false;
    }
    return true;
}

/* Briggs: together they would have fewer significant neighbours than registers. */
static bool passes_briggs(struct coalescer *q, uint32_t a, uint32_t b)
{
    const uint8_t *worst = q->c->worst[q->nodes[a].cls];
    int room = (int)count_bits(q->nodes[a].allowed & q->nodes[b].allowed);
    for (unsigned side = 0; side < 2; side++) {
        const index_vec *neighbours = neighbours_of(q, side ? b : a);
        for (uint32_t i = 0; i < neighbours->count && room > 0; i++)
            if (is_significant(&q->nodes[neighbours->at[i]]) &&
                !(side && are_neighbours(q, neighbours->at[i], a)))
                room -= worst[q->nodes[neighbours->at[i]].cls];
    }
    return room > 0;
}

static void merge_nodes(struct coalescer *q, uint32_t n, uint32_t keeper)
{
    struct colorer *c = q->c;
    struct node *node = &q->nodes[n], *kept = &q->nodes[keeper];
    requeue_moves(q, n);
    node->leader = keeper;
    kept->num_moves += node->num_moves;
    if (keeper < q->c->first_virtual) {
        take_out(q, n, NODE_MERGED, kept);
        return;
    }
    kept->allowed &= node->allowed;
    kept->spill_priority += node->spill_priority;
    kept->spillable |= node->spillable;
    if (kept->moves.count < node->moves.count)
        SWAP(index_vec, kept->moves, node->moves);
    for (uint32_t i = 0; i < node->moves.count; i++)
        VEC_PUSH(c->arena, kept->moves, node->moves.at[i]);
    const index_vec *neighbours = neighbours_of(q, n);
    for (uint32_t i = 0; i < neighbours->count; i++)
        ph_color_add_edge(c, neighbours->at[i], keeper);
    take_out(q, n, NODE_MERGED, NULL);
    if (kept->state == NODE_HIGH)
        heap_push(c->arena, &q->high, spill_key(kept), keeper);
}

static void try_move(struct coalescer *q, struct node_move *move)
{
    uint32_t a = leader_of(q->c, move->a), b = leader_of(q->c, move->b);
    /* `a` is to be merged into `b`: the register, or the node with more neighbours. */
    if (a < q->c->first_virtual ||
        (b >= q->c->first_virtual && q->nodes[a].degree > q->nodes[b].degree))
        SWAP(uint32_t, a, b);
    bool hopeless = a < q->c->first_virtual || !(q->nodes[a].allowed & q->nodes[b].allowed) ||
                    are_neighbours(q, a, b);
    if (a == b || hopeless) {
        retire_move(q, move);
    } else if (passes_george(q, a, b) || (b >= q->c->first_virtual && passes_briggs(q, a, b))) {
        retire_move(q, move);
        merge_nodes(q, a, b);
    } else {
        move->state = MOVE_WAITING;
    }
    classify(q, a);
    classify(q, b);
}

static void remove_node(struct coalescer *q, uint32_t n)
{
    VEC_PUSH(q->c->arena, q->c->removed, n);
    take_out(q, n, NODE_REMOVED, NULL);
    freeze_moves(q, n);
}

/* A key only rises as its node loses neighbours, so it is brought up to date when it comes up. */
static void remove_spill_candidate(struct coalescer *q)
{
    uint64_t entry = heap_pop(&q->high);
    uint32_t n = (uint32_t)entry;
    if (q->nodes[n].state != NODE_HIGH)
        return;
    if (spill_key(&q->nodes[n]) > entry >> 32)
        heap_push(q->c->arena, &q->high, spill_key(&q->nodes[n]), n);
    else
        remove_node(q, n);
}

static void start_lists(struct coalescer *q)
{
    struct colorer *c = q->c;
    for (uint32_t m = 0; m < c->moves.count; m++) {
        uint32_t ends[] = {leader_of(c, c->moves.at[m].a), leader_of(c, c->moves.at[m].b)};
        for (unsigned side = 0; side < 2; side++) {
            q->nodes[ends[side]].num_moves++;
            VEC_PUSH(c->arena, q->nodes[ends[side]].moves, m);
        }
        heap_push(c->arena, &q->queue, ~weight_key(c->moves.at[m].weight), m);
    }
    for (uint32_t n = q->c->first_virtual; n < c->nodes.count; n++) {
        struct node *node = &q->nodes[n];
        node->spill_priority = !node->spillable       ? 0
                               : node->split_cost > 0 ? MIN(node->cost, 2 * node->split_cost)
                                                      : node->cost;
        if (node->leader != n)
            node->state = NODE_MERGED;
        classify(q, n);
    }
}

bool ph_color_coalesce(struct colorer *c)
{
    struct coalescer q = {.c = c, .nodes = c->nodes.at};
    start_lists(&q);
    while (c->work_left >= 0) {
        if (q.low.count) {
            uint32_t n = VEC_POP(q.low);
            if (q.nodes[n].state == NODE_LOW)
                remove_node(&q, n);
        } else if (q.queue.count) {
            struct node_move *move = &c->moves.at[(uint32_t)heap_pop(&q.queue)];
            if (move->state == MOVE_QUEUED)
                try_move(&q, move);
        } else if (q.movable.count) {
            uint32_t n = VEC_POP(q.movable);
            if (q.nodes[n].state == NODE_MOVABLE)
                freeze_moves(&q, n);
        } else if (q.high.count) {
            remove_spill_candidate(&q);
        } else {
            return true;
        }
    }
    return false;
}
