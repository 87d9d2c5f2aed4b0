/* SSA construction by looking backwards from each read (Braun et al., 2013).
 *
 * Needs:   the order and dominators; blocks entered in that order.
 * Ensures: each read resolves to the one value that reaches it. Phis stand only where a read needs
 *          them, and those that merge a single value are gone.
 * Method:  a block is sealed once all its predecessors are filled: on arrival, unless it heads a
 *          loop. A read is answered at once if the variable's last write dominates it with no
 *          unsealed block in between. Any other read leaves a pending phi. When every block is
 *          sealed these are looked up, one variable at a time and from a work list.
 *
 * A plain lookup visits every block on its way, for every variable. This one climbs the dominator
 * tree instead. The paths from a block's immediate dominator to the block stay within one span of
 * the order, so if the variable is not written in that span, the block needs no phi for it. Jump
 * pointers (Myers, 1983) take any number of such steps in logarithmic time. A variable therefore
 * costs only its reads and the spans that hold one of its writes.
 *
 * Blocks are named by their rank throughout. */
#include "graph/ssa.h"

#include "base/sort.h"
#include "base/vec.h"

/* Each sweep settles any chain of trivial phis that runs its way. Real code needs one or two. */
enum { MAX_TRIVIAL_SWEEPS = 8 };

enum { MIN_WIDE_JOIN = 4, MAX_FORWARD_EDGES = 16 };

struct ssa_variable {
    uint32_t value, rank; /* from its last write or pending read; rank is NONE at first */
    uint32_t last_write, last_pending; /* heads of lists */
    uint32_t settled_from;             /* the rank of its last write, if there is to be no other */
};

/* What a variable holds at the end of a block that writes it. */
struct ssa_write {
    uint32_t rank, value, earlier;
};

/* What a variable holds at the start of a block. Node i is the value first_phi + i. */
struct ssa_node {
    uint32_t stands_for; /* its own value, until that is found to be another */
    uint32_t rank;
    uint32_t earlier; /* the variable's previous pending read */
};

/* Two ways up the dominator tree. Every path from `parent` to the block that does not come back to
 * `parent` runs through ranks above that and below `parent_end`; likewise for `far`. */
struct ssa_ladder {
    uint32_t parent, parent_end;
    uint32_t far, far_end;
    uint32_t depth;
    uint32_t variable, value; /* the last node made here */
};

struct ssa_builder {
    struct arena *arena;
    const struct flow *flow;
    uint32_t num_variables, first_phi;
    uint32_t rank;        /* of the current block */
    uint32_t sealed_from; /* the header of its loop: no block between there and here is unsealed */
    struct ssa_variable *variables;
    VEC(struct ssa_write) writes;
    VEC(struct ssa_node) nodes;
    VEC(struct ssa_phi) phis;

    /* While a variable is looked up. */
    uint32_t variable;
    VEC(struct ssa_write) own_writes; /* the latest first */
    uint32_t last_found;              /* in those */
    uint32_t *write_at; /* by rank: the index of the block's among those, if it has one */
    struct ssa_ladder *ladders;
};

struct ssa_builder *ph_ssa_begin(struct arena *arena, const struct flow *flow,
                                 uint32_t num_variables, uint32_t first_phi)
{
    struct ssa_builder *ssa = NEW(arena, struct ssa_builder, 1);
    *ssa = (struct ssa_builder){
        .arena = arena, .flow = flow, .num_variables = num_variables, .first_phi = first_phi};
    ssa->variables = NEW_NONE(arena, struct ssa_variable, num_variables);
    VEC_RESERVE(arena, ssa->writes, 2 * num_variables);
    VEC_RESERVE(arena, ssa->nodes, flow->num_reached);
    return ssa;
}

void ph_ssa_enter(struct ssa_builder *ssa, uint32_t block)
{
    const struct flow *flow = ssa->flow;
    ssa->rank = flow->rank[block];
    ssa->sealed_from = flow->loops[flow->loop_of[block]].first;
}

void ph_ssa_write(struct ssa_builder *ssa, uint32_t variable, uint32_t value)
{
    struct ssa_variable *v = &ssa->variables[variable];
    if (v->last_write != NONE && ssa->writes.at[v->last_write].rank == ssa->rank) {
        ssa->writes.at[v->last_write].value = value;
    } else {
        VEC_PUSH(ssa->arena, ssa->writes, (struct ssa_write){ssa->rank, value, v->last_write});
        v->last_write = ssa->writes.count - 1;
    }
    v->value = value;
    v->rank = ssa->rank;
}

void ph_ssa_write_last(struct ssa_builder *ssa, uint32_t variable, uint32_t value)
{
    ph_ssa_write(ssa, variable, value);
    ssa->variables[variable].settled_from = ssa->rank;
}

static bool rank_dominates(const struct flow *flow, uint32_t a, uint32_t b)
{
    return dominates(flow, flow->order[a], flow->order[b]);
}

static uint32_t new_ssa_node(struct ssa_builder *ssa, uint32_t rank, uint32_t earlier)
{
    uint32_t value = ssa->first_phi + ssa->nodes.count;
    if (value == NONE)
        ph_fail(ssa->arena->fault, PHIAL_ERR_MEMORY, NONE, "out of memory");
    VEC_PUSH(ssa->arena, ssa->nodes, (struct ssa_node){value, rank, earlier});
    return value;
}

static struct ssa_node *ssa_node_of(const struct ssa_builder *ssa, uint32_t value)
{
    return &ssa->nodes.at[value - ssa->first_phi];
}

uint32_t ph_ssa_read(struct ssa_builder *ssa, uint32_t variable)
{
    struct ssa_variable *v = &ssa->variables[variable];
    if (v->rank == ssa->rank ||
        (v->rank < ssa->rank && (v->rank >= ssa->sealed_from || v->rank == v->settled_from) &&
         rank_dominates(ssa->flow, v->rank, ssa->rank)))
        return v->value;
    v->rank = ssa->rank;
    v->value = v->last_pending = new_ssa_node(ssa, ssa->rank, v->last_pending);
    return v->value;
}

uint32_t ph_ssa_resolve(struct ssa_builder *ssa, uint32_t value)
{
    uint32_t root = value;
    while (root >= ssa->first_phi && root != NONE && ssa_node_of(ssa, root)->stands_for != root)
        root = ssa_node_of(ssa, root)->stands_for;
    while (value != root) {
        struct ssa_node *node = ssa_node_of(ssa, value);
        value = node->stands_for;
        node->stands_for = root;
    }
    return root;
}

/* ---- Looking up pending reads --------------------------------------------------------------- */

static void build_ssa_ladders(struct ssa_builder *ssa)
{
    const struct flow *flow = ssa->flow;
    struct ssa_ladder *ladders = NEW(ssa->arena, struct ssa_ladder, flow->num_reached);
    ladders[0] = (struct ssa_ladder){.variable = NONE};

    for (uint32_t rank = 1; rank < flow->num_reached; rank++) {
        uint32_t block = flow->order[rank], parent = flow->rank[flow->idom[block]];
        /* A path can go further than the block only round a loop that its parent is not in. */
        uint32_t loop = outermost_loop_after(flow, block, parent);
        uint32_t end = loop ? flow->loops[loop].end : rank;

        const struct ssa_ladder *up = &ladders[parent], *far = &ladders[up->far];
        struct ssa_ladder *ladder = &ladders[rank];
        *ladder = (struct ssa_ladder){parent, end, parent, end, up->depth + 1, NONE, NONE};
        if (up->depth - far->depth == far->depth - ladders[far->far].depth) {
            ladder->far = far->far;
            ladder->far_end = MAX(end, MAX(up->far_end, far->far_end));
        }
    }
    ssa->ladders = ladders;
}

/* The index in `own_writes` of the last write below `rank`, or their count. */
static uint32_t last_write_below(struct ssa_builder *ssa, uint32_t rank)
{
    uint32_t low = 0, high = ssa->own_writes.count, near = ssa->last_found;
    /* A wide phi's inputs are looked up in order, so each is close to the one before. */
    if (near < high && ssa->own_writes.at[near].rank < rank &&
        (near < 2 || ssa->own_writes.at[near - 2].rank >= rank)) {
        low = near < 2 ? 0 : near - 1;
        high = near;
    }
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (ssa->own_writes.at[middle].rank < rank)
            high = middle;
        else
            low = middle + 1;
    }
    return ssa->last_found = low;
}

/* The highest dominator of `rank` that is reached through spans within (floor, ceiling). */
static uint32_t climb_ssa_ladders(const struct ssa_ladder *ladders, uint32_t rank, uint32_t floor,
                                  uint32_t ceiling)
{
    while (rank > floor) {
        const struct ssa_ladder *ladder = &ladders[rank];
        if (ladder->far >= floor && ladder->far_end <= ceiling)
            rank = ladder->far;
        else if (ladder->parent >= floor && ladder->parent_end <= ceiling)
            rank = ladder->parent;
        else
            break;
    }
    return rank;
}

/* What the variable holds at the start of a block, or at its end. May add a node to complete. */
static uint32_t look_up_variable(struct ssa_builder *ssa, uint32_t rank, bool at_end)
{
    const struct flow *flow = ssa->flow;
    uint32_t index = ssa->write_at[rank];
    if (index < ssa->own_writes.count && ssa->own_writes.at[index].rank == rank)
        index += !at_end;
    else
        index = last_write_below(ssa, rank);
    bool is_written = index < ssa->own_writes.count;
    struct ssa_write before = is_written ? ssa->own_writes.at[index] : (struct ssa_write){0};
    if (is_written &&
        (before.rank == rank || (index == 0 && rank_dominates(flow, before.rank, rank))))
        return before.value;

    if (!ssa->ladders)
        build_ssa_ladders(ssa);
    uint32_t ceiling = index > 0 ? ssa->own_writes.at[index - 1].rank : NONE;
    rank = climb_ssa_ladders(ssa->ladders, rank, before.rank, ceiling);
    if (is_written && before.rank == rank)
        return before.value;
    if (count_preds(flow, flow->order[rank]) == 0)
        return NONE;

    struct ssa_ladder *ladder = &ssa->ladders[rank];
    if (ladder->variable != ssa->variable) {
        ladder->variable = ssa->variable;
        ladder->value = new_ssa_node(ssa, rank, NONE);
    }
    return ladder->value;
}

/* Whether a path within the span before `join` may lead there from the end of `from`. */
static bool may_reach_join(const struct ssa_builder *ssa, uint32_t from, uint32_t join)
{
    const struct flow *flow = ssa->flow;
    const struct ssa_ladder *span = &ssa->ladders[join];
    uint32_t queue[MAX_FORWARD_EDGES + 1] = {from}, count = 1, edges = 0;
    for (uint32_t next = 0; next < count; next++) {
        uint32_t block = flow->order[queue[next]];
        for (uint32_t edge = flow->first_succ[block]; edge < flow->first_succ[block + 1]; edge++) {
            uint32_t rank = flow->rank[flow->succs[edge]];
            if (rank == join || ++edges > MAX_FORWARD_EDGES)
                return true;
            if (rank > span->parent && rank < span->parent_end)
                queue[count++] = rank;
        }
    }
    return false;
}

/* The few writes in the span of a wide join often leave by another way, as on an error. Seeing
 * that saves a lookup for each predecessor. */
static bool all_writes_miss(struct ssa_builder *ssa, uint32_t join, uint32_t num_preds)
{
    if (join == 0 || num_preds < MIN_WIDE_JOIN)
        return false;
    uint32_t first = last_write_below(ssa, ssa->ladders[join].parent_end);
    uint32_t end = last_write_below(ssa, ssa->ladders[join].parent + 1);
    if (end - first > num_preds)
        return false;
    for (uint32_t i = first; i < end; i++)
        if (may_reach_join(ssa, ssa->own_writes.at[i].rank, join))
            return false;
    return true;
}

static void complete_ssa_node(struct ssa_builder *ssa, uint32_t value)
{
    const struct flow *flow = ssa->flow;
    uint32_t rank = ssa_node_of(ssa, value)->rank, block = flow->order[rank];
    uint32_t count = count_preds(flow, block);
    const struct pred *preds = flow->preds + flow->first_pred[block];
    if ((count == 1 && rank != 0) || all_writes_miss(ssa, rank, count)) {
        uint32_t input = look_up_variable(ssa, ssa->ladders[rank].parent, true);
        ssa_node_of(ssa, value)->stands_for = input;
        return;
    }
    uint32_t *inputs = NEW(ssa->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        inputs[i] = look_up_variable(ssa, flow->rank[preds[i].block], true);
    VEC_PUSH(ssa->arena, ssa->phis, (struct ssa_phi){value, ssa->variable, block, inputs});
}

static void settle_variable(struct ssa_builder *ssa, uint32_t variable)
{
    const struct ssa_variable *v = &ssa->variables[variable];
    ssa->variable = variable;
    ssa->own_writes.count = 0;
    for (uint32_t w = v->last_write; w != NONE; w = ssa->writes.at[w].earlier) {
        ssa->write_at[ssa->writes.at[w].rank] = ssa->own_writes.count;
        VEC_PUSH(ssa->arena, ssa->own_writes, ssa->writes.at[w]);
    }

    uint32_t first_new = ssa->nodes.count;
    for (uint32_t read = v->last_pending; read != NONE; read = ssa_node_of(ssa, read)->earlier) {
        uint32_t value = look_up_variable(ssa, ssa_node_of(ssa, read)->rank, false);
        ssa_node_of(ssa, read)->stands_for = value;
    }
    for (uint32_t node = first_new; node < ssa->nodes.count; node++)
        complete_ssa_node(ssa, ssa->first_phi + node);
}

/* ---- Trivial phis --------------------------------------------------------------------------- */

/* The undefined value counts as a value like any other. Merging it with x to give x would let x
 * stand where it does not dominate. */
static bool remove_if_trivial(struct ssa_builder *ssa, const struct ssa_phi *phi)
{
    if (ssa_node_of(ssa, phi->value)->stands_for != phi->value)
        return false;
    uint32_t same = phi->block == 0 ? NONE : phi->value;
    for (uint32_t i = 0; i < count_preds(ssa->flow, phi->block); i++) {
        uint32_t input = ph_ssa_resolve(ssa, phi->inputs[i]);
        if (input == same || input == phi->value)
            continue;
        if (same != phi->value)
            return false;
        same = input;
    }
    ssa_node_of(ssa, phi->value)->stands_for = same;
    return true;
}

static void remove_trivial_ssa_phis(struct ssa_builder *ssa, const uint64_t *by_rank)
{
    uint32_t count = ssa->phis.count;
    bool removed = true;
    for (unsigned sweep = 0; removed && sweep < MAX_TRIVIAL_SWEEPS; sweep++) {
        removed = false;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t index = (uint32_t)by_rank[sweep % 2 ? count - 1 - i : i];
            removed |= remove_if_trivial(ssa, &ssa->phis.at[index]);
        }
    }
}

const struct ssa_phi *ph_ssa_finish(struct ssa_builder *ssa, uint32_t *num_phis)
{
    ssa->write_at = NEW_ZEROED(ssa->arena, uint32_t, ssa->flow->num_reached);
    for (uint32_t variable = 0; variable < ssa->num_variables; variable++)
        if (ssa->variables[variable].last_pending != NONE)
            settle_variable(ssa, variable);

    uint32_t count = ssa->phis.count;
    uint64_t *by_rank = NEW(ssa->arena, uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        by_rank[i] = (uint64_t)ssa->flow->rank[ssa->phis.at[i].block] << 32 | i;
    ph_sort_words(ssa->arena, by_rank, count);
    remove_trivial_ssa_phis(ssa, by_rank);

    struct ssa_phi *kept = NEW(ssa->arena, struct ssa_phi, count);
    *num_phis = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct ssa_phi phi = ssa->phis.at[(uint32_t)by_rank[i]];
        if (ssa_node_of(ssa, phi.value)->stands_for != phi.value)
            continue;
        uint32_t *inputs = (uint32_t *)phi.inputs; /* only the client may not write them */
        for (uint32_t k = 0; k < count_preds(ssa->flow, phi.block); k++)
            inputs[k] = ph_ssa_resolve(ssa, inputs[k]);
        kept[(*num_phis)++] = phi;
    }
    return kept;
}
