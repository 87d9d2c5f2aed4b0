/* The least and the greatest number that a node can have, by interval arithmetic. */
#include "opt/vector/loop/graph.h"

static const struct bounds any_long = {INT64_MIN, INT64_MAX};

static bool is_modest(struct bounds a)
{
    return is_within(a, (struct bounds){INT64_MIN / 4, INT64_MAX / 4});
}

static struct bounds sum(struct bounds a, struct bounds b)
{
    return is_modest(a) && is_modest(b) ? (struct bounds){a.low + b.low, a.high + b.high}
                                        : any_long;
}

static struct bounds negation(struct bounds a)
{
    return is_modest(a) ? (struct bounds){-a.high, -a.low} : any_long;
}

static struct bounds magnitude(struct bounds a)
{
    return is_modest(a) ? (struct bounds){0, MAX(-a.low, a.high)} : any_long;
}

static struct bounds product(struct bounds a, struct bounds b)
{
    if (!is_modest(a) || !is_modest(b) || magnitude(a).high > INT64_MAX / MAX(magnitude(b).high, 1))
        return any_long;
    int64_t p = a.low * b.low, q = a.low * b.high, r = a.high * b.low, s = a.high * b.high;
    return (struct bounds){MIN(MIN(p, q), MIN(r, s)), MAX(MAX(p, q), MAX(r, s))};
}

static int64_t shift_down(int64_t n, unsigned count)
{
    return n < 0 ? ~(~n >> count) : n >> count;
}

static struct bounds shifted_down(struct bounds a, unsigned count)
{
    return (struct bounds){shift_down(a.low, count), shift_down(a.high, count)};
}

/* Of all the numbers that have no more bits than those of `a`. */
static struct bounds whole_bits(struct bounds a)
{
    uint64_t bits = (uint64_t)MAX(a.high, 0) | (uint64_t)~MIN(a.low, -1);
    int64_t high = bits ? (int64_t)low_bits(highest_bit(bits) + 1) : 0;
    return (struct bounds){a.low < 0 ? ~high : 0, high};
}

static struct bounds conjunction(struct bounds a, struct bounds b)
{
    if (a.low < 0 && b.low < 0)
        return whole_bits(hull_of(a, b));
    return (struct bounds){0, MIN(a.low < 0 ? INT64_MAX : a.high, b.low < 0 ? INT64_MAX : b.high)};
}

static struct bounds clamped(struct bounds a, unsigned access)
{
    struct bounds all = access_bounds(access);
    return (struct bounds){MIN(MAX(a.low, all.low), all.high), MAX(MIN(a.high, all.high), all.low)};
}

static struct bounds shift_bounds(const struct node *node, struct bounds a, struct bounds count)
{
    unsigned width = type_width(node->type), n = (unsigned)((uint64_t)count.low % width);
    bool keeps_sign = node->op == OP_SAR || (node->op == OP_SHR && a.low >= 0);
    if (count.low != count.high)
        return keeps_sign ? hull_of(a, (struct bounds){0, 0}) : any_long;
    if (keeps_sign || n == 0)
        return shifted_down(a, n);
    if (node->op == OP_SHR)
        return (struct bounds){0, (int64_t)low_bits(width - n)};
    return n < 62 ? product(a, (struct bounds){(int64_t)bit(n), (int64_t)bit(n)}) : any_long;
}

static struct bounds unwrapped_bounds(const struct graph *g, const struct node *node)
{
    struct bounds a = bounds_at(g, node->args[0]), b = bounds_at(g, node->args[1]);
    switch (node->op) {
    case OP_ADD:
        return sum(a, b);
    case OP_SUB:
        return sum(a, negation(b));
    case OP_NEG:
        return negation(a);
    case OP_MUL:
        return product(a, b);
    case OP_AND:
        return conjunction(a, b);
    case OP_OR:
    case OP_XOR:
        return whole_bits(hull_of(a, b));
    case OP_SHL:
    case OP_SHR:
    case OP_SAR:
        return shift_bounds(node, a, b);
    case OP_MIN:
        return (struct bounds){MIN(a.low, b.low), MIN(a.high, b.high)};
    case OP_MAX:
        return (struct bounds){MAX(a.low, b.low), MAX(a.high, b.high)};
    case OP_UMIN:
    case OP_UMAX:
    case OP_VAVG:
        return hull_of(a, b);
    case OP_ABS:
        return magnitude(a);
    case OP_VABSDIFF:
        return magnitude(sum(a, negation(b)));
    case OP_SELECT:
    case OP_VBLEND:
        return hull_of(b, bounds_at(g, node->args[2]));
    case OP_CMP:
        return (struct bounds){0, 1};
    case OP_VCMP:
        return (struct bounds){-1, 0};
    case OP_POPCNT:
        return (struct bounds){0, type_width(node->type)};
    case OP_VADDSAT:
        return clamped(sum(a, b), node->sub);
    case OP_VSUBSAT:
        return clamped(sum(a, negation(b)), node->sub);
    case OP_VNARROW:
        return clamped(a, node->sub);
    case OP_VMULH: {
        struct bounds high = shifted_down(product(a, b), 8 * access_size(node->sub));
        return fits_access(high, node->sub) ? high : access_bounds(node->sub);
    }
    case OP_EXT:
    case OP_LOAD:
    case OP_VMULQ15:
        return access_bounds(node->sub);
    default:
        return any_long;
    }
}

struct bounds ph_bounds_of(const struct graph *g, const struct node *node)
{
    if (!is_integer(node->type))
        return any_long;
    if (node->kind == NODE_CONSTANT)
        return (struct bounds){node->number, node->number};
    struct bounds all = type_bounds(node->type), bounds = unwrapped_bounds(g, node);
    return is_within(bounds, all) ? bounds : all;
}
