/* SSA construction (Braun et al., 2013), on numbered variables and values.
 *
 * The client enters each reachable block in flow->order, and reports its reads and writes in the
 * order in which they happen. Values are the client's numbers, below `first_phi`; the phis that
 * are needed are numbered from there up. NONE is the undefined value, which a variable has where
 * the function starts. */
#ifndef PHIAL_GRAPH_SSA_H
#define PHIAL_GRAPH_SSA_H

#include "base/vec.h"
#include "graph/flow.h"

struct ssa_builder;

struct ssa_phi {
    uint32_t value, variable, block;
    const uint32_t *inputs; /* one for each of the block's flow->preds, already resolved */
};

/* `flow` has its order and dominators. */
struct ssa_builder *ph_ssa_begin(struct arena *arena, const struct flow *flow,
                                 uint32_t num_variables, uint32_t first_phi);
void ph_ssa_enter(struct ssa_builder *ssa, uint32_t block);

/* `value` may be one that a read returned. */
void ph_ssa_write(struct ssa_builder *ssa, uint32_t variable, uint32_t value);

/* The same, from a client that knows that it will report no further write of the variable. Reads
 * that this one dominates then need not wait for their loops to be sealed. */
void ph_ssa_write_last(struct ssa_builder *ssa, uint32_t variable, uint32_t value);

/* May return a phi that turns out to be trivial: pass it through ph_ssa_resolve() at the end. */
uint32_t ph_ssa_read(struct ssa_builder *ssa, uint32_t variable);

/* Returns the phis that remain, by rank of block. Their numbers may have gaps. */
const struct ssa_phi *ph_ssa_finish(struct ssa_builder *ssa, uint32_t *num_phis);

/* In `block`, a variable that stays in memory is loaded as `value`, or `value` is stored to it. */
struct ssa_access {
    uint32_t variable, block, value;
};

struct ssa_form {
    const struct ssa_phi *phis;
    uint32_t num_phis;
    /* By variable; as a rule there are none. A block has at most one of each for a variable. The
     * load is the value that the block's first read returned, and must come before the store. */
    VEC(struct ssa_access) loads, stores;
};

/* The same in near-linear time. SSA form can take variables times edges, as when a loop holds a
 * switch whose cases each write a variable of their own. Past a budget that is proportional to the
 * function, the coldest of the dear variables get no phis, and the client keeps them in memory. */
struct ssa_form ph_ssa_finish_linear(struct ssa_builder *ssa);

/* After either: what stands for `value`. That is NONE, or its definition dominates the
 * read that returned `value`. */
uint32_t ph_ssa_resolve(struct ssa_builder *ssa, uint32_t value);

#endif
