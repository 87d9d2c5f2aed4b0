/* Asking the target where parameters and results go, and writing signatures that say so. */
#include "mach/abi/lowering.h"

/* What the convention is told of an aggregate or a vector. `room` lasts as long as the result. */
static const struct aggregate *describe(const struct lowering *l, struct passing passing,
                                        struct aggregate *room)
{
    const struct aggregate *aggregate = aggregate_of(l->f, passing);
    if (!aggregate || !(aggregate->scalars & VECTOR_SCALARS) ||
        l->f->module->features & HAS_VECTORS)
        return aggregate;
    *room = ph_vectors_as_longs(*aggregate);
    return room;
}

bool ph_is_unnamed_by_reference(const struct lowering *l, enum type type)
{
    struct aggregate room;
    struct placement placement = {0};
    l->abi->place_param(&(struct abi_state){.is_variadic = true},
                        describe(l, (struct passing){.type = type}, &room), type, false,
                        &placement);
    return placement.kind == BY_REFERENCE;
}

static void place(const struct lowering *l, const struct signature *signature, uint32_t i,
                  struct abi_state *state, struct placement *placement)
{
    struct passing passing = l->f->passings.at[signature->first + i];
    struct aggregate room;
    const struct aggregate *aggregate = describe(l, passing, &room);
    placement->kind = IN_PARTS;
    placement->num_parts = 0;
    if (passing.kind == PASS_ENV) {
        if (signature->num_named != NONE && l->abi->env_excludes_variadics)
            ph_refuse_function(
                l->f, "'env' and '...' are used together, which this target does not allow");
        placement->num_parts = 1;
        placement->parts[0] = (struct part){TYPE_L, HOME_REGISTER, .where = l->abi->env_reg};
    } else if (passing.kind == PASS_REPORTED) {
        placement->num_parts = 1;
        placement->parts[0] = (struct part){.type = passing.type};
    } else if (i < signature->num_params) {
        state->narrow_size = passing.kind == PASS_NARROW ? (uint8_t)access_size(passing.access) : 0;
        l->abi->place_param(state, aggregate, passing.type, i < signature->num_named, placement);
    } else {
        l->abi->place_result(state, aggregate, passing.type, placement);
    }
    if (UNLIKELY(is_vector(passing.type)))
        ph_fit_vector_parts(l, passing.type, placement);
    if (state->stack > MAX_STACK_BYTES || (aggregate && aggregate->size > MAX_STACK_BYTES))
        ph_refuse_function(l->f, "arguments or a result take more than 1 GiB");
}

bool ph_settle_in_place(const struct lowering *l, struct signature *signature)
{
    struct abi_state state = {.is_variadic = signature->num_named != NONE};
    struct passing *passings = l->f->passings.at + signature->first;
    if (signature->num_results > 1 || UNLIKELY(l->f->has_vectors))
        return false;
    for (uint32_t i = 0; i < signature->num_params + signature->num_results; i++) {
        if (passings[i].kind != PASS_VALUE)
            return false;
        struct placement placement;
        placement.kind = IN_PARTS;
        placement.num_parts = 0;
        if (i < signature->num_params)
            l->abi->place_param(&state, NULL, passings[i].type, i < signature->num_named,
                                &placement);
        else
            l->abi->place_result(&state, NULL, passings[i].type, &placement);
        if (placement.parts[0].type != passings[i].type || placement.num_parts != 1)
            return false;
        passings[i].home = placement.parts[0].home;
        passings[i].where = placement.parts[0].where;
    }
    signature->stack_size = (uint32_t)state.stack;
    return true;
}

void ph_add_passings(struct func *f, struct passing old, const struct placement *placement)
{
    for (unsigned i = 0; i < placement->num_parts; i++) {
        struct part part = placement->parts[i];
        struct passing passing = {PASS_VALUE, part.type, 0, part.home, part.where, 0};
        if (placement->kind == ON_STACK || old.kind == PASS_ENV || old.kind == PASS_REPORTED) {
            passing.kind = old.kind;
            passing.aggregate = old.aggregate;
        }
        if (UNLIKELY(f->has_vectors) && part.home == HOME_STACK && placement->kind == IN_PARTS)
            passing.access = access_of_type(is_vector(old.type) ? old.type : part.type);
        VEC_PUSH(f->arena, f->passings, passing);
    }
}

struct placed_signature ph_lower_params(const struct lowering *l, struct signature *signature)
{
    struct func *f = l->f;
    struct placed_signature places = {.old = *signature};
    places.state.is_variadic = signature->num_named != NONE;
    places.state.has_wide_vectors = f->module->features & HAS_WIDE_VECTORS;
    places.params = NEW(l->scratch, struct placement, places.old.num_params);
    signature->first = f->passings.count;
    if (places.old.num_results > 1)
        ph_place_results(l, &places);
    else if (places.old.num_results)
        place(l, &places.old, places.old.num_params, &places.state, &places.result);
    if (places.result.kind == BY_REFERENCE)
        ph_add_passings(f, (struct passing){0}, &places.result);
    for (uint32_t i = 0; i <= places.old.num_params; i++) {
        if (i == places.old.num_named)
            signature->num_named = f->passings.count - signature->first;
        if (i == places.old.num_params)
            break;
        place(l, &places.old, i, &places.state, &places.params[i]);
        ph_add_passings(f, old_passing(f, &places, i), &places.params[i]);
    }
    signature->stack_size = (uint32_t)places.state.stack;
    return places;
}

void ph_lower_results(const struct lowering *l, struct signature *signature,
                      const struct placed_signature *places)
{
    struct func *f = l->f;
    struct placement result = places->result;
    signature->num_params = f->passings.count - signature->first;
    if (places->results.count && !places->results.is_structure) {
        signature->num_results = ph_add_result_passings(f, &places->results);
        return;
    }
    if (result.kind == BY_REFERENCE) {
        result = (struct placement){0};
        if (l->abi->returns_hidden_pointer)
            l->abi->place_result(&(struct abi_state){0}, NULL, TYPE_L, &result);
    }
    signature->num_results = result.num_parts;
    ph_add_passings(f, (struct passing){0}, &result);
}
