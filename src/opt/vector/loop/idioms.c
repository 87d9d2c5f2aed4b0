/* Rules that turn what scalar code has to spell out into what vector units do at once.
 *
 * Each rule is given a node that is not yet in the graph, with its bounds, and with any invariant
 * operand of what commutes second. It returns a node with the same value, or 0. */
#include "opt/vector/loop/graph.h"

/* In the order in which they are tried. */
static const uint8_t saturating_accesses[] = {ACCESS_UB, ACCESS_SB, ACCESS_SH, ACCESS_UH};

static node_index operand(const struct graph *g, node_index n, unsigned i)
{
    return node_at(g, n).args[i];
}

static int64_t number_of(const struct graph *g, node_index n)
{
    return node_at(g, n).number;
}

/* Whether `n` is `op` of something and a constant. */
static bool has_number(const struct graph *g, node_index n, enum op op)
{
    return is_lanewise(g, n, op) && is_constant(g, operand(g, n, 1));
}

/* Whether `n` is `op`, and did not wrap. */
static bool is_exact(const struct graph *g, node_index n, enum op op)
{
    return is_lanewise(g, n, op) && !may_have_wrapped(node_at(g, n));
}

static bool both_fit(const struct graph *g, node_index x, node_index y, unsigned access)
{
    return fits_access(hull_of(bounds_at(g, x), bounds_at(g, y)), access);
}

static node_index make_in_lanes(struct graph *g, enum op op, enum access access, node_index x,
                                node_index y)
{
    enum type type = access == ACCESS_UW ? TYPE_L : TYPE_W;
    return ph_make_node(g, (struct node){.op = op, .type = type, .sub = access, .args = {x, y}});
}

/* ---- Masks ---------------------------------------------------------------------------------- */

/* If `n` is 1 where a mask holds and otherwise 0, that mask; or else 0. */
static node_index mask_behind(struct graph *g, node_index n)
{
    if (is_invariant(g, n) && is_within(bounds_at(g, n), (struct bounds){0, 1}))
        return make_unary(g, OP_NEG, TYPE_W, 0, n);
    return is_lanewise(g, n, OP_NEG) && is_mask(g, operand(g, n, 0)) ? operand(g, n, 0) : 0;
}

static node_index invert_mask(struct graph *g, node_index mask)
{
    struct node node = node_at(g, mask);
    if (is_lanewise(g, mask, OP_VCMP))
        return make_comparison(g, OP_VCMP, negate_condition(node.sub), node.from, node.args[0],
                               node.args[1]);
    return make_with_number(g, OP_XOR, TYPE_W, mask, -1);
}

/* The outcomes that a comparison of integers can have, as signed. */
static unsigned possible_outcomes(struct bounds a, struct bounds b)
{
    return (a.low < b.high ? IF_LESS : 0) | (a.low <= b.high && b.low <= a.high ? IF_EQUAL : 0) |
           (a.high > b.low ? IF_GREATER : 0);
}

static enum condition signed_condition(unsigned condition)
{
    static const uint8_t all[] = {COND_SLT, COND_SLE, COND_SGT, COND_SGE};
    for (unsigned i = 0; i < COUNT_OF(all); i++)
        if (unsigned_condition(all[i]) == condition)
            return all[i];
    return condition;
}

/* In c - 'a' <= 25, as unsigned, the difference may as well wrap round in a byte. */
static node_index narrow_range_test(struct graph *g, struct node node)
{
    struct bounds a = bounds_at(g, node.args[0]);
    int64_t limit = number_of(g, node.args[1]);
    for (unsigned size = 1; size <= 2 && limit >= 0; size *= 2) {
        int64_t modulus = (int64_t)bit(8 * size);
        if (!fits_size(a, size) && a.high < modulus && a.low > limit - modulus)
            return make_comparison(g, OP_VCMP, node.sub, node.from,
                                   make_extension(g, widest_access(size), node.args[0]),
                                   node.args[1]);
    }
    return 0;
}

static node_index match_comparison(struct graph *g, struct node node)
{
    if (is_float(node.from))
        return 0;
    node_index x = node.args[0], y = node.args[1];
    struct bounds a = bounds_at(g, x), b = bounds_at(g, y);
    if (ordering_of(node.sub) == ORDER_UNSIGNED && a.low >= 0 && b.low >= 0)
        return make_comparison(g, OP_VCMP, signed_condition(node.sub), node.from, x, y);
    if (ordering_of(node.sub) == ORDER_UNSIGNED)
        return is_constant(g, y) && a.low < 0 ? narrow_range_test(g, node) : 0;
    unsigned possible = possible_outcomes(a, b), holding = condition_table[node.sub].holds;
    if (!(possible & holding) || !(possible & ~holding))
        return ph_number_node(g, TYPE_W, possible & holding ? -1 : 0);
    node_index mask = is_mask(g, x) ? x : mask_behind(g, x);
    if (mask && is_equality(node.sub) && is_equal_to(g, y, 0))
        return node.sub == COND_NE ? mask : invert_mask(g, mask);
    return 0;
}

static node_index match_logic(struct graph *g, struct node node)
{
    node_index x = node.args[0], y = node.args[1], a = mask_behind(g, x);
    if (is_equal_to(g, y, node.op == OP_AND ? -1 : 0))
        return x;
    if (node.op == OP_XOR && is_equal_to(g, y, -1) && is_lanewise(g, x, OP_VCMP))
        return invert_mask(g, x);
    node_index b = a ? mask_behind(g, y) : 0;
    if (b)
        return make_unary(g, OP_NEG, TYPE_W, 0, make_binary(g, node.op, TYPE_W, a, b));
    for (unsigned size = 1; size <= 4 && node.op == OP_AND; size *= 2)
        if (is_equal_to(g, y, (int64_t)low_bits(8 * size)))
            return make_extension(g, widest_access(size), x);
    return 0;
}

/* ---- Saturation ----------------------------------------------------------------------------- */

/* The products of (x * y + 0x4000) >> 15, or 0. */
static node_index rounded_product(const struct graph *g, node_index x, int64_t count)
{
    node_index product = operand(g, x, 0);
    bool matches = count == 15 && is_lanewise(g, x, OP_ADD) &&
                   is_equal_to(g, operand(g, x, 1), 0x4000) && is_lanewise(g, product, OP_MUL) &&
                   both_fit(g, operand(g, product, 0), operand(g, product, 1), ACCESS_SH);
    return matches ? product : 0;
}

static node_index saturate(struct graph *g, node_index x, enum access access)
{
    node_index a = operand(g, x, 0), b = operand(g, x, 1);
    bool is_sum = is_exact(g, x, OP_ADD);
    if (is_sum && is_constant(g, b) && number_of(g, b) < 0 && is_unsigned(access)) {
        b = make_unary(g, OP_NEG, TYPE_L, 0, b);
        return both_fit(g, a, b, access) ? make_in_lanes(g, OP_VSUBSAT, access, a, b) : 0;
    }
    if ((is_sum || is_exact(g, x, OP_SUB)) && both_fit(g, a, b, access))
        return make_in_lanes(g, is_sum ? OP_VADDSAT : OP_VSUBSAT, access, a, b);
    node_index product = has_number(g, x, OP_SAR) ? rounded_product(g, a, number_of(g, b)) : 0;
    if (product && access == ACCESS_SH)
        return make_in_lanes(g, OP_VMULQ15, access, operand(g, product, 0), operand(g, product, 1));
    return 0;
}

/* `node` is a minimum or a maximum with a constant, perhaps of the other. */
static node_index match_clamp(struct graph *g, struct node node)
{
    node_index x = node.args[0];
    if (has_number(g, x, node.op == OP_MIN ? OP_MAX : OP_MIN))
        x = operand(g, x, 0);
    struct bounds whole = bounds_at(g, x);
    node_index narrowed = 0;
    for (unsigned i = 0; i < COUNT_OF(saturating_accesses); i++) {
        enum access access = saturating_accesses[i];
        struct bounds all = access_bounds(access);
        if (node.bounds.low != MAX(whole.low, all.low) ||
            node.bounds.high != MIN(whole.high, all.high))
            continue;
        node_index found = saturate(g, x, access);
        if (found)
            return found;
        if (!narrowed && !fits_size(whole, access_size(access)) && fits_signed(whole, 4))
            narrowed = make_unary(g, OP_VNARROW, TYPE_W, access, x);
    }
    return narrowed;
}

static node_index match_extreme(struct graph *g, struct node node)
{
    node_index x = node.args[0], y = node.args[1];
    struct bounds a = bounds_at(g, x), b = bounds_at(g, y);
    if (node.op == OP_UMIN || node.op == OP_UMAX)
        return a.low >= 0 && b.low >= 0
                   ? make_binary(g, node.op == OP_UMIN ? OP_MIN : OP_MAX, node.type, x, y)
                   : 0;
    if (a.high <= b.low || b.high <= a.low)
        return (a.high <= b.low) == (node.op == OP_MIN) ? x : y;
    return is_constant(g, y) ? match_clamp(g, node) : 0;
}

/* ---- Selections ----------------------------------------------------------------------------- */

/* `yes` if `left` is less than `right`, or with `or_equal` no greater; and otherwise `no`. */
struct choice {
    enum type type;
    node_index left, right, yes, no;
    bool or_equal, is_unsigned;
};

/* Whether `limit`, put for the operand `side` of the comparison, would change it only where the two
 * operands are then equal. So x < 256 ? x : 255 is a minimum. */
static bool stands_for(const struct graph *g, struct choice c, node_index limit, node_index side)
{
    if (limit == side)
        return true;
    if (!is_constant(g, limit) || !is_constant(g, side) || c.is_unsigned ||
        !fits_signed(bounds_at(g, side), 4))
        return false;
    return number_of(g, limit) == number_of(g, side) + ((side == c.right) == c.or_equal ? 1 : -1);
}

/* Whether `n` is `x`, or is held by a constant on the other side of `limit`. */
static bool is_other_clamp(const struct graph *g, node_index n, node_index x, node_index limit,
                           enum op op)
{
    if (!has_number(g, n, op) || operand(g, n, 0) != x || !is_constant(g, limit))
        return n == x;
    int64_t other = number_of(g, operand(g, n, 1));
    return op == OP_MIN ? other >= number_of(g, limit) : other <= number_of(g, limit);
}

static node_index match_extreme_choice(struct graph *g, struct choice c)
{
    enum op min = c.is_unsigned ? OP_UMIN : OP_MIN, max = c.is_unsigned ? OP_UMAX : OP_MAX;
    enum op below = c.is_unsigned ? OP_NOP : OP_MAX, above = c.is_unsigned ? OP_NOP : OP_MIN;
    if ((is_other_clamp(g, c.yes, c.left, c.no, below) && stands_for(g, c, c.no, c.right)) ||
        (is_other_clamp(g, c.no, c.right, c.yes, below) && stands_for(g, c, c.yes, c.left)))
        return make_binary(g, min, c.type, c.yes, c.no);
    if ((is_other_clamp(g, c.no, c.left, c.yes, above) && stands_for(g, c, c.yes, c.right)) ||
        (is_other_clamp(g, c.yes, c.right, c.no, above) && stands_for(g, c, c.no, c.left)))
        return make_binary(g, max, c.type, c.yes, c.no);
    return 0;
}

static bool is_difference(const struct graph *g, node_index n, node_index x, node_index y)
{
    if (is_equal_to(g, y, 0))
        return n == x;
    if (is_equal_to(g, x, 0) && is_exact(g, y, OP_SUB) && is_exact(g, n, OP_SUB))
        return operand(g, n, 0) == operand(g, y, 1) && operand(g, n, 1) == operand(g, y, 0);
    if (is_equal_to(g, x, 0))
        return is_lanewise(g, n, OP_NEG) && operand(g, n, 0) == y;
    if (is_constant(g, y))
        return has_number(g, n, OP_ADD) && operand(g, n, 0) == x &&
               (uint64_t)number_of(g, operand(g, n, 1)) == 0 - (uint64_t)number_of(g, y);
    return is_lanewise(g, n, OP_SUB) && operand(g, n, 0) == x && operand(g, n, 1) == y;
}

static node_index match_difference_choice(struct graph *g, struct choice c)
{
    bool rises = is_difference(g, c.yes, c.right, c.left);
    bool falls = is_difference(g, c.no, c.left, c.right);
    enum type type = node_at(g, c.yes).type;
    if (rises && falls && type == node_at(g, c.no).type &&
        is_within(hull_of(bounds_at(g, c.left), bounds_at(g, c.right)), type_bounds(type))) {
        if (is_equal_to(g, c.left, 0) || is_equal_to(g, c.right, 0))
            return make_unary(g, OP_ABS, type, 0, is_equal_to(g, c.left, 0) ? c.right : c.left);
        return make_binary(g, OP_VABSDIFF, type, c.left, c.right);
    }
    node_index difference = rises && is_equal_to(g, c.no, 0)    ? c.yes
                            : falls && is_equal_to(g, c.yes, 0) ? c.no
                                                                : 0;
    if (difference && !may_have_wrapped(node_at(g, difference)))
        return make_with_number(g, OP_MAX, c.type, difference, 0);
    return 0;
}

static node_index match_float_choice(struct graph *g, struct choice c)
{
    if (c.or_equal)
        return 0;
    if (c.yes == c.left && c.no == c.right)
        return make_binary(g, OP_VPMIN, c.type, c.no, c.yes);
    return c.yes == c.right && c.no == c.left ? make_binary(g, OP_VPMAX, c.type, c.no, c.yes) : 0;
}

static node_index match_choice(struct graph *g, struct node node)
{
    struct node test = node_at(g, node.args[0]);
    if (!is_lanewise(g, node.args[0], OP_VCMP) || is_float(test.from) != is_float(node.type))
        return 0;
    unsigned condition = positive_condition(test.sub);
    struct choice c = {.type = node.type,
                       .left = test.args[0],
                       .right = test.args[1],
                       .yes = node.args[1],
                       .no = node.args[2],
                       .or_equal = holds_if(condition, IF_EQUAL),
                       .is_unsigned = ordering_of(condition) == ORDER_UNSIGNED};
    if (holds_if(condition, IF_LESS) == holds_if(condition, IF_GREATER))
        return 0;
    if (condition != test.sub)
        SWAP(node_index, c.yes, c.no);
    if (holds_if(condition, IF_GREATER))
        SWAP(node_index, c.left, c.right);
    if (is_float(node.type))
        return match_float_choice(g, c);
    node_index found = match_extreme_choice(g, c);
    return found || c.is_unsigned ? found : match_difference_choice(g, c);
}

static node_index match_blend(struct graph *g, struct node node)
{
    node_index mask = node.args[0], yes = node.args[1], no = node.args[2];
    node_index found = match_choice(g, node);
    if (found || is_float(node.type))
        return found;
    if (is_lanewise(g, yes, OP_ADD) && operand(g, yes, 0) == no &&
        is_invariant(g, operand(g, yes, 1)) && node_at(g, yes).type == node.type)
        return make_binary(
            g, OP_ADD, node.type, no,
            make_blend(g, node.type, mask, operand(g, yes, 1), ph_number_node(g, node.type, 0)));
    if (!is_invariant(g, yes) && !is_invariant(g, no))
        return 0;
    /* What && and || leave. */
    node_index a = mask_behind(g, yes), b = mask_behind(g, no);
    if (a && b)
        return make_unary(g, OP_NEG, TYPE_W, 0, make_blend(g, TYPE_W, mask, a, b));
    if (!is_mask(g, yes) || !is_mask(g, no))
        return 0;
    if (is_equal_to(g, no, 0) || is_equal_to(g, yes, -1))
        return is_equal_to(g, no, 0) ? make_binary(g, OP_AND, TYPE_W, mask, yes)
                                     : make_binary(g, OP_OR, TYPE_W, mask, no);
    return is_constant(g, yes) || is_constant(g, no)
               ? make_blend(g, TYPE_W, invert_mask(g, mask), no, yes)
               : 0;
}

/* ---- Arithmetic ----------------------------------------------------------------------------- */

/* Whether `n` is -1 where `x` is negative, and otherwise 0. */
static bool is_sign_of(const struct graph *g, node_index n, node_index x)
{
    return is_lanewise(g, n, OP_SAR) && operand(g, n, 0) == x && is_mask(g, n) &&
           is_constant(g, operand(g, n, 1));
}

static node_index match_sum(struct graph *g, struct node node)
{
    node_index x = node.args[0], y = node.args[1];
    if (is_equal_to(g, y, 0))
        return x;
    if (node.op == OP_SUB && is_lanewise(g, x, OP_XOR) && operand(g, x, 1) == y &&
        is_sign_of(g, y, operand(g, x, 0)))
        return make_unary(g, OP_ABS, node.type, 0, operand(g, x, 0));
    return 0;
}

static node_index match_product(struct graph *g, struct node node)
{
    for (unsigned i = 0; i < 2; i++) {
        node_index mask = is_invariant(g, node.args[i]) ? 0 : mask_behind(g, node.args[i]);
        if (mask)
            return make_binary(g, OP_AND, node.type, mask, node.args[!i]);
    }
    return 0;
}

static node_index match_magnitude(struct graph *g, struct node node)
{
    node_index x = node.args[0];
    if (is_exact(g, x, OP_SUB) && node_at(g, x).type == node.type)
        return make_binary(g, OP_VABSDIFF, node.type, operand(g, x, 0), operand(g, x, 1));
    return bounds_at(g, x).low >= 0 ? x : 0;
}

/* `sum` is halved. */
static node_index match_average(struct graph *g, node_index sum)
{
    if (!is_exact(g, sum, OP_ADD))
        return 0;
    for (unsigned i = 0; i < 2; i++) {
        node_index inner = operand(g, sum, i), z = operand(g, sum, !i);
        node_index x = operand(g, inner, 0), y = operand(g, inner, 1);
        if (is_equal_to(g, z, 1))
            SWAP(node_index, y, z);
        if (!is_exact(g, inner, OP_ADD) || !is_equal_to(g, y, 1))
            continue;
        if (both_fit(g, x, z, ACCESS_UH))
            return make_in_lanes(g, OP_VAVG, both_fit(g, x, z, ACCESS_UB) ? ACCESS_UB : ACCESS_UH,
                                 x, z);
    }
    return 0;
}

/* Whether x * factor >> count is x / divisor, for x from 0 to `most`. `excess` is by how much
 * factor * divisor exceeds 1 << count. */
static bool is_quotient(uint64_t excess, uint64_t most, unsigned count)
{
    return excess <= low_bits(count) / MAX(most, 1);
}

/* x * factor >> count, of an `x` that is not negative. If that divides by a constant, as `divide`
 * leaves it, it is done again with a factor that fits the lanes of `x`. */
static node_index match_quotient(struct graph *g, node_index x, uint64_t factor, unsigned count)
{
    struct bounds bounds = bounds_at(g, x);
    enum access access = fits_access(bounds, ACCESS_UH) ? ACCESS_UH : ACCESS_UW;
    uint64_t most = (uint64_t)bounds.high, divisor = low_bits(count) / MAX(factor, 1) + 1;
    unsigned width = 8 * access_size(access);
    if (!fits_access(bounds, access) || divisor < 3 || divisor > most || is_power_of_two(divisor) ||
        divisor >> (width - 1) || !is_quotient(factor * divisor - low_bits(count) - 1, most, count))
        return 0;
    for (unsigned shift = 0;; shift++) {
        uint64_t magic = low_bits(width + shift) / divisor + 1;
        bool overflows = magic >> width;
        if (!overflows && !is_quotient(magic * divisor - bit(width + shift), most, width + shift))
            continue;
        node_index high = make_in_lanes(
            g, OP_VMULH, access, x, ph_number_node(g, TYPE_L, (int64_t)(magic & low_bits(width))));
        if (!overflows)
            return make_with_number(g, OP_SAR, TYPE_L, high, shift);
        /* x + high may not fit, so it is halved on the way. */
        node_index rest = make_extension(g, access, make_binary(g, OP_SUB, TYPE_L, x, high));
        rest = make_with_number(g, OP_SAR, TYPE_L, rest, 1);
        high = make_extension(g, access, make_binary(g, OP_ADD, TYPE_L, rest, high));
        return make_with_number(g, OP_SAR, TYPE_L, high, shift - 1);
    }
}

/* `product` is shifted right, and is whole if it is read as `sign` says. */
static node_index match_high_product(struct graph *g, node_index product, unsigned count,
                                     enum sign sign)
{
    static const uint8_t accesses[] = {ACCESS_SH, ACCESS_UH, ACCESS_SW, ACCESS_UW};
    node_index x = operand(g, product, 0), y = operand(g, product, 1);
    node_index found = is_constant(g, y) && number_of(g, y) > 0 && count >= 16 &&
                               !both_fit(g, x, y, ACCESS_UH) &&
                               (sign == SIGN_NONE || both_fit(g, x, y, ACCESS_UW))
                           ? match_quotient(g, x, (uint64_t)number_of(g, y), count)
                           : 0;
    for (unsigned i = 0; i < COUNT_OF(accesses) && !found; i++) {
        unsigned access = accesses[i], width = 8 * access_size(access);
        if (count >= width && both_fit(g, x, y, access) &&
            (sign == SIGN_NONE || is_unsigned(access)))
            found = make_with_number(g, OP_SAR, TYPE_L, make_in_lanes(g, OP_VMULH, access, x, y),
                                     count - width);
    }
    if (found || sign != SIGN_NONE || count < 32 || !is_constant(g, y) ||
        !fits_signed(bounds_at(g, x), 4) || !fits_access(bounds_at(g, y), ACCESS_UW))
        return found;
    /* As a signed word the factor is 1 << 32 less, which takes `x` from the high half. */
    node_index high = make_in_lanes(g, OP_VMULH, ACCESS_SW, x, make_extension(g, ACCESS_SW, y));
    return make_with_number(g, OP_SAR, TYPE_W, make_binary(g, OP_ADD, TYPE_W, high, x), count - 32);
}

static node_index match_right_shift(struct graph *g, struct node node)
{
    node_index x = node.args[0], y = node.args[1];
    if (node.op == OP_SHR && bounds_at(g, x).low >= 0)
        return make_binary(g, OP_SAR, node.type, x, y);
    if (!is_constant(g, y))
        return 0;
    unsigned count = (unsigned)number_of(g, y);
    if (count == 0)
        return x;
    if (node.op == OP_SHR)
        return is_lanewise(g, x, OP_MUL) && node_at(g, x).type == TYPE_L
                   ? match_high_product(g, x, count, SIGN_UNSIGNED)
                   : 0;
    node_index inner = operand(g, x, 0), product = rounded_product(g, x, count);
    if (product && fits_signed(node.bounds, 2))
        return make_in_lanes(g, OP_VMULQ15, ACCESS_SH, operand(g, product, 0),
                             operand(g, product, 1));
    if (is_lanewise(g, x, OP_EXT) && node_at(g, x).sub == ACCESS_UW &&
        is_lanewise(g, inner, OP_MUL) &&
        both_fit(g, operand(g, inner, 0), operand(g, inner, 1), ACCESS_UH))
        return match_high_product(g, inner, count, SIGN_UNSIGNED);
    if (is_exact(g, x, OP_MUL))
        return match_high_product(g, x, count, SIGN_NONE);
    return count == 1 ? match_average(g, x) : 0;
}

static node_index match_extension(struct graph *g, struct node node)
{
    struct node inner = node_at(g, node.args[0]);
    if (is_lanewise(g, node.args[0], OP_EXT) && access_size(inner.sub) >= access_size(node.sub))
        return make_extension(g, node.sub, inner.args[0]);
    return 0;
}

node_index ph_match_idiom(struct graph *g, struct node node)
{
    node_index x = node.args[0], y = node.args[1];
    if (is_float(node.type))
        return node.op == OP_VBLEND ? match_blend(g, node) : 0;
    switch (node.op) {
    case OP_VCMP:
        return match_comparison(g, node);
    case OP_VBLEND:
        return match_blend(g, node);
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return match_logic(g, node);
    case OP_MIN:
    case OP_MAX:
    case OP_UMIN:
    case OP_UMAX:
        return match_extreme(g, node);
    case OP_ADD:
    case OP_SUB:
        return match_sum(g, node);
    case OP_NEG:
        return is_exact(g, x, OP_NEG) ? operand(g, x, 0) : 0;
    case OP_MUL:
        return match_product(g, node);
    case OP_UMULH:
        return is_constant(g, y) && node.type == TYPE_L
                   ? match_quotient(g, x, (uint64_t)number_of(g, y), 64)
                   : 0;
    case OP_ABS:
        return match_magnitude(g, node);
    case OP_SAR:
    case OP_SHR:
        return match_right_shift(g, node);
    case OP_EXT:
        return match_extension(g, node);
    default:
        return 0;
    }
}
