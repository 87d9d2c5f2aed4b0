/* Halving the width of lanes. Some targets can only saturate, and must clear bits to cut. */
#include "opt/vector/loop/emitter.h"

/* What a vector's lanes are sure to be within, as signed, by the instruction that made it. */
static struct bounds lane_bounds(const struct emitter *e, unsigned size, ref v)
{
    const struct inst *inst = inst_at(e->f, v);
    struct bounds all = access_bounds(as_signed(widest_access(size)));
    if ((inst->op != OP_VSHR && inst->op != OP_VSAR) || lane_size(inst->type) != size ||
        inst_at(e->f, inst->args[1])->op != OP_CONST)
        return all;
    unsigned left = 8 * size - (unsigned)inst_at(e->f, inst->args[1])->bits;
    int64_t high = (int64_t)low_bits(left - (inst->op == OP_VSAR));
    return (struct bounds){inst->op == OP_VSAR ? ~high : 0, high};
}

static struct inst narrowing(const struct emitter *e, unsigned size, enum sign sign, ref low,
                             ref high)
{
    return (struct inst){.op = OP_VNARROW,
                         .type = lanes_of(e, size / 2),
                         .sub = sign,
                         .from = lanes_of(e, size),
                         .args = {low, high}};
}

ref ph_emit_narrowing(struct emitter *e, unsigned size, struct bounds bounds, ref low, ref high)
{
    if (!fits_size(bounds, size / 2))
        bounds = hull_of(lane_bounds(e, size, low), lane_bounds(e, size, high));
    struct inst best = narrowing(e, size, SIGN_NONE, low, high);
    for (enum sign sign = SIGN_SIGNED; sign <= SIGN_UNSIGNED && size <= 4; sign++) {
        struct inst other = narrowing(e, size, sign, low, high);
        enum access access = widest_access(size / 2);
        if (fits_access(bounds, sign == SIGN_SIGNED ? as_signed(access) : access) &&
            ph_cost_in_loop(e, other) < ph_cost_in_loop(e, best))
            best = other;
    }
    return ph_emit_inst(e, best);
}

bool ph_is_dear_to_cut(const struct emitter *e)
{
    return ph_cost_in_loop(e, narrowing(e, 4, SIGN_NONE, 0, 0)) > 2;
}

/* Clearing the high bytes first lets both steps saturate. */
ref ph_emit_bytes_of_words(struct emitter *e, const ref words[4])
{
    struct bounds bytes = access_bounds(ACCESS_UB);
    ref cleared[4], halves[2];
    for (unsigned i = 0; i < 4; i++)
        cleared[i] = is_within(lane_bounds(e, 4, words[i]), bytes)
                         ? words[i]
                         : emit_field(e, 4, words[i], 0, ACCESS_UB);
    for (unsigned i = 0; i < 2; i++)
        halves[i] = ph_emit_narrowing(e, 4, bytes, cleared[2 * i], cleared[2 * i + 1]);
    return ph_emit_narrowing(e, 2, bytes, halves[0], halves[1]);
}
