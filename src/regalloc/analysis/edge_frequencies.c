/* How often each edge is taken, from how often each block runs.
 *
 * Ensures: the edges out of a block add up to its frequency. So do those into it, as nearly as the
 *          given numbers allow.
 * Method:  a block's way out and its way in are two sums, and each edge is a term of one of each
 *          kind. A sum with one unknown term settles it, which may leave another with one.
 *
 *     @a 100 -> @b, @c        @b 30 -> @c, @d        @c 90        @d 10
 *
 * @b and @d have one predecessor, so a-b is 30 and b-d is 10. That leaves 70 for a-c, and 20 for
 * b-c. Only where unknown edges form a cycle, as when two blocks both branch to the same two, are
 * there many answers. Those edges are then scaled to their sums in turn (Deming and Stephan's
 * iterative proportional fitting), which nears the answer that assumes least. */
#include "regalloc/analysis/edge_frequencies.h"

enum { FITTING_ROUNDS = 12 };

/* The edges into a block, or those out of it. */
struct edge_sum {
    float unexplained; /* by those that are settled */
    float fitted;      /* the total of the others, while they are fitted */
    uint32_t num_open;
    uint32_t open; /* the open terms' indices, joined by exclusive or: so the last one's own */
};

enum edge_side { SIDE_OUT, SIDE_IN, NUM_SIDES };

struct open_edge {
    struct edge_sum *sums[NUM_SIDES];
    edge_id edge; /* NONE once it is settled */
    float least;  /* a difference may be all rounding error, so none is taken to mean "never" */
};

struct edge_solver {
    const struct job *job;
    float *frequencies;
    struct edge_sum *sums[NUM_SIDES]; /* by block */
    struct open_edge *open;
    uint32_t num_open;
};

/* Returns 0 unless it is given, or the edge is alone at one of its ends. */
static float evident_frequency(const struct job *job, block_id from, edge_id edge)
{
    block_id to = job->flow.succs[edge];
    if (job->func.blocks[from].num_edges == 1)
        return job->spans[from].frequency;
    if (given_edge_frequency(&job->func, edge) > 0)
        return usable_frequency(given_edge_frequency(&job->func, edge));
    return count_preds(&job->flow, to) == 1 && to != 0 ? job->spans[to].frequency : 0;
}

static void enter_edge(struct edge_solver *s, block_id from, edge_id edge)
{
    const struct job *job = s->job;
    block_id to = job->flow.succs[edge];
    struct edge_sum *out = &s->sums[SIDE_OUT][from], *in = &s->sums[SIDE_IN][to];
    float frequency = s->frequencies[edge] = evident_frequency(job, from, edge);
    if (frequency > 0) {
        out->unexplained -= frequency;
        in->unexplained -= frequency;
        return;
    }
    float most = MIN(job->spans[from].frequency, job->spans[to].frequency);
    float least = most / 512 / (float)job->func.blocks[from].num_edges;
    s->open[s->num_open] = (struct open_edge){{out, in}, edge, least};
    out->num_open++;
    in->num_open++;
    out->open ^= s->num_open;
    in->open ^= s->num_open++;
}

/* Settles the only open term of `sum`, and so on along the chain that this starts. */
static void settle_chain(struct edge_solver *s, struct edge_sum *sum)
{
    while (sum->num_open == 1) {
        uint32_t index = sum->open;
        struct open_edge *term = &s->open[index];
        struct edge_sum *other = term->sums[term->sums[SIDE_OUT] == sum ? SIDE_IN : SIDE_OUT];
        float frequency = MAX(MIN(sum->unexplained, other->unexplained), term->least);
        s->frequencies[term->edge] = frequency;
        term->edge = NONE;
        sum->num_open = 0;
        other->unexplained -= frequency;
        other->num_open--;
        other->open ^= index;
        sum = other;
    }
}

static void fit_side(struct edge_solver *s, enum edge_side side)
{
    const struct open_edge *end = s->open + s->num_open;
    for (const struct open_edge *term = s->open; term < end; term++)
        term->sums[side]->fitted = 0;
    for (const struct open_edge *term = s->open; term < end; term++)
        term->sums[side]->fitted += s->frequencies[term->edge];
    for (const struct open_edge *term = s->open; term < end; term++) {
        const struct edge_sum *sum = term->sums[side];
        float *frequency = &s->frequencies[term->edge];
        *frequency = MAX(*frequency / sum->fitted * sum->unexplained, term->least);
    }
}

static void fit_cycles(struct edge_solver *s)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < s->num_open; i++) {
        if (s->open[i].edge != NONE) {
            s->frequencies[s->open[i].edge] = 1;
            s->open[count++] = s->open[i];
        }
    }
    s->num_open = count;
    for (unsigned round = 0; count && round < FITTING_ROUNDS; round++) {
        fit_side(s, SIDE_IN);
        fit_side(s, SIDE_OUT);
    }
}

/* Where the given numbers disagree, the block that an edge leaves has the last word. */
static void scale_to_block(const struct edge_solver *s, block_id b)
{
    const phial_ra_block *block = &s->job->func.blocks[b];
    if (block->num_edges < 2)
        return;
    float *frequencies = s->frequencies + block->first_edge, total = 0;
    for (uint32_t i = 0; i < block->num_edges; i++)
        total += frequencies[i];
    float scale = s->job->spans[b].frequency / total;
    for (uint32_t i = 0; i < block->num_edges; i++)
        frequencies[i] = usable_frequency(frequencies[i] * scale);
}

const float *ph_find_edge_frequencies(const struct job *job)
{
    const struct flow *flow = &job->flow;
    struct edge_solver s = {.job = job, .frequencies = NEW(job->arena, float, job->func.num_edges)};
    struct arena_mark mark = arena_mark(job->arena);
    s.open = NEW(job->arena, struct open_edge, job->func.num_edges);
    for (unsigned side = 0; side < NUM_SIDES; side++)
        s.sums[side] = NEW_ZEROED(job->arena, struct edge_sum, flow->num_blocks);
    for (uint32_t rank = 0; rank < flow->num_reached; rank++) {
        block_id b = flow->order[rank];
        s.sums[SIDE_OUT][b].unexplained = s.sums[SIDE_IN][b].unexplained = job->spans[b].frequency;
    }
    s.sums[SIDE_IN][0].unexplained -= 1; /* the call itself */

    for (uint32_t rank = 0; rank < flow->num_reached; rank++) {
        block_id b = flow->order[rank];
        for (edge_id e = flow->first_succ[b]; e < flow->first_succ[b + 1]; e++)
            enter_edge(&s, b, e);
    }
    for (uint32_t i = 0; i < s.num_open; i++)
        for (unsigned side = 0; side < NUM_SIDES; side++)
            settle_chain(&s, s.open[i].sums[side]);
    fit_cycles(&s);
    for (uint32_t rank = 0; rank < flow->num_reached; rank++)
        scale_to_block(&s, flow->order[rank]);
    ph_arena_release(job->arena, mark);
    return s.frequencies;
}
