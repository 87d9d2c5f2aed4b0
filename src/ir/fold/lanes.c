/* Computing with constant vectors: by bytes where lanes only move, and otherwise lane by lane as
 * with scalars. What scalars have no one operation for is left for run time. */
#include "ir/fold/rules.h"
#include "ir/vector_typing.h"

static void write_lane(struct vector_bytes *bytes, unsigned type, unsigned lane, uint64_t bits)
{
    for (unsigned i = 0, size = lane_size(type); i < size; i++)
        bytes->at[lane * size + i] = (uint8_t)(bits >> 8 * i);
}

/* Returns false if some lane has no value that all targets agree on. */
static bool evaluate_by_lanes(struct func *f, const struct inst *inst,
                              const struct vector_bytes *operands, struct vector_bytes *result)
{
    struct inst scalar = {.op = ph_scalar_namesake(inst->op, inst->sub, inst->type)};
    if (scalar.op == OP_NOP)
        return false;
    enum type type = subject_type(inst);
    if (scalar.op == OP_AND || scalar.op == OP_OR || scalar.op == OP_XOR)
        type = ph_vector_type(ACCESS_L, type_size(type));
    /* Extending the sign keeps both orders. */
    unsigned access = scalar.op == OP_SHR || scalar.op == OP_POPCNT ? lane_access(type)
                                                                    : as_signed(lane_access(type));
    scalar.type = scalar.op == OP_CMP ? TYPE_W : lane_type(type);
    scalar.from = scalar.op == OP_CMP ? lane_type(type) : TYPE_VOID;
    scalar.sub = scalar.op == OP_CMP ? inst->sub : 0;
    for (unsigned lane = 0; lane < num_lanes(type); lane++) {
        scalar.args[0] = ph_const(f, lane_type(type), bits_of_lane(&operands[0], access, lane));
        scalar.args[1] =
            op_is(scalar.op, SHIFTS)
                ? ph_const(f, TYPE_W, bits_of_lane(&operands[1], ACCESS_UB, 0) % type_width(type))
                : ph_const(f, lane_type(type), bits_of_lane(&operands[1], access, lane));
        ref value = ph_evaluate(f, &scalar);
        if (!value)
            return false;
        uint64_t bits = inst_at(f, value)->bits;
        write_lane(result, type, lane, scalar.op == OP_CMP ? 0 - bits : bits);
    }
    return true;
}

static uint8_t evaluate_byte(const struct inst *inst, const struct vector_bytes *operands,
                             unsigned i)
{
    const uint8_t *a = operands[0].at, *b = operands[1].at, *c = operands[2].at;
    unsigned size = type_size(inst->type), lane = lane_size(inst->type);
    switch (inst->op) {
    case OP_VANDNOT:
        return a[i] & (uint8_t)~b[i];
    case OP_VBLEND:
        return (a[i] & b[i]) | ((uint8_t)~a[i] & c[i]);
    case OP_VHALF:
        return a[inst->args[2] * size + i];
    case OP_VINSERT:
        return i / lane == inst->args[2] ? b[i % lane] : a[i];
    case OP_VSHUFFLE:
        return c[i] < size ? a[c[i]] : b[c[i] - size];
    default:
        return b[i] < size ? a[b[i]] : 0;
    }
}

ref ph_evaluate_vector(struct folding *s)
{
    const struct inst *inst = &s->inst;
    struct vector_bytes operands[3] = {0}, result = {0};
    for (uint32_t i = 0; i < count_operands(inst); i++)
        if (!ph_vector_constant(s->f, inst->args[i], &operands[i]))
            return KEEP;
    switch (inst->op) {
    case OP_VEXTRACT:
        return ph_const(s->f, inst->type,
                        bits_of_lane(operands, extracted_access(inst), inst->args[2]));
    case OP_VANDNOT:
    case OP_VBLEND:
    case OP_VHALF:
    case OP_VINSERT:
    case OP_VSHUFFLE:
    case OP_VSWIZZLE:
        for (unsigned i = 0; i < type_size(inst->type); i++)
            result.at[i] = evaluate_byte(inst, operands, i);
        break;
    default:
        if (!evaluate_by_lanes(s->f, inst, operands, &result))
            return KEEP;
    }
    return ph_build_vector_constant(builder_of(s), inst->type, &result);
}
