/* How many iterations a rotated loop runs, as a value that is known before it starts. */
#ifndef PHIAL_OPT_ANALYSIS_TRIPS_H
#define PHIAL_OPT_ANALYSIS_TRIPS_H

#include "ir/weights.h"
#include "opt/analysis/induction.h"

/* `base` + `offset`. Without a base it is a number. */
struct term {
    ref base;
    uint64_t offset;
};

/* A loop with one way in and one way round, which it takes until a counter meets a bound. It may
 * have other exits too. */
struct counted_loop {
    loop_index loop;
    block_index header, preheader;
    uint32_t entry;        /* the index of the preheader among the header's two predecessors */
    struct exit back_edge; /* from the latch to the header */
    struct counter counter;
    struct term first, last; /* what the latch tests in the first iteration, and in the last */
    uint8_t type;            /* at which it tests them */
    bool is_ordered;         /* it tests for order, so the number of iterations fits that type */
};

/* Whether `loop` is such a loop, with a step of 1 or -1. Changes nothing. */
bool ph_find_counted_loop(const struct func *f, const struct flow *flow, loop_index loop,
                          struct counted_loop *counted);

/* The number of iterations, as a long, computed in the preheader. */
ref ph_build_trip_count(struct func *f, const struct counted_loop *counted);

/* Whether a loop is one block, or a body and the test that rotation put after it. */
static inline bool is_straight_loop(const struct func *f, const struct flow *flow, loop_index loop)
{
    uint32_t size = flow->loops[loop].end - flow->loops[loop].first;
    return size == 1 || (size == 2 && terminator_of(f, flow->loops[loop].header)->op == OP_JMP);
}

/* Whether a loop is expected to run long enough to repay a faster copy, and the choice between the
 * two. What a vector loop leaves does not. */
static inline bool is_worth_a_twin(const struct func *f, block_index header, block_index preheader)
{
    const float least_iterations = 10;
    return (!f->profiled || is_hot_block(f, header)) &&
           block_at(f, header)->frequency >= least_iterations * block_at(f, preheader)->frequency;
}

#endif
