/* Extended functions: collectors, deoptimisation, pinned values, effects that differ by edge, and
 * the rarer constraints.
 *
 * No allocator knows of these. The function is restated without them, allocated like any other, and
 * the result is put back in the client's terms:
 *
 *   validate.c  says which extended functions are valid
 *   restate.c   writes the plain function; operands.c, each instruction of it
 *   recover.c   takes its result back, through edit_list.c
 *   trace.c     finds what lives through each safepoint and each edge's clobbers, and where
 *   roots.c     makes stack maps of that, and shelters registers that would not survive;
 *               shelter_stores.c says where those are stored */
#ifndef PHIAL_REGALLOC_EXTEND_EXTEND_H
#define PHIAL_REGALLOC_EXTEND_EXTEND_H

#include "base/map.h"
#include "regalloc/analysis/job.h"
#include "regalloc/plan/resolve.h"

/* A place for edits: before an instruction, or, counting on from those, on an edge. */
typedef uint32_t gap_id;

static inline gap_id gap_on_edge(const phial_ra_func *func, edge_id edge)
{
    return func->num_insts + edge;
}

/* Whether a collector treats the two alike, so that they may share a place. */
static inline bool are_alike(const phial_ra_func *func, value_id a, value_id b)
{
    return is_reference(func, a) == is_reference(func, b) && base_of(func, a) == base_of(func, b);
}

/* The registers of class `cls` that overlap any of `regs`, which has a mask for each class. */
uint64_t ph_regs_touched(const phial_ra_machine *machine, const uint64_t *regs, unsigned cls);

/* Those that do not survive a clobber set, which is 0 for none or else 1 + its index. */
static inline uint64_t destroyed_by_set(const phial_ra_func *func, uint32_t set, unsigned cls)
{
    size_t width = func->machine->num_classes;
    return set ? ph_regs_touched(func->machine, func->clobbers + (set - 1) * width, cls) : 0;
}

static inline uint64_t clobbered_on(const phial_ra_func *func, edge_id edge, unsigned cls)
{
    return destroyed_by_set(func, clobbers_of_edge(func, edge), cls);
}

/* The bytes that `value` takes. */
static inline uint32_t bytes_of(const phial_ra_func *func, value_id value)
{
    uint32_t own = func->sizes ? func->sizes[value].size : 0;
    return own ? own : func->machine->classes[func->values[value].cls].spill_size;
}

/* Allocates a well-formed function, which may be extended. */
phial_ra_result *ph_allocate_extended(phial_ra *ra, const phial_ra_func *func,
                                      const phial_ra_options *options);

/* By value: whether it is a temporary, which has no flags and which nothing reads. */
const bool *ph_find_temporaries(struct arena *arena, const phial_ra_func *func);

/* `inst` may be NONE. */
bool ph_has_early_def_and_clobbers(const phial_ra_func *func, inst_id inst);
bool ph_has_safepoint(const phial_ra_func *func);

/* ---- Edits ---------------------------------------------------------------------------------- */

/* The edits of one gap run stage by stage, and within one in the order added. */
enum edit_stage { EDIT_UNSHELTER, EDIT_ARRIVE, EDIT_ORDINARY, EDIT_SHELTER, NUM_EDIT_STAGES };

/* The edits of a result, while they come in any order. It is empty if all but `job` is zero. */
struct edit_list {
    const struct job *job;
    edit_vec edits;
    VEC(uint64_t) keys;
};

void ph_list_edit(struct edit_list *list, gap_id gap, enum edit_stage stage, phial_ra_edit edit);

/* Adds all of a result's edits, as ordinary ones. */
void ph_list_edits_of(struct edit_list *list, const phial_ra_result *result);

/* Makes the list the edits and splits of `result`. */
void ph_install_edits(struct edit_list *list, phial_ra_result *result);

/* Where to find a result's edits. */
struct edit_index {
    uint32_t *first;          /* those before instruction i are [first[i], first[i + 1]) */
    phial_ra_split *split_of; /* by edge; zeroed if it has none */
};

/* `result` may be NULL, and then has no edits. */
struct edit_index ph_index_edits(const struct job *job, const phial_ra_result *result);

/* ---- Results -------------------------------------------------------------------------------- */

/* A result in the client's terms, while it can still change. */
struct extended_result {
    const struct job *job;
    phial_ra_result *result;
    phial_ra_loc *locs; /* the result's */
    struct map bases;   /* from a safepoint and a base that it needs, to where that is */
};

/* Honours the edges' clobbers, and adds the stack maps. */
void ph_find_roots(struct extended_result *extended);

#endif
