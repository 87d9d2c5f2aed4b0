/* The checker: proves a result right from the function and the result alone.
 *
 * It shares no logic with the allocators, and trusts nothing in the result. It does trust src/base,
 * and validate.c to refuse a function whose indices are out of range. Its stages:
 *
 *   graph.c     proves an order of the blocks and a dominator tree
 *   overlaps.c  finds which registers overlap
 *   form.c      each operand and edit, taken alone, is one that the contract allows
 *   roots.c     each safepoint has a stack map, whose roots exist
 *   timeline.c  numbers the steps of the allocated code, and lists those that write each place and
 *               each value; no two operands of an instruction collide
 *   values.c    every use reads the right value on every path; leaps.c and homes.c keep that linear
 */
#ifndef PHIAL_REGALLOC_CHECK_CHECK_H
#define PHIAL_REGALLOC_CHECK_CHECK_H

#include "base/map.h"
#include "base/vec.h"
#include "regalloc/context.h"
#include "regalloc/names.h"

/* A way out of a block. */
struct check_exit {
    uint32_t block, edge;
};

/* The reachable blocks. */
struct check_graph {
    uint32_t num_reached;
    const uint32_t *order, *idom;
    uint32_t *rank;       /* a block's index in `order`, or NONE */
    uint32_t *first_pred; /* block b's predecessors are preds[first_pred[b], first_pred[b + 1]) */
    struct check_exit *preds;
    /* By rank. Loops are spans of ranks that nest, and each edge that goes back is within one,
     * unless it goes to the entry. */
    uint32_t *loop_end;    /* of the loop that starts there, or 0 */
    uint32_t *loop_around; /* the start of the innermost other loop that holds it, or 0 */
};

/* A location as one class, at one size, sees it. Registers come first, by their index; then memory,
 * by `loc`. */
struct check_place {
    phial_ra_loc loc;
    uint16_t extent; /* it covers the locations [loc, loc + extent) */
    uint8_t cls;
    bool transient; /* the next instruction destroys it */
    bool pinned;
};

enum check_step_kind { CHECK_BLOCK_ENTRY, CHECK_EDIT, CHECK_EDGE_EDIT, CHECK_INST, CHECK_EDGE };

/* The steps of a block are its entry, its edits and instructions, then those of its edges: one for
 * the edge's own defs and clobbers, if it has any, and its edits. Blocks follow the graph's order.
 * Point p is the moment just before step p. */
struct check_step {
    enum check_step_kind kind;
    uint32_t index;     /* of the block, edit or instruction; for an edge, the terminator */
    inst_id inst;       /* the instruction that it is or precedes; for an edge, the terminator */
    block_id block;     /* which holds that instruction */
    uint32_t last_inst; /* the latest CHECK_INST step, this one included; or 0 */
};

struct check_span {
    uint32_t first, end;
};

/* A step writes a place or assigns a value. */
struct check_write {
    uint32_t step;
    /* For a value: the operand, or the parameter's position in its block. For a place: NONE, unless
     * it is the collector that writes it, as this root or one that overlaps it. */
    uint32_t source;
};

struct checker {
    struct phial_ra *ra;
    struct arena *arena;
    const phial_ra_machine *machine;
    const phial_ra_func *func;
    const phial_ra_result *result;

    /* From ph_check_form(). */
    struct check_graph graph;
    uint64_t allocatable[PHIAL_RA_MAX_CLASSES];
    /* NULL, or by register and class: the registers of the class that overlap it. */
    const uint64_t (*overlapping)[PHIAL_RA_MAX_CLASSES];
    const uint64_t *destroyed; /* the function's clobber sets, with all that overlaps them */
    uint32_t *first_edit;      /* block b's edits are [first_edit[b], first_edit[b + 1]) */
    uint32_t *split_of;        /* for each edge, or NONE */
    const bool *is_read;       /* by value */
    const phial_ra_stack_map **map_of; /* by instruction; NULL if the result has none */

    /* From ph_check_timeline(). */
    VEC(struct check_place) places;
    struct map memory_places;
    struct check_step *steps;
    uint32_t num_steps;
    struct check_span *block_steps, *edge_steps;
    /* Value v is subject v, and place p is subject num_values + p. Subject s has the writes
     * [first_write[s], first_write[s + 1]), by step. Those of a transient place omit its loss.
     * One more subject, after the places, is written by each safepoint. */
    uint32_t *first_write;
    struct check_write *writes;
    uint64_t fork_budget; /* how many edges demands may fork into before homes are looked for */
};

typedef VEC(phial_ra_range) range_vec;

/* The stages, in order. Each fails with PHIAL_ERR_CHECK. The first also starts the call, validates
 * the function and runs ph_check_graph(). The last adds to `ranges`, unless that is NULL, where
 * each value must be; it may add one instruction many times. */
void ph_check_form(struct checker *checker);
void ph_check_timeline(struct checker *checker);
void ph_check_values(struct checker *checker, range_vec *ranges);

/* Sets `graph`, from what graph/flow.h proposes or from any other proposal. */
void ph_check_graph(struct checker *checker);
void ph_check_adopt_graph(struct checker *checker, const uint32_t *order, uint32_t num_reached,
                          const uint32_t *idom);

/* Sets `overlapping` and `destroyed`. */
void ph_check_overlaps(struct checker *checker);

/* Sets `map_of`. */
void ph_check_stack_maps(struct checker *checker);

static inline bool check_is_reg(phial_ra_loc loc)
{
    return phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG;
}

/* To recompute a reference is to make null. */
const char *ph_check_recomputation(const struct checker *checker, phial_ra_loc constant,
                                   unsigned cls, bool flags_live);

/* Returns why `value` cannot be found in `loc`, which may be a constant; or NULL. */
const char *ph_check_whereabouts(const struct checker *checker, phial_ra_loc loc, value_id value);

/* Whether `inst` is a call that destroys the cells of class `cls`. */
bool ph_check_destroys_cells(const struct checker *checker, const phial_ra_inst *inst,
                             unsigned cls);

/* For messages: "the edit rax <- slot 8 before instruction 3", or "... on the edge @1 -> @2". */
const char *ph_check_describe_edit(const struct checker *checker, const phial_ra_edit *edit,
                                   edge_id edge);

#define CHECK_FAIL(checker, inst, ...)                                                             \
    ph_fail(&(checker)->ra->fault, PHIAL_ERR_CHECK, inst, __VA_ARGS__)
#define CHECK_NAME(checker, loc) (ph_ra_loc_name((checker)->machine, loc).text)

/* Whether the client emits nothing for a well-formed instruction, and ignores its locations. */
static inline bool check_is_left_out(const struct checker *checker, const phial_ra_inst *inst)
{
    return inst->flags & PHIAL_RA_COPY ||
           (inst->num_operands > 0 && checker->result->locs[inst->first_operand] == 0);
}

static inline unsigned check_class_of(const struct checker *checker, operand_id operand)
{
    return checker->func->values[checker->func->operands[operand].value].cls;
}

/* The registers of class `cls` that a write of `loc` destroys. */
static inline uint64_t check_overlapping(const struct checker *checker, phial_ra_loc loc,
                                         unsigned cls)
{
    uint32_t index = phial_ra_index_of(loc);
    if (phial_ra_kind_of(loc) != PHIAL_RA_LOC_REG)
        return 0;
    if (checker->overlapping)
        return checker->overlapping[index][cls];
    return (uint64_t)(index / PHIAL_RA_MAX_REGS == cls) << phial_ra_reg_of(loc);
}

/* The registers of class `cls` that do not survive a clobber set, given as an instruction gives it.
 */
static inline uint64_t check_destroyed_by(const struct checker *checker, uint32_t set, unsigned cls)
{
    return set ? checker->destroyed[(size_t)(set - 1) * checker->machine->num_classes + cls] : 0;
}

static inline uint64_t check_destroyed(const struct checker *checker, const phial_ra_inst *inst,
                                       unsigned cls)
{
    return check_destroyed_by(checker, inst->clobbers, cls);
}

/* How an operand or an edit reads or writes a location. An `align` of 0 follows from the rest. */
struct check_access {
    uint16_t cls, size, align;
};

/* That of a value of the class; of a whole register, if `value` is NONE. */
static inline struct check_access check_access_of(const struct checker *checker, unsigned cls,
                                                  value_id value)
{
    const phial_ra_class *class = &checker->machine->classes[cls];
    phial_ra_size own = {0};
    if (checker->func->sizes && value != NONE)
        own = checker->func->sizes[value];
    return (struct check_access){(uint16_t)cls, own.size ? own.size : (uint16_t) class->spill_size,
                                 own.align || own.size ? own.align : (uint16_t) class->spill_align};
}

static inline struct check_access check_operand_access(const struct checker *checker,
                                                       operand_id operand)
{
    return check_access_of(checker, check_class_of(checker, operand),
                           checker->func->operands[operand].value);
}

static inline struct check_access check_edit_access(const struct checker *checker,
                                                    const phial_ra_edit *edit)
{
    return check_access_of(checker, edit->cls, edit->value);
}

/* Memory that is read at another size than it was written at is another place: which bytes such a
 * read would get depends on the machine. */
static inline uint64_t check_memory_key(phial_ra_loc loc, struct check_access access)
{
    return pair_key(loc, (uint32_t)access.size << 8 | access.cls);
}

/* The place of a register or of memory; NONE for memory that the result never names. */
static inline uint32_t check_place_of(const struct checker *checker, phial_ra_loc loc,
                                      struct check_access access)
{
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG)
        return phial_ra_index_of(loc);
    return map_get(&checker->memory_places, check_memory_key(loc, access));
}

/* The place in which `loc` holds `value`. */
static inline uint32_t check_place_for(const struct checker *checker, phial_ra_loc loc,
                                       value_id value)
{
    return check_place_of(checker, loc,
                          check_access_of(checker, checker->func->values[value].cls, value));
}

static inline uint32_t check_safepoint_subject(const struct checker *checker)
{
    return checker->func->num_values + checker->places.count;
}

/* The stack map of instruction `inst`, or an empty one. */
static inline phial_ra_stack_map check_map_of(const struct checker *checker, inst_id inst)
{
    return checker->map_of && checker->map_of[inst] ? *checker->map_of[inst]
                                                    : (phial_ra_stack_map){0};
}

/* Returns why `loc` cannot be accessed so, or NULL. */
const char *ph_check_location(const struct checker *checker, phial_ra_loc loc,
                              struct check_access access);

#endif
