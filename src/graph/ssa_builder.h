/* What the files of SSA construction share. Blocks are named by their rank throughout. */
#ifndef PHIAL_GRAPH_SSA_BUILDER_H
#define PHIAL_GRAPH_SSA_BUILDER_H

#include "graph/ssa.h"

struct ssa_variable {
    uint32_t value, rank; /* from its last write or pending read; rank is NONE at first */
    uint32_t last_write, last_pending; /* heads of lists */
    uint32_t settled_from;             /* the rank of its last write, if there is to be no other */
};

/* What a variable holds at the end of a block that writes it. */
struct ssa_write {
    uint32_t rank, value, earlier;
};

/* What a variable holds at the start of a block. Entry i is the value first_phi + i. */
struct ssa_entry {
    uint32_t stands_for; /* its own value, until that is found to be another */
    uint32_t rank;
    uint32_t earlier; /* the variable's previous pending read */
};

/* Two ways up the dominator tree. Every path from `parent` to the block that does not come back to
 * `parent` runs through ranks above that and below `parent_end`; likewise for `far`. */
struct ssa_jump {
    uint32_t parent, parent_end;
    uint32_t far, far_end;
    uint32_t depth;
    uint32_t variable, value; /* the last entry made here */
};

struct ssa_builder {
    struct arena *arena;
    const struct flow *flow;
    uint32_t num_variables, first_phi;
    uint32_t rank;        /* of the current block */
    uint32_t sealed_from; /* the header of its loop: no block between there and here is unsealed */
    struct ssa_variable *variables;
    VEC(struct ssa_write) writes;
    VEC(struct ssa_entry) entries;
    VEC(struct ssa_phi) phis;

    /* While a variable is looked up. */
    uint32_t variable;
    VEC(struct ssa_write) own_writes; /* the latest first */
    uint32_t last_found;              /* in those */
    uint32_t *write_at; /* by rank: the index of the block's among those, if it has one */
    struct ssa_jump *jumps;
    int64_t work_left;
};

/* Looks up the pending reads of the variables [first, end), and takes that from `work_left`.
 * Returns false, with none of them looked up, if it runs out. */
bool ph_ssa_look_up(struct ssa_builder *ssa, uint32_t first, uint32_t end);

/* Forgets writes from which no path leads to a pending read of their variable. */
void ph_ssa_drop_unread_writes(struct ssa_builder *ssa);

/* Looks up the variables that the budget allows, and lists the accesses of the others in `form`. */
void ph_ssa_share_budget(struct ssa_builder *ssa, struct ssa_form *form);

/* Work is counted in phi operands, and a phi itself is as dear as this many. */
enum { SSA_PHI_WORK = 4 };

/* The work that variables may do between them. One takes at most an operand for each edge and a phi
 * for every other, so this is enough for 16 of the very dearest, or 48 that share a wide join. */
static inline int64_t shared_ssa_budget(const struct flow *flow)
{
    enum { PER_EDGE = 48, FOR_ANY = 1 << 14 };
    return FOR_ANY + (int64_t)PER_EDGE * flow->first_pred[flow->num_blocks];
}

/* The work that a variable may do besides, for its writes and pending reads. */
static inline int64_t own_ssa_budget(uint32_t num_accesses)
{
    enum { PER_ACCESS = 32 };
    return (int64_t)PER_ACCESS * num_accesses;
}

static inline bool rank_dominates(const struct flow *flow, uint32_t a, uint32_t b)
{
    return dominates(flow, flow->order[a], flow->order[b]);
}

static inline uint32_t new_ssa_entry(struct ssa_builder *ssa, uint32_t rank, uint32_t earlier)
{
    uint32_t value = ssa->first_phi + ssa->entries.count;
    if (value == NONE)
        ph_fail(ssa->arena->fault, PHIAL_ERR_MEMORY, NONE, "out of memory");
    VEC_PUSH(ssa->arena, ssa->entries, (struct ssa_entry){value, rank, earlier});
    return value;
}

static inline struct ssa_entry *ssa_entry_of(const struct ssa_builder *ssa, uint32_t value)
{
    return &ssa->entries.at[value - ssa->first_phi];
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the first arguments are names being declared */

/* A variable's pending reads, as values, and its writes, as indices; each from the last rank down.
 */
#define FOR_PENDING_READS(read, ssa, variable)                                                     \
    for (uint32_t read = (ssa)->variables[variable].last_pending; read != NONE;                    \
         read = ssa_entry_of(ssa, read)->earlier)
#define FOR_WRITES(write, ssa, variable)                                                           \
    for (uint32_t write = (ssa)->variables[variable].last_write; write != NONE;                    \
         write = (ssa)->writes.at[write].earlier)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
