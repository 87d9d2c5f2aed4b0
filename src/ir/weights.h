/* What a profile, or else the front end, says about a function's branches.
 *
 * An OP_JNZ that was counted or hinted holds a weight for each of its edges, of which only the
 * ratio counts. An OP_SWITCH that was hinted holds one for each entry of its table.
 * The weights go wherever the instruction is copied, so they outlast the blocks around it. */
#ifndef PHIAL_IR_WEIGHTS_H
#define PHIAL_IR_WEIGHTS_H

#include <float.h>

#include "ir/func.h"

/* The share of a run that is granted to what never ran, so that its own loops still tell. */
#define UNSEEN_RUNS 0.001f

/* Of a call that has a landing block, if there is no profile. */
#define CHANCE_OF_THROW 0.0001f

static inline bool is_weighed(const struct inst *jump)
{
    return jump->op == OP_JNZ && (jump->args[1] | jump->args[2]);
}

static inline float weight_of(const struct inst *branch, uint32_t succ)
{
    float weight;
    memcpy(&weight, &branch->args[1 + succ], sizeof weight);
    return weight;
}

/* A negative weight, as a subtraction may leave, is 0. With both 0, the branch is not weighed. */
static inline void set_weight(struct inst *branch, uint32_t succ, float weight)
{
    weight = weight > 0 ? weight : 0;
    memcpy(&branch->args[1 + succ], &weight, sizeof weight);
}

/* The branch is weighed. */
static inline float chance_of(const struct inst *branch, uint32_t succ)
{
    return weight_of(branch, succ) / (weight_of(branch, 0) + weight_of(branch, 1));
}

/* What a front end's weight is worth. One of 0 leaves an edge rare, and not impossible. */
static inline float hinted_weight(uint32_t weight)
{
    return weight ? (float)weight : UNSEEN_RUNS;
}

/* The switch is SWITCH_WEIGHED. */
static inline float weight_of_entry(const struct func *f, const struct inst *jump, uint32_t entry)
{
    float weight;
    memcpy(&weight, &f->pool.at[jump->args[1] + jump->args[2] + entry], sizeof weight);
    return weight;
}

/* Whether the only way into a block is an edge whose weight gives it less than this `chance`. */
static inline bool is_unlikely_block(const struct func *f, block_index block, float chance)
{
    const struct block *b = block_at(f, block);
    if (b->preds.count != 1)
        return false;
    const struct inst *jump = inst_at(f, block_at(f, b->preds.at[0].block)->last);
    return is_weighed(jump) && chance_of(jump, b->preds.at[0].index) < chance;
}

/* How often an edge is taken in each call, going by weights where there are any. */
static inline float runs_on_edge(const struct func *f, block_index from, uint32_t succ)
{
    const struct block *block = block_at(f, from);
    const struct inst *jump = inst_at(f, block->last);
    if (is_weighed(jump))
        return block->frequency * chance_of(jump, succ);
    const struct block *target = block_at(f, block->succs.at[succ].block);
    if (UNLIKELY(jump->op == OP_UNWIND)) {
        const struct block *landing = block_at(f, VEC_LAST(block->succs).block);
        float thrown = MIN(block->frequency, landing->frequency / (float)landing->preds.count);
        return succ ? thrown : block->frequency - thrown;
    }
    if (has_table(jump) && target->preds.count == 1)
        return MIN(block->frequency, target->frequency);
    return block->frequency / (float)block->succs.count;
}

/* Says that `runs` of a block's, all of which left by one edge, will no longer come through it.
 * Without a profile there are no runs to go by, and hints stay as they are. */
static inline void discount_edge(const struct func *f, block_index from, uint32_t succ, float runs)
{
    struct inst *jump = inst_at(f, block_at(f, from)->last);
    if (!is_weighed(jump) || !f->profiled)
        return;
    float weights[2] = {runs_on_edge(f, from, 0), runs_on_edge(f, from, 1)};
    weights[succ] = MAX(weights[succ] - runs, weights[succ] * FLT_EPSILON);
    set_weight(jump, 0, weights[0]);
    set_weight(jump, 1, weights[1]);
}

static inline uint64_t whole_runs(double runs)
{
    return (uint64_t)MIN(runs + 0.5, (double)INT64_MAX);
}

/* Whether a profile shows the block to be among those in which the program spends its time. */
static inline bool is_hot_block(const struct func *f, block_index block)
{
    return f->profiled && block_at(f, block)->frequency >= f->hot_frequency;
}

/* Whether a profile shows that the function ran and the block did not. */
static inline bool is_unseen_block(const struct func *f, block_index block)
{
    return f->profiled && block_at(f, block)->frequency * (float)f->calls < 0.5f;
}

#endif
