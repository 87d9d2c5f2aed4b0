/* Loops. A counted loop's bounds are drawn freely, often next to where its type wraps around, and
 * kept only if running the counter shows that it ends soon. */
#include "arithmetic.h"
#include "generator.h"

enum { MOST_REPEATS = 200, MOST_TRIPS = 34, VARIATION = 7, MOST_STATES = 5, MOST_STREAMS = 3 };

typedef enum Test { BEFORE_BODY, AFTER_STEP, BEFORE_STEP } Test;

typedef struct Plan {
    char type;
    const char *relation; /* between the counter and the limit, while the loop goes on */
    Test test;
    uint64_t start, step, limit;
    unsigned start_variation, limit_variation; /* masks of what is added at run time */
    unsigned trips;
    Index index;
    bool walks; /* the counter is a pointer */
} Plan;

static bool goes_on(const Plan *plan, uint64_t counter, uint64_t limit)
{
    const char *relation = plan->relation;
    unsigned unused = 64 - 8 * bytes_of(plan->type);
    uint64_t flip = relation[0] == 's' ? UINT64_C(1) << 63 : 0;
    uint64_t a = counter << unused ^ flip, b = limit << unused ^ flip;
    if (relation[0] == 'n')
        return a != b;
    return a == b ? relation[2] == 'e' : (a < b) == (relation[1] == 'l');
}

/* Runs the counter for each start and limit, to find the most trips and the counter's range. */
static bool ends_within(Plan *plan, unsigned most)
{
    for (unsigned v = 0; v <= (plan->start_variation | plan->limit_variation); v++) {
        uint64_t counter = plan->start + (v & plan->start_variation);
        uint64_t limit = plan->limit + (v & plan->limit_variation);
        unsigned trips = plan->test != BEFORE_BODY;
        if (plan->test == AFTER_STEP)
            counter += plan->step;
        for (; goes_on(plan, counter, limit); counter += plan->step)
            if (++trips > most)
                return false;
        if (trips > plan->trips)
            plan->trips = trips;
    }
    bool is_down = plan->step >> 63;
    uint64_t travel = (plan->trips - (plan->trips > 0)) * (is_down ? -plan->step : plan->step);
    plan->index.low = plan->start - (is_down ? travel : 0);
    plan->index.span = travel + plan->start_variation;
    return true;
}

static Plan plan_loop(Generator *g, unsigned most)
{
    static const char *const relations[] = {"ne",  "slt", "slt", "ult", "sle",
                                            "ule", "sgt", "ugt", "sge", "uge"};
    static const uint64_t edges[] = {0, 0, UINT64_C(1) << 31, UINT64_C(1) << 32, UINT64_C(1) << 63};
    static const int steps[] = {1, 1, 1, 1, 1, -1, -1, 2, -2, 3, 4, 8, -5};
    for (;;) {
        Plan plan = {.type = letter_of(g, "wwl")};
        plan.relation = ONE_OF(g, relations);
        plan.test = chance(g, 55) ? BEFORE_BODY : chance(g, 70) ? AFTER_STEP : BEFORE_STEP;
        plan.step = (uint64_t)ONE_OF(g, steps);
        uint64_t travel = plan.step * below(g, (most > 9 && chance(g, 85) ? 9 : most) + 1);
        if (chance(g, 50)) {
            plan.start = ONE_OF(g, edges);
            plan.start += (uint64_t)below(g, 9) - 4;
        }
        if (plan.step >> 63 || (plan.start != 0 && chance(g, 60)))
            plan.start -= travel;
        plan.limit = plan.start + travel + (chance(g, 20) ? below(g, 3) : 0);
        if (chance(g, 45))
            *(chance(g, 70) ? &plan.limit_variation : &plan.start_variation) = VARIATION;
        if (ends_within(&plan, most) && (plan.trips > 1 || chance(g, 10)))
            return plan;
    }
}

static Term varied(Generator *g, char type, uint64_t base, unsigned variation)
{
    if (!variation)
        return integer(type, base);
    Term extra = with_constant(g, "and", any_value(g, type), variation);
    return base == 0 ? extra : with_constant(g, "add", extra, base);
}

/* Branches on the plan's relation, written in any of four ways. */
static void test_counter(Generator *g, const Plan *plan, Term counter, Term limit, unsigned again,
                         unsigned exit, const Term *next)
{
    Term relation = term(0, "%s", plan->relation);
    bool is_swapped = chance(g, 25), is_negated = chance(g, 25);
    if (relation.text[0] == 'n') {
        relation = term(0, is_negated ? "eq" : "ne");
    } else {
        if (is_swapped != is_negated)
            relation.text[1] = relation.text[1] == 'l' ? 'g' : 'l';
        if (is_negated)
            relation.text[2] = relation.text[2] == 't' ? 'e' : 't';
    }
    Term condition = is_swapped ? comparison(g, relation.text, limit, counter)
                                : comparison(g, relation.text, counter, limit);
    branch(g, condition, is_negated ? exit : again, is_negated ? again : exit, next);
}

typedef struct Loop {
    Plan plan;
    Term start, limit, counter;
    Variable variable; /* that holds the counter, unless it is a phi */
    bool is_phi, is_plain;
    unsigned header, latch, exit;
    Scope in_header;
} Loop;

/* Returns false if the code here runs too often already. */
static bool choose_bounds(Generator *g, Loop *loop)
{
    unsigned most = MOST_REPEATS / g->scope.repeats;
    if (most < 2)
        return false;
    Plan plan = loop->plan = plan_loop(g, most < MOST_TRIPS ? most : MOST_TRIPS);
    loop->start = varied(g, plan.type, plan.start, plan.start_variation);
    loop->limit = varied(g, plan.type, plan.limit, plan.limit_variation);
    return true;
}

/* Writes up to the start of the body. The counter is a phi, a reassigned temporary or a slot. */
static void open_loop(Generator *g, Loop *loop)
{
    const Plan *plan = &loop->plan;
    loop->header = new_block(g);
    loop->exit = new_join(g);
    loop->latch = loop->is_plain ? new_block(g) : new_join(g);
    loop->is_phi = chance(g, 50);
    if (loop->is_phi)
        loop->variable = (Variable){add_own_phi(g, loop->header, plan->type), plan->type, false};
    else
        loop->variable = new_variable(g, chance(g, 60), plan->type, loop->start);
    if (!loop->is_plain)
        add_any_phis(g, loop->header);
    jump(g, loop->header, &loop->start);

    enter(g, loop->header);
    loop->counter = frozen(g, read_variable(g, loop->variable));
    if (!plan->walks && (!loop->is_plain || chance(g, 25)))
        keep(g, loop->counter);
    loop->in_header = g->scope;
    if (plan->test == BEFORE_BODY) {
        unsigned body = new_block(g);
        test_counter(g, plan, loop->counter, loop->limit, body, loop->exit, NULL);
        enter(g, body);
    }
    g->scope.repeats *= plan->trips + (plan->trips == 0);
    g->scope.break_to = loop->exit;
    g->scope.continue_to = loop->latch;
    if (!plan->walks) {
        g->scope.index = plan->index;
        g->scope.index.term = loop->counter;
    }
}

static void close_loop(Generator *g, const Loop *loop)
{
    const Plan *plan = &loop->plan;
    jump(g, loop->latch, NULL);
    g->scope = loop->in_header;
    enter(g, loop->latch);
    const char *add = plan->walks ? "add" : name_of_step(g, plan->type, plan->index, plan->step);
    Term next = with_constant(g, add, loop->counter, plan->step);
    if (!loop->is_phi)
        assign(g, loop->variable, next);
    if (plan->test == BEFORE_BODY)
        jump(g, loop->header, &next);
    else
        test_counter(g, plan, plan->test == AFTER_STEP ? next : loop->counter, loop->limit,
                     loop->header, loop->exit, &next);
    g->scope = loop->in_header;
    enter(g, loop->exit);
    if (!loop->is_phi && !plan->walks && chance(g, 25))
        keep(g, read_variable(g, loop->variable));
}

/* At times, turns the counter into a pointer that walks a region in steps of `stride`. */
static void maybe_walk(Generator *g, Loop *loop, unsigned stride)
{
    Plan *plan = &loop->plan;
    unsigned extent = stride * plan->trips;
    const Region *region = extent > 0 && chance(g, 15) ? find_region(g, extent, true, false) : NULL;
    if (!region)
        return;
    plan->walks = true;
    plan->type = 'l';
    plan->relation = chance(g, 50) ? "ne" : "ult";
    plan->step = stride;
    plan->test = plan->test == BEFORE_BODY ? BEFORE_BODY : AFTER_STEP;
    loop->start = address_in(g, region, extent, stride);
    loop->limit = with_constant(g, "add", loop->start, extent);
}

void counted_loop(Generator *g)
{
    Loop loop = {0};
    if (!choose_bounds(g, &loop))
        return;
    maybe_walk(g, &loop, 1U << below(g, 4));
    open_loop(g, &loop);
    if (loop.plan.walks)
        add_region(g, (Region){.base = loop.counter, .size = (unsigned)loop.plan.step, .align = 1});
    nested_statements(g);
    observe_scope(g, &loop.in_header);
    close_loop(g, &loop);
}

/* The places that a kernel reads or writes, one a pass: through a pointer that moves in step with
 * the counter, through the counter as an index, or always the same one. */
typedef struct Stream {
    Region region;
    Term start;
    Variable pointer;
    uint64_t step;
    enum { BY_POINTER, BY_INDEX, FIXED } kind;
} Stream;

static Stream new_stream(Generator *g, const Loop *loop, unsigned size)
{
    unsigned extent = size * (loop->plan.trips + 1);
    const Region *region = find_region(g, extent, true, false);
    if (!region)
        region = add_array(g, extent);
    Stream stream = {*region, address_in(g, region, extent, size), .step = size};
    stream.kind = chance(g, 55) ? BY_POINTER : chance(g, 65) ? BY_INDEX : FIXED;
    if (stream.kind != BY_POINTER)
        return stream;
    if (chance(g, 25)) {
        stream.start = with_constant(g, "add", stream.start, extent - size);
        stream.step = -stream.step;
    }
    stream.pointer = new_variable(g, chance(g, 50), 'l', stream.start);
    return stream;
}

static Term next_place(Generator *g, const Stream *stream, unsigned size)
{
    if (stream->kind == FIXED)
        return stream->start;
    if (stream->kind == BY_INDEX)
        return indexed_address(g, &stream->region, size, size);
    Term place = frozen(g, read_variable(g, stream->pointer));
    Term next = with_constant(g, "add", place, stream->step);
    assign(g, stream->pointer, next);
    return chance(g, 80) ? place : next;
}

/* A tight loop that fills, copies, shifts or sums memory, with nothing else in it. */
void kernel_loop(Generator *g)
{
    static const char *const names[] = {"add", "xor", "sub"};
    Loop loop = {.is_plain = true};
    if (!choose_bounds(g, &loop))
        return;
    char stored = letter_of(g, "bbhwl"), type = temporary_type(stored);
    unsigned size = bytes_of(stored), count = 1 + below(g, MOST_STREAMS);
    Stream streams[MOST_STREAMS] = {0};
    for (unsigned i = 0; i < count; i++)
        streams[i] = new_stream(g, &loop, size);
    Term value = chance(g, 50) ? integer(type, below(g, 256) * (UINT64_MAX / 255))
                               : frozen(g, any_operand(g, type));
    maybe_walk(g, &loop, size);
    open_loop(g, &loop);
    Term target = loop.plan.walks ? loop.counter : next_place(g, &streams[0], size);
    if (count == 1 && !loop.plan.walks && streams[0].kind == BY_POINTER && !g->is_traced &&
        chance(g, 60)) { /* shifts the elements, repeats the first, or leaves them as they are */
        Term next = read_variable(g, streams[0].pointer);
        bool shifts = chance(g, 75);
        value = load_as(g, type, stored,
                        shifts ? next : with_constant(g, "sub", next, streams[0].step));
    }
    for (unsigned i = 1; i < count; i++) {
        Term place = chance(g, 80) ? next_place(g, &streams[i], size) : target;
        Term item = load_as(g, type, stored, place);
        value = i == 1 && chance(g, 40) ? item : binary(g, type, ONE_OF(g, names), value, item);
    }
    emit(g, "store%c %s, %s", stored, value.text, target.text);
    if (count > 1 && chance(g, 15)) {
        unsigned stay = new_block(g);
        branch(g, with_constant(g, "and", value, 7), stay, loop.exit, NULL);
        enter(g, stay);
    }
    g->signature->cost += g->scope.repeats;
    close_loop(g, &loop);
    for (unsigned i = 0; i < count; i++)
        if (streams[i].kind == BY_POINTER && chance(g, 30))
            keep(g, binary(g, 'l', "sub", read_variable(g, streams[i].pointer), streams[i].start));
}

/* States that jump to one another at random until the fuel runs out: irreducible, as a rule. */
void tangled_loop(Generator *g)
{
    unsigned steps = 2 + below(g, 10), count = 2 + below(g, MOST_STATES - 1);
    unsigned states[MOST_STATES] = {0};
    if (steps * g->scope.repeats > MOST_REPEATS)
        return;
    Variable fuel = new_variable(g, chance(g, 50), 'w', integer('w', steps));
    unsigned exit = new_join(g);
    for (unsigned i = 0; i < count; i++)
        states[i] = new_join(g);
    branch(g, any_condition(g), states[0], states[count - 1], NULL);
    Scope outer = g->scope;
    for (unsigned i = 0; i < count; i++) {
        g->scope.repeats *= steps;
        g->scope.break_to = exit;
        enter(g, states[i]);
        nested_statements(g);
        observe_scope(g, &outer);
        Term left = with_constant(g, "sub", read_variable(g, fuel), 1);
        assign(g, fuel, left);
        unsigned next = states[(i + 1) % count], onward = chance(g, 70) ? new_block(g) : next;
        branch(g, left, onward, exit, NULL);
        if (onward != next) {
            enter(g, onward);
            unsigned other = states[below(g, count)];
            branch(g, any_condition(g), other, next, NULL);
        }
        g->scope = outer;
    }
    enter(g, exit);
}
