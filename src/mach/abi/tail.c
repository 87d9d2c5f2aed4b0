/* In C's conventions the caller owns the argument area, so a tail call has only as much of it as
 * the function was given. The allocator fills its words as it does registers, all at once. */
#include "mach/abi/tail.h"

#include "ir/names.h"
#include "mach/abi/abi.h"

static bool have_same_room(struct passing param, struct passing argument)
{
    return param.kind == PASS_VALUE &&
           size_of_passed_vector(param) == size_of_passed_vector(argument);
}

uint32_t ph_find_reusable_param(const struct func *f, struct passing argument, uint32_t from)
{
    const struct signature *own = &f->signatures.at[0];
    uint32_t word = argument.where & ~7u;
    for (uint32_t i = from; argument.kind == PASS_VALUE && i < own->num_params; i++) {
        struct passing param = f->passings.at[own->first + i];
        if (param.home == HOME_STACK && param.where >= word)
            return param.where == word && have_same_room(param, argument) ? i : NONE;
    }
    return NONE;
}

bool ph_can_reuse_stack(const struct func *f, const struct signature *callee)
{
    uint32_t param = 0;
    for (uint32_t i = 0; callee->stack_size && i < callee->num_params && param != NONE; i++)
        if (f->passings.at[callee->first + i].home == HOME_STACK)
            param = ph_find_reusable_param(f, f->passings.at[callee->first + i], param);
    return param != NONE;
}

void ph_check_tail_call(const struct func *f, ref call)
{
    const struct inst *inst = inst_at(f, call);
    const struct signature *own = &f->signatures.at[0],
                           *callee = &f->signatures.at[inst->signature];
    struct string name = name_as_written(&f->module->symbols.at[f->symbol]);
    if (callee->stack_size > align_up(own->stack_size, 8))
        ph_fail(f->arena->fault, PHIAL_ERR_INPUT, inst->place,
                "on this target, the tail call passes %u bytes on the stack, but $%.*s is passed "
                "only %u",
                (unsigned)callee->stack_size, NAME_ARGS(name), (unsigned)own->stack_size);
    if (!ph_can_reuse_stack(f, callee))
        ph_fail(f->arena->fault, PHIAL_ERR_INPUT, inst->place,
                "on this target, the tail call's arguments would overwrite %s that $%.*s "
                "is passed on the stack",
                f->has_vectors ? "a value of another size" : "an aggregate", NAME_ARGS(name));
}

_Noreturn void ph_refuse_aggregate_in_tail_call(const struct func *f, ref call,
                                                struct passing passing)
{
    if (is_vector(passing.type))
        ph_fail(f->arena->fault, PHIAL_ERR_INPUT, inst_at(f, call)->place,
                "on this target, a vector is passed in memory here, which a tail call cannot do");
    ph_fail(f->arena->fault, PHIAL_ERR_INPUT, inst_at(f, call)->place,
            "on this target, :%.*s is passed in memory here, which a tail call cannot do",
            NAME_ARGS(f->module->aggregates.at[passing.aggregate].name));
}
