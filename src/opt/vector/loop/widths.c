/* How wide each node's lanes are.
 *
 * C computes on words, but sixteen bytes cost a quarter as much as sixteen words. A node can be
 * narrow for two reasons: its users read only its low bits, or its bounds are small. A pass
 * backwards finds how many bits are demanded of each. A pass forwards then gives each node lanes
 * that are wide enough for the lesser of the two, and wider if that saves converting its operands.
 */
#include "ir/arithmetic.h"
#include "opt/vector/loop/plan.h"

/* Of the lanes that hold `bits`. */
static unsigned size_for(unsigned bits)
{
    return bits > 32 ? 8 : bits > 16 ? 4 : bits > 8 ? 2 : 1;
}

static unsigned least_size(struct bounds bounds)
{
    return fits_size(bounds, 1) ? 1 : fits_size(bounds, 2) ? 2 : fits_size(bounds, 4) ? 4 : 8;
}

static unsigned least_signed_size(struct bounds bounds)
{
    return least_size(hull_of(bounds, (struct bounds){-1, -1}));
}

/* How an operation's result depends on its operands. */
enum shape {
    SHAPE_NONE,  /* vectors lack it */
    SHAPE_WRAPS, /* low bits come from low bits alone */
    SHAPE_RIGHT, /* a shift by a constant */
    SHAPE_EXTENDS,
    SHAPE_ORDERS,   /* it needs whole numbers, in any lanes that hold them */
    SHAPE_IN_LANES, /* of the access that it names */
    SHAPE_FULL,     /* in lanes of its type */
    SHAPE_CONVERTS
};

static enum shape shape_of(const struct graph *g, const struct node *node)
{
    switch (node->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_NEG:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_VBLEND:
        return is_float(node->type) ? SHAPE_FULL : SHAPE_WRAPS;
    case OP_SHL:
    case OP_SHR:
    case OP_SAR:
        if (!is_constant(g, node->args[1]) || node->op == OP_SHR)
            return is_invariant(g, node->args[1]) ? SHAPE_FULL : SHAPE_NONE;
        return node->op == OP_SHL ? SHAPE_WRAPS : SHAPE_RIGHT;
    case OP_EXT:
        return SHAPE_EXTENDS;
    case OP_MIN:
    case OP_MAX:
    case OP_UMIN:
    case OP_UMAX:
    case OP_ABS:
    case OP_VABSDIFF:
        return is_float(node->type) ? SHAPE_FULL : SHAPE_ORDERS;
    case OP_VCMP:
        return is_float(node->from) ? SHAPE_CONVERTS : SHAPE_ORDERS;
    case OP_VADDSAT:
    case OP_VSUBSAT:
    case OP_VAVG:
    case OP_VMULH:
    case OP_VMULQ15:
    case OP_VNARROW:
        return SHAPE_IN_LANES;
    case OP_DIV:
        return is_float(node->type) ? SHAPE_FULL : SHAPE_NONE;
    case OP_SQRT:
    case OP_VPMIN:
    case OP_VPMAX:
    case OP_BSWAP:
    case OP_POPCNT:
    case OP_CAST:
    case OP_FCONV:
    case OP_COPYSIGN:
        return SHAPE_FULL;
    case OP_SITOF:
    case OP_UITOF:
    case OP_FTOSI:
    case OP_FTOUI:
        return SHAPE_CONVERTS;
    default:
        return is_rounding(node->op) ? SHAPE_FULL : SHAPE_NONE;
    }
}

static unsigned count_of(const struct graph *g, const struct node *shift)
{
    return (unsigned)node_at(g, shift->args[1]).number;
}

/* The bits of an operand that a conjunction with a constant keeps, or EXACT. */
static unsigned kept_bits(const struct graph *g, const struct node *node)
{
    int64_t mask = node_at(g, node->args[1]).number;
    bool keeps_few = node->op == OP_AND && is_constant(g, node->args[1]) && mask > 0;
    return keeps_few ? highest_bit((uint64_t)mask) + 1 : EXACT;
}

/* ---- Backwards ------------------------------------------------------------------------------ */

static void demand(struct graph *g, node_index n, unsigned bits)
{
    struct node *node = &g->nodes.at[n];
    node->demand = (uint8_t)MAX(node->demand, MIN(bits, EXACT));
}

static unsigned operand_demand(const struct graph *g, const struct node *node, unsigned i)
{
    unsigned bits = MIN(node->demand, 8 * least_size(node->bounds));
    switch (shape_of(g, node)) {
    case SHAPE_WRAPS:
        if (node->op == OP_SHL)
            return bits > count_of(g, node) ? bits - count_of(g, node) : 1;
        return node->op == OP_VBLEND && i == 0 ? EXACT : MIN(bits, kept_bits(g, node));
    case SHAPE_RIGHT:
        bits = node->demand + count_of(g, node);
        return bits <= 8 * least_size(bounds_at(g, node->args[0])) ? bits : EXACT;
    case SHAPE_EXTENDS:
        return MIN(node->demand, 8 * access_size(node->sub));
    default:
        return EXACT;
    }
}

static void demand_roots(struct plan *plan)
{
    for (uint32_t i = 0; i < plan->places.count; i++)
        if (plan->places.at[i].record)
            demand(&plan->graph, plan->places.at[i].record, 8u * plan->places.at[i].size);
    for (uint32_t i = 0; i < plan->carried.count; i++) {
        const struct carried *carried = &plan->carried.at[i];
        for (unsigned k = 0; k < carried->num_terms; k++)
            demand(&plan->graph, carried->terms[k],
                   op_is(carried->op, ASSOCIATES) ? carried->bits : EXACT);
        if (carried->role == ROLE_RECURRENCE) {
            demand(&plan->graph, carried->value, EXACT);
            demand(&plan->graph, carried->next, EXACT);
        }
    }
}

/* ---- Forwards ------------------------------------------------------------------------------- */

/* Of a node's operands, but for a blend's mask. Only those that have lanes count. */
struct survey {
    unsigned narrowest, widest, right;
    struct bounds bounds;
};

static struct survey survey_operands(const struct graph *g, const struct node *node)
{
    unsigned first = node->op == OP_VBLEND;
    struct survey s = {0, 0, EXACT, bounds_at(g, node->args[first])};
    for (unsigned i = first; i < COUNT_OF(node->args) && node->args[i]; i++) {
        const struct node *operand = &g->nodes.at[node->args[i]];
        s.bounds = hull_of(s.bounds, operand->bounds);
        s.right = MIN(s.right, operand->right);
        s.widest = MAX(s.widest, operand->size);
        if (operand->size)
            s.narrowest = s.narrowest ? MIN(s.narrowest, operand->size) : operand->size;
    }
    if (!s.widest && first)
        s.narrowest = s.widest = node_at(g, node->args[0]).size;
    return s;
}

static void set_lanes(struct node *node, unsigned size, unsigned right)
{
    node->size = (uint8_t)size;
    node->right = (uint8_t)(right < 8 * size                ? right
                            : fits_size(node->bounds, size) ? EXACT
                                                            : 8 * size);
}

static unsigned least_wrapping_size(const struct node *node)
{
    return MIN(size_for(node->demand), least_size(node->bounds));
}

static void size_wrapping(const struct graph *g, struct node *node, struct survey s)
{
    unsigned least = least_wrapping_size(node);
    if (node->op == OP_SHL) {
        least = MAX(least, size_for(count_of(g, node) + 1));
        s.right += count_of(g, node);
    }
    if (s.right >= kept_bits(g, node))
        s.right = EXACT;
    unsigned size = MAX(s.narrowest, MIN(s.widest, size_for(node->demand)));
    size = MIN(size, type_size(node->type));
    if (size < least || s.right < MIN(node->demand, 8 * size))
        size = least;
    set_lanes(node, size, s.right);
}

static void size_right_shift(const struct graph *g, struct node *node)
{
    struct node x = node_at(g, node->args[0]);
    unsigned count = count_of(g, node), whole = least_size(x.bounds);
    unsigned size = MAX(MIN(size_for(node->demand + count), whole), x.size);
    if (x.right == EXACT && size >= whole)
        set_lanes(node, size, EXACT);
    else
        set_lanes(node, size, MIN(x.right, 8 * size) - count);
}

static void size_extension(const struct graph *g, struct node *node)
{
    struct node x = node_at(g, node->args[0]);
    unsigned own = access_size(node->sub);
    if (node->demand <= 8 * own && x.size > own) {
        node->size = x.size;
        node->right = (uint8_t)MIN(x.right, 8 * own);
    } else if (node->demand <= 8 * own) {
        set_lanes(node, MAX(size_for(node->demand), x.size), x.right);
    } else {
        set_lanes(node, MAX(own, MIN(x.size, size_for(node->demand))), EXACT);
    }
}

static unsigned size_ordering(const struct node *node, struct survey s)
{
    unsigned least = node->op == OP_ABS ? least_signed_size(s.bounds) : least_size(s.bounds);
    return MAX(least, MIN(s.narrowest, type_size(node->op == OP_VCMP ? node->from : node->type)));
}

/* Returns 0 if no lanes will do. */
static unsigned size_conversion(const struct graph *g, const struct node *node)
{
    if (node->op == OP_VCMP)
        return type_size(node->from);
    if (is_integer(node->type))
        return type_size(node->type);
    bool fits = node->op == OP_SITOF && fits_size(bounds_at(g, node->args[0]), 4);
    return node->type == TYPE_D || fits ? type_size(node->type) : 0;
}

static bool size_operation(const struct graph *g, struct node *node)
{
    struct survey s = survey_operands(g, node);
    switch (shape_of(g, node)) {
    case SHAPE_WRAPS:
        size_wrapping(g, node, s);
        break;
    case SHAPE_RIGHT:
        size_right_shift(g, node);
        break;
    case SHAPE_EXTENDS:
        size_extension(g, node);
        break;
    case SHAPE_ORDERS:
        set_lanes(node, size_ordering(node, s), EXACT);
        break;
    case SHAPE_IN_LANES:
        set_lanes(node, access_size(node->sub), EXACT);
        break;
    case SHAPE_FULL:
        set_lanes(node, type_size(node->type), EXACT);
        break;
    case SHAPE_CONVERTS:
        node->size = (uint8_t)size_conversion(g, node);
        break;
    default:
        break;
    }
    return node->size != 0;
}

static void size_woven(const struct graph *g, struct node *node)
{
    unsigned right = EXACT;
    bool varies = false;
    for (unsigned i = 0; i < node->sub; i++) {
        node_index member = g->members.at[node->number + i];
        right = MIN(right, node_at(g, member).right);
        varies |= !is_invariant(g, member);
    }
    if (varies)
        set_lanes(node, is_float(node->type) ? type_size(node->type) : least_wrapping_size(node),
                  right);
}

static bool size_node(struct plan *plan, struct node *node)
{
    node->right = EXACT;
    switch (node->kind) {
    case NODE_LINEAR:
        set_lanes(node, MIN(size_for(node->demand), type_size(node->type)), EXACT);
        return true;
    case NODE_LOADED:
        node->size = (uint8_t)access_size(node->sub);
        plan->places.at[node->number].is_read = true;
        return true;
    case NODE_PREVIOUS:
        node->size =
            (uint8_t)(is_float(node->type) ? type_size(node->type) : least_size(node->bounds));
        return true;
    case NODE_WOVEN:
        size_woven(&plan->graph, node);
        return true;
    case NODE_CARRIED:
        return refuse(plan, "a value is carried from one iteration to the next");
    case NODE_LANEWISE:
        return size_operation(&plan->graph, node) || refuse(plan, "vectors lack an operation");
    default:
        return true;
    }
}

bool ph_choose_widths(struct plan *plan)
{
    struct graph *g = &plan->graph;
    demand_roots(plan);
    for (node_index n = g->nodes.count; --n > 0;) {
        const struct node *node = &g->nodes.at[n];
        if (node->demand && node->kind == NODE_LANEWISE)
            for (unsigned i = 0; i < COUNT_OF(node->args) && node->args[i]; i++)
                demand(g, node->args[i], operand_demand(g, node, i));
        for (unsigned i = 0; node->demand && node->kind == NODE_WOVEN && i < node->sub; i++)
            demand(g, g->members.at[node->number + i], node->demand);
    }
    for (node_index n = 1; n < g->nodes.count; n++)
        if (g->nodes.at[n].demand && !size_node(plan, &g->nodes.at[n]))
            return false;
    return true;
}
