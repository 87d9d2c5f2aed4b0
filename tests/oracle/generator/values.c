/* The values and variables in reach, and the checksum through which a program shows them. */
#include "generator.h"

enum { RECENT_VALUES = 6, TRIES = 8 };

void keep(Generator *g, Term value)
{
    Known known = {frozen(g, value), false};
    APPEND(g->known, g->scope.known_count, known);
}

Term frozen(Generator *g, Term value)
{
    return value.is_variable ? unary(g, value.type, "copy", value) : value;
}

/* A long may stand where a word is wanted. */
static bool can_serve(Generator *g, char held, char wanted)
{
    return held == wanted || (held == 'l' && wanted == 'w' && chance(g, 25));
}

Term any_value(Generator *g, char type)
{
    unsigned known_count = (unsigned)g->scope.known_count;
    for (int i = 0; i < TRIES; i++) {
        Term found = {0};
        if (g->variable_count > 0 && chance(g, 35)) {
            Variable variable = g->variables[below(g, (unsigned)g->variable_count)];
            if (can_serve(g, temporary_type(variable.type), type))
                found = read_variable(g, variable);
        } else if (known_count > 0) {
            unsigned reach =
                known_count > RECENT_VALUES && chance(g, 60) ? RECENT_VALUES : known_count;
            Known *known = &g->known[known_count - 1 - below(g, reach)];
            if (can_serve(g, known->term.type, type)) {
                known->is_read = true;
                found = known->term;
            }
        }
        if (found.type) {
            found.type = type;
            return found;
        }
    }
    return any_load(g, type);
}

Term any_operand(Generator *g, char type)
{
    return chance(g, g->constant_percent) ? any_constant(g, type) : any_value(g, type);
}

Term exact(Generator *g, Term value)
{
    if (!is_floating(value.type) || value.is_exact)
        return value;
    Term is_nan = comparison(g, chance(g, 50) ? "uo" : "ne", value, value);
    value = choose(g, is_nan, term(value.type, "%c_7", value.type), value);
    value.is_exact = true;
    return value;
}

Variable unset_variable(Generator *g, bool is_slot, char type)
{
    Term place = is_slot ? new_slot(g, bytes_of(type), bytes_of(type)) : new_temporary(g, type);
    place.is_variable = !is_slot;
    return (Variable){place, type, is_slot};
}

Variable new_variable(Generator *g, bool is_slot, char type, Term initial)
{
    Variable variable = unset_variable(g, is_slot, type);
    assign(g, variable, initial);
    return variable;
}

Term read_variable(Generator *g, Variable variable)
{
    if (!variable.is_slot)
        return variable.place;
    Term value = load_as(g, temporary_type(variable.type), variable.type, variable.place);
    value.is_exact = false;
    return value;
}

void assign(Generator *g, Variable variable, Term value)
{
    if (variable.is_slot)
        emit(g, "store%s %s, %s", type_name(variable.type).text, value.text, variable.place.text);
    else
        emit(g, "%s =%s copy %s", variable.place.text, type_name(variable.type).text, value.text);
}

void observe(Generator *g, Term value)
{
    if (is_floating(value.type))
        value = unary(g, value.type == 's' ? 'w' : 'l', "cast", exact(g, value));
    if (value.type == 'w')
        value = unary(g, 'l', chance(g, 50) ? "extsw" : "extuw", value);
    emit(g, "%s =l add %s, %s", g->sum.text, with_constant(g, "mul", g->sum, 1000003).text,
         value.text);
}

/* Observes what has come into reach since `outer`. A few values are left unread, so that there is
 * dead code. */
void observe_scope(Generator *g, const Scope *outer)
{
    for (size_t i = outer->known_count; i < g->scope.known_count; i++)
        if (chance(g, g->known[i].is_read ? 10 : 85))
            observe(g, g->known[i].term);
    for (size_t i = outer->region_count; i < g->scope.region_count; i++)
        if (chance(g, 70))
            observe_region(g, &g->regions[i]);
}
