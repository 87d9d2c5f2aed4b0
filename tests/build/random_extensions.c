/* Random calls for the operations and attributes that QBE lacks. */
#include "build/caller.h"

static phial_type pick_integer(struct caller *c)
{
    phial_type type = pick_built_in(c, NUM_SCALARS);
    return type.id == PHIAL_F32.id || type.id == PHIAL_F64.id ? PHIAL_I64 : type;
}

static phial_order pick_order(struct caller *c, phial_order usual)
{
    if (errs(c))
        return (phial_order)pick(c, 7);
    return pick(c, 2) ? usual : pick(c, 2) ? PHIAL_RELAXED : PHIAL_SEQ_CST;
}

static phial_value synchronise(struct caller *c)
{
    phial_type type = pick_integer(c);
    phial_value address = pick_value(c, PHIAL_PTR), x = pick_value(c, type);
    phial_value y = pick_value(c, type);
    phial_order order = pick_order(c, PHIAL_ACQ_REL);
    switch (pick(c, 8)) {
    case 0:
        return phial_volatile_load(c->b, type, address, pick_number(c));
    case 1:
        return phial_atomic_load(c->b, type, address, pick_order(c, PHIAL_ACQUIRE));
    case 2:
        return phial_atomic_update(c->b, (phial_update)pick(c, 6 + errs(c)), type, address, x,
                                   order);
    case 3:
        return phial_compare_and_swap(c->b, type, address, x, y, order);
    case 4:
        phial_volatile_store(c->b, type, address, pick_number(c), x);
        break;
    case 5:
        phial_atomic_store(c->b, type, address, x, pick_order(c, PHIAL_RELEASE));
        break;
    case 6:
        phial_fence(c->b, order);
        break;
    default:
        if (!errs(c))
            phial_store_at(c->b, type, address, 0, x);
        phial_promise_access(c->b, pick(c, 2) ? PHIAL_PLAIN_MEMORY : PHIAL_IN_BOUNDS);
    }
    return (phial_value){0};
}

static phial_value use_collector(struct caller *c)
{
    if (c->has_lines) /* the code that keeps a reference may have another line in text */
        return (phial_value){0};
    phial_value x = pick_value(c, PHIAL_I64), y = pick_value(c, pick_built_in(c, NUM_VALUE_TYPES));
    phial_value callee = phial_address_of(c->b, pick_symbol(c));
    unsigned kind = pick(c, 4);
    if (kind == 0)
        return phial_reference(c->b, x);
    if (kind == 1)
        return phial_load_at(c->b, PHIAL_REF, x, 8);
    if (kind == 2)
        return phial_safepoint_call(c->b, PHIAL_REF, callee, PHIAL_VALUES(x, y));
    phial_guard(c->b, pick_value(c, PHIAL_I32), kind, callee, PHIAL_VALUES(x, y));
    return (phial_value){0};
}

static phial_value call_for_results(struct caller *c)
{
    const phial_type types[] = {PHIAL_I64, PHIAL_F32, PHIAL_I32, PHIAL_I64, PHIAL_F64};
    phial_value results[5], x = pick_value(c, PHIAL_I32);
    phial_value callee = phial_address_of(c->b, pick_symbol(c));
    unsigned count = 1 + pick(c, 5);
    phial_call_results(c->b, types, count, callee, PHIAL_ARGS({PHIAL_I32, x}), results);
    return results[pick(c, count)];
}

static phial_value compute_integer(struct caller *c)
{
    static phial_value (*const unary[])(phial_builder *, phial_value) = {
        phial_clz, phial_ctz, phial_popcnt, phial_bswap, phial_abs};
    static phial_value (*const binary[])(phial_builder *, phial_value, phial_value) = {
        phial_mulh, phial_umulh, phial_rotl, phial_rotr, phial_umin, phial_umax, phial_min};
    phial_type type = pick_built_in(c, 2);
    phial_value x = pick_value(c, type), y = pick_value(c, type), wrapped;
    unsigned kind = pick(c, 6), choice = pick(c, 210);
    if (kind == 0)
        return unary[choice % 5](c->b, x);
    if (kind == 1)
        return (choice % 2 ? phial_add_no_wrap : phial_shl_no_wrap)(c->b, x, y, 1 + choice % 3);
    if (kind == 2)
        return phial_select(c->b, pick_value(c, pick_built_in(c, 2)), x, y);
    if (kind > 3)
        return binary[choice % 7](c->b, x, y);
    phial_value flag = phial_overflows(c->b, (phial_overflow)pick(c, 6 + errs(c)), x, y, &wrapped);
    return choice % 2 ? flag : wrapped;
}

static phial_value compute_float(struct caller *c)
{
    static phial_value (*const unary[])(phial_builder *, phial_value) = {
        phial_sqrt, phial_floor, phial_ceil, phial_trunc, phial_nearest, phial_abs};
    phial_type type = {or_wrong(c, PHIAL_F32.id + pick(c, 2))};
    phial_value x = pick_value(c, type), y = pick_value(c, type);
    unsigned kind = pick(c, 8);
    return kind < 6 ? unary[kind](c->b, x) : (kind == 6 ? phial_max : phial_copysign)(c->b, x, y);
}

static phial_value name_for_debuggers(struct caller *c)
{
    if (!c->has_lines && !errs(c))
        return (phial_value){0};
    phial_debug_type type = phial_debug_scalar(c->b, PHIAL_DEBUG_SIGNED, "long", 8);
    type = phial_debug_pointer(c->b, (phial_debug_type){or_wrong(c, type.id)});
    bool has_scope = pick(c, 2);
    if (has_scope)
        phial_debug_begin_scope(c->b);
    phial_set_line(c->b, 1 + pick(c, 99), 0);
    phial_value value = phial_neg(c->b, pick_value(c, PHIAL_I64));
    if (c->num_variables && pick(c, 2))
        phial_debug_variable(c->b, c->variables[pick(c, c->num_variables)].handle, type, "v", 0);
    else if (c->block == c->blocks) /* text cannot name a value that nothing reaches */
        phial_debug_value(c->b, value, type, "x", pick(c, 2) ? 0 : PHIAL_DEBUG_AT);
    if (has_scope != errs(c))
        phial_debug_end_scope(c->b);
    return value;
}

static phial_value read_caught(struct caller *c)
{
    return pick(c, 2) ? phial_exception(c->b) : phial_selector(c->b);
}

phial_value add_extension(struct caller *c)
{
    static phial_value (*const makers[])(struct caller *) = {
        synchronise,   use_collector,      call_for_results, compute_integer, compute_integer,
        compute_float, name_for_debuggers, read_caught,      add_vector,      add_vector};
    return makers[pick(c, sizeof makers / sizeof *makers)](c);
}

static void end_with_switch(struct caller *c)
{
    phial_case cases[MAX_LIST - 1];
    unsigned count = pick(c, MAX_LIST), step = errs(c) ? 0 : 1 + pick(c, 2) * pick(c, 99);
    phial_value value = pick_value(c, pick_built_in(c, 2));
    for (unsigned i = 0; i < count; i++) {
        phial_block target = pick_target(c);
        cases[i] = (phial_case){3 - (int64_t)i * step, target, pick(c, 9)};
    }
    phial_block otherwise = pick_target(c);
    if (pick(c, 2))
        phial_switch(c->b, value, otherwise, cases, count);
    else
        phial_switch_weighted(c->b, value, otherwise, pick(c, 9), cases, count);
}

/* The block that the call returns to is not one of the caller's, so it leads nowhere. */
static void end_with_landing(struct caller *c)
{
    phial_value types[MAX_LIST], x = pick_value(c, PHIAL_I64);
    unsigned count = pick(c, 3);
    for (unsigned i = 0; i < count; i++)
        types[i] = errs(c)      ? x
                   : pick(c, 4) ? phial_address_of(c->b, phial_declare(c->b, "type", 0))
                                : phial_i64(c->b, 0);
    if (pick(c, 2))
        phial_set_personality(
            c->b, errs(c) ? x : phial_address_of(c->b, phial_declare(c->b, "personality", 0)));
    phial_value callee = phial_address_of(c->b, pick_symbol(c));
    phial_block landing = pick_target(c);
    phial_type result = c->has_lines || pick(c, 2) ? PHIAL_I64 : PHIAL_REF;
    if (!errs(c))
        x = phial_call(c->b, result, callee, PHIAL_VALUES(x));
    phial_unwind_to(c->b, landing, errs(c) ? NULL : types, count);
    phial_resume(c->b, x);
}

void end_with_extension(struct caller *c)
{
    unsigned kind = pick(c, 8), weight = pick(c, 100);
    if (kind > 2) {
        (kind > 5 ? end_with_landing : end_with_switch)(c);
        return;
    }
    phial_value x = pick_value(c, PHIAL_I64);
    if (kind == 0) {
        phial_tail_call(c->b, phial_address_of(c->b, pick_symbol(c)), PHIAL_ARGS({PHIAL_I64, x}));
        return;
    }
    phial_block first = pick_target(c), second = pick_target(c);
    if (kind == 1) {
        phial_branch_weighted(c->b, x, first, weight, second, pick(c, 100));
        return;
    }
    x = phial_add(c->b, x, phial_address_of(c->b, phial_block_symbol(c->b, first)));
    phial_jump_indirect(c->b, x, PHIAL_BLOCKS(first, second));
}

unsigned pick_attributes(struct caller *c)
{
    static const unsigned flags[] = {PHIAL_WEAK,         PHIAL_HIDDEN,        PHIAL_NEVER_INLINE,
                                     PHIAL_NO_RETURN,    PHIAL_COLD,          PHIAL_LIBC,
                                     PHIAL_PLAIN_MEMORY, PHIAL_RETURNS_TWICE, PHIAL_IN_BOUNDS,
                                     PHIAL_NO_COLLECTOR, PHIAL_ALWAYS_INLINE};
    return pick(c, 3) ? 0 : flags[pick(c, sizeof flags / sizeof *flags)];
}
