/* The function's own parameters, named or not, and its result. */
#include "ir/features.h"
#include "mach/abi/lowering.h"

/* Counts the argument registers of the type's class that are left. Each for an integer becomes a
 * parameter. */
static unsigned take_unnamed(const struct lowering *l, struct abi_state *state, enum type type)
{
    for (unsigned count = 0;; count++) {
        struct placement placement = {0};
        l->abi->place_param(state, NULL, type, false, &placement);
        if (placement.parts[0].home != HOME_REGISTER)
            return count;
        if (!is_float(type))
            ph_add_passings(l->f, (struct passing){0}, &placement);
    }
}

static bool may_take_floats(const struct func *f)
{
    if (!(f->module->features & SPARES_VECTOR_REGISTERS))
        return true;
    for (ref r = 1; r < f->insts.count; r++)
        if (is_float(inst_at(f, r)->type))
            return true;
    return false;
}

static void add_variadic_params(struct lowering *l, struct abi_state state)
{
    struct func *f = l->f;
    struct variadics *variadics = &l->variadics;
    variadics->named = state;
    variadics->num_ints = take_unnamed(l, &state, TYPE_L);
    variadics->num_floats = may_take_floats(f) ? take_unnamed(l, &state, TYPE_D) : 0;
    struct passing area = {PASS_AGGREGATE, TYPE_L, 0, HOME_STACK, 0, NONE};
    area.where = (uint32_t)variadics->named.stack;
    VEC_PUSH(f->arena, f->passings, area);
    if (!l->abi->save_area_size)
        return;
    area.home = HOME_SAVE_AREA;
    area.where = l->abi->save_area_size(variadics);
    area.access = (uint8_t)variadics->num_floats;
    VEC_PUSH(f->arena, f->passings, area);
}

static void save_variadics(struct lowering *l, struct builder at, const ref *params)
{
    struct variadics *variadics = &l->variadics;
    memcpy(variadics->ints, params, variadics->num_ints * sizeof *params);
    params += variadics->num_ints;
    variadics->stack = params[0];
    if (l->abi->save_area_size)
        variadics->saved = params[1];
    l->abi->save_variadics(at, variadics);
}

void ph_lower_entry(struct lowering *l, bool starts_list)
{
    struct func *f = l->f;
    struct signature *signature = &f->signatures.at[0];
    struct placed_signature places = ph_lower_params(l, signature);
    if (starts_list)
        add_variadic_params(l, places.state);
    ph_lower_results(l, signature, &places);
    l->own_result = places.result;
    l->own_results = places.results;
    if (places.old.num_results)
        l->own_passing = old_passing(f, &places, places.old.num_params);

    ref *old = NEW_ZEROED(l->scratch, ref, places.old.num_params);
    struct builder at = builder_before(f, end_of_params(l));
    for (ref r; (r = block_at(f, 0)->first) != at.point.before; ph_inst_unlink(f, r))
        old[inst_at(f, r)->args[0]] = r;
    ref *params = NEW(l->scratch, ref, signature->num_params);
    for (uint32_t i = 0; i < signature->num_params; i++) {
        uint8_t type = f->passings.at[signature->first + i].type;
        params[i] = build(at, (struct inst){.op = OP_PARAM, .type = type, .args = {i}});
    }
    l->last_param = signature->num_params ? params[signature->num_params - 1] : 0;

    if (places.result.kind == BY_REFERENCE)
        l->hidden = *params++;
    for (uint32_t i = 0; i < places.old.num_params; i++) {
        if (old[i]) {
            ref value =
                ph_receive_value(l, at, params, old_passing(f, &places, i), &places.params[i]);
            ph_take_over(at, old[i], value);
        }
        params += places.params[i].num_parts;
    }
    if (starts_list)
        save_variadics(l, at, params);
}

void ph_lower_return(struct lowering *l, ref ret)
{
    struct func *f = l->f;
    if (l->own_results.count) {
        ph_send_results(l, ret);
        return;
    }
    ref value = inst_at(f, ret)->count ? f->pool.at[inst_at(f, ret)->first] : 0;
    if (!value && !l->hidden)
        return;
    ref parts[MAX_PARTS] = {l->hidden};
    struct builder at = builder_before(f, ret);
    if (!l->hidden)
        ph_send_value(l, at, value, l->own_passing, &l->own_result, parts);
    else if (value)
        ph_copy_value(at, l->hidden, value, l->own_passing);
    uint32_t count = f->signatures.at[0].num_results, first = ph_pool_new(f, count);
    memcpy(f->pool.at + first, parts, count * sizeof *parts);
    inst_at(f, ret)->first = first;
    inst_at(f, ret)->count = count;
}

static ref next_argument(const struct lowering *l, struct builder at, enum type type, ref list)
{
    if (is_vector(type) && ph_is_unnamed_by_reference(l, type))
        return build_load(at, type, l->abi->next_in_list(at, TYPE_L, list), 0);
    return l->abi->next_in_list(at, type, list);
}

void ph_lower_variadic(struct lowering *l, ref r)
{
    struct func *f = l->f;
    struct inst inst = *inst_at(f, r);
    struct builder at = builder_before(f, inst.next);
    if (inst.op == OP_VASTART) {
        ph_inst_remove(f, r);
        l->abi->start_list(at, &l->variadics, inst.args[0]);
    } else {
        ph_inst_unlink(f, r);
        ph_take_over(at, r, next_argument(l, at, inst.type, inst.args[0]));
    }
}
