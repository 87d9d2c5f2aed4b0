/* What an allocator decides, and the steps from there to a result, which all allocators share:
 * slots are shared out, edges' copies are resolved and placed, and edits are sorted and costed.
 *
 * In a plan, the index of a PHIAL_RA_LOC_SLOT is one of its `slots`, not yet an offset. */
#ifndef PHIAL_REGALLOC_PLAN_PLAN_H
#define PHIAL_REGALLOC_PLAN_PLAN_H

#include "base/map.h"
#include "regalloc/analysis/liveness.h"
#include "regalloc/plan/cost.h"
#include "regalloc/plan/resolve.h"

/* The edits before one instruction run stage by stage, and within one in the order added. */
enum stage_of_gap {
    GAP_ARRIVE, /* finishes the edge or the instruction before */
    GAP_STORE,
    GAP_PREPARE, /* sets up operands, and then the edge after */
    NUM_GAP_STAGES
};

/* Memory that is in use at most from `start` to `end`, and on the edges into a block at `start`. */
struct slot {
    position_id start, end;
    slot_id shared; /* the slot whose place it takes: itself, or an earlier one of its class */
    phial_ra_loc place;
    uint8_t cls;
    bool used;
};

/* One move of the parallel copy that an edge makes within a class. */
struct edge_move {
    uint32_t previous; /* on the same edge, or NONE */
    uint8_t cls;
    struct move move;
};

/* What is known of one class's registers on an edge. Zero is always a safe answer. An aliased
 * class's `spare` are units, and its moves go by the first class of its file. */
struct edge_regs {
    uint64_t spare;    /* those that hold nothing as it ends */
    uint64_t unshared; /* if its source has one other edge, those that nothing reads along that */
};

struct plan {
    const struct job *job;
    struct arena *arena;
    phial_ra_loc *locs; /* starts zeroed, and becomes the result's */
    edit_vec edits[NUM_GAP_STAGES];
    VEC(struct edge_move) edge_moves;                  /* one class's all come before the next's */
    uint32_t *last_edge_move;                          /* by edge, or NONE */
    struct edge_regs *edge_regs[PHIAL_RA_MAX_CLASSES]; /* by edge; they start zeroed */
    VEC(struct slot) slots;
    VEC(struct memory_operand) memory_operands;
    uint64_t written[PHIAL_RA_MAX_CLASSES]; /* by defs and clobbers; edits need not be counted */

    struct losses *losses; /* NULL unless they are to be recorded: see scan/losses.h */

    /* For the copies among aliased classes. */
    struct map temporaries;                       /* slots, by class and number */
    uint64_t unsaved_units[PHIAL_RA_MAX_CLASSES]; /* by file */

    /* From ph_place_edges(). */
    VEC(phial_ra_split) splits;
    edit_vec edge_edits;
};

void ph_plan_start(struct plan *plan, const struct liveness *live);

/* Leaves the result, in the context's output arena. */
phial_ra_result *ph_plan_finish(struct plan *plan, bool with_stats);

/* Appends a parallel copy to `out`, resolved. See struct parallel_copy for `model` and `spare`. */
void ph_plan_copy(struct plan *plan, edit_vec *out, phial_ra_edit model, const struct move *moves,
                  uint32_t count, uint64_t spare);

/* The steps of ph_plan_finish(). Slots are shared before edges are resolved, and laid out after. */
void ph_share_slots(struct plan *plan);
void ph_place_edges(struct plan *plan);
void ph_lay_out_slots(struct plan *plan, phial_ra_result *result);

/* Makes the result for a job that has a `demotion` into one for the client's function. */
void ph_restore_demoted(const struct job *job, phial_ra_result *result);

/* Needs the result's `frame_align`. */
static inline void set_frame_size(struct fault *fault, phial_ra_result *result, uint64_t size)
{
    size = align_up(size, result->frame_align);
    if (size > phial_ra_index_of(UINT32_MAX))
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "the spill area is larger than 512 MiB");
    result->frame_size = (uint32_t)size;
}

/* Each class starts with two slots for the resolver. They take room only if it uses them. */
enum { TEMP_SLOTS = 2 };

static inline phial_ra_loc add_slot(struct plan *plan, unsigned cls, position_id start,
                                    position_id end)
{
    slot_id index = plan->slots.count;
    VEC_PUSH(plan->arena, plan->slots, (struct slot){start, end, index, 0, (uint8_t)cls, false});
    return phial_ra_make_loc(PHIAL_RA_LOC_SLOT, index);
}

static inline phial_ra_edit edit_before(const struct plan *plan, inst_id inst, unsigned cls)
{
    return (phial_ra_edit){
        .inst = inst, .cls = (uint8_t)cls, .keep_flags = keeps_flags(&plan->job->func, inst)};
}

static inline void add_edit(struct plan *plan, enum stage_of_gap stage, inst_id inst, unsigned cls,
                            struct move move)
{
    VEC_PUSH(plan->arena, plan->edits[stage], make_edit(edit_before(plan, inst, cls), move));
}

static inline void add_edge_move(struct plan *plan, edge_id edge, unsigned cls, struct move move)
{
    VEC_PUSH(plan->arena, plan->edge_moves,
             (struct edge_move){plan->last_edge_move[edge], (uint8_t)cls, move});
    plan->last_edge_move[edge] = plan->edge_moves.count - 1;
}

static inline void set_memory_operand(struct plan *plan, uint32_t operand, block_id block,
                                      phial_ra_loc loc)
{
    plan->locs[operand] = loc;
    VEC_PUSH(plan->arena, plan->memory_operands, (struct memory_operand){operand, block});
}

/* Where a recomputable value is copied from: 0 if it is undefined, and any contents will do. */
static inline phial_ra_loc recompute_loc(const phial_ra_func *func, value_id value)
{
    return func->values[value].flags & VALUE_UNDEFINED
               ? 0
               : phial_ra_make_loc(PHIAL_RA_LOC_CONSTANT, value);
}

/* The allocators. `color` returns false, leaving the plan spoilt, if it would take too long. */
void ph_allocate_scan(struct plan *plan, const struct liveness *live);
bool ph_allocate_color(struct plan *plan, const struct liveness *live, uint32_t max_edges);
void ph_allocate_stack(struct plan *plan, const struct liveness *live);

#endif
