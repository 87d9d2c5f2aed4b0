/* Calls, and the arguments of variadic functions. */
#include "build/builder.h"

struct passing ph_passing_of(phial_builder *b, struct list_builder *list, phial_type type)
{
    if (list && is_same_type(type, PHIAL_ENV))
        return pass_env(&b->body, list, b->place);
    if (list)
        type = plain_type(type);
    aggregate_index aggregate = ph_aggregate_of(b, type);
    if (aggregate != NONE)
        return pass_aggregate(&b->body, aggregate, b->place);
    const struct scalar_type *scalar = ph_stored_type(b, type);
    if (UNLIKELY(is_vector(scalar->type)))
        b->func.has_vectors = true;
    return is_below_word(scalar) ? pass_narrow(scalar->access) : pass_value(scalar->type);
}

static struct call_builder begin(phial_builder *b, phial_value callee, const void *args,
                                 size_t num_args)
{
    require_array(b, args, num_args);
    return begin_call(&b->body, use_as(b, callee, TYPE_L, "the callee"));
}

struct call_builder ph_begin_typed_call(phial_builder *b, phial_value callee, const phial_arg *args,
                                        size_t num_args)
{
    struct call_builder call = begin(b, callee, args, num_args);
    for (size_t i = 0; i < num_args; i++) {
        if (is_same_type(args[i].type, PHIAL_ELLIPSIS)) {
            add_ellipsis(&b->body, &call.list, b->place);
            continue;
        }
        struct passing passing = ph_passing_of(b, &call.list, args[i].type);
        ref value = use_value(b, args[i].value);
        if (type_of_ref(b, value) != passing.type)
            MISUSE(b, "args[%zu] is an %s, but must be an %s", i,
                   ph_value_type_name(type_of_ref(b, value)), ph_value_type_name(passing.type));
        *add_passing(&b->body, &call.list, b->place) = passing;
        add_argument(&b->body, value);
    }
    return call;
}

phial_value ph_end_typed_call(phial_builder *b, struct call_builder *call, phial_type result)
{
    if (is_same_type(result, PHIAL_VOID)) {
        end_call(&b->body, call, NULL, 0, b->place);
        return (phial_value){0};
    }
    /* The room of the result outlasts that of the arguments. */
    b->body.frame_size = call->frame_size;
    struct passing passing = ph_passing_of(b, NULL, plain_type(result));
    call->frame_size = b->body.frame_size;
    variable_index temporary = new_temporary(b);
    end_call(&b->body, call, &passing, temporary, b->place);
    return typed_value(b, result, temporary_value(b, temporary));
}

phial_value phial_call(phial_builder *b, phial_type result, phial_value callee,
                       const phial_value *args, size_t num_args)
{
    ENTER_FOR(b, phial_value);
    struct call_builder call = begin(b, callee, args, num_args);
    for (size_t i = 0; i < num_args; i++) {
        ref value = use_value(b, args[i]);
        *add_passing(&b->body, &call.list, b->place) = pass_value(type_of_ref(b, value));
        add_argument(&b->body, value);
    }
    return ph_end_typed_call(b, &call, result);
}

phial_value phial_call_typed(phial_builder *b, phial_type result, phial_value callee,
                             const phial_arg *args, size_t num_args)
{
    ENTER_FOR(b, phial_value);
    struct call_builder call = ph_begin_typed_call(b, callee, args, num_args);
    return ph_end_typed_call(b, &call, result);
}

void phial_va_start(phial_builder *b, phial_value list)
{
    ENTER(b);
    ref address = use_as(b, list, TYPE_L, "the list");
    require_ellipsis(&b->body, b->place);
    add_inst(b, OP_VASTART, TYPE_VOID, address, 0);
}

phial_value phial_va_arg(phial_builder *b, phial_type type, phial_value list)
{
    ENTER_FOR(b, phial_value);
    ref address = use_as(b, list, TYPE_L, "the list");
    enum type read = ph_value_type(b, type);
    b->func.has_vectors |= is_vector(read);
    return add_value(b, OP_VAARG, read, address, 0);
}
