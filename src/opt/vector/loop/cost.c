/* Choosing the vector loops, by sketching them and counting what the target would spend.
 *
 * The first is the one that costs least for each iteration, repeated while it is short. If it may
 * leave many iterations over, a second with fewer lanes takes most of those.
 *
 * A loop may add code in proportion to the chance that it is reached, so all the cases of a switch
 * together add no more than one loop that always runs. */
#include "ir/values.h"
#include "ir/weights.h"
#include "opt/vector/legalise.h"
#include "opt/vector/loop/emitter.h"

enum {
    LOOP_COST = 2, /* of counting and going round */
    CHECK_COST = 3,
    ENTRY_COST = 8, /* of getting to a vector loop and back, besides checks and its setup */
    MOST_COPIES = 4,
    MOST_REPEATED = 32, /* the cost of all the copies together */
    MOST_LEFT = 8,      /* iterations that need no second vector loop */
    MOST_GROWTH = 12,   /* how many times as large as the scalar loop one copy may be */
    MOST_ADDED = 400,   /* instructions, for a loop that is always reached */
    MOST_DEPTH = 8,     /* of the loops around it that are looked at */
    ASSUMED_TRIPS = 64  /* if nothing is known */
};

/* The vector loop must cost less than this share of the scalar one. */
#define MOST_SHARE 0.85f

static unsigned cost_of_block(const struct plan *plan, const struct func *f, block_index block)
{
    unsigned cost = 0;
    FOR_INSTS (r, f, block) {
        const struct inst *inst = inst_at(f, r);
        unsigned own = op_is(inst->op, LANES) ? ph_legalised_cost(plan->context, f, inst)
                                              : inst->op == OP_LOAD || inst->op == OP_STORE;
        /* The steps of a shuffle that the target lacks mostly queue for one unit of the processor.
         */
        cost += inst->op == OP_VSHUFFLE && own > 1 ? 2 * own : own;
    }
    return cost;
}

static struct estimate sketch(const struct plan *plan, struct vector_loop shape)
{
    struct arena *arena = plan->graph.arena;
    struct arena_mark mark = arena_mark(arena);
    struct func f;
    ph_func_init(&f, plan->f->module, arena, 8 * plan->scalar_size);
    struct scalars scalars = {.graph = &plan->graph, .f = &f};
    struct emitter e = {
        .plan = plan, .g = &plan->graph, .f = &f, .scalars = &scalars, .shape = shape};
    struct progress progress = {.done = ph_const(&f, TYPE_L, 0)};
    for (uint32_t i = 0; i < plan->carried.count; i++) {
        const struct carried *carried = &plan->carried.at[i];
        progress.values[i] =
            ph_scalar_of(&scalars, carried->start, inst_at(plan->f, carried->phi)->type);
    }
    e.setup = ph_block_ending(&f, OP_JMP, 1);
    block_index exit = ph_emit_loop(&e, &progress, ph_const(&f, TYPE_L, shape.lanes), 2);
    unsigned overhead = cost_of_block(plan, &f, exit);
    FOR_INSTS (r, &f, e.setup)
        overhead += inst_at(&f, r)->op == OP_VSPLAT;
    struct estimate estimate = {shape, cost_of_block(plan, &f, e.body), overhead};
    ph_arena_release(arena, mark);
    return estimate;
}

static float cost_per_iteration(struct estimate estimate)
{
    return (float)(estimate.body * estimate.shape.copies + LOOP_COST) /
           (float)(estimate.shape.lanes * estimate.shape.copies);
}

/* The sizes of the lanes, and what follows from them. */
struct widths {
    unsigned narrowest, widest;
    unsigned least_lanes; /* in vectors of 16 bytes */
};

static struct widths find_widths(const struct plan *plan)
{
    struct widths w = {8, 1, 2};
    bool has_records = false;
    for (node_index n = 1; n < plan->graph.nodes.count; n++) {
        unsigned size = node_at(&plan->graph, n).size;
        w.narrowest = size ? MIN(w.narrowest, size) : w.narrowest;
        w.widest = MAX(w.widest, size);
    }
    for (uint32_t i = 0; i < plan->places.count; i++) {
        const struct place *place = &plan->places.at[i];
        if (place->is_read || place->stored) {
            w.narrowest = MIN(w.narrowest, place->size);
            w.widest = MAX(w.widest, place->size);
            has_records |= count_members(place) > 1;
        }
    }
    w.least_lanes = MAX((has_records ? VECTOR_SIZE : 4u) >> lowest_bit(w.narrowest), 2);
    return w;
}

static bool pays(const struct plan *plan, struct estimate estimate)
{
    return cost_per_iteration(estimate) < MOST_SHARE * plan->scalar_cost &&
           estimate.body <= MOST_GROWTH * plan->scalar_size;
}

/* Keeps the better of `best` and a loop of that shape. Fewer lanes win unless they are clearly
 * dearer, since they are tried later and their code is shorter. */
static void consider(const struct plan *plan, struct estimate *best, unsigned size, unsigned lanes)
{
    struct estimate other = sketch(plan, (struct vector_loop){(uint8_t)size, (uint8_t)lanes, 1});
    if (pays(plan, other) &&
        (!best->shape.lanes || other.body * best->shape.lanes <= best->body * lanes * 17 / 16))
        *best = other;
}

static unsigned power_of_two_within(uint64_t n)
{
    return (unsigned)bit(highest_bit(MIN(n, UINT16_MAX) | 1));
}

static struct estimate choose_first(const struct plan *plan, struct widths w, uint64_t trips)
{
    struct estimate best = {0};
    unsigned most = power_of_two_within(MIN(plan->most_lanes, trips));
    if (plan->context->features & HAS_WIDE_VECTORS && WIDE_VECTOR_SIZE / w.narrowest <= most)
        consider(plan, &best, WIDE_VECTOR_SIZE, WIDE_VECTOR_SIZE / w.narrowest);
    unsigned lanes = MIN(VECTOR_SIZE / w.narrowest, most);
    if (lanes >= w.least_lanes)
        consider(plan, &best, VECTOR_SIZE, lanes);
    if (lanes / 2 >= w.least_lanes && lanes * w.widest >= 4 * VECTOR_SIZE)
        consider(plan, &best, VECTOR_SIZE, lanes / 2);
    while (best.shape.lanes && best.shape.copies < MOST_COPIES &&
           2 * best.shape.copies * best.body <= MOST_REPEATED &&
           2u * best.shape.copies * best.shape.lanes <= trips)
        best.shape.copies *= 2;
    return best;
}

static struct estimate choose_second(const struct plan *plan, struct widths w,
                                     struct vector_loop first, uint64_t left)
{
    struct estimate best = {0};
    unsigned lanes = MIN(MIN(VECTOR_SIZE / w.narrowest, MOST_LEFT), first.lanes);
    lanes = MAX(lanes, w.least_lanes);
    if (lanes <= left && lanes <= first.lanes &&
        (left >= MOST_LEFT || is_constant(&plan->graph, plan->trips)))
        consider(plan, &best, VECTOR_SIZE, lanes);
    return best;
}

/* How many iterations the loop makes each time, if that is known or was counted; or else 0. */
static uint64_t known_trips(const struct plan *plan)
{
    const struct func *f = plan->f;
    if (is_constant(&plan->graph, plan->trips))
        return (uint64_t)MAX(node_at(&plan->graph, plan->trips).number, 1);
    float entries = block_at(f, plan->preheader)->frequency;
    return f->profiled ? MAX(whole_runs(block_at(f, plan->header)->frequency / entries), 1) : 0;
}

/* A copy that is a small step of a large loop, as in a parser or a decompressor, is mostly of a few
 * bytes, so that even to count them would cost more than vectors save. */
static bool is_short_copy(const struct plan *plan)
{
    const struct loop *outer = &plan->flow->loops[plan->flow->loops[plan->loop].parent];
    if (outer->depth == 0 || outer->end - outer->first <= MOST_LOOP_BLOCKS)
        return false;
    for (node_index n = 1; n < plan->graph.nodes.count; n++)
        if (node_at(&plan->graph, n).demand && node_at(&plan->graph, n).kind == NODE_LANEWISE)
            return false;
    return true;
}

bool ph_choose_stages(struct plan *plan)
{
    struct widths w = find_widths(plan);
    uint64_t trips = known_trips(plan),
             usable = trips ? trips - MIN(trips, plan->scalar_trips) : UINT32_MAX;
    if (trips ? usable < w.least_lanes : is_short_copy(plan))
        return refuse(plan, "it has too few iterations");
    struct estimate first = choose_first(plan, w, usable);
    if (!first.shape.lanes)
        return refuse(plan, "vectors would not be faster");
    plan->stages[plan->num_stages++] = first;

    unsigned width = first.shape.lanes * first.shape.copies;
    uint64_t left = is_constant(&plan->graph, plan->trips) ? usable % width : width - 1;
    struct estimate second = choose_second(plan, w, first.shape, left);
    if (second.shape.lanes)
        plan->stages[plan->num_stages++] = second;
    return true;
}

/* That the loop is entered, when the function is and in each iteration of the loops around it. */
static float chance_of_entry(const struct plan *plan)
{
    const struct flow *flow = plan->flow;
    float chance = block_at(plan->f, plan->preheader)->frequency;
    loop_index outer = flow->loops[plan->loop].parent;
    for (unsigned depth = 0; outer && depth < MOST_DEPTH; depth++) {
        block_index header = flow->loops[outer].header;
        float runs = block_at(plan->f, header)->frequency;
        struct exit back = exit_of(flow, flow->preds[flow->first_pred[header + 1] - 1]);
        float entries = MIN(block_at(plan->f, flow->idom[header])->frequency,
                            runs - runs_on_edge(plan->f, back.block, back.succ));
        chance *= MAX(entries, 0) / runs;
        outer = flow->loops[outer].parent;
    }
    return plan->f->profiled ? 1 : MIN(chance, 1);
}

bool ph_runs_often(const struct plan *plan)
{
    enum { LEAST_ADDED = 3 * ENTRY_COST };
    return plan->f->counted ? is_hot_block(plan->f, plan->header)
                            : MOST_ADDED * chance_of_entry(plan) >= LEAST_ADDED;
}

static unsigned cost_of_entry(const struct plan *plan)
{
    return CHECK_COST * plan->checks.count +
           (is_constant(&plan->graph, plan->trips) ? 0 : ENTRY_COST);
}

static bool has_room(const struct plan *plan)
{
    unsigned size = cost_of_entry(plan);
    for (unsigned i = 0; i < plan->num_stages; i++) {
        struct estimate stage = plan->stages[i];
        size += stage.body * stage.shape.copies + stage.overhead + ENTRY_COST;
    }
    return (float)size <= MOST_ADDED * chance_of_entry(plan);
}

bool ph_settle_stages(struct plan *plan)
{
    struct estimate *first = &plan->stages[0];
    if (!has_room(plan)) {
        first->shape.copies = 1;
        plan->num_stages = 1;
    }
    if (!has_room(plan))
        return refuse(plan, "it would add too much code for how often it is reached");
    struct vector_loop last = plan->stages[plan->num_stages - 1].shape;
    float gain = plan->scalar_cost - cost_per_iteration(*first);
    uint64_t trips = known_trips(plan);
    unsigned repaid = (unsigned)((float)(first->overhead + cost_of_entry(plan)) / gain) + 1;
    unsigned one_round = (unsigned)last.lanes * last.copies + plan->scalar_trips;
    plan->least_trips = MAX(plan->least_trips, MAX(one_round, repaid));
    return plan->least_trips <= (trips ? trips : ASSUMED_TRIPS) ||
           refuse(plan, "it has too few iterations to repay its checks");
}
