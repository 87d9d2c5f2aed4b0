/* The instructions for an operation, in the lanes that were chosen for it. Where there are two
 * ways, the target's costs decide. */
#include "ir/arithmetic.h"
#include "opt/vector/loop/emitter.h"

/* clang-format off */
static const uint8_t vector_ops[NUM_OPS] = {
    [OP_ADD] = OP_VADD,   [OP_SUB] = OP_VSUB,   [OP_MUL] = OP_VMUL,   [OP_DIV] = OP_VDIV,
    [OP_NEG] = OP_VNEG,   [OP_ABS] = OP_VABS,   [OP_AND] = OP_VAND,   [OP_OR] = OP_VOR,
    [OP_XOR] = OP_VXOR,   [OP_SHL] = OP_VSHL,   [OP_SHR] = OP_VSHR,   [OP_SAR] = OP_VSAR,
    [OP_MIN] = OP_VMIN,   [OP_MAX] = OP_VMAX,   [OP_UMIN] = OP_VMIN,  [OP_UMAX] = OP_VMAX,
    [OP_SQRT] = OP_VSQRT, [OP_POPCNT] = OP_VPOPCNT,
};
/* clang-format on */

enum op ph_vector_op(unsigned op)
{
    return vector_ops[op] ? vector_ops[op] : op;
}

enum sign ph_cheapest_sign(const struct emitter *e, enum op op, unsigned size, struct bounds bounds)
{
    if (op == OP_UMIN || op == OP_UMAX || !fits_signed(bounds, size))
        return SIGN_UNSIGNED;
    struct inst a = {.op = ph_vector_op(op), .type = lanes_of(e, size), .sub = SIGN_SIGNED}, b = a;
    b.sub = SIGN_UNSIGNED;
    return bounds.low >= 0 && ph_cost_in_loop(e, b) < ph_cost_in_loop(e, a) ? b.sub : a.sub;
}

static struct bounds operand_bounds(const struct emitter *e, struct node node)
{
    return hull_of(bounds_at(e->g, node.args[0]), bounds_at(e->g, node.args[1]));
}

/* With its operands in lanes of its own size. */
static ref emit_plain(struct emitter *e, struct node node, unsigned sub, unsigned part)
{
    struct inst inst = {.op = ph_vector_op(node.op), .sub = sub};
    inst.type = is_float(node.type) ? float_lanes_of(e, node.size) : lanes_of(e, node.size);
    for (unsigned i = 0; i < ph_ops[inst.op].operands; i++)
        inst.args[i] = e->part(e, node.args[i], node.size, part);
    return ph_emit_inst(e, inst);
}

/* ---- Masks ---------------------------------------------------------------------------------- */

static struct inst comparison(struct emitter *e, struct node node, unsigned part)
{
    bool is_real = is_float(node.from);
    bool is_unsigned = !is_real && !fits_signed(operand_bounds(e, node), node.size);
    return (struct inst){.op = OP_VCMP,
                         .type = lanes_of(e, node.size),
                         .sub = is_unsigned ? unsigned_condition(node.sub) : node.sub,
                         .from = is_real ? float_lanes_of(e, node.size) : lanes_of(e, node.size),
                         .args = {e->part(e, node.args[0], node.size, part),
                                  e->part(e, node.args[1], node.size, part)}};
}

/* x >= 10 is x > 9, which some targets have and the other not. */
static struct inst cheapest_comparison(struct emitter *e, struct node node, unsigned part)
{
    struct inst inst = comparison(e, node, part), strict = inst;
    if (is_float(node.from) || !is_constant(e->g, node.args[1]) || is_equality(node.sub) ||
        !holds_if(node.sub, IF_EQUAL) || ordering_of(inst.sub) != ORDER_SIGNED)
        return inst;
    /* That is no end of the lanes' range, or the comparison would have had one outcome. */
    int64_t bound = node_at(e->g, node.args[1]).number + (holds_if(node.sub, IF_LESS) ? 1 : -1);
    strict.sub = swap_condition(negate_condition(inst.sub));
    if (ph_cost_in_loop(e, strict) >= ph_cost_in_loop(e, inst))
        return inst;
    strict.args[1] = ph_emit_number(e, node.size, bound);
    return strict;
}

static ref emit_blend(struct emitter *e, struct node node, unsigned part)
{
    struct node test = node_at(e->g, node.args[0]);
    node_index yes = node.args[1], no = node.args[2];
    enum type type = is_float(node.type) ? float_lanes_of(e, node.size) : lanes_of(e, node.size);
    ref mask = 0;
    if (is_lanewise(e->g, node.args[0], OP_VCMP) && test.size == node.size) {
        struct inst inst = cheapest_comparison(e, test, part), opposite = inst;
        opposite.sub = negate_condition(inst.sub);
        if (ph_cost_in_loop(e, opposite) < ph_cost_in_loop(e, inst)) {
            mask = ph_emit_inst(e, opposite);
            SWAP(node_index, yes, no);
        }
    }
    mask = mask ? mask : e->part(e, node.args[0], node.size, part);
    ref a = e->part(e, yes, node.size, part), b = e->part(e, no, node.size, part);
    if (is_equal_to(e->g, no, 0))
        return emit_binary(e, OP_VAND, type, mask, a);
    if (is_equal_to(e->g, yes, 0))
        return emit_binary(e, OP_VANDNOT, type, b, mask);
    return ph_emit_inst(e, (struct inst){.op = OP_VBLEND, .type = type, .args = {mask, a, b}});
}

/* ---- Integers ------------------------------------------------------------------------------- */

static ref emit_sum(struct emitter *e, struct node node, unsigned part)
{
    struct node y = node_at(e->g, node.args[1]);
    if (is_lanewise(e->g, node.args[1], OP_NEG) && is_mask(e->g, y.args[0]) &&
        node_at(e->g, y.args[0]).right == EXACT) {
        node.op = node.op == OP_ADD ? OP_SUB : OP_ADD;
        node.args[1] = y.args[0];
    }
    return emit_plain(e, node, 0, part);
}

/* By a shift, or by two and a sum; or 0 if that would not be cheaper than `cost`. */
static ref multiply_by_shifts(struct emitter *e, struct node node, unsigned part, unsigned cost)
{
    uint64_t factor = (uint64_t)node_at(e->g, node.args[1]).number & low_bits(8 * node.size);
    uint64_t lowest = factor & (0 - factor);
    bool adds = count_bits(factor) <= 2;
    uint64_t rest = (adds ? factor - lowest : factor + lowest) & low_bits(8 * node.size);
    if (!is_constant(e->g, node.args[1]) || !factor || (!adds && !is_power_of_two(rest)) ||
        (lowest > 1) + (rest ? 2u : 0) >= cost)
        return 0;
    ref x = e->part(e, node.args[0], node.size, part);
    ref low = emit_shift(e, OP_VSHL, node.size, x, lowest_bit(lowest));
    return rest ? emit_binary(e, adds ? OP_VADD : OP_VSUB, lanes_of(e, node.size),
                              emit_shift(e, OP_VSHL, node.size, x, lowest_bit(rest)), low)
                : low;
}

static ref emit_product(struct emitter *e, struct node node, unsigned part)
{
    unsigned half = node.size / 2;
    enum type type = lanes_of(e, node.size);
    unsigned cost = ph_cost_in_loop(e, (struct inst){.op = OP_VMUL, .type = type});
    ref shifted = multiply_by_shifts(e, node, part, cost);
    if (shifted)
        return shifted;
    struct bounds bounds = operand_bounds(e, node);
    if (!half || !fits_size(bounds, half) || (e->shape.size > VECTOR_SIZE && is_partial(e, half)))
        return emit_plain(e, node, 0, part);

    struct inst wide = {.op = OP_VMULWIDE,
                        .type = type,
                        .sub = sign_of(bounds),
                        .from = lanes_of(e, half),
                        .args = {0, 0, part % 2}};
    unsigned wide_cost = ph_cost_in_loop(e, wide);
    for (unsigned i = 0; i < 2; i++) {
        struct node operand = node_at(e->g, node.args[i]);
        cost += operand.size && operand.size <= half;
        wide_cost += operand.size > half ? 2 : 0;
    }
    if (wide_cost >= cost)
        return emit_plain(e, node, 0, part);
    for (unsigned i = 0; i < 2; i++)
        wide.args[i] = e->part(e, node.args[i], half, part / 2);
    return ph_emit_inst(e, wide);
}

static ref emit_shifting(struct emitter *e, struct node node, unsigned part)
{
    ref x = e->part(e, node.args[0], node.size, part);
    enum op op = ph_vector_op(node.op);
    if (op == OP_VSAR &&
        (bounds_at(e->g, node.args[0]).low >= 0 || (node.right != EXACT && node.size != 4)))
        op = OP_VSHR;
    if (!is_constant(e->g, node.args[1]))
        return emit_binary(e, op, lanes_of(e, node.size), x,
                           ph_scalar_of(e->scalars, node.args[1], TYPE_W));
    int64_t count = MIN(node_at(e->g, node.args[1]).number, 8 * node.size - 1);
    return emit_shift(e, op, node.size, x, (unsigned)count);
}

static ref emit_extension(struct emitter *e, struct node node, unsigned part)
{
    ref x = e->part(e, node.args[0], node.size, part);
    unsigned own = access_size(node.sub);
    return node.size > own && node.right > 8 * own ? emit_field(e, node.size, x, 0, node.sub) : x;
}

/* Each step but the last keeps the sign. */
static ref emit_saturation(struct emitter *e, struct node node, unsigned size, unsigned part)
{
    struct node x = node_at(e->g, node.args[0]);
    if (size > node.size && fits_signed(x.bounds, size) && (size >= x.size || size == 4))
        return e->part(e, node.args[0], size, part);
    ref low = emit_saturation(e, node, 2 * size, 2 * part);
    ref high = is_partial(e, size) ? low : emit_saturation(e, node, 2 * size, 2 * part + 1);
    return ph_emit_inst(
        e, (struct inst){.op = OP_VNARROW,
                         .type = lanes_of(e, size),
                         .sub = size == node.size ? access_table[node.sub].sign : SIGN_SIGNED,
                         .from = lanes_of(e, 2 * size),
                         .args = {low, high}});
}

/* ---- Floats --------------------------------------------------------------------------------- */

/* The floats of `n`, which may be of the other size. */
static ref emit_floats(struct emitter *e, node_index n, unsigned size, unsigned part)
{
    unsigned own = type_size(node_at(e->g, n).type);
    if (own == size)
        return e->part(e, n, size, part);
    struct inst inst = {.type = float_lanes_of(e, size), .from = float_lanes_of(e, own)};
    if (own < size) {
        inst.op = OP_VWIDEN;
        inst.args[0] = e->part(e, n, own, part / 2);
        inst.args[2] = part % 2;
    } else {
        inst.op = OP_VNARROW;
        inst.args[0] = e->part(e, n, own, 2 * part);
        inst.args[1] = is_partial(e, size) ? inst.args[0] : e->part(e, n, own, 2 * part + 1);
    }
    return ph_emit_inst(e, inst);
}

static ref truncate_part(struct emitter *e, struct node node, unsigned size, unsigned part)
{
    bool is_signed = node.op == OP_FTOSI || size > node.size;
    enum truncation range =
        node.op == OP_FTOSI && node.type == TYPE_W ? FITS_SIGNED_WORD : SATURATES;
    return ph_emit_inst(
        e, (struct inst){.op = OP_VFTOI,
                         .type = lanes_of(e, size),
                         .sub = is_signed ? SIGN_SIGNED : SIGN_UNSIGNED,
                         .from = float_lanes_of(e, size),
                         .args = {emit_floats(e, node.args[0], size, part), 0, range}});
}

static ref emit_truncation(struct emitter *e, struct node node, unsigned part)
{
    if (type_size(node.from) <= node.size)
        return truncate_part(e, node, node.size, part);
    ref low = truncate_part(e, node, 8, 2 * part);
    ref high = is_partial(e, 4) ? low : truncate_part(e, node, 8, 2 * part + 1);
    return ph_emit_narrowing(e, 8, type_bounds(TYPE_L), low, high);
}

/* A number of up to 51 bits that is added to the bits of 1.5 * 2^52 gives the bits of their sum. */
static ref emit_conversion(struct emitter *e, struct node node, unsigned part)
{
    static const int64_t bias = 0x4338000000000000, most = (int64_t)1 << 50;
    struct bounds bounds = bounds_at(e->g, node.args[0]);
    bool is_signed = node.op == OP_SITOF && fits_signed(bounds, node.size);
    struct inst inst = {.op = OP_VITOF,
                        .type = float_lanes_of(e, node.size),
                        .sub = is_signed ? SIGN_SIGNED : SIGN_UNSIGNED,
                        .from = lanes_of(e, node.size),
                        .args = {e->part(e, node.args[0], node.size, part)}};
    if (node.size == 4 || !is_signed || !is_within(bounds, (struct bounds){-most, most}) ||
        ph_cost_in_loop(e, inst) <= 2)
        return ph_emit_inst(e, inst);
    ref biases = ph_emit_number(e, 8, bias);
    return emit_binary(e, OP_VSUB, inst.type,
                       emit_binary(e, OP_VADD, inst.from, inst.args[0], biases), biases);
}

static ref emit_copysign(struct emitter *e, struct node node, unsigned part)
{
    struct inst blend = {.op = OP_VBLEND, .type = float_lanes_of(e, node.size)};
    blend.args[0] = ph_emit_number(e, node.size, (int64_t)low_bits(8 * node.size - 1));
    for (unsigned i = 0; i < 2; i++)
        blend.args[1 + i] = e->part(e, node.args[i], node.size, part);
    return ph_emit_inst(e, blend);
}

static ref emit_float_operation(struct emitter *e, struct node node, unsigned part)
{
    unsigned op = node.op;
    if (op == OP_FCONV)
        return emit_floats(e, node.args[0], node.size, part);
    if (op == OP_SITOF || op == OP_UITOF)
        return emit_conversion(e, node, part);
    if (op == OP_COPYSIGN)
        return emit_copysign(e, node, part);
    node.op = is_rounding(op) ? OP_VROUND : op;
    return emit_plain(e, node, is_rounding(op) ? op : 0, part);
}

ref ph_emit_operation(struct emitter *e, node_index n, unsigned part)
{
    struct node node = node_at(e->g, n);
    if (node.op == OP_VBLEND)
        return emit_blend(e, node, part);
    if (node.op == OP_CAST)
        return e->part(e, node.args[0], node.size, part);
    if (is_float(node.type))
        return emit_float_operation(e, node, part);
    switch (node.op) {
    case OP_VCMP:
        return ph_emit_inst(e, cheapest_comparison(e, node, part));
    case OP_ADD:
    case OP_SUB:
        return emit_sum(e, node, part);
    case OP_MUL:
        return emit_product(e, node, part);
    case OP_SHL:
    case OP_SHR:
    case OP_SAR:
        return emit_shifting(e, node, part);
    case OP_EXT:
        return emit_extension(e, node, part);
    case OP_BSWAP:
        return ph_emit_reversal(e, 1, node.size, e->part(e, node.args[0], node.size, part));
    case OP_MIN:
    case OP_MAX:
    case OP_UMIN:
    case OP_UMAX:
    case OP_VABSDIFF:
        return emit_plain(e, node, ph_cheapest_sign(e, node.op, node.size, operand_bounds(e, node)),
                          part);
    case OP_VADDSAT:
    case OP_VSUBSAT:
    case OP_VMULH:
        return emit_plain(e, node, access_table[node.sub].sign, part);
    case OP_VNARROW:
        return emit_saturation(e, node, node.size, part);
    case OP_FTOSI:
    case OP_FTOUI:
        return emit_truncation(e, node, part);
    default:
        return emit_plain(e, node, 0, part);
    }
}
