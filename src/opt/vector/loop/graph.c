/* Making nodes: sharing them, folding constants, and keeping linear values in one form. */
#include "opt/vector/loop/graph.h"

#include "ir/fold/fold.h"

void ph_graph_init(struct graph *g, node_rules *rules, struct func *sketch, struct arena *arena)
{
    *g = (struct graph){.rules = rules, .arena = arena, .sketch = sketch};
    VEC_START(arena, g->nodes, 64);
    ph_map_reserve(arena, &g->known, 64);
    VEC_PUSH(arena, g->nodes,
             (struct node){.kind = NODE_LANEWISE, .type = TYPE_L, .bounds = type_bounds(TYPE_L)});
}

static bool is_same_node(const struct node *a, const struct node *b)
{
    return a->kind == b->kind && a->op == b->op && a->type == b->type && a->sub == b->sub &&
           a->from == b->from && !memcmp(a->args, b->args, sizeof a->args) &&
           a->number == b->number && a->step == b->step;
}

node_index ph_intern_node(struct graph *g, struct node node)
{
    uint64_t key = pair_key(hash_word((uint64_t)node.number + hash_word((uint64_t)node.step)),
                            (uint32_t)node.op << 24 ^ (uint32_t)node.kind << 21 ^ node.args[0] ^
                                node.args[1] << 10 ^ node.args[2] << 16);
    uint32_t *slot;
    while (*(slot = map_slot(g->arena, &g->known, key++)) != NONE)
        if (is_same_node(&g->nodes.at[*slot], &node))
            return *slot;
    *slot = g->nodes.count;
    if (node.op != OP_NOP || node.kind == NODE_LINEAR || node.kind == NODE_CONSTANT ||
        !is_integer(node.type))
        node.bounds = ph_bounds_of(g, &node);
    for (unsigned i = 0; i < COUNT_OF(node.args); i++)
        node.carried |= g->nodes.at[node.args[i]].carried;
    VEC_PUSH(g->arena, g->nodes, node);
    return *slot;
}

static int64_t cut_to(enum type type, uint64_t bits)
{
    return (int64_t)(type == TYPE_W ? extend_bits(bits, ACCESS_SW) : bits);
}

/* An integer's type is the narrowest that holds it, so that equal numbers are one node. */
node_index ph_number_node(struct graph *g, enum type type, int64_t number)
{
    number = cut_to(type, (uint64_t)number);
    if (is_integer(type))
        type = number == cut_to(TYPE_W, (uint64_t)number) ? TYPE_W : TYPE_L;
    return ph_intern_node(g, (struct node){.kind = NODE_CONSTANT, .type = type, .number = number});
}

/* ---- Linear values -------------------------------------------------------------------------- */

/* A number that is added to a word stays in the base: the sum may be what does not wrap. */
bool ph_read_linear(const struct graph *g, node_index n, enum type type, struct linear *linear)
{
    struct node node = node_at(g, n);
    if (node.kind == NODE_LINEAR) {
        *linear = (struct linear){node.args[0], node.number, node.step};
        return !is_narrower(node.type, type);
    }
    if (node.kind == NODE_CONSTANT)
        *linear = (struct linear){0, node.number, 0};
    else if (node.op == OP_ADD && node.type == TYPE_L && is_constant(g, node.args[1]))
        *linear = (struct linear){node.args[0], node_at(g, node.args[1]).number, 0};
    else
        *linear = (struct linear){n, 0, 0};
    return is_invariant(g, n);
}

static node_index scalar_node(struct graph *g, enum op op, enum type type, node_index x,
                              node_index y)
{
    return ph_intern_node(
        g, (struct node){.kind = NODE_SCALAR, .op = op, .type = type, .args = {x, y}});
}

node_index ph_linear_node(struct graph *g, enum type type, struct linear linear)
{
    int64_t offset = cut_to(type, (uint64_t)linear.offset);
    int64_t step = cut_to(type, (uint64_t)linear.step);
    if (step)
        return ph_intern_node(g, (struct node){.kind = NODE_LINEAR,
                                               .type = type,
                                               .args = {linear.base},
                                               .number = offset,
                                               .step = step});
    if (!linear.base)
        return ph_number_node(g, type, offset);
    if (offset)
        return scalar_node(g, OP_ADD, type, linear.base, ph_number_node(g, type, offset));
    return type == TYPE_W ? make_extension(g, ACCESS_SW, linear.base) : linear.base;
}

static struct linear scaled(struct graph *g, enum type type, struct linear a, uint64_t factor)
{
    if (a.base && factor != 1)
        a.base =
            factor ? scalar_node(g, OP_MUL, type, a.base, ph_number_node(g, type, (int64_t)factor))
                   : 0;
    return (struct linear){a.base, (int64_t)((uint64_t)a.offset * factor),
                           (int64_t)((uint64_t)a.step * factor)};
}

static struct linear added(struct graph *g, enum type type, struct linear a, struct linear b)
{
    node_index low = MIN(a.base, b.base), high = MAX(a.base, b.base);
    return (struct linear){low ? scalar_node(g, OP_ADD, type, low, high) : high,
                           (int64_t)((uint64_t)a.offset + (uint64_t)b.offset),
                           (int64_t)((uint64_t)a.step + (uint64_t)b.step)};
}

static struct linear subtracted(struct graph *g, enum type type, struct linear a, struct linear b)
{
    if (a.base && b.base) {
        a.base = a.base == b.base ? 0 : scalar_node(g, OP_SUB, type, a.base, b.base);
        b.base = 0;
    }
    return added(g, type, a, scaled(g, type, b, UINT64_MAX));
}

static node_index fold_linear(struct graph *g, struct node node)
{
    enum type type = node.type;
    struct linear a, b = {0};
    if (!is_integer(type) || !ph_read_linear(g, node.args[0], type, &a) ||
        (node.args[1] && !ph_read_linear(g, node.args[1], type, &b)))
        return 0;
    if (node.op == OP_EXT)
        return node.sub == ACCESS_SW && a.step ? ph_linear_node(g, TYPE_W, a) : 0;
    bool is_by_number = !b.base && !b.step;
    if (node.op == OP_ADD)
        a = added(g, type, a, b);
    else if (node.op == OP_SUB)
        a = subtracted(g, type, a, b);
    else if (node.op == OP_NEG)
        a = scaled(g, type, a, UINT64_MAX);
    else if (node.op == OP_MUL && is_by_number)
        a = scaled(g, type, a, (uint64_t)b.offset);
    else if (node.op == OP_SHL && is_by_number)
        a = scaled(g, type, a, bit((unsigned)((uint64_t)b.offset % type_width(type))));
    else
        return 0;
    return ph_linear_node(g, type, a);
}

/* ---- The rest ------------------------------------------------------------------------------- */

static node_index fold_constants(struct graph *g, struct node node)
{
    struct inst inst = {.op = node.op, .type = node.type, .sub = node.sub, .from = node.from};
    for (unsigned i = 0; i < COUNT_OF(node.args) && node.args[i]; i++) {
        struct node operand = node_at(g, node.args[i]);
        if (operand.kind != NODE_CONSTANT)
            return 0;
        inst.args[i] = ph_const(g->sketch, is_float(operand.type) ? operand.type : TYPE_L,
                                (uint64_t)operand.number);
    }
    ref value = ph_evaluate(g->sketch, &inst);
    return value ? ph_number_node(g, node.type, (int64_t)inst_at(g->sketch, value)->bits) : 0;
}

static node_index make_invariant(struct graph *g, struct node node)
{
    if (node.op == OP_VCMP)
        return make_unary(
            g, OP_NEG, TYPE_W, 0,
            make_comparison(g, OP_CMP, node.sub, node.from, node.args[0], node.args[1]));
    node.kind = NODE_SCALAR;
    node.op = node.op == OP_VBLEND ? OP_SELECT : node.op;
    node_index found = fold_constants(g, node);
    found = found ? found : fold_linear(g, node);
    return found ? found : ph_intern_node(g, node);
}

/* Those that are less variable go last, and constants after all. */
static bool should_swap(const struct graph *g, node_index a, node_index b)
{
    return is_constant(g, a) || (is_invariant(g, a) && !is_invariant(g, b));
}

node_index ph_make_node(struct graph *g, struct node node)
{
    if (!node.args[0])
        return 0;
    if ((op_is(node.op, COMMUTES) || node.op == OP_VCMP) && !is_float(node.type) &&
        should_swap(g, node.args[0], node.args[1])) {
        SWAP(node_index, node.args[0], node.args[1]);
        node.sub = node.op == OP_VCMP ? swap_condition(node.sub) : node.sub;
    }
    if (node.op == OP_EXT && fits_access(bounds_at(g, node.args[0]), node.sub))
        return node.args[0];
    if (node.op == OP_VBLEND && (is_constant(g, node.args[0]) || node.args[1] == node.args[2]))
        return node.args[is_equal_to(g, node.args[0], 0) ? 2 : 1];

    bool varies = op_is(node.op, LANES) && node.op != OP_VCMP && node.op != OP_VBLEND;
    for (unsigned i = 0; i < COUNT_OF(node.args) && node.args[i]; i++)
        varies |= !is_invariant(g, node.args[i]);
    if (!varies)
        return make_invariant(g, node);

    node.kind = NODE_LANEWISE;
    node.bounds = ph_bounds_of(g, &node);
    if (node.bounds.low == node.bounds.high)
        return ph_number_node(g, node.type, node.bounds.low);
    node_index found = fold_linear(g, node);
    found = found ? found : g->rules(g, node);
    return found ? found : ph_intern_node(g, node);
}

node_index ph_mask_of(struct graph *g, node_index n)
{
    return make_comparison(g, OP_VCMP, COND_NE, TYPE_W, n, ph_number_node(g, TYPE_W, 0));
}
