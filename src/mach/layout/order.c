/* Ordering the fragments, so that the most frequent arcs need no jump.
 *
 * Method: chains are joined along arcs, heaviest first (Pettis and Hansen, 1990), and then stand in
 *         the order of the blocks, with the cold ones last. Estimated frequencies are often wrong
 *         by a little, and code in its natural order has shorter jumps, so close calls go its
 *         way. */
#include "mach/layout/order.h"

#include "base/sort.h"
#include "ir/weights.h"

#define NATURAL_BONUS 1.2f /* for an arc to the block that comes next anyway */
#define COUNTED_BONUS 1.1f /* the same, with a profile */
#define JUMP_BONUS 1.25f   /* for an arc that would otherwise need a jump of its own */
#define BACK_PENALTY 0.8f  /* for a branch that closes a loop, whose ways in and out then jump */
#define COLD 0.02f         /* runs per call */
#define HOT_LOOP 4.0f

/* A jump this frequent, in runs per call, may get a copy of a branch of this size. */
#define COPIES_BRANCH 0.1f
enum { MAX_BRANCH_SIZE = 4 };

/* The instructions of a loop that is likely to take more than 16 bytes, and at most 32. */
enum { SHORT_LOOP_MIN = 4, SHORT_LOOP_MAX = 7 };

struct chains {
    struct layout *layout;
    fragment_id *other_end; /* for the first and last fragment of each chain */
    bool *follows;          /* the fragment is not the first of its chain */
};

static bool is_present(const struct layout *layout, fragment_id n)
{
    return (n == 0) | (layout->fragments.at[n].num_preds != 0);
}

enum warmth { WARM, RARE, UNSEEN };

/* Counts are good enough to say what is rare for its loop, and not only for the function. */
static enum warmth warmth_of(const struct layout *layout, fragment_id n)
{
    const struct mach *m = layout->m;
    const struct fragment *fragment = &layout->fragments.at[n];
    if (m->options.level == 0)
        return WARM;
    if (!m->f->profiled)
        return fragment->frequency < COLD * layout->fragments.at[0].frequency ? RARE : WARM;
    if (fragment->frequency * (float)m->f->calls < 0.5f)
        return UNSEEN;
    block_index header = m->flow->loops[m->flow->loop_of[m->flow->order[fragment->block]]].header;
    bool is_in_loop = fragment->ending != END_RETURN && !fragment->has_epilogue;
    float usual = block_at(m->f, is_in_loop ? header : 0)->frequency;
    return fragment->frequency < COLD * usual ? RARE : WARM;
}

static void join(struct chains *chains, fragment_id from, fragment_id to)
{
    struct fragment *fragments = chains->layout->fragments.at;
    fragment_id first = chains->other_end[from], last = chains->other_end[to];
    if ((fragments[from].next != NONE) | chains->follows[to] | (first == to))
        return;
    fragments[from].next = to;
    chains->follows[to] = true;
    chains->other_end[first] = last;
    chains->other_end[last] = first;
}

/* Whether only fragments that were left out stand between a block and `to`. */
static bool comes_next(const struct layout *layout, fragment_id from, fragment_id to)
{
    enum { MAX_GAP = 4 };
    if (UNLIKELY(layout->fragments.at[to].has_prologue))
        to = arcs_of(layout, &layout->fragments.at[to])->target;
    if ((to - from - 1 >= MAX_GAP) | (to >= layout->m->func.num_blocks))
        return false;
    while (++from < to)
        if (is_present(layout, from))
            return false;
    return true;
}

static void join_heaviest_first(struct chains *chains)
{
    const struct layout *layout = chains->layout;
    struct arena *arena = layout->m->arena;
    const struct fragment *fragments = layout->fragments.at;
    uint64_t *candidates = NEW(arena, uint64_t, 2 * (uint64_t)layout->fragments.count);
    uint32_t count = 0;
    for (fragment_id n = 0; n < layout->fragments.count; n++) {
        if (!is_present(layout, n))
            continue;
        const struct arc *arcs = arcs_of(layout, &fragments[n]);
        for (uint32_t i = 0, end = count_falling_arcs(&fragments[n]); i < end; i++) {
            /* A latch gains by standing before its header only if several arms jump to it. */
            bool is_back = closes_loop(&fragments[n], arcs[i].target);
            if (is_back & (fragments[n].num_preds < 2))
                continue;
            if (layout->m->f->profiled && warmth_of(layout, n) > warmth_of(layout, arcs[i].target))
                continue; /* it would take the warmer code out of line with it */
            float weight = arcs[i].frequency * (fragments[n].ending == END_JUMP ? JUMP_BONUS : 1);
            weight *= is_back ? BACK_PENALTY : 1;
            bool is_entrance = fragments[n].has_prologue & (n != 0);
            if (is_entrance || comes_next(layout, fragments[n].block, arcs[i].target))
                weight *= layout->m->f->profiled ? COUNTED_BONUS : NATURAL_BONUS;
            candidates[count++] = pair_key(~weight_key(weight), 2 * n + i);
        }
    }
    ph_sort_words(arena, candidates, count);
    for (uint32_t i = 0; i < count; i++) {
        fragment_id n = (uint32_t)candidates[i] / 2;
        join(chains, n, arcs_of(layout, &fragments[n])[candidates[i] % 2].target);
    }
}

static uint8_t alignment_of(const struct mach *m, const struct loop *loop)
{
    const phial_ra_block *first = &m->func.blocks[loop->first];
    const phial_ra_block *last = &m->func.blocks[loop->end - 1];
    uint32_t size = last->first_inst + last->num_insts - first->first_inst;
    bool is_short = size >= SHORT_LOOP_MIN && size <= SHORT_LOOP_MAX;
    return is_short ? m->isa->short_loop_align : m->isa->loop_align;
}

/* Aligns the first fragment of each hot loop that holds no other. */
static void align_loops(struct layout *layout)
{
    const struct mach *m = layout->m;
    bool *seen = NEW_ZEROED(m->arena, bool, m->flow->num_loops);
    float hot = HOT_LOOP * layout->fragments.at[0].frequency;
    for (fragment_id n = 0; n != NONE; n = layout->fragments.at[n].next) {
        struct fragment *fragment = &layout->fragments.at[n];
        uint32_t loop = m->flow->loop_of[m->flow->order[fragment->block]];
        if (n >= m->func.num_blocks || seen[loop])
            continue;
        seen[loop] = true;
        bool is_innermost = loop && m->flow->loops[loop].last_inner == loop;
        bool seldom_calls = 2 * m->loop_calls[loop] < fragment->frequency;
        if (is_innermost && seldom_calls && fragment->frequency >= hot)
            fragment->align = alignment_of(m, &m->flow->loops[loop]);
    }
}

/* Decides whether the last fragment of a chain gets a copy of the one that it jumps to. Whichever
 * way the copied branch goes, one jump is taken at most, where there could have been two. */
static void consider_copying(const struct layout *layout, struct fragment *from)
{
    struct fragment *fragments = layout->fragments.at;
    if (from->ending != END_JUMP || from->frequency < COPIES_BRANCH * fragments[0].frequency)
        return;
    fragment_id target = arcs_of(layout, from)->target;
    const struct fragment *to = &fragments[target];
    if (target == from->next || to->has_prologue || count_steps(to) > MAX_BRANCH_SIZE ||
        (to->ending != END_BRANCH && to->ending != END_TAIL_CALL))
        return;
    from->copies_target = true;
    for (uint32_t i = 0; i < to->num_arcs; i++)
        fragments[arcs_of(layout, to)[i].target].num_preds++;
}

void ph_order_fragments(struct layout *layout)
{
    const struct mach *m = layout->m;
    struct fragment *fragments = layout->fragments.at;
    uint32_t num_fragments = layout->fragments.count, num_chains = 0;
    struct chains chains = {layout, NEW(m->arena, fragment_id, num_fragments),
                            NEW_ZEROED(m->arena, bool, num_fragments)};
    for (fragment_id n = 0; n < num_fragments; n++) {
        fragments[n].next = NONE;
        chains.other_end[n] = n;
    }
    if (m->options.level > 0)
        join_heaviest_first(&chains);

    uint64_t *firsts = NEW(m->arena, uint64_t, num_fragments);
    for (fragment_id n = 0; n < num_fragments; n++) {
        firsts[num_chains] = n;
        num_chains += is_present(layout, n) & !chains.follows[n];
    }
    for (uint32_t i = 0; i < num_chains; i++) {
        fragment_id n = (uint32_t)firsts[i];
        firsts[i] = pair_key((uint32_t)warmth_of(layout, n) << 30 | fragments[n].block, n);
    }
    ph_sort_words(m->arena, firsts, num_chains);
    for (uint32_t i = 1; i < num_chains; i++)
        fragments[chains.other_end[(uint32_t)firsts[i - 1]]].next = (uint32_t)firsts[i];
    for (uint32_t i = 0; m->options.level > 0 && i < num_chains; i++)
        consider_copying(layout, &fragments[chains.other_end[(uint32_t)firsts[i]]]);
    if (m->options.level > 0 && m->flow->num_loops > 1 && m->isa->loop_align)
        align_loops(layout);
}
