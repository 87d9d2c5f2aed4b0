/* Counting a loop's iterations.
 *
 * Arithmetic wraps, so a counter that is tested for inequality always meets its bound. One that is
 * tested for order does only if it starts on the right side of it, which the guard that rotation
 * left before the loop shows, and if the bound is not the last number of its type. A counter
 * that is promised not to wrap never gets past that number. */
#include "opt/analysis/trips.h"

#include "ir/arithmetic.h"
#include "ir/build.h"

enum { MOST_BLOCKS_UP = 4 };

static struct term term_of(const struct func *f, ref r, unsigned type)
{
    int64_t offset;
    if (inst_at(f, r)->op == OP_CONST)
        return (struct term){0, inst_at(f, r)->bits};
    ref base = strip_offset(f, r, type, &offset);
    return (struct term){base, (uint64_t)offset};
}

static struct term right_of(const struct func *f, struct test test)
{
    return test.right ? term_of(f, test.right, test.type) : (struct term){0, test.bound};
}

/* A word that was extended is still that word. */
static ref plain_base(const struct func *f, struct term term, unsigned type)
{
    const struct inst *inst = inst_at(f, term.base);
    return type == TYPE_W && extends_word(inst) ? inst->args[0] : term.base;
}

/* Rotation gives the guard its own copy of a bound that the header computed. */
static bool same_value(const struct func *f, ref a, ref b)
{
    const struct inst *x = inst_at(f, a), *y = inst_at(f, b);
    return a == b ||
           (op_is(x->op, PURE) && x->op == y->op && x->type == y->type && x->sub == y->sub &&
            x->from == y->from && memcmp(x->args, y->args, sizeof x->args) == 0);
}

static bool same_term(const struct func *f, struct term a, struct term b, unsigned type)
{
    return same_value(f, plain_base(f, a, type), plain_base(f, b, type)) &&
           !((a.offset ^ b.offset) & type_mask(type));
}

/* Whether `guard` shows that `left` and `right` are related by `condition`. */
static bool shows(const struct func *f, struct test guard, struct term left, unsigned condition,
                  struct term right)
{
    unsigned type = guard.type;
    struct term a = term_of(f, guard.left, type), b = right_of(f, guard);
    if (guard.condition == COND_NE && !b.base && b.offset == 0)
        guard.condition = COND_UGT;
    if (guard.condition == condition && same_term(f, a, left, type) && same_term(f, b, right, type))
        return true;
    return swap_condition(guard.condition) == condition && same_term(f, b, left, type) &&
           same_term(f, a, right, type);
}

static bool holds_on_entry(const struct func *f, const struct counted_loop *counted,
                           struct term left, struct test test)
{
    struct term right = right_of(f, test);
    struct range passing;
    if (!left.base && ph_passing_range(test, &passing))
        return range_has(passing, left.offset, type_mask(test.type));
    block_index block = counted->preheader;
    for (unsigned i = 0; i < MOST_BLOCKS_UP && block_at(f, block)->preds.count == 1; i++) {
        struct exit way_in = source_of(f, block, 0);
        block = way_in.block;
        if (terminator_of(f, block)->op == OP_JNZ && test_on(f, way_in).type == test.type &&
            shows(f, test_on(f, way_in), left, test.condition, right))
            return true;
    }
    return false;
}

/* Whether `test` is of the counter's next value, and that cannot wrap in the test's order. */
static bool tests_exact_step(const struct func *f, struct counter counter, struct test test)
{
    const struct inst *next = inst_at(f, counter.next);
    enum ordering ordering = ordering_of(test.condition);
    bool was_widened = ordering == ORDER_SIGNED && next->from == test.type;
    return test.left == counter.next && (ordering == ORDER_SIGNED || counter.step > 0) &&
           no_wrap_at(next, was_widened ? next->type : test.type) & no_wrap_for(ordering);
}

/* Sets `last`, given the test that the counter passes to go round. */
static bool find_last(const struct func *f, struct counted_loop *counted, struct test test)
{
    unsigned condition = test.condition;
    uint64_t step = (uint64_t)counted->counter.step;
    counted->last = right_of(f, test);
    counted->is_ordered = condition != COND_NE;
    if (!counted->is_ordered)
        return true;
    unsigned upwards = step == 1 ? condition : swap_condition(condition);
    struct range passing;
    if ((upwards == COND_SLE || upwards == COND_ULE) &&
        (ph_passing_range(test, &passing) || tests_exact_step(f, counted->counter, test)))
        counted->last.offset += step;
    else if (upwards != COND_SLT && upwards != COND_ULT)
        return false;
    return holds_on_entry(f, counted,
                          (struct term){counted->first.base, counted->first.offset - step}, test);
}

bool ph_find_counted_loop(const struct func *f, const struct flow *flow, loop_index loop,
                          struct counted_loop *counted)
{
    block_index header = flow->loops[loop].header;
    if (flow->loops[loop].irreducible || block_at(f, header)->preds.count != 2)
        return false;
    uint32_t entry = loop_contains(flow, loop, source_of(f, header, 0).block);
    struct exit back_edge = source_of(f, header, !entry);
    *counted = (struct counted_loop){.loop = loop,
                                     .header = header,
                                     .preheader = source_of(f, header, entry).block,
                                     .entry = entry,
                                     .back_edge = back_edge};
    if (terminator_of(f, counted->preheader)->op != OP_JMP ||
        staying_succ(f, flow, loop, back_edge.block) != back_edge.succ)
        return false;

    struct test test = test_on(f, back_edge);
    if (test.right && is_outside(f, flow, loop, test.left)) {
        SWAP(ref, test.left, test.right);
        test.condition = swap_condition(test.condition);
    }
    struct term tested = term_of(f, test.left, test.type);
    if (is_float(test.type) || !is_outside(f, flow, loop, test.right) ||
        !read_counter(f, flow, loop, tested.base, &counted->counter) ||
        (counted->counter.step != 1 && counted->counter.step != -1))
        return false;
    counted->type = test.type;
    counted->first = term_of(f, *phi_input(f, tested.base, entry), test.type);
    counted->first.offset += tested.offset;
    return find_last(f, counted, test);
}

ref ph_build_trip_count(struct func *f, const struct counted_loop *counted)
{
    struct term high = counted->last, low = counted->first;
    if (counted->counter.step < 0)
        SWAP(struct term, high, low);
    unsigned type = counted->type;
    ref before = block_at(f, counted->preheader)->last, zero = ph_const(f, type, 0);
    struct builder at = folding_before(f, before);
    ref count =
        build_binary(at, OP_SUB, type, high.base ? high.base : zero, low.base ? low.base : zero);
    count =
        build_with_const(at, OP_ADD, type, count, high.offset - low.offset + counted->is_ordered);
    if (type == TYPE_W)
        count = build_extend(at, TYPE_L, ACCESS_UW, count);
    return build_with_const(at, OP_ADD, TYPE_L, count, !counted->is_ordered);
}
