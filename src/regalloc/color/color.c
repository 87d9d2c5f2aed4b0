/* The rounds of `color`: each spills what it failed to colour, until nothing fails. */
#include "regalloc/color/color.h"

/* Steps of building and searching graphs are rationed too, so that time stays linear. */
enum {
    DEFAULT_MAX_EDGES = 1000000,
    WORK_PER_INST = 5000,
    WORK_FOR_ANY = 2000000,
    MAX_ROUNDS = 250
};

/* Takes a range one step nearer to memory. A split is tried even if it looks dearer than a
 * spill, since it can still be followed by one. */
static void demote(struct live_range *range, const struct node *node)
{
    bool split =
        range->state == RANGE_WHOLE && node->split_cost > 0 && node->split_cost < 2 * node->cost;
    range->state = split ? RANGE_SPLIT : RANGE_SPILLED;
}

/* Spills what failed to get a colour, and ranges that cost more in a register than out of one.
 * Returns whether there were any. */
static bool spill_failures(struct colorer *c, bool may_tidy)
{
    struct node *nodes = c->nodes.at;
    bool changed = false;
    for (uint32_t n = c->first_virtual; n < c->nodes.count; n++) {
        const struct node *leader = &nodes[leader_of(c, n)];
        if (nodes[n].range != NONE && (leader->failed || (may_tidy && nodes[n].cost < 0))) {
            demote(&c->ranges[nodes[n].range], &nodes[n]);
            changed = true;
        } else if (leader->failed && !leader->spillable) {
            c->pinned[nodes[n].inst] = true;
        }
        changed |= leader->failed;
    }
    for (uint32_t k = 0; k < c->func->num_operands; k++) {
        uint32_t n = c->places_after[k];
        if (n != IN_MEMORY && nodes[n].range == NONE && nodes[leader_of(c, n)].failed)
            c->alone[k] = true;
    }
    return changed;
}

/* `decided` holds no round's state, so each round starts from a copy of it. */
static bool color_class(struct colorer *decided, struct spills *spills)
{
    enum { TIDYING_ROUNDS = 6 };
    for (unsigned round = 1; round <= MAX_ROUNDS; round++) {
        struct arena_mark mark = arena_mark(decided->arena);
        struct colorer c = *decided;
        c.round = (uint8_t)round;
        if (!ph_color_rewrite(&c) || !ph_color_interfere(&c) || !ph_color_coalesce(&c))
            return false;
        ph_color_select(&c);
        decided->work_left = c.work_left;
        if (!spill_failures(&c, round <= TIDYING_ROUNDS)) {
            ph_color_write_plan(&c, spills);
            return true;
        }
        ph_arena_release(decided->arena, mark);
    }
    return false;
}

static unsigned most_blocked(const struct job *job, unsigned cls, unsigned other)
{
    unsigned most = 1;
    for (unsigned reg = 0;
         job->banks[cls].aliasing && reg < job->func.machine->classes[other].num_regs; reg++) {
        uint64_t units = job->banks[other].aliasing->units[reg];
        most = MAX(most, count_bits(regs_on_units(job->banks[cls].aliasing, units)));
    }
    return most;
}

static void take_up_classes(struct colorer *c, unsigned classes)
{
    c->classes = classes;
    c->is_aliased = classes & c->job->aliased;
    c->first_virtual = node_of_reg(c, highest_bit(classes), 0) + PHIAL_RA_MAX_REGS;
    FOR_BITS (cls, classes)
        FOR_BITS (other, classes)
            c->worst[cls][other] = (uint8_t)most_blocked(c->job, (unsigned)cls, (unsigned)other);
}

bool ph_allocate_color(struct plan *plan, const struct liveness *live, uint32_t max_edges)
{
    const struct job *job = plan->job;
    max_edges = max_edges ? max_edges : DEFAULT_MAX_EDGES;
    struct colorer c = {
        .arena = plan->arena,
        .job = job,
        .func = &job->func,
        .live = live,
        .alone = NEW_ZEROED(plan->arena, bool, job->func.num_operands),
        .pinned = NEW(plan->arena, bool, job->func.num_insts),
        .max_edges = max_edges,
        .work_left = WORK_FOR_ANY + (int64_t)WORK_PER_INST * job->func.num_insts,
    };
    if (!ph_color_split(&c))
        return false;

    struct spills spills;
    ph_spills_start(&spills, plan, live);
    c.webs = spills.webs;
    FOR_BITS (cls, leading_classes(job, live->classes)) {
        take_up_classes(&c, live->classes & classes_with(job, (unsigned)cls));
        memset(c.pinned, 0, job->func.num_insts);
        if (!color_class(&c, &spills))
            return false;
    }
    return true;
}
