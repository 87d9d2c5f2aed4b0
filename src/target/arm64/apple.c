/* Apple's convention for AArch64. It leaves AAPCS64 in these ways:
 *
 * - A scalar on the stack takes only its own size, and is aligned to that. So do the floats of a
 *   homogeneous aggregate. Any other aggregate takes whole words.
 * - A pair of registers for an aggregate that is aligned to 16 bytes may start at an odd one.
 * - Every unnamed argument is on the stack, in whole words, and a va_list points to the next.
 * - A narrow value in a register is extended to 32 bits, as it is under every ABI here. */
#include "mach/abi/variadic.h"
#include "target/arm64/aapcs.h"
#include "target/targets.h"

static void put_on_stack(struct abi_state *state, struct placement *placement, uint64_t size,
                         uint32_t align)
{
    uint64_t start = align_up(state->stack, align);
    state->stack = start + size;
    for (struct part *part = placement->parts; part != placement->parts + placement->num_parts;
         part++) {
        part->home = HOME_STACK;
        part->where = (uint32_t)start + part->offset;
    }
}

static void place_param(struct abi_state *state, const struct aggregate *aggregate, enum type type,
                        bool named, struct placement *placement)
{
    ph_aapcs_classify(aggregate, type, placement);
    if (placement->num_parts == 0 || (named && ph_aapcs_take_registers(state, placement)))
        return;
    enum type first = placement->parts[0].type;
    bool is_whole = aggregate && placement->kind != BY_REFERENCE;
    uint32_t unit = state->narrow_size ? state->narrow_size : type_size(first);
    uint64_t size = is_whole ? aggregate->size : unit;
    /* clang's va_arg looks for an over-aligned aggregate of floats at its alignment, though clang's
     * own callers do not put it there. */
    if (is_whole && (!is_float(first) || !named))
        unit = MIN(MAX(aggregate->align, 8), 16);
    if (!named)
        unit = MAX(unit, 8);
    put_on_stack(state, placement, align_up(size, unit), unit);
}

static void save_variadics(struct builder at, struct variadics *variadics)
{
    uint64_t padding = -variadics->named.stack % 8;
    if (padding)
        variadics->stack = build_with_const(at, OP_ADD, TYPE_L, variadics->stack, padding);
}

static void start_list(struct builder at, const struct variadics *variadics, ref list)
{
    build_store(at, TYPE_L, list, 0, variadics->stack);
}

static ref next_in_list(struct builder at, enum type type, ref list)
{
    return build_next_on_stack(at, type, list, 0);
}

const struct abi ph_arm64_apple = {
    AAPCS_REGISTERS_AND_RESULTS("arm64_apple"),
    APPLE_SYMBOLS,
    .demands_frame_records = true,
    .packs_stack = true,

    .place_param = place_param,
    .save_variadics = save_variadics,
    .start_list = start_list,
    .next_in_list = next_in_list,
};
