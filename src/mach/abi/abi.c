/* Applying a calling convention.
 *
 * Needs:   a function as it was parsed: every home is undecided, and no calls share a signature.
 * Ensures: every home is decided, by the signature alone. An aggregate remains only where it is
 *          copied whole to the stack; hidden pointers are ordinary parameters and results; narrow
 *          arguments and results are extended; there is no vastart or vaarg; the size of each
 *          parsed slot is a multiple of its alignment.
 * Method:  the target places each parameter and result. Aggregates are taken apart by loads that
 *          stay within them, and put together by stores to a slot, which the optimiser can
 *          dissolve. A function that uses vastart takes further parameters: the remaining integer
 *          registers, the address of the remaining stack arguments, and that of its save area. */
#include "mach/abi/abi.h"

#include "base/bits.h"
#include "mach/mach.h"

struct lowering {
    struct func *f;
    ref last_param; /* or 0; new slots go after it */
    const struct abi *abi;
    struct arena *scratch;
    struct placement own_result;
    struct passing own_passing; /* of the result, as it was parsed */
    ref hidden;                 /* where the caller wants that result */
    struct variadics variadics;
};

/* A signature as it was parsed, and where its parameters and result go. */
struct plan {
    struct signature old;
    struct abi_state state;
    struct placement result, *params;
};

/* ---- Slots, and moving aggregates through them ----------------------------------------------- */

static ref first_after_params(const struct lowering *l)
{
    return l->last_param ? inst_at(l->f, l->last_param)->next : block_at(l->f, 0)->first;
}

/* The address of `size` new bytes of frame, which are made in the entry block. */
static ref build_aligned_slot(const struct lowering *l, uint32_t size, uint32_t align)
{
    struct builder entry = builder_before(l->f, first_after_params(l));
    uint32_t slack = align > STACK_ALIGN ? align - STACK_ALIGN : 0;
    ref address = build_slot(entry, size + slack, lowest_bit(align - slack));
    if (!slack)
        return address;
    address = build_with_const(entry, OP_ADD, TYPE_L, address, slack);
    return build_with_const(entry, OP_AND, TYPE_L, address, -(uint64_t)align);
}

static enum type stored_type(struct part part)
{
    return is_float(part.type) ? (enum type)part.type : int_type_for(part.size);
}

/* Has room for each part to be stored whole. */
static ref build_aggregate_slot(const struct lowering *l, const struct aggregate *aggregate,
                                const struct placement *placement)
{
    uint32_t size = (uint32_t)aggregate->size, align = aggregate->align;
    for (unsigned i = 0; placement->kind == IN_PARTS && i < placement->num_parts; i++) {
        unsigned stored = type_size(stored_type(placement->parts[i]));
        size = MAX(size, placement->parts[i].offset + stored);
        align = MAX(align, stored);
    }
    return build_aligned_slot(l, size, align);
}

/* Makes `old`, which is in no block, stand for the new value `made`. */
static void take_over(struct builder at, ref old, ref made)
{
    struct func *f = at.f;
    struct inst copy = {.op = OP_COPY, .type = inst_at(f, old)->type, .args = {made}};
    copy.place = NONE;
    *inst_at(f, old) = copy;
    ph_inst_insert(f, at.point.before, old);
}

/* Reads exactly the part's bytes, in several loads if their number is odd. */
static ref load_part(struct builder at, ref address, struct part part)
{
    if (part.size == type_size(part.type))
        return build_load(at, part.type, address, (int32_t)part.offset);
    ref whole = 0;
    for (unsigned done = 0; done < part.size;) {
        enum access access = widest_access(part.size - done);
        ref bytes = build_load_as(at, part.type, access, address, (int32_t)(part.offset + done));
        if (whole) {
            bytes = build_binary(at, OP_SHL, part.type, bytes, ph_const(at.f, TYPE_W, 8 * done));
            bytes = build_binary(at, OP_OR, part.type, whole, bytes);
        }
        whole = bytes;
        done += access_size(access);
    }
    return whole;
}

static const struct aggregate *aggregate_of(const struct func *f, struct passing passing)
{
    return passing.kind == PASS_AGGREGATE ? &f->module->aggregates.at[passing.aggregate] : NULL;
}

/* Writes the scalars that carry `value` away to `to`, one for each part. */
static void send(const struct lowering *l, struct builder at, ref value, struct passing passing,
                 const struct placement *placement, ref *to)
{
    const struct aggregate *aggregate = aggregate_of(at.f, passing);
    if (placement->kind == BY_REFERENCE) {
        *to = build_aggregate_slot(l, aggregate, placement);
        build_blit(at, *to, value, (uint32_t)aggregate->size);
    } else if (placement->kind == ON_STACK) {
        *to = value;
    } else if (aggregate) {
        for (unsigned i = 0; i < placement->num_parts; i++)
            to[i] = load_part(at, value, placement->parts[i]);
    } else if (passing.kind == PASS_NARROW) {
        *to = build_extend(at, TYPE_W, passing.access, value);
    } else {
        *to = build_cast(at, value, passing.type, placement->parts[0].type);
    }
}

/* The value that the scalars in `from` have brought. */
static ref receive(const struct lowering *l, struct builder at, const ref *from,
                   struct passing passing, const struct placement *placement)
{
    const struct aggregate *aggregate = aggregate_of(at.f, passing);
    if (placement->kind != IN_PARTS)
        return *from;
    if (!aggregate)
        return build_cast(at, *from, placement->parts[0].type, passing.type);
    ref slot = build_aggregate_slot(l, aggregate, placement);
    for (unsigned i = 0; i < placement->num_parts; i++)
        build_store(at, stored_type(placement->parts[i]), slot, (int32_t)placement->parts[i].offset,
                    from[i]);
    return slot;
}

/* ---- Signatures ----------------------------------------------------------------------------- */

static void place(const struct lowering *l, const struct signature *signature, uint32_t i,
                  struct abi_state *state, struct placement *placement)
{
    struct passing passing = l->f->passings.at[signature->first + i];
    const struct aggregate *aggregate = aggregate_of(l->f, passing);
    placement->kind = IN_PARTS;
    placement->num_parts = 0;
    if (passing.kind == PASS_ENV) {
        if (signature->num_named != NONE && l->abi->env_excludes_variadics)
            ph_refuse_function(
                l->f, "'env' and '...' are used together, which this target does not allow");
        placement->num_parts = 1;
        placement->parts[0] = (struct part){TYPE_L, HOME_REGISTER, .where = l->abi->env_reg};
    } else if (i < signature->num_params) {
        l->abi->place_param(state, aggregate, passing.type, i < signature->num_named, placement);
    } else {
        l->abi->place_result(state, aggregate, passing.type, placement);
    }
    if (state->stack > MAX_STACK_BYTES || (aggregate && aggregate->size > MAX_STACK_BYTES))
        ph_refuse_function(l->f, "arguments or a result take more than 1 GiB");
}

/* Most signatures need no instruction changed. Decides the homes of one, if it is such. */
static bool settle_in_place(const struct lowering *l, struct signature *signature)
{
    struct abi_state state = {0};
    struct passing *passings = l->f->passings.at + signature->first;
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
        if (placement.parts[0].type != passings[i].type)
            return false;
        passings[i].home = placement.parts[0].home;
        passings[i].where = placement.parts[0].where;
    }
    signature->stack_size = (uint32_t)state.stack;
    return true;
}

static struct passing old_passing(const struct func *f, const struct plan *plan, uint32_t i)
{
    return f->passings.at[plan->old.first + i];
}

static void add_passings(struct func *f, struct passing old, const struct placement *placement)
{
    for (unsigned i = 0; i < placement->num_parts; i++) {
        struct part part = placement->parts[i];
        struct passing passing = {PASS_VALUE, part.type, 0, part.home, part.where, 0};
        if (placement->kind == ON_STACK || old.kind == PASS_ENV) {
            passing.kind = old.kind;
            passing.aggregate = old.aggregate;
        }
        VEC_PUSH(f->arena, f->passings, passing);
    }
}

/* Starts a signature anew, with its parameters. A hidden pointer is the first of them. */
static struct plan lower_params(const struct lowering *l, struct signature *signature)
{
    struct func *f = l->f;
    struct plan plan = {.old = *signature};
    plan.params = NEW(l->scratch, struct placement, plan.old.num_params);
    signature->first = f->passings.count;
    if (plan.old.num_results) {
        place(l, &plan.old, plan.old.num_params, &plan.state, &plan.result);
        if (plan.result.kind == BY_REFERENCE)
            add_passings(f, (struct passing){0}, &plan.result);
    }
    for (uint32_t i = 0; i <= plan.old.num_params; i++) {
        if (i == plan.old.num_named)
            signature->num_named = f->passings.count - signature->first;
        if (i == plan.old.num_params)
            break;
        place(l, &plan.old, i, &plan.state, &plan.params[i]);
        add_passings(f, old_passing(f, &plan, i), &plan.params[i]);
    }
    signature->stack_size = (uint32_t)plan.state.stack;
    return plan;
}

/* Ends the signature that lower_params() started. */
static void lower_results(const struct lowering *l, struct signature *signature,
                          const struct plan *plan)
{
    struct func *f = l->f;
    struct placement result = plan->result;
    if (result.kind == BY_REFERENCE) {
        result = (struct placement){0};
        if (l->abi->returns_hidden_pointer)
            l->abi->place_result(&(struct abi_state){0}, NULL, TYPE_L, &result);
    }
    signature->num_params = f->passings.count - signature->first;
    signature->num_results = result.num_parts;
    add_passings(f, (struct passing){0}, &result);
}

/* ---- Calls ---------------------------------------------------------------------------------- */

static void receive_result(struct lowering *l, ref call, const struct plan *plan, ref hidden)
{
    struct func *f = l->f;
    ref old = inst_at(f, call)->next;
    if (inst_at(f, old)->op != OP_RESULT)
        return;
    ph_inst_unlink(f, old);
    struct builder at = builder_before(f, inst_at(f, call)->next);
    ref parts[MAX_PARTS] = {hidden};
    for (uint32_t i = 0; !hidden && i < plan->result.num_parts; i++) {
        struct inst result = {.op = OP_RESULT, .args = {call, i}};
        result.type = plan->result.parts[i].type;
        parts[i] = build(at, result);
    }
    struct passing passing = old_passing(f, plan, plan->old.num_params);
    take_over(at, old, receive(l, at, parts, passing, &plan->result));
}

static void lower_call(struct lowering *l, ref call)
{
    struct func *f = l->f;
    struct signature *signature = &f->signatures.at[inst_at(f, call)->signature];
    if (settle_in_place(l, signature))
        return;
    struct arena_mark mark = arena_mark(l->scratch);
    struct plan plan = lower_params(l, signature);
    lower_results(l, signature, &plan);

    uint32_t old_first = inst_at(f, call)->first;
    uint32_t first = ph_pool_new(f, 1 + signature->num_params);
    ref *operand = f->pool.at + first, hidden = 0;
    *operand++ = f->pool.at[old_first];
    struct builder at = builder_before(f, call);
    if (plan.result.kind == BY_REFERENCE) {
        struct passing passing = old_passing(f, &plan, plan.old.num_params);
        *operand++ = hidden = build_aggregate_slot(l, aggregate_of(f, passing), &plan.result);
    }
    for (uint32_t i = 0; i < plan.old.num_params; i++) {
        ref argument = f->pool.at[old_first + 1 + i];
        send(l, at, argument, old_passing(f, &plan, i), &plan.params[i], operand);
        operand += plan.params[i].num_parts;
    }
    inst_at(f, call)->first = first;
    inst_at(f, call)->count = 1 + signature->num_params;
    receive_result(l, call, &plan, hidden);
    ph_arena_release(l->scratch, mark);
}

/* ---- The function's own parameters and results ---------------------------------------------- */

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
            add_passings(l->f, (struct passing){0}, &placement);
    }
}

static void add_variadic_params(struct lowering *l, struct abi_state state)
{
    struct func *f = l->f;
    struct variadics *variadics = &l->variadics;
    variadics->named = state;
    variadics->num_ints = take_unnamed(l, &state, TYPE_L);
    variadics->num_floats = take_unnamed(l, &state, TYPE_D);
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

static void lower_entry(struct lowering *l, bool starts_list)
{
    struct func *f = l->f;
    struct signature *signature = &f->signatures.at[0];
    struct plan plan = lower_params(l, signature);
    if (starts_list)
        add_variadic_params(l, plan.state);
    lower_results(l, signature, &plan);
    l->own_result = plan.result;
    if (plan.old.num_results)
        l->own_passing = old_passing(f, &plan, plan.old.num_params);

    ref *old = NEW_ZEROED(l->scratch, ref, plan.old.num_params);
    struct builder at = builder_before(f, first_after_params(l));
    for (ref r; (r = block_at(f, 0)->first) != at.point.before; ph_inst_unlink(f, r))
        old[inst_at(f, r)->args[0]] = r;
    ref *params = NEW(l->scratch, ref, signature->num_params);
    for (uint32_t i = 0; i < signature->num_params; i++) {
        uint8_t type = f->passings.at[signature->first + i].type;
        params[i] = build(at, (struct inst){.op = OP_PARAM, .type = type, .args = {i}});
    }
    l->last_param = signature->num_params ? params[signature->num_params - 1] : 0;

    if (plan.result.kind == BY_REFERENCE)
        l->hidden = *params++;
    for (uint32_t i = 0; i < plan.old.num_params; i++) {
        if (old[i]) {
            ref value = receive(l, at, params, old_passing(f, &plan, i), &plan.params[i]);
            take_over(at, old[i], value);
        }
        params += plan.params[i].num_parts;
    }
    if (starts_list)
        save_variadics(l, at, params);
}

static void lower_return(struct lowering *l, ref ret)
{
    struct func *f = l->f;
    ref value = inst_at(f, ret)->count ? f->pool.at[inst_at(f, ret)->first] : 0;
    if (!value && !l->hidden)
        return;
    ref parts[MAX_PARTS] = {l->hidden};
    struct builder at = builder_before(f, ret);
    if (!l->hidden)
        send(l, at, value, l->own_passing, &l->own_result, parts);
    else if (value)
        build_blit(at, l->hidden, value, (uint32_t)aggregate_of(f, l->own_passing)->size);
    uint32_t count = f->signatures.at[0].num_results, first = ph_pool_new(f, count);
    memcpy(f->pool.at + first, parts, count * sizeof *parts);
    inst_at(f, ret)->first = first;
    inst_at(f, ret)->count = count;
}

static void lower_variadic(struct lowering *l, ref r)
{
    struct func *f = l->f;
    struct inst inst = *inst_at(f, r);
    struct builder at = builder_before(f, inst.next);
    if (inst.op == OP_VASTART) {
        ph_inst_remove(f, r);
        l->abi->start_list(at, &l->variadics, inst.args[0]);
    } else {
        ph_inst_unlink(f, r);
        take_over(at, r, l->abi->next_in_list(at, inst.type, inst.args[0]));
    }
}

static bool has_vastart(const struct func *f)
{
    for (ref r = 1; f->signatures.at[0].num_named != NONE && r < f->insts.count; r++)
        if (inst_at(f, r)->op == OP_VASTART)
            return true;
    return false;
}

/* Front ends count on this, which QBE does: one stores a long in `alloc8 4`. */
static void round_slot(struct inst *slot)
{
    slot->args[0] = (uint32_t)align_up(slot->args[0], 1u << slot->sub);
}

void ph_apply_abi(struct func *f, const struct target *target, struct arena *scratch)
{
    struct arena_mark mark = arena_mark(scratch);
    struct lowering l = {.f = f, .abi = target->abi, .scratch = scratch};
    for (ref r = block_at(f, 0)->first; inst_at(f, r)->op == OP_PARAM; r = inst_at(f, r)->next)
        l.last_param = r;
    uint32_t num_parsed = f->insts.count;
    bool starts_list = has_vastart(f);
    bool changed = starts_list || !settle_in_place(&l, &f->signatures.at[0]);
    if (changed)
        lower_entry(&l, starts_list);
    for (ref r = 1; r < num_parsed; r++) {
        unsigned op = inst_at(f, r)->op;
        if (op == OP_SLOT)
            round_slot(inst_at(f, r));
        if (!op_is(op, EFFECT | ENDS))
            continue;
        if (op == OP_CALL)
            lower_call(&l, r);
        else if (op == OP_VASTART || op == OP_VAARG)
            lower_variadic(&l, r);
        else if (op == OP_RET && changed)
            lower_return(&l, r);
    }
    ph_arena_release(scratch, mark);
}
