/* Switch recovery: trees and chains that compare one value with numbers are built anew.
 *
 * Ensures: dense cases go through an OP_SWITCH, with no range check if the value's possible bits
 *          make it needless. Small sets are bit tests, and ranges are single comparisons.
 * Method:  walk the tree, narrowing the range of the value. A test that cuts a hole in the range
 *          is followed to the hole first, so a value belongs to the first leaf whose range holds
 *          it. Painting the leaves in that order gives the segments that dispatch.c works from. */
#include "base/sort.h"
#include "ir/fold/fold.h"
#include "ir/weights.h"
#include "opt/analysis/branch.h"
#include "opt/cfg/dispatch.h"
#include "opt/passes.h"

/* A block that branches on whether `subject` is in `range`. */
struct range_test {
    ref subject;
    enum type type;
    struct range range;
};

/* An edge, and values that take it unless an earlier leaf has them. */
struct leaf {
    struct exit exit;
    struct range range;
};

struct tree {
    struct func *f;
    struct arena *scratch;
    block_index root;
    ref subject;
    enum type type;
    uint64_t mask, greatest; /* of the type, and of the subject */
    VEC(struct leaf) leaves, pending;
    index_vec members; /* the tests other than the root */
    VEC(struct exit) targets;
    struct map target_by_hash;
};

/* ---- Finding trees -------------------------------------------------------------------------- */

static inline bool read_range_test(const struct func *f, block_index block,
                                   struct range_test *check)
{
    /* A hinted test stays: without counts, its weights cannot be shared out among new ones. */
    const struct inst *jump = terminator_of(f, block);
    if (jump->op != OP_JNZ || (is_weighed(jump) && !f->profiled))
        return false;
    struct test test = test_on(f, (struct exit){block, 0});
    if (!ph_passing_range(test, &check->range))
        return false;
    int64_t offset;
    check->type = test.type;
    check->subject = strip_offset(f, test.left, test.type, &offset);
    check->range.low = (check->range.low - (uint64_t)offset) & type_mask(test.type);
    return true;
}

/* A quick test that most blocks fail. */
static inline bool may_be_member(const struct func *f, block_index block)
{
    const struct block *b = block_at(f, block);
    unsigned op = inst_at(f, b->first)->op;
    return b->preds.count == 1 && b->succs.count == 2 &&
           (op == OP_CMP || op == OP_JNZ || op == OP_ADD);
}

/* Whether a block is a test that computes nothing but its test, and has one way in. */
static bool read_member(const struct func *f, block_index block, struct range_test *check)
{
    if (!may_be_member(f, block) || body_size(f, block, 2) > 2 ||
        !read_range_test(f, block, check) || inst_at(f, check->subject)->block == block)
        return false;
    ref end = block_at(f, block)->last, condition = inst_at(f, end)->args[0];
    FOR_INSTS (r, f, block)
        if (r != end && r != condition && r != test_of(f, condition).left)
            return false;
    return true;
}

/* What is left of a test whose two edges had one destination, until the next sweep. */
static bool is_passage(const struct func *f, block_index block, ref subject)
{
    const struct block *b = block_at(f, block);
    const struct inst *first = inst_at(f, b->first);
    return b->preds.count == 1 && b->succs.count == 1 && first->op == OP_CMP &&
           first->next == b->last && first->args[0] == subject && !test_of(f, b->first).right;
}

static bool continues(const struct func *f, block_index block, ref subject, enum type type,
                      struct range_test *check)
{
    return read_member(f, block, check) && check->subject == subject && check->type == type;
}

static bool is_root(const struct func *f, block_index block, struct range_test *check)
{
    struct range_test other;
    if (!read_range_test(f, block, check) ||
        (!continues(f, successor(f, block, 0), check->subject, check->type, &other) &&
         !continues(f, successor(f, block, 1), check->subject, check->type, &other)))
        return false;
    return !read_member(f, block, &other) ||
           !read_range_test(f, source_of(f, block, 0).block, &other) ||
           other.subject != check->subject || other.type != check->type;
}

enum overlap { OVERLAP_NONE, OVERLAP_ONE_RANGE, OVERLAP_BOTH_ENDS };

/* Narrows `*range` to its part in `other`, if that is one range. */
static enum overlap narrow(struct range *range, struct range other, uint64_t mask)
{
    if (range->span == mask) {
        *range = other;
        return OVERLAP_ONE_RANGE;
    }
    uint64_t ahead = (other.low - range->low) & mask, behind = (range->low - other.low) & mask;
    bool holds_start = behind <= other.span, starts_inside = ahead != 0 && ahead <= range->span;
    if (holds_start && starts_inside)
        return OVERLAP_BOTH_ENDS;
    if (holds_start)
        range->span = MIN(range->span, other.span - behind);
    else if (starts_inside)
        *range = (struct range){other.low, MIN(other.span, range->span - ahead)};
    return holds_start || starts_inside ? OVERLAP_ONE_RANGE : OVERLAP_NONE;
}

static void push_sides(struct tree *t, block_index block, struct range tested, struct range range)
{
    struct leaf sides[2] = {{{block, 0}, range}, {{block, 1}, range}};
    enum overlap overlaps[2] = {
        narrow(&sides[0].range, tested, t->mask),
        narrow(&sides[1].range, range_complement(tested, t->mask), t->mask),
    };
    /* The wider side is followed last. One that has a hole is the wider. */
    unsigned wider = sides[1].range.span > sides[0].range.span;
    if (overlaps[wider] != OVERLAP_NONE)
        VEC_PUSH(t->scratch, t->pending, sides[wider]);
    if (overlaps[!wider] != OVERLAP_NONE)
        VEC_PUSH(t->scratch, t->pending, sides[!wider]);
}

static void find_leaves(struct tree *t, struct range tested)
{
    push_sides(t, t->root, tested, (struct range){0, t->greatest});
    while (t->pending.count) {
        struct leaf leaf = VEC_POP(t->pending);
        block_index block = target_of(t->f, leaf.exit).block;
        struct range_test check;
        if (continues(t->f, block, t->subject, t->type, &check)) {
            VEC_PUSH(t->scratch, t->members, block);
            push_sides(t, block, check.range, leaf.range);
            continue;
        }
        if (is_passage(t->f, block, t->subject)) {
            VEC_PUSH(t->scratch, t->members, block);
            leaf.exit = (struct exit){block, 0};
        }
        uint64_t to_end = t->mask - leaf.range.low;
        if (leaf.range.span > to_end) {
            VEC_PUSH(t->scratch, t->leaves,
                     (struct leaf){leaf.exit, {0, leaf.range.span - to_end - 1}});
            leaf.range.span = to_end;
        }
        VEC_PUSH(t->scratch, t->leaves, leaf);
    }
}

/* ---- From leaves to segments ---------------------------------------------------------------- */

/* Edges with one destination get one number. */
static uint32_t number_target(struct tree *t, struct exit exit)
{
    struct edge target = target_of(t->f, exit);
    uint32_t hash = 0;
    FOR_PHIS (phi, t->f, target.block)
        hash = hash_word(pair_key(hash, *phi_input(t->f, phi, target.index)));
    uint32_t *number = map_slot(t->scratch, &t->target_by_hash, pair_key(hash, target.block));
    if (*number == NONE || !ph_same_destination(t->f, t->targets.at[*number], exit)) {
        *number = t->targets.count;
        VEC_PUSH(t->scratch, t->targets, exit);
    }
    return *number;
}

/* The values at which a leaf starts or has just ended, in order and each once. */
static uint64_t *find_cuts(const struct tree *t, uint32_t *count)
{
    uint64_t *cuts = NEW(t->scratch, uint64_t, 2 * (uint64_t)t->leaves.count);
    uint32_t total = 0;
    for (uint32_t i = 0; i < t->leaves.count; i++) {
        struct range range = t->leaves.at[i].range;
        cuts[total++] = range.low;
        if (range.low + range.span < t->greatest)
            cuts[total++] = range.low + range.span + 1;
    }
    ph_sort_words(t->scratch, cuts, total);
    *count = 0;
    for (uint32_t i = 0; i < total; i++)
        if (i == 0 || cuts[i] != cuts[i - 1])
            cuts[(*count)++] = cuts[i];
    return cuts;
}

static uint32_t find_cut(const uint64_t *cuts, uint32_t count, uint64_t value)
{
    uint32_t low = 0;
    for (; count > 1; count -= count / 2)
        if (cuts[low + count / 2] <= value)
            low += count / 2;
    return low;
}

static uint32_t next_unpainted(uint32_t *next, uint32_t i)
{
    while (next[i] != i)
        i = next[i] = next[next[i]];
    return i;
}

/* Cuts the subject's values into intervals, and gives each to the first leaf that holds it. */
static struct segment *paint_intervals(struct tree *t, uint32_t *count)
{
    const uint64_t *cuts = find_cuts(t, count);
    struct segment *intervals = NEW(t->scratch, struct segment, *count);
    uint32_t *next = NEW(t->scratch, uint32_t, *count + 1);
    for (uint32_t i = 0; i <= *count; i++)
        next[i] = i;
    for (uint32_t turn = 0; turn < t->leaves.count; turn++) {
        struct leaf leaf = t->leaves.at[turn];
        uint32_t target = number_target(t, leaf.exit);
        bool is_rest = turn && !memcmp(&leaf.exit, &t->leaves.at[turn - 1].exit, sizeof leaf.exit);
        float runs = is_rest ? 0 : runs_on_edge(t->f, leaf.exit.block, leaf.exit.succ);
        for (uint32_t i = next_unpainted(next, find_cut(cuts, *count, leaf.range.low));
             i < *count && cuts[i] - leaf.range.low <= leaf.range.span;
             i = next_unpainted(next, i)) {
            uint64_t high = i + 1 < *count ? cuts[i + 1] - 1 : t->greatest;
            intervals[i] = (struct segment){cuts[i], high, target, turn, runs};
            runs = 0;
            next[i] = i + 1;
        }
    }
    return intervals;
}

static struct dispatch describe_tree(struct tree *t)
{
    uint32_t count;
    const struct segment *intervals = paint_intervals(t, &count);
    struct dispatch dispatch = {.subject = t->subject,
                                .type = t->type,
                                .targets = t->targets.at,
                                .num_targets = t->targets.count};
    ph_set_segments(&dispatch, intervals, count, t->scratch);
    return dispatch;
}

static bool rebuild_tree(struct func *f, struct arena *scratch, block_index root,
                         struct range_test check)
{
    struct tree t = {.f = f, .scratch = scratch, .root = root, .subject = check.subject};
    t.type = check.type;
    t.mask = type_mask(check.type);
    t.greatest = ph_possible_bits(f, check.subject, check.type) & t.mask;
    find_leaves(&t, check.range);
    struct dispatch dispatch = describe_tree(&t);
    if (!ph_build_dispatch(f, scratch, &dispatch, root, t.members.count + 1))
        return false;

    /* The old comparisons may have other users. */
    for (uint32_t i = 0; i < t.members.count; i++)
        ph_move_body(f, t.members.at[i], root);
    return true;
}

unsigned ph_recover_switches(struct func *f, const struct pass_context *context)
{
    /* Trees do not overlap, so rebuilding one leaves the others as they were. */
    index_vec roots = {0};
    struct range_test check;
    for (block_index block = 0; block < f->blocks.count; block++) {
        const struct block *b = block_at(f, block);
        if (b->succs.count == 2 &&
            (may_be_member(f, b->succs.at[0].block) || may_be_member(f, b->succs.at[1].block)) &&
            is_root(f, block, &check))
            VEC_PUSH(context->scratch, roots, block);
    }
    bool changed = false;
    for (uint32_t i = 0; i < roots.count; i++) {
        struct arena_mark mark = arena_mark(context->scratch);
        read_range_test(f, roots.at[i], &check);
        changed |= rebuild_tree(f, context->scratch, roots.at[i], check);
        ph_arena_release(context->scratch, mark);
    }
    if (changed)
        ph_remove_unreachable(f);
    return changed ? CLEANUP_SWEEP | CLEANUP_TIDY : 0;
}
