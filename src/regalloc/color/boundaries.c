/* Live ranges at the boundaries of blocks.
 *
 * Ensures: each block has a list of the values in nodes as it starts and as it ends, and each edge
 *          a parallel copy for its phis and for the values that change place along it. */
#include "regalloc/color/rewrite.h"

static void list_live_in(const struct colorer *c, struct live_in_lister *lister, block_id block)
{
    const struct liveness *live = c->live;
    for (; lister->dealt < live->num_globals; lister->dealt++) {
        const struct live_value *info = &live->values[live->globals[lister->dealt]];
        if (info->def >= c->job->spans[block].start)
            break;
        lister->holders[info->lane] = live->globals[lister->dealt];
    }
    index_vec *values = &lister->values;
    values->count = 0;
    if (live->overflow) {
        ph_trie_list(&live->overflow->pool, live->overflow->in[block], c->arena, values);
        for (uint32_t i = 0; i < values->count; i++)
            values->at[i] = live->overflow->chosen[values->at[i]];
    }
    for (uint32_t word = 0; word < live->words; word++)
        FOR_BITS (lane, row_in(live, block)[word] & ~(word == 0 ? bit(LANE_OVERFLOW) : 0))
            VEC_PUSH(c->arena, *values, lister->holders[64 * word + lane]);
}

/* These gain nothing by staying in registers across calls, which no round would find out. */
static void split_values_lost_at_calls(struct colorer *c)
{
    const phial_ra_value *values = c->func->values;
    for (value_id value = 0; value < c->func->num_values; value++)
        if (values[value].flags & VALUE_LOST_AT_CALLS)
            c->ranges[value].state = RANGE_SPLIT;
    for (uint32_t i = 0; i < c->range_ids.capacity; i++) {
        struct map_entry range = c->range_ids.entries[i];
        if (range.taken && values[range.key >> 32].flags & VALUE_LOST_AT_CALLS)
            c->ranges[range.value].state = RANGE_SPLIT;
    }
}

bool ph_color_split(struct colorer *c)
{
    const struct flow *flow = &c->job->flow;
    struct live_in_lister live_in = start_live_in_lister(c);
    uint64_t total = 0;
    for (uint32_t rank = 0; rank < flow->num_reached && total <= c->max_edges; rank++) {
        uint32_t block = flow->order[rank], loop = flow->loop_of[block];
        list_live_in(c, &live_in, block);
        total += live_in.values.count;
        for (uint32_t i = 0; i < live_in.values.count; i++) {
            value_id value = live_in.values.at[i];
            if (flow->loop_of[c->live->values[value].block] == loop)
                continue;
            uint32_t *id = map_slot(c->arena, &c->range_ids, pair_key(value, loop));
            *id = *id == NONE ? c->func->num_values + c->range_ids.count - 1 : *id;
        }
    }
    c->ranges = NEW_ZEROED(c->arena, struct live_range, c->func->num_values + c->range_ids.count);
    split_values_lost_at_calls(c);
    return total <= c->max_edges;
}

/* Makes the places in held[first, end) the values' current ones. */
static void recall_held(struct rewriter *r, uint32_t first, uint32_t end, uint32_t stamp,
                        float frequency)
{
    for (uint32_t i = first; i < end; i++) {
        struct held_value held = r->c->held.at[i];
        struct value_state *at = &r->of[held.value];
        at->clean = held.clean && (at->block != stamp || at->clean);
        at->present = (at->block == stamp ? at->present : 0) + frequency;
        at->node = held.node;
        at->block = stamp;
    }
}

/* A range that is split around calls waits in memory if it mostly arrives there, or must go there
 * before it is read. `share` of the runs bring it in a node. */
static bool enters_in_node(const struct rewriter *r, value_id value, float share)
{
    if (state_here(r, value) != RANGE_SPLIT)
        return state_here(r, value) == RANGE_WHOLE;
    const struct job *job = r->c->job;
    uint32_t next_use = r->c->live->uses[r->of[value].next_use].position;
    if (r->next_call->position < MIN(next_use, job->spans[r->block].end))
        return false;
    if (!is_loop_header(&job->flow, r->block))
        return share > 0.5F;
    uint32_t last = job->flow.order[job->flow.loops[job->flow.loop_of[r->block]].end - 1];
    return next_use <= job->spans[last].end;
}

static void hold(struct rewriter *r, value_id value)
{
    VEC_PUSH(r->c->arena, r->c->held,
             (struct held_value){value, r->of[value].node, r->of[value].clean});
}

void ph_color_enter(struct rewriter *r)
{
    struct colorer *c = r->c;
    const struct flow *flow = &c->job->flow;
    const phial_ra_block *block = &c->func->blocks[r->block];
    float total = 0;
    uint32_t arriving = c->func->num_blocks + r->block;
    for (uint32_t p = flow->first_pred[r->block]; p < flow->first_pred[r->block + 1]; p++) {
        block_id pred = flow->preds[p].block;
        if (flow->rank[pred] >= flow->rank[r->block])
            break;
        float frequency = edge_frequency(c->job, pred, flow->preds[p].edge);
        total += frequency;
        recall_held(r, c->blocks[pred].first_exit, c->blocks[pred].end_exit, arriving, frequency);
    }

    list_live_in(c, &r->live_in, r->block);
    for (uint32_t i = 0; i < r->live_in.values.count; i++) {
        value_id value = r->live_in.values.at[i];
        bool arrives = r->of[value].block == arriving;
        if (is_colored_class(c, value) &&
            enters_in_node(r, value, arrives ? r->of[value].present / total : 0))
            reside(r, value, own_node(r, value), !arrives || r->of[value].clean);
    }
    for (uint32_t p = block->first_param; p < block->first_param + block->num_params; p++) {
        value_id phi = c->func->params[p];
        r->of[phi].next_use = c->live->values[phi].first_use;
        if (is_colored_class(c, phi) && r->of[phi].next_use && state_here(r, phi) != RANGE_SPILLED)
            reside(r, phi, own_node(r, phi), false);
    }
    c->blocks[r->block].first_entry = c->held.count;
    for (uint32_t i = 0; i < r->residents.count; i++)
        hold(r, r->residents.at[i]);
}

void ph_color_leave(struct rewriter *r)
{
    struct colorer *c = r->c;
    const phial_ra_func *func = c->func;
    uint32_t end = c->job->spans[r->block].end;
    c->blocks[r->block].first_exit = c->held.count;
    for (uint32_t i = 0; i < r->residents.count; i++) {
        value_id value = r->residents.at[i];
        /* A segment has been stored, so it lasts only if an edge passes it on. */
        bool lasts = state_here(r, value) != RANGE_SPILLED || !r->of[value].clean ||
                     is_defined_by_terminator(c->live, value, r->block);
        if (place_now(r, value) != IN_MEMORY &&
            (c->live->uses[r->of[value].next_use].position == end ||
             (lasts && is_live_out(c->live, value, r->block))))
            hold(r, value);
    }
    c->blocks[r->block].end_exit = c->held.count;

    /* Each edge will go through all of them. */
    const phial_ra_block *block = &func->blocks[r->block];
    c->work_left -= (int64_t)block->num_edges * (c->held.count - c->blocks[r->block].first_exit);
    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++) {
        uint32_t first = func->edges[e].first_arg;
        for (uint32_t arg = first; arg < first + func->blocks[func->edges[e].target].num_params;
             arg++)
            if (func->args[arg] != NONE)
                r->of[func->args[arg]].next_use = c->live->uses[use_of_arg(func, arg)].next;
    }
}

/* Where a value is as the block `block` starts. */
struct arrival {
    uint32_t block, node;
    bool clean;
};

/* The current places are those at the end of the edge's source. */
static void link_on_edge(struct rewriter *r, value_id value, uint32_t to, value_id phi)
{
    uint32_t from = place_now(r, value);
    if (from != to || phi != NONE)
        VEC_PUSH(
            r->c->arena, r->c->links,
            (struct link){from, to, value, phi, from == IN_MEMORY || r->of[value].clean, false});
}

static void link_edge(struct rewriter *r, struct pred pred, block_id b,
                      const struct arrival *entered)
{
    struct colorer *c = r->c;
    const struct color_block *from = &c->blocks[pred.block], *to = &c->blocks[b];
    const phial_ra_block *block = &c->func->blocks[b];
    r->block = 2 * c->func->num_blocks + pred.edge;
    recall_held(r, from->first_exit, from->end_exit, r->block, 0);

    c->edge_links[pred.edge].first = c->links.count;
    for (uint32_t i = to->first_entry; i < to->first_exit; i++)
        if (c->live->values[c->held.at[i].value].def != c->job->spans[b].start)
            link_on_edge(r, c->held.at[i].value, c->held.at[i].node, NONE);
    for (uint32_t p = 0; p < block->num_params; p++) {
        value_id phi = c->func->params[block->first_param + p];
        value_id arg = c->func->args[c->func->edges[pred.edge].first_arg + p];
        if (is_colored_class(c, arg) && c->live->values[phi].first_use)
            link_on_edge(r, arg, entered[phi].block == b ? entered[phi].node : IN_MEMORY, phi);
    }
    for (uint32_t i = from->first_exit; i < from->end_exit; i++) {
        struct held_value left = c->held.at[i];
        bool stays_dirty = entered[left.value].block == b && !entered[left.value].clean;
        if (!left.clean && !stays_dirty && is_live_in(c->live, left.value, b))
            link_on_edge(r, left.value, IN_MEMORY, NONE);
    }
    c->edge_links[pred.edge].end = c->links.count;
}

void ph_color_link_edges(struct rewriter *r)
{
    struct colorer *c = r->c;
    const struct flow *flow = &c->job->flow;
    struct arrival *entered = NEW_NONE(c->arena, struct arrival, c->func->num_values);
    for (uint32_t rank = 0; rank < flow->num_reached; rank++) {
        block_id b = flow->order[rank];
        for (uint32_t i = c->blocks[b].first_entry; i < c->blocks[b].first_exit; i++)
            entered[c->held.at[i].value] =
                (struct arrival){b, c->held.at[i].node, c->held.at[i].clean};
        for (uint32_t p = flow->first_pred[b]; p < flow->first_pred[b + 1]; p++)
            link_edge(r, flow->preds[p], b, entered);
    }
}
