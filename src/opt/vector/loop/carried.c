/* What one iteration leaves for the next, and the last for the code after the loop.
 *
 * A reduction's next value is taken apart into the operation and the term that it adds, so that the
 * lanes can gather terms in any order, and in whatever width suits them:
 *
 *     c ? s + x : s     is   s + (c ? x : 0)
 *     c ? max(s, x) : s is   max(s, c ? x : the least number) */
#include "opt/vector/loop/plan.h"

enum { MOST_SPLITS = 64 };

struct splitter {
    struct graph *g;
    struct carried *carried;
    enum type type;
    uint32_t own; /* its member in a node's `carried` */
    unsigned budget;
    bool is_conditional;
};

static bool depends(const struct splitter *s, node_index n)
{
    return node_at(s->g, n).carried & s->own;
}

/* The operation of the reduction, as seen on any way down from `n`; or OP_NOP. */
static enum op find_op(const struct splitter *s, node_index n)
{
    struct node node = node_at(s->g, n);
    if (node.kind != NODE_LANEWISE)
        return OP_NOP;
    if (node.op == OP_EXT)
        return find_op(s, node.args[0]);
    if (node.op != OP_VBLEND)
        return node.op == OP_SUB ? OP_ADD : node.op;
    bool is_first = node.args[2] == s->carried->value || !depends(s, node.args[2]);
    return find_op(s, node.args[is_first ? 1 : 2]);
}

static node_index identity(const struct splitter *s)
{
    struct bounds all = bounds_at(s->g, s->carried->value);
    unsigned op = s->carried->op;
    int64_t number = op == OP_MIN                    ? all.high
                     : op == OP_MAX                  ? all.low
                     : op == OP_AND || op == OP_UMIN ? -1
                                                     : 0;
    return ph_number_node(s->g, s->type, number);
}

static node_index split(struct splitter *s, node_index n);

static node_index split_blend(struct splitter *s, struct node node)
{
    struct graph *g = s->g;
    node_index mask = node.args[0], arms[2] = {node.args[1], node.args[2]};
    /* c && x > s ? x : s */
    for (unsigned i = 0; i < 2 && is_lanewise(g, mask, OP_AND); i++) {
        node_index outer = node_at(g, mask).args[i], inner = node_at(g, mask).args[!i];
        if (!depends(s, outer) && depends(s, inner) && is_mask(g, outer) && is_mask(g, inner)) {
            arms[0] = make_blend(g, node.type, inner, arms[0], arms[1]);
            mask = outer;
        }
    }
    if (depends(s, mask))
        return 0;
    s->is_conditional = true;
    node_index yes = split(s, arms[0]), no = yes ? split(s, arms[1]) : 0;
    return no ? make_blend(g, s->type, mask, yes, no) : 0;
}

/* The term that joins the carried value to give `n`, or 0 if there is none. */
static node_index split(struct splitter *s, node_index n)
{
    struct graph *g = s->g;
    struct carried *carried = s->carried;
    struct node node = node_at(g, n);
    if (n == carried->value)
        return carried->chosen ? ph_number_node(g, TYPE_W, 0) : identity(s);
    if (n == carried->chosen)
        return is_invariant(g, n) ? ph_number_node(g, TYPE_W, -1)
                                  : ph_linear_node(g, TYPE_W, (struct linear){0, 1, 1});
    if (node.kind != NODE_LANEWISE || !depends(s, n) || s->budget-- == 0)
        return 0;
    if (node.op == OP_VBLEND)
        return split_blend(s, node);
    bool wraps = op_is(carried->op, ASSOCIATES);
    if (carried->chosen || (node.op == OP_EXT && !wraps))
        return 0;
    if (node.op == OP_EXT) {
        carried->bits = (uint8_t)MIN(carried->bits, 8 * access_size(node.sub));
        return split(s, node.args[0]);
    }
    bool is_second = depends(s, node.args[1]);
    bool matches =
        node.op == carried->op || (node.op == OP_SUB && carried->op == OP_ADD && !is_second);
    if (!matches || depends(s, node.args[!is_second]))
        return 0;
    if (wraps && is_narrower(node.type, s->type))
        carried->bits = (uint8_t)MIN(carried->bits, type_width(node.type));
    node_index other = node.args[!is_second], inner = node.args[is_second];
    if (!wraps && !is_within(bounds_at(g, other), type_bounds(s->type)))
        return 0;
    if (inner == carried->value)
        return node.op == OP_SUB ? make_unary(g, OP_NEG, s->type, 0, other) : other;
    inner = split(s, inner);
    if (s->type == TYPE_W)
        other = make_extension(g, ACCESS_SW, other);
    return inner ? make_binary(g, node.op, s->type, inner, other) : 0;
}

/* The invariant or the counter that some arm of the selections at `n` chooses, or 0. */
static node_index find_chosen(const struct splitter *s, node_index n)
{
    while (is_lanewise(s->g, n, OP_VBLEND)) {
        struct node node = node_at(s->g, n);
        n = node.args[!depends(s, node.args[2]) || node.args[1] == s->carried->value ? 2 : 1];
    }
    struct linear linear;
    return ph_read_linear(s->g, n, s->type, &linear) ? n : 0;
}

/* Products are summed apart, since each may be a dot product. */
static void add_terms(struct splitter *s, node_index term)
{
    struct carried *carried = s->carried;
    while (carried->op == OP_ADD && carried->num_terms < MOST_TERMS - 1) {
        struct node node = node_at(s->g, term);
        if (!is_lanewise(s->g, term, OP_ADD) || !is_lanewise(s->g, node.args[1], OP_MUL) ||
            (may_have_wrapped(node) && is_narrower(node.type, s->type)))
            break;
        carried->terms[carried->num_terms++] = node.args[1];
        term = node.args[0];
    }
    carried->terms[carried->num_terms++] = term;
}

static bool find_reduction(struct plan *plan, uint32_t index)
{
    struct carried *carried = &plan->carried.at[index];
    struct splitter s = {&plan->graph, carried,     node_at(&plan->graph, carried->value).type,
                         1u << index,  MOST_SPLITS, false};
    if (is_float(s.type))
        return refuse(plan, "a float is carried from one iteration to the next");
    carried->op = find_op(&s, carried->next);
    carried->bits = (uint8_t)type_width(s.type);
    if (carried->op == OP_NOP) {
        carried->chosen = find_chosen(&s, carried->next);
        carried->op = node_at(s.g, carried->chosen).kind == NODE_LINEAR ? OP_MAX : OP_OR;
        if (carried->op == OP_MAX)
            require(plan, COND_ULE, TYPE_L, plan->trips, ph_number_node(s.g, TYPE_L, INT32_MAX));
    }
    unsigned op = carried->op;
    bool is_known =
        op_is(op, ASSOCIATES) || op == OP_MIN || op == OP_MAX || op == OP_UMIN || op == OP_UMAX;
    node_index term = is_known ? split(&s, carried->next) : 0;
    /* Lost bits are made anew by an iteration of the scalar loop, unless it may pass them on. */
    if (!term || (s.is_conditional && loses_bits(s.g, carried)))
        return refuse(plan, "a value is carried from one iteration to the next");
    add_terms(&s, term);
    return true;
}

/* How many iterations the scalar loop must make for `n` to be right after it. It takes one to
 * restore the lost bits of a reduction, so whatever else reads that needs another. */
static unsigned count_scalar_trips(const struct plan *plan, node_index n)
{
    const struct graph *g = &plan->graph;
    bool is_known = is_invariant(g, n) || node_at(g, n).kind == NODE_LINEAR;
    for (uint32_t i = 0; i < plan->carried.count; i++) {
        const struct carried *carried = &plan->carried.at[i];
        if (loses_bits(g, carried) && node_at(g, n).carried & bit(i) && carried->next != n)
            return 2;
        is_known |= carried->next == n && !loses_bits(g, carried);
    }
    return !is_known;
}

void ph_list_results(struct plan *plan, const bool *escapes)
{
    FOR_LOOP_INSTS (r, plan->f, plan->flow, plan->loop) {
        if (!escapes[r])
            continue;
        node_index n = map_get(&plan->nodes, r);
        plan->scalar_trips = MAX(plan->scalar_trips, count_scalar_trips(plan, n));
        VEC_PUSH(plan->graph.arena, plan->results, (struct result){.value = r, .node = n});
    }
}

/* Whether the recurrences can be put in an order in which each depends only on earlier ones. */
static bool can_order_recurrences(const struct plan *plan)
{
    uint32_t ordered = 0, left = 0;
    for (uint32_t round = 0; round < plan->carried.count; round++) {
        left = 0;
        for (uint32_t i = 0; i < plan->carried.count; i++) {
            const struct carried *carried = &plan->carried.at[i];
            bool waits = node_at(&plan->graph, carried->next).carried & ~ordered;
            if (carried->role == ROLE_RECURRENCE)
                *(waits ? &left : &ordered) |= 1u << i;
        }
    }
    return !left;
}

bool ph_classify_carried(struct plan *plan)
{
    for (uint32_t i = 0; i < plan->carried.count; i++)
        if (plan->carried.at[i].role == ROLE_REDUCTION && !find_reduction(plan, i))
            return false;
    return can_order_recurrences(plan) ||
           refuse(plan, "a value is carried from one iteration to the next");
}
