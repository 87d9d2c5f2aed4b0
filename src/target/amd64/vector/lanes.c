/* x86-64's recipes for moving between vectors and scalars, and between vectors of both sizes. */
#include "target/amd64/vector/unit.h"

/* The load that `size` bytes of the scalar `r` may be taken from; or NULL. */
static const struct inst *match_scalar_load(struct unit u, ref r, unsigned size)
{
    const struct inst *load = u.s ? match_load(u.s, r) : NULL;
    return load && may_read_as(u.s, load, size) ? load : NULL;
}

static struct address scalar_source(struct unit u, ref r)
{
    const struct inst *load = match_scalar_load(u, r, u.lane);
    return load ? address_of_access(u.s, load) : in_register(in_lanes(u, r));
}

bool ph_amd64_folds_low_part(struct unit u, ref r, unsigned size, struct address *address)
{
    const struct inst *inst = &u.s->insts[r];
    if (!op_is(inst->op, LANES) || !match_sole(u.s, r, inst->op))
        return false;
    if (inst->op == OP_VJOIN && is_vector(inst->from))
        return ph_amd64_folds_low_part(u, inst->args[0], size, address);
    bool inserts = inst->op == OP_VINSERT && inst->args[2] == 0;
    if (inst->op != OP_VJOIN &&
        !((inserts || inst->op == OP_VSPLAT) && lane_size(inst->type) >= size))
        return false;
    const struct inst *load = match_scalar_load(u, inst->args[inserts], size);
    if (!load || !is_plain_memory(u.s, load))
        return false;
    *address = address_of_access(u.s, load);
    return true;
}

/* 16 bytes with the scalar `r` in lane 0. The rest is 0 if it is a word or a long. */
static value_id from_scalar(struct unit u, ref r)
{
    const struct inst *load = u.lane >= 4 ? match_scalar_load(u, r, u.lane) : NULL;
    u = at_half(u);
    if (load)
        return ph_amd64_emit(u, X_MOVF, 0, address_of_access(u.s, load), 0);
    if (u.is_float)
        return ph_amd64_resize(u, in_lanes(u, r));
    return op1(u, u.lane == 8 ? X_MOVQ_IN : X_MOVD_IN, in_lanes(u, r));
}

value_id ph_amd64_low_part(struct unit u, ref r, unsigned size)
{
    const struct inst *splat = match_lanes(u, r, OP_VSPLAT);
    bool is_scalar =
        splat && lane_size(splat->type) >= size && inst_at(u.f, splat->args[0])->op != OP_CONST;
    return is_scalar ? from_scalar(at_type(u, splat->type), splat->args[0]) : in_lanes(u, r);
}

static value_id splat(struct unit u, ref r)
{
    if (has_avx2(u)) {
        bool is_at_hand = u.is_float || match_scalar_load(u, r, u.lane);
        return ph_amd64_emit(
            u, by_lane(u, X_VPBROADCASTB, X_VPBROADCASTW, X_VPBROADCASTD, X_VPBROADCASTQ), 0,
            is_at_hand ? scalar_source(u, r) : in_register(from_scalar(u, r)), 0);
    }
    value_id x = from_scalar(u, r);
    if (u.lane == 1 && has_sse4(u))
        return op2(u, X_PSHUFB, x, zeros(u));
    x = u.lane == 1 ? op2(u, X_PUNPCKLBW, x, x) : x;
    x = u.lane <= 2 ? op1_imm(u, X_PSHUFLW, x, 0) : x;
    return op1_imm(u, X_PSHUFD, x, u.lane == 8 ? PICK(0, 1, 0, 1) : 0);
}

static bool is_undefined(struct unit u, ref r)
{
    return inst_at(u.f, r)->op == OP_UNDEF;
}

/* Two shufps: the first puts the scalar beside the lane that it will share a long with. */
static value_id insert_word_by_shuffles(struct unit u, value_id x, value_id scalar, unsigned n)
{
    value_id pair = op2_imm(u, X_SHUFPS, scalar, x, PICK(0, 0, n ^ 1, n ^ 1));
    unsigned first = n % 2 ? 2 : 0, second = 2 - first;
    return n < 2 ? op2_imm(u, X_SHUFPS, pair, x, PICK(first, second, 2, 3))
                 : op2_imm(u, X_SHUFPS, x, pair, PICK(0, 1, first, second));
}

/* Into 16 bytes. */
static value_id insert(struct unit u, value_id x, ref r, unsigned n)
{
    unsigned row = by_lane(u, X_PINSRB, X_PINSRW, X_PINSRD, X_PINSRQ);
    if (can_use(u, row) && (!u.is_float || match_scalar_load(u, r, u.lane)))
        return ph_amd64_emit(u, row, x, scalar_source(u, r), n);
    if (u.lane == 1) {
        struct vector_bytes mask = {0};
        mask.at[n] = 0xff;
        return ph_amd64_blend(u, ph_amd64_bytes(u, &mask), splat(u, r), x);
    }
    value_id scalar = from_scalar(u, r);
    if (u.lane == 8)
        return n ? op2(u, X_PUNPCKLQDQ, x, scalar) : op2_imm(u, X_SHUFPD, scalar, x, 2);
    return has_sse4(u) ? op2_imm(u, X_INSERTPS, x, scalar, n << 4)
                       : insert_word_by_shuffles(u, x, scalar, n);
}

static value_id select_insertion(struct unit u, const struct inst *inst)
{
    ref into = inst->args[0], r = inst->args[1];
    unsigned per_half = VECTOR_SIZE / u.lane, n = inst->args[2];
    if (n == 0 && is_undefined(u, into))
        return is_wide(u) ? ph_amd64_resize(u, from_scalar(u, r)) : from_scalar(u, r);
    if (!is_wide(u)) {
        bool clears_rest = n == 0 && u.lane >= 4 && !u.is_float && is_zero_vector(u, into);
        return clears_rest ? from_scalar(u, r) : insert(u, in_lanes(u, into), r, n);
    }
    value_id x = in_lanes(u, into);
    if (u.lane >= 4)
        return op2_imm(u, X_VPBLENDD, x, splat(u, r), (u.lane == 8 ? 3u : 1u) << n * u.lane / 4);
    value_id half = insert(at_half(u), half_of(u, x, n / per_half), r, n % per_half);
    return op2_imm(u, X_VINSERTI128, x, half, n / per_half);
}

static value_id join(struct unit u, ref low, ref high)
{
    if (is_wide(u)) {
        value_id x = in_lanes(u, low);
        return is_undefined(u, high) ? ph_amd64_resize(u, x)
                                     : join_halves(u, x, ph_amd64_source(u, high));
    }
    const struct inst *second = inst_at(u.f, high);
    u = at_integers(u, 8);
    value_id x = from_scalar(u, low);
    return is_undefined(u, high) || (second->op == OP_CONST && !second->bits)
               ? x
               : insert(u, x, high, 1);
}

/* From 16 bytes, or from the low half of 32. */
static value_id extract(struct unit u, value_id x, unsigned n, bool is_signed)
{
    struct unit word = at_integers(u, 4);
    unsigned first = n * u.lane / 4;
    if (u.lane >= 4 && n && (u.is_float || !has_sse4(u))) {
        x = op1_imm(u, X_PSHUFD, x, PICK(first, first | 1, 2, 3));
        n = 0;
    }
    if (u.is_float)
        return x;
    if (u.lane >= 4)
        return n ? op1_imm(u, u.lane == 8 ? X_PEXTRQ : X_PEXTRD, x, n)
                 : op1(u, u.lane == 8 ? X_MOVQ_OUT : X_MOVD_OUT, x);
    bool is_exact = u.lane == 2 || has_sse4(u);
    value_id bits = u.lane == 1 && is_exact ? op1_imm(u, X_PEXTRB, x, n)
                                            : op1_imm(u, X_PEXTRW, x, n * u.lane / 2);
    if (!is_exact && n % 2)
        bits = op1_imm(word, X_SHR_IMM, bits, 8);
    if (is_signed)
        return op1(word, u.lane == 1 ? X_MOVSB : X_MOVSW, bits);
    return is_exact || n % 2 ? bits : op1(word, X_MOVZB, bits);
}

static value_id reduce(struct unit u, const struct inst *inst)
{
    enum op op = inst->args[2];
    value_id x = in_lanes(u, inst->args[0]);
    struct unit half = at_half(u);
    if (is_wide(u)) {
        value_id high = half_of(u, x, 1);
        x = ph_amd64_combine(half, op, half_of(u, x, 0), high);
    }
    for (unsigned size = VECTOR_SIZE / 2; size >= u.lane; size /= 2) {
        value_id high =
            size >= 4 ? op1_imm(half, X_PSHUFD, x, size == 8 ? PICK(2, 3, 2, 3) : PICK(1, 1, 1, 1))
                      : op1_imm(half, X_PSRLD_IMM, x, 8 * size);
        x = ph_amd64_combine(half, op, x, high);
        if (op == OP_VADD && u.lane == 1) {
            x = op2(half, X_PSADBW, x, zeros(half));
            break;
        }
    }
    return extract(half, x, 0, inst->sub == SIGN_SIGNED);
}

value_id ph_amd64_lane_move_of(struct unit u, const struct inst *inst)
{
    unsigned n = inst->args[2], per_half = VECTOR_SIZE / u.lane;
    switch (inst->op) {
    case OP_VSPLAT:
        return splat(u, inst->args[0]);
    case OP_VJOIN:
        return join(u, inst->args[0], inst->args[1]);
    case OP_VHALF:
        return half_of(u, in_lanes(u, inst->args[0]), n);
    case OP_VEXTRACT: {
        value_id x = in_lanes(u, inst->args[0]);
        return extract(at_half(u), n >= per_half ? half_of(u, x, 1) : x, n % per_half,
                       inst->sub == SIGN_SIGNED);
    }
    case OP_VINSERT:
        return select_insertion(u, inst);
    default:
        return reduce(u, inst);
    }
}
