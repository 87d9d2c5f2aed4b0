/* Variables, when a whole function is saved, opened or inlined. */
#include "ir/debug/views.h"

/* Beyond this, the variables of an inlined call are left out. */
enum { MAX_HOMES_PER_INST = 16, SPARE_HOMES = 4096 };

/* From one function's tables to another's. */
struct transfer {
    struct func *to;
    const struct func *from;
    const ref *values;             /* by instruction; NULL if they keep their numbers */
    activation_index *activations; /* NONE until one is asked for; NULL if they keep theirs */
    struct view last, last_copy;
};

static const struct declarations *copy_declarations(const struct declarations *old,
                                                    struct arena *arena)
{
    struct declarations *copy = NEW_COPY(arena, struct declarations, old, 1);
    struct debug_variable *variables =
        NEW_COPY(arena, struct debug_variable, old->variables, old->num_variables);
    for (struct debug_variable *v = variables; v != variables + old->num_variables; v++)
        v->name.at = NEW_COPY(arena, char, v->name.at, v->name.length);
    copy->variables = variables;
    copy->parents = NEW_COPY(arena, lexical_index, old->parents, old->num_scopes);
    return copy;
}

static ref transfer_value(const struct transfer *t, ref r)
{
    return r && t->values ? t->values[r] : r;
}

static void transfer_home(const struct transfer *t, home_index h, activation_index activation)
{
    struct debug_home home = t->from->debug->homes.at[h];
    home.activation = activation;
    home.where = transfer_value(t, home.where);
    home.kind = home.where ? home.kind : IN_VIEWS;
    VEC_PUSH(t->to->arena, t->to->debug->homes, home);
}

/* Returns 0 for one that is left out. */
static activation_index transfer_activation(const struct transfer *t, activation_index old)
{
    struct func_debug *debug = t->to->debug;
    if (t->activations[old] != NONE)
        return t->activations[old];
    struct activation model = t->from->debug->activations.at[old];
    uint64_t room = (uint64_t)MAX_HOMES_PER_INST * t->to->insts.count + SPARE_HOMES;
    if (!model.declared || (uint64_t)debug->homes.count + model.declared->num_variables > room)
        return t->activations[old] = 0;
    t->activations[old] = debug->activations.count;
    VEC_PUSH(
        t->to->arena, debug->activations,
        (struct activation){copy_declarations(model.declared, t->to->arena), debug->homes.count});
    for (uint32_t v = 0; v < model.declared->num_variables; v++)
        transfer_home(t, model.first_home + v, t->activations[old]);
    return t->activations[old];
}

static struct binding transfer_binding(const struct transfer *t, struct binding binding)
{
    const struct func_debug *from = t->from->debug;
    struct func_debug *to = t->to->debug;
    if (binding.kind == BOUND_TO_VALUE && !(binding.value = transfer_value(t, binding.value)))
        binding.kind = BOUND_TO_NOTHING;
    if (!t->activations || binding.kind == BOUND_TO_NOTHING)
        return binding;
    activation_index old = from->homes.at[binding.home].activation;
    activation_index activation = transfer_activation(t, old);
    binding.home +=
        to->activations.at[activation].first_home - from->activations.at[old].first_home;
    if (!activation) {
        binding.kind = BOUND_TO_NOTHING;
    } else if (binding.kind == BOUND_TO_CONSTANT) {
        VEC_PUSH(t->to->arena, to->constants, from->constants.at[binding.value]);
        binding.value = to->constants.count - 1;
    }
    return binding;
}

/* `outer` is a view of the function that is copied to, and is added. */
static struct view transfer_view(struct transfer *t, struct view old, struct view outer)
{
    if (old.count == 0) {
        outer.doubts_memory |= old.doubts_memory;
        return outer;
    }
    assert(t->from->debug);
    if (same_view(old, t->last))
        return t->last_copy;
    struct view view = begin_view(t->to, old.doubts_memory || outer.doubts_memory);
    for (uint32_t i = 0; i < old.count; i++)
        ph_add_binding(t->to, &view, transfer_binding(t, binding_at(t->from, old, i)));
    ph_add_bindings(t->to, &view, outer);
    t->last = old;
    return t->last_copy = view;
}

void ph_inline_views(struct func *f, dbgloc_index first, const struct func *body, const ref *values,
                     struct arena *scratch)
{
    if (first >= f->dbglocs.count)
        return;
    if (!f->debug)
        ph_start_debug(f, NULL);
    struct transfer t = {.to = f, .from = body, .values = values};
    struct dbgloc *call = &f->dbglocs.at[first];
    if (body->debug) {
        t.activations = NEW_NONE(scratch, activation_index, body->debug->activations.count);
        call->activation = transfer_activation(&t, OWN_ACTIVATION);
    }
    for (struct dbgloc *location = call + 1; location <= &VEC_LAST(f->dbglocs); location++) {
        if (t.activations && location->activation)
            location->activation = transfer_activation(&t, location->activation);
        location->view = transfer_view(&t, location->view, call->view);
    }
}

/* ---- Saving and opening --------------------------------------------------------------------- */

/* The views that no instruction has are left out. */
void ph_copy_debug(struct func *to, const struct func *from, const ref *numbers,
                   struct arena *arena)
{
    const struct func_debug *old = from->debug;
    struct arena *own_arena = to->arena;
    struct transfer t = {.to = to, .from = from, .values = numbers};
    struct func_debug *debug = to->debug = NEW_ZEROED(arena, struct func_debug, 1);
    to->arena = arena;
    for (activation_index a = 0; a < old->activations.count; a++) {
        struct activation activation = old->activations.at[a];
        if (activation.declared)
            activation.declared = copy_declarations(activation.declared, arena);
        VEC_PUSH(arena, debug->activations, activation);
    }
    for (home_index h = 0; h < old->homes.count; h++)
        transfer_home(&t, h, old->homes.at[h].activation);
    for (uint32_t i = 0; i < old->constants.count; i++)
        VEC_PUSH(arena, debug->constants, old->constants.at[i]);

    for (dbgloc_index location = 0; location < to->dbglocs.count; location++)
        to->dbglocs.at[location].view = (struct view){.first = NONE, .doubts_memory = true};
    for (ref r = 1; r < to->located.count; r++) {
        dbgloc_index location = to->located.at[r];
        struct view *view = &to->dbglocs.at[location].view;
        if (view->first == NONE)
            *view = transfer_view(&t, from->dbglocs.at[location].view, (struct view){0});
    }
    to->arena = own_arena;
}
