/* Method: one walk, in which each instruction is made again by make(). That leaves alone what the
 *         target has. For the rest it tries a formula in other vector operations, then halving,
 *         and at last scalars, lane by lane. Each of those calls make() in turn. A formula that
 *         could lead back to its own operation first asks whether the target has what it uses.
 *
 * A vector that no register holds becomes an OP_VJOIN of its halves, which are longs in the end if
 * the target has no vectors at all. Its users find the halves there, so the joins are left unused:
 *
 *     %c =w8 vadd %a, %b            %low =w4 vadd %a.low, %b.low
 *                                   %high =w4 vadd %a.high, %b.high
 *                                   %c =w8 vjoin %low, %high */
#include "opt/vector/legalise.h"

#include "ir/edit.h"
#include "ir/values.h"
#include "ir/verify.h"
#include "opt/vector/legaliser.h"

static bool is_split(const struct legaliser *l, enum type type)
{
    return type_size(type) > l->register_size;
}

static ref add_as_is(struct legaliser *l, struct inst inst)
{
    struct builder at = l->at;
    at.add = ph_add_inst;
    return build(at, inst);
}

static bool is_constant(const struct legaliser *l, const struct inst *inst)
{
    return inst->op == OP_VSPLAT && inst_at(l->f, inst->args[0])->op == OP_CONST;
}

/* Whether it takes a half, as a vector or as a long. */
static bool takes_half(const struct inst *inst)
{
    return inst->op == OP_VHALF || (inst->op == OP_VEXTRACT && inst->from == TYPE_L2);
}

/* That half, if it is at hand; or 0. */
static ref find_half(struct legaliser *l, const struct inst *inst)
{
    const struct inst whole = *inst_at(l->f, inst->args[0]);
    if (whole.op == OP_VJOIN)
        return whole.args[inst->args[2]];
    if (whole.op == OP_UNDEF)
        return ph_undef(l->f, inst->type);
    if (whole.op == OP_VSPLAT && inst->op == OP_VHALF)
        return apply(l, OP_VSPLAT, half_type(whole.type), whole.args[0], 0);
    return whole.op == OP_VSPLAT && whole.type == TYPE_L2 ? whole.args[0] : 0;
}

static bool is_legal(const struct legaliser *l, const struct inst *inst)
{
    if (inst->op == OP_VJOIN || takes_half(inst))
        return true;
    if (is_split(l, shape_of(inst)))
        return false;
    if (!op_is(inst->op, LANES))
        return inst->op != OP_SELECT;
    return is_constant(l, inst) || native_cost(l, *inst);
}

static ref expand_select(struct legaliser *l, struct inst inst)
{
    ref zero = ph_const(l->f, TYPE_W, 0);
    ref truth = build_compare(l->at, COND_NE, TYPE_W, inst.args[0], zero);
    ref mask = build_unary(l->at, OP_NEG, TYPE_W, 0, TYPE_VOID, truth);
    mask = apply(l, OP_VSPLAT, with_lanes(inst.type, 4), mask, 0);
    return blend(l, inst.type, mask, inst.args[1], inst.args[2]);
}

static ref make(struct legaliser *l, struct inst inst)
{
    enum type shape = shape_of(&inst);
    if (!is_vector(shape))
        return build(l->at, inst);
    ref made = takes_half(&inst) ? find_half(l, &inst) : 0;
    if (made)
        return made;
    if (is_legal(l, &inst))
        return add_as_is(l, inst);
    if (!op_is(inst.op, LANES))
        return is_split(l, shape) ? ph_expand_in_halves(l, inst) : expand_select(l, inst);
    if (!is_split(l, shape))
        made = ph_expand_arithmetic(l, inst);
    if (!is_split(l, shape) && !made)
        made = ph_expand_movement(l, inst);
    if (made)
        return made;
    return type_size(shape) > VECTOR_SIZE ? ph_expand_in_halves(l, inst)
                                          : ph_expand_in_lanes(l, inst);
}

static struct legaliser begin(struct func *f, const struct pass_context *context)
{
    unsigned size = widest_register(context->features);
    return (struct legaliser){.f = f, .context = context, .register_size = size, .make = make};
}

/* ---- Phis ----------------------------------------------------------------------------------- */

struct split_phi {
    ref joined;
    enum type type;
    uint32_t first, count; /* the inputs that it had */
};

static ref make_phis(struct legaliser *l, block_index block, enum type type)
{
    if (!is_split(l, type))
        return ph_phi_new(l->f, block, type);
    ref low = make_phis(l, block, half_type(type));
    return join(l, type, low, make_phis(l, block, half_type(type)));
}

/* Every input has been split by now, so taking its halves adds no instruction. */
static void give_input(struct legaliser *l, ref made, enum type type, uint32_t pred, ref input)
{
    if (!is_split(l, type)) {
        *phi_input(l->f, made, pred) = input;
        return;
    }
    for (unsigned half = 0; half < 2; half++)
        give_input(l, inst_at(l->f, made)->args[half], half_type(type), pred,
                   half_of(l, type, input, half));
}

/* ---- The walk ------------------------------------------------------------------------------- */

struct walk {
    struct legaliser l;
    VEC(struct split_phi) phis;
};

/* Returns the first instruction that is not a phi. */
static ref split_phis(struct walk *w, block_index block)
{
    struct func *f = w->l.f;
    ref body = block_at(f, block)->first;
    while (inst_at(f, body)->op == OP_PHI)
        body = inst_at(f, body)->next;
    w->l.at = folding_before(f, body);
    for (ref r = block_at(f, block)->first; inst_at(f, r)->op == OP_PHI;) {
        struct inst phi = *inst_at(f, r);
        if (is_split(&w->l, phi.type)) {
            ref joined = make_phis(&w->l, block, phi.type);
            VEC_PUSH(w->l.context->scratch, w->phis,
                     (struct split_phi){joined, phi.type, phi.first, phi.count});
            replace_value(f, r, joined);
        }
        r = phi.next;
    }
    return body;
}

/* Returns whether it leaves anything to sweep. */
static bool legalise_inst(struct legaliser *l, ref r)
{
    struct func *f = l->f;
    resolve_operands(f, inst_at(f, r));
    struct inst inst = *inst_at(f, r);
    if (!is_vector(shape_of(&inst)) || inst.op == OP_COPY ||
        (is_legal(l, &inst) && !takes_half(&inst)))
        return inst.op == OP_COPY;
    assert(!op_is(inst.op, PINNED)); /* the ABI passes only what a register holds */
    l->at = placed(folding_before(f, r), inst.place);
    ref made = make(l, inst);
    if (inst.op == OP_STORE)
        ph_inst_remove(f, r);
    else
        replace_value(f, r, made);
    return true;
}

void ph_legalise_vectors(struct func *f, const struct pass_context *context)
{
    struct arena_mark mark = arena_mark(context->scratch);
    struct walk w = {.l = begin(f, context)};
    f->has_extended_arithmetic = true; /* the scalars that are made here are legalised next */
    bool needs_sweep = ph_remove_unreachable(f);
    const struct flow *flow = ph_func_flow(f);
    for (uint32_t i = 0; i < flow->num_reached; i++)
        for (ref r = split_phis(&w, flow->order[i]); r; r = inst_at(f, r)->next)
            needs_sweep |= legalise_inst(&w.l, r);
    for (uint32_t i = 0; i < w.phis.count; i++) {
        struct split_phi phi = w.phis.at[i];
        for (uint32_t pred = 0; pred < phi.count; pred++)
            give_input(&w.l, phi.joined, phi.type, pred, resolve(f, f->pool.at[phi.first + pred]));
    }
    if (needs_sweep || w.phis.count)
        ph_sweep(f, context->scratch);
    ph_arena_release(context->scratch, mark);
}

/* ---- Costs ---------------------------------------------------------------------------------- */

/* From the long number `first` of `bytes`. */
static ref make_constant(struct legaliser *l, enum type type, const struct vector_bytes *bytes,
                         unsigned first)
{
    if (type == TYPE_L)
        return ph_const(l->f, TYPE_L, bits_of_lane(bytes, ACCESS_L, first));
    ref low = make_constant(l, half_type(type), bytes, first);
    return join(l, type, low,
                make_constant(l, half_type(type), bytes, first + type_size(type) / VECTOR_SIZE));
}

/* What stands for the operand `r` of `f` in a trial. `l` is at the end of that. */
static ref copy_operand(struct legaliser *l, const struct func *f, ref r, enum type type)
{
    struct vector_bytes bytes;
    const struct inst *inst = inst_at(f, r);
    if (inst->op == OP_CONST)
        return ph_const(l->f, inst->type, inst->bits);
    if (is_vector(inst->type) && ph_vector_constant(f, r, &bytes))
        return make_constant(l, inst->type, &bytes, 0);
    return add_as_is(l, (struct inst){.op = OP_PARAM, .type = type});
}

static unsigned cost_in_trial(const struct legaliser *l, ref r)
{
    struct vector_bytes bytes;
    const struct inst *inst = inst_at(l->f, r);
    if (!op_is(inst->op, LANES))
        return !op_is(inst->op, PINNED | ENDS);
    return is_vector(inst->type) && ph_vector_constant(l->f, r, &bytes) ? 0 : native_cost(l, *inst);
}

/* Expands the instruction in a function of its own. */
static unsigned cost_of_expansion(const struct pass_context *context, const struct func *f,
                                  struct inst inst)
{
    enum { USUAL_SIZE = 32 };
    struct func trial;
    ph_func_init(&trial, f->module, context->scratch, USUAL_SIZE);
    block_index block = ph_block_new(&trial);
    build_terminator(&trial, block, OP_RET);
    ref ret = block_at(&trial, block)->last;
    struct legaliser l = begin(&trial, context);
    l.at = folding_before(&trial, ret);
    bool repeats = inst.args[0] && inst.args[0] == inst.args[1];
    for (unsigned i = 0; i < ph_ops[inst.op].operands; i++)
        inst.args[i] = i == 1 && repeats
                           ? inst.args[0]
                           : copy_operand(&l, f, inst.args[i], ph_operand_type(f, &inst, i));
    ref made = make(&l, inst);
    uint32_t first = ph_pool_new(&trial, 1);
    trial.pool.at[first] = made;
    inst_at(&trial, ret)->first = first;
    inst_at(&trial, ret)->count = 1;
    ph_sweep(&trial, context->scratch);
    unsigned cost = 0;
    FOR_INSTS (r, &trial, block)
        cost += cost_in_trial(&l, r);
    return cost;
}

unsigned ph_legalised_cost(const struct pass_context *context, const struct func *f,
                           const struct inst *inst)
{
    bool fits = type_size(shape_of(inst)) <= widest_register(context->features);
    unsigned cost =
        fits && op_is(inst->op, LANES) ? context->vector_cost(context->features, f, inst) : 0;
    if (cost)
        return cost;
    struct arena_mark mark = arena_mark(context->scratch);
    cost = cost_of_expansion(context, f, *inst);
    ph_arena_release(context->scratch, mark);
    return cost;
}
