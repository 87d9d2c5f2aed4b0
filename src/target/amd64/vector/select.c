/* Selecting x86-64's instructions for vectors, and saying what they cost. */
#include "target/amd64/vector/unit.h"

/* The unit takes the lanes as the operands do. */
static struct unit unit_for(struct unit u, const struct inst *inst)
{
    bool reads_other_type = ph_ops[inst->op].first == TYPED_FROM;
    bool reads_vector = reads_other_type && is_vector(inst->from) && inst->op != OP_VJOIN;
    u.is_unsigned = inst->sub == SIGN_UNSIGNED;
    return at_type(u, reads_vector ? inst->from : inst->type);
}

static struct unit selecting(struct selector *s, const struct inst *inst)
{
    return unit_for((struct unit){.s = s, .f = s->f, .features = s->f->module->features}, inst);
}

static value_id follow_recipe(struct unit u, const struct inst *inst)
{
    switch (inst->op) {
    case OP_VCMP:
    case OP_VBLEND:
    case OP_VBITMASK:
    case OP_VANY:
    case OP_VALL:
        return ph_amd64_mask_of(u, inst);
    case OP_VITOF:
    case OP_VFTOI:
    case OP_VWIDEN:
    case OP_VMULWIDE:
    case OP_VNARROW:
    case OP_VADDPAIRS:
        return ph_amd64_conversion_of(u, inst);
    case OP_VSPLAT:
    case OP_VJOIN:
    case OP_VHALF:
    case OP_VEXTRACT:
    case OP_VINSERT:
    case OP_VREDUCE:
        return ph_amd64_lane_move_of(u, inst);
    case OP_VSHUFFLE:
        return ph_amd64_shuffle_of(u, inst);
    case OP_VSWIZZLE:
        return ph_amd64_swizzle_of(u, inst);
    default:
        return ph_amd64_arithmetic_of(u, inst);
    }
}

unsigned ph_amd64_vector_cost(unsigned features, const struct func *f, const struct inst *inst)
{
    unsigned cost = 0;
    struct unit u = unit_for((struct unit){.f = f, .cost = &cost, .features = features}, inst);
    if (!(features & (is_wide(u) ? HAS_WIDE_VECTORS : HAS_VECTORS)))
        return 0;
    follow_recipe(u, inst);
    return cost >= LACKING ? 0 : MAX(cost, 1);
}

/* The last instruction of a recipe defines the result, unless an operand is the result already. */
void ph_amd64_select_vector(struct selector *s, const struct inst *inst)
{
    uint32_t num_before = s->operands.count;
    value_id value = follow_recipe(selecting(s, inst), inst);
    phial_ra_operand *last =
        s->operands.count > num_before ? &s->operands.at[last_added(s)->first_operand] : NULL;
    if (last && last->value == value && last->role == PHIAL_RA_DEF)
        last->value = result_of(s);
    else
        put(s, X_RESIZE, 0, result_of(s), 0, in_register(value));
}

struct test ph_amd64_test_lanes(struct selector *s, const struct inst *inst)
{
    return ph_amd64_lane_test(selecting(s, inst), inst);
}
