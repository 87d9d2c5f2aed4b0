/* What the emitter makes everything else from: invariants, shared instructions, constants and
 * counters. */
#include "opt/vector/legalise.h"
#include "opt/vector/loop/emitter.h"

/* ---- Scalars -------------------------------------------------------------------------------- */

static ref compute(struct scalars *s, struct builder at, struct node node)
{
    if (node.op == OP_SYMBOL)
        return ph_symbol(s->f, (symbol_index)node.number, node.sub, 0);
    struct inst inst = {.op = node.op, .type = node.type, .sub = node.sub, .from = node.from};
    for (unsigned i = 0; i < ph_ops[node.op].operands; i++)
        inst.args[i] =
            ph_scalar_of(s, node.args[i], operand_type(node.op, node.type, node.from, i));
    if (node.op == OP_EXT && node.type == TYPE_W && is_word_access(node.sub))
        return inst.args[0];
    if (node.op == OP_LOAD) {
        inst.args[2] = (uint32_t)node.number;
        inst.sub = node.sub == ACCESS_SW ? ACCESS_UW : node.sub;
    }
    return build(at, inst);
}

ref ph_scalar_of(struct scalars *s, node_index n, enum type type)
{
    struct node node = node_at(s->graph, n);
    if (node.kind == NODE_CONSTANT)
        return ph_const(s->f, type, (uint64_t)node.number);
    bool extends = node.type == TYPE_W && type == TYPE_L;
    ref r = map_get(&s->made, pair_key(n, extends));
    if (r != NONE)
        return r;
    struct builder at = folding_before(s->f, s->before);
    if (!s->before)
        r = ph_inst_new(s->f, (struct inst){.op = OP_PARAM, .type = extends ? TYPE_L : node.type});
    else if (extends)
        r = build_extend(at, TYPE_L, ACCESS_SW, ph_scalar_of(s, n, TYPE_W));
    else
        r = node.kind == NODE_OUTER ? (ref)node.number : compute(s, at, node);
    *map_slot(s->graph->arena, &s->made, pair_key(n, extends)) = r;
    return r;
}

ref ph_reload(struct scalars *s, struct builder at, node_index n)
{
    return compute(s, at, node_at(s->graph, n));
}

ref ph_build_linear(struct scalars *s, struct builder at, enum type type, struct linear linear,
                    ref count)
{
    ref sum = build_with_const(at, OP_MUL, type, count, (uint64_t)linear.step);
    if (linear.base)
        sum = build_binary(at, OP_ADD, type, ph_scalar_of(s, linear.base, type), sum);
    return build_with_const(at, OP_ADD, type, sum, (uint64_t)linear.offset);
}

/* ---- Vectors -------------------------------------------------------------------------------- */

static bool is_same_inst(const struct inst *a, const struct inst *b)
{
    return a->op == b->op && a->type == b->type && a->sub == b->sub && a->from == b->from &&
           !memcmp(a->args, b->args, sizeof a->args);
}

ref ph_emit_inst(struct emitter *e, struct inst inst)
{
    uint64_t key = pair_key(hash_word(pair_key(inst.args[1], inst.args[2])) + inst.op,
                            inst.args[0] ^ (uint32_t)inst.type << 24);
    uint32_t *slot;
    while (*(slot = map_slot(e->g->arena, &e->made, key++)) != NONE)
        if (is_same_inst(inst_at(e->f, *slot), &inst))
            return *slot;
    block_index block = e->setup;
    for (unsigned i = 0; i < ph_ops[inst.op].operands; i++)
        if (inst_at(e->f, inst.args[i])->block == e->body)
            block = e->body;
    return *slot = build(builder_before(e->f, block_at(e->f, block)->last), inst);
}

unsigned ph_cost_in_loop(const struct emitter *e, struct inst inst)
{
    return ph_legalised_cost(e->plan->context, e->f, &inst);
}

ref ph_emit_bytes(struct emitter *e, const struct vector_bytes *bytes)
{
    for (uint32_t i = 0; i < e->constants.count; i++)
        if (!memcmp(e->constants.at[i].bytes.at, bytes->at, e->shape.size))
            return e->constants.at[i].value;
    ref value = ph_build_vector_constant(builder_before(e->f, block_at(e->f, e->setup)->last),
                                         lanes_of(e, 1), bytes);
    VEC_PUSH(e->g->arena, e->constants, (struct vector_constant){*bytes, value});
    return value;
}

/* Lane i has `first` + `step` * i. */
static ref emit_sequence(struct emitter *e, unsigned size, uint64_t first, uint64_t step)
{
    struct vector_bytes bytes = {0};
    for (unsigned i = 0; i < e->shape.size; i++)
        bytes.at[i] = (uint8_t)((first + step * (i / size)) >> 8 * (i % size));
    return ph_emit_bytes(e, &bytes);
}

ref ph_emit_number(struct emitter *e, unsigned size, int64_t number)
{
    return emit_sequence(e, size, (uint64_t)number, 0);
}

ref ph_emit_splat(struct emitter *e, unsigned size, ref scalar)
{
    const struct inst *inst = inst_at(e->f, scalar);
    if (inst->op == OP_CONST)
        return ph_emit_number(e, size, (int64_t)inst->bits);
    enum type type = is_float(inst->type) ? float_lanes_of(e, size) : lanes_of(e, size);
    return emit_binary(e, OP_VSPLAT, type, scalar, 0);
}

ref ph_emit_stepper(struct emitter *e, node_index base, int64_t step, unsigned size)
{
    for (uint32_t i = 0; i < e->steppers.count; i++) {
        const struct stepper *other = &e->steppers.at[i];
        if (other->base == base && other->step == step && other->size == size)
            return other->phi;
    }
    ref first = ph_build_linear(e->scalars, before_loop(e), size ? integer_type(size) : TYPE_L,
                                (struct linear){base, 0, step}, e->done);
    if (size) {
        bool falls = e->plan->is_backwards;
        ref lanes = emit_sequence(e, size, falls ? (uint64_t)step * (e->shape.lanes - 1u) : 0,
                                  falls ? 0 - (uint64_t)step : (uint64_t)step);
        first = emit_binary(e, OP_VADD, lanes_of(e, size), ph_emit_splat(e, size, first), lanes);
    }
    ref phi = ph_phi_new(e->f, e->body, size ? lanes_of(e, size) : TYPE_L);
    *phi_input(e->f, phi, 0) = first;
    VEC_PUSH(e->g->arena, e->steppers, (struct stepper){base, step, (uint8_t)size, phi});
    return phi;
}
