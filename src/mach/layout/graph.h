/* The graph of an allocated function, from which its code is laid out and written. */
#ifndef PHIAL_MACH_LAYOUT_GRAPH_H
#define PHIAL_MACH_LAYOUT_GRAPH_H

#include "mach/mach.h"

/* An index in `fragments`, and the label of that fragment. */
typedef uint32_t fragment_id;

/* A straight run of code. The first fragments are the allocator's blocks. The others hold the edits
 * of an edge, a prologue, an epilogue, or a return: a block that returns jumps to one of those, so
 * that returns are shared or copied as any other code is. */
struct fragment {
    uint32_t first_inst, end_inst;
    const phial_ra_edit *edits, *end_of_edits;
    uint32_t first_arc, num_arcs;
    uint32_t num_preds; /* 0 if it is left out, or is the entry */
    uint32_t block;     /* the allocator's block that it is, or that it belongs after */
    fragment_id next;   /* in the layout, or NONE */
    float frequency;
    uint8_t ending;
    bool framed; /* it runs between the prologue and the epilogue */
    bool has_prologue, has_epilogue;
    uint8_t align;      /* in bytes, or 0 */
    bool is_case;       /* a jump table leads to it */
    bool is_addressed;  /* the indirect jump does */
    bool is_landed_in;  /* the unwinder does */
    bool copies_target; /* its jump gives way to a copy of the branch or tail call that is there */
    bool is_pad;        /* it repeats what follows the call of its block: see ir/exceptions.h */
};

struct arc {
    fragment_id target;
    float frequency;
};

struct layout {
    struct mach *m;
    VEC(struct fragment) fragments;
    VEC(struct arc) arcs; /* the first are the allocator's edges */
};

/* Whether it has one or two arcs, of which one needs no jump if it leads to the next fragment. */
static inline bool may_fall_through(const struct fragment *fragment)
{
    return fragment->ending == END_JUMP || fragment->ending == END_BRANCH;
}

/* Whether it ends in a branch, and an arc of that to `target` would go back to a loop's header. */
static inline bool closes_loop(const struct fragment *fragment, fragment_id target)
{
    return (fragment->ending == END_BRANCH) & (target <= fragment->block);
}

/* How many of its first arcs need no jump if they lead to the next fragment. */
static inline uint32_t count_falling_arcs(const struct fragment *fragment)
{
    return may_fall_through(fragment) ? fragment->num_arcs : fragment->ending == END_UNWIND;
}

/* Its instructions and edits, whether or not they take any code. */
static inline size_t count_steps(const struct fragment *fragment)
{
    return fragment->end_inst - fragment->first_inst +
           (size_t)(fragment->end_of_edits - fragment->edits);
}

static inline struct arc *arcs_of(const struct layout *layout, const struct fragment *fragment)
{
    return layout->arcs.at + fragment->first_arc;
}

/* How many instructions it has of the allocator's and of its edits, counted up to `enough`. */
static inline uint32_t count_code(const struct mach *m, const struct fragment *fragment,
                                  uint32_t enough)
{
    uint32_t size = (uint32_t)(fragment->end_of_edits - fragment->edits);
    for (uint32_t i = fragment->first_inst; (i < fragment->end_inst) & (size < enough); i++)
        size += has_row(selected_insn(m, i)) && !is_dropped(m, &m->func.insts[i]);
    return size;
}

#endif
