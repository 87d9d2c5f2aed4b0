/* The tables of a function's variables, and changes to one view at a time. */
#include "ir/debug/views.h"

enum { LEAST_VIEW_LIMIT = 16, MOST_VIEW_LIMIT = 256, BINDINGS_BUDGET = 1 << 21 };

void ph_start_debug(struct func *f, const struct declarations *declared)
{
    struct func_debug *debug = f->debug = NEW_ZEROED(f->arena, struct func_debug, 1);
    VEC_PUSH(f->arena, debug->activations, (struct activation){0});
    VEC_PUSH(f->arena, debug->activations, (struct activation){declared, 0});
    for (uint32_t v = 0; declared && v < declared->num_variables; v++)
        VEC_PUSH(f->arena, debug->homes, (struct debug_home){.activation = OWN_ACTIVATION});
}

uint64_t ph_home_size(const struct func *f, home_index home)
{
    if (f->debug->homes.at[home].is_indirect)
        return type_size(TYPE_L);
    return debug_type_at(f->module, variable_of(f, home)->type)->size;
}

bool ph_bind_to_operand(const struct func *f, struct binding *binding)
{
    const struct inst *inst = inst_at(f, binding->value);
    /* Selection lets a word stand for its extension, which its operands may not. */
    if (binding->size > type_size(inst->type))
        return false;
    if (inst->op == OP_ADD && !is_float(inst->type) && inst_at(f, inst->args[1])->op == OP_CONST) {
        uint64_t sum = (uint64_t)const_value(inst_at(f, inst->args[1]), inst->type) +
                       (uint64_t)binding->addend;
        if ((int64_t)sum != (int32_t)sum)
            return false;
        binding->addend = (int32_t)sum;
    } else if (inst->op == OP_EXT ? binding->size > access_size(inst->sub)
                                  : inst->op != OP_CAST || binding->addend) {
        return false;
    }
    binding->value = inst->args[0];
    return true;
}

uint32_t ph_view_limit(const struct func *f)
{
    return MIN(MAX(BINDINGS_BUDGET / f->insts.count, LEAST_VIEW_LIMIT), MOST_VIEW_LIMIT);
}

void ph_add_binding(struct func *f, struct view *view, struct binding binding)
{
    assert(view->first + view->count == f->debug->bindings.count);
    if (binding.kind == BOUND_TO_NOTHING || view->count >= ph_view_limit(f))
        return;
    VEC_PUSH(f->arena, f->debug->bindings, binding);
    view->count++;
}

void ph_add_bindings(struct func *f, struct view *view, struct view from)
{
    for (uint32_t i = 0; i < from.count; i++)
        ph_add_binding(f, view, binding_at(f, from, i));
}

void ph_set_view(struct func *f, ref r, struct view view)
{
    dbgloc_index old = dbgloc_of(f, r);
    if (!old || same_view(f->dbglocs.at[old].view, view))
        return;
    struct dbgloc location = f->dbglocs.at[old];
    location.row = row_of(f, old);
    location.view = view;
    const struct dbgloc *last = &VEC_LAST(f->dbglocs);
    bool repeats = last->row == location.row && same_view(last->view, view);
    ph_set_dbgloc(f, r, repeats ? f->dbglocs.count - 1 : ph_add_dbgloc(f, location));
}

void ph_rename_view(struct func *f, ref r, ref (*rename)(const void *client, ref value),
                    const void *client)
{
    struct view old = view_of(f, r), view = begin_view(f, old.doubts_memory);
    for (uint32_t i = 0; i < old.count; i++) {
        struct binding binding = binding_at(f, old, i);
        if (binding.kind == BOUND_TO_VALUE)
            binding.value = rename(client, binding.value);
        ph_add_binding(f, &view, binding);
    }
    ph_set_view(f, r, view);
}

static bool same_binding(const struct func *f, struct binding a, struct binding b)
{
    if (a.home != b.home || a.offset != b.offset || a.size != b.size || a.addend != b.addend ||
        a.kind != b.kind)
        return false;
    if (a.kind != BOUND_TO_CONSTANT)
        return a.value == b.value;
    const struct debug_constant *constants = f->debug->constants.at;
    return constants[a.value].bits == constants[b.value].bits &&
           constants[a.value].symbol == constants[b.value].symbol;
}

/* Views list what they share in one order, so each search starts where the last one succeeded. */
void ph_narrow_view(struct func *f, ref r, ref other)
{
    struct view old = view_of(f, r), bound = view_of(f, other), view = begin_view(f, true);
    for (uint32_t i = 0, start = 0; i < old.count; i++) {
        struct binding binding = binding_at(f, old, i);
        uint32_t k = start;
        while (k < bound.count && !same_binding(f, binding, binding_at(f, bound, k)))
            k++;
        if (k < bound.count) {
            ph_add_binding(f, &view, binding);
            start = k + 1;
        }
    }
    ph_set_view(f, r, view);
}

void ph_doubt_memory(struct func *f, ref first, ref last)
{
    for (ref r = first; r; r = r == last ? 0 : inst_at(f, r)->next) {
        struct view view = view_of(f, r);
        view.doubts_memory = true;
        ph_set_view(f, r, view);
    }
}
