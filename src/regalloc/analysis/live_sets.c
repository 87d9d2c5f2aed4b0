/* Live sets. They take the same two passes as the rows of lanes.c. */
#include "regalloc/analysis/live_sets.h"

#include "regalloc/analysis/liveness.h"

/* Each block's `in` starts as what it reads, and its `out` as what it defines. */
static void flow_sets_back(const struct flow *flow, struct live_sets *sets)
{
    struct trie_pool *pool = &sets->pool;
    for (uint32_t rank = flow->num_reached; rank-- > 0;) {
        block_id block = flow->order[rank];
        trie leaving = TRIE_EMPTY;
        for (edge_id e = flow->first_succ[block]; e < flow->first_succ[block + 1]; e++)
            if (flow->rank[flow->succs[e]] > rank)
                leaving = ph_trie_union(pool, leaving,
                                        sets->in[block_entered(flow, flow->succs[e], rank)]);
        sets->in[block] = ph_trie_difference(pool, ph_trie_union(pool, leaving, sets->in[block]),
                                             sets->out[block]);
        sets->out[block] = leaving;
    }
}

static void spread_sets_over_loops(const struct flow *flow, struct live_sets *sets)
{
    for (uint32_t rank = 0; rank < flow->num_reached; rank++) {
        block_id block = flow->order[rank];
        if (flow->loop_of[block] == 0)
            continue;
        trie through = sets->in[header_around(flow, block)];
        sets->in[block] = ph_trie_union(&sets->pool, through, sets->in[block]);
        sets->out[block] = ph_trie_union(
            &sets->pool, is_loop_header(flow, block) ? sets->in[block] : through, sets->out[block]);
    }
}

void ph_find_live_sets(const struct liveness *live, const value_id *chosen, uint32_t count,
                       struct live_sets *sets)
{
    const struct job *job = live->job;
    ph_trie_start(&sets->pool, job->arena, count);
    sets->chosen = chosen;
    sets->num_chosen = count;
    sets->keys = NEW_NONE(job->arena, uint32_t, job->func.num_values);
    sets->in = NEW_ZEROED(job->arena, trie, job->func.num_blocks);
    sets->out = NEW_ZEROED(job->arena, trie, job->func.num_blocks);
    for (uint32_t key = 0; key < count; key++) {
        const struct live_value *value = &live->values[chosen[key]];
        sets->keys[chosen[key]] = key;
        sets->out[value->block] = ph_trie_with(&sets->pool, sets->out[value->block], key);
        for (use_id use = value->first_use; use; use = live->uses[use].next) {
            block_id block = live->uses[use].block;
            if (block != value->block)
                sets->in[block] = ph_trie_with(&sets->pool, sets->in[block], key);
        }
    }
    flow_sets_back(&job->flow, sets);
    spread_sets_over_loops(&job->flow, sets);
}

/* A walk back through a block. */
struct set_walker {
    struct live_sets *sets;
    trie now;
    index_vec defined; /* the keys that the current position defines */
    trie *at_defs;
};

static void walk_read(struct set_walker *w, value_id value)
{
    if (value != NONE && w->sets->keys[value] != NONE)
        w->now = ph_trie_with(&w->sets->pool, w->now, w->sets->keys[value]);
}

static void walk_def(struct set_walker *w, value_id value)
{
    walk_read(w, value);
    if (w->sets->keys[value] != NONE)
        VEC_PUSH(w->sets->pool.arena, w->defined, w->sets->keys[value]);
}

static void finish_defs(struct set_walker *w)
{
    for (trie at_def = w->now; w->defined.count;) {
        uint32_t key = VEC_POP(w->defined);
        w->at_defs[key] = at_def;
        w->now = ph_trie_without(&w->sets->pool, w->now, key);
    }
}

static void walk_sets_back(const struct liveness *live, struct set_walker *w, block_id b)
{
    const phial_ra_func *func = &live->job->func;
    const phial_ra_block *block = &func->blocks[b];
    w->now = w->sets->out[b];
    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++)
        for (uint32_t p = 0; p < func->blocks[func->edges[e].target].num_params; p++)
            walk_read(w, func->args[func->edges[e].first_arg + p]);
    for (inst_id i = block->first_inst + block->num_insts; i-- > block->first_inst;) {
        const phial_ra_operand *operands = func->operands + func->insts[i].first_operand;
        uint32_t count = live->summaries[i] ? func->insts[i].num_operands : 0;
        for (uint32_t k = 0; k < count; k++)
            if (is_def(operands[k]))
                walk_def(w, operands[k].value);
        finish_defs(w);
        for (uint32_t k = 0; k < count; k++)
            if (!is_def(operands[k]))
                walk_read(w, operands[k].value);
    }
    for (uint32_t p = 0; p < block->num_params; p++)
        walk_def(w, func->params[block->first_param + p]);
    finish_defs(w);
}

const trie *ph_sets_at_defs(const struct liveness *live, struct live_sets *sets)
{
    const struct flow *flow = &live->job->flow;
    struct set_walker w = {.sets = sets, .at_defs = NEW(sets->pool.arena, trie, sets->num_chosen)};
    for (uint32_t rank = 0; rank < flow->num_reached; rank++)
        walk_sets_back(live, &w, flow->order[rank]);
    return w.at_defs;
}
