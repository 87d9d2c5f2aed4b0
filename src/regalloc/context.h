/* What a phial_ra keeps between calls. */
#ifndef PHIAL_REGALLOC_CONTEXT_H
#define PHIAL_REGALLOC_CONTEXT_H

#include <phial/regalloc.h>

#include "base/arena.h"
#include "regalloc/ids.h"

/* A class's allocation order, and what struct bank has of it. Most clients have one machine. */
struct known_order {
    uint32_t length;
    uint8_t order[PHIAL_RA_MAX_REGS];
    uint64_t allocatable, runs[PHIAL_RA_MAX_REGS];
};

struct phial_ra {
    struct fault fault;                              /* its place is an instruction */
    struct arena output;                             /* the result of the last run */
    struct arena scratch;                            /* reset at the start of each call */
    struct known_order orders[PHIAL_RA_MAX_CLASSES]; /* of the last machine */
};

/* Fails with PHIAL_ERR_INPUT unless `func` and its machine are well formed: every index is in
 * range, and each instruction and edge is one that the contract allows. */
void ph_ra_validate(struct phial_ra *ra, const phial_ra_func *func);

/* Its parts. Only a function that is not in SSA form, or has unreachable blocks, can fail the
 * second, which is about what is assigned twice or never. */
void ph_ra_validate_structure(struct phial_ra *ra, const phial_ra_func *func);
void ph_ra_validate_assignments(struct phial_ra *ra, const phial_ra_func *func);
void ph_ra_validate_sizes(struct phial_ra *ra, const phial_ra_func *func);
void ph_ra_validate_machine(struct phial_ra *ra, const phial_ra_machine *machine);

/* What those two ask of a machine that has `overlaps`, and of a function that has `sizes`. */
void ph_ra_validate_overlaps(struct phial_ra *ra, const phial_ra_machine *machine);
void ph_ra_validate_value_sizes(struct phial_ra *ra, const phial_ra_func *func);

/* What the first asks of a function that has PHIAL_RA_EXTENDED; and whether one, whose indices are
 * in range, needs that flag. */
void ph_ra_validate_extensions(struct phial_ra *ra, const phial_ra_func *func);
bool ph_ra_is_extended(const phial_ra_func *func);

/* The public calls of these names, for whole structs: see api.h. */
phial_status ph_ra_run(phial_ra *ra, const phial_ra_func *func, const phial_ra_options *options,
                       const phial_ra_result **result);
phial_status ph_ra_check(phial_ra *ra, const phial_ra_func *func, const phial_ra_result *result);
phial_status ph_ra_ranges(phial_ra *ra, const phial_ra_func *func, const phial_ra_result *result,
                          const phial_ra_range **ranges, uint32_t *num_ranges);
phial_status ph_ra_measure(phial_ra *ra, const phial_ra_func *func, const phial_ra_result *result,
                           phial_ra_stats *stats);
phial_status ph_ra_lower_phis(phial_ra *ra, const phial_ra_func *func, phial_ra_lowering *lowering);
phial_status ph_ra_resolve(phial_ra *ra, const phial_ra_parallel_copy *copy,
                           const phial_ra_edit **edits, uint32_t *num_edits);

static inline bool is_def(phial_ra_operand operand)
{
    return operand.role & PHIAL_RA_DEF; /* both kinds of def are odd */
}

/* The registers of class `cls` in a clobber set, which is 0 for none or else 1 + its index. */
static inline uint64_t clobbered_by_set(const phial_ra_func *func, uint32_t set, unsigned cls)
{
    return set ? func->clobbers[(size_t)(set - 1) * func->machine->num_classes + cls] : 0;
}

/* The registers of class `cls` that `inst` clobbers. */
static inline uint64_t clobbered_by(const phial_ra_func *func, const phial_ra_inst *inst,
                                    unsigned cls)
{
    return clobbered_by_set(func, inst->clobbers, cls);
}

/* ---- Extended functions --------------------------------------------------------------------- */

enum {
    EXTENDED_VALUE_FLAGS = PHIAL_RA_REFERENCE | PHIAL_RA_INTERIOR | PHIAL_RA_PINNED,
    EXTENDED_INST_FLAGS = PHIAL_RA_SAFEPOINT | PHIAL_RA_ROOTS_IN_MEMORY
};

static inline bool is_extended_tie(phial_ra_operand def, phial_ra_operand use)
{
    return def.role == PHIAL_RA_EARLY_DEF || use.constraint == PHIAL_RA_ANY;
}

static inline bool is_reference(const phial_ra_func *func, value_id value)
{
    return func->values[value].flags & (PHIAL_RA_REFERENCE | PHIAL_RA_INTERIOR);
}

static inline bool is_pinned(const phial_ra_func *func, value_id value)
{
    return func->values[value].flags & PHIAL_RA_PINNED;
}

static inline phial_ra_loc pinned_loc(const phial_ra_func *func, value_id value)
{
    return phial_ra_reg_loc(func->values[value].cls, func->anchors[value]);
}

/* The reference that `value` points into, or NONE. */
static inline value_id base_of(const phial_ra_func *func, value_id value)
{
    return func->values[value].flags & PHIAL_RA_INTERIOR ? func->anchors[value] : NONE;
}

/* As in the function's `def_edges` and `edge_clobbers`. */
static inline uint32_t edge_of_def(const phial_ra_func *func, operand_id operand)
{
    return func->def_edges ? func->def_edges[operand] : 0;
}

static inline uint32_t clobbers_of_edge(const phial_ra_func *func, edge_id edge)
{
    return func->edge_clobbers ? func->edge_clobbers[edge] : 0;
}

/* 0 if the client leaves it to be derived. */
static inline float given_edge_frequency(const phial_ra_func *func, edge_id edge)
{
    bool is_given = func->edge_frequencies && func->flags & PHIAL_RA_FREQUENCIES;
    return is_given ? func->edge_frequencies[edge] : 0;
}

#endif
