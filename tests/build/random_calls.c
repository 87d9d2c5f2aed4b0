#include "build/random_calls.h"

#include <stdio.h>

#include "build/caller.h"

int64_t pick_number(struct caller *c)
{
    int64_t n = (int64_t)pick(c, 256) - 16;
    return pick(c, 4) ? n : (int64_t)((uint64_t)n * 0x9e3779b97f4a7c15u) >> pick(c, 64);
}

static uint32_t pick_size(struct caller *c)
{
    return errs(c) ? (uint32_t)pick_number(c) : pick(c, 40);
}

static uint32_t pick_align(struct caller *c)
{
    return errs(c) ? (uint32_t)pick_number(c) : 1u << pick(c, 5);
}

/* ---- Types and symbols ---------------------------------------------------------------------- */

phial_type pick_built_in(struct caller *c, unsigned count)
{
    return (phial_type){or_wrong(c, 1 + pick(c, errs(c) ? NUM_BUILT_IN : count))};
}

static phial_type pick_type(struct caller *c)
{
    if (c->aggregates.count && pick(c, 5) == 0)
        return (phial_type){or_wrong(c, pick_id(c, &c->aggregates))};
    return pick_built_in(c, NUM_SCALARS);
}

static phial_type value_type(phial_type type)
{
    if (type.id <= NUM_VALUE_TYPES)
        return type;
    return type.id < PHIAL_U64.id ? PHIAL_I32 : PHIAL_I64;
}

static void add_type(struct caller *c)
{
    phial_type members[MAX_LIST], type;
    unsigned count = 1 + pick(c, 3), kind = pick(c, 5);
    for (unsigned i = 0; i < count; i++)
        members[i] = pick_type(c);
    uint32_t align = pick(c, 3) ? 0 : pick_align(c);
    if (kind == 0)
        type = phial_union_type(c->b, members, count, align);
    else if (kind == 1)
        type = phial_array_type(c->b, members[0], errs(c) ? (uint64_t)pick_number(c) : pick(c, 4));
    else if (kind == 2)
        type = phial_opaque_type(c->b, pick_size(c), align ? align : 8);
    else
        type = phial_struct_type(c->b, errs(c) ? NULL : members, count, align);
    keep(c, &c->aggregates, type.id);
}

static const char *pick_name(struct caller *c, char name[static 32])
{
    static const char *const wrong[] = {NULL, "", "a\nb", "n0", "memcpy"};
    if (errs(c))
        return wrong[pick(c, sizeof wrong / sizeof *wrong)];
    snprintf(name, 32, pick(c, 8) ? "n%u" : "a \"name\" %u", c->num_names++);
    return name;
}

phial_symbol pick_symbol(struct caller *c)
{
    static const char *const imports[] = {"memcpy", "setjmp", "other", "another"};
    if (!c->symbols.count || pick(c, 4) == 0)
        return phial_declare(c->b, imports[pick(c, 4)], pick(c, 8) ? 0 : PHIAL_EXTERN);
    return (phial_symbol){or_wrong(c, pick_id(c, &c->symbols))};
}

static void add_item(struct caller *c)
{
    unsigned kind = pick(c, 5);
    int64_t n = pick_number(c);
    if (kind == 0)
        phial_data_int(c->b, (phial_type){or_wrong(c, PHIAL_I8.id + pick(c, 6))}, n);
    else if (kind == 1)
        phial_data_float(c->b, (phial_type){or_wrong(c, PHIAL_F32.id + pick(c, 2))}, (double)n / 7);
    else if (kind == 2)
        phial_data_bytes(c->b, errs(c) ? NULL : &n, sizeof n);
    else if (kind == 3)
        phial_data_zeros(c->b, pick_size(c));
    else
        phial_data_address(c->b, PHIAL_PTR, pick_symbol(c), n % 64);
}

static void add_data(struct caller *c)
{
    char name[32];
    bool is_thread = pick(c, 6) == 0;
    unsigned flags = errs(c) ? pick(c, 256) : pick(c, 2) | (is_thread ? PHIAL_THREAD : 0);
    uint32_t align = pick_align(c);
    phial_symbol symbol = phial_begin_data(c->b, pick_name(c, name), flags, align);
    for (unsigned n = pick(c, 5); n > 0; n--)
        add_item(c);
    if (!errs(c))
        phial_end_data(c->b);
    if (!is_thread && pick(c, 6) == 0)
        phial_set_section(c->b, symbol, errs(c) ? NULL : ".mine", "aw");
    if (is_thread && c->block)
        keep(c, &c->block->values, phial_address_of(c->b, symbol).id);
    else if (!is_thread)
        keep(c, &c->symbols, symbol.id);
}

/* ---- Values --------------------------------------------------------------------------------- */

static phial_value make_constant(struct caller *c, phial_type type)
{
    int64_t n = pick_number(c);
    if (type.id == PHIAL_F32.id)
        return phial_f32(c->b, (float)n / 3);
    if (type.id == PHIAL_F64.id)
        return phial_f64(c->b, (double)n / 3);
    if (type.id == PHIAL_I64.id && pick(c, 3) == 0)
        return phial_address_of(c->b, pick_symbol(c));
    return phial_int(c->b, type, n);
}

static phial_value value_from(struct caller *c, const struct block *block, phial_type type)
{
    type = value_type(type);
    for (int tries = 0; tries < 6 && block->values.count; tries++) {
        phial_value value = {pick_id(c, &block->values)};
        if (phial_type_of(c->b, value).id == type.id)
            return (phial_value){or_wrong(c, value.id)};
    }
    return make_constant(c, type);
}

phial_value pick_value(struct caller *c, phial_type type)
{
    return value_from(c, c->block, type);
}

static phial_value compute(struct caller *c)
{
    static phial_value (*const binary[])(phial_builder *, phial_value, phial_value) = {
        phial_add, phial_sub, phial_mul, phial_div, phial_udiv, phial_rem, phial_urem,
        phial_and, phial_or,  phial_xor, phial_shl, phial_shr,  phial_sar};
    phial_type from = pick_built_in(c, NUM_SCALARS), type = value_type(from);
    bool is_float = type.id > PHIAL_I64.id && !errs(c);
    phial_value x = pick_value(c, type);
    switch (pick(c, 8)) {
    case 0:
        return pick(c, 2) ? phial_neg(c->b, x) : phial_bitcast(c->b, x);
    case 1:
        return phial_convert(c->b, pick_built_in(c, NUM_SCALARS), from, x);
    case 2: {
        unsigned condition = pick(c, errs(c) ? 14 : is_float ? PHIAL_ULT : PHIAL_ORDERED);
        return phial_compare(c->b, (phial_condition)condition, x, pick_value(c, type));
    }
    default: {
        unsigned op = pick(c, is_float ? 4 : sizeof binary / sizeof *binary);
        return binary[op](c->b, x, pick_value(c, type));
    }
    }
}

static phial_value access_memory(struct caller *c)
{
    phial_type type = pick_built_in(c, NUM_SCALARS);
    phial_value address = pick_value(c, PHIAL_PTR), other = pick_value(c, PHIAL_PTR);
    int64_t offset = pick(c, 2) ? 0 : pick_number(c);
    uint32_t size = pick_size(c);
    unsigned kind = pick(c, 12);
    if (kind < 4)
        return phial_load_at(c->b, type, address, offset);
    if (kind == 4)
        return phial_slot(c->b, size, pick_align(c));
    if (kind == 5)
        return phial_alloca(c->b, pick(c, 2) ? phial_i64(c->b, size) : phial_neg(c->b, other));
    if (kind == 6)
        return phial_va_arg(c->b, value_type(type), address);
    if (kind == 7 && (c->is_variadic || errs(c)))
        phial_va_start(c->b, address);
    else if (kind == 8)
        phial_blit(c->b, address, other, size);
    else
        phial_store_at(c->b, type, address, offset, pick_value(c, type));
    return (phial_value){0};
}

static phial_value call(struct caller *c)
{
    phial_arg args[MAX_LIST];
    phial_value values[MAX_LIST];
    unsigned count = pick(c, MAX_LIST + 1), ellipsis = pick(c, 16), env = pick(c, 16);
    for (unsigned i = 0; i < count; i++) {
        args[i].type = i == ellipsis ? PHIAL_ELLIPSIS : i == env ? PHIAL_ENV : pick_type(c);
        args[i].value = values[i] = pick_value(c, args[i].type);
    }
    phial_type result = pick(c, 3) ? pick_type(c) : PHIAL_VOID;
    phial_value callee =
        pick(c, 4) ? phial_address_of(c->b, pick_symbol(c)) : pick_value(c, PHIAL_PTR);
    return pick(c, 2) ? phial_call(c->b, result, callee, errs(c) ? NULL : values, count)
                      : phial_call_typed(c->b, result, callee, args, count);
}

static phial_value use_variable(struct caller *c)
{
    if (c->num_variables == 0 || (c->num_variables < ROOM && pick(c, 5) == 0)) {
        phial_type type = c->variables[c->num_variables].type = pick_built_in(c, NUM_SCALARS);
        c->variables[c->num_variables++].handle =
            phial_new_variable(c->b, type, pick(c, 2) ? "v" : NULL);
    }
    unsigned i = pick(c, c->num_variables);
    phial_variable variable = {or_wrong(c, c->variables[i].handle.id)};
    if (pick(c, 2))
        return phial_get(c->b, variable);
    phial_set(c->b, variable, pick_value(c, c->variables[i].type));
    return (phial_value){0};
}

static phial_value add_phi(struct caller *c)
{
    if (c->num_phis == ROOM || (c->block == c->blocks && !errs(c)))
        return (phial_value){0};
    c->phis[c->num_phis].block = c->block;
    return c->phis[c->num_phis++].handle = phial_phi(c->b, pick_built_in(c, NUM_VALUE_TYPES));
}

/* ---- Blocks and functions ------------------------------------------------------------------- */

static struct block *add_block(struct caller *c)
{
    struct block *block = &c->blocks[c->num_blocks++];
    *block = (struct block){.handle = phial_new_block(c->b)};
    c->any.at[c->any.count++ % ROOM] = block->handle.id;
    return block;
}

/* Makes a block a successor of the current one. */
phial_block pick_target(struct caller *c)
{
    unsigned here = (unsigned)(c->block - c->blocks);
    struct block *target = &c->blocks[pick(c, c->num_blocks)];
    if (target == c->blocks || target->is_sealed) {
        target = add_block(c);
        target->is_sealed = pick(c, 2);
        if (target->is_sealed)
            target->values = c->block->values;
    }
    if (target->num_preds == 0 || target->preds[target->num_preds - 1] != here)
        target->preds[target->num_preds++] = here;
    return (phial_block){or_wrong(c, target->handle.id)};
}

static void end_block(struct caller *c)
{
    unsigned kind = c->num_blocks + 2 > ROOM ? 0 : pick(c, 12);
    if (c->extends && c->num_blocks + MAX_LIST <= ROOM && pick(c, 3) == 0) {
        end_with_extension(c);
    } else if (kind > 5) {
        phial_value condition = pick_value(c, pick_built_in(c, 2));
        phial_block taken = pick_target(c);
        phial_branch(c->b, condition, taken, pick_target(c));
    } else if (kind > 2) {
        phial_jump(c->b, pick_target(c));
    } else if (kind == 2) {
        phial_trap(c->b);
    } else if (c->num_results) {
        phial_value first = pick_value(c, PHIAL_I64), second = pick_value(c, PHIAL_I64);
        phial_return_values(c->b, (phial_value[]){first, second, first}, c->num_results);
    } else if (c->result.id == PHIAL_VOID.id || errs(c)) {
        phial_return_void(c->b);
    } else {
        phial_return(c->b, pick_value(c, c->result));
    }
    c->block->ended = true;
}

/* Returns false if all have ended. */
static bool enter_any(struct caller *c)
{
    for (unsigned i = 0, start = pick(c, c->num_blocks); i < c->num_blocks; i++) {
        c->block = &c->blocks[(start + i) % c->num_blocks];
        if (!c->block->ended) {
            phial_enter(c->b, (phial_block){or_wrong(c, c->block->handle.id)});
            return true;
        }
    }
    return false;
}

static void add_step(struct caller *c)
{
    static phial_value (*const makers[])(struct caller *) = {
        compute, compute, compute, access_memory, use_variable, use_variable, call, add_phi};
    unsigned kind = pick(c, 40);
    if (kind == 0)
        add_data(c);
    else if (kind == 1)
        keep(c, &c->symbols, phial_string(c->b, errs(c) ? NULL : "\"text\"\\\n").id);
    else if (kind == 2 && c->num_blocks < ROOM)
        add_block(c);
    else if (kind < 6 && (c->has_lines || errs(c)))
        phial_set_line(c->b, 1 + pick_size(c), kind);
    else if (kind == 6)
        enter_any(c);
    else if (kind > 27 && c->extends)
        keep(c, &c->block->values, add_extension(c).id);
    else
        keep(c, &c->block->values, makers[kind % 8](c).id);
}

static void give_phi_inputs(struct caller *c)
{
    for (unsigned i = 0; i < c->num_phis; i++) {
        phial_value phi = c->phis[i].handle;
        for (unsigned p = c->phis[i].block->num_preds; p-- > 0 && !errs(c);) {
            const struct block *from = &c->blocks[c->phis[i].block->preds[p]];
            phial_value value = value_from(c, from, phial_type_of(c->b, phi));
            phial_phi_input(c->b, phi, (phial_block){or_wrong(c, from->handle.id)}, value);
        }
    }
}

static void begin_function(struct caller *c)
{
    char name[32];
    phial_type params[MAX_LIST + 1];
    unsigned count = pick(c, MAX_LIST + 1), env = pick(c, 16);
    for (unsigned i = 0; i < count; i++)
        params[i] = i == env ? PHIAL_ENV : pick_type(c);
    params[count] = PHIAL_ELLIPSIS;
    c->is_variadic = pick(c, 5) == 0;
    c->has_lines = pick(c, 4) == 0;

    if (c->has_lines)
        phial_set_file(c->b, pick(c, 2) ? "one.c" : "two.c");
    c->result = pick(c, 4) ? pick_type(c) : PHIAL_VOID;
    unsigned flags = errs(c) ? pick(c, 256) : pick(c, 4) ? PHIAL_EXPORT : 0;
    flags |= c->extends ? pick_attributes(c) : 0;
    phial_symbol symbol = phial_begin_function(c->b, pick_name(c, name), flags, c->result, params,
                                               count + c->is_variadic);
    keep(c, &c->symbols, symbol.id);
    c->num_results = c->extends && c->result.id == PHIAL_VOID.id ? pick(c, 4) : 0;
    if (c->num_results)
        phial_set_results(c->b, (phial_type[]){PHIAL_I64, PHIAL_I64, PHIAL_I64}, c->num_results);
    c->block = c->blocks;
    *c->block = (struct block){.handle = phial_current_block(c->b)};
    c->num_blocks = 1;
    c->num_variables = c->num_phis = 0;
    for (unsigned i = 0; i < count + errs(c); i++)
        keep(c, &c->block->values, phial_param(c->b, i).id);
}

static void add_function(struct caller *c)
{
    begin_function(c);
    do {
        for (unsigned n = pick(c, 10); n > 0; n--)
            add_step(c);
        if (!errs(c))
            end_block(c);
    } while (errs(c) ? pick(c, 2) : enter_any(c));
    give_phi_inputs(c);
    if (!errs(c))
        phial_end_function(c->b);
    c->block = NULL;
}

void make_random_calls(phial_builder *b, const uint8_t *bytes, size_t size)
{
    struct caller c = {.b = b, .next = bytes, .end = size ? bytes + size : bytes};
    unsigned wildness = pick(&c, 16);
    c.wildness = wildness % 2 ? 1 + wildness / 4 : 0;
    c.extends = wildness & 2;
    while (c.next != c.end) {
        unsigned kind = pick(&c, 8);
        if (kind < 3)
            add_type(&c);
        else if (kind == 3)
            add_data(&c);
        else
            add_function(&c);
    }
}
