/* What the files that apply a calling convention share. apply.c has their contract. */
#ifndef PHIAL_MACH_ABI_LOWERING_H
#define PHIAL_MACH_ABI_LOWERING_H

#include "base/bits.h"
#include "mach/abi/abi.h"
#include "mach/mach.h"

/* Where a list of more than one result goes: see results.c. */
struct placed_results {
    struct part *parts; /* one for each; NULL if there is no such list */
    uint32_t count;
    uint32_t first_passing;  /* of the list as it was parsed */
    uint32_t size_in_memory; /* of those that find no register */
    bool is_structure;       /* a pair that is returned in memory, just as C would */
};

struct lowering {
    struct func *f;
    ref last_param; /* or 0; new slots go after it */
    const struct abi *abi;
    struct arena *scratch;
    struct placement own_result;
    struct passing own_passing; /* of the result, as it was parsed */
    ref hidden;                 /* where the caller wants that result */
    struct placed_results own_results;
    struct variadics variadics;
};

/* A signature as it was parsed, and where its parameters and result go. */
struct placed_signature {
    struct signature old;
    struct abi_state state;
    struct placement result, *params; /* of several results, `result` is only any hidden pointer */
    struct placed_results results;
};

static inline ref end_of_params(const struct lowering *l)
{
    return l->last_param ? inst_at(l->f, l->last_param)->next : block_at(l->f, 0)->first;
}

/* ---- In vectors.c --------------------------------------------------------------------------- */

const struct aggregate *ph_vector_structure(enum type type);
struct aggregate ph_vectors_as_longs(struct aggregate aggregate);

/* Turns the placement of a vector's structure into its own, which is not ON_STACK. */
void ph_fit_vector_parts(const struct lowering *l, enum type type, struct placement *placement);

/* These are for a vector that is IN_PARTS. */
void ph_split_vector(struct builder at, ref vector, enum type type,
                     const struct placement *placement, ref *to);
ref ph_join_vector(struct builder at, enum type type, const ref *parts, unsigned count);

/* NULL for a scalar. */
static inline const struct aggregate *aggregate_of(const struct func *f, struct passing passing)
{
    if (UNLIKELY(is_vector(passing.type)))
        return ph_vector_structure(passing.type);
    return passing.kind == PASS_AGGREGATE ? &f->module->aggregates.at[passing.aggregate] : NULL;
}

static inline struct passing old_passing(const struct func *f,
                                         const struct placed_signature *places, uint32_t i)
{
    return f->passings.at[places->old.first + i];
}

/* ---- In parts.c ----------------------------------------------------------------------------- */

/* The address of `size` new bytes of frame, which are made in the entry block. */
ref ph_build_aligned_slot(const struct lowering *l, uint32_t size, uint32_t align);

/* Has room for each part to be stored whole. */
ref ph_build_aggregate_slot(const struct lowering *l, const struct aggregate *aggregate,
                            const struct placement *placement);

/* Puts an aggregate or a vector at the address `to`. */
void ph_copy_value(struct builder at, ref to, ref value, struct passing passing);

/* Makes `old`, which is in no block, stand for the new value `made`. */
void ph_take_over(struct builder at, ref old, ref made);

/* Writes the scalars that carry `value` away to `to`, one for each part. */
void ph_send_value(const struct lowering *l, struct builder at, ref value, struct passing passing,
                   const struct placement *placement, ref *to);

/* The value that the scalars in `from` have brought. */
ref ph_receive_value(const struct lowering *l, struct builder at, const ref *from,
                     struct passing passing, const struct placement *placement);

/* ---- In signature.c ------------------------------------------------------------------------- */

/* Whether an argument after the `...` is the address of a copy of a `type`. */
bool ph_is_unnamed_by_reference(const struct lowering *l, enum type type);

/* Most signatures need no instruction changed. Decides the homes of one, if it is such. */
bool ph_settle_in_place(const struct lowering *l, struct signature *signature);

/* Adds a passing to the function for each part. */
void ph_add_passings(struct func *f, struct passing old, const struct placement *placement);

/* Starts a signature anew, with its parameters. A hidden pointer is the first of them. */
struct placed_signature ph_lower_params(const struct lowering *l, struct signature *signature);

/* Ends the signature that ph_lower_params() started. */
void ph_lower_results(const struct lowering *l, struct signature *signature,
                      const struct placed_signature *places);

/* ---- In results.c, for lists of more than one ----------------------------------------------- */

/* Sets `results` and `result`. It comes before the parameters are placed. */
void ph_place_results(const struct lowering *l, struct placed_signature *places);

/* Adds a passing to the function for each result in a register, and returns their number. */
uint32_t ph_add_result_passings(struct func *f, const struct placed_results *results);

/* `hidden` is the room for those in memory. */
void ph_receive_results(struct lowering *l, ref call, const struct placed_results *results,
                        ref hidden);
void ph_send_results(struct lowering *l, ref ret);

/* ---- In call.c ------------------------------------------------------------------------------ */

void ph_lower_call(struct lowering *l, ref call);

/* ---- In callee.c ---------------------------------------------------------------------------- */

/* `starts_list` says whether the function uses vastart. */
void ph_lower_entry(struct lowering *l, bool starts_list);

void ph_lower_return(struct lowering *l, ref ret);

/* A vastart or a vaarg. */
void ph_lower_variadic(struct lowering *l, ref r);

#endif
