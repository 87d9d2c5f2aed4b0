/* The order of a vector loop's accesses, and the overlaps that it cannot bear.
 *
 * Each load and each store has a turn, at which it is done for all the lanes. So if A's turn is
 * before B's, then A in one iteration now comes before B in the few iterations before, and those
 * must not overlap. If both move by one step, that is a matter of the distance between them alone:
 *
 *     a[i + 4] = a[i] + 1       allows 4 lanes
 *     a[i] = b[i] + 1           needs a - b not to be within (0, lanes * size)
 *
 * So a loop may work in place. Accesses with different steps must not overlap in the whole loop. */
#include "opt/vector/loop/plan.h"

enum {
    MOST_CHECKS = 16,
    STORE_LATENCY = 32 /* in iterations: a load waits for a store that it overlaps only in part */
};

struct event {
    const struct place *place;
    const struct touch *touch;
};

static bool is_store(struct event event)
{
    return event.touch == &event.place->stores;
}

/* ---- Pairs ---------------------------------------------------------------------------------- */

typedef void pair_visitor(struct plan *plan, struct event a, struct event b, void *client);

/* Visits each two events of different places of which one is a store, in the order of their turns.
 * An invariant load always counts, since an address or the bound may be all that uses it. */
static void visit_pairs(struct plan *plan, pair_visitor *visit, void *client)
{
    struct event events[2 * MOST_LOCATIONS];
    unsigned count = 0;
    for (uint32_t i = 0; i < plan->places.count; i++) {
        const struct place *place = &plan->places.at[i];
        if (place->is_read || !place->address.step)
            events[count++] = (struct event){place, &place->loads};
        if (place->stored)
            events[count++] = (struct event){place, &place->stores};
    }
    for (unsigned i = 0; i < count; i++)
        for (unsigned k = 0; k < count; k++)
            if (events[i].touch->turn < events[k].touch->turn &&
                events[i].place != events[k].place && (is_store(events[i]) || is_store(events[k])))
                visit(plan, events[i], events[k], client);
}

/* The fewest iterations before that of `a` in which `b` has changed places with it. */
static int64_t least_lag(struct event a, struct event b)
{
    return a.touch->last < b.touch->first;
}

/* Whether `b` overlaps `a` of `lag` iterations later. They are of one stream. */
static bool overlaps(const struct place *a, const struct place *b, int64_t lag)
{
    int64_t distance = b->address.offset - a->address.offset - lag * a->address.step;
    return distance > -b->size && distance < a->size;
}

static void limit_lanes(struct plan *plan, struct event a, struct event b, void *client)
{
    (void)client;
    if (!is_same_stream(a.place->address, b.place->address))
        return;
    for (int64_t lag = least_lag(a, b); lag < plan->most_lanes; lag++)
        if (overlaps(a.place, b.place, lag))
            plan->most_lanes = (unsigned)lag;
    if (is_store(a) && is_store(b))
        return;
    const struct place *load = is_store(a) ? b.place : a.place;
    const struct place *store = is_store(a) ? a.place : b.place;
    for (unsigned lag = 1; lag < STORE_LATENCY; lag++)
        if (overlaps(load, store, lag))
            plan->most_lanes = MIN(plan->most_lanes, 1u << lowest_bit(lag));
    /* As in a filter's `m[i] = m[i + 1] + x`, which an outer loop runs again at once. */
    if (overlaps(load, store, -1) && plan->flow->loops[plan->loop].parent != 0)
        plan->least_trips = STORE_LATENCY / 2;
}

/* A recurrence is computed ahead of its place in the iteration, and so are its loads. */
static bool can_recur(const struct plan *plan)
{
    uint32_t last_load = 0, first_store = NONE;
    for (uint32_t i = 0; i < plan->places.count; i++) {
        const struct place *place = &plan->places.at[i];
        last_load = MAX(last_load, place->is_read ? place->loads.turn : 0);
        first_store = MIN(first_store, place->stored ? place->stores.turn : NONE);
    }
    for (uint32_t i = 0; i < plan->carried.count; i++)
        if (plan->carried.at[i].role == ROLE_RECURRENCE && last_load > first_store)
            return false;
    return true;
}

bool ph_limit_lanes(struct plan *plan)
{
    plan->most_lanes = MOST_LANES;
    visit_pairs(plan, limit_lanes, NULL);
    return (plan->most_lanes > 1 && can_recur(plan)) ||
           refuse(plan, "an iteration depends on one just before it");
}

/* ---- Checks --------------------------------------------------------------------------------- */

/* Two streams that may overlap. If they have one step, the second base less the first must not be
 * among `distances`. Otherwise each has the offsets of the bytes that matter. */
struct conflict {
    struct linear streams[2];
    struct bounds distances, bytes[2];
};

struct checker {
    struct aliases *aliases;
    VEC(struct conflict) conflicts;
};

static bool may_alias(struct plan *plan, struct aliases *aliases, ref a, ref b)
{
    if (!aliases->f)
        *aliases = ph_find_aliases(plan->f, plan->context);
    struct location x = location_of(aliases, a), y = location_of(aliases, b);
    return x.base == y.base || (ph_may_overlap(aliases, x, y) && !ph_is_read_only(aliases, x) &&
                                !ph_is_read_only(aliases, y));
}

static struct conflict conflict_of(const struct plan *plan, struct event a, struct event b)
{
    struct linear x = a.place->address, y = b.place->address;
    int64_t near = least_lag(a, b) * x.step, far = (plan->stages[0].shape.lanes - 1) * x.step;
    struct conflict c = {
        {x, y},
        {x.offset - y.offset + MIN(near, far) - b.place->size + 1,
         x.offset - y.offset + MAX(near, far) + a.place->size - 1},
        {{x.offset, x.offset + a.place->size - 1}, {y.offset, y.offset + b.place->size - 1}}};
    if (x.base < y.base || (x.base == y.base && x.step < y.step))
        return c;
    return (struct conflict){
        {y, x}, {-c.distances.high, -c.distances.low}, {c.bytes[1], c.bytes[0]}};
}

static void note_conflict(struct plan *plan, struct event a, struct event b, void *client)
{
    struct checker *checker = client;
    if (is_same_stream(a.place->address, b.place->address) ||
        checker->conflicts.count > MOST_CHECKS ||
        !may_alias(plan, checker->aliases, a.place->access, b.place->access))
        return;
    struct conflict own = conflict_of(plan, a, b);
    for (uint32_t i = 0; i < checker->conflicts.count; i++) {
        struct conflict *c = &checker->conflicts.at[i];
        if (is_same_stream(c->streams[0], own.streams[0]) &&
            is_same_stream(c->streams[1], own.streams[1])) {
            c->distances = hull_of(c->distances, own.distances);
            for (unsigned k = 0; k < 2; k++)
                c->bytes[k] = hull_of(c->bytes[k], own.bytes[k]);
            return;
        }
    }
    VEC_PUSH(plan->graph.arena, checker->conflicts, own);
}

/* With different steps, the distances grow by all that the two streams cover. */
static void check_conflict(struct plan *plan, struct conflict c)
{
    struct graph *g = &plan->graph;
    int64_t a = c.streams[0].step, b = c.streams[1].step, below = 0, above = 0;
    if (a != b) {
        c.distances =
            (struct bounds){c.bytes[0].low - c.bytes[1].high, c.bytes[0].high - c.bytes[1].low};
        below = MAX(b, 0) - MIN(a, 0);
        above = MAX(a, 0) - MIN(b, 0);
    }
    node_index rounds = make_with_number(g, OP_ADD, TYPE_L, plan->trips, -1);
    /* A loop too long for its extents to be measured may still end, by overwriting its bound. */
    if (a != b && plan->polled.count && !plan->is_word_count)
        require(plan, COND_ULE, TYPE_L, rounds,
                ph_number_node(g, TYPE_L, INT64_MAX / 2 / MOST_STEP));
    node_index distance = make_binary(g, OP_SUB, TYPE_L, c.streams[1].base, c.streams[0].base);
    distance = make_binary(g, OP_ADD, TYPE_L, distance,
                           make_with_number(g, OP_MUL, TYPE_L, rounds, below));
    node_index span = make_with_number(g, OP_MUL, TYPE_L, rounds, below + above);
    require(plan, COND_UGT, TYPE_L, make_with_number(g, OP_SUB, TYPE_L, distance, c.distances.low),
            make_with_number(g, OP_ADD, TYPE_L, span, c.distances.high - c.distances.low));
}

bool ph_require_no_overlap(struct plan *plan, struct aliases *aliases)
{
    struct checker checker = {.aliases = aliases};
    visit_pairs(plan, note_conflict, &checker);
    if (checker.conflicts.count > MOST_CHECKS)
        return refuse(plan, "too many arrays may overlap");
    for (uint32_t i = 0; i < checker.conflicts.count; i++)
        check_conflict(plan, checker.conflicts.at[i]);
    for (uint32_t i = 0; i < plan->checks.count; i++)
        if (is_equal_to(&plan->graph, plan->checks.at[i], 0))
            return refuse(plan, "its arrays overlap, or an index wraps");
    return true;
}
