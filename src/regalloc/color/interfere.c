/* The interference graph, the moves, and the cost of spilling each node.
 *
 * Method: each block is walked backwards from the nodes that it ends with. What is written
 * interferes with all that is live, unless that holds the same value. A parallel copy, a block's
 * phis included, reads all its sources before it writes. */
#include "regalloc/color/color.h"

struct graph_builder {
    struct colorer *c;
    index_vec live;   /* a sparse set of nodes */
    uint32_t *places; /* of each node in it */
    float frequency;
};

bool ph_color_add_edge(struct colorer *c, uint32_t a, uint32_t b)
{
    uint32_t *known = map_slot(c->arena, &c->edges, edge_key(a, b));
    if (*known != NONE)
        return false;
    *known = 0;
    VEC_PUSH(c->arena, c->nodes.at[a].neighbours, b);
    VEC_PUSH(c->arena, c->nodes.at[b].neighbours, a);
    c->nodes.at[a].degree++;
    c->nodes.at[b].degree++;
    c->nodes.at[a].squeeze += c->worst[c->nodes.at[a].cls][c->nodes.at[b].cls];
    c->nodes.at[b].squeeze += c->worst[c->nodes.at[b].cls][c->nodes.at[a].cls];
    return true;
}

/* Two copies of a value may be in one register, but not in two that overlap. */
static bool may_share_a_reg(const struct colorer *c, const struct node *a, const struct node *b)
{
    return a->value == b->value &&
           !(c->is_aliased && c->job->banks[a->cls].aliasing->overlaps_itself);
}

static void add_interference(struct colorer *c, uint32_t a, uint32_t b)
{
    if (may_share_a_reg(c, &c->nodes.at[a], &c->nodes.at[b]))
        return;
    a = leader_of(c, a);
    b = leader_of(c, b);
    if (a > b)
        SWAP(uint32_t, a, b);
    if (a == b || b < c->first_virtual)
        return;
    if (a < c->first_virtual)
        c->nodes.at[b].allowed &= ~blocked_by(c, &c->nodes.at[b], &c->nodes.at[a]);
    else if (c->edges.count <= c->max_edges && ph_color_add_edge(c, a, b))
        VEC_PUSH(c->arena, c->pairs, edge_key(a, b));
}

static bool is_live_node(const struct graph_builder *g, uint32_t node)
{
    return g->places[node] < g->live.count && g->live.at[g->places[node]] == node;
}

static void make_live(struct graph_builder *g, uint32_t place)
{
    if (is_node(place) && !is_live_node(g, place)) {
        g->places[place] = g->live.count;
        VEC_PUSH(g->c->arena, g->live, place);
    }
}

static void make_dead(struct graph_builder *g, uint32_t place)
{
    if (is_node(place) && is_live_node(g, place)) {
        uint32_t last = VEC_POP(g->live);
        g->live.at[g->places[place]] = last;
        g->places[last] = g->places[place];
    }
}

static void interfere_with_live(struct graph_builder *g, uint32_t place)
{
    if (!is_node(place) || (g->c->work_left -= g->live.count) < 0)
        return;
    for (uint32_t i = 0; i < g->live.count; i++)
        add_interference(g->c, place, g->live.at[i]);
}

/* To spill one end of a link turns its move into a store or a reload, or does away with one. The
 * two ranges of a value are likely to be spilled together, and are charged nothing. */
static void weigh_link(struct colorer *c, struct link link, float frequency)
{
    struct node *nodes = c->nodes.at;
    float reload = reload_cost(c, link.value) * frequency;
    if (is_node(link.from) && is_node(link.to)) {
        nodes[link.from].cost += nodes[link.to].range == NONE ? reload / 2 : 0;
        nodes[link.to].cost += link.phi != NONE                 ? reload / 4
                               : nodes[link.from].range == NONE ? reload
                                                                : 0;
        VEC_PUSH(c->arena, c->moves,
                 (struct node_move){link.from, link.to, frequency, MOVE_QUEUED});
    } else if (is_node(link.to) && link.phi == NONE) {
        nodes[link.to].cost -= reload;
    } else if (is_node(link.from) && link.phi != NONE) {
        nodes[link.from].cost += link.clean ? 0 : frequency;
    }
}

static void walk_links(struct graph_builder *g, const struct step *step, unsigned stage)
{
    const struct link *first = g->c->links.at + step->links[stage];
    const struct link *end = g->c->links.at + step->links[stage + 1];
    for (const struct link *link = first; link != end; link++)
        make_live(g, link->to);
    for (const struct link *link = first; link != end; link++)
        interfere_with_live(g, link->to);
    for (const struct link *link = first; link != end; link++)
        make_dead(g, link->to);
    for (const struct link *link = first; link != end; link++) {
        make_live(g, link->from);
        weigh_link(g->c, *link, g->frequency);
    }
}

/* Applies `act` to the operands that have one of `roles`, given as a mask. */
static void for_operands(struct graph_builder *g, const phial_ra_inst *inst, unsigned roles,
                         void (*act)(struct graph_builder *, uint32_t))
{
    const struct colorer *c = g->c;
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
        if (roles >> c->func->operands[k].role & 1 &&
            is_colored_class(c, c->func->operands[k].value))
            act(g, c->places[k]);
}

static void weigh_operand(struct graph_builder *g, uint32_t place)
{
    if (is_node(place))
        g->c->nodes.at[place].cost += reload_cost(g->c, g->c->nodes.at[place].value) * g->frequency;
}

/* The resolver of aliased classes must be told what the copy of `stage` is to leave alone. */
static void note_survivors(struct graph_builder *g, const struct step *step, unsigned stage)
{
    struct colorer *c = g->c;
    if (LIKELY(!c->is_aliased) || (step->links[stage] == step->links[stage + 1] &&
                                   !(c->live->summaries[step->inst] & INST_CONSTRAINED)))
        return;
    c->live_after[2 * (step - c->steps.at) + (stage == LINKS_AFTER)] =
        (struct link_span){c->survivors.count, c->survivors.count + g->live.count};
    for (uint32_t i = 0; i < g->live.count; i++)
        VEC_PUSH(c->arena, c->survivors, g->live.at[i]);
    c->work_left -= g->live.count;
}

static void walk_step(struct graph_builder *g, const struct step *step)
{
    enum {
        USES = 1 << PHIAL_RA_USE,
        LATE = 1 << PHIAL_RA_LATE_USE,
        EARLY = 1 << PHIAL_RA_EARLY_DEF,
        DEFS = 1 << PHIAL_RA_DEF | EARLY
    };
    struct colorer *c = g->c;
    const phial_ra_inst *inst = &c->func->insts[step->inst];
    walk_links(g, step, LINKS_STORE);
    note_survivors(g, step, LINKS_AFTER);
    walk_links(g, step, LINKS_AFTER);

    for_operands(g, inst, LATE | DEFS, make_live);
    for_operands(g, inst, DEFS, interfere_with_live);
    for (uint32_t i = 0; inst->clobbers && i < g->live.count; i++) {
        uint32_t leader = leader_of(c, g->live.at[i]);
        uint64_t clobbers = clobbered_by(c->func, inst, c->nodes.at[leader].cls);
        c->nodes.at[leader].allowed &= leader < g->c->first_virtual ? UINT64_MAX : ~clobbers;
    }
    for_operands(g, inst, DEFS, make_dead);
    for_operands(g, inst, USES, make_live);
    for_operands(g, inst, EARLY, interfere_with_live);
    for_operands(g, inst, USES | LATE | DEFS, weigh_operand);

    note_survivors(g, step, LINKS_BEFORE);
    walk_links(g, step, LINKS_BEFORE);
    walk_links(g, step, LINKS_EVICT);
}

/* The phis of block `b`, and all else that its incoming edges write. */
static void walk_arrivals(struct graph_builder *g, block_id b)
{
    struct colorer *c = g->c;
    const struct flow *flow = &c->job->flow;
    g->live.count = 0;
    for (uint32_t i = c->blocks[b].first_entry; i < c->blocks[b].first_exit; i++)
        make_live(g, c->held.at[i].node);
    for (uint32_t i = c->blocks[b].first_entry; i < c->blocks[b].first_exit; i++)
        if (c->live->values[c->held.at[i].value].def == c->job->spans[b].start)
            interfere_with_live(g, c->held.at[i].node);

    for (uint32_t p = flow->first_pred[b]; p < flow->first_pred[b + 1]; p++) {
        struct pred pred = flow->preds[p];
        for (uint32_t i = c->edge_links[pred.edge].first; i < c->edge_links[pred.edge].end; i++) {
            if (c->links.at[i].phi == NONE)
                interfere_with_live(g, c->links.at[i].to);
            weigh_link(c, c->links.at[i], edge_frequency(c->job, pred.block, pred.edge));
        }
    }
}

bool ph_color_interfere(struct colorer *c)
{
    struct graph_builder g = {.c = c, .places = NEW_ZEROED(c->arena, uint32_t, c->nodes.count)};
    if (c->is_aliased)
        c->live_after = NEW(c->arena, struct link_span, 2 * c->steps.count);
    ph_map_reserve(c->arena, &c->edges, MIN(4 * c->nodes.count, c->max_edges));
    for (uint32_t rank = 0; rank < c->job->flow.num_reached; rank++) {
        block_id b = c->job->flow.order[rank];
        const struct color_block *block = &c->blocks[b];
        g.frequency = c->job->spans[b].frequency;
        g.live.count = 0;
        for (uint32_t i = block->first_exit; i < block->end_exit; i++)
            make_live(&g, c->held.at[i].node);
        for (uint32_t i = block->end_step; i-- > block->first_step;) {
            walk_step(&g, &c->steps.at[i]);
            if (c->edges.count > c->max_edges || c->work_left < 0)
                return false;
        }
        walk_arrivals(&g, b);
    }
    return c->edges.count <= c->max_edges && c->work_left >= 0;
}
