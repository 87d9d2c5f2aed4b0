/* One iteration of a loop, as a graph of expressions without control flow.
 *
 * An integer node stands for a signed number of 64 bits, however few lanes will hold it. A word is
 * extended by its sign, so an extension that changes nothing has no node, and neither has a test
 * that the operands' bounds decide. A condition is a mask: -1 or 0. For
 *
 *     int v = b[i] + c[i];  a[i] = v > 255 ? 255 : v;        on bytes
 *
 * the nodes are two loads within [0, 255], their sum within [0, 510], and a selection, which the
 * rules make a minimum and then a saturating sum of the loads.
 *
 * No two nodes are alike, and each comes after its operands. Node 0 is none: it is what is made of
 * anything that cannot be vectorised. */
#ifndef PHIAL_OPT_VECTOR_LOOP_GRAPH_H
#define PHIAL_OPT_VECTOR_LOOP_GRAPH_H

#include "ir/func.h"

typedef uint32_t node_index;

enum node_kind {
    /* These are invariant. */
    NODE_CONSTANT, /* `number` */
    NODE_OUTER,    /* the value `number`, from before the loop */
    NODE_SCALAR,   /* as the scalar instruction `op`; an OP_SYMBOL's or an OP_LOAD's has `number` */

    NODE_LINEAR,   /* args[0], which is invariant or none, + `number` + `step` * the iteration */
    NODE_LOADED,   /* from the location `number`; sub: access */
    NODE_CARRIED,  /* the carried value `number`, if it is a reduction */
    NODE_PREVIOUS, /* the same, if it is only what another node was in the iteration before */
    NODE_WOVEN,    /* the lanes of `sub` nodes in turn, which are `members` from `number` on */

    /* As `op`, which is a scalar opcode unless there is none for the purpose. OP_VCMP makes a mask,
     * and OP_VBLEND reads one. OP_SHR is of longs. OP_SITOF reads any integer. These have an access
     * in `sub`, which their operands fit: OP_VADDSAT, OP_VSUBSAT, OP_VAVG, OP_VMULH, OP_VMULQ15.
     * OP_VNARROW clamps its one operand to that of its own. */
    NODE_LANEWISE
};

struct bounds {
    int64_t low, high;
};

struct node {
    uint8_t kind, op, type, sub, from;
    node_index args[3];
    int64_t number, step;

    /* These follow from the rest. */
    struct bounds bounds;
    uint32_t carried; /* the set of the carried values, but for inductions, that it depends on */

    /* From ph_choose_widths(). */
    uint8_t demand; /* how many of its low bits are needed; 0 if it is unused */
    uint8_t size;   /* of the lanes in which it is computed; 0 if any will do */
    uint8_t right;  /* how many low bits of those are right, or EXACT */
};

/* A lane that is exact gives the node's number, when it is extended as its bounds say. */
enum { EXACT = 64 };

struct graph;

/* For a NODE_LANEWISE that is about to be added: a node that can stand for it, or 0. */
typedef node_index node_rules(struct graph *g, struct node node);

struct graph {
    node_rules *rules;
    struct arena *arena;
    VEC(struct node) nodes;
    struct map known;
    index_vec members;
    struct func *sketch; /* in which constants are folded */
};

/* `base` + `offset` + `step` * the iteration. */
struct linear {
    node_index base; /* or 0 */
    int64_t offset, step;
};

void ph_graph_init(struct graph *g, node_rules *rules, struct func *sketch, struct arena *arena);

/* The node that is just like `node`, which is added if it is new. It is given its bounds, unless it
 * is one of the kinds that only the caller can know about. */
node_index ph_intern_node(struct graph *g, struct node node);

/* The simplest node for an operation. Its kind follows from its operands. */
node_index ph_make_node(struct graph *g, struct node node);

node_index ph_number_node(struct graph *g, enum type type, int64_t number);

/* Whether the integer `n`, read at `type`, is linear or invariant. */
bool ph_read_linear(const struct graph *g, node_index n, enum type type, struct linear *linear);
node_index ph_linear_node(struct graph *g, enum type type, struct linear linear);

/* The mask for whether `n` is not 0. */
node_index ph_mask_of(struct graph *g, node_index n);

/* Those of idioms.c. */
node_rules ph_match_idiom;

/* From those of its operands. */
struct bounds ph_bounds_of(const struct graph *g, const struct node *node);

/* Nodes move as others are added, so they are read as copies. */
static inline struct node node_at(const struct graph *g, node_index n)
{
    return g->nodes.at[n];
}

static inline struct bounds bounds_at(const struct graph *g, node_index n)
{
    return g->nodes.at[n].bounds;
}

static inline bool is_invariant(const struct graph *g, node_index n)
{
    unsigned kind = g->nodes.at[n].kind;
    return kind == NODE_CONSTANT || kind == NODE_OUTER || kind == NODE_SCALAR;
}

static inline bool is_constant(const struct graph *g, node_index n)
{
    return g->nodes.at[n].kind == NODE_CONSTANT;
}

static inline bool is_equal_to(const struct graph *g, node_index n, int64_t number)
{
    return is_constant(g, n) && g->nodes.at[n].number == number;
}

static inline bool is_lanewise(const struct graph *g, node_index n, enum op op)
{
    return g->nodes.at[n].kind == NODE_LANEWISE && g->nodes.at[n].op == op;
}

static inline node_index make_unary(struct graph *g, enum op op, enum type type, unsigned sub,
                                    node_index x)
{
    return ph_make_node(g, (struct node){.op = op, .type = type, .sub = sub, .args = {x}});
}

static inline node_index make_binary(struct graph *g, enum op op, enum type type, node_index x,
                                     node_index y)
{
    return ph_make_node(g, (struct node){.op = op, .type = type, .args = {x, y}});
}

static inline node_index make_with_number(struct graph *g, enum op op, enum type type, node_index x,
                                          int64_t number)
{
    return make_binary(g, op, type, x, ph_number_node(g, type, number));
}

static inline node_index make_extension(struct graph *g, enum access access, node_index x)
{
    return make_unary(g, OP_EXT, access == ACCESS_UW ? TYPE_L : TYPE_W, access, x);
}

/* `op` is OP_CMP, of invariants, or OP_VCMP. */
static inline node_index make_comparison(struct graph *g, enum op op, enum condition condition,
                                         enum type from, node_index x, node_index y)
{
    return ph_make_node(
        g, (struct node){.op = op, .type = TYPE_W, .sub = condition, .from = from, .args = {x, y}});
}

static inline node_index make_blend(struct graph *g, enum type type, node_index mask,
                                    node_index yes, node_index no)
{
    return ph_make_node(g, (struct node){.op = OP_VBLEND, .type = type, .args = {mask, yes, no}});
}

/* ---- Bounds --------------------------------------------------------------------------------- */

/* Of what an integer access loads. */
static inline struct bounds access_bounds(unsigned access)
{
    unsigned width = 8 * access_size(access);
    if (is_unsigned(access))
        return (struct bounds){0, (int64_t)low_bits(width)};
    return (struct bounds){-(int64_t)low_bits(width - 1) - 1, (int64_t)low_bits(width - 1)};
}

static inline struct bounds type_bounds(unsigned type)
{
    return access_bounds(type == TYPE_W ? ACCESS_SW : ACCESS_L);
}

static inline bool is_within(struct bounds inner, struct bounds outer)
{
    return inner.low >= outer.low && inner.high <= outer.high;
}

static inline bool fits_access(struct bounds bounds, unsigned access)
{
    return is_within(bounds, access_bounds(access));
}

static inline struct bounds hull_of(struct bounds a, struct bounds b)
{
    return (struct bounds){MIN(a.low, b.low), MAX(a.high, b.high)};
}

static inline bool fits_signed(struct bounds bounds, unsigned size)
{
    return fits_access(bounds, as_signed(widest_access(size)));
}

/* Whether lanes of `size` bytes hold every such number, as signed or as unsigned. */
static inline bool fits_size(struct bounds bounds, unsigned size)
{
    return fits_signed(bounds, size) || fits_access(bounds, widest_access(size));
}

static inline bool is_mask(const struct graph *g, node_index n)
{
    return is_within(bounds_at(g, n), (struct bounds){-1, 0});
}

/* Arithmetic that may have wrapped has the bounds of its type. */
static inline bool may_have_wrapped(struct node node)
{
    return is_within(type_bounds(node.type), node.bounds);
}

#endif
