/* Selecting AArch64's constant vectors, moves of lanes, shuffles and reductions. */
#include "ir/vector_typing.h"
#include "target/arm64/vector.h"

/* ---- Constants ------------------------------------------------------------------------------ */

static value_id immediate_vector(struct selector *s, enum row_name op, unsigned size, uint64_t imm,
                                 unsigned shift)
{
    struct insn recipe = make_recipe(op, size, in_register(0));
    recipe.imm = (int64_t)imm;
    recipe.shift = (uint8_t)shift;
    return ph_vector_recipe(s, VECTOR_SIZE, recipe);
}

/* A bit for each byte of `n`, if each is 0 or all ones; or NONE. */
static uint32_t encode_byte_mask(uint64_t n)
{
    uint32_t mask = 0;
    for (unsigned i = 0; i < 8; i++, n >>= 8) {
        if ((uint8_t)n != 0 && (uint8_t)n != UINT8_MAX)
            return NONE;
        mask |= (uint32_t)(n & 1) << i;
    }
    return mask;
}

/* With `n` in each lane of `size` bytes, if one instruction makes that; or 0. */
static value_id repeat_lane(struct selector *s, uint64_t n, unsigned size)
{
    uint64_t inverse = ~n & low_bits(8 * size);
    for (unsigned shift = 0; size < 8 && shift < 8 * size; shift += 8) {
        uint64_t others = ~((uint64_t)UINT8_MAX << shift);
        if (!(n & others))
            return immediate_vector(s, A_MOVI, size, n >> shift, shift);
        if (!(inverse & others))
            return immediate_vector(s, A_MVNI, size, inverse >> shift, shift);
    }
    if (size == 8 && encode_byte_mask(n) != NONE)
        return immediate_vector(s, A_MOVI, size, encode_byte_mask(n), 0);
    uint32_t fraction = size >= 4 ? ph_arm64_encode_fraction(n, size) : NONE;
    return fraction == NONE ? 0 : immediate_vector(s, A_VFMOV, size, fraction, 0);
}

value_id ph_arm64_vector_constant(struct selector *s, const struct vector_bytes *bytes,
                                  unsigned size)
{
    for (unsigned lane = 8; lane && memcmp(bytes->at, bytes->at + lane, size - lane) == 0;
         lane /= 2) {
        value_id value = repeat_lane(s, bits_of_lane(bytes, widest_access(lane), 0), lane);
        if (value)
            return value;
    }
    return ph_vector_recipe(s, size, make_recipe(A_LDR_Q, size, ph_vector_literal(s, bytes, size)));
}

/* ---- Single lanes --------------------------------------------------------------------------- */

/* Where a scalar for a lane of `type` is: in an integer register, or in a lane of a vector one. */
struct lane_source {
    value_id value;
    bool is_lane;
    uint8_t lane;
};

static struct lane_source find_source(struct selector *s, ref r, enum type type)
{
    const struct inst *taken = match_cheap(s, r, OP_VEXTRACT, lane_type(type));
    if (taken && lane_size(taken->from) == lane_size(type))
        return (struct lane_source){value_of(s, taken->args[0]), true, (uint8_t)taken->args[2]};
    return (struct lane_source){value_of(s, r), has_float_lanes(type), 0};
}

static void put_splat(struct selector *s, value_id result, enum type type, ref r)
{
    struct lane_source from = find_source(s, r, type);
    put(s, from.is_lane ? A_DUP_LANE : A_DUP, lane_size(type), result, from.value, 0)->shift =
        from.lane;
}

static void put_insertion(struct selector *s, enum type type, value_id old, ref r, unsigned lane)
{
    struct lane_source from = find_source(s, r, type);
    struct insn *insn = put_updating(s, from.is_lane ? A_INS_LANE : A_INS, lane_size(type),
                                     result_of(s), old, from.value, 0);
    insn->imm = lane;
    insn->shift = from.lane;
}

static void put_extraction(struct selector *s, const struct inst *inst, value_id vector,
                           unsigned lane)
{
    unsigned size = lane_size(inst->from);
    enum row_name op = is_float(inst->type)                   ? A_MOV_LANE
                       : inst->sub == SIGN_SIGNED && size < 4 ? A_SMOV
                                                              : A_UMOV;
    put(s, op, size, result_of(s), vector, 0)->shift = (uint8_t)lane;
}

/* ---- Shuffles ------------------------------------------------------------------------------- */

/* One instruction on two sources, N and M. */
struct shuffle {
    row_id op;
    uint8_t size, imm, shift;
};

struct shuffle_plan {
    struct shuffle shuffle;
    struct vector_bytes picks;
    uint8_t n, m; /* which of the operands they are; they may be the same */
};

/* The byte of N and M in a row that becomes byte `i`. */
static unsigned pick_of(struct shuffle shuffle, unsigned i)
{
    unsigned size = shuffle.size, lane = i / size, count = VECTOR_SIZE / size, from;
    unsigned second = shuffle.op == A_ZIP2 || shuffle.op == A_UZP2 || shuffle.op == A_TRN2;
    switch (shuffle.op) {
    case A_ZIP1:
    case A_ZIP2:
        from = lane % 2 * count + second * count / 2 + lane / 2;
        break;
    case A_UZP1:
    case A_UZP2:
        from = 2 * lane + second;
        break;
    case A_TRN1:
    case A_TRN2:
        from = lane % 2 * count + lane / 2 * 2 + second;
        break;
    case A_REV16:
    case A_REV32:
    case A_REV64:
        from = lane ^ ((shuffle.op == A_REV16 ? 2 : shuffle.op == A_REV32 ? 4 : 8) / size - 1);
        break;
    case A_DUP_LANE:
        from = shuffle.shift;
        break;
    case A_INS_LANE:
        from = lane == shuffle.imm ? count + shuffle.shift : lane;
        break;
    default:
        assert(shuffle.op == A_EXT);
        return i + shuffle.shift;
    }
    return from * size + i % size;
}

/* Where the plan's picks have byte `i`, with N and M in a row. */
static unsigned wanted_pick(const struct shuffle_plan *plan, unsigned i)
{
    return plan->picks.at[i] % VECTOR_SIZE +
           (plan->picks.at[i] / VECTOR_SIZE != plan->n) * VECTOR_SIZE;
}

static bool try_shuffle(struct shuffle_plan *plan, struct shuffle shuffle)
{
    unsigned span = plan->n == plan->m ? VECTOR_SIZE : 2 * VECTOR_SIZE;
    for (unsigned i = 0; i < VECTOR_SIZE; i++)
        if (pick_of(shuffle, i) % span != wanted_pick(plan, i))
            return false;
    plan->shuffle = shuffle;
    return true;
}

static bool try_permutations(struct shuffle_plan *plan)
{
    static const row_id rows[] = {A_DUP_LANE, A_ZIP1, A_ZIP2,  A_UZP1,  A_UZP2,
                                  A_TRN1,     A_TRN2, A_REV16, A_REV32, A_REV64};
    unsigned first = wanted_pick(plan, 0) % VECTOR_SIZE;
    for (uint8_t size = 8; size; size /= 2) {
        for (size_t i = 0; i < COUNT_OF(rows); i++) {
            uint8_t lane = rows[i] == A_DUP_LANE ? (uint8_t)(first / size) : 0;
            if (has_lanes_of(rows[i], size) &&
                try_shuffle(plan, (struct shuffle){rows[i], size, 0, lane}))
                return true;
        }
    }
    return try_shuffle(plan, (struct shuffle){A_EXT, 1, 0, (uint8_t)first});
}

static bool try_insertion(struct shuffle_plan *plan)
{
    unsigned i = 0;
    while (i < VECTOR_SIZE - 1 && wanted_pick(plan, i) == i)
        i++;
    for (uint8_t size = 8; size; size /= 2) {
        uint8_t from = (uint8_t)(wanted_pick(plan, i) % VECTOR_SIZE / size);
        if (try_shuffle(plan, (struct shuffle){A_INS_LANE, size, (uint8_t)(i / size), from}))
            return true;
    }
    return false;
}

/* Its row is A_TBL if nothing simpler does it. */
static struct shuffle_plan plan_shuffle(const struct func *f, const struct inst *inst)
{
    struct shuffle_plan plan = {.shuffle = {.op = A_TBL}, .m = 1};
    if (!inst->args[2] || !ph_vector_constant(f, inst->args[2], &plan.picks))
        return plan;
    bool is_used[2] = {false};
    for (unsigned i = 0; i < VECTOR_SIZE; i++) {
        if (inst->args[0] && inst->args[0] == inst->args[1])
            plan.picks.at[i] %= VECTOR_SIZE;
        is_used[plan.picks.at[i] / VECTOR_SIZE] = true;
    }
    plan.n = !is_used[0];
    plan.m = is_used[1];
    for (unsigned turn = 0; turn < 2 && !try_permutations(&plan) && !try_insertion(&plan); turn++)
        SWAP(uint8_t, plan.n, plan.m);
    return plan;
}

/* An index that is out of range gives 0 in the first lookup, and changes nothing in the second. */
static value_id table_indices(struct selector *s, const struct shuffle_plan *plan, unsigned source)
{
    struct vector_bytes indices = {0};
    for (unsigned i = 0; i < VECTOR_SIZE; i++)
        indices.at[i] = (uint8_t)(plan->picks.at[i] - source * VECTOR_SIZE);
    return ph_arm64_vector_constant(s, &indices, VECTOR_SIZE);
}

static void select_shuffle(struct selector *s, const struct inst *inst)
{
    struct shuffle_plan plan = plan_shuffle(s->f, inst);
    struct shuffle shuffle = plan.shuffle;
    value_id n = value_of(s, inst->args[plan.n]), m = value_of(s, inst->args[plan.m]);
    if (shuffle.op == A_TBL) {
        value_id first = plan.n == plan.m ? result_of(s) : temporary_vector(s);
        put(s, A_TBL, 1, first, n, table_indices(s, &plan, plan.n));
        if (plan.n != plan.m)
            put_updating(s, A_TBX, 1, result_of(s), first, m, table_indices(s, &plan, plan.m));
        return;
    }
    bool reads_m = ph_arm64_rows[shuffle.op].operands[2] & IS_REGISTER;
    struct insn *insn = shuffle.op == A_INS_LANE
                            ? put_updating(s, shuffle.op, shuffle.size, result_of(s), n, m, 0)
                            : put(s, shuffle.op, shuffle.size, result_of(s), n, reads_m ? m : 0);
    insn->imm = shuffle.imm;
    insn->shift = shuffle.shift;
}

/* ---- Reductions ----------------------------------------------------------------------------- */

/* 0 if there is none. No instruction adds four singles in the order that the IL wants. */
static enum row_name reduction_row(const struct inst *inst)
{
    /* For short integers, signed and not; for longs, for singles and for doubles. */
    static const row_id sums[] = {A_ADDV, A_ADDV, A_ADDP_2, 0, A_FADDP_2},
                        least[] = {A_SMINV, A_UMINV, 0, A_FMINV, A_FMINP_2},
                        greatest[] = {A_SMAXV, A_UMAXV, 0, A_FMAXV, A_FMAXP_2};
    unsigned kind = inst->from == TYPE_D2   ? 4
                    : inst->from == TYPE_S4 ? 3
                    : inst->from == TYPE_L2 ? 2
                                            : inst->sub == SIGN_UNSIGNED;
    unsigned op = inst->args[2];
    return op == OP_VADD   ? sums[kind]
           : op == OP_VMIN ? least[kind]
           : op == OP_VMAX ? greatest[kind]
                           : 0;
}

static void select_reduction(struct selector *s, const struct inst *inst)
{
    value_id reduced = is_float(inst->type) ? result_of(s) : ph_new_value(s, CLASS_FLOAT);
    put(s, reduction_row(inst), lane_size(inst->from), reduced, value_of(s, inst->args[0]), 0);
    if (!is_float(inst->type))
        put_extraction(s, inst, reduced, 0);
}

unsigned ph_arm64_cost_of_moving(const struct func *f, const struct inst *inst)
{
    if (inst->op == OP_VREDUCE)
        return reduction_row(inst) ? 2 + !is_float(inst->type) : 0;
    if (inst->op != OP_VSHUFFLE)
        return inst->op == OP_VJOIN ? 2 : 1;
    struct shuffle_plan plan = plan_shuffle(f, inst);
    return plan.shuffle.op == A_TBL && plan.n != plan.m ? 2 : 1;
}

void ph_arm64_select_moving(struct selector *s, const struct inst *inst)
{
    switch (inst->op) {
    case OP_VSPLAT:
        put_splat(s, result_of(s), inst->type, inst->args[0]);
        break;
    case OP_VJOIN: {
        value_id low = temporary_vector(s);
        put_splat(s, low, TYPE_L2, inst->args[0]);
        put_insertion(s, TYPE_L2, low, inst->args[1], 1);
        break;
    }
    case OP_VINSERT:
        put_insertion(s, inst->type, ph_consumed_value(s, inst->args[0]), inst->args[1],
                      inst->args[2]);
        break;
    case OP_VEXTRACT:
        put_extraction(s, inst, value_of(s, inst->args[0]), inst->args[2]);
        break;
    case OP_VSHUFFLE:
        select_shuffle(s, inst);
        break;
    default:
        assert(inst->op == OP_VREDUCE);
        select_reduction(s, inst);
    }
}
