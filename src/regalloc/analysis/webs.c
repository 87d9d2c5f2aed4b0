/* Webs.
 *
 * Method: affinities group the values into families. Two values in SSA form interfere only if one
 * is live where the other is defined, and then it dominates that point. So each family is walked
 * once in dominance order, with a stack for its dominator forest (Budimlić et al., 2002); those
 * live at a member's definition are its parent, or were live at its parent's (Boissinot et al.,
 * 2009). That lists every conflict. Webs are then joined along affinities, hottest first, unless a
 * conflict lies between them. Listing conflicts once, instead of walking two webs at each join,
 * keeps a phi with thousands of inputs from taking quadratic time.
 *
 *     @entry:    %a = make -> @loop(%a)
 *     @loop(%i): %j = next %i;  use %i -> @loop(%j), @exit
 *
 * The family is %a, %i and %j, in that order. %a is dead where %i is defined, but %i is live where
 * %j is: one conflict. The back edge is hottest, but cannot join %j to %i. The other edge joins %a
 * to it. So the webs are {%a, %i} and {%j}, and the back edge takes a copy.
 *
 * A family with many members live at once is crowded: a list of its conflicts would be quadratic.
 * Each of its webs keeps instead two persistent sets (live_sets.h), of its members and of all that
 * is live at their definitions. Two webs conflict if one's first set meets the other's second. The
 * webs come out the same either way. */
#include "regalloc/analysis/webs.h"

#include "base/sort.h"

/* A family is crowded if a member is defined where this many others are live. */
enum { CROWD = 96 };

/* A stretch of an array. */
struct member_list {
    uint32_t first, count;
};

enum family_state { FAMILY_AGREES, FAMILY_CONFLICTS, FAMILY_CROWDED };

struct member {
    value_id value;
    uint32_t family;             /* a union-find parent; the root, once all are known */
    uint32_t parent;             /* in the family's dominator forest */
    struct member_list earlier;  /* in `live_lists`: the members live at its definition */
    uint32_t num_later;          /* those at whose definitions it is live */
    uint32_t last_read, read_in; /* its last position in the block `read_in` */
    /* If it names its family: */
    uint32_t top;  /* of the family's stack */
    uint8_t state; /* a family_state */
};

/* A member of a family that has conflicts, while its webs are joined. */
struct web_member {
    uint32_t web;                 /* a union-find parent */
    uint32_t next;                /* in its web's ring of those members that have conflicts */
    struct member_list conflicts; /* in `conflicts` */
    /* If it names its web: */
    uint32_t num_conflicts;
    uint32_t culprit; /* the member whose conflict last kept it from another web, or NONE */
    uint32_t ring;    /* a member in that ring, or NONE */
};

/* A web of a crowded family. */
struct web_sets {
    trie members, live_at_defs;
};

struct joiner {
    const struct liveness *live;
    const uint32_t *contents;
    struct arena *arena;
    uint32_t *member_of; /* by value */
    VEC(struct member) members;
    index_vec live_lists;
    struct web_member *webs; /* by member */
    uint32_t *conflicts;
    block_id reads_of; /* the block whose reads were last noted */
    bool any_crowded;
    struct live_sets crowd;    /* of the members of all the crowded families */
    struct web_sets *web_sets; /* by key, for those that name a web */
};

static inline uint32_t add_member(struct joiner *j, value_id value)
{
    if (j->member_of[value] == NONE) {
        uint32_t m = j->member_of[value] = j->members.count;
        VEC_PUSH(j->arena, j->members,
                 (struct member){.value = value, .family = m, .read_in = NONE, .top = NONE});
    }
    return j->member_of[value];
}

static uint32_t family_of(struct member *members, uint32_t m)
{
    while (members[m].family != m)
        m = members[m].family = members[members[m].family].family;
    return m;
}

static uint32_t web_of_member(struct web_member *members, uint32_t m)
{
    while (members[m].web != m)
        m = members[m].web = members[members[m].web].web;
    return m;
}

static void note_read(struct joiner *j, value_id value, block_id block, position_id position)
{
    if (value != NONE && j->member_of[value] != NONE) {
        j->members.at[j->member_of[value]].last_read = position;
        j->members.at[j->member_of[value]].read_in = block;
    }
}

static void note_reads(struct joiner *j, block_id b)
{
    const phial_ra_func *func = &j->live->job->func;
    const phial_ra_block *block = &func->blocks[b];
    position_id position = j->live->job->spans[b].start + 1;
    for (inst_id i = block->first_inst; i < block->first_inst + block->num_insts; i++, position++) {
        const phial_ra_operand *operands = func->operands + func->insts[i].first_operand;
        for (uint32_t k = 0; j->live->summaries[i] && k < func->insts[i].num_operands; k++)
            note_read(j, operands[k].value, b, position);
    }
    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++)
        for (uint32_t p = 0; p < func->blocks[func->edges[e].target].num_params; p++)
            note_read(j, func->args[func->edges[e].first_arg + p], b, position);
    j->reads_of = b;
}

/* `member`'s definition dominates that of `other`, or is at the same position. */
static bool is_live_at_def(struct joiner *j, const struct member *member,
                           const struct live_value *other)
{
    const struct liveness *live = j->live;
    const struct live_value *value = &live->values[member->value];
    if (value->def == other->def)
        return true;
    if (value->end <= other->def)
        return false;
    if (value->end <= live->job->spans[other->block].end ||
        is_live_out(live, member->value, other->block))
        return true;
    if (value->block != other->block && !is_live_in(live, member->value, other->block))
        return false;
    if (j->reads_of != other->block)
        note_reads(j, other->block);
    return member->read_in == other->block && member->last_read > other->def;
}

static void visit_member(struct joiner *j, uint32_t m)
{
    const struct liveness *live = j->live;
    struct member *members = j->members.at, *member = &members[m];
    struct member *family = &members[member->family];
    if (family->state == FAMILY_CROWDED)
        return;
    const struct live_value *value = &live->values[member->value];
    uint32_t parent = family->top;
    while (parent != NONE &&
           !dominates(&live->job->flow, live->values[members[parent].value].block, value->block))
        parent = members[parent].parent;
    member->parent = parent;
    family->top = m;
    if (parent == NONE)
        return;

    struct member_list inherited = members[parent].earlier;
    VEC_RESERVE(j->arena, j->live_lists, inherited.count + 1);
    const uint32_t *candidates = j->live_lists.at + inherited.first;
    uint32_t *found = j->live_lists.at + j->live_lists.count, count = 0;
    for (uint32_t i = 0; i <= inherited.count; i++) {
        uint32_t other = found[count] = i < inherited.count ? candidates[i] : parent;
        bool is_live = is_live_at_def(j, &members[other], value);
        members[other].num_later += is_live;
        count += is_live;
    }
    if (count == 0)
        return;
    member->earlier = (struct member_list){j->live_lists.count, count};
    j->live_lists.count += count;
    family->state = count == CROWD ? FAMILY_CROWDED : FAMILY_CONFLICTS;
    j->any_crowded |= count == CROWD;
}

static enum family_state state_of(const struct joiner *j, uint32_t m)
{
    return j->members.at[j->members.at[m].family].state;
}

static void add_conflict(struct joiner *j, uint32_t m, uint32_t other)
{
    struct member_list *list = &j->webs[m].conflicts;
    j->conflicts[list->first + list->count++] = other;
}

/* Makes each member a web of its own, with its conflicts in both directions. */
static void start_webs(struct joiner *j)
{
    const struct member *members = j->members.at;
    j->webs = NEW(j->arena, struct web_member, j->members.count);
    j->conflicts = NEW(j->arena, uint32_t, 2 * (uint64_t)j->live_lists.count);
    for (uint32_t m = 0, first = 0; m < j->members.count; m++) {
        uint32_t count = members[m].earlier.count + members[m].num_later;
        j->webs[m] =
            (struct web_member){.web = state_of(j, m) == FAMILY_AGREES ? members[m].family : m,
                                .next = m,
                                .conflicts.first = first,
                                .num_conflicts = count,
                                .culprit = NONE,
                                .ring = count ? m : NONE};
        first += count;
    }
    for (uint32_t m = 0; m < j->members.count; m++) {
        if (members[m].earlier.count == 0 || state_of(j, m) == FAMILY_CROWDED)
            continue;
        const uint32_t *earlier = j->live_lists.at + members[m].earlier.first;
        for (uint32_t i = 0; i < members[m].earlier.count; i++) {
            if (j->contents &&
                j->contents[members[m].value] == j->contents[members[earlier[i]].value])
                continue;
            add_conflict(j, m, earlier[i]);
            add_conflict(j, earlier[i], m);
        }
    }
}

/* Takes out of each member's `live_at_defs` the values that are equal to it. */
static void excuse_equals(struct joiner *j, const index_vec *crowd)
{
    trie *equals = NEW_ZEROED(j->arena, trie, j->live->job->func.num_values);
    for (uint32_t key = 0; key < crowd->count; key++) {
        trie *set = &equals[j->contents[crowd->at[key]]];
        *set = ph_trie_with(&j->crowd.pool, *set, key);
    }
    for (uint32_t key = 0; key < crowd->count; key++) {
        trie *set = &j->web_sets[key].live_at_defs;
        *set = ph_trie_difference(&j->crowd.pool, *set, equals[j->contents[crowd->at[key]]]);
    }
}

static void start_web_sets(struct joiner *j, const uint64_t *order)
{
    const struct member *members = j->members.at;
    index_vec crowd = {0};
    for (uint32_t i = 0; i < j->members.count; i++)
        if (state_of(j, (uint32_t)order[i]) == FAMILY_CROWDED)
            VEC_PUSH(j->arena, crowd, members[(uint32_t)order[i]].value);
    ph_find_live_sets(j->live, crowd.at, crowd.count, &j->crowd);
    const trie *at_defs = ph_sets_at_defs(j->live, &j->crowd);
    j->web_sets = NEW(j->arena, struct web_sets, crowd.count);
    for (uint32_t key = 0; key < crowd.count; key++)
        j->web_sets[key] =
            (struct web_sets){ph_trie_with(&j->crowd.pool, TRIE_EMPTY, key), at_defs[key]};
    if (j->contents)
        excuse_equals(j, &crowd);
}

static void find_conflicts(struct joiner *j)
{
    /* Each position is renumbered as though the blocks stood in dominance order. */
    const struct job *job = j->live->job;
    uint32_t *shift = NEW(j->arena, uint32_t, job->func.num_blocks), position = 0;
    for (uint32_t i = 0; i < job->flow.num_reached; i++) {
        const struct block_span *span = &job->spans[job->flow.dom_order[i]];
        shift[job->flow.dom_order[i]] = position - span->start;
        position += span->end - span->start;
    }
    uint64_t *order = NEW(j->arena, uint64_t, j->members.count);
    for (uint32_t m = 0; m < j->members.count; m++) {
        const struct live_value *value = &j->live->values[j->members.at[m].value];
        order[m] = (uint64_t)(value->def + shift[value->block]) << 32 | m;
    }
    ph_sort_words(j->arena, order, j->members.count);
    for (uint32_t i = 0; i < j->members.count; i++)
        visit_member(j, (uint32_t)order[i]);
    if (j->any_crowded)
        start_web_sets(j, order);
}

static bool webs_conflict(struct joiner *j, uint32_t smaller, uint32_t larger)
{
    /* The same two webs are likely to be tried again, so a search goes on where the last ended. */
    struct web_member *webs = j->webs, *web = &webs[smaller];
    if (web->culprit != NONE && web_of_member(webs, web->culprit) == larger)
        return true;
    if (web->ring == NONE)
        return false;
    uint32_t m = web->ring;
    do {
        const uint32_t *others = j->conflicts + webs[m].conflicts.first;
        for (uint32_t i = 0; i < webs[m].conflicts.count; i++) {
            if (web_of_member(webs, others[i]) == larger) {
                web->culprit = others[i];
                web->ring = m;
                return true;
            }
        }
        m = webs[m].next;
    } while (m != web->ring);
    return false;
}

static void try_to_join_crowded(struct joiner *j, uint32_t a, uint32_t b, bool binding)
{
    struct trie_pool *pool = &j->crowd.pool;
    struct web_sets from = j->web_sets[j->crowd.keys[j->members.at[a].value]];
    struct web_sets *into = &j->web_sets[j->crowd.keys[j->members.at[b].value]];
    if (!binding && (ph_tries_overlap(pool, from.members, into->live_at_defs) ||
                     ph_tries_overlap(pool, into->members, from.live_at_defs)))
        return;
    j->webs[a].web = b;
    into->members = ph_trie_union(pool, into->members, from.members);
    into->live_at_defs = ph_trie_union(pool, into->live_at_defs, from.live_at_defs);
}

static void try_to_join(struct joiner *j, struct affinity affinity)
{
    struct web_member *webs = j->webs;
    uint32_t a = web_of_member(webs, j->member_of[affinity.a]);
    uint32_t b = web_of_member(webs, j->member_of[affinity.b]);
    if (a == b)
        return;
    if (webs[a].num_conflicts > webs[b].num_conflicts)
        SWAP(uint32_t, a, b);
    bool binding = affinity.weight >= AFFINITY_BINDING;
    if (UNLIKELY(j->any_crowded) && state_of(j, a) == FAMILY_CROWDED) {
        try_to_join_crowded(j, a, b, binding);
        return;
    }
    if (!binding && webs_conflict(j, a, b))
        return;
    webs[a].web = b;
    webs[b].num_conflicts += webs[a].num_conflicts;
    if (webs[a].ring != NONE)
        SWAP(uint32_t, webs[webs[a].ring].next, webs[webs[b].ring].next);
}

/* Afterwards each member's `family` is its web. */
static void join_hottest_first(struct joiner *j, const struct affinity *affinities, uint32_t count)
{
    start_webs(j);
    uint64_t *order = NEW(j->arena, uint64_t, count);
    uint32_t num_contested = 0;
    for (uint32_t i = 0; i < count; i++) {
        order[num_contested] = (uint64_t)~weight_key(affinities[i].weight) << 32 | i;
        num_contested += state_of(j, j->member_of[affinities[i].a]) != FAMILY_AGREES;
    }
    ph_sort_words(j->arena, order, num_contested);
    for (uint32_t i = 0; i < num_contested; i++)
        try_to_join(j, affinities[(uint32_t)order[i]]);
    for (uint32_t m = 0; m < j->members.count; m++)
        j->members.at[m].family = web_of_member(j->webs, m);
}

static void find_families(struct joiner *j, const struct affinity *affinities, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t a = add_member(j, affinities[i].a), b = add_member(j, affinities[i].b);
        a = family_of(j->members.at, a);
        b = family_of(j->members.at, b);
        j->members.at[MAX(a, b)].family = MIN(a, b);
    }
    /* A parent is an earlier member, and so has its root already. */
    for (struct member *member = j->members.at; member != j->members.at + j->members.count;
         member++)
        member->family = j->members.at[member->family].family;
}

web_id *ph_join_webs(const struct liveness *live, const uint32_t *contents,
                     const struct affinity *affinities, uint32_t count)
{
    struct arena *arena = live->job->arena;
    uint32_t num_values = live->job->func.num_values, *webs = NEW(arena, uint32_t, num_values);
    for (value_id value = 0; value < num_values; value++)
        webs[value] = value;
    if (count == 0)
        return webs;

    struct arena_mark mark = arena_mark(arena);
    struct joiner j = {.live = live,
                       .contents = contents,
                       .arena = arena,
                       .member_of = NEW_NONE(arena, uint32_t, num_values),
                       .reads_of = NONE};
    VEC_START(arena, j.members, MIN(2 * count, num_values));
    VEC_START(arena, j.live_lists, count);
    find_families(&j, affinities, count);
    find_conflicts(&j);
    /* A family with no conflict is one web, in whatever order it is joined. */
    if (j.live_lists.count)
        join_hottest_first(&j, affinities, count);
    for (uint32_t m = 0; m < j.members.count; m++)
        webs[j.members.at[m].value] = j.members.at[j.members.at[m].family].value;
    ph_arena_release(arena, mark);
    return webs;
}

static bool may_join_web(const struct liveness *live, value_id value)
{
    return value != NONE && live->values[value].first_use &&
           !(live->values[value].flags & LIVE_APART) &&
           !(live->job->func.values[value].flags & PHIAL_RA_RECOMPUTE);
}

const struct affinity *ph_phi_affinities(const struct liveness *live, uint32_t *num_affinities)
{
    const struct job *job = live->job;
    const phial_ra_func *func = &job->func;
    const struct flow *flow = &job->flow;
    struct affinity *affinities = NEW(job->arena, struct affinity, func->num_args);
    uint32_t count = 0;
    for (block_id b = 0; b < func->num_blocks && func->num_args; b++) {
        const phial_ra_block *block = &func->blocks[b];
        for (uint32_t k = flow->first_pred[b]; block->num_params && k < flow->first_pred[b + 1];
             k++) {
            struct pred pred = flow->preds[k];
            const value_id *args = func->args + func->edges[pred.edge].first_arg;
            float weight = edge_frequency(job, pred.block, pred.edge);
            for (uint32_t p = 0; p < block->num_params; p++) {
                value_id param = func->params[block->first_param + p];
                if (may_join_web(live, param) && may_join_web(live, args[p]))
                    affinities[count++] = (struct affinity){param, args[p], weight};
            }
        }
    }
    *num_affinities = func->flags & PHIAL_RA_PRIVATE_SLOTS ? 0 : count;
    return affinities;
}
