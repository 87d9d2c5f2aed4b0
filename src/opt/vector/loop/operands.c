/* The nodes for a loop's pure instructions, and for the values that it takes from outside. */
#include "ir/arithmetic.h"
#include "ir/fold/fold.h"
#include "opt/vector/loop/plan.h"

enum {
    MOST_DEPTH = 3,           /* to which the bounds of an outer value are followed */
    MOST_INDEX_STEP = 1 << 16 /* a word that grows faster is not an index, and may well wrap */
};

static node_index outer_node(struct plan *plan, ref r, unsigned depth);

static struct bounds outer_bounds(struct plan *plan, ref r, unsigned depth)
{
    const struct inst inst = *inst_at(plan->f, r);
    struct bounds all = type_bounds(inst.type), bounds = all;
    if (inst.op == OP_EXT || inst.op == OP_LOAD) {
        bounds = access_bounds(inst.sub);
    } else if ((inst.op == OP_PHI || inst.op == OP_ADD) && inst.from == TYPE_W) {
        bounds = type_bounds(TYPE_W);
    } else if (op_is(inst.op, ADDS) && inst.type == TYPE_W && depth) {
        struct node sum = {.kind = NODE_SCALAR, .op = inst.op, .type = inst.type};
        for (unsigned i = 0; i < 2; i++)
            sum.args[i] = outer_node(plan, inst.args[i], depth - 1);
        bounds = ph_bounds_of(&plan->graph, &sum);
    } else {
        uint64_t bits = ph_possible_bits(plan->f, r, inst.type) & type_mask(inst.type);
        if (bits <= (uint64_t)all.high)
            bounds = (struct bounds){0, (int64_t)bits};
    }
    return is_within(bounds, all) ? bounds : all;
}

/* Whether a sum from before the loop may be taken apart, so that `p` and `p + 4` are seen to be 4
 * apart. Its operand must not be one that only another loop uses, nor one that a collector moved.
 */
static bool is_open_sum(const struct plan *plan, const struct inst *inst)
{
    if (inst->op != OP_ADD || inst->type != TYPE_L || inst->from == TYPE_W ||
        plan->f->has_references || inst_at(plan->f, inst->args[1])->op != OP_CONST)
        return false;
    loop_index loop = plan->flow->loop_of[inst->block];
    return loop == 0 || !is_innermost_loop(plan->flow, loop);
}

static node_index outer_node(struct plan *plan, ref r, unsigned depth)
{
    struct graph *g = &plan->graph;
    const struct inst inst = *inst_at(plan->f, r);
    if (inst.op == OP_CONST)
        return ph_number_node(g, inst.type, (int64_t)inst.bits);
    if (inst.op == OP_SYMBOL) {
        node_index symbol = ph_intern_node(g, (struct node){.kind = NODE_SCALAR,
                                                            .op = OP_SYMBOL,
                                                            .type = TYPE_L,
                                                            .sub = inst.sub,
                                                            .number = inst.symbol});
        return make_with_number(g, OP_ADD, TYPE_L, symbol, (int64_t)inst.bits);
    }
    if (depth && is_open_sum(plan, &inst))
        return make_with_number(g, OP_ADD, TYPE_L, outer_node(plan, inst.args[0], depth - 1),
                                (int64_t)inst_at(plan->f, inst.args[1])->bits);
    struct node node = {.kind = NODE_OUTER, .type = inst.type, .number = r};
    if (is_integer(inst.type))
        node.bounds = outer_bounds(plan, r, depth);
    return ph_intern_node(g, node);
}

node_index ph_operand_node(struct plan *plan, ref r, enum type type)
{
    const struct inst *inst = inst_at(plan->f, r);
    if (inst->op == OP_CONST)
        return ph_number_node(&plan->graph, type, (int64_t)inst->bits);
    node_index n = map_get(&plan->nodes, r);
    if (n == NONE) {
        n = outer_node(plan, r, MOST_DEPTH);
        *map_slot(plan->graph.arena, &plan->nodes, r) = n;
    }
    return type == TYPE_W ? make_extension(&plan->graph, ACCESS_SW, n) : n;
}

/* The long that a linear word is, as long as it does not wrap. */
static node_index assume_no_wrap(struct plan *plan, struct linear word, enum access access)
{
    struct graph *g = &plan->graph;
    word.base = make_extension(g, access, word.base);
    if (!word.base)
        word.offset = (int64_t)extend_bits((uint64_t)word.offset, access);
    struct assumption own = {word.base, word.step, {word.offset, word.offset}, access};
    for (uint32_t i = 0; i < plan->assumptions.count && own.step; i++) {
        struct assumption *other = &plan->assumptions.at[i];
        if (other->base == own.base && other->step == own.step && other->access == access) {
            other->offsets = hull_of(other->offsets, own.offsets);
            own.step = 0;
        }
    }
    if (own.step)
        VEC_PUSH(g->arena, plan->assumptions, own);
    return ph_linear_node(g, TYPE_L, word);
}

static node_index extension_node(struct plan *plan, const struct inst *inst, node_index x)
{
    struct linear word;
    if (extends_word(inst) && inst->type == TYPE_W)
        return x;
    if (extends_word(inst) && ph_read_linear(&plan->graph, x, TYPE_W, &word) && word.step &&
        word.step >= -MOST_INDEX_STEP && word.step <= MOST_INDEX_STEP)
        return assume_no_wrap(plan, word, inst->sub);
    return make_extension(&plan->graph, inst->sub, x);
}

static node_index shift_node(struct graph *g, enum op op, enum type type, node_index x,
                             node_index count)
{
    if (is_constant(g, count))
        count = make_with_number(g, OP_AND, TYPE_W, count, type_width(type) - 1);
    if (op != OP_SHR || type == TYPE_L || !is_constant(g, count) || is_invariant(g, x))
        return make_binary(g, op, type, x, count);
    return make_extension(g, ACCESS_SW,
                          make_binary(g, OP_SAR, TYPE_L, make_extension(g, ACCESS_UW, x), count));
}

static node_index rotation_node(struct graph *g, struct node node)
{
    node_index x = node.args[0], count = node.args[1];
    node_index opposite = make_unary(g, OP_NEG, TYPE_W, 0, count);
    if (node.op == OP_ROTR)
        SWAP(node_index, count, opposite);
    return make_binary(g, OP_OR, node.type, shift_node(g, OP_SHL, node.type, x, count),
                       shift_node(g, OP_SHR, node.type, x, opposite));
}

static node_index high_product_node(struct graph *g, struct node node)
{
    enum access access = node.op == OP_MULH ? ACCESS_SW : ACCESS_UW;
    node_index product = make_binary(g, OP_MUL, TYPE_L, make_extension(g, access, node.args[0]),
                                     make_extension(g, access, node.args[1]));
    enum op shift = node.op == OP_MULH ? OP_SAR : OP_SHR;
    return make_extension(g, ACCESS_SW, make_with_number(g, shift, TYPE_L, product, 32));
}

node_index ph_operation_node(struct plan *plan, ref r)
{
    struct graph *g = &plan->graph;
    const struct inst inst = *inst_at(plan->f, r);
    struct node node = {.op = inst.op, .type = inst.type};
    if (!can_wrap(inst.op)) {
        node.sub = inst.sub;
        node.from = inst.from;
    }
    for (unsigned i = 0; i < count_operands(&inst); i++)
        node.args[i] =
            ph_operand_node(plan, inst.args[i], operand_type(inst.op, inst.type, inst.from, i));
    node_index x = node.args[0], y = node.args[1];
    switch (inst.op) {
    case OP_COPY:
        return x;
    case OP_EXT:
        return extension_node(plan, &inst, x);
    case OP_CMP:
        return make_unary(g, OP_NEG, TYPE_W, 0,
                          make_comparison(g, OP_VCMP, inst.sub, inst.from, x, y));
    case OP_SELECT:
        return make_blend(g, inst.type, ph_mask_of(g, x), y, node.args[2]);
    case OP_SHL:
    case OP_SHR:
    case OP_SAR:
        return shift_node(g, inst.op, inst.type, x, y);
    case OP_ROTL:
    case OP_ROTR:
        return rotation_node(g, node);
    case OP_MULH:
    case OP_UMULH:
        return inst.type == TYPE_W ? high_product_node(g, node) : ph_make_node(g, node);
    case OP_UITOF:
        node.args[0] = inst.from == TYPE_W ? make_extension(g, ACCESS_UW, x) : x;
        node.from = TYPE_L;
        node.op = bounds_at(g, node.args[0]).low >= 0 ? OP_SITOF : OP_UITOF;
        return ph_make_node(g, node);
    default:
        return ph_make_node(g, node);
    }
}
