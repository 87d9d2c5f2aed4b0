/* Doing an operation on each half of its vectors. */
#include "opt/vector/legaliser.h"

/* The same instruction for vectors of half the size, with no operand changed. */
static struct inst halved(struct inst inst)
{
    if (is_vector(inst.type))
        inst.type = half_type(inst.type);
    if (op_is(inst.op, LANES) && is_vector(inst.from))
        inst.from = half_type(inst.from);
    return inst;
}

/* For what works lane by lane. */
static ref apply_to_half(struct legaliser *l, struct inst inst, unsigned half)
{
    const struct op_info *info = &ph_ops[inst.op];
    enum type shape = shape_of(&inst);
    for (unsigned i = 0; i < info->operands; i++) {
        unsigned typing = i ? info->others : info->first;
        if (typing == TYPED_OWN || typing == TYPED_FROM)
            inst.args[i] = half_of(l, shape, inst.args[i], half);
    }
    return l->make(l, halved(inst));
}

static ref access_half(struct legaliser *l, struct inst access, unsigned half)
{
    enum type shape = shape_of(&access), type = half_type(shape);
    if (access.op == OP_STORE)
        access.args[1] = half_of(l, shape, access.args[1], half);
    access.sub = access_of_type(type);
    access.args[2] += half * type_size(type);
    return l->make(l, halved(access));
}

/* Both halves of the result come from one half of each operand. */
static ref widen_half(struct legaliser *l, struct inst inst, unsigned half)
{
    for (unsigned i = 0; i < ph_ops[inst.op].operands; i++)
        inst.args[i] = half_of(l, inst.from, inst.args[i], inst.args[2]);
    return apply_at(l, halved(inst), half);
}

static ref narrow_half(struct legaliser *l, struct inst inst, unsigned half)
{
    ref whole = inst.args[half];
    for (unsigned i = 0; i < 2; i++)
        inst.args[i] = half_of(l, inst.from, whole, i);
    return l->make(l, halved(inst));
}

static ref insert_in_half(struct legaliser *l, struct inst inst, unsigned half)
{
    unsigned count = num_lanes(inst.type) / 2, lane = inst.args[2];
    inst.args[0] = half_of(l, inst.type, inst.args[0], half);
    return lane / count == half ? apply_at(l, halved(inst), lane % count) : inst.args[0];
}

/* Half of the result draws on the four halves of the operands. Each that it needs is shuffled in
 * with what has been gathered so far. */
static ref shuffle_half(struct legaliser *l, struct inst inst, unsigned half)
{
    struct vector_bytes picks, gathered = {0};
    ph_vector_constant(l->f, inst.args[2], &picks);
    const uint8_t *wanted = picks.at + (size_t)half * VECTOR_SIZE;
    enum type type = half_type(inst.type);
    ref sources[2] = {0};
    for (unsigned source = 0; source < 4; source++) {
        bool is_needed = false;
        for (unsigned i = 0; i < VECTOR_SIZE; i++)
            is_needed |= wanted[i] / VECTOR_SIZE == source;
        if (!is_needed)
            continue;
        if (sources[1]) {
            sources[0] = l->make(l, shuffle_inst(l, type, sources[0], sources[1], &gathered));
            for (unsigned i = 0; i < VECTOR_SIZE; i++)
                gathered.at[i] = (uint8_t)i;
        }
        bool is_second = sources[0];
        sources[is_second] = half_of(l, inst.type, inst.args[source / 2], source % 2);
        for (unsigned i = 0; i < VECTOR_SIZE; i++)
            if (wanted[i] / VECTOR_SIZE == source)
                gathered.at[i] = (uint8_t)(is_second * VECTOR_SIZE + wanted[i] % VECTOR_SIZE);
    }
    return l->make(l, shuffle_inst(l, type, sources[0], sources[sources[1] != 0], &gathered));
}

/* Each half of the table gives 0 for the bytes that are in the other. */
static ref swizzle_half(struct legaliser *l, struct inst inst, unsigned half)
{
    ref picks = half_of(l, inst.type, inst.args[1], half);
    ref low = apply(l, OP_VSWIZZLE, TYPE_B16, half_of(l, inst.type, inst.args[0], 0), picks);
    picks = apply_number(l, OP_VSUB, TYPE_B16, picks, VECTOR_SIZE);
    ref high = apply(l, OP_VSWIZZLE, TYPE_B16, half_of(l, inst.type, inst.args[0], 1), picks);
    return apply(l, OP_VOR, TYPE_B16, low, high);
}

static ref make_half(struct legaliser *l, struct inst inst, unsigned half)
{
    switch (inst.op) {
    case OP_LOAD:
    case OP_STORE:
        return access_half(l, inst, half);
    case OP_VWIDEN:
    case OP_VMULWIDE:
        return widen_half(l, inst, half);
    case OP_VNARROW:
        return narrow_half(l, inst, half);
    case OP_VINSERT:
        return insert_in_half(l, inst, half);
    case OP_VSHUFFLE:
        return shuffle_half(l, inst, half);
    case OP_VSWIZZLE:
        return swizzle_half(l, inst, half);
    default:
        return apply_to_half(l, inst, half);
    }
}

/* For what makes a scalar. */
static ref summarise_halves(struct legaliser *l, struct inst inst)
{
    struct inst part = halved(inst);
    unsigned count = num_lanes(part.from);
    if (inst.op == OP_VEXTRACT) {
        part.args[0] = half_of(l, inst.from, inst.args[0], inst.args[2] / count);
        return apply_at(l, part, inst.args[2] % count);
    }
    if (inst.op == OP_VBITMASK || inst.op == OP_VALL) {
        ref low = apply_to_half(l, inst, 0), high = apply_to_half(l, inst, 1);
        if (inst.op == OP_VALL)
            return build_binary(l->at, OP_AND, inst.type, low, high);
        high = apply_scalar(l, OP_SHL, inst.type, high, count);
        return build_binary(l->at, OP_OR, inst.type, low, high);
    }
    ref low = half_of(l, inst.from, inst.args[0], 0), high = half_of(l, inst.from, inst.args[0], 1);
    part.args[0] = inst.op == OP_VANY ? apply(l, OP_VOR, part.from, low, high)
                                      : apply_signed(l, inst.args[2], sign_of_reduction(&inst),
                                                     part.from, low, high);
    return l->make(l, part);
}

ref ph_expand_in_halves(struct legaliser *l, struct inst inst)
{
    if (op_is(inst.op, LANES) && !is_vector(inst.type))
        return summarise_halves(l, inst);
    ref low = make_half(l, inst, 0);
    ref high = inst.op == OP_VSPLAT ? low : make_half(l, inst, 1);
    return inst.op == OP_STORE ? 0 : join(l, inst.type, low, high);
}
