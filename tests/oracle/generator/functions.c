/* Functions, calls and returns. A function calls only those written before it, and itself to a
 * small depth. Each sends its checksum to the program's total before it returns, unless it is pure;
 * then the checksum goes into its result. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "generator.h"
#include "vectors.h"

enum { MOST_CALL_COST = 1500, DEPTH_MASK = 3, VA_LIST_SIZE = 32 };

static Kind scalar_kind(Role role, char type)
{
    return (Kind){.role = role, .type = type, .text = {type}};
}

static Kind any_kind(Generator *g)
{
    static const char *const subwords[] = {"sb", "ub", "sh", "uh"};
    Kind kind = scalar_kind(SCALAR, any_type(g));
    if (g->aggregate_count > 0 && chance(g, 22)) {
        kind = (Kind){AGGREGATE, 'l', &g->aggregates[below(g, g->aggregate_count)], ""};
        snprintf(kind.text, sizeof kind.text, ":t%u", kind.aggregate->number);
    } else if (chance(g, 10)) {
        kind = scalar_kind(SUBWORD, 'w');
        snprintf(kind.text, sizeof kind.text, "%s", ONE_OF(g, subwords));
    }
    return kind;
}

static void choose_signature(Generator *g, Signature *s, bool is_last)
{
    *s = (Signature){.symbol = global(g, "f", g->function_count),
                     .result = scalar_kind(SCALAR, 'l')};
    if (is_last) {
        s->parameters[0] = s->result;
        s->count = s->named_count = 1;
        return;
    }
    s->is_pure = chance(g, 25);
    s->wipes_key = g->is_traced && !(g->promises & PLAIN_MEMORY) && !s->is_pure && chance(g, 20);
    s->is_variadic = chance(g, 12);
    s->is_recursive = chance(g, 15);
    if (g->function_count > 0 && chance(g, 30)) /* which allows a tail call */
        s->result = g->functions[below(g, g->function_count)].result;
    else
        s->result = chance(g, 12) ? (Kind){.role = NOTHING} : any_kind(g);
    if (!s->is_variadic && chance(g, 12))
        s->parameters[s->count++] = (Kind){ENVIRONMENT, 'l', NULL, "env"};
    if (s->is_recursive)
        s->parameters[s->count++] = scalar_kind(DEPTH, 'w');
    for (unsigned count = below(g, chance(g, 20) ? 15 : 5); count > 0; count--)
        s->parameters[s->count++] = chance(g, 18) ? scalar_kind(POINTER, 'l') : any_kind(g);
    s->named_count = s->count;
    for (unsigned count = below(g, 14); s->is_variadic && count > 0 && s->count < MOST_PARAMETERS;
         count--)
        s->parameters[s->count++] = scalar_kind(SCALAR, letter_of(g, "wld"));
}

/* Brings a parameter or a call's result into reach. */
static void receive(Generator *g, const Kind *kind, Term value)
{
    if (kind->role == AGGREGATE) {
        const Aggregate *type = kind->aggregate;
        add_region(g, (Region){value, type->size, type->align, type, .is_whole = true});
    } else if (kind->role == POINTER) {
        add_region(g, (Region){value, POINTEE_SIZE, 1, .is_read_only = g->signature->is_pure});
    } else if (kind->role == SUBWORD) {
        keep(g, define(g, letter_of(g, "wwl"), "ext%s %s", kind->text, value.text));
    } else if (kind->role != NOTHING) {
        keep(g, value);
    }
    if (kind->role == DEPTH)
        g->depth = value;
}

static Term argument_for(Generator *g, const Signature *callee, const Kind *kind)
{
    if (kind->role == AGGREGATE)
        return aggregate_value(g, kind->aggregate);
    if (kind->role == DEPTH && callee == g->signature)
        return with_constant(g, "sub", g->depth, 1);
    if (kind->role == DEPTH)
        return with_constant(g, "and", any_operand(g, 'w'), DEPTH_MASK);
    if (kind->role != POINTER)
        return any_operand(g, kind->type);
    const Region *region = find_region(g, POINTEE_SIZE, !callee->is_pure, false);
    return address_in(g, region ? region : &g->regions[0], POINTEE_SIZE, 8);
}

static void report_sum(Generator *g)
{
    if (g->signature->is_pure)
        return;
    Term note = global(g, "note", 0);
    if (chance(g, 50)) /* through exported data, so that nothing can be assumed about it */
        note = unary(g, 'l', "loadl", global(g, "hook", 0));
    emit(g, "call %s(l %s)", note.text, g->sum.text);
}

static Term write_call(Generator *g, Signature *callee, bool is_tail)
{
    Text arguments = {0};
    for (unsigned i = 0; i <= callee->count; i++) {
        if (callee->is_variadic && i == callee->named_count)
            text_append(&arguments, i > 0 ? ", ..." : "...");
        if (i < callee->count) {
            const Kind *kind = &callee->parameters[i];
            text_add(&arguments, "%s%s %s", arguments.size ? ", " : "", kind->text,
                     argument_for(g, callee, kind).text);
        }
    }
    Term target = callee->symbol, result = new_temporary(g, callee->result.type);
    if (chance(g, 15)) {
        Term table = global(g, "pointer", (unsigned)(callee - g->functions));
        target = chance(g, 30) ? unary(g, 'l', "copy", target) : unary(g, 'l', "loadl", table);
        callee->has_pointer = true;
    }
    if (is_tail)
        report_sum(g);
    if (callee->result.role == NOTHING)
        emit(g, "call %s(%s)", target.text, text_string(&arguments));
    else
        emit(g, "%s =%s call %s(%s)", result.text, callee->result.text, target.text,
             text_string(&arguments));
    text_free(&arguments);
    if (callee->wipes_key)
        emit(g, "call $inspect()");
    if (callee != g->signature) {
        callee->is_called = true;
        g->signature->cost += callee->cost * g->scope.repeats;
    }
    return result;
}

static Signature *find_callee(Generator *g)
{
    if (g->function_count == 0)
        return NULL;
    Signature *callee = &g->functions[below(g, g->function_count)];
    bool is_cheap = g->signature->cost + callee->cost * g->scope.repeats <= MOST_CALL_COST;
    return is_cheap && (callee->is_pure || !g->signature->is_pure) ? callee : NULL;
}

void call_statement(Generator *g)
{
    Signature *callee = find_callee(g);
    if (callee) {
        receive(g, &callee->result, write_call(g, callee, false));
        return;
    }
    char type = any_type(g);
    const char *name = type == 'w' ? "abs" : type == 'l' ? "llabs" : type == 's' ? "fabsf" : "fabs";
    if (is_floating(type) && chance(g, 50))
        name = type == 's' ? "sqrtf" : "sqrt";
    Term value = any_value(g, type);
    if (!is_floating(type))
        value = with_constant(g, "or", value, 1);
    keep(g, define(g, type, "call %s$%s(%c %s)", chance(g, 30) ? "extern " : "", name, type,
                   value.text));
}

static void write_return(Generator *g, Term value)
{
    if (g->signature->wipes_key)
        wipe_key(g);
    emit(g, "ret %s", value.type ? value.text : "");
}

static void return_call(Generator *g, Signature *callee)
{
    write_return(g, write_call(g, callee, true));
}

void return_statement(Generator *g)
{
    const Kind *kind = &g->signature->result;
    Signature *callee = find_callee(g);
    if (callee && strcmp(callee->result.text, kind->text) == 0 && chance(g, 60)) {
        return_call(g, callee);
        return;
    }
    Term value = {0};
    if (kind->role == AGGREGATE)
        value = aggregate_value(g, kind->aggregate);
    else if (kind->role != NOTHING)
        value = any_expression(g, kind->type);
    if (g->signature->is_pure && kind->role == SCALAR && !is_floating(kind->type))
        value = binary(g, kind->type, "xor", value, g->sum);
    report_sum(g);
    write_return(g, value);
}

/* if (depth) call the function itself, at times as its last act. */
static void recurse(Generator *g)
{
    unsigned deeper = new_block(g), done = new_block(g);
    Scope outer = g->scope;
    branch(g, g->depth, deeper, done, NULL);
    enter(g, deeper);
    if (chance(g, 60)) {
        return_call(g, g->signature);
    } else {
        receive(g, &g->signature->result, write_call(g, g->signature, false));
        observe_scope(g, &outer);
        jump(g, done, NULL);
    }
    g->scope = outer;
    enter(g, done);
}

static void write_parameters(Generator *g, Text *out)
{
    const Signature *s = g->signature;
    text_add(out, "%sfunction %s %s(", chance(g, 30) ? "export " : "", s->result.text,
             s->symbol.text);
    for (unsigned i = 0; i < s->named_count; i++) {
        const Kind *kind = &s->parameters[i];
        Term parameter = new_temporary(g, kind->type);
        text_add(out, "%s%s %s", i > 0 ? ", " : "", kind->text, parameter.text);
        parameter.is_variable = kind->role == SCALAR && chance(g, 25);
        if (parameter.is_variable)
            APPEND(g->variables, g->variable_count, (Variable){parameter, kind->type, false});
        else
            receive(g, kind, parameter);
    }
    text_add(out, "%s) {\n", !s->is_variadic ? "" : s->named_count ? ", ..." : "...");
    if (!s->is_variadic)
        return;
    Term list = new_slot(g, VA_LIST_SIZE, 8);
    do {
        emit(g, "vastart %s", list.text);
        for (unsigned i = s->named_count; i < s->count; i++)
            keep(g, unary(g, s->parameters[i].type, "vaarg", list));
    } while (chance(g, 15));
}

static void declare_variables(Generator *g, unsigned count)
{
    for (; count > 0; count--) {
        bool is_slot = chance(g, 50);
        char type = any_type(g);
        Term initial = chance(g, 60) ? any_load(g, type) : any_operand(g, type);
        if (is_slot && type == 'w')
            type = letter_of(g, "wwwhb");
        Variable variable = new_variable(g, is_slot, type, initial);
        APPEND(g->variables, g->variable_count, variable);
    }
}

static void write_body(Generator *g, bool is_last)
{
    bool is_small = !is_last && chance(g, 50);
    Scope outer = {.region_count = g->global_count};
    g->statements_left = (int)(is_small ? below(g, 4) : 6 + below(g, chance(g, 15) ? 60 : 20));
    if (g->vector_percent) {
        g->statements_left = 2 + g->statements_left / 3;
        declare_vectors(g);
    }
    declare_variables(g, below(g, is_small ? 2 : chance(g, 12) ? 24 : 7));
    if (g->is_traced && !g->signature->is_pure && chance(g, 40))
        lend_slot(g);
    for (unsigned i = 0; is_last && i < g->function_count; i++) {
        Signature *callee = &g->functions[i];
        if (!callee->is_called)
            receive(g, &callee->result, write_call(g, callee, false));
        statements(g, below(g, 2));
    }
    statements(g, UINT_MAX);
    for (size_t i = 0; i < g->variable_count; i++)
        if (chance(g, 85))
            observe(g, read_variable(g, g->variables[i]));
    observe_vectors(g);
    observe_scope(g, &outer);
    if (g->signature->is_recursive)
        recurse(g);
    return_statement(g);
}

void write_function(Generator *g, Text *out, bool is_last)
{
    Signature *s = g->signature = &g->functions[g->function_count];
    choose_signature(g, s, is_last);
    g->block_count = g->variable_count = g->temporary_count = 0;
    g->scope = (Scope){.region_count = g->global_count, .repeats = 1};
    enter(g, new_block(g));
    g->sum = new_variable(g, false, 'l', integer('l', g->function_count)).place;
    size_t start = out->size;
    write_parameters(g, out);
    write_body(g, is_last);
    if (g->location_percent)
        name_variables(g);
    write_blocks(g, out);
    text_append(out, "}\n");
    declare_attributes(g, out, start);
    text_append(out, text_string(&g->helpers));
    text_free(&g->helpers);
    s->cost = (s->cost + 5) * (s->is_recursive ? DEPTH_MASK + 1 : 1);
    g->function_count++;
}
