/* `color`: iterated register coalescing (George and Appel, 1996), one class at a time, or all the
 * aliased classes of a file at once (Smith, Ramsey and Holloway, 2004).
 *
 * A value is first split into one live range for each loop that it is live in. Then, in rounds:
 *
 *   rewrite.c      restates the function on nodes, with the spill code decided so far;
 *                  boundaries.c, the starts and ends of its blocks
 *   interfere.c    builds their interference graph, in which phis are parallel copies
 *   coalesce.c     simplifies, coalesces, freezes and picks spills
 *   select.c       gives each node a colour, or fails to
 *   color.c        spills what failed, for another round
 *   write.c        turns the last round into the plan
 *
 * A range that fails is split around calls if that helps, and else spilled. A spilled range is
 * reloaded into short segments, each within a block and between calls; if one of those fails, into
 * a temporary for each operand. Temporaries are never spilled: if one fails, the exact solver pins
 * the registers of its instruction. So every round makes progress. */
#ifndef PHIAL_REGALLOC_COLOR_COLOR_H
#define PHIAL_REGALLOC_COLOR_COLOR_H

#include "base/map.h"
#include "regalloc/overlap/resolve.h"
#include "regalloc/plan/spills.h"

/* A place is a node, a PHIAL_RA_LOC_STACK location, or this: the value's own slot. */
#define IN_MEMORY NONE

enum range_state { RANGE_WHOLE, RANGE_SPLIT, RANGE_SPILLED };

struct live_range {
    uint32_t node; /* in the round `round` */
    uint8_t round;
    uint8_t state;
};

enum node_state { NODE_FIXED, NODE_LOW, NODE_MOVABLE, NODE_HIGH, NODE_MERGED, NODE_REMOVED };

struct node {
    uint64_t allowed;     /* a register that it interferes with is taken out of these */
    value_id value;       /* nodes that hold one value do not interfere */
    uint32_t leader;      /* union-find: itself, or a node that it was merged into */
    uint32_t range;       /* or NONE for a segment or a temporary */
    inst_id inst;         /* the first that reads or writes a segment or a temporary */
    float cost;           /* of spilling it */
    float split_cost;     /* of keeping it out of registers during calls; 0 if it meets none */
    float spill_priority; /* the cheaper of the two, summed over the nodes merged into it */
    uint32_t degree, num_moves;
    uint32_t squeeze; /* the most registers that its neighbours could take from it */
    index_vec neighbours, moves;
    uint8_t cls, state, color;
    bool spillable;
    bool failed;
};

/* A copy between places. */
struct link {
    uint32_t from, to;
    value_id value;
    value_id phi; /* that it feeds, on an edge; else NONE */
    bool clean;   /* memory has the value already */
    bool is_for_tie;
};

/* An instruction, with its links in the order in which they run. */
enum { LINKS_EVICT, LINKS_BEFORE, LINKS_AFTER, LINKS_STORE, NUM_LINK_STAGES };
struct step {
    inst_id inst;
    uint32_t links[NUM_LINK_STAGES + 1]; /* where each stage starts, and the last ends */
};

struct link_span {
    uint32_t first, end;
};

/* A value that is in a node as a block starts or ends. */
struct held_value {
    uint32_t value, node;
    bool clean;
};

struct color_block {
    uint32_t first_step, end_step;
    uint32_t first_entry, first_exit, end_exit; /* in `held` */
};

enum move_state { MOVE_QUEUED, MOVE_WAITING, MOVE_DONE };

/* A link between two nodes, which costs `weight` unless they get one colour. */
struct node_move {
    uint32_t a, b;
    float weight;
    uint8_t state;
};

struct colorer {
    struct arena *arena;
    const struct job *job;
    const phial_ra_func *func;
    const struct liveness *live;
    const web_id *webs;
    unsigned classes; /* one bit for each that is being coloured */
    bool is_aliased;
    uint32_t first_virtual; /* the nodes before it are registers: see node_of_reg() */
    /* By a node's class and then its neighbour's: the most registers that the neighbour blocks. */
    uint8_t worst[PHIAL_RA_MAX_CLASSES][PHIAL_RA_MAX_CLASSES];

    /* What the rounds so far have decided. */
    struct live_range
        *ranges;          /* a value's own in the loop that defines it, then those of `range_ids` */
    struct map range_ids; /* by value and loop */
    bool *alone;          /* by operand: it does not share a segment */
    bool *pinned;         /* by instruction */
    uint8_t round;

    /* This round. */
    VEC(struct node) nodes;
    uint32_t *places;       /* by operand: where it is read or written */
    uint32_t *places_after; /* by operand: where its value is just afterwards */
    VEC(struct link) links;
    VEC(struct step) steps;
    VEC(struct held_value) held;
    struct color_block *blocks;
    struct link_span *edge_links;
    /* If aliased: for each step, the nodes in `survivors` that are live after its LINKS_BEFORE, and
     * after its LINKS_AFTER. They are listed only where there is a copy to resolve. */
    struct link_span *live_after;
    index_vec survivors;
    struct map edges;    /* of the interference graph, as a set */
    VEC(uint64_t) pairs; /* the same, as first built */
    VEC(struct node_move) moves;
    index_vec removed; /* the nodes in the order that they left the graph */
    uint32_t max_edges;
    int64_t work_left;
};

/* Names every range. It and the steps that return a bool give false if the graph is too large. */
bool ph_color_split(struct colorer *c);
bool ph_color_rewrite(struct colorer *c);
bool ph_color_interfere(struct colorer *c);
bool ph_color_coalesce(struct colorer *c);
/* Leaves each leader with a colour, or `failed`. */
void ph_color_select(struct colorer *c);
void ph_color_write_plan(const struct colorer *c, struct spills *spills);

/* Records that two leaders, neither a register, interfere. Returns false if that was known. */
bool ph_color_add_edge(struct colorer *c, uint32_t a, uint32_t b);

static inline bool is_node(uint32_t place)
{
    return phial_ra_kind_of(place) == PHIAL_RA_LOC_NONE;
}

static inline uint32_t leader_of(const struct colorer *c, uint32_t node)
{
    struct node *nodes = c->nodes.at;
    while (nodes[node].leader != node)
        node = nodes[node].leader = nodes[nodes[node].leader].leader;
    return node;
}

static inline uint64_t edge_key(uint32_t a, uint32_t b)
{
    return pair_key(MIN(a, b), MAX(a, b));
}

static inline bool is_colored_class(const struct colorer *c, value_id value)
{
    return value != NONE && c->classes >> c->func->values[value].cls & 1;
}

static inline const struct bank *bank_of_value(const struct colorer *c, value_id value)
{
    return &c->job->banks[c->func->values[value].cls];
}

static inline uint32_t node_of_reg(const struct colorer *c, unsigned cls, unsigned reg)
{
    return (c->is_aliased ? cls * PHIAL_RA_MAX_REGS : 0) + reg;
}

/* The colours that `node` cannot have beside `other`, which has one. */
static inline uint64_t blocked_by(const struct colorer *c, const struct node *node,
                                  const struct node *other)
{
    if (LIKELY(!c->is_aliased))
        return bit(other->color);
    const struct bank *banks = c->job->banks;
    return regs_on_units(banks[node->cls].aliasing,
                         banks[other->cls].aliasing->units[other->color]);
}

/* What it costs to get `value` back into a register, for each time that happens. */
static inline float reload_cost(const struct colorer *c, value_id value)
{
    return c->func->values[value].flags & PHIAL_RA_RECOMPUTE ? 1 : 2;
}

#endif
