/* Loop rotation: a loop that tests at its top comes to test at its bottom, behind a guard.
 *
 * Ensures: each innermost reducible loop that does not call in every iteration has a preheader: one
 *          block outside it jumps to its header. Other loops gain less from the copy, and are
 *          rotated only in an aggressive compilation.
 * Method:  the header is copied to the way in, which leaves the original at the end of the loop.
 *          That saves a jump in each iteration, and makes the body run whenever the loop is
 *          entered, so that its invariant loads may be hoisted. */
#include "ir/weights.h"
#include "opt/analysis/alias.h"
#include "opt/analysis/induction.h"
#include "opt/cfg/duplicate.h"
#include "opt/passes.h"

enum { MOST_COPIED = 12, MOST_PHIS = 32 };

static bool enters(const struct flow *flow, block_index header, struct exit exit)
{
    return exit.block < flow->num_blocks && flow->rank[exit.block] < flow->rank[header];
}

/* Leads all the edges that enter the loop through a new block. */
static block_index gather_entries(struct func *f, const struct flow *flow, block_index header,
                                  struct arena *scratch)
{
    block_index preheader = ph_block_ending(f, OP_JMP, 0);
    index_vec inputs = {0};
    ph_edge_add(f, preheader, header);
    FOR_PHIS (phi, f, header) {
        ref merged = ph_clone(f, phi);
        ph_inst_insert(f, block_at(f, preheader)->last, merged);
        *phi_input(f, phi, block_at(f, header)->preds.count - 1) = merged;
    }
    for (uint32_t pred = block_at(f, header)->preds.count; pred-- > 0;) {
        struct exit entry = source_of(f, header, pred);
        if (!enters(flow, header, entry))
            continue;
        ph_get_inputs(f, entry, &inputs, scratch);
        ph_edge_redirect(f, entry.block, entry.succ, preheader);
        ph_set_inputs(f, entry, inputs.at);
        block_at(f, preheader)->frequency += runs_on_edge(f, entry.block, entry.succ);
    }
    return preheader;
}

static block_index make_preheader(struct func *f, const struct flow *flow, block_index header,
                                  struct arena *scratch)
{
    const struct pred *preds = flow->preds + flow->first_pred[header];
    if (flow->rank[preds[1].block] < flow->rank[header])
        return gather_entries(f, flow, header, scratch);
    block_index source = preds[0].block;
    if (terminator_of(f, source)->op == OP_JMP)
        return source;
    return ph_edge_split(f, source, exit_of(flow, preds[0]).succ);
}

static bool tests_at_bottom(const struct func *f, const struct flow *flow, loop_index loop)
{
    block_index latch = last_latch(flow, loop);
    return flow->loop_of[latch] == loop && staying_succ(f, flow, loop, latch) != NONE;
}

/* Whether a loop's iterations may be short enough for its test and its invariants to matter. */
static bool is_tight(const struct func *f, const struct flow *flow, loop_index loop)
{
    const struct loop *l = &flow->loops[loop];
    if (!is_innermost_loop(flow, loop))
        return false;
    for (block_index block = last_latch(flow, loop);; block = flow->idom[block]) {
        FOR_INSTS (r, f, block)
            if (inst_at(f, r)->op == OP_CALL)
                return false;
        if (block == l->header)
            return true;
    }
}

/* Whether the header's test is the range check of a switch, as in an interpreter. The cases would
 * jump to the rotated test, and that would jump back to the switch: a jump more, not one fewer. */
static bool guards_switch(const struct func *f, const struct flow *flow, struct exit stay)
{
    return terminator_of(f, flow->succs[flow->first_succ[stay.block] + stay.succ])->op == OP_SWITCH;
}

static void rotate(struct duplicator *d, block_index preheader, struct exit stay)
{
    struct func *f = d->f;
    struct exit entry = {preheader, 0};
    bool always_enters = ph_decide_branch(f, entry, stay.block) == stay.succ;
    if (always_enters)
        discount_edge(f, stay.block, stay.succ, block_at(f, preheader)->frequency);
    ph_keep_loads(f, stay.block);
    block_index guard = ph_duplicate(d, stay.block, always_enters ? &stay : NULL);
    ph_enter_copy(d, entry, guard);
    if (!always_enters)
        ph_edge_split(f, guard, stay.succ);
}

unsigned ph_rotate_loops(struct func *f, const struct pass_context *context)
{
    if (!has_loops(f))
        return 0;
    const struct flow flow = f->flow;
    uint32_t *preheaders = NEW_NONE(context->scratch, uint32_t, flow.num_loops);
    for (loop_index loop = 1; loop < flow.num_loops; loop++)
        if (!flow.loops[loop].irreducible && (context->aggressive || is_tight(f, &flow, loop)))
            preheaders[loop] = make_preheader(f, &flow, flow.loops[loop].header, context->scratch);

    struct duplicator d = {.f = f, .scratch = context->scratch, .never_bypasses = true};
    for (loop_index loop = 1; loop < flow.num_loops && !f->returns_twice; loop++) {
        uint32_t header = flow.loops[loop].header, succ = staying_succ(f, &flow, loop, header);
        if (preheaders[loop] != NONE && succ != NONE && !tests_at_bottom(f, &flow, loop) &&
            !guards_switch(f, &flow, (struct exit){header, succ}) &&
            body_size(f, header, MOST_COPIED) <= MOST_COPIED &&
            count_phis(f, header, MOST_PHIS) <= MOST_PHIS)
            rotate(&d, preheaders[loop], (struct exit){header, succ});
    }
    if (!d.changed)
        return 0;
    ph_join_chains(f, context->scratch);
    ph_finish_duplication(&d);
    return CLEANUP_SWEEP;
}
