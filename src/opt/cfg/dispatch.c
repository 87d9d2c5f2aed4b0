/* Multi-way branches: choosing and building the code that sends a value to its case.
 *
 * Runs of segments that lie close together become clusters, each a jump table or a few bit tests.
 * A balanced tree of comparisons leads to groups of at most three, which are tried in turn.
 * With a profile or hints, a case that takes most of the runs is tried before all that. */
#include "opt/cfg/dispatch.h"

#include "ir/build.h"
#include "ir/weights.h"
#include "opt/analysis/branch.h"

enum {
    LEAST_TABLE_CASES = 4,
    LEAST_MASK_CASES = 3,
    MOST_MASKS = 2,
    ENTRIES_PER_SEGMENT = 5,
    SPARE_ENTRIES = 16,
    MOST_IN_TURN = 3,
    MOST_PADDING = 4 /* entries added below a table to save a subtraction */
};

#define DOMINANT_SHARE 0.6f
#define LEAST_HINTED_RUNS 1e-6f /* for each run of a test */

enum cluster_kind { CLUSTER_RANGE, CLUSTER_MASKS, CLUSTER_TABLE };

/* The segments from `first` to `last`. All that lies between clusters goes to the default. */
struct cluster {
    uint32_t first, last;
    enum cluster_kind kind;
};

struct lowering {
    struct func *f;
    const struct dispatch *dispatch;
    const struct segment *segments;
    uint32_t fallback; /* the default target, which has the widest segment */
    VEC(struct cluster) clusters;
    uint32_t *succ_of;   /* by target: its edge in the table being built, or else NONE */
    double *runs_before; /* by segment, and after the last; NULL without a profile or hints */
};

/* The values that can reach a block. */
struct bounds {
    uint64_t low, high;
};

/* ---- Segments ------------------------------------------------------------------------------- */

/* Cases may be negative, so counting starts just after the widest interval. */
static uint32_t choose_start(const struct segment *intervals, uint32_t count, uint64_t mask)
{
    uint32_t widest = count - 1;
    for (uint32_t i = 0; i < count && intervals[count - 1].high == mask; i++)
        if (intervals[i].high - intervals[i].low > intervals[widest].high - intervals[widest].low)
            widest = i;
    for (uint32_t i = widest + 1; i < count; i++)
        if (intervals[i].target != intervals[widest].target)
            return i;
    return 0;
}

void ph_set_segments(struct dispatch *dispatch, const struct segment *intervals, uint32_t count,
                     struct arena *scratch)
{
    uint64_t mask = type_mask(dispatch->type);
    uint32_t start = choose_start(intervals, count, mask), num_segments = 0;
    uint64_t origin = intervals[start].low;
    struct segment *segments = NEW(scratch, struct segment, count);
    for (uint32_t i = 0; i < count; i++) {
        struct segment interval = intervals[start + i - (start + i < count ? 0 : count)];
        interval.low = (interval.low - origin) & mask;
        interval.high = (interval.high - origin) & mask;
        if (num_segments && segments[num_segments - 1].target == interval.target) {
            segments[num_segments - 1].high = interval.high;
            segments[num_segments - 1].runs += interval.runs;
        } else {
            segments[num_segments++] = interval;
        }
    }
    dispatch->origin = origin;
    dispatch->segments = segments;
    dispatch->num_segments = num_segments;
}

/* ---- Choosing clusters ---------------------------------------------------------------------- */

static uint32_t find_fallback(const struct dispatch *dispatch)
{
    const struct segment *widest = dispatch->segments;
    for (const struct segment *s = widest, *end = s + dispatch->num_segments; s != end; s++)
        if (s->high - s->low > widest->high - widest->low)
            widest = s;
    return widest->target;
}

static bool is_dense(const struct lowering *l, uint32_t first, uint32_t last)
{
    uint64_t room = (uint64_t)(last - first + 1) * ENTRIES_PER_SEGMENT + SPARE_ENTRIES;
    return l->segments[last].high - l->segments[first].low < room;
}

/* Lists the targets of a cluster but for the default, stopping at one more than masks can do. */
static uint32_t list_targets(const struct lowering *l, struct cluster cluster, uint32_t *targets)
{
    uint32_t count = 0;
    for (uint32_t s = cluster.first; s <= cluster.last && count <= MOST_MASKS; s++) {
        bool known = l->segments[s].target == l->fallback;
        for (uint32_t i = 0; i < count; i++)
            known |= targets[i] == l->segments[s].target;
        if (!known)
            targets[count++] = l->segments[s].target;
    }
    return count;
}

/* The longest cluster of a kind that starts at `first`. Counts the cases in it. */
static struct cluster stretch(const struct lowering *l, uint32_t first, enum cluster_kind kind,
                              uint32_t *cases)
{
    struct cluster cluster = {first, first, kind};
    *cases = 1;
    for (uint32_t s = first + 1; s < l->dispatch->num_segments; s++) {
        if (l->segments[s].target == l->fallback)
            continue;
        if (kind == CLUSTER_TABLE ? !is_dense(l, first, s)
                                  : l->segments[s].high - l->segments[first].low >= 64)
            break;
        cluster.last = s;
        ++*cases;
    }
    return cluster;
}

static struct cluster choose_cluster(const struct lowering *l, uint32_t first)
{
    uint32_t in_masks, in_table, targets[MOST_MASKS + 1];
    struct cluster masks = stretch(l, first, CLUSTER_MASKS, &in_masks);
    struct cluster table = stretch(l, first, CLUSTER_TABLE, &in_table);
    uint32_t num_masks = list_targets(l, masks, targets);
    if (num_masks <= MOST_MASKS && in_masks + 1 >= LEAST_MASK_CASES + num_masks &&
        in_masks >= in_table)
        return masks;
    return in_table >= LEAST_TABLE_CASES ? table : (struct cluster){first, first, CLUSTER_RANGE};
}

static void find_clusters(struct lowering *l, struct arena *scratch)
{
    uint32_t count = l->dispatch->num_segments;
    for (uint32_t s = 0; s < count; s++) {
        if (l->segments[s].target != l->fallback) {
            VEC_PUSH(scratch, l->clusters, choose_cluster(l, s));
            s = VEC_LAST(l->clusters).last;
        }
    }
    /* A table of every value that can occur needs no range check. */
    if (l->clusters.count && l->clusters.at[0].kind == CLUSTER_TABLE && is_dense(l, 0, count - 1)) {
        l->clusters.at[0] = (struct cluster){0, count - 1, CLUSTER_TABLE};
        l->clusters.count = 1;
    }
}

/* ---- Building ------------------------------------------------------------------------------- */

/* The runs of the segments that start below `value`. */
static double runs_below(const struct lowering *l, uint64_t value)
{
    uint32_t low = 0, high = l->dispatch->num_segments;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (l->segments[middle].low < value)
            low = middle + 1;
        else
            high = middle;
    }
    return l->runs_before[low];
}

static float runs_within(const struct lowering *l, uint64_t low, uint64_t high)
{
    if (!l->runs_before)
        return 0;
    uint32_t count = l->dispatch->num_segments;
    double up_to = high == UINT64_MAX ? l->runs_before[count] : runs_below(l, high + 1);
    return (float)(up_to - runs_below(l, low));
}

/* Says how often a new branch's test holds. */
static void weigh_test(const struct lowering *l, block_index block, float runs)
{
    struct func *f = l->f;
    if (!l->runs_before || is_unseen_block(f, block))
        return;
    float least = f->profiled ? UNSEEN_RUNS / (float)f->calls
                              : LEAST_HINTED_RUNS * block_at(f, block)->frequency;
    set_weight(terminator_of(f, block), 0, MAX(runs, least));
    set_weight(terminator_of(f, block), 1, MAX(block_at(f, block)->frequency - runs, least));
}

/* Adds the next edge of `from`, to a block with a branch. The root's comes after its old ones. */
static block_index add_block_after(const struct lowering *l, block_index from)
{
    uint32_t succ = block_at(l->f, from)->succs.count;
    const struct inst *jump = terminator_of(l->f, from);
    float share = succ < 2 && is_weighed(jump) ? chance_of(jump, succ) : 1;
    block_index block = ph_block_ending(l->f, OP_JNZ, block_at(l->f, from)->frequency * share);
    ph_edge_add(l->f, from, block);
    return block;
}

static void add_edge_to(const struct lowering *l, block_index from, uint32_t target)
{
    ph_edge_add_like(l->f, from, l->dispatch->targets[target]);
}

/* The subject's distance above `low`, computed at the end of a block. */
static ref distance(const struct lowering *l, block_index block, uint64_t low)
{
    const struct dispatch *d = l->dispatch;
    return build_with_const(folding_before(l->f, block_at(l->f, block)->last), OP_ADD, d->type,
                            d->subject, -(d->origin + low));
}

/* Makes a block's branch test whether the subject lies from `low` to `high`. Returns the subject's
 * distance above `low` if that was computed, and otherwise 0. */
static ref test_range(const struct lowering *l, block_index block, uint64_t low, uint64_t high)
{
    struct func *f = l->f;
    const struct dispatch *d = l->dispatch;
    uint64_t mask = type_mask(d->type), greatest_signed = mask / 2;
    uint64_t first = (d->origin + low) & mask, last = (d->origin + high) & mask;
    struct test test = {.left = d->subject, .bound = last, .condition = COND_ULE};
    ref above = 0;
    if (first == last) {
        test.condition = COND_EQ;
    } else if (first == greatest_signed + 1) {
        test.condition = COND_SLE;
    } else if (last == greatest_signed || last == mask) {
        test.condition = last == mask ? COND_UGT : COND_SGT;
        test.bound = first - 1;
    } else {
        test.left = above = distance(l, block, low);
        test.bound = high - low;
    }
    ref holds = build_compare(folding_before(f, block_at(f, block)->last), test.condition, d->type,
                              test.left, ph_const(f, d->type, test.bound));
    terminator_of(f, block)->args[0] = holds;
    weigh_test(l, block, runs_within(l, low, high));
    return above;
}

/* Fills in the weights that follow a table. A segment's runs count for its first entry. */
static void weigh_table(const struct lowering *l, struct inst *jump, uint64_t low)
{
    uint32_t weights = jump->args[1] + jump->args[2];
    for (uint32_t i = 0; i < jump->args[2]; i++) {
        float runs = runs_within(l, low + i, low + i);
        memcpy(&l->f->pool.at[weights + i], &runs, sizeof runs);
    }
    jump->sub = SWITCH_WEIGHED;
}

static void build_table(const struct lowering *l, block_index block, struct cluster cluster,
                        uint64_t low, ref index)
{
    struct func *f = l->f;
    if (l->dispatch->type == TYPE_W)
        index = build_extend(folding_before(f, block_at(f, block)->last), TYPE_L, ACCESS_UW, index);
    uint32_t size = (uint32_t)(l->segments[cluster.last].high - low) + 1;
    uint32_t table = ph_pool_new(f, l->dispatch->is_hinted ? 2 * size : size);
    const struct segment *segment = &l->segments[cluster.first];
    for (uint32_t i = 0; i < size; i++) {
        segment += low + i > segment->high;
        uint32_t target = low + i < segment->low ? l->fallback : segment->target;
        if (l->succ_of[target] == NONE) {
            l->succ_of[target] = block_at(f, block)->succs.count;
            add_edge_to(l, block, target);
        }
        f->pool.at[table + i] = l->succ_of[target];
    }
    l->succ_of[l->fallback] = NONE;
    for (uint32_t s = cluster.first; s <= cluster.last; s++)
        l->succ_of[l->segments[s].target] = NONE;
    struct inst *jump = terminator_of(f, block);
    jump->op = OP_SWITCH;
    jump->args[0] = index;
    jump->args[1] = table;
    jump->args[2] = size;
    if (l->dispatch->is_hinted)
        weigh_table(l, jump, low);
}

static void build_masks(const struct lowering *l, block_index block, struct cluster cluster,
                        uint64_t low, ref index)
{
    struct func *f = l->f;
    uint32_t targets[MOST_MASKS + 1], count = list_targets(l, cluster, targets);
    enum type type = l->segments[cluster.last].high - low < 32 ? TYPE_W : TYPE_L;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t mask = 0;
        float runs = 0;
        for (const struct segment *s = &l->segments[cluster.first]; s <= &l->segments[cluster.last];
             s++)
            if (s->target == targets[i]) {
                mask |= low_bits((unsigned)(s->high - s->low) + 1) << (s->low - low);
                runs += runs_within(l, s->low, s->high);
            }
        if (i > 0)
            block = add_block_after(l, block);
        struct builder end = folding_before(f, block_at(f, block)->last);
        ref bits = build_binary(end, OP_SHR, type, ph_const(f, type, mask), index);
        ref is_set = build_with_const(end, OP_AND, TYPE_W, bits, 1);
        terminator_of(f, block)->args[0] = is_set;
        weigh_test(l, block, runs);
        add_edge_to(l, block, targets[i]);
    }
    add_edge_to(l, block, l->fallback);
}

/* The values that a cluster's code accepts. `floor` is the least that it may take in. */
static struct bounds bounds_of(const struct lowering *l, const struct cluster *cluster,
                               uint64_t floor)
{
    struct bounds own = {l->segments[cluster->first].low, l->segments[cluster->last].high};
    bool has_room = cluster->kind == CLUSTER_TABLE ? own.low <= MOST_PADDING : own.high < 64;
    if (cluster->kind != CLUSTER_RANGE && has_room && floor == 0 && l->dispatch->origin == 0 &&
        cluster == l->clusters.at)
        own.low = 0;
    return own;
}

/* Adds the next edge of `from`, to the code of a cluster whose range has been checked. `index` is
 * the subject's distance above `low`, or 0 if the check had no need of that. */
static void enter_cluster(const struct lowering *l, block_index from, struct cluster cluster,
                          uint64_t low, ref index)
{
    if (cluster.kind == CLUSTER_RANGE) {
        add_edge_to(l, from, l->segments[cluster.first].target);
        return;
    }
    block_index block = add_block_after(l, from);
    index = index ? index : distance(l, block, low);
    if (cluster.kind == CLUSTER_MASKS)
        build_masks(l, block, cluster, low, index);
    else
        build_table(l, block, cluster, low, index);
}

static bool goes_before(const struct lowering *l, struct cluster one, struct cluster other)
{
    const struct segment *segments = l->segments;
    float lead = runs_within(l, segments[one.first].low, segments[one.last].high) -
                 runs_within(l, segments[other.first].low, segments[other.last].high);
    return lead != 0 ? lead > 0 : segments[one.first].turn < segments[other.first].turn;
}

/* Puts the commonest cluster first, or the one that the old code found first. */
static void order_turns(const struct lowering *l, const struct cluster *clusters, uint32_t count,
                        const struct cluster **turns)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = i;
        for (; at > 0 && goes_before(l, clusters[i], *turns[at - 1]); at--)
            turns[at] = turns[at - 1];
        turns[at] = &clusters[i];
    }
}

static void try_in_turn(const struct lowering *l, block_index from, const struct cluster *clusters,
                        uint32_t count, struct bounds bounds)
{
    const struct cluster *turns[MOST_IN_TURN];
    order_turns(l, clusters, count, turns);
    for (uint32_t i = 0; i < count; i++) {
        struct bounds own = bounds_of(l, turns[i], bounds.low);
        if (own.low == bounds.low && own.high == bounds.high) {
            enter_cluster(l, from, *turns[i], own.low, 0);
            return;
        }
        from = add_block_after(l, from);
        enter_cluster(l, from, *turns[i], own.low, test_range(l, from, own.low, own.high));
        if (own.low == bounds.low)
            bounds.low = own.high + 1;
        else if (own.high == bounds.high)
            bounds.high = own.low - 1;
    }
    add_edge_to(l, from, l->fallback);
}

/* Adds the next edge of `from`, to the code for some clusters. Recurses on halves. */
static void build_tree(const struct lowering *l, block_index from, const struct cluster *clusters,
                       uint32_t count, struct bounds bounds)
{
    if (count <= MOST_IN_TURN) {
        try_in_turn(l, from, clusters, count, bounds);
        return;
    }
    uint32_t half = count / 2, block = add_block_after(l, from);
    uint64_t pivot = l->segments[clusters[half].first].low;
    test_range(l, block, 0, pivot - 1);
    build_tree(l, block, clusters, half, (struct bounds){bounds.low, pivot - 1});
    build_tree(l, block, clusters + half, count - half, (struct bounds){pivot, bounds.high});
}

/* The segment that is worth a test of its own, or NONE. */
static uint32_t find_dominant(const struct lowering *l, block_index root)
{
    float least = DOMINANT_SHARE * block_at(l->f, root)->frequency;
    bool matters = l->dispatch->is_hinted || is_hot_block(l->f, root);
    for (uint32_t c = 0; c < l->clusters.count && matters; c++) {
        struct cluster cluster = l->clusters.at[c];
        if (cluster.kind == CLUSTER_RANGE && l->clusters.count <= MOST_IN_TURN)
            continue;
        for (uint32_t s = cluster.first; s <= cluster.last; s++)
            if (l->segments[s].runs > least)
                return s;
    }
    return NONE;
}

/* Returns the block whose next edge takes the rest of the runs. */
static block_index use_runs(struct lowering *l, block_index root, struct arena *scratch)
{
    uint32_t dominant = find_dominant(l, root), count = l->dispatch->num_segments;
    l->runs_before = NEW(scratch, double, count + 1);
    l->runs_before[0] = 0;
    for (uint32_t s = 0; s < count; s++)
        l->runs_before[s + 1] = l->runs_before[s] + (s == dominant ? 0 : l->segments[s].runs);
    if (dominant == NONE)
        return root;
    const struct segment *segment = &l->segments[dominant];
    block_index block = add_block_after(l, root);
    test_range(l, block, segment->low, segment->high);
    weigh_test(l, block, segment->runs);
    add_edge_to(l, block, segment->target);
    return block;
}

bool ph_build_dispatch(struct func *f, struct arena *scratch, const struct dispatch *dispatch,
                       block_index root, uint32_t num_tests)
{
    struct lowering l = {.f = f, .dispatch = dispatch, .segments = dispatch->segments};
    l.fallback = find_fallback(dispatch);
    find_clusters(&l, scratch);
    if (l.clusters.count >= num_tests)
        return false;

    l.succ_of = NEW_NONE(scratch, uint32_t, dispatch->num_targets);
    uint32_t succ = block_at(f, root)->succs.count;
    struct bounds all = {0, l.segments[dispatch->num_segments - 1].high};
    build_tree(&l, f->profiled || dispatch->is_hinted ? use_runs(&l, root, scratch) : root,
               l.clusters.at, l.clusters.count, all);
    ph_keep_only(f, (struct exit){root, succ});
    return true;
}
