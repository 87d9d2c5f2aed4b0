/* The RISC-V psABI's calling convention for LP64D.
 *
 * A word that is an integer travels with its sign extended, which extend.c sees to. The parts of
 * an aggregate come with no such promise, so they travel as longs. */
#include "mach/abi/abi.h"

#include "mach/abi/variadic.h"
#include "target/rv64/rv64.h"
#include "target/targets.h"

/* The float argument registers have the same numbers as a0 to a7. */
enum { NUM_ARGS = 8, ENV = 30 };

static struct part member_part(unsigned scalar, uint64_t start)
{
    static const uint8_t sizes[NUM_SCALARS] = {[SCALAR_B] = 1, [SCALAR_H] = 2, [SCALAR_W] = 4,
                                               [SCALAR_L] = 8, [SCALAR_S] = 4, [SCALAR_D] = 8};
    enum type type = scalar == SCALAR_S ? TYPE_S : scalar == SCALAR_D ? TYPE_D : TYPE_L;
    return (struct part){.type = type, .offset = (uint32_t)start, .size = sizes[scalar]};
}

/* Returns the number of members, if a structure has one or two at any depth; else 0. Empty members
 * do not count, but a flexible array has no known number. */
static unsigned flatten(const struct aggregate *aggregate, struct part *parts)
{
    if (aggregate->opaque || aggregate->has_union || aggregate->has_flexible_array ||
        aggregate->num_scalars == MANY_SCALARS)
        return 0;
    for (unsigned scalar = 0; scalar < NUM_SCALARS; scalar++)
        if (aggregate->starts[scalar] & 1)
            parts[0] = member_part(scalar, 0);
    if (aggregate->num_scalars == 2)
        parts[1] = member_part(aggregate->last_scalar, aggregate->last_start);
    return aggregate->num_scalars;
}

/* The hardware floating-point convention: for what holds a float, and finds all its registers. */
static bool place_with_floats(struct abi_state *state, const struct aggregate *aggregate,
                              enum type type, struct placement *placement)
{
    struct part *parts = placement->parts;
    parts[0] = (struct part){.type = type};
    unsigned count = aggregate ? flatten(aggregate, parts) : 1, floats = 0;
    for (unsigned i = 0; i < count; i++)
        floats += is_float(parts[i].type);
    if (!floats || state->floats + floats > NUM_ARGS || state->ints + count - floats > NUM_ARGS)
        return false;
    for (unsigned i = 0; i < count; i++) {
        parts[i].home = HOME_REGISTER;
        parts[i].where = A0 + (is_float(parts[i].type) ? state->floats++ : state->ints++);
    }
    placement->num_parts = count;
    return true;
}

static void add_integer(struct abi_state *state, struct placement *placement, struct part part,
                        uint32_t align)
{
    part.home = state->ints < NUM_ARGS ? HOME_REGISTER : HOME_STACK;
    part.where = part.home == HOME_REGISTER ? A0 + state->ints++ : take_stack(state, 8, align);
    placement->parts[placement->num_parts++] = part;
}

/* The integer convention. An opaque type may hold anything, so it goes as a large one does. */
static void place_in_integers(struct abi_state *state, const struct aggregate *aggregate,
                              enum type type, bool named, struct placement *placement)
{
    if (!aggregate) {
        /* A single on the stack too, where it lacks the ones that a float register needs. */
        bool stays_double = type == TYPE_D && state->ints == NUM_ARGS;
        struct part part = {.type = stays_double ? TYPE_D : int_type_for(type_size(type))};
        add_integer(state, placement, part, 8);
    } else if (aggregate->opaque || aggregate->size > 16) {
        placement->kind = BY_REFERENCE;
        add_integer(state, placement, (struct part){.type = TYPE_L}, 8);
    } else {
        for (uint32_t offset = 0; offset < aggregate->size; offset += 8) {
            uint32_t align = offset == 0 ? MAX(aggregate->align, 8) : 8;
            if (!named && align == 16)
                state->ints += state->ints % 2;
            struct part part = {.type = TYPE_L, .offset = offset};
            part.size = (uint32_t)MIN(8, aggregate->size - offset);
            add_integer(state, placement, part, align);
        }
    }
}

static void place_param(struct abi_state *state, const struct aggregate *aggregate, enum type type,
                        bool named, struct placement *placement)
{
    if (!named || !place_with_floats(state, aggregate, type, placement))
        place_in_integers(state, aggregate, type, named, placement);
}

/* As a first parameter would go. */
static void place_result(struct abi_state *state, const struct aggregate *aggregate, enum type type,
                         struct placement *placement)
{
    place_param(&(struct abi_state){0}, aggregate, type, true, placement);
    state->ints += placement->kind == BY_REFERENCE;
}

static enum type type_in_pair(enum type type, enum type other)
{
    (void)other;
    return type == TYPE_W ? TYPE_L : type;
}

/* A va_list is one pointer. The frame leaves room for the registers just below the arguments on the
 * stack, which are all unnamed if any register is left. */
static void save_variadics(struct builder at, struct variadics *variadics)
{
    int32_t first = -8 * (int32_t)variadics->num_ints;
    for (unsigned i = 0; i < variadics->num_ints; i++)
        build_store(at, TYPE_L, variadics->stack, first + 8 * (int32_t)i, variadics->ints[i]);
    variadics->saved = build_with_const(at, OP_ADD, TYPE_L, variadics->stack, first);
}

static void start_list(struct builder at, const struct variadics *variadics, ref list)
{
    build_store(at, TYPE_L, list, 0, variadics->saved);
}

static ref next_in_list(struct builder at, enum type type, ref list)
{
    return build_next_on_stack(at, type, list, 0);
}

/* s0 to s11, and fs0 to fs11. */
#define SAVED 0x0ffc0300u

/* Compressed instructions name registers 8 to 15, so those come first among their kind. */
static const uint8_t int_order[] = {15, 14, 13, 12, 11, 10, 16, 17, 6,  7,  28, 29, 30,
                                    31, 8,  9,  18, 19, 20, 21, 22, 23, 24, 25, 26, 27};
static const uint8_t float_order[] = {15, 14, 13, 12, 11, 10, 0,  1,  2,  3, 4,
                                      5,  6,  7,  16, 17, 28, 29, 30, 31, 8, 9,
                                      18, 19, 20, 21, 22, 23, 24, 25, 26, 27};

static const phial_ra_class classes[NUM_CLASSES] = {
    {REGISTER_CLASS(CLASS_INT, ph_rv64_registers, int_order, SAVED)},
    {REGISTER_CLASS(CLASS_FLOAT, ph_rv64_registers, float_order, SAVED)},
};

const struct abi ph_rv64_lp64d = {
    .machine = {.name = "rv64", .classes = classes, .num_classes = NUM_CLASSES},
    .call_clobbers = {(~SAVED & ~((1u << SCRATCH) - 1)) | 1 << RA, ~SAVED},
    .saved_sizes = {8, 8},
    .stack_align = 16,
    .guard_size = 4096,
    .variadics_room = 8 * NUM_ARGS,
    .framing = &ph_rv64_framing,
    /* Local-exec is no shorter, and GNU ld 2.40 takes it for a text relocation in a PIE. */
    .has_local_exec = false,

    .place_result = place_result,
    .place_param = place_param,
    .exception_regs = {10, 11},
    .result_regs = {{NUM_ARGS, {10, 11, 12, 13, 14, 15, 16, 17}},
                    {NUM_ARGS, {10, 11, 12, 13, 14, 15, 16, 17}}},
    .type_in_pair = type_in_pair,
    .num_float_args = NUM_ARGS,
    .env_reg = ENV,
    .save_variadics = save_variadics,
    .start_list = start_list,
    .next_in_list = next_in_list,
};
