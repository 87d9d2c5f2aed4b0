/* An extended function restated as a plain one. The client emits nothing for what is added.
 *
 *   A copy or a phi that makes a reference of an integer, or the reverse, becomes a conversion: an
 *   instruction with a tied def. So the two are different values, and never share a place.
 *
 *   A reference that may be read before it is assigned starts as a constant, which is null.
 *
 *   A pinned value disappears. Where it is needed elsewhere, an instruction defines a stand-in that
 *   is fixed to its register.
 *
 *   A def for one edge defines a stand-in, which a block on that edge copies.
 *
 *   Operands that may be anywhere move to a probe: a block that never runs, to which the
 *   instruction seems to branch. They are live, but weigh nothing and are outside every loop.
 *
 *     guard %c, %a:anywhere           guard %c -> @probe, @rest
 *     next                    @rest:  next
 *                             @probe: read %a:any
 *
 *   Whatever the allocator does on the way to the probe is thrown away, once it has shown where the
 *   operands were. The bases of the interior pointers at a safepoint are found in the same way. */
#ifndef PHIAL_REGALLOC_EXTEND_RESTATE_H
#define PHIAL_REGALLOC_EXTEND_RESTATE_H

#include "regalloc/draft.h"
#include "regalloc/extend/extend.h"

/* A value that a probe reads. */
struct sighting {
    inst_id inst;       /* the client's */
    operand_id operand; /* the client's; NONE for a base */
    value_id value;     /* restated */
    operand_id read_by; /* restated */
};

/* A block that stands on an edge, or a probe. They come after all the others. */
struct added_block {
    struct pred pred;    /* the client's block and edge; the edge is NONE for a probe */
    edge_id entrance;    /* restated */
    uint32_t first, end; /* a probe's sightings */
};

/* The restated function keeps the client's numbers for values. */
struct restatement {
    const struct job *job; /* the client's function */
    phial_ra_func func;
    phial_ra_machine machine;

    index_vec origins;    /* by value: the client's; NONE if it needs no contents */
    index_vec inst_gaps;  /* where the edits before each instruction go; NONE in a probe */
    index_vec edge_gaps;  /* likewise for those on each edge */
    operand_id *restated; /* by the client's operand; NONE if it has gone */
    VEC(struct sighting) sightings;
    VEC(struct added_block) added;
};

void ph_restate(struct restatement *out, const struct job *job);

/* Takes over `result`, which is for the restated function. */
struct extended_result ph_recover(const struct restatement *restatement, phial_ra_result *result);

/* ---- While it is written -------------------------------------------------------------------- */

struct restater {
    struct restatement *out;
    const phial_ra_func *given;
    struct arena *arena;
    struct func_draft draft;
    VEC(uint64_t) subsets;
    struct map subset_ids;
    const bool *is_temporary;
    unsigned reference_flags; /* VALUE_LOST_AT_CALLS, or 0 */

    /* Where instructions are being added. */
    gap_id gap;
    unsigned keep_flags;

    /* The client's operands, as each instruction's turn comes and they are made plain. One that
     * leaves it keeps its number here, and asks only for memory. */
    phial_ra_operand *operands;
    operand_id *fates; /* for each: itself if it stays, the one it is merged with, or NONE */
    struct job solver; /* has those operands */
    struct map stand_ins, edge_defs, shared_defs;
    inst_id *assigned_by; /* by value: the latest instruction to define it, for all its edges */
};

/* A new value like `like`, which is the client's. */
value_id ph_add_stand_in(struct restater *r, value_id like, unsigned flags);

/* Adds an instruction that has no clobbers. */
void ph_add_restated(struct restater *r, unsigned flags, const phial_ra_operand *operands,
                     uint32_t count);

/* Adds an instruction that makes `to` a value apart from `from`, with the same contents. */
void ph_add_conversion(struct restater *r, value_id to, value_id from);

/* Adds what it takes for `to` to become `from`. */
void ph_restate_copy(struct restater *r, value_id to, value_id from);

/* A restated value that `to` may take over, and that equals `from`. */
value_id ph_restate_argument(struct restater *r, value_id to, value_id from);

/* Has the probe of `inst` read `value`, as it is before that instruction. */
void ph_add_sighting(struct restater *r, inst_id inst, operand_id operand, value_id value);

/* Notes the defs of an instruction that is not a copy, which sightings need. */
void ph_begin_restated_inst(struct restater *r, inst_id inst);

/* Adds it, after whatever it needs. Fails if it is reachable and cannot be satisfied. */
void ph_finish_restated_inst(struct restater *r, inst_id inst, bool is_reachable);

#endif
