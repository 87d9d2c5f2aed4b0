/* Block frequencies from the weights of edges.
 *
 * Method: Wu and Larus (1994), in one sweep. Each loop is worked out as if its header ran once.
 * What comes back to the header then says how often the loop repeats, and so by how much to scale
 * its blocks and its exits. Side entrances to irreducible loops are taken at face value. */
#include "graph/frequency.h"

#define LEAST_FREQUENCY 1e-9f
#define MOST_REPEATS 200.0f

/* A way out of a finished loop, and of those around it up to `outer`. Ways are joined as edges take
 * them, as in a union-find, so an edge may leave any number of loops. */
struct way_out {
    uint32_t outer;
    float gain; /* runs of the loop's header, for one run of `outer`'s */
};

struct propagation {
    const struct flow *flow;
    const float *chances;
    float *runs; /* of a block, for one run of its loop's header */
    float *gain; /* runs of a loop's header, for one run of its parent's */
    struct way_out *ways_out;
};

static float bound_frequency(float frequency)
{
    return MIN(MAX(frequency, LEAST_FREQUENCY), GREATEST_FREQUENCY);
}

/* How often an edge into `block` is taken, for one run of the header of a loop around both ends. */
static float runs_of_edge(const struct propagation *p, struct pred pred, uint32_t block)
{
    const struct flow *flow = p->flow;
    float runs = p->runs[pred.block] * p->chances[pred.edge];
    for (uint32_t loop = flow->loop_of[pred.block]; !loop_contains(flow, loop, block);) {
        struct way_out *way = &p->ways_out[loop];
        if (!loop_contains(flow, way->outer, block)) {
            struct way_out next = p->ways_out[way->outer];
            *way = (struct way_out){next.outer, bound_frequency(way->gain * next.gain)};
        }
        runs = bound_frequency(runs * way->gain);
        loop = way->outer;
    }
    return runs;
}

/* The sum over the edges into `block` that close its loop, or else over the others. */
static float runs_into(const struct propagation *p, uint32_t block, bool closing)
{
    const struct flow *flow = p->flow;
    float runs = 0;
    for (uint32_t i = flow->first_pred[block]; i < flow->first_pred[block + 1]; i++)
        if ((flow->rank[flow->preds[i].block] >= flow->rank[block]) == closing)
            runs += runs_of_edge(p, flow->preds[i], block);
    return bound_frequency(runs);
}

float *ph_propagate_frequencies(struct arena *arena, const struct flow *flow, const float *chances)
{
    struct propagation p = {flow, chances, NEW(arena, float, flow->num_blocks),
                            NEW(arena, float, flow->num_loops),
                            NEW(arena, struct way_out, flow->num_loops)};
    const struct loop *loops = flow->loops;
    p.runs[0] = p.gain[0] = 1;
    for (uint32_t i = 1; i < flow->num_reached; i++) {
        uint32_t block = flow->order[i], loop = flow->loop_of[block];
        p.runs[block] = runs_into(&p, block, false);
        if (is_loop_header(flow, block)) {
            p.gain[loop] = p.runs[block];
            p.runs[block] = 1;
        }
        for (; loop != 0 && loops[loop].end == i + 1; loop = loops[loop].parent) {
            float leaving = 1 - runs_into(&p, loops[loop].header, true);
            p.gain[loop] /= MAX(leaving, 1 / MOST_REPEATS);
            p.ways_out[loop] = (struct way_out){loops[loop].parent, p.gain[loop]};
        }
    }
    if (flow->num_loops == 1)
        return p.runs;

    for (uint32_t loop = 1; loop < flow->num_loops; loop++)
        p.gain[loop] = bound_frequency(p.gain[loop] * p.gain[loops[loop].parent]);
    for (uint32_t i = 1; i < flow->num_reached; i++) {
        uint32_t block = flow->order[i];
        p.runs[block] = bound_frequency(p.runs[block] * p.gain[flow->loop_of[block]]);
    }
    return p.runs;
}
