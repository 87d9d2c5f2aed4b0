/* Doing an operation on vectors of 16 bytes in scalars, lane by lane.
 *
 * A lane of 8 or 16 bits is extended to a word as the operation needs, and cut when it is put back.
 * Every lane can be reached through the two longs of its vector. A vector that is put together here
 * remembers its lanes, so a run of such operations stays in scalars. */
#include "ir/values.h"
#include "opt/vector/legaliser.h"

static enum access lane_as(enum type type, unsigned sign)
{
    return sign == SIGN_SIGNED ? as_signed(lane_access(type)) : lane_access(type);
}

/* A lane as the scalar that stands for it, from a value whose low bits it is. */
static ref clean(struct legaliser *l, enum type type, unsigned sign, ref bits)
{
    return lane_size(type) < 4 ? build_extend(l->at, TYPE_W, lane_as(type, sign), bits) : bits;
}

/* ---- Taking apart and putting together ------------------------------------------------------ */

static ref lane_of(struct legaliser *l, enum type type, unsigned sign, ref vector, unsigned lane)
{
    uint32_t known = map_get(&l->packed_index, vector);
    if (known != NONE && l->packed.at[known].type == type)
        return clean(l, type, sign, l->packed.at[known].lanes[lane]);
    if (native_cost(l, extraction(type, sign, vector, lane)))
        return extract(l, type, sign, vector, lane);
    if (native_cost(l, extraction(type, SIGN_UNSIGNED, vector, lane)))
        return clean(l, type, sign, extract(l, type, SIGN_UNSIGNED, vector, lane));
    unsigned position = lane * type_width(type);
    ref bits =
        apply_scalar(l, OP_SHR, TYPE_L, half_of(l, type, vector, position / 64), position % 64);
    enum type integer = integer_type(lane_size(type));
    return build_cast(l->at, clean(l, type, sign, bits), integer, lane_type(type));
}

/* The bits of a lane, as a long. */
static ref bits_of(struct legaliser *l, enum type type, ref lane)
{
    enum type integer = integer_type(lane_size(type));
    ref bits = build_cast(l->at, lane, lane_type(type), integer);
    return integer == TYPE_L ? bits
                             : build_extend(l->at, TYPE_L, widest_access(lane_size(type)), bits);
}

static ref pack_long(struct legaliser *l, enum type type, const ref *lanes)
{
    ref packed = bits_of(l, type, lanes[0]);
    for (unsigned i = 1; i < num_lanes(type) / 2; i++) {
        ref bits = bits_of(l, type, lanes[i]);
        bits = apply_scalar(l, OP_SHL, TYPE_L, bits, (uint64_t)i * type_width(type));
        packed = build_binary(l->at, OP_OR, TYPE_L, packed, bits);
    }
    return packed;
}

static ref pack(struct legaliser *l, enum type type, const ref *lanes)
{
    ref vector;
    if (type != TYPE_L2 && has_operation(l, OP_VINSERT, 0, type) &&
        has_operation(l, OP_VSPLAT, 0, type)) {
        vector = apply(l, OP_VSPLAT, type, lanes[0], 0);
        for (unsigned i = 1; i < num_lanes(type); i++)
            vector = apply_at(l, vector_inst(OP_VINSERT, 0, type, TYPE_VOID, vector, lanes[i]), i);
    } else {
        ref low = pack_long(l, type, lanes);
        vector = join(l, type, low, pack_long(l, type, lanes + num_lanes(type) / 2));
    }
    struct arena *arena = l->context->scratch;
    *map_slot(arena, &l->packed_index, vector) = l->packed.count;
    VEC_PUSH(arena, l->packed,
             (struct packed_lanes){type, NEW_COPY(arena, ref, lanes, num_lanes(type))});
    return vector;
}

static ref splat(struct legaliser *l, enum type type, ref lane)
{
    ref bits =
        apply_scalar(l, OP_MUL, TYPE_L, bits_of(l, type, lane), UINT64_MAX / type_mask(type));
    return has_operation(l, OP_VSPLAT, 0, TYPE_L2) ? apply(l, OP_VSPLAT, TYPE_L2, bits, 0)
                                                   : join(l, type, bits, bits);
}

static ref insert(struct legaliser *l, struct inst inst)
{
    unsigned position = inst.args[2] * type_width(inst.type), half = position / 64;
    ref longs[2];
    for (unsigned i = 0; i < 2; i++)
        longs[i] = half_of(l, inst.type, inst.args[0], i);
    ref kept =
        apply_scalar(l, OP_AND, TYPE_L, longs[half], ~(type_mask(inst.type) << position % 64));
    ref bits = apply_scalar(l, OP_SHL, TYPE_L, bits_of(l, inst.type, inst.args[1]), position % 64);
    longs[half] = build_binary(l->at, OP_OR, TYPE_L, kept, bits);
    return join(l, inst.type, longs[0], longs[1]);
}

/* ---- One lane ------------------------------------------------------------------------------- */

/* How an operation wants narrow lanes extended. */
static enum sign sign_of_operands(const struct inst *inst)
{
    switch (inst->op) {
    case OP_VABS:
    case OP_VSAR:
    case OP_VMULQ15:
    case OP_VNARROW:
    case OP_VDOT:
        return SIGN_SIGNED;
    case OP_VCMP:
        return ordering_of(inst->sub) == ORDER_SIGNED ? SIGN_SIGNED : SIGN_UNSIGNED;
    default:
        return inst->sub == SIGN_SIGNED ? SIGN_SIGNED : SIGN_UNSIGNED;
    }
}

/* A signed `integer`, brought within what a lane of `type` holds. */
static ref saturate(struct legaliser *l, enum type type, unsigned sign, enum type integer, ref x)
{
    bool is_signed = sign == SIGN_SIGNED;
    x = apply_scalar(l, OP_MIN, integer, x, is_signed ? sign_bit(type) - 1 : type_mask(type));
    return apply_scalar(l, OP_MAX, integer, x, is_signed ? -sign_bit(type) : 0);
}

/* `bits` if the float `x` stands so to `bound`, and otherwise `n`. */
static ref unless(struct legaliser *l, const struct inst *inst, enum condition condition, ref x,
                  ref bound, uint64_t bits, ref n)
{
    ref holds = build_compare(l->at, condition, lane_type(inst->from), x, bound);
    enum type type = lane_type(inst->type);
    return build_select(l->at, type, holds, ph_const(l->f, type, bits), n);
}

static ref convert_to_integer(struct legaliser *l, const struct inst *inst, ref x)
{
    enum type from = lane_type(inst->from), type = lane_type(inst->type);
    bool is_signed = inst->sub == SIGN_SIGNED;
    ref n = build_unary(l->at, is_signed ? OP_FTOSI : OP_FTOUI, type, 0, from, x);
    uint64_t limit = power_of_two(from, type_width(type) - is_signed);
    n = unless(l, inst, COND_FGE, x, ph_const(l->f, from, limit), type_mask(type) >> is_signed, n);
    if (!is_signed)
        return unless(l, inst, COND_NOT_FGT, x, ph_const(l->f, from, 0), 0, n);
    n = unless(l, inst, COND_FLT, x, ph_const(l->f, from, limit | sign_bit(from)), sign_bit(type),
               n);
    return unless(l, inst, COND_UNORDERED, x, x, 0, n);
}

/* For an operation whose lanes keep their width. */
static ref compute(struct legaliser *l, const struct inst *inst, ref a, ref b)
{
    struct builder at = l->at;
    enum type type = lane_type(inst->type);
    bool is_signed = inst->sub == SIGN_SIGNED;
    switch (inst->op) {
    case OP_VSQRT:
        return build_unary(at, OP_SQRT, type, 0, TYPE_VOID, a);
    case OP_VITOF:
        return build_unary(at, is_signed ? OP_SITOF : OP_UITOF, type, 0, lane_type(inst->from), a);
    case OP_VFTOI:
        return convert_to_integer(l, inst, a);
    case OP_VPMIN:
    case OP_VPMAX:
        return build_select(
            at, type, build_compare(at, inst->op == OP_VPMIN ? COND_FGT : COND_FLT, type, a, b), b,
            a);
    case OP_VADDSAT:
    case OP_VSUBSAT:
        a = build_binary(at, inst->op == OP_VADDSAT ? OP_ADD : OP_SUB, type, a, b);
        return saturate(l, inst->type, inst->sub, type, a);
    case OP_VAVG:
        a = apply_scalar(l, OP_ADD, type, build_binary(at, OP_ADD, type, a, b), 1);
        return apply_scalar(l, OP_SHR, type, a, 1);
    case OP_VABSDIFF: {
        ref greater = build_binary(at, is_signed ? OP_MAX : OP_UMAX, type, a, b);
        ref lesser = build_binary(at, is_signed ? OP_MIN : OP_UMIN, type, a, b);
        return build_binary(at, OP_SUB, type, greater, lesser);
    }
    case OP_VMULH:
        if (lane_size(inst->type) == 4)
            return build_binary(at, is_signed ? OP_MULH : OP_UMULH, type, a, b);
        return apply_scalar(l, OP_SHR, type, build_binary(at, OP_MUL, type, a, b), 16);
    case OP_VMULQ15:
        a = apply_scalar(l, OP_ADD, type, build_binary(at, OP_MUL, type, a, b), 0x4000);
        return apply_scalar(l, OP_MIN, type, apply_scalar(l, OP_SAR, type, a, 15), INT16_MAX);
    case OP_VCMP:
        a = build_compare(at, inst->sub, lane_type(inst->from), a, b);
        a = type == TYPE_L ? build_extend(at, type, ACCESS_UW, a) : a;
        return build_unary(at, OP_NEG, type, 0, TYPE_VOID, a);
    default:
        return build_binary(at, ph_scalar_namesake(inst->op, inst->sub, inst->type), type, a, b);
    }
}

static ref make_plain_lane(struct legaliser *l, const struct inst *inst, unsigned lane)
{
    const struct op_info *info = &ph_ops[inst->op];
    enum type from = info->first == TYPED_FROM ? inst->from : inst->type;
    enum sign sign = sign_of_operands(inst);
    ref a = lane_of(l, from, sign, inst->args[0], lane), b = 0;
    if (info->others == TYPED_WORD)
        b = lane_size(from) < 4
                ? apply_scalar(l, OP_AND, TYPE_W, inst->args[1], type_width(from) - 1)
                : inst->args[1];
    else if (info->operands > 1)
        b = lane_of(l, from, sign, inst->args[1], lane);
    return compute(l, inst, a, b);
}

/* ---- Wider and narrower lanes --------------------------------------------------------------- */

/* A lane of the first operand, or its product with that of the second, at the result's width. */
static ref widened(struct legaliser *l, const struct inst *inst, unsigned lane)
{
    enum sign sign = sign_of_operands(inst);
    enum type type = lane_type(inst->type);
    ref product = 0;
    for (unsigned i = 0; i < ph_ops[inst->op].operands; i++) {
        ref x = lane_of(l, inst->from, sign, inst->args[i], lane);
        if (type == TYPE_D)
            x = build_unary(l->at, OP_FCONV, type, 0, TYPE_S, x);
        else if (type == TYPE_L)
            x = build_extend(l->at, type, lane_as(inst->from, sign), x);
        product = i ? build_binary(l->at, OP_MUL, type, product, x) : x;
    }
    return product;
}

static ref narrowed(struct legaliser *l, const struct inst *inst, unsigned lane)
{
    unsigned count = num_lanes(inst->from);
    ref x = lane_of(l, inst->from, SIGN_SIGNED, inst->args[lane / count], lane % count);
    if (has_float_lanes(inst->type))
        return build_unary(l->at, OP_FCONV, TYPE_S, 0, TYPE_D, x);
    return inst->sub == SIGN_NONE ? x
                                  : saturate(l, inst->type, inst->sub, lane_type(inst->from), x);
}

/* ---- Moving lanes --------------------------------------------------------------------------- */

static ref shuffle(struct legaliser *l, struct inst inst)
{
    struct vector_bytes picks;
    ph_vector_constant(l->f, inst.args[2], &picks);
    unsigned size = 8;
    while (!moves_whole_lanes(&picks, size))
        size /= 2;
    enum type type = size == lane_size(inst.type) ? inst.type : with_lanes(inst.type, size);
    ref lanes[MAX_LANES] = {0};
    for (unsigned i = 0; i < num_lanes(type); i++) {
        unsigned pick = picks.at[(size_t)i * size];
        lanes[i] =
            lane_of(l, type, SIGN_NONE, inst.args[pick / VECTOR_SIZE], pick % VECTOR_SIZE / size);
    }
    return pack(l, type, lanes);
}

static void store_in_slot(struct legaliser *l, uint32_t offset, ref vector)
{
    l->make(l, (struct inst){.op = OP_STORE, .sub = ACCESS_V16, .args = {l->slot, vector, offset}});
}

/* The frame gets the table, a 0 for every index that is too large, and the indices. */
static ref swizzle(struct legaliser *l, struct inst inst)
{
    enum { ZERO_AT = VECTOR_SIZE, PICKS_AT = 2 * VECTOR_SIZE, SIZE = 3 * VECTOR_SIZE };
    if (!l->slot)
        l->slot = build_slot(builder_before(l->f, first_after_params(l->f)), SIZE,
                             lowest_bit(VECTOR_SIZE));
    ref limit = number(l, TYPE_B16, ZERO_AT);
    store_in_slot(l, PICKS_AT,
                  apply_signed(l, OP_VMIN, SIGN_UNSIGNED, TYPE_B16, inst.args[1], limit));
    store_in_slot(l, 0, inst.args[0]);
    build_store(l->at, TYPE_W, l->slot, ZERO_AT, ph_const(l->f, TYPE_W, 0));
    ref lanes[MAX_LANES] = {0};
    for (unsigned i = 0; i < VECTOR_SIZE; i++) {
        ref pick = build_load_as(l->at, TYPE_L, ACCESS_UB, l->slot, PICKS_AT + (int32_t)i);
        lanes[i] = build_load_as(l->at, TYPE_W, ACCESS_UB,
                                 build_binary(l->at, OP_ADD, TYPE_L, l->slot, pick), 0);
    }
    return pack(l, TYPE_B16, lanes);
}

/* ---- All the lanes -------------------------------------------------------------------------- */

static ref summarise(struct legaliser *l, struct inst inst)
{
    bool reduces = inst.op == OP_VREDUCE;
    enum type from = reduces ? inst.from : inst.op == OP_VANY ? TYPE_L2 : mask_type(inst.from);
    enum type type = lane_type(from);
    ref lanes[MAX_LANES] = {0};
    for (unsigned i = 0; i < num_lanes(from); i++) {
        lanes[i] = lane_of(l, from, inst.sub, inst.args[0], i);
        if (inst.op == OP_VBITMASK) {
            lanes[i] = apply_scalar(l, OP_SHR, type, lanes[i], type_width(from) - 1);
            lanes[i] = apply_scalar(l, OP_SHL, inst.type, lanes[i], i);
        } else if (!reduces) {
            lanes[i] = build_compare(l->at, COND_NE, type, lanes[i], ph_const(l->f, type, 0));
        }
    }
    enum op op = reduces              ? ph_scalar_namesake(inst.args[2], inst.sub, from)
                 : inst.op == OP_VALL ? OP_AND
                                      : OP_OR;
    for (unsigned count = num_lanes(from) / 2; count; count /= 2)
        for (unsigned i = 0; i < count; i++)
            lanes[i] = build_binary(l->at, op, inst.type, lanes[i], lanes[i + count]);
    return reduces ? clean(l, from, inst.sub, lanes[0]) : lanes[0];
}

static ref make_lane(struct legaliser *l, const struct inst *inst, unsigned lane)
{
    switch (inst->op) {
    case OP_VWIDEN:
    case OP_VMULWIDE:
        return widened(l, inst, inst->args[2] * num_lanes(inst->type) + lane);
    case OP_VADDPAIRS:
    case OP_VDOT: {
        ref even = widened(l, inst, 2 * lane), odd = widened(l, inst, 2 * lane + 1);
        return build_binary(l->at, OP_ADD, lane_type(inst->type), even, odd);
    }
    case OP_VNARROW:
        return narrowed(l, inst, lane);
    default:
        return make_plain_lane(l, inst, lane);
    }
}

ref ph_expand_in_lanes(struct legaliser *l, struct inst inst)
{
    switch (inst.op) {
    case OP_VSPLAT:
        return splat(l, inst.type, inst.args[0]);
    case OP_VEXTRACT:
        return lane_of(l, inst.from, inst.sub, inst.args[0], inst.args[2]);
    case OP_VINSERT:
        return insert(l, inst);
    case OP_VSHUFFLE:
        return shuffle(l, inst);
    case OP_VSWIZZLE:
        return swizzle(l, inst);
    case OP_VANDNOT:
    case OP_VBLEND:
        return ph_expand_arithmetic(l, inst);
    case OP_VAND:
    case OP_VOR:
    case OP_VXOR:
        inst.type = TYPE_L2;
        break;
    default:
        if (!is_vector(inst.type))
            return summarise(l, inst);
    }
    ref lanes[MAX_LANES] = {0};
    for (unsigned i = 0; i < num_lanes(inst.type); i++)
        lanes[i] = make_lane(l, &inst, i);
    return pack(l, inst.type, lanes);
}
