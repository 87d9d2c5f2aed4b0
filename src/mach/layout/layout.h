/* The graph of an allocated function, from which its code is laid out and written. */
#ifndef PHIAL_MACH_LAYOUT_LAYOUT_H
#define PHIAL_MACH_LAYOUT_LAYOUT_H

#include "mach/mach.h"

/* Sizes are counted no further than this. */
enum { MAX_COPIED_SIZE = 8 };

/* A run of code, whose label is its index. The first nodes are the allocator's blocks. The others
 * hold the edits of an edge, an epilogue, or a return: a block that returns jumps to one of those,
 * so that returns are shared or copied as any other code is. */
struct node {
    uint32_t first_inst, end_inst;
    const phial_ra_edit *edits, *end_of_edits;
    uint32_t first_arc, num_arcs;
    uint32_t num_preds; /* 0 if it is left out, or is the entry */
    uint32_t block;     /* the allocator's block that it is, or that it belongs after */
    uint32_t next;      /* in the layout, or NONE */
    float frequency;
    uint8_t ending;
    uint8_t size; /* in instructions, for one that jumps or returns, without its jump */
    bool framed;  /* it runs between the prologue and the epilogue */
    bool has_prologue, has_epilogue;
    bool aligned;
    bool is_case; /* a jump table leads to it */
};

struct arc {
    uint32_t target;
    float frequency;
};

struct layout {
    struct mach *m;
    VEC(struct node) nodes;
    VEC(struct arc) arcs; /* the first are the allocator's edges */
};

/* The block at whose start the prologue should run. It dominates all that needs the frame, and is
 * in no loop. Needs the nodes of the blocks and of the edges. */
uint32_t ph_place_prologue(const struct layout *layout);

/* Sets each node's `next` and `aligned`. The entry comes first. */
void ph_order_nodes(struct layout *layout);

/* Fills m->code. */
void ph_write_nodes(const struct layout *layout);

/* Append the code of one edit or instruction alone. `label` is where a branch goes, or NONE. */
void ph_write_edit(struct mach *m, const phial_ra_edit *edit);
void ph_write_inst(struct mach *m, uint32_t inst, uint32_t label);

static inline struct arc *arcs_of(const struct layout *layout, const struct node *node)
{
    return layout->arcs.at + node->first_arc;
}

static inline const struct insn *selected_insn(const struct mach *m, uint32_t inst)
{
    return &m->selected[m->insn_of[inst]];
}

/* Whether an instruction defines a constant that all its readers make for themselves. */
static inline bool is_dropped(const struct mach *m, const phial_ra_inst *inst)
{
    return inst->num_operands == 1 && m->result->locs[inst->first_operand] == 0;
}

#endif
