/* Records: places that together fill their step, as the channels of a pixel do.
 *
 * A record is loaded and stored in whole vectors, so the loop must touch all of it. What is stored
 * is its members' lanes, woven together. Where the members are computed alike, the weaving sinks to
 * their operands, and at loads from a record there is none left to do:
 *
 *     weave(b[2i] * 3, b[2i+1] * 5)   is   weave(b[2i], b[2i+1]) * weave(3, 5) */
#include "opt/vector/loop/plan.h"

enum { MOST_SUNK = 32 };

static uint32_t index_of(const struct plan *plan, const struct place *place)
{
    return (uint32_t)(place - plan->places.at);
}

/* The place `members` sizes away from `place`, or NULL. */
static struct place *neighbour(const struct plan *plan, const struct place *place, int64_t members)
{
    for (struct place *other = plan->places.at; other <= &VEC_LAST(plan->places); other++)
        if (is_same_stream(other->address, place->address) && other->size == place->size &&
            other->address.offset == place->address.offset + members * place->size)
            return other;
    return NULL;
}

static bool has_whole_members(const struct place *place)
{
    return place->address.step % place->size == 0 && count_members(place) <= MOST_MEMBERS;
}

/* ---- Weaving -------------------------------------------------------------------------------- */

struct weaver {
    struct plan *plan;
    unsigned count;              /* of members */
    unsigned num_sunk, num_dear; /* operations; and woven nodes that take shuffles */
};

static bool are_loaded_together(const struct plan *plan, const node_index *members, unsigned count)
{
    struct node leader = node_at(&plan->graph, members[0]);
    if (leader.kind != NODE_LOADED)
        return false;
    const struct place *first = &plan->places.at[leader.number];
    int64_t low = INT64_MAX, high = INT64_MIN;
    bool is_in_order = true;
    for (unsigned i = 0; i < count; i++) {
        struct node node = node_at(&plan->graph, members[i]);
        if (node.kind != NODE_LOADED)
            return false;
        const struct place *place = &plan->places.at[node.number];
        if (!is_same_stream(place->address, first->address) || place->size != first->size ||
            count_members(place) != count || node.sub != leader.sub)
            return false;
        is_in_order &= place->address.offset == first->address.offset + i * place->size;
        low = MIN(low, place->address.offset);
        high = MAX(high, place->address.offset);
    }
    unsigned size = count * first->size;
    return is_in_order || (is_power_of_two(size) && size <= VECTOR_SIZE && high - low < size);
}

bool ph_is_loaded_record(const struct plan *plan, const struct node *woven)
{
    const node_index *members = plan->graph.members.at + woven->number;
    if (!are_loaded_together(plan, members, woven->sub))
        return false;
    const struct place *first = &plan->places.at[node_at(&plan->graph, members[0]).number];
    for (unsigned i = 1; i < woven->sub; i++)
        if (plan->places.at[node_at(&plan->graph, members[i]).number].loads.leader !=
            first->loads.leader)
            return false;
    return (first->address.step < 0) == plan->is_backwards;
}

static bool are_alike(const struct graph *g, const node_index *members, unsigned count)
{
    struct node a = node_at(g, members[0]);
    for (unsigned i = 1; i < count; i++) {
        struct node b = node_at(g, members[i]);
        if (b.kind != NODE_LANEWISE || b.op != a.op || b.type != a.type || b.sub != a.sub ||
            b.from != a.from || members[i] == members[0] ||
            (op_is(a.op, SHIFTS) && a.args[1] != b.args[1]))
            return false;
    }
    return a.kind == NODE_LANEWISE;
}

static node_index weave(struct weaver *w, const node_index *members, bool sinks)
{
    struct graph *g = &w->plan->graph;
    struct node node = node_at(g, members[0]);
    struct bounds bounds = node.bounds;
    bool are_invariant = true, are_same = true;
    for (unsigned i = 0; i < w->count; i++) {
        bounds = hull_of(bounds, bounds_at(g, members[i]));
        are_invariant &= is_invariant(g, members[i]);
        are_same &= members[i] == members[0];
    }
    if (are_invariant && are_same)
        return members[0];
    if (sinks && w->num_sunk++ < MOST_SUNK && are_alike(g, members, w->count)) {
        for (unsigned k = 0; k < COUNT_OF(node.args) && node.args[k]; k++) {
            node_index operands[MOST_MEMBERS];
            for (unsigned i = 0; i < w->count; i++)
                operands[i] = node_at(g, members[i]).args[k];
            node.args[k] = weave(w, operands, true);
        }
    } else {
        node = (struct node){.kind = NODE_WOVEN,
                             .type = is_float(node.type) ? node.type : TYPE_L,
                             .sub = (uint8_t)w->count,
                             .number = g->members.count};
        for (unsigned i = 0; i < w->count; i++)
            VEC_PUSH(g->arena, g->members, members[i]);
        w->num_dear += !are_invariant && !are_loaded_together(w->plan, members, w->count);
    }
    node_index n = ph_intern_node(g, node);
    g->nodes.at[n].bounds = bounds;
    return n;
}

static bool find_stored_record(struct plan *plan, struct place *place)
{
    int count = (int)count_members(place), first = 0;
    for (const struct place *other; (other = neighbour(plan, place, first - 1)) && other->stored;)
        first--;
    first = -(-first % count);
    node_index members[MOST_MEMBERS] = {0};
    for (int i = 0; i < count; i++) {
        const struct place *member = neighbour(plan, place, first + i);
        if (!member || !member->stored)
            return false;
        members[i] = member->stored;
        place->stores.turn = MAX(place->stores.turn, member->stores.turn);
    }
    place->stores.leader = index_of(plan, neighbour(plan, place, first));
    if (first == 0) {
        struct weaver w = {.plan = plan, .count = (unsigned)count};
        place->record = count == 1 ? place->stored : weave(&w, members, true);
        if (w.num_dear > 1)
            place->record = weave(&w, members, false);
    }
    return true;
}

bool ph_weave_stores(struct plan *plan)
{
    for (uint32_t i = 0; i < plan->places.count; i++) {
        struct place *place = &plan->places.at[i];
        if (place->stored && !(has_whole_members(place) && find_stored_record(plan, place)))
            return refuse(plan, "its stores leave gaps");
    }
    return true;
}

/* ---- Loads ---------------------------------------------------------------------------------- */

/* Records are counted from the lowest place, and the last may overlap the one before it. */
static bool find_loaded_record(const struct plan *plan, struct place *place)
{
    int count = (int)count_members(place), low = 0, high = 0;
    while (count > 1 && neighbour(plan, place, low - 1))
        low--;
    while (count > 1 && neighbour(plan, place, high + 1))
        high++;
    int first = MIN(-(-low % count), high - count + 1);
    if (first < low)
        return false;
    place->loads.leader = index_of(plan, neighbour(plan, place, first));
    return true;
}

/* Lanes go the way of most accesses, so that few are reversed. */
static bool choose_direction(struct plan *plan)
{
    int direction = 0;
    bool must_go[2] = {false, false};
    for (uint32_t i = 0; i < plan->places.count; i++) {
        const struct place *place = &plan->places.at[i];
        direction += (place->address.step < 0 ? -1 : 1) * (place->is_read + !!place->stored);
        must_go[place->address.step < 0] |= place->stored && count_members(place) > 1;
    }
    for (uint32_t i = 0; i < plan->carried.count; i++)
        must_go[false] |= plan->carried.at[i].role == ROLE_RECURRENCE;
    plan->is_backwards = must_go[true] || (direction < 0 && !must_go[false]);
    return !must_go[false] || !must_go[true] || refuse(plan, "its stores go both ways");
}

bool ph_group_loads(struct plan *plan)
{
    for (uint32_t i = 0; i < plan->places.count; i++) {
        struct place *place = &plan->places.at[i];
        place->loads.turn = place->loads.first;
        if (place->is_read && !(has_whole_members(place) && find_loaded_record(plan, place)))
            return refuse(plan, "its loads leave gaps");
    }
    for (uint32_t i = 0; i < plan->places.count; i++) {
        struct place *a = &plan->places.at[i];
        for (const struct place *b = plan->places.at; b <= &VEC_LAST(plan->places); b++)
            if (a->is_read && b->is_read && a->loads.leader == b->loads.leader)
                a->loads.turn = MIN(a->loads.turn, b->loads.turn);
    }
    return choose_direction(plan);
}
