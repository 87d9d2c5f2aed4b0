/* A function's arrays while they grow: what the builder, the text reader and demotion fill. */
#ifndef PHIAL_REGALLOC_DRAFT_H
#define PHIAL_REGALLOC_DRAFT_H

#include <phial/regalloc.h>

#include "base/vec.h"

struct func_draft {
    VEC(phial_ra_value) values;
    VEC(phial_ra_size) sizes; /* empty, or by the end one for each value */
    VEC(phial_ra_block) blocks;
    VEC(phial_ra_inst) insts;
    VEC(phial_ra_operand) operands;
    VEC(phial_ra_edge) edges;
    index_vec params, args;
    VEC(uint64_t) clobbers;
    index_vec anchors, def_edges, edge_clobbers; /* like `sizes` */
    VEC(float) edge_frequencies;                 /* likewise */
    uint32_t flags;
};

/* Starts a block. Whatever is added until the next one starts is in it. */
void ph_draft_start_block(struct arena *arena, struct func_draft *draft, float frequency);

/* Gives each value that has no size yet the ordinary one. */
void ph_draft_pad_sizes(struct arena *arena, struct func_draft *draft);

/* Sets an element of `anchors`, `def_edges` or `edge_clobbers`. Those that it skips are 0. */
void ph_draft_set(struct arena *arena, index_vec *array, uint32_t index, uint32_t element);

/* Sets the last edge's frequency. Edges that are given none have 0. */
void ph_draft_set_edge_frequency(struct arena *arena, struct func_draft *draft, float frequency);

/* Gives each of the optional arrays its whole length, unless it is empty. */
void ph_draft_complete(struct arena *arena, struct func_draft *draft);

/* Sets the length of each block's ranges, and returns a view of the arrays. */
phial_ra_func ph_draft_finish(struct func_draft *draft, const phial_ra_machine *machine);

#endif
