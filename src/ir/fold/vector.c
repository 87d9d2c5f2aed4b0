/* Folding rules for vectors. None makes anything that costs more on any target. */
#include "ir/fold/rules.h"
#include "ir/vector_typing.h"

/* Whether `r` is a constant whose bytes are all `byte`. */
static bool is_filled_with(const struct func *f, ref r, uint8_t byte)
{
    struct vector_bytes bytes;
    if (!ph_vector_constant(f, r, &bytes))
        return false;
    for (unsigned i = 0; i < type_size(inst_at(f, r)->type); i++)
        if (bytes.at[i] != byte)
            return false;
    return true;
}

static bool is_zero(const struct func *f, ref r)
{
    return is_filled_with(f, r, 0);
}

static bool is_all_ones(const struct func *f, ref r)
{
    return is_filled_with(f, r, UINT8_MAX);
}

/* ---- Lane by lane --------------------------------------------------------------------------- */

/* What `r` is the complement of, or 0. */
static ref complemented(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    return inst->op == OP_VXOR && is_all_ones(f, inst->args[1]) ? inst->args[0] : 0;
}

static ref build_zero(const struct folding *s)
{
    return ph_build_vector_constant(builder_of(s), s->inst.type, &(struct vector_bytes){0});
}

static ref fold_conjunction(struct folding *s, ref a, ref b)
{
    if (a == b || is_all_ones(s->f, b))
        return a;
    if (is_zero(s->f, b))
        return b;
    if (complemented(s->f, b))
        return rewrite(s, OP_VANDNOT, a, complemented(s->f, b));
    return complemented(s->f, a) ? rewrite(s, OP_VANDNOT, b, complemented(s->f, a)) : KEEP;
}

static ref fold_identity(struct folding *s)
{
    const struct func *f = s->f;
    ref a = s->inst.args[0], b = s->inst.args[1];
    bool is_exact = !has_float_lanes(s->inst.type);
    switch (s->inst.op) {
    case OP_VADD:
        return is_exact && is_zero(f, b) ? a : KEEP;
    case OP_VSUB:
        return !is_exact ? KEEP : a == b ? build_zero(s) : is_zero(f, b) ? a : KEEP;
    case OP_VMUL:
        return is_exact && is_zero(f, b) ? b : KEEP;
    case OP_VAND:
        return fold_conjunction(s, a, b);
    case OP_VOR:
        return a == b || is_zero(f, b) ? a : is_all_ones(f, b) ? b : KEEP;
    case OP_VXOR:
        if (complemented(f, a) && is_all_ones(f, b))
            return complemented(f, a);
        return a == b ? build_zero(s) : is_zero(f, b) ? a : KEEP;
    case OP_VANDNOT:
        return a == b ? build_zero(s) : is_zero(f, b) ? a : KEEP;
    case OP_VSHL:
    case OP_VSHR:
    case OP_VSAR:
        return inst_at(f, b)->op == OP_CONST && inst_at(f, b)->bits % type_width(s->inst.type) == 0
                   ? a
                   : KEEP;
    default:
        return KEEP;
    }
}

static ref fold_blend(struct folding *s)
{
    ref *args = s->inst.args, opposite = complemented(s->f, args[0]);
    if (args[1] == args[2] || is_all_ones(s->f, args[0]))
        return args[1];
    if (is_zero(s->f, args[0]))
        return args[2];
    if (is_zero(s->f, args[2]))
        return rewrite(s, OP_VAND, args[0], args[1]);
    if (is_zero(s->f, args[1]))
        return rewrite(s, OP_VANDNOT, args[2], args[0]);
    if (!opposite)
        return KEEP;
    args[0] = opposite;
    SWAP(ref, args[1], args[2]);
    return FOLD_AGAIN;
}

/* ---- Moving lanes --------------------------------------------------------------------------- */

/* What an extraction gives, if its lane is `skipped` bytes into the scalar `x`, of `type`. */
static ref extract_from_scalar(const struct folding *s, ref x, enum type type, unsigned skipped)
{
    struct builder at = builder_of(s);
    enum type bits = integer_type(type_size(type));
    enum access access = extracted_access(&s->inst);
    if (type == s->inst.type && access_size(access) == type_size(type))
        return x;
    x = build_binary(at, OP_SHR, bits, build_cast(at, x, type, bits),
                     ph_const(s->f, TYPE_W, 8 * skipped));
    if (access_size(access) < type_size(s->inst.type))
        return build_extend(at, s->inst.type, access, x);
    return build_cast(at, x, integer_type(access_size(access)), s->inst.type);
}

static ref extract_elsewhere(struct folding *s, ref vector, unsigned start)
{
    unsigned size = type_size(inst_at(s->f, vector)->type);
    s->inst.from = ph_vector_type(lane_access(s->inst.from), size);
    s->inst.args[0] = vector;
    s->inst.args[2] = start / lane_size(s->inst.from);
    return FOLD_AGAIN;
}

/* Whether the `size` picks from `start` are of one whole lane of that size. */
static bool picks_lane(const struct vector_bytes *picks, unsigned start, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        if (picks->at[start + i] != picks->at[start] / size * size + i)
            return false;
    return true;
}

static ref fold_extraction(struct folding *s)
{
    const struct inst source = *inst_at(s->f, s->inst.args[0]);
    unsigned size = lane_size(s->inst.from), start = s->inst.args[2] * size;
    unsigned whole = type_size(source.type), lane = lane_size(source.type);
    struct vector_bytes picks;
    switch (source.op) {
    case OP_VSPLAT:
        return size > lane
                   ? KEEP
                   : extract_from_scalar(s, source.args[0], lane_type(source.type), start % lane);
    case OP_VINSERT:
        if (start / MAX(size, lane) != source.args[2] * lane / MAX(size, lane))
            return extract_elsewhere(s, source.args[0], start);
        return size > lane
                   ? KEEP
                   : extract_from_scalar(s, source.args[1], lane_type(source.type), start % lane);
    case OP_VJOIN:
        return source.from == TYPE_L
                   ? extract_from_scalar(s, source.args[2 * start / whole], TYPE_L, start % 8)
                   : extract_elsewhere(s, source.args[2 * start / whole], start % VECTOR_SIZE);
    case OP_VSHUFFLE:
        if (!ph_vector_constant(s->f, source.args[2], &picks) || !picks_lane(&picks, start, size))
            return KEEP;
        return extract_elsewhere(s, source.args[picks.at[start] / whole], picks.at[start] % whole);
    default:
        return KEEP;
    }
}

static ref fold_half(struct folding *s)
{
    const struct inst *whole = inst_at(s->f, s->inst.args[0]);
    if (whole->op == OP_VJOIN)
        return whole->args[s->inst.args[2]];
    if (whole->op != OP_VSPLAT)
        return KEEP;
    return build_unary(builder_of(s), OP_VSPLAT, ph_vector_source(OP_VJOIN, whole->type), 0,
                       TYPE_VOID, whole->args[0]);
}

static ref fold_join(struct folding *s)
{
    const struct inst *low = inst_at(s->f, s->inst.args[0]), *high = inst_at(s->f, s->inst.args[1]);
    bool is_of_longs = s->inst.from == TYPE_L;
    if (is_of_longs && low == high)
        return build_unary(builder_of(s), OP_VSPLAT, TYPE_L2, 0, TYPE_VOID, s->inst.args[0]);
    bool restores = low->op == (is_of_longs ? OP_VEXTRACT : OP_VHALF) && high->op == low->op &&
                    low->args[0] == high->args[0] && low->args[2] == 0 && high->args[2] == 1 &&
                    type_size(low->from) == type_size(s->inst.type);
    return restores ? low->args[0] : KEEP;
}

static bool picks_lanes(const struct vector_bytes *picks, unsigned size, unsigned lane)
{
    for (unsigned start = 0; start < size; start += lane)
        if (!picks_lane(picks, start, lane))
            return false;
    return true;
}

/* A shuffle of one shuffle becomes one if that moves whole words. Finer ones may cost far more than
 * their steps. */
static ref fold_shuffle(struct folding *s)
{
    ref *args = s->inst.args;
    unsigned size = type_size(s->inst.type);
    struct vector_bytes picks, inner_picks;
    if (!ph_vector_constant(s->f, args[2], &picks))
        return KEEP;
    ref source = args[picks.at[0] / size];
    for (unsigned i = 0; i < size; i++) {
        if (args[picks.at[i] / size] != source)
            return KEEP;
        picks.at[i] %= size;
    }
    if (picks_lane(&picks, 0, size))
        return source;
    const struct inst inner = *inst_at(s->f, source);
    if (inner.op != OP_VSHUFFLE || !ph_vector_constant(s->f, inner.args[2], &inner_picks))
        return KEEP;
    for (unsigned i = 0; i < size; i++)
        picks.at[i] = inner_picks.at[picks.at[i]];
    if (!picks_lanes(&picks, size, type_size(TYPE_W)))
        return KEEP;
    args[0] = inner.args[0];
    args[1] = inner.args[1];
    args[2] = ph_build_vector_constant(builder_of(s), s->inst.type, &picks);
    return FOLD_AGAIN;
}

static ref fold_swizzle(struct folding *s)
{
    ref *args = s->inst.args;
    struct vector_bytes picks;
    if (!ph_vector_constant(s->f, args[1], &picks))
        return KEEP;
    for (unsigned i = 0; i < type_size(s->inst.type); i++)
        if (picks.at[i] >= type_size(s->inst.type))
            return KEEP;
    s->inst.op = OP_VSHUFFLE;
    args[2] = args[1];
    args[1] = args[0];
    return FOLD_AGAIN;
}

ref ph_fold_vector(struct folding *s)
{
    ref *args = s->inst.args;
    struct vector_bytes bytes;
    if (s->inst.op == OP_VSPLAT)
        return KEEP;
    if (s->inst.op == OP_VJOIN)
        return fold_join(s);
    if (ph_vector_constant(s->f, args[0], &bytes)) {
        ref constant = ph_evaluate_vector(s);
        if (constant != KEEP)
            return constant;
        if (op_is(s->inst.op, COMMUTES) && !ph_vector_constant(s->f, args[1], &bytes))
            SWAP(ref, args[0], args[1]);
    }
    switch (s->inst.op) {
    case OP_VEXTRACT:
        return fold_extraction(s);
    case OP_VHALF:
        return fold_half(s);
    case OP_VBLEND:
        return fold_blend(s);
    case OP_VSHUFFLE:
        return fold_shuffle(s);
    case OP_VSWIZZLE:
        return fold_swizzle(s);
    default:
        return fold_identity(s);
    }
}
