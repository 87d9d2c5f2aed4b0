/* Partial unrolling: a short loop that a profile shows to be hot runs several iterations for each
 * jump back.
 *
 * Ensures: every iteration keeps its test, so nothing need be known about their number. Once the
 *          cleanups are done, the steps of counters have become offsets in addresses.
 * Method:  copies of a loop of one block are strung along its back edge. */
#include "ir/weights.h"
#include "opt/analysis/alias.h"
#include "opt/cfg/duplicate.h"
#include "opt/passes.h"

enum { MOST_ITERATIONS = 4, MOST_SIZE = 48 /* of all the iterations together */ };

/* No more than the loop makes on average. */
static uint32_t choose_iterations(const struct func *f, struct exit back_edge)
{
    const struct inst *branch = terminator_of(f, back_edge.block);
    if (!is_hot_block(f, back_edge.block) || !is_weighed(branch))
        return 1;
    uint32_t size = body_size(f, back_edge.block, MOST_SIZE), iterations = MOST_ITERATIONS;
    float leaving = chance_of(branch, !back_edge.succ);
    while (iterations > 1 && (iterations * size > MOST_SIZE || (float)iterations * leaving > 1))
        iterations /= 2;
    return iterations;
}

static void repeat(struct duplicator *d, struct exit back_edge)
{
    struct func *f = d->f;
    uint32_t blocks[MOST_ITERATIONS] = {back_edge.block},
             iterations = choose_iterations(f, back_edge);
    float frequency = block_at(f, back_edge.block)->frequency / (float)iterations;
    ph_keep_loads(f, back_edge.block);
    for (uint32_t i = 1; i < iterations; i++)
        blocks[i] = ph_duplicate(d, back_edge.block, NULL);
    for (uint32_t i = 1; i < iterations; i++)
        ph_enter_copy(d, (struct exit){blocks[i - 1], back_edge.succ}, blocks[i]);
    for (uint32_t i = 0; i < iterations; i++)
        block_at(f, blocks[i])->frequency = frequency;
}

unsigned ph_repeat_hot_loops(struct func *f, const struct pass_context *context)
{
    if (!f->profiled || f->returns_twice)
        return 0;
    bool had_phis = ph_join_chains(f, context->scratch);
    struct duplicator d = {.f = f, .scratch = context->scratch, .never_bypasses = true};
    for (uint32_t block = 0, count = f->blocks.count; block < count; block++)
        for (uint32_t succ = 0; block_at(f, block)->succs.count == 2 && succ < 2; succ++)
            if (successor(f, block, succ) == block && successor(f, block, !succ) != block)
                repeat(&d, (struct exit){block, succ});
    if (!d.changed)
        return had_phis ? CLEANUP_SWEEP : 0;
    /* The phis of an iteration read those of the one before, so they must stay until after the
     * repair. */
    ph_finish_duplication(&d);
    ph_join_chains(f, context->scratch);
    return CLEANUP_SIMPLIFY | CLEANUP_SWEEP;
}
