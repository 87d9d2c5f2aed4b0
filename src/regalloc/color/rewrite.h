/* The state of a round's rewriting. */
#ifndef PHIAL_REGALLOC_COLOR_REWRITE_H
#define PHIAL_REGALLOC_COLOR_REWRITE_H

#include "regalloc/color/color.h"

struct value_state {
    uint32_t node; /* while `block` is the current one; or IN_MEMORY */
    block_id block;
    use_id next_use;
    uint32_t listed_in; /* the block whose residents it is among */
    float present;      /* how often it arrives in a node */
    inst_id loaded_for; /* the last instruction before which it was reloaded */
    bool clean;         /* memory has it too */
};

/* Blocks are visited in order, so that the values live into each can be told from their lanes. */
struct live_in_lister {
    value_id *holders; /* by lane */
    uint32_t dealt;    /* how many of the liveness's `globals` have taken theirs */
    index_vec values;  /* live into the last block visited */
};

static inline struct live_in_lister start_live_in_lister(const struct colorer *c)
{
    return (struct live_in_lister){.holders = NEW(c->arena, value_id, 64 * c->live->words)};
}

struct rewriter {
    struct colorer *c;
    struct value_state *of;
    struct live_in_lister live_in;
    index_vec residents; /* the values that have had a node in this block, and may still be live */
    VEC(struct link) staged[NUM_LINK_STAGES];
    phial_ra_loc *solution;
    block_id block;
    inst_id inst;
    position_id position;
    const struct call_site *next_call;
    bool commuted;
    operand_id changed_in_slot; /* the use whose tied def takes its slot, or NONE */
};

/* Say which values are in nodes as the current block starts, and as it ends. */
void ph_color_enter(struct rewriter *r);
void ph_color_leave(struct rewriter *r);
/* Once all blocks are done, makes each edge's links. */
void ph_color_link_edges(struct rewriter *r);

/* NONE for a constant, which is as good as spilled. */
static inline uint32_t range_here(const struct rewriter *r, value_id value)
{
    const struct live_value *info = &r->c->live->values[value];
    const uint32_t *loop_of = r->c->job->flow.loop_of;
    if (info->def == 0)
        return NONE;
    return loop_of[info->block] == loop_of[r->block]
               ? value
               : map_get(&r->c->range_ids, pair_key(value, loop_of[r->block]));
}

static inline enum range_state state_here(const struct rewriter *r, value_id value)
{
    uint32_t range = range_here(r, value);
    return range == NONE ? RANGE_SPILLED : r->c->ranges[range].state;
}

static inline uint32_t add_node(struct rewriter *r, value_id value, uint32_t range,
                                uint64_t allowed)
{
    struct colorer *c = r->c;
    uint32_t node = c->nodes.count;
    VEC_PUSH(c->arena, c->nodes,
             (struct node){.allowed = allowed,
                           .value = value,
                           .leader = node,
                           .range = range,
                           .inst = r->inst,
                           .cls = c->func->values[value].cls,
                           .color = NO_REG,
                           .spillable = range != NONE});
    return node;
}

/* The node of `value`'s range here, or a new segment if that is spilled. */
static inline uint32_t own_node(struct rewriter *r, value_id value)
{
    struct colorer *c = r->c;
    if (state_here(r, value) == RANGE_SPILLED)
        return add_node(r, value, NONE, bank_of_value(c, value)->allocatable);
    uint32_t id = range_here(r, value);
    if (c->ranges[id].round != c->round) {
        c->ranges[id].round = c->round;
        c->ranges[id].node = add_node(r, value, id, bank_of_value(c, value)->allocatable);
    }
    return c->ranges[id].node;
}

static inline uint32_t place_now(const struct rewriter *r, value_id value)
{
    return r->of[value].block == r->block ? r->of[value].node : IN_MEMORY;
}

static inline void reside(struct rewriter *r, value_id value, uint32_t node, bool clean)
{
    struct value_state *at = &r->of[value];
    if (at->listed_in != r->block)
        VEC_PUSH(r->c->arena, r->residents, value);
    at->listed_in = r->block;
    at->node = node;
    at->block = r->block;
    at->clean = clean || always_recomputable(r->c->func, value);
}

#endif
