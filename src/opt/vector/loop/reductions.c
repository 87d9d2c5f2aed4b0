/* Reductions in a vector loop. Each has one vector, whose lanes are joined after the loop.
 *
 * It does not matter to a sum which lane gets which term. So narrow terms are added up while their
 * bounds allow, and are then widened by adding neighbours, which leaves one vector where extending
 * them would leave two. */
#include "opt/vector/loop/emitter.h"

static enum type type_of(const struct emitter *e, const struct carried *carried)
{
    return node_at(e->g, carried->value).type;
}

/* What changes nothing in a lane. */
static int64_t neutral_number(const struct emitter *e, const struct carried *carried)
{
    struct bounds bounds = bounds_at(e->g, carried->terms[0]);
    switch (carried->op) {
    case OP_MIN:
        return bounds.high;
    case OP_MAX:
        return bounds.low;
    default:
        return carried->op == OP_AND || carried->op == OP_UMIN ? -1 : 0;
    }
}

static enum sign order_of(const struct emitter *e, const struct carried *carried, unsigned size)
{
    return op_is(carried->op, ASSOCIATES)
               ? SIGN_NONE
               : ph_cheapest_sign(e, carried->op, size, bounds_at(e->g, carried->terms[0]));
}

static ref join(struct emitter *e, const struct carried *carried, unsigned size, ref a, ref b)
{
    const struct inst *other = inst_at(e->f, b);
    if (!a)
        return b;
    if (carried->op == OP_ADD && other->op == OP_VNEG && lane_size(other->type) == size &&
        !has_float_lanes(other->type))
        return emit_binary(e, OP_VSUB, lanes_of(e, size), a, other->args[0]);
    return ph_emit_inst(e, (struct inst){.op = ph_vector_op(carried->op),
                                         .type = lanes_of(e, size),
                                         .sub = order_of(e, carried, size),
                                         .args = {a, b}});
}

void ph_start_reduction(struct emitter *e, uint32_t index)
{
    const struct carried *carried = &e->plan->carried.at[index];
    struct accumulator *a = &e->accumulators[index];
    unsigned own = node_at(e->g, carried->terms[0]).size;
    a->size = carried->bits / 8;
    if (carried->op != OP_ADD && own)
        a->size = MIN(a->size, own);
    a->latest = a->phi = ph_phi_new(e->f, e->body, lanes_of(e, a->size));
    ref neutral = ph_emit_number(e, a->size, neutral_number(e, carried));
    *phi_input(e->f, a->phi, 0) = neutral;
}

static struct inst pairwise_sum(const struct emitter *e, unsigned size, enum sign sign, ref v)
{
    return (struct inst){.op = OP_VADDPAIRS,
                         .type = lanes_of(e, 2 * size),
                         .sub = sign,
                         .from = lanes_of(e, size),
                         .args = {v}};
}

static void flush(struct emitter *e, uint32_t index, struct subtotal *subtotal)
{
    struct accumulator *a = &e->accumulators[index];
    if (!subtotal->sum)
        return;
    /* A target that is slow to add pairs adds bytes eight at a time, and such longs serve as words.
     */
    enum sign sign = sign_of(subtotal->bounds);
    bool by_eights = subtotal->size == 1 && a->size == 4 && sign == SIGN_UNSIGNED &&
                     ph_cost_in_loop(e, pairwise_sum(e, 2, sign, 0)) > 1;
    for (unsigned size = subtotal->size; size < (by_eights ? 8 : a->size); size *= 2)
        subtotal->sum = ph_emit_inst(e, pairwise_sum(e, size, sign, subtotal->sum));
    a->latest = join(e, &e->plan->carried.at[index], a->size, a->latest, subtotal->sum);
    subtotal->sum = 0;
}

/* Makes the lanes beyond those of the iterations neutral. */
static ref clear_excess(struct emitter *e, const struct carried *carried, unsigned size, ref v,
                        unsigned bytes)
{
    struct vector_bytes mask = {0};
    memset(mask.at, 0xff, bytes);
    int64_t neutral = neutral_number(e, carried);
    struct inst inst = {.op = neutral ? OP_VBLEND : OP_VAND,
                        .type = lanes_of(e, size),
                        .args = {ph_emit_bytes(e, &mask), v}};
    if (neutral)
        inst.args[2] = ph_emit_number(e, size, neutral);
    return ph_emit_inst(e, inst);
}

static void add_part(struct emitter *e, uint32_t index, struct subtotal *subtotal,
                     struct subtotal part)
{
    const struct carried *carried = &e->plan->carried.at[index];
    if (subtotal->sum && part.size < e->accumulators[index].size) {
        struct bounds both = {subtotal->bounds.low + part.bounds.low,
                              subtotal->bounds.high + part.bounds.high};
        if (fits_size(both, part.size))
            part.bounds = both;
        else
            flush(e, index, subtotal);
    }
    part.sum = join(e, carried, part.size, subtotal->sum, part.sum);
    *subtotal = part;
}

static bool is_dot_product(const struct emitter *e, node_index term, unsigned size)
{
    struct node node = node_at(e->g, term);
    if (!is_lanewise(e->g, term, OP_MUL) || size < 4 || node.size < 2)
        return false;
    for (unsigned i = 0; i < 2; i++)
        if (!fits_signed(bounds_at(e->g, node.args[i]), 2))
            return false;
    return size == 4 || node.bounds.high <= INT32_MAX / 2;
}

static void emit_term(struct emitter *e, uint32_t index, node_index term, struct subtotal *subtotal)
{
    const struct carried *carried = &e->plan->carried.at[index];
    struct node node = node_at(e->g, term);
    unsigned whole = e->accumulators[index].size;
    bool is_dot = carried->op == OP_ADD && is_dot_product(e, term, whole);
    unsigned size = is_dot ? 2 : node.size ? MIN(node.size, whole) : whole;
    for (unsigned part = 0; part < count_parts(e, size); part++) {
        struct subtotal own = {.size = size, .bounds = hull_of(node.bounds, (struct bounds){0, 0})};
        if (is_dot) {
            struct inst dot = {.op = OP_VDOT, .type = lanes_of(e, 4), .from = lanes_of(e, 2)};
            for (unsigned i = 0; i < 2; i++)
                dot.args[i] = ph_emit_part(e, node.args[i], 2, part);
            own = (struct subtotal){
                ph_emit_inst(e, dot), 4, {2 * own.bounds.low, 2 * own.bounds.high}};
        } else {
            own.sum = ph_emit_part(e, term, size, part);
        }
        if (is_partial(e, size))
            own.sum = clear_excess(e, carried, own.size, own.sum, e->shape.lanes * size);
        add_part(e, index, subtotal, own);
    }
}

void ph_emit_terms(struct emitter *e, uint32_t index)
{
    const struct carried *carried = &e->plan->carried.at[index];
    for (unsigned i = 0; i < carried->num_terms; i++)
        emit_term(e, index, carried->terms[i], &e->accumulators[index].subtotals[i]);
}

static ref join_scalars(struct builder at, enum op op, enum type type, ref a, ref b)
{
    if (op_is(op, ASSOCIATES))
        return build_binary(at, op, type, a, b);
    enum condition takes_first = op == OP_MIN || op == OP_UMIN ? COND_SLT : COND_SGT;
    if (op == OP_UMIN || op == OP_UMAX)
        takes_first = unsigned_condition(takes_first);
    return build_select(at, type, build_compare(at, takes_first, type, a, b), a, b);
}

ref ph_finish_reduction(struct emitter *e, uint32_t index, struct builder after, ref before)
{
    const struct carried *carried = &e->plan->carried.at[index];
    struct accumulator *a = &e->accumulators[index];
    for (unsigned i = 0; i < carried->num_terms; i++)
        flush(e, index, &a->subtotals[i]);
    *phi_input(e->f, a->phi, 1) = a->latest;

    enum type type = type_of(e, carried), lanes = lanes_of(e, a->size);
    enum sign order = order_of(e, carried, a->size);
    ref all = build(after, (struct inst){.op = OP_VREDUCE,
                                         .type = integer_type(a->size),
                                         .sub = order ? order : SIGN_UNSIGNED,
                                         .from = lanes,
                                         .args = {a->latest, 0, ph_vector_op(carried->op)}});
    if (a->size < type_size(type)) {
        enum access access = widest_access(a->size);
        bool is_signed = bounds_at(e->g, carried->terms[0]).low < 0;
        all = build_extend(after, type, is_signed ? as_signed(access) : access, all);
    }
    if (!carried->chosen) {
        all = join_scalars(after, carried->op, type, before, all);
        bool may_not_fit = loses_bits(e->g, carried) && carried->extension != ACCESS_L;
        return may_not_fit ? build_extend(after, type, carried->extension, all) : all;
    }
    struct linear chosen;
    ph_read_linear(e->g, carried->chosen, type, &chosen);
    chosen.offset = (int64_t)((uint64_t)chosen.offset - (uint64_t)chosen.step);
    return build_select(after, type, all, ph_build_linear(e->scalars, after, type, chosen, all),
                        before);
}
