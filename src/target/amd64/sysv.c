/* The System V calling convention for x86-64. */
#include "mach/abi/abi.h"

#include "mach/abi/variadic.h"
#include "mach/symbol.h"
#include "target/amd64/amd64.h"
#include "target/targets.h"

enum { NUM_INT_ARGS = 6, NUM_FLOAT_ARGS = 8 };

/* The fields of a va_list, and the layout of the area where argument registers are saved. */
enum { LIST_INT_OFFSET = 0, LIST_FLOAT_OFFSET = 4, LIST_STACK = 8, LIST_SAVED = 16 };
enum { SAVED_FLOATS = 8 * NUM_INT_ARGS, SAVED_SIZE = SAVED_FLOATS + 16 * NUM_FLOAT_ARGS };

static const uint8_t int_args[NUM_INT_ARGS] = {RDI, RSI, RDX, RCX, R8, R9};
static const uint8_t int_results[] = {RAX, RDX};

/* Finds the eightbytes and their classes. Returns false for the class MEMORY. A register holds up
 * to `widest` bytes. */
static bool classify(const struct aggregate *aggregate, enum type type, unsigned widest,
                     struct placement *placement)
{
    if (!aggregate) {
        placement->parts[placement->num_parts++] = (struct part){.type = type};
        return true;
    }
    if (aggregate->opaque || aggregate->size > widest)
        return false;
    const uint32_t *starts = aggregate->starts;
    uint32_t ints = starts[SCALAR_B] | starts[SCALAR_H] | starts[SCALAR_W] | starts[SCALAR_L];
    uint32_t floats = starts[SCALAR_S] | starts[SCALAR_D];
    uint32_t vectors = starts[SCALAR_V16] | starts[SCALAR_V32];
    /* SSE and then SSEUP: a vector fills it, and a float may share the first eightbyte. */
    if (vectors == 1 && !ints && !(floats >> 8) &&
        (aggregate->size == VECTOR_SIZE || starts[SCALAR_V32])) {
        uint32_t size = (uint32_t)aggregate->size;
        placement->parts[placement->num_parts++] =
            (struct part){.type = ph_vector_type(ACCESS_L, size), .size = size};
        return true;
    }
    if (aggregate->size > VECTOR_SIZE)
        return false;
    floats |= vectors * 0x0101;
    for (unsigned offset = 0; offset < aggregate->size; offset += 8) {
        struct part part = {.offset = offset, .size = MIN(8, aggregate->size - offset)};
        if (ints >> offset & 0xff)
            part.type = int_type_for(part.size);
        else if (floats >> offset & 0xff)
            part.type = part.size == 4 ? TYPE_S : TYPE_D;
        else
            continue; /* padding takes no register */
        placement->parts[placement->num_parts++] = part;
    }
    return true;
}

/* Gives a register to every part, or else to none. */
static bool take_registers(struct abi_state *state, const uint8_t *int_regs,
                           struct placement *placement)
{
    unsigned ints = state->ints, floats = state->floats;
    for (unsigned i = 0; i < placement->num_parts; i++) {
        struct part *part = &placement->parts[i];
        bool is_sse = class_of(part->type) == CLASS_FLOAT;
        if (is_sse ? floats == NUM_FLOAT_ARGS : ints == NUM_INT_ARGS)
            return false;
        part->home = HOME_REGISTER;
        part->where = is_sse ? floats++ : int_regs[ints++];
    }
    state->ints = ints;
    state->floats = floats;
    return true;
}

/* The save area has no room for more than 16 bytes of a register. */
static unsigned widest_in_register(const struct abi_state *state, bool named)
{
    return state->has_wide_vectors && named ? WIDE_VECTOR_SIZE : VECTOR_SIZE;
}

static void place_result(struct abi_state *state, const struct aggregate *aggregate, enum type type,
                         struct placement *placement)
{
    /* The IL gives an empty result a hidden pointer too. */
    if (classify(aggregate, type, widest_in_register(state, true), placement) &&
        placement->num_parts) {
        assert(placement->num_parts <= sizeof int_results);
        take_registers(&(struct abi_state){0}, int_results, placement);
        return;
    }
    *placement = (struct placement){BY_REFERENCE, 1, {{.type = TYPE_L}}};
    take_registers(state, int_args, placement);
}

static void place_param(struct abi_state *state, const struct aggregate *aggregate, enum type type,
                        bool named, struct placement *placement)
{
    if (!aggregate && !is_float(type) && state->ints < NUM_INT_ARGS) { /* as nearly all are */
        placement->num_parts = 1;
        placement->parts[0] = (struct part){type, HOME_REGISTER, .where = int_args[state->ints++]};
        return;
    }
    if (classify(aggregate, type, widest_in_register(state, named), placement) &&
        take_registers(state, int_args, placement))
        return;
    struct part whole = {.type = aggregate ? TYPE_L : type, .home = HOME_STACK};
    whole.where =
        aggregate ? take_stack(state, aggregate->size, aggregate->align) : take_stack(state, 8, 8);
    *placement = (struct placement){aggregate ? ON_STACK : IN_PARTS, 1, {whole}};
}

/* Saving the float registers whatever %al says is cheaper than asking, and always safe. */
static uint32_t save_area_size(const struct variadics *variadics)
{
    (void)variadics;
    return SAVED_SIZE;
}

static void save_variadics(struct builder at, struct variadics *variadics)
{
    for (unsigned i = 0; i < variadics->num_ints; i++)
        build_store(at, TYPE_L, variadics->saved, 8 * (variadics->named.ints + i),
                    variadics->ints[i]);
}

static void start_list(struct builder at, const struct variadics *variadics, ref list)
{
    unsigned ints = 8 * variadics->named.ints, floats = SAVED_FLOATS + 16 * variadics->named.floats;
    build_store(at, TYPE_W, list, LIST_INT_OFFSET, ph_const(at.f, TYPE_W, ints));
    build_store(at, TYPE_W, list, LIST_FLOAT_OFFSET, ph_const(at.f, TYPE_W, floats));
    build_store(at, TYPE_L, list, LIST_STACK, variadics->stack);
    build_store(at, TYPE_L, list, LIST_SAVED, variadics->saved);
}

static ref next_in_list(struct builder at, enum type type, ref list)
{
    static const struct variadic_list floats = {LIST_FLOAT_OFFSET, LIST_SAVED, LIST_STACK, 16,
                                                SAVED_SIZE};
    if (type_size(type) == WIDE_VECTOR_SIZE)
        return build_next_on_stack(at, type, list, LIST_STACK);
    int32_t step = is_vector(type) ? VECTOR_SIZE : 8;
    struct variadic_list ints = {LIST_INT_OFFSET, LIST_SAVED, LIST_STACK, step,
                                 SAVED_FLOATS + 8 - step};
    return build_next_variadic(at, type, list, is_listed_with_floats(at.f, type) ? &floats : &ints);
}

/* Front ends leave out the `...` when nothing follows it, as in printf("x"). */
static bool may_lack_marker(const struct func *f, const struct inst *call)
{
    ref last = f->pool.at[call->first + call->count - 1];
    if (call->count == 1 || inst_at(f, last)->op != OP_SYMBOL)
        return false;
    symbol_index callee = direct_callee(f, call);
    return callee != NONE && f->module->symbols.at[callee].definition == NONE &&
           !passes_env(f, call);
}

/* %al holds the number of vector registers that carry arguments. */
static uint32_t count_vector_args(const struct func *f, const struct inst *call)
{
    const struct signature *signature = &f->signatures.at[call->signature];
    if (signature->num_named == NONE && !may_lack_marker(f, call))
        return NONE;
    uint32_t count = 0;
    for (uint32_t i = 0; i < signature->num_params; i++) {
        const struct passing *passing = &f->passings.at[signature->first + i];
        count += class_of(passing->type) == CLASS_FLOAT && passing->home == HOME_REGISTER;
    }
    return count;
}

/* ---- Apple ---------------------------------------------------------------------------------- */

/* Its compiler leaves the psABI for 32 bytes. Without AVX, such a vector is aligned to 16 bytes and
 * comes back in two registers. With AVX, a variadic function takes none in a register. */
static void place_apple_result(struct abi_state *state, const struct aggregate *aggregate,
                               enum type type, struct placement *placement)
{
    if (type_size(type) < WIDE_VECTOR_SIZE || state->has_wide_vectors ||
        !aggregate->starts[SCALAR_V32]) {
        place_result(state, aggregate, type, placement);
        return;
    }
    for (unsigned i = 0; i < 2; i++)
        placement->parts[placement->num_parts++] =
            (struct part){TYPE_L2, HOME_REGISTER, i * VECTOR_SIZE, VECTOR_SIZE, i};
}

static void place_apple_param(struct abi_state *state, const struct aggregate *aggregate,
                              enum type type, bool named, struct placement *placement)
{
    static const struct aggregate halves = {.size = WIDE_VECTOR_SIZE, .align = VECTOR_SIZE};
    if (type_size(type) == WIDE_VECTOR_SIZE && !state->has_wide_vectors)
        aggregate = &halves;
    place_param(state, aggregate, type, named && !state->is_variadic, placement);
}

static ref next_in_apple_list(struct builder at, enum type type, ref list)
{
    if (type_size(type) < WIDE_VECTOR_SIZE || at.f->module->features & HAS_WIDE_VECTORS)
        return next_in_list(at, type, list);
    ref halves[2];
    for (unsigned i = 0; i < 2; i++)
        halves[i] = build_next_on_stack(at, TYPE_L2, list, LIST_STACK);
    return build(
        at, (struct inst){
                .op = OP_VJOIN, .type = type, .from = TYPE_L2, .args = {halves[0], halves[1]}});
}

/* ---- Registers ------------------------------------------------------------------------------ */

#define CALLEE_SAVED (1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15)

/* Those that need no REX prefix come first. %r12 and %r13 take an extra byte as a base. */
static const uint8_t int_order[] = {RAX, RCX, RDX, RSI, RDI, R8,  R9, R10,
                                    R11, RBX, RBP, R14, R15, R12, R13};
static const uint8_t float_order[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};

static const phial_ra_class classes[NUM_CLASSES] = {
    {REGISTER_CLASS(CLASS_INT, ph_amd64_registers, int_order, CALLEE_SAVED)},
    {REGISTER_CLASS(CLASS_FLOAT, ph_amd64_registers, float_order, 0)},
};

/* clang-format off */
#define SYSV_CONVENTION(target)                                                                    \
    .machine = {.name = (target), .classes = classes, .num_classes = NUM_CLASSES},                 \
    .call_clobbers = {0xffff & ~(CALLEE_SAVED | 1 << RSP), 0xffff},                                \
    .saved_sizes = {[CLASS_INT] = 8},                                                              \
    .scratch_vector = 15,                                                                          \
    .stack_align = 16,                                                                             \
    .red_zone = 128,                                                                               \
    .guard_size = 4096,                                                                            \
    .framing = &ph_amd64_framing,                                                                  \
    .exception_regs = {RAX, RDX},                                                                  \
    .result_regs = {{6, {RAX, RDX, RCX, RSI, RDI, R8}}, {8, {0, 1, 2, 3, 4, 5, 6, 7}}},            \
    .returns_hidden_pointer = true,                                                                \
    .num_float_args = NUM_FLOAT_ARGS,                                                              \
    .env_reg = RAX,                                                                                \
    .env_excludes_variadics = true,                                                                \
    .variadic_mark = count_vector_args,                                                            \
    .mark_reg = RAX,                                                                               \
    .save_area_size = save_area_size,                                                              \
    .save_variadics = save_variadics,                                                              \
    .start_list = start_list
/* clang-format on */

const struct abi ph_amd64_sysv = {SYSV_CONVENTION("amd64_sysv"), .has_local_exec = true,
                                  .can_skip_stubs = true,        .place_result = place_result,
                                  .place_param = place_param,    .next_in_list = next_in_list};
const struct abi ph_amd64_apple = {
    SYSV_CONVENTION("amd64_apple"), APPLE_SYMBOLS, .place_result = place_apple_result,
    .place_param = place_apple_param, .next_in_list = next_in_apple_list};
