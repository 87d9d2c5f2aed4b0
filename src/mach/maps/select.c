/* Selecting safepoints, guards and relocations. */
#include <phial/maps.h>

#include "ir/values.h"
#include "mach/maps/maps.h"
#include "mach/select/calls.h"
#include "mach/select/insns.h"

static struct mapping *mapping_of(struct mach *m)
{
    if (!m->mapping)
        m->mapping = NEW_ZEROED(m->arena, struct mapping, 1);
    return m->mapping;
}

void ph_select_relocation(struct selector *s, const struct inst *inst)
{
    mapping_of(s->m);
    value_id from = ph_consumed_value(s, inst->args[0]);
    ph_begin_op(s, M_NOTHING, 0);
    last_added(s)->flags = PHIAL_RA_COPY;
    add_operand(s, phial_ra_def(result_of(s)));
    add_operand(s, phial_ra_use(from));
}

/* ---- Guards --------------------------------------------------------------------------------- */

static struct reported describe_reported(const struct selector *s, ref r, enum type type)
{
    static const uint8_t types[NUM_TYPES] = {[TYPE_W] = PHIAL_GUARD_WORD,
                                             [TYPE_L] = PHIAL_GUARD_LONG,
                                             [TYPE_S] = PHIAL_GUARD_SINGLE,
                                             [TYPE_D] = PHIAL_GUARD_DOUBLE};
    struct reported reported = {.type = types[type]};
    const struct inst *inst = &s->insts[resolve(s->f, r)];
    if (inst->op == OP_ROOT) {
        reported.type = PHIAL_GUARD_REFERENCE;
        inst = &s->insts[resolve(s->f, inst->args[0])];
    }
    reported.is_constant = inst->op == OP_CONST || inst->op == OP_UNDEF;
    reported.bits = inst->op == OP_CONST ? const_value(inst, type) : 0;
    return reported;
}

/* A map cannot say how to make an address, so the exit makes it. */
static value_id findable_value(struct selector *s, ref r)
{
    value_id value = ph_consumed_value(s, r);
    if (!(s->values.at[value].flags & PHIAL_RA_RECOMPUTE))
        return value;
    value_id made = ph_new_value(s, s->values.at[value].cls);
    ph_begin_insn(s, s->recipes.at[s->origins[value].recipe]);
    add_operand(s, phial_ra_def(made));
    return made;
}

/* Returns the values that the allocator is to find. */
static index_vec list_reported(struct selector *s, ref call)
{
    const struct func *f = s->f;
    const struct signature *signature = &f->signatures.at[s->insts[call].signature];
    struct reported *list = NEW(s->arena, struct reported, signature->num_params);
    uint32_t count = 0;
    index_vec values = {0};
    for (uint32_t i = 0; i < signature->num_params; i++) {
        struct passing passing = f->passings.at[signature->first + i];
        ref r = f->pool.at[s->insts[call].first + 1 + i];
        if (passing.kind != PASS_REPORTED)
            continue;
        list[count] = describe_reported(s, r, passing.type);
        if (!list[count++].is_constant) {
            value_id value = findable_value(s, r);
            VEC_PUSH(s->arena, values, value);
        }
    }
    struct mapping *mapping = s->m->mapping;
    *map_slot(s->arena, &mapping->guards, call) = mapping->lists.count;
    VEC_PUSH(s->arena, mapping->lists, (struct reported_list){list, count});
    return values;
}

/* Whether nothing runs after a call but a return of its results. */
static bool ends_function(const struct selector *s, ref call)
{
    ref r = s->insts[call].next;
    while (s->insts[r].op == OP_RESULT)
        r = s->insts[r].next;
    if (s->insts[r].op != OP_RET)
        return s->insts[r].op == OP_HLT;
    FOR_OPERANDS (operand, s->f, inst_at(s->f, r))
        if (s->insts[*operand].op != OP_RESULT || s->insts[*operand].args[0] != call)
            return false;
    return true;
}

void ph_select_safepoint(struct selector *s, ref call)
{
    mapping_of(s->m);
    s->m->frame.has_safepoints = true;
    bool is_guard = s->insts[call].flags & CALL_GUARD;
    index_vec values = is_guard ? list_reported(s, call) : (index_vec){0};
    ph_select_call(s, call, false);
    last_added(s)->flags |= PHIAL_RA_SAFEPOINT | PHIAL_RA_ROOTS_IN_MEMORY;
    for (uint32_t i = 0; i < values.count; i++)
        add_operand(s, phial_ra_make_operand(values.at[i], PHIAL_RA_USE, PHIAL_RA_ANYWHERE, 0));
    /* Told of the clobbers, the allocator would store the values, and might do so on the way to
     * several guards. The exit stores them itself, and reads no register again. */
    if (is_guard && ends_function(s, call))
        last_added(s)->clobbers = 0;
}

/* ---- Handles -------------------------------------------------------------------------------- */

/* The operands that a handle may have come from, unless it is an OP_ROOT. */
static void add_sources(struct selector *s, index_vec *handles, ref handle)
{
    struct inst *inst = inst_at(s->f, handle);
    assert(inst->op == OP_PHI || inst->op == OP_COPY || inst->op == OP_SELECT ||
           inst->op == OP_UNDEF);
    FOR_OPERANDS (operand, s->f, inst)
        if (inst->op != OP_SELECT || operand != inst->args)
            VEC_PUSH(s->arena, *handles, *operand);
}

void ph_mark_handles(struct selector *s)
{
    const struct func *f = s->f;
    index_vec handles = {0};
    for (ref r = 1; r < f->insts.count; r++)
        if (is_relocation(&s->insts[r]) && s->usage[r].value)
            VEC_PUSH(s->arena, handles, s->insts[r].op == OP_ROOT ? r : s->insts[r].args[0]);
    bool *seen = NEW_ZEROED(s->arena, bool, f->insts.count);
    while (handles.count) {
        ref r = VEC_POP(handles);
        if (seen[r])
            continue;
        seen[r] = true;
        if (s->usage[r].value)
            s->values.at[s->usage[r].value].flags = PHIAL_RA_REFERENCE;
        if (s->insts[r].op != OP_ROOT)
            add_sources(s, &handles, r);
    }
}
