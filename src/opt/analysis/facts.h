/* What the branches above a block say about values, during a walk down the dominator tree. */
#ifndef PHIAL_OPT_ANALYSIS_FACTS_H
#define PHIAL_OPT_ANALYSIS_FACTS_H

#include "opt/analysis/branch.h"

struct facts {
    struct func *f;
    const struct flow *flow;
    struct arena *arena;
    VEC(struct fact) known;
    uint32_t *buckets, bucket_mask;
};

struct facts ph_facts_begin(struct func *f, const struct flow *flow, struct arena *arena);

/* Learns from the branch that leads to `block`. Blocks are entered in flow->dom_order. */
void ph_facts_enter(struct facts *facts, block_index block);

/* Whether the word `condition` differs from 0 in the block that was entered last. */
enum verdict ph_facts_decide(struct facts *facts, block_index block, ref condition);

/* Whether the integer `value`, read at `type`, is known there not to be negative. */
bool ph_facts_exclude_sign(struct facts *facts, block_index block, ref value, enum type type);

#endif
