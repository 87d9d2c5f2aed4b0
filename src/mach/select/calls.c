/* Selecting a function's entry, calls and returns, whose homes the ABI has already decided. */
#include "mach/select/calls.h"

#include "mach/abi/tail.h"
#include "mach/select/exceptions.h"
#include "mach/select/insns.h"

/* More than any convention passes or returns in registers. */
enum { MAX_REGISTER_OPERANDS = 40 };

/* A call that passes more on the stack is a tail call only if it must be. */
enum { MAX_TAIL_WORDS = 8 };

static phial_ra_operand fixed_operand(value_id value, phial_ra_role role, struct passing passing)
{
    return phial_ra_make_operand(value, role, PHIAL_RA_FIXED, passing.where);
}

static phial_ra_operand pass_in_register(struct selector *s, ref r, struct passing passing)
{
    return fixed_operand(ph_consumed_value(s, r), PHIAL_RA_USE, passing);
}

static void add_operands(struct selector *s, const phial_ra_operand *operands, unsigned count)
{
    VEC_RESERVE(s->arena, s->operands, count);
    memcpy(s->operands.at + s->operands.count, operands, count * sizeof *operands);
    s->operands.count += count;
    last_added(s)->num_operands += count;
}

/* A stack location's index, for the allocator, is that of the parameter. */
void ph_select_entry(struct selector *s)
{
    const struct func *f = s->f;
    const struct passing *passings = f->passings.at + f->signatures.at[0].first;
    ph_begin_op(s, M_NOTHING, 0);
    for (ref r = block_at(f, 0)->first; s->insts[r].op == OP_PARAM; r = s->insts[r].next) {
        value_id value = s->usage[r].value;
        uint32_t index = s->insts[r].args[0];
        if (!value)
            continue;
        if (index >= UINT16_MAX)
            ph_refuse_function(f, "there are more than 65535 parameters");
        add_operand(s, passings[index].home == HOME_REGISTER
                           ? fixed_operand(value, PHIAL_RA_DEF, passings[index])
                           : phial_ra_make_operand(value, PHIAL_RA_DEF, PHIAL_RA_STACK, index));
    }
}

/* A callee may load a word with all of its slot. Had only half been stored, that load would wait
 * until the store had reached the cache. */
static enum access outgoing_access(const struct selector *s, struct passing passing)
{
    bool has_whole_slot = !s->m->abi->packs_stack;
    return passing.type == TYPE_W && has_whole_slot ? ACCESS_L : access_of_type(passing.type);
}

static void pass_on_stack(struct selector *s, ref r, struct passing passing)
{
    struct address to = {.mode = MODE_OUTGOING, .offset = (int32_t)passing.where};
    if (passing.kind == PASS_AGGREGATE)
        s->isa->blit(s, &to, r, (uint32_t)s->f->module->aggregates.at[passing.aggregate].size);
    else
        s->isa->store(s, outgoing_access(s, passing), r, &to);
}

void ph_select_call(struct selector *s, ref call, bool is_tail)
{
    const struct func *f = s->f;
    const struct inst *inst = &s->insts[call];
    const struct signature *signature = &f->signatures.at[inst->signature];
    const struct passing *passings = f->passings.at + signature->first;
    const ref *arguments = f->pool.at + inst->first + 1;

    phial_ra_operand in_registers[MAX_REGISTER_OPERANDS], *operands = in_registers;
    unsigned count = 0;
    if (signature->stack_size && is_tail)
        operands = NEW(s->arena, phial_ra_operand, signature->num_params);
    for (uint32_t i = 0, param = 0; signature->stack_size && i < signature->num_params; i++) {
        if (passings[i].home == HOME_STACK && is_tail) {
            param = ph_find_reusable_param(f, passings[i], param);
            operands[count++] = phial_ra_make_operand(ph_consumed_value(s, arguments[i]),
                                                      PHIAL_RA_USE, PHIAL_RA_STACK, param);
        } else if (passings[i].home == HOME_STACK) {
            pass_on_stack(s, arguments[i], passings[i]);
        }
    }
    for (uint32_t i = 0; i < signature->num_params; i++)
        if (passings[i].home == HOME_REGISTER)
            operands[count++] = pass_in_register(s, arguments[i], passings[i]);
    if (UNLIKELY(has_landing(inst)))
        ph_drop_shared_results(s, call);
    for (ref r = inst->next; !is_tail && s->insts[r].op == OP_RESULT; r = s->insts[r].next) {
        struct passing passing = passings[signature->num_params + s->insts[r].args[1]];
        if (s->usage[r].value)
            operands[count++] = fixed_operand(s->usage[r].value, PHIAL_RA_DEF, passing);
    }

    s->isa->call(s, inst, is_tail);
    add_operands(s, operands, count);
    if (!is_tail) {
        last_added(s)->clobbers = CLOBBERS_OF_CALL;
        last_added(s)->flags |= PHIAL_RA_CALL;
        s->m->frame.has_calls = true;
    }
}

void ph_select_return(struct selector *s, const struct inst *ret)
{
    const struct passing *passings = results_of(s->f, &s->f->signatures.at[0]);
    phial_ra_operand operands[MAX_REGISTER_OPERANDS];
    unsigned count = 0;
    for (uint32_t i = 0; i < ret->count; i++) {
        ref r = s->f->pool.at[ret->first + i];
        if (s->insts[r].op != OP_UNDEF)
            operands[count++] = pass_in_register(s, r, passings[i]);
    }
    ph_begin_op(s, M_NOTHING, 0);
    add_operands(s, operands, count);
}

/* The ABI has checked that it fits, and all that follows it only hands its results on. */
static ref find_demanded_call(const struct selector *s, const struct inst *ret)
{
    ref call = ret->prev;
    while (call && s->insts[call].op != OP_CALL)
        call = s->insts[call].prev;
    return s->insts[call].sub & CALL_MUST_TAIL ? call : 0;
}

ref ph_find_tail_call(const struct selector *s, const struct inst *ret)
{
    const struct func *f = s->f;
    ref demanded = ret->sub & RETURN_OF_TAIL_CALL ? find_demanded_call(s, ret) : 0;
    if (demanded)
        return demanded;
    ref call = ret->prev;
    while (s->insts[call].op == OP_RESULT)
        call = s->insts[call].prev;
    if (s->insts[call].op != OP_CALL || !(s->insts[call].sub & CALL_TAIL))
        return 0;
    const struct signature *callee = &f->signatures.at[s->insts[call].signature];
    if (callee->stack_size > 8 * MAX_TAIL_WORDS || !ph_can_reuse_stack(f, callee))
        return 0;
    for (uint32_t i = 0; i < ret->count; i++) {
        const struct inst *result = &s->insts[f->pool.at[ret->first + i]];
        if (result->op != OP_RESULT || result->args[0] != call)
            return 0;
        struct passing given = results_of(f, callee)[result->args[1]];
        struct passing wanted = results_of(f, &f->signatures.at[0])[i];
        if (given.where != wanted.where || given.type != wanted.type)
            return 0;
    }
    return call;
}
