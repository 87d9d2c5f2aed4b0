/* The checker: proves a result right from the function and the result alone.
 *
 * It shares no logic with the allocators, and trusts nothing in the result. It has three stages:
 *
 *   form.c      each operand and edit, taken alone, is one that the contract allows
 *   timeline.c  numbers the steps of the allocated code, and lists those that write each place and
 *               each value; no two operands of an instruction collide
 *   values.c    every use reads the right value on every path */
#ifndef PHIAL_REGALLOC_CHECK_CHECK_H
#define PHIAL_REGALLOC_CHECK_CHECK_H

#include "base/map.h"
#include "base/vec.h"
#include "graph/flow.h"
#include "regalloc/context.h"
#include "regalloc/names.h"

/* A location as one class sees it. Registers come first, by their index; then memory, by `loc`. */
struct check_place {
    phial_ra_loc loc;
    uint16_t extent; /* it covers the locations [loc, loc + extent) */
    uint8_t cls;
    bool transient; /* the next instruction destroys it */
};

enum check_step_kind { CHECK_BLOCK_ENTRY, CHECK_EDIT, CHECK_EDGE_EDIT, CHECK_INST };

/* The steps of a block are its entry, its edits and instructions, then those of its split edges.
 * Blocks follow the flow's order. Point p is the moment just before step p. */
struct check_step {
    enum check_step_kind kind;
    uint32_t index;     /* of the block, edit or instruction */
    uint32_t inst;      /* the instruction that it is or precedes; for an edge, the terminator */
    uint32_t last_inst; /* the latest CHECK_INST step, this one included; or 0 */
};

struct check_span {
    uint32_t first, end;
};

/* A step writes a place or assigns a value. */
struct check_write {
    uint32_t step;
    uint32_t source; /* for a value: the operand, or the parameter's position in its block */
};

struct checker {
    struct phial_ra *ra;
    struct arena *arena;
    const phial_ra_machine *machine;
    const phial_ra_func *func;
    const phial_ra_result *result;

    /* From ph_check_form(). */
    struct flow flow;
    uint64_t allocatable[PHIAL_RA_MAX_CLASSES];
    uint32_t *first_edit; /* block b's edits are [first_edit[b], first_edit[b + 1]) */
    uint32_t *split_of;   /* for each edge, or NONE */

    /* From ph_check_timeline(). */
    VEC(struct check_place) places;
    struct map memory_places;
    struct check_step *steps;
    uint32_t num_steps;
    struct check_span *block_steps, *edge_steps;
    /* Value v is subject v, and place p is subject num_values + p. Subject s has the writes
     * [first_write[s], first_write[s + 1]), by step. Those of a transient place omit its loss. */
    uint32_t *first_write;
    struct check_write *writes;
};

/* `value` must be in `place` over the instructions [first_inst, end_inst). */
typedef void check_observer(void *user, uint32_t value, phial_ra_loc loc, uint32_t first_inst,
                            uint32_t end_inst);

/* The stages, in order. Each fails with PHIAL_ERR_CHECK. The first also starts the call, and
 * validates the function. `observe` may be NULL; it may be told of one instruction many times. */
void ph_check_form(struct checker *checker);
void ph_check_timeline(struct checker *checker);
void ph_check_values(struct checker *checker, check_observer *observe, void *user);

/* For messages: "the edit rax <- slot 8 before instruction 3", or "... on the edge @1 -> @2". */
const char *ph_check_describe_edit(const struct checker *checker, const phial_ra_edit *edit,
                                   uint32_t edge);

#define CHECK_FAIL(checker, inst, ...)                                                             \
    ph_fail(&(checker)->ra->fault, PHIAL_ERR_CHECK, inst, __VA_ARGS__)
#define CHECK_NAME(checker, loc) (ph_ra_loc_name((checker)->machine, loc).text)

/* Whether the client emits nothing for a well-formed instruction, and ignores its locations. */
static inline bool check_is_left_out(const struct checker *checker, const phial_ra_inst *inst)
{
    return inst->flags & PHIAL_RA_COPY ||
           (inst->num_operands == 1 && checker->result->locs[inst->first_operand] == 0);
}

static inline unsigned check_class_of(const struct checker *checker, uint32_t operand)
{
    return checker->func->values[checker->func->operands[operand].value].cls;
}

/* The place of a register or of memory; NONE for memory that the result never names. */
static inline uint32_t check_place_of(const struct checker *checker, phial_ra_loc loc, unsigned cls)
{
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG)
        return phial_ra_index_of(loc);
    return map_get(&checker->memory_places, pair_key(loc, cls));
}

#endif
