#include "ir/front/declare.h"

#define FAIL(body, place, ...) ph_fail((body)->scratch->fault, PHIAL_ERR_INPUT, place, __VA_ARGS__)

static struct declarer *declarer_of(struct body *body)
{
    if (!body->declarer) {
        body->declarer = NEW_ZEROED(body->scratch, struct declarer, 1);
        VEC_PUSH(body->scratch, body->declarer->parents, 0);
        VEC_PUSH(body->scratch, body->declarer->depths, 0);
        VEC_PUSH(body->scratch, body->declarer->changes, (struct scope_change){0});
    }
    return body->declarer;
}

void ph_declare(struct body *body, struct declaration declaration)
{
    struct declarer *d = declarer_of(body);
    const char *problem =
        ph_check_debug_variable(body->at.f->module, declaration.name, declaration.type);
    if (problem)
        FAIL(body, declaration.place, "%s", problem);
    if (declaration.is_parameter && d->scope != 0)
        FAIL(body, declaration.place, "a parameter cannot be declared in an inner scope");
    declaration.scope = d->scope;
    VEC_PUSH(body->scratch, d->declarations, declaration);
}

void ph_resume_scope(struct body *body, lexical_index scope, source_place place)
{
    struct declarer *d = declarer_of(body);
    if (scope >= d->parents.count)
        FAIL(body, place, "scope %u has not been begun", (unsigned)scope);
    d->scope = scope;
    VEC_PUSH(body->scratch, d->changes, (struct scope_change){body->at.f->insts.count, scope});
}

lexical_index ph_open_scope(struct body *body, source_place place)
{
    struct declarer *d = declarer_of(body);
    uint32_t depth = d->depths.at[d->scope] + 1;
    if (depth > MAX_LEXICAL_DEPTH)
        FAIL(body, place, "scopes are nested deeper than the limit of %d", MAX_LEXICAL_DEPTH);
    VEC_PUSH(body->scratch, d->parents, d->scope);
    VEC_PUSH(body->scratch, d->depths, depth);
    ph_resume_scope(body, d->parents.count - 1, place);
    return d->scope;
}

void ph_close_scope(struct body *body, source_place place)
{
    struct declarer *d = declarer_of(body);
    if (d->scope == 0)
        FAIL(body, place, "there is no scope to end");
    ph_resume_scope(body, d->parents.at[d->scope], place);
}

lexical_index ph_scope_of_line(const struct body *body, ref line)
{
    const struct scope_change *changes = body->declarer->changes.at;
    uint32_t low = 0, high = body->declarer->changes.count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(changes[middle].first <= line ? &low : &high) = middle;
    }
    return changes[low].scope;
}

/* A holder that is not in SSA form has a slot by now, and that says its type. */
static struct debug_home find_home(const struct body *body, const struct declaration *declaration)
{
    const struct func *f = body->at.f;
    ref where = body->latest.at[declaration->holder];
    const struct inst *inst = inst_at(f, where);
    bool has_slot = inst->op == OP_SLOT && inst->from != TYPE_VOID;
    enum type type = has_slot ? inst->from : inst->type;
    uint64_t size = debug_type_at(f->module, declaration->type)->size;
    if (type == TYPE_VOID)
        FAIL(body, declaration->place, "what holds this variable is never assigned");
    if (declaration->is_indirect && type != TYPE_L)
        FAIL(body, declaration->place, "the address of a variable must be a long");
    if (!declaration->is_indirect && size > type_size(type))
        FAIL(body, declaration->place, "the variable's type has %llu bytes, but its value only %u",
             (unsigned long long)size, (unsigned)type_size(type));
    return (struct debug_home){OWN_ACTIVATION, where, 0, has_slot ? IN_FRAME : IN_TEMPORARY,
                               declaration->is_indirect};
}

void ph_finish_declarations(struct body *body)
{
    struct func *f = body->at.f;
    const struct declarer *d = body->declarer;
    uint32_t count = d->declarations.count;
    struct debug_variable *variables = NEW(f->arena, struct debug_variable, count);
    struct declarations *declared = NEW(f->arena, struct declarations, 1);
    *declared = (struct declarations){
        variables, NEW_COPY(f->arena, lexical_index, d->parents.at, d->parents.count), count,
        d->parents.count};
    ph_start_debug(f, declared);
    for (uint32_t v = 0; v < count; v++) {
        const struct declaration *given = &d->declarations.at[v];
        struct string name = given->name;
        name.at = NEW_COPY(f->arena, char, name.at, name.length);
        variables[v] =
            (struct debug_variable){name, given->type, given->scope, given->is_parameter};
        f->debug->homes.at[v] = find_home(body, given);
    }
    /* A debugger finds a variable through the lines of its scope. */
    if (f->dbglocs.count == 0 || count == 0)
        f->debug = NULL;
}
