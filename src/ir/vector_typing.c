#include "ir/vector_typing.h"

/* Sets of lanes. */
enum {
    BYTES = 1 << ACCESS_UB,
    HALVES = 1 << ACCESS_UH,
    WORDS = 1 << ACCESS_UW,
    LONGS = 1 << ACCESS_L,
    FLOATS = 1 << ACCESS_S | 1 << ACCESS_D,
    INTEGERS = BYTES | HALVES | WORDS | LONGS
};

/* Those that its subject_type() may have. */
static unsigned lanes_of(const struct inst *inst)
{
    switch (inst->op) {
    case OP_VDIV:
    case OP_VSQRT:
    case OP_VROUND:
    case OP_VPMIN:
    case OP_VPMAX:
    case OP_VITOF:
        return FLOATS;
    case OP_VSHL:
    case OP_VSHR:
    case OP_VSAR:
    case OP_VPOPCNT:
    case OP_VABSDIFF:
    case OP_VFTOI:
    case OP_VMULWIDE:
    case OP_VADDPAIRS:
    case OP_VANY:
    case OP_VALL:
        return INTEGERS;
    case OP_VADDSAT:
    case OP_VSUBSAT:
    case OP_VAVG:
        return BYTES | HALVES;
    case OP_VMULH:
        return HALVES | WORDS;
    case OP_VMULQ15:
        return HALVES;
    case OP_VDOT:
        return WORDS;
    case OP_VCMP:
        return is_equality(inst->sub)                  ? INTEGERS | FLOATS
               : ordering_of(inst->sub) == ORDER_FLOAT ? FLOATS
                                                       : INTEGERS;
    case OP_VREDUCE:
        if (inst->args[2] == OP_VAND || inst->args[2] == OP_VOR || inst->args[2] == OP_VXOR)
            return INTEGERS;
        return inst->args[2] == OP_VADD || inst->args[2] == OP_VMIN || inst->args[2] == OP_VMAX
                   ? INTEGERS | FLOATS
                   : 0;
    default:
        return INTEGERS | FLOATS;
    }
}

/* The vector of the same size and kind of lane as `type`, with that many lanes. */
static enum type with_lanes(unsigned type, unsigned count)
{
    for (unsigned other = 0; other < NUM_TYPES; other++)
        if (type_size(other) == type_size(type) && num_lanes(other) == count &&
            has_float_lanes(other) == has_float_lanes(type))
            return other;
    return TYPE_VOID;
}

enum type ph_vector_source(unsigned op, unsigned type)
{
    bool is_wide = type_size(type) == WIDE_VECTOR_SIZE;
    switch (op) {
    case OP_VITOF:
    case OP_VFTOI:
        return twin_type(type);
    case OP_VNARROW:
        return with_lanes(type, num_lanes(type) / 2);
    case OP_VJOIN:
        return is_wide ? ph_vector_type(lane_access(type), VECTOR_SIZE) : TYPE_L;
    case OP_VHALF:
        return is_wide ? TYPE_VOID : ph_vector_type(lane_access(type), WIDE_VECTOR_SIZE);
    default:
        return with_lanes(type, 2 * num_lanes(type));
    }
}

bool ph_needs_sign(const struct inst *inst)
{
    enum type type = subject_type(inst);
    bool is_extended = lane_size(type) < type_size(TYPE_W);
    switch (inst->op) {
    case OP_VMIN:
    case OP_VMAX:
    case OP_VWIDEN:
        return !has_float_lanes(type);
    case OP_VEXTRACT:
        return is_extended;
    case OP_VREDUCE:
        return is_extended ||
               (!has_float_lanes(type) && (inst->args[2] == OP_VMIN || inst->args[2] == OP_VMAX));
    case OP_VADDSAT:
    case OP_VSUBSAT:
    case OP_VABSDIFF:
    case OP_VMULH:
    case OP_VITOF:
    case OP_VFTOI:
    case OP_VMULWIDE:
    case OP_VADDPAIRS:
        return true;
    default:
        return false;
    }
}

enum op ph_scalar_namesake(unsigned op, unsigned sub, unsigned type)
{
    static const uint8_t namesakes[NUM_OPS] = {
        [OP_VADD] = OP_ADD, [OP_VSUB] = OP_SUB,       [OP_VMUL] = OP_MUL, [OP_VDIV] = OP_DIV,
        [OP_VNEG] = OP_NEG, [OP_VABS] = OP_ABS,       [OP_VAND] = OP_AND, [OP_VOR] = OP_OR,
        [OP_VXOR] = OP_XOR, [OP_VSHL] = OP_SHL,       [OP_VSHR] = OP_SHR, [OP_VSAR] = OP_SAR,
        [OP_VMIN] = OP_MIN, [OP_VPOPCNT] = OP_POPCNT, [OP_VMAX] = OP_MAX, [OP_VCMP] = OP_CMP};
    if (op == OP_VROUND)
        return sub;
    if ((op == OP_VMIN || op == OP_VMAX) && sub == SIGN_UNSIGNED && !has_float_lanes(type))
        return op == OP_VMIN ? OP_UMIN : OP_UMAX;
    return namesakes[op];
}

static bool has_valid_sub(const struct inst *inst)
{
    if (inst->op == OP_VCMP)
        return inst->sub < NUM_CONDITIONS;
    if (inst->op == OP_VROUND)
        return inst->sub == OP_FLOOR || inst->sub == OP_CEIL || inst->sub == OP_TRUNC ||
               inst->sub == OP_NEAREST;
    return inst->sub <= SIGN_UNSIGNED && (inst->sub != SIGN_NONE || !ph_needs_sign(inst));
}

/* Whether `type` and `from` go together. */
static bool has_valid_source(const struct inst *inst)
{
    if (inst->op == OP_VCMP)
        return inst->type == mask_type(inst->from);
    if (inst->op == OP_VEXTRACT || inst->op == OP_VREDUCE)
        return inst->type == lane_type(inst->from);
    if (leaves_lanes(inst->op) || ph_ops[inst->op].first != TYPED_FROM)
        return true;
    enum type source = ph_vector_source(inst->op, inst->type);
    bool only_moves = is_vector(source) && (inst->op == OP_VJOIN || inst->op == OP_VHALF);
    return source != TYPE_VOID &&
           (only_moves ? type_size(inst->from) == type_size(source) : inst->from == source);
}

bool ph_has_valid_lanes(const struct inst *inst)
{
    enum type type = subject_type(inst);
    if (!is_vector(type) || !has_valid_sub(inst) || !(lanes_of(inst) >> lane_access(type) & 1) ||
        !has_valid_source(inst))
        return false;
    if (inst->op == OP_VEXTRACT || inst->op == OP_VINSERT)
        return inst->args[2] < num_lanes(type);
    return (inst->op != OP_VWIDEN && inst->op != OP_VMULWIDE && inst->op != OP_VHALF) ||
           inst->args[2] < 2;
}
