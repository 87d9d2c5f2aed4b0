/* Loops. A counted loop's bounds are drawn freely, often next to where its type wraps around, and
 * kept only if running the counter shows that it ends soon. */
#include "generator.h"

enum { MOST_REPEATS = 200, MOST_TRIPS = 34, VARIATION = 7, MOST_STATES = 5 };

typedef enum Test { BEFORE_BODY, AFTER_STEP, BEFORE_STEP } Test;

typedef struct Plan {
    char type;
    const char *relation; /* between the counter and the limit, while the loop goes on */
    Test test;
    uint64_t start, step, limit;
    unsigned start_variation, limit_variation; /* masks of what is added at run time */
    unsigned trips;
    Index index;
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

/* The counter is a phi, a reassigned temporary or a slot; or a pointer that walks a region. */
void counted_loop(Generator *g)
{
    unsigned most = MOST_REPEATS / g->scope.repeats;
    if (most < 2)
        return;
    Plan plan = plan_loop(g, most < MOST_TRIPS ? most : MOST_TRIPS);
    Term start = varied(g, plan.type, plan.start, plan.start_variation);
    Term limit = varied(g, plan.type, plan.limit, plan.limit_variation);
    unsigned stride = 1U << below(g, 4), extent = stride * plan.trips;
    const Region *walked = extent > 0 && chance(g, 15) ? find_region(g, extent, true, false) : NULL;
    if (walked) {
        plan = (Plan){.type = 'l',
                      .relation = chance(g, 50) ? "ne" : "ult",
                      .step = stride,
                      .test = plan.test == BEFORE_BODY ? BEFORE_BODY : AFTER_STEP,
                      .trips = plan.trips};
        start = address_in(g, walked, extent, stride);
        limit = with_constant(g, "add", start, extent);
    }

    unsigned header = new_block(g), exit = new_join(g);
    unsigned body = plan.test == BEFORE_BODY ? new_block(g) : header, latch = new_join(g);
    bool is_phi = chance(g, 50);
    Variable variable = is_phi ? (Variable){add_own_phi(g, header, plan.type), plan.type, false}
                               : new_variable(g, chance(g, 60), plan.type, start);
    add_any_phis(g, header);
    jump(g, header, &start);

    enter(g, header);
    Term counter = frozen(g, read_variable(g, variable));
    if (!walked)
        keep(g, counter);
    Scope in_header = g->scope;
    if (body != header) {
        test_counter(g, &plan, counter, limit, body, exit, NULL);
        enter(g, body);
    }
    g->scope.repeats *= plan.trips + (plan.trips == 0);
    g->scope.break_to = exit;
    g->scope.continue_to = latch;
    plan.index.term = counter;
    if (walked)
        add_region(g, (Region){.base = counter, .size = stride, .align = 1});
    else
        g->scope.index = plan.index;
    nested_statements(g);
    observe_scope(g, &in_header);
    jump(g, latch, NULL);

    g->scope = in_header;
    enter(g, latch);
    Term next = with_constant(g, "add", counter, plan.step);
    if (!is_phi)
        assign(g, variable, next);
    if (plan.test == BEFORE_BODY)
        jump(g, header, &next);
    else
        test_counter(g, &plan, plan.test == AFTER_STEP ? next : counter, limit, header, exit,
                     &next);
    g->scope = in_header;
    enter(g, exit);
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
