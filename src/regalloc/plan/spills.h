/* Values in memory: their slots, and the stores that put them there.
 *
 * An allocator asks for a value's memory wherever it reads it from there, and notes each point at
 * which the value leaves a register and may not have been stored. It writes no store itself. Every
 * path from a definition to a reload then passes a noted eviction, so a store at the definition, at
 * all the evictions, or on the way to them will do, and the coldest is chosen at the end.
 *
 * The values of a web share a slot, so a phi between them in memory takes no code. Nor does a phi
 * need a store if all that enters its web is stored, which is done where that is colder. */
#ifndef PHIAL_REGALLOC_PLAN_SPILLS_H
#define PHIAL_REGALLOC_PLAN_SPILLS_H

#include "regalloc/analysis/branches.h"
#include "regalloc/plan/plan.h"

enum { NO_REG = 0xff };

/* What an allocator must say of a value, and what is kept for it here. */
struct spill_info {
    /* Where its definition leaves it; 0 means in its operand's place, or for a phi, in its slot. */
    phial_ra_loc def_loc;
    uint32_t spill : 30;           /* read it with spill_of() */
    uint32_t is_transient : 1;     /* that place does not last, so it is stored at once */
    uint32_t is_always_stored : 1; /* of the web that it names */
    value_id next_member;          /* in its web's list, or NONE; unset if it is alone */

    /* Of the web that it names. */
    phial_ra_loc slot;
    float web_weight; /* the frequency of its members' defs and uses, its own phis aside; 0 if alone
                       */
};

/* A value leaves `reg`, or is wanted in memory too, before `inst` or on `edge` out of `block`. */
struct eviction {
    value_id value;
    block_id block;
    inst_id inst; /* this or `edge` is NONE */
    edge_id edge;
    uint8_t reg, reason;
    bool is_local; /* the register was written earlier in the block */
};

enum store_placement { STORE_NOWHERE, STORE_AT_DEF, STORE_ON_THE_WAY, STORE_AT_EVICTIONS };

/* A value that is read from memory somewhere. */
struct spill {
    value_id value;
    phial_ra_loc loc;
    float evictions;              /* their total frequency */
    block_id first_block;         /* of one of them */
    uint32_t dom_least, dom_most; /* the range of their blocks in dominance order */
    uint8_t reason;
    uint8_t placement; /* an enum store_placement */
    uint8_t way_reg;   /* the register and the block for STORE_ON_THE_WAY */
    block_id way_block;
    float cost; /* the frequency of the stores that it takes */
};

/* A value, or a phi's input, going along an edge. */
struct transfer {
    value_id value;
    value_id phi;     /* or NONE */
    uint8_t from, to; /* registers, or NO_REG for memory */
};

/* A phi in a register gets an input that its web's slot does not hold. */
struct web_entry {
    struct pred pred;
    phial_ra_loc from;
    value_id value, phi;
};

struct spills {
    struct plan *plan;
    const struct liveness *live;
    const web_id *webs;
    struct spill_info *infos; /* by value */
    unsigned cls;             /* the one being allocated */
    VEC(struct spill) spilled;
    VEC(struct eviction) evictions;
    VEC(struct web_entry) web_entries;
    struct branch_finder branches;
};

/* The register that is sure to hold `value` as `block` starts, or NO_REG. */
typedef unsigned entry_reg_finder(const void *allocator, block_id block, value_id value);

void ph_spills_start(struct spills *spills, struct plan *plan, const struct liveness *live);

/* Does the first time's work for spill_memory(). */
phial_ra_loc ph_spill_value(struct spills *spills, value_id value);

/* Adds what a transfer takes to its edge; one for a phi must be reported even if it stays put.
 * `dirty` says that the value may not have been stored. */
void ph_spill_transfer(struct spills *spills, struct pred pred, struct transfer transfer,
                       bool dirty);

/* Places the stores of the current class, and is then ready for the next. */
void ph_place_stores(struct spills *spills, entry_reg_finder *find, const void *allocator);

/* Makes a copy of a `struct spills` that is between classes fit to work beside the original. */
static inline void fork_spills(struct spills *spills)
{
    memset(&spills->spilled, 0, sizeof spills->spilled);
    memset(&spills->evictions, 0, sizeof spills->evictions);
    memset(&spills->web_entries, 0, sizeof spills->web_entries);
}

/* Whether anything has read `value` from memory so far. */
static inline bool is_spilled(const struct spills *spills, value_id value)
{
    return spills->infos[value].spill != 0;
}

/* Of such a value. The index is kept as one more, so that `infos` can start zeroed. */
static inline struct spill *spill_of(const struct spills *spills, value_id value)
{
    return &spills->spilled.at[spills->infos[value].spill - 1];
}

/* The memory that holds `value`. To ask is to make sure that it is stored there. */
static inline phial_ra_loc spill_memory(struct spills *spills, value_id value)
{
    return is_spilled(spills, value) ? spill_of(spills, value)->loc : ph_spill_value(spills, value);
}

/* Where to get `value` when it is in no register; 0 if it is undefined. */
static inline phial_ra_loc reload_source(struct spills *spills, value_id value, bool keep_flags)
{
    const phial_ra_func *func = &spills->live->job->func;
    unsigned flags = func->values[value].flags;
    if (flags & PHIAL_RA_RECOMPUTE && !(keep_flags && flags & PHIAL_RA_CLOBBERS_FLAGS))
        return recompute_loc(func, value);
    return spill_memory(spills, value);
}

static inline void note_eviction(struct spills *spills, struct eviction eviction)
{
    VEC_PUSH(spills->plan->arena, spills->evictions, eviction);
}

#endif
