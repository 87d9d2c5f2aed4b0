/* Statements: assignments, branches, switches and early exits. */
#include "generator.h"
#include "vectors.h"

enum { MOST_DEPTH = 4, MOST_CASES = 14, MOST_ARMS = 6 };

static void definition(Generator *g)
{
    keep(g, any_expression(g, any_type(g)));
}

static void assignment(Generator *g)
{
    if (g->variable_count == 0)
        return;
    Variable variable = g->variables[below(g, (unsigned)g->variable_count)];
    char type = temporary_type(variable.type);
    if (!variable.is_slot && chance(g, 30)) {
        const char *name = variable.place.text;
        Term operand = any_operand(g, type);
        emit(g, "%s =%c %s %s, %s", name, type, chance(g, 50) ? "add" : "sub", operand.text, name);
    } else {
        assign(g, variable, chance(g, 20) ? any_operand(g, type) : any_expression(g, type));
    }
}

/* Many values at once, all live across whatever comes next. */
static void pressure(Generator *g)
{
    size_t first = g->scope.known_count;
    for (unsigned count = 8 + below(g, 28); count > 0; count--) {
        char type = any_type(g);
        Term left = any_value(g, type);
        keep(g, binary(g, type, "add", left, any_operand(g, type)));
    }
    size_t end = g->scope.known_count;
    nested_statements(g);
    for (size_t i = first; i < end; i++) {
        observe(g, g->known[i].term);
        g->known[i].is_read = true;
    }
    g->statements_left -= 4;
}

/* Runs statements in `block`, if it is not `join` itself, and goes on to `join`. */
static void arm(Generator *g, unsigned block, unsigned join)
{
    if (block == join)
        return;
    Scope outer = g->scope;
    enter(g, block);
    g->scope.depth++;
    statements(g, below(g, 4));
    observe_scope(g, &outer);
    jump(g, join, NULL);
    g->scope = outer;
}

/* Branches straight to `yes` or `no`, through && and || without a phi. */
static void branch_on_tests(Generator *g, unsigned yes, unsigned no)
{
    Scope outer = g->scope;
    while (chance(g, 20)) {
        Term condition = any_condition(g);
        unsigned next = new_block(g);
        bool is_or = chance(g, 50);
        branch(g, condition, is_or ? yes : next, is_or ? next : no, NULL);
        enter(g, next);
    }
    branch(g, any_condition(g), yes, no, NULL);
    g->scope = outer;
}

static void switch_on(Generator *g, Term selector, uint64_t base);

static void if_statement(Generator *g)
{
    unsigned join = new_block(g), yes = new_block(g), no = chance(g, 60) ? new_block(g) : join;
    Term flag = chance(g, 25) ? add_own_phi(g, join, 'w') : (Term){0};
    add_any_phis(g, join);
    branch_on_tests(g, yes, no);
    arm(g, yes, join);
    arm(g, no, join);
    enter(g, join);
    if (flag.type)
        switch_on(g, flag, 0);
}

typedef struct Switch {
    Term selector;
    bool is_signed, is_linear;
    unsigned otherwise;
    Case cases[MOST_CASES];
} Switch;

/* A search among the cases from `low` up to `high`, as C front ends write it. */
static void search(Generator *g, const Switch *s, unsigned low, unsigned high)
{
    if (low == high) {
        jump(g, s->otherwise, NULL);
        return;
    }
    unsigned middle = s->is_linear ? low : (low + high) / 2, rest = new_block(g);
    Term value = integer(s->selector.type, s->cases[middle].value);
    branch(g, comparison(g, "eq", s->selector, value), s->cases[middle].block, rest, NULL);
    enter(g, rest);
    if (middle > low || (!s->is_linear && chance(g, 50))) {
        unsigned less = new_block(g), more = new_block(g);
        branch(g, comparison(g, s->is_signed ? "slt" : "ult", s->selector, value), less, more,
               NULL);
        enter(g, less);
        search(g, s, low, middle);
        enter(g, more);
    }
    search(g, s, middle + 1, high);
}

/* Cases that wrap around make the search miss some; it still means one thing. */
static void switch_on(Generator *g, Term selector, uint64_t base)
{
    unsigned arms[MOST_ARMS + 1], arm_count = 1 + below(g, MOST_ARMS), join = new_join(g);
    for (unsigned i = 0; i < arm_count; i++)
        arms[i] = chance(g, 40) ? new_join(g) : new_block(g);
    arms[arm_count] = join;
    Switch s = {.selector = selector, .is_signed = chance(g, 40)};
    s.is_linear = chance(g, 20);
    s.otherwise = arms[below(g, arm_count + 1)];
    unsigned count = 1 + below(g, MOST_CASES);
    for (unsigned i = 0; i < count; i++) {
        base += chance(g, 75) ? 0 : below(g, chance(g, 90) ? 3 : 200);
        s.cases[i] = (struct Case){base++, arms[below(g, arm_count + 1)]};
    }
    if (chance(g, 50))
        search(g, &s, 0, count);
    else
        write_switch(g, selector, s.cases, count, s.otherwise);
    for (unsigned i = 0; i < arm_count; i++)
        arm(g, arms[i], chance(g, 25) ? arms[i + 1] : join);
    enter(g, join);
    g->statements_left -= 2;
}

static void switch_statement(Generator *g)
{
    static const uint64_t bases[] = {
        0, 0, 1, 48, -UINT64_C(5), INT32_MAX - 6, UINT32_MAX - 6, INT64_MAX - 6};
    uint64_t base = ONE_OF(g, bases);
    Term selector = any_value(g, letter_of(g, "wwl"));
    if (chance(g, 85))
        selector = with_constant(g, "and", selector, chance(g, 90) ? 15 : 15 | UINT64_C(1) << 32);
    if (base != 0)
        selector = with_constant(g, "add", selector, base - below(g, 2));
    switch_on(g, frozen(g, selector), base);
}

/* if (...) break, continue or return; at times followed by unreachable code. */
static void early_exit(Generator *g)
{
    unsigned target = chance(g, 50) ? g->scope.break_to : g->scope.continue_to;
    unsigned leave = new_block(g), stay = new_block(g);
    Scope outer = g->scope;
    Term condition = any_condition(g);
    if (target && chance(g, 40)) {
        branch(g, condition, target, stay, NULL);
    } else {
        if (!target) /* most functions should run to their end */
            condition = binary(g, 'w', "and", condition, with_constant(g, "shr", g->sum, 20));
        branch(g, condition, leave, stay, NULL);
    }
    enter(g, leave);
    statements(g, below(g, 2));
    if (target)
        jump(g, target, NULL);
    else
        return_statement(g);
    g->scope = outer;
    if (chance(g, 20))
        arm(g, new_block(g), stay);
    enter(g, stay);
}

/* The square of a number never ends in binary 10. */
static void assertion(Generator *g)
{
    Term value = any_value(g, 'w');
    Term fails = with_constant(g, "and", binary(g, 'w', "mul", value, value), 2);
    unsigned trap = new_block(g), fine = new_block(g);
    branch(g, fails, trap, fine, NULL);
    enter(g, trap);
    /* A front end may not know that a call never returns. */
    if (chance(g, 60))
        emit(g, "call %s()", chance(g, 50) ? "$abort" : global(g, "fail", 0).text);
    if (chance(g, 50))
        emit(g, "hlt");
    else
        jump(g, fine, NULL);
    enter(g, fine);
}

/* A variable that is assigned under a condition, and read only under the same one. */
static void half_assigned(Generator *g)
{
    char type = any_type(g);
    Variable variable = unset_variable(g, chance(g, 50), type);
    Term condition = frozen(g, any_condition(g));
    for (int is_read = 0; is_read <= 1; is_read++) {
        unsigned then = new_block(g), join = new_block(g);
        Scope outer = g->scope;
        branch(g, condition, then, join, NULL);
        enter(g, then);
        if (is_read)
            observe(g, read_variable(g, variable));
        else
            assign(g, variable, any_expression(g, type));
        jump(g, join, NULL);
        g->scope = outer;
        enter(g, join);
        if (!is_read)
            nested_statements(g);
    }
}

static void local_statement(Generator *g)
{
    bool is_typed = g->aggregate_count > 0 && chance(g, 50);
    add_region(g, new_local(g, is_typed ? &g->aggregates[below(g, g->aggregate_count)] : NULL));
}

void statements(Generator *g, unsigned count)
{
    static const struct {
        void (*write)(Generator *);
        unsigned weight;
        bool nests;
    } table[] = {
        {definition, 24, false},       {assignment, 16, false},
        {store_statement, 9, false},   {update_statement, 3, false},
        {scatter_statement, 1, false}, {copy_statement, 3, false},
        {fill_statement, 1, false},    {pointer_statement, 2, false},
        {local_statement, 2, false},   {allocation_statement, 1, false},
        {call_statement, 7, false},    {assertion, 1, false},
        {if_statement, 9, true},       {switch_statement, 2, true},
        {early_exit, 4, true},         {counted_loop, 9, true},
        {kernel_loop, 6, false},       {tangled_loop, 2, true},
        {pressure, 1, true},           {half_assigned, 1, true},
        {sharing_statement, 3, false}, {threaded_loop, 2, true},
        {several_results, 2, false},
    };
    for (; count > 0 && g->statements_left > 0; count--) {
        size_t choice =
            weighted(g, &table[0].weight, sizeof table[0], LENGTH(table), g->statement_bias);
        g->statements_left--;
        g->signature->cost += g->scope.repeats;
        if (g->is_traced && !g->signature->is_pure && chance(g, g->temptation_percent))
            tempting_statement(g);
        else if (g->vector_percent && chance(g, g->vector_percent))
            vector_statement(g);
        else
            table[table[choice].nests && g->scope.depth >= MOST_DEPTH ? 0 : choice].write(g);
    }
}

void nested_statements(Generator *g)
{
    g->scope.depth++;
    g->statements_left += g->statements_left <= 0;
    statements(g, 1 + below(g, 6));
    g->scope.depth--;
}
