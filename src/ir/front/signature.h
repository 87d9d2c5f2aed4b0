/* Building signatures: a function's own, which comes first, and that of each call.
 *
 *     struct call_builder call = begin_call(body, callee);
 *     *add_passing(body, &call.list, place) = pass_value(TYPE_W);
 *     add_argument(body, x);
 *     end_call(body, &call, &result, variable, place);
 *
 * One list is ended before the next is begun. */
#ifndef PHIAL_IR_FRONT_SIGNATURE_H
#define PHIAL_IR_FRONT_SIGNATURE_H

#include "ir/front/body.h"

/* Parameters or arguments. */
struct list_builder {
    struct signature signature;
    bool has_env;
};

static inline struct list_builder begin_list(const struct body *body)
{
    return (struct list_builder){
        .signature = {.first = body->at.f->passings.count, .num_named = NONE}};
}

static inline void add_ellipsis(const struct body *body, struct list_builder *list,
                                source_place place)
{
    if (list->signature.num_named != NONE)
        REFUSE(body, FLAW_SECOND_ELLIPSIS, .place = place);
    list->signature.num_named = list->signature.num_params;
}

/* Adds an entry, for the caller to fill in with one of the passings below. */
static ALWAYS_INLINE struct passing *add_passing(struct body *body, struct list_builder *list,
                                                 source_place place)
{
    struct func *f = body->at.f;
    if (list->signature.num_params++ == MAX_ARGUMENTS)
        REFUSE(body, FLAW_TOO_MANY_ARGUMENTS, .place = place);
    VEC_RESERVE(f->arena, f->passings, 1);
    assert(f->passings.at);
    return &f->passings.at[f->passings.count++];
}

static inline struct passing pass_value(enum type type)
{
    return (struct passing){.kind = PASS_VALUE, .type = type};
}

static inline struct passing pass_narrow(enum access access)
{
    return (struct passing){.kind = PASS_NARROW, .type = TYPE_W, .access = access};
}

static inline struct passing pass_env(const struct body *body, struct list_builder *list,
                                      source_place place)
{
    if (list->has_env)
        REFUSE(body, FLAW_SECOND_ENV, .place = place);
    list->has_env = true;
    return (struct passing){.kind = PASS_ENV, .type = TYPE_L};
}

/* Its copy counts as part of the frame. */
static inline struct passing pass_aggregate(struct body *body, aggregate_index aggregate,
                                            source_place place)
{
    const struct aggregate *type = &body->at.f->module->aggregates.at[aggregate];
    grow_frame(body, type->size, place);
    if (UNLIKELY(type->scalars & VECTOR_SCALARS))
        body->at.f->has_vectors = true; /* the ABI may move its members as such */
    return (struct passing){.kind = PASS_AGGREGATE, .type = TYPE_L, .aggregate = aggregate};
}

/* `result` is NULL if there is none. */
static inline signature_index end_list(struct body *body, struct list_builder *list,
                                       const struct passing *result)
{
    struct func *f = body->at.f;
    if (result) {
        VEC_PUSH(f->arena, f->passings, *result);
        list->signature.num_results = 1;
    }
    VEC_PUSH(f->arena, f->signatures, list->signature);
    return f->signatures.count - 1;
}

/* ---- The function's own --------------------------------------------------------------------- */

/* The number of the list's last entry, for the OP_PARAM that receives it. */
static inline uint32_t last_parameter(const struct body *body, const struct list_builder *list,
                                      source_place place)
{
    if (list->signature.num_named != NONE)
        REFUSE(body, FLAW_UNNAMED_PARAMETER, .place = place);
    return list->signature.num_params - 1;
}

/* Fails unless the function returns `count` values. It is in control.c. */
void ph_require_results(const struct body *body, uint32_t count, source_place place);

/* That of a value that is returned alone. */
static inline enum type result_type(const struct body *body, source_place place)
{
    const struct func *f = body->at.f;
    if (f->signatures.at[0].num_results != 1)
        ph_require_results(body, 1, place);
    return results_of(f, f->signatures.at)->type;
}

/* Comes before an OP_VASTART. */
static inline void require_ellipsis(const struct body *body, source_place place)
{
    if (body->at.f->signatures.at[0].num_named == NONE)
        REFUSE(body, FLAW_NOT_VARIADIC, .place = place);
}

/* ---- Calls ---------------------------------------------------------------------------------- */

struct call_builder {
    struct list_builder list;
    uint32_t first;      /* operand, in the pool */
    uint64_t frame_size; /* before the arguments, whose room all calls share */
};

static inline void add_argument(struct body *body, ref value)
{
    VEC_PUSH(body->at.f->arena, body->at.f->pool, value);
}

static inline struct call_builder begin_call(struct body *body, ref callee)
{
    uint32_t first = body->at.f->pool.count;
    add_argument(body, callee);
    return (struct call_builder){begin_list(body), first, body->frame_size};
}

/* `result` is NULL if there is none, and otherwise goes to `variable`. */
static inline void end_call(struct body *body, struct call_builder *call,
                            const struct passing *result, variable_index variable,
                            source_place place)
{
    struct func *f = body->at.f;
    body->frame_size = call->frame_size;
    struct inst *inst = append_inst(body, OP_CALL, place);
    ref r = f->insts.count - 1;
    inst->first = call->first;
    inst->count = f->pool.count - call->first;
    inst->signature = end_list(body, &call->list, result);
    if (result)
        assign_variable(body, variable, OP_RESULT, result->type, place)->args[0] = r;
}

#endif
