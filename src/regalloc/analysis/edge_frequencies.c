/* How often each edge is taken, from how often each block runs.
 *
 * Ensures: the edges out of a block add up to its frequency. So do those into it, as nearly as the
 *          given numbers allow.
 * Method:  a block's way out and its way in are two sums, and each edge is a term of one of each
 *          kind. A sum with one unknown term settles it, which may leave another with one.
 *          Most ways out have only one from the start, so only the rest are written down.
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
    float least;
};

struct edge_solver {
    const struct job *job;
    float *frequencies;
    struct edge_sum *ways_in; /* by block */
    struct open_edge *open;
    uint32_t num_open;
};

/* Of a branch's edge. Returns 0 unless it is given, or the edge is its target's only one. */
static float evident_frequency(const struct job *job, edge_id edge)
{
    block_id to = job->flow.succs[edge];
    if (given_edge_frequency(&job->func, edge) > 0)
        return usable_frequency(given_edge_frequency(&job->func, edge));
    return count_preds(&job->flow, to) == 1 && to != 0 ? job->spans[to].frequency : 0;
}

/* A difference may be all rounding error, so none is taken to mean "never". */
static float least_frequency(const struct job *job, block_id from, edge_id edge)
{
    float most = MIN(job->spans[from].frequency, job->spans[job->flow.succs[edge]].frequency);
    return most / 512 / (float)job->func.blocks[from].num_edges;
}

/* Where the given numbers disagree, the block that an edge leaves has the last word. */
static void scale_to_block(const struct job *job, float *frequencies, block_id b)
{
    edge_id first = job->flow.first_succ[b], end = job->flow.first_succ[b + 1];
    float total = 0;
    for (edge_id e = first; e < end; e++)
        total += frequencies[e];
    float scale = job->spans[b].frequency / total;
    for (edge_id e = first; e < end; e++)
        frequencies[e] = usable_frequency(frequencies[e] * scale);
}

/* Returns false, and leaves them 0, if several edges out of `b` are not evident. */
static bool settle_way_out(const struct job *job, float *frequencies, block_id b)
{
    edge_id first = job->flow.first_succ[b], end = job->flow.first_succ[b + 1], open = NONE;
    float left = job->spans[b].frequency;
    if (end - first < 2) {
        if (end > first)
            frequencies[first] = left;
        return true;
    }
    uint32_t num_open = 0;
    for (edge_id e = first; e < end; e++) {
        left -= frequencies[e] = evident_frequency(job, e);
        num_open += frequencies[e] == 0;
        open = frequencies[e] == 0 ? e : open;
    }
    if (num_open > 1)
        return false;
    if (num_open == 1) {
        float least = least_frequency(job, b, open);
        frequencies[open] = usable_frequency(MAX(left, least));
        if (left >= least)
            return true;
    }
    scale_to_block(job, frequencies, b);
    return true;
}

/* What the settled edges into `b`, and the call itself, leave of its frequency. */
static float unexplained_way_in(const struct edge_solver *s, block_id b)
{
    const struct flow *flow = &s->job->flow;
    float left = s->job->spans[b].frequency - (b == 0 ? 1.0F : 0);
    for (uint32_t p = flow->first_pred[b]; p < flow->first_pred[b + 1]; p++)
        left -= s->frequencies[flow->preds[p].edge];
    return left;
}

static void list_open_edges(struct edge_solver *s, block_id from, struct edge_sum *out)
{
    const struct job *job = s->job;
    out->unexplained = job->spans[from].frequency;
    for (edge_id e = job->flow.first_succ[from]; e < job->flow.first_succ[from + 1]; e++) {
        out->unexplained -= s->frequencies[e];
        if (s->frequencies[e] > 0)
            continue;
        struct edge_sum *in = &s->ways_in[job->flow.succs[e]];
        if (in->num_open++ == 0)
            in->unexplained = unexplained_way_in(s, job->flow.succs[e]);
        s->open[s->num_open] = (struct open_edge){{out, in}, e, least_frequency(job, from, e)};
        out->num_open++;
        out->open ^= s->num_open;
        in->open ^= s->num_open++;
    }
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

/* Settles the rest, which leave the `count` blocks at `unsettled`. */
static void solve_sums(const struct job *job, float *frequencies, const block_id *unsettled,
                       uint32_t count)
{
    struct edge_solver s = {.job = job,
                            .frequencies = frequencies,
                            .ways_in =
                                NEW_ZEROED(job->arena, struct edge_sum, job->func.num_blocks),
                            .open = NEW(job->arena, struct open_edge, job->func.num_edges)};
    struct edge_sum *ways_out = NEW_ZEROED(job->arena, struct edge_sum, count);
    for (uint32_t i = 0; i < count; i++)
        list_open_edges(&s, unsettled[i], &ways_out[i]);
    for (uint32_t i = 0; i < s.num_open; i++)
        settle_chain(&s, s.open[i].sums[SIDE_IN]);
    fit_cycles(&s);
    for (uint32_t i = 0; i < count; i++)
        scale_to_block(job, frequencies, unsettled[i]);
}

const float *ph_find_edge_frequencies(const struct job *job)
{
    const struct flow *flow = &job->flow;
    float *frequencies = NEW(job->arena, float, job->func.num_edges);
    struct arena_mark mark = arena_mark(job->arena);
    block_id *unsettled = NEW(job->arena, block_id, flow->num_reached);
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < flow->num_reached; rank++)
        if (!settle_way_out(job, frequencies, flow->order[rank]))
            unsettled[count++] = flow->order[rank];
    if (count)
        solve_sums(job, frequencies, unsettled, count);
    ph_arena_release(job->arena, mark);
    return frequencies;
}
