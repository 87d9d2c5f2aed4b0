/* Jump threading: an edge that decides the branch after it goes straight to the outcome.
 *
 * Ensures: no loop gains an entrance, and the function grows by a bounded share.
 * Method:  for each edge into a small join, judge the join's test by the inputs of its phis and by
 *          the branches just taken, and then the bare tests that follow. The edge skips the join if
 *          nothing in it is needed, and otherwise goes to a copy. A branch on a phi of comparisons,
 *          which is what && and || leave, is copied to where the comparisons are made. */
#include "ir/weights.h"
#include "opt/analysis/branch.h"
#include "opt/cfg/duplicate.h"
#include "opt/cfg/repairs.h"
#include "opt/passes.h"

enum {
    MOST_COPIED = 6, /* instructions in a join */
    MOST_TESTS_SKIPPED = 12,
    MOST_COPIES = 4 /* of one join */
};

enum block_state { STATE_SEEN = 1, STATE_OPEN = 2, STATE_HEADS_LOOP = 4 };

struct threader {
    struct duplicator duplicator;
    struct func *f;
    uint32_t num_blocks; /* at the start */
    uint8_t *states;
    int64_t fuel; /* what may still be spent on phi inputs and copied instructions */
    struct repairs repairs;

    /* The copies of the current join, and where each goes. */
    uint32_t num_copies;
    block_index copies[MOST_COPIES];
    struct exit onward[MOST_COPIES];
};

static bool heads_loop(const struct threader *t, block_index block)
{
    return block < t->num_blocks && (t->states[block] & STATE_HEADS_LOOP);
}

/* Pays for one more edge into `target`, or returns false. */
static bool afford_edge(struct threader *t, uint32_t target)
{
    if (t->fuel > 0)
        t->fuel -= count_phis(t->f, target, UINT32_MAX - 1) + 1;
    return t->fuel > 0 && ph_afford_repair(&t->repairs, &t->duplicator);
}

/* Follows `onward` through the tests that `entry` decides as well. */
static struct exit skip_tests(struct threader *t, struct exit entry, struct exit onward)
{
    struct func *f = t->f;
    for (unsigned i = 0; i < MOST_TESTS_SKIPPED; i++) {
        block_index next = target_of(f, onward).block;
        if (has_phis(f, next) || heads_loop(t, next) || body_size(f, next, 1) > 1)
            break;
        uint32_t succ = ph_decide_branch(f, entry, next);
        if (succ == NONE || !ph_can_bypass(&t->duplicator, next))
            break;
        onward = (struct exit){next, succ};
        forget_block(t->f, next);
    }
    return onward;
}

/* The copy of `join` that goes on to `onward`, or NONE if there are too many. */
static block_index copy_for(struct threader *t, block_index join, struct exit onward)
{
    for (uint32_t i = 0; i < t->num_copies; i++)
        if (t->onward[i].block == onward.block && t->onward[i].succ == onward.succ)
            return t->copies[i];
    if (t->num_copies == MOST_COPIES)
        return NONE;
    t->fuel -= MOST_COPIED;
    t->onward[t->num_copies] = onward;
    return t->copies[t->num_copies++] = ph_duplicate(&t->duplicator, join, &onward);
}

/* Takes the runs of `entry` off the branches from `first` to `last`, which it is about to skip. */
static void discount_path(struct func *f, struct exit entry, struct exit first, struct exit last)
{
    float runs = runs_on_edge(f, entry.block, entry.succ);
    discount_edge(f, first.block, first.succ, runs);
    for (struct exit at = first; at.block != last.block;) {
        at.block = target_of(f, at).block;
        at.succ = ph_decide_branch(f, entry, at.block);
        discount_edge(f, at.block, at.succ, runs);
        block_at(f, at.block)->frequency -= MIN(runs, block_at(f, at.block)->frequency);
    }
}

static bool thread_decided(struct threader *t, struct exit entry, struct exit onward)
{
    struct exit first = onward;
    block_index join = onward.block;
    onward = skip_tests(t, entry, onward);
    if (!afford_edge(t, target_of(t->f, onward).block))
        return false;
    block_index copy = join;
    if (!ph_can_bypass(&t->duplicator, join) && (copy = copy_for(t, join, onward)) == NONE)
        return false;
    if (t->f->profiled)
        discount_path(t->f, entry, first, onward);
    if (copy == join)
        ph_bypass(&t->duplicator, entry, onward);
    else
        ph_enter_copy(&t->duplicator, entry, copy);
    return true;
}

/* Dissolves a block of nothing but phis, so that the join after it sees their inputs. */
static bool dissolve(struct threader *t, block_index block, block_index join)
{
    struct func *f = t->f;
    if (heads_loop(t, block) || body_size(f, block, 0) || !ph_can_bypass(&t->duplicator, block))
        return false;
    while (block_at(f, block)->preds.count) {
        if (!afford_edge(t, join))
            return false;
        ph_bypass(&t->duplicator, source_of(f, block, 0), (struct exit){block, 0});
    }
    ph_edge_remove(f, block, 0);
    return true;
}

/* Deals with an edge that jumps to a test of a phi, but does not decide it. */
static bool thread_undecided(struct threader *t, struct exit entry, block_index join)
{
    struct func *f = t->f;
    if (terminator_of(f, join)->op != OP_JNZ || terminator_of(f, entry.block)->op != OP_JMP)
        return false;
    ref condition = terminator_of(f, join)->args[0], phi = test_of(f, condition).left;
    if (inst_at(f, phi)->op != OP_PHI || inst_at(f, phi)->block != join)
        return false;
    const struct inst *input = inst_at(f, *phi_input(f, phi, target_of(f, entry).index));
    if (input->op == OP_PHI && input->block == entry.block)
        return dissolve(t, entry.block, join);
    if (input->op != OP_CMP || phi != condition || body_size(f, join, 0) ||
        !afford_edge(t, successor(f, join, 0)) || !afford_edge(t, successor(f, join, 1)))
        return false;
    ph_enter_copy(&t->duplicator, entry, ph_duplicate(&t->duplicator, join, NULL));
    return true;
}

static void thread_entries(struct threader *t, block_index join, bool only_decided)
{
    struct func *f = t->f;
    /* An edge that leaves is replaced by the last. */
    for (uint32_t pred = 0; pred < block_at(f, join)->preds.count && t->fuel > 0;) {
        struct exit entry = source_of(f, join, pred);
        uint32_t succ = ph_decide_branch(f, entry, join);
        bool moved = succ == NONE ? !only_decided && thread_undecided(t, entry, join)
                                  : thread_decided(t, entry, (struct exit){join, succ});
        pred += !moved;
    }
}

static void thread_join(struct threader *t, block_index join)
{
    struct func *f = t->f;
    if (block_at(f, join)->succs.count == 1) {
        dissolve(t, join, successor(f, join, 0));
        return;
    }
    t->num_copies = 0;
    /* A copy of the branch should get the weights that the decided edges leave. */
    if (f->profiled)
        thread_entries(t, join, true);
    thread_entries(t, join, false);
    /* If nothing is left to come through, the blocks after it need no longer allow for that. */
    while (block_at(f, join)->preds.count == 0 && block_at(f, join)->succs.count)
        ph_edge_remove(f, join, 0);
}

static inline bool is_small_join(const struct func *f, block_index block)
{
    const struct block *b = block_at(f, block);
    if (b->preds.count < 2 || b->succs.count == 0)
        return false;
    if (b->succs.count > 1)
        return body_size(f, block, MOST_COPIED) <= MOST_COPIED;
    /* A join that only passes its phis on is not needed. */
    if (!has_phis(f, block) || body_size(f, block, 0))
        return false;
    uint32_t phis = count_phis(f, block, UINT32_MAX - 1);
    return count_phis(f, successor(f, block, 0), phis) == phis;
}

/* Finds the loop headers, and lists the small joins in postorder. This is a small part of what
 * ph_func_flow() would do, and the flow is about to change. */
static index_vec survey(struct threader *t, struct arena *scratch)
{
    const struct block *blocks = t->f->blocks.at;
    uint8_t *states = t->states = NEW_ZEROED(scratch, uint8_t, t->num_blocks);
    struct exit *path = NEW(scratch, struct exit, t->num_blocks), *top = path, at = {0, 0};
    uint32_t *rank = t->repairs.rank = NEW_ZEROED(scratch, uint32_t, t->num_blocks);
    uint32_t next_rank = t->repairs.num_blocks = t->num_blocks;
    index_vec joins = {0};
    for (;;) {
        if (at.succ < blocks[at.block].succs.count) {
            block_index next = blocks[at.block].succs.at[at.succ++].block;
            if (states[next] & STATE_OPEN) {
                states[next] |= STATE_HEADS_LOOP;
            } else if (!states[next]) {
                states[next] = STATE_SEEN | STATE_OPEN;
                *top++ = at;
                at = (struct exit){next, 0};
            }
            continue;
        }
        rank[at.block] = --next_rank;
        if (top == path)
            return joins;
        states[at.block] &= ~STATE_OPEN;
        if (states[at.block] == STATE_SEEN && is_small_join(t->f, at.block))
            VEC_PUSH(scratch, joins, at.block);
        at = *--top;
    }
}

unsigned ph_thread_jumps(struct func *f, const struct pass_context *context)
{
    if (f->blocks.count < 4 || f->returns_twice)
        return 0;
    struct threader t = {.duplicator = {.f = f, .scratch = context->scratch}, .f = f};
    t.num_blocks = f->blocks.count;
    t.fuel = (int64_t)f->insts.count + f->pool.count + 64;
    for (index_vec joins = survey(&t, context->scratch); joins.count;) {
        block_index join = VEC_POP(joins);
        thread_join(&t, join);
        if (t.duplicator.variables.count)
            ph_pass_join(&t.repairs, &t.duplicator, join);
    }
    if (!t.duplicator.changed)
        return 0;
    ph_remove_unreachable(f);
    unsigned cleanups = ph_tidy(f, context);
    ph_finish_duplication(&t.duplicator);
    return cleanups | CLEANUP_SIMPLIFY | CLEANUP_SWEEP;
}
