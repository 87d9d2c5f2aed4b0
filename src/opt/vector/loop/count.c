/* The number of iterations, and the run-time checks that counters and indices do not wrap.
 *
 * The latch tests `first + step * i` in iteration i, from 0. For `< bound`, it goes round
 * (bound - first + step - 1) / step times, provided that `first` is not beyond the bound and that
 * the counter cannot step over the end of its type. Whatever is not known is checked. */
#include "opt/vector/loop/plan.h"

/* The loop goes round while `counter` has the relation `condition` to `bound`. */
struct ending {
    struct linear counter;
    node_index first, bound;
    enum condition condition;
    enum type type;
    int64_t stride; /* the magnitude of the step */
};

static node_index divide(struct graph *g, node_index x, int64_t divisor, bool is_signed)
{
    if (divisor == 1)
        return x;
    if (is_power_of_two((uint64_t)divisor))
        return make_with_number(g, is_signed ? OP_SAR : OP_SHR, TYPE_L, x,
                                lowest_bit((uint64_t)divisor));
    return make_with_number(g, is_signed ? OP_DIV : OP_UDIV, TYPE_L, x, divisor);
}

static node_index distance(struct graph *g, const struct ending *e, enum type type,
                           node_index first, node_index bound)
{
    return e->counter.step > 0 ? make_binary(g, OP_SUB, type, bound, first)
                               : make_binary(g, OP_SUB, type, first, bound);
}

/* These two give how often the loop goes round. */
static node_index count_to_equality(struct plan *plan, const struct ending *e)
{
    struct graph *g = &plan->graph;
    node_index way = distance(g, e, e->type, e->first, e->bound);
    if (e->type == TYPE_W)
        way = make_extension(g, ACCESS_UW, way);
    node_index count = divide(g, way, e->stride, false);
    if (e->stride > 1)
        require(plan, COND_EQ, TYPE_L, make_with_number(g, OP_MUL, TYPE_L, count, e->stride), way);
    return count;
}

static node_index count_in_order(struct plan *plan, const struct ending *e)
{
    struct graph *g = &plan->graph;
    bool rises = e->counter.step > 0, is_signed = ordering_of(e->condition) == ORDER_SIGNED;
    enum condition before = is_signed ? COND_SLE : COND_ULE;
    before = rises ? before : swap_condition(before);
    int64_t overshoot = e->stride - !holds_if(e->condition, IF_EQUAL);
    uint64_t end = (rises ? type_mask(e->type) : 0) ^ (is_signed ? sign_bit(e->type) : 0);
    if (overshoot)
        require(plan, before, e->type, e->bound,
                ph_number_node(g, e->type,
                               (int64_t)(end + (uint64_t)(rises ? -overshoot : overshoot))));

    /* Words have room for a negative count, which is too small for any vector loop. */
    node_index first = e->first, bound = e->bound;
    if (e->type == TYPE_L) {
        require(plan, before, TYPE_L, first, bound);
    } else if (!is_signed) {
        first = make_extension(g, ACCESS_UW, first);
        bound = make_extension(g, ACCESS_UW, bound);
    }
    node_index way =
        make_with_number(g, OP_ADD, TYPE_L, distance(g, e, TYPE_L, first, bound), overshoot);
    return divide(g, way, e->stride, e->type == TYPE_W);
}

static bool read_ending(struct plan *plan, struct ending *e)
{
    struct graph *g = &plan->graph;
    struct node test = node_at(g, plan->repeats);
    if (!is_lanewise(g, plan->repeats, OP_VCMP) || !is_integer(test.from) ||
        !is_invariant(g, test.args[1]) || !ph_read_linear(g, test.args[0], test.from, &e->counter))
        return false;
    int64_t step = e->counter.step;
    if (step < -MOST_STEP || step > MOST_STEP)
        return false;
    e->type = test.from;
    e->condition = test.sub;
    e->stride = MAX(step, -step);
    e->bound = test.args[1];
    e->first = ph_linear_node(g, e->type, (struct linear){e->counter.base, e->counter.offset, 0});
    return test.sub == COND_NE || (holds_if(test.sub, step > 0 ? IF_LESS : IF_GREATER) &&
                                   !holds_if(test.sub, step > 0 ? IF_GREATER : IF_LESS));
}

static void check_assumption(struct plan *plan, struct assumption a, node_index rounds)
{
    struct graph *g = &plan->graph;
    struct bounds all = access_bounds(a.access);
    node_index base = ph_linear_node(g, TYPE_L, (struct linear){.base = a.base});
    node_index last =
        make_binary(g, OP_ADD, TYPE_L, base, make_with_number(g, OP_MUL, TYPE_L, rounds, a.step));
    node_index ends[2] = {a.step > 0 ? base : last, a.step > 0 ? last : base};
    struct bounds room = {all.low - a.offsets.low, all.high - a.offsets.high};
    if (bounds_at(g, ends[0]).low < room.low)
        require(plan, COND_SGE, TYPE_L, ends[0], ph_number_node(g, TYPE_L, room.low));
    if (bounds_at(g, ends[1]).high > room.high)
        require(plan, COND_SLE, TYPE_L, ends[1], ph_number_node(g, TYPE_L, room.high));
}

static void list_polled(struct plan *plan)
{
    const struct graph *g = &plan->graph;
    bool *is_used = NEW_ZEROED(g->arena, bool, plan->repeats + 1);
    is_used[plan->repeats] = true;
    for (node_index n = plan->repeats; n > 0; n--) {
        const struct node *node = &g->nodes.at[n];
        for (unsigned i = 0; i < COUNT_OF(node->args) && is_used[n]; i++)
            is_used[node->args[i]] = true;
        if (is_used[n] && node->kind == NODE_SCALAR && node->op == OP_LOAD)
            VEC_PUSH(g->arena, plan->polled, n);
    }
}

bool ph_count_trips(struct plan *plan)
{
    struct graph *g = &plan->graph;
    struct ending e;
    if (!read_ending(plan, &e))
        return refuse(plan, "its number of iterations is not known when it starts");
    node_index rounds =
        e.condition == COND_NE ? count_to_equality(plan, &e) : count_in_order(plan, &e);
    plan->trips = make_with_number(g, OP_ADD, TYPE_L, rounds, 1);
    plan->is_word_count = e.type == TYPE_W;
    if (plan->assumptions.count && !plan->is_word_count)
        require(plan, COND_ULE, TYPE_L, rounds, ph_number_node(g, TYPE_L, UINT32_MAX));
    for (uint32_t i = 0; i < plan->assumptions.count; i++)
        check_assumption(plan, plan->assumptions.at[i], rounds);
    list_polled(plan);
    return true;
}
