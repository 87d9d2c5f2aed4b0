/* Select: colours for the nodes, in the reverse of the order in which they were removed.
 *
 * Method: optimistic, and biased towards the colours of a node's partners in the moves that were
 * not coalesced (Briggs, 1992). Then each such move, hottest first, tries to bring its two ends
 * together by recolouring one, along with all that is joined to it by moves of the same colour. */
#include "base/sort.h"
#include "regalloc/color/color.h"

enum { MAX_CHUNK = 64, RECOLOR_PASSES = 3 };

struct selector {
    struct colorer *c;
    struct node *nodes;
    uint64_t unsaved[PHIAL_RA_MAX_CLASSES]; /* the callee-saved registers not yet given out */
    uint32_t *marks;
    uint32_t mark;
};

/* Coalescing has thinned the lists out. Each leader gets its whole set of neighbours and moves. */
static void restore_lists(struct colorer *c)
{
    struct node *nodes = c->nodes.at;
    for (uint32_t n = 0; n < c->nodes.count; n++) {
        nodes[n].neighbours.count = 0;
        nodes[n].moves = (index_vec){0};
    }
    for (uint32_t i = 0; i < c->pairs.count; i++) {
        uint32_t a = leader_of(c, (uint32_t)(c->pairs.at[i] >> 32));
        uint32_t b = leader_of(c, (uint32_t)c->pairs.at[i]);
        VEC_PUSH(c->arena, nodes[a].neighbours, b);
        VEC_PUSH(c->arena, nodes[b].neighbours, a);
    }
    for (uint32_t m = 0; m < c->moves.count; m++) {
        struct node_move *move = &c->moves.at[m];
        move->a = leader_of(c, move->a);
        move->b = leader_of(c, move->b);
        if (move->a != move->b) {
            VEC_PUSH(c->arena, nodes[move->a].moves, m);
            VEC_PUSH(c->arena, nodes[move->b].moves, m);
        }
    }
}

static uint64_t free_colors(const struct selector *s, uint32_t n)
{
    const struct node *node = &s->nodes[n];
    uint64_t colors = node->allowed;
    s->c->work_left -= node->neighbours.count;
    for (uint32_t i = 0; i < node->neighbours.count; i++) {
        const struct node *other = &s->nodes[node->neighbours.at[i]];
        colors &= other->color == NO_REG ? UINT64_MAX : ~blocked_by(s->c, node, other);
    }
    return colors;
}

static uint32_t partner_in(const struct node_move *move, uint32_t n)
{
    return move->a == n ? move->b : move->a;
}

/* Adds `share` of each of a node's moves to the score of its other end's colour. */
static void score_moves(const struct selector *s, uint32_t n, float share, float *scores)
{
    const index_vec *moves = &s->nodes[n].moves;
    for (uint32_t i = 0; i < MIN(moves->count, MAX_CHUNK); i++) {
        const struct node_move *move = &s->c->moves.at[moves->at[i]];
        unsigned color = s->nodes[partner_in(move, n)].color;
        if (color != NO_REG)
            scores[color] += share * move->weight;
    }
}

static float cost_to_save(const struct selector *s, unsigned cls, unsigned color)
{
    return s->unsaved[cls] >> color & 1 ? (float)s->c->job->banks[cls].save_cost : 0;
}

/* A colour gains from the partners that have it, or could; and loses from the neighbours still to
 * be coloured that would like it. */
static unsigned best_color(const struct selector *s, uint32_t n, uint64_t colors)
{
    const struct node *node = &s->nodes[n];
    float scores[PHIAL_RA_MAX_REGS] = {0};
    score_moves(s, n, 1, scores);
    for (uint32_t i = 0; i < MIN(node->moves.count, MAX_CHUNK); i++) {
        const struct node_move *move = &s->c->moves.at[node->moves.at[i]];
        value_id partner = partner_in(move, n);
        FOR_BITS (color, s->nodes[partner].color == NO_REG ? colors & free_colors(s, partner) : 0)
            scores[color] += move->weight / 2;
    }
    for (uint32_t i = 0; i < MIN(node->neighbours.count, MAX_CHUNK); i++)
        if (s->nodes[node->neighbours.at[i]].color == NO_REG &&
            s->nodes[node->neighbours.at[i]].cls == node->cls)
            score_moves(s, node->neighbours.at[i], -0.25F, scores);

    uint64_t best = 0;
    float most = 0;
    FOR_BITS (color, colors) {
        float score = scores[color] - cost_to_save(s, node->cls, (unsigned)color);
        if (!best || score > most) {
            best = 0;
            most = score;
        }
        best |= (uint64_t)(score == most) << color;
    }
    return first_in_order(&s->c->job->banks[node->cls], best);
}

static void paint(struct selector *s, uint32_t n, unsigned color)
{
    s->nodes[n].color = (uint8_t)color;
    FOR_BITS (cls, s->c->classes)
        s->unsaved[cls] &=
            ~blocked_by(s->c, &s->nodes[node_of_reg(s->c, (unsigned)cls, 0)], &s->nodes[n]);
}

/* Gathers the nodes that moves join to `n` in its colour. Returns 0 if they cannot all change. */
static unsigned gather_chunk(struct selector *s, uint32_t n, uint32_t *chunk)
{
    unsigned count = 0;
    s->marks[chunk[count++] = n] = ++s->mark;
    for (unsigned next = 0; next < count; next++) {
        const index_vec *moves = &s->nodes[chunk[next]].moves;
        for (uint32_t i = 0; i < moves->count; i++) {
            uint32_t other = partner_in(&s->c->moves.at[moves->at[i]], chunk[next]);
            if (s->nodes[other].color != s->nodes[n].color || s->marks[other] == s->mark ||
                other < s->c->first_virtual)
                continue;
            if (count == MAX_CHUNK)
                return 0;
            s->marks[chunk[count++] = other] = s->mark;
        }
    }
    return count;
}

/* Gives `color` to the marked nodes in `chunk`, if they can take it and that saves moves. */
static bool try_repaint(struct selector *s, const uint32_t *chunk, unsigned count, unsigned color)
{
    float gain = -cost_to_save(s, s->nodes[chunk[0]].cls, color);
    for (unsigned i = 0; i < count; i++) {
        const struct node *node = &s->nodes[chunk[i]];
        if (!(free_colors(s, chunk[i]) >> color & 1))
            return false;
        s->c->work_left -= node->moves.count;
        for (uint32_t k = 0; k < node->moves.count; k++) {
            const struct node_move *move = &s->c->moves.at[node->moves.at[k]];
            uint32_t other = partner_in(move, chunk[i]);
            if (s->marks[other] != s->mark)
                gain += (float)((s->nodes[other].color == color) -
                                (s->nodes[other].color == node->color)) *
                        move->weight;
        }
    }
    for (unsigned i = 0; i < count && gain > 0; i++)
        paint(s, chunk[i], color);
    return count > 0 && gain > 0;
}

static bool try_to_match(struct selector *s, uint32_t n, unsigned color)
{
    uint32_t chunk[MAX_CHUNK];
    if (n < s->c->first_virtual || !(s->nodes[n].allowed >> color & 1))
        return false;
    unsigned count = gather_chunk(s, n, chunk);
    if (try_repaint(s, chunk, count, color))
        return true;
    s->marks[n] = ++s->mark;
    return count != 1 && try_repaint(s, &n, 1, color);
}

static void recolor(struct selector *s)
{
    struct colorer *c = s->c;
    uint64_t *order = NEW(c->arena, uint64_t, c->moves.count);
    for (uint32_t m = 0; m < c->moves.count; m++)
        order[m] = pair_key(~weight_key(c->moves.at[m].weight), m);
    ph_sort_words(c->arena, order, c->moves.count);
    s->marks = NEW_ZEROED(c->arena, uint32_t, c->nodes.count);

    bool improved = true;
    for (unsigned pass = 0; pass < RECOLOR_PASSES && improved; pass++) {
        improved = false;
        for (uint32_t i = 0; i < c->moves.count && c->work_left >= 0; i++) {
            struct node_move move = c->moves.at[(uint32_t)order[i]];
            unsigned a = s->nodes[move.a].color, b = s->nodes[move.b].color;
            improved |= a != b && (try_to_match(s, move.a, b) || try_to_match(s, move.b, a));
        }
    }
}

void ph_color_select(struct colorer *c)
{
    struct selector s = {.c = c, .nodes = c->nodes.at};
    FOR_BITS (cls, c->classes)
        s.unsaved[cls] =
            c->func->machine->classes[cls].callee_saved & ~c->live->of_class[cls].clobbered;
    restore_lists(c);
    bool complete = true;
    for (uint32_t i = c->removed.count; i-- > 0;) {
        struct node *node = &s.nodes[c->removed.at[i]];
        uint64_t colors = free_colors(&s, c->removed.at[i]);
        /* To save a register for it may cost more than to spill it. */
        if (node->spillable && node->spill_priority < (float)c->job->banks[node->cls].save_cost &&
            node->split_cost > 0)
            colors &= ~s.unsaved[node->cls];
        if (colors)
            paint(&s, c->removed.at[i], best_color(&s, c->removed.at[i], colors));
        node->failed = !colors;
        complete &= !node->failed;
    }
    if (complete)
        recolor(&s);
}
