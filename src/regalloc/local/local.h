/* `local`, the allocator that does the least work: no value is in a register where paths meet.
 *
 *   survey.c       finds each value's last use, and which blocks continue a run
 *   walk.c         goes through the blocks as they are numbered, and places plain instructions
 *   constrained.c  places the others
 *   finish.c       fills in the result
 *
 * Blocks fall into runs, in which each but the first is entered only from the one before. A run
 * starts with every register free. A value that is read after its run is stored as soon as it is
 * made, and a phi lives in its slot; any other is stored only if it loses its register:
 *
 *     @0:  %a[rax], %b[rcx] = entry
 *        + store slot(0) <- rax          %a is read in @2, which another path enters too
 *          test %b[rcx] -> @1, @2
 *     @1:  put %b[rcx] -> @2             @1 continues the run, so %b is never stored
 *     @2: + reload rax <- slot(0)
 *          ret %a[rax]
 *
 * It needs no order of the blocks, no liveness and no SSA form. A value that is read before it is
 * assigned gets its slot there and then, and one that has a slot is stored whenever it is assigned.
 * No two values share a slot. It writes its result directly, and makes no plan. */
#ifndef PHIAL_REGALLOC_LOCAL_LOCAL_H
#define PHIAL_REGALLOC_LOCAL_LOCAL_H

#include "regalloc/plan/resolve.h"

/* The classes share the bits of one word equally, so that it holds any set of registers. A unit is
 * such a bit. A register whose number is past its class's share is used only where it must be. */
enum { NUM_UNITS = 64, NO_UNIT = NUM_UNITS };

/* The home of a phi that has yet to be given its slot. */
#define HOME_TO_COME ((phial_ra_loc)1)

/* Operand k of block b is at position k + b, and the block's edges read just after its operands. */
struct local_value {
    position_id last;  /* of the last operand or edge that names it; 0 for a constant */
    phial_ra_loc home; /* from where it can be had again, or 0 */
    uint16_t unit;     /* that holds it, or NO_UNIT */
    uint16_t hint;     /* the `arg` of its last operand: as a rule, a register that it would like */
    uint8_t cls, first_unit;
    uint16_t unit_to_reg; /* added to a unit of its class, the index of that register */
};

struct local_class {
    uint64_t usable; /* the units that hold values between instructions */
    uint32_t first_unit;
    uint32_t spill_size, spill_align;
};

struct local {
    const struct job *job;
    const phial_ra_func *func;
    struct arena *arena, *output;
    const phial_ra_inst *insts; /* the function's */
    const phial_ra_operand *operands;
    struct local_class *classes;
    uint32_t share;              /* units for each class: a power of two */
    uint32_t max_plain_operands; /* the fewest usable units of any class */
    uint64_t usable, callee_saved;

    /* From the survey. */
    struct local_value *values;
    const operand_id
        *next_special;          /* among those that are fixed, late or the like; ends with NONE */
    const block_id *sole_preds; /* by block; or NONE if it is unreachable, or SEVERAL_PREDS */
    bool has_incoming;          /* the stack locations that are defined hold values for good */

    uint64_t held;     /* the units that hold a value which is still needed */
    value_id *holders; /* by unit */
    position_id end_of_run;
    uint32_t clobber_set; /* the last that was met; and */
    uint64_t clobbered;   /* its units */

    phial_ra_result *result;
    phial_ra_loc *locs;
    edit_vec edits, edge_edits;
    edit_vec results; /* those that store the current terminator's defs, for each of its edges */
    uint64_t num_result_edits; /* so far, on all edges */
    VEC(phial_ra_split) splits;
    VEC(struct move) moves;
    uint64_t frame_size;
    phial_ra_loc temps[2];
    bool may_write_callee_saved; /* by a def or an edit */
};

#define SEVERAL_PREDS (NONE - 1)

/* One instruction, while its operands are given places. Masks of units. */
struct site {
    inst_id inst;
    uint64_t fixed;   /* by any operand */
    uint64_t read;    /* by the uses so far */
    uint64_t written; /* by a clobber, a fixed def, or the defs so far */
};

/* `job` need only be open. Leaves the result, with no `stats`, in the context's output arena.
 * Returns NULL if it would not be of linear size. */
phial_ra_result *ph_allocate_local(const struct job *job);

void ph_local_survey(struct local *l);
void ph_local_finish(struct local *l);

/* Fills in what an instruction's fixed operands and clobbers take. Returns whether its operands
 * can then be placed one by one; a copy's cannot. */
bool ph_local_find_taken(struct local *l, struct site *site);

/* Places any instruction whose first operand is at `first`. What must follow a terminator goes in
 * `results`. */
void ph_local_constrained(struct local *l, inst_id inst, position_id first, bool ends_block);

/* Fails with PHIAL_ERR_INPUT if the instruction's operands of class `cls` cannot be satisfied. */
void ph_local_verify(const struct local *l, inst_id inst, unsigned cls);

/* The position at which the edges of block `b` read. */
static inline position_id end_of_local_block(const phial_ra_func *func, block_id b)
{
    const phial_ra_inst *last = &func->insts[terminator_of(func, b)];
    return last->first_operand + last->num_operands + b;
}

static inline phial_ra_loc loc_of_unit(const struct local_value *value, unsigned unit)
{
    return phial_ra_reg_loc(0, value->unit_to_reg + unit);
}

static inline phial_ra_loc new_local_slot(struct local *l, uint32_t size, uint32_t align)
{
    uint64_t offset = align_up(l->frame_size, align);
    l->frame_size = offset + size;
    return phial_ra_make_loc(PHIAL_RA_LOC_SLOT, phial_ra_index_of((uint32_t)offset));
}

static inline phial_ra_loc new_slot_for(struct local *l, const struct local_value *value)
{
    return new_local_slot(l, l->classes[value->cls].spill_size, l->classes[value->cls].spill_align);
}

/* Gives it a slot if it has no home yet. */
static inline phial_ra_loc local_home(struct local *l, struct local_value *value)
{
    if (value->home <= HOME_TO_COME)
        value->home = new_slot_for(l, value);
    return value->home;
}

static inline phial_ra_loc local_source(struct local *l, struct local_value *value)
{
    return value->unit != NO_UNIT ? loc_of_unit(value, value->unit) : local_home(l, value);
}

static inline bool is_constant_loc(phial_ra_loc loc)
{
    return phial_ra_kind_of(loc) == PHIAL_RA_LOC_CONSTANT;
}

static inline phial_ra_edit local_edit_before(const struct local *l, inst_id inst, unsigned cls)
{
    return (phial_ra_edit){.inst = inst,
                           .cls = (uint8_t)cls,
                           .keep_flags = l->insts[inst].flags & PHIAL_RA_KEEP_FLAGS};
}

static ALWAYS_INLINE void add_local_edit(struct local *l, inst_id inst, struct move move)
{
    VEC_PUSH(l->output, l->edits,
             make_edit(local_edit_before(l, inst, l->values[move.value].cls), move));
}

static inline void hold_unit(struct local *l, value_id v, unsigned unit)
{
    assert(unit < NUM_UNITS);
    l->values[v].unit = (uint16_t)unit;
    l->holders[unit] = v;
    l->held |= bit(unit);
}

static inline void vacate_unit(struct local *l, unsigned unit)
{
    l->values[l->holders[unit]].unit = NO_UNIT;
    l->held &= ~bit(unit);
}

static inline void store_unit(struct local *l, inst_id inst, unsigned unit, phial_ra_reason reason)
{
    value_id v = l->holders[unit];
    struct local_value *value = &l->values[v];
    add_local_edit(l, inst,
                   (struct move){loc_of_unit(value, unit), local_home(l, value), v, reason});
}

static inline void evict_unit(struct local *l, inst_id inst, unsigned unit, phial_ra_reason reason)
{
    if (!l->values[l->holders[unit]].home)
        store_unit(l, inst, unit, reason);
    vacate_unit(l, unit);
}

/* Appends the parallel copy in `moves` to `out`, and empties it. */
static inline void resolve_local_moves(struct local *l, phial_ra_edit model, uint64_t spare,
                                       edit_vec *out)
{
    struct parallel_copy copy = {.bank = &l->job->banks[model.cls],
                                 .moves = l->moves.at,
                                 .count = l->moves.count,
                                 .spare = spare,
                                 .cycle_temp = l->temps[0],
                                 .borrow_temp = l->temps[1],
                                 .model = model};
    resolve_copy(l->output, &copy, out);
    l->moves.count = 0;
}

#endif
