/* Microsoft's calling convention for x86-64.
 *
 * Each argument takes one position, and is a scalar, an aggregate of 1, 2, 4 or 8 bytes, or the
 * address of a copy. The first four positions have a register in each class, and every position has
 * a word on the stack. The first four words are the shadow space, which the callee may use:
 *
 *     f(w, d, :two_longs, s, l)     ecx, xmm1, r8, xmm3, and 32 above the frame address
 *
 * A signature's `stack_size` is 0 unless it has more than four; the frame adds the shadow space. */
#include "mach/abi/abi.h"

#include "mach/abi/variadic.h"
#include "mach/symbol.h"
#include "target/amd64/amd64.h"
#include "target/targets.h"

enum { WORD_SIZE = 8, NUM_REGISTER_ARGS = SHADOW_SIZE / WORD_SIZE };

static const uint8_t int_args[NUM_REGISTER_ARGS] = {RCX, RDX, R8, R9};

/* Makes the value one part, which has no home yet. */
static void classify(const struct aggregate *aggregate, enum type type, struct placement *placement)
{
    struct part part = {.type = type};
    if (aggregate && aggregate->size <= WORD_SIZE && is_power_of_two(aggregate->size)) {
        part.size = (uint32_t)aggregate->size;
        part.type = int_type_for(part.size);
    } else if (aggregate) {
        part.type = TYPE_L;
        placement->kind = BY_REFERENCE;
    }
    placement->parts[0] = part;
    placement->num_parts = 1;
}

/* `state->ints` counts the positions that have been taken, whatever their class. */
static void place_param(struct abi_state *state, const struct aggregate *aggregate, enum type type,
                        bool named, struct placement *placement)
{
    (void)named;
    classify(aggregate, type, placement);
    struct part *part = placement->parts;
    unsigned position = state->ints++;
    if (position >= NUM_REGISTER_ARGS) {
        state->stack = MAX(state->stack, SHADOW_SIZE);
        part->home = HOME_STACK;
        part->where = take_stack(state, WORD_SIZE, WORD_SIZE);
        return;
    }
    part->home = HOME_REGISTER;
    part->where = is_float(part->type) ? position : int_args[position];
    /* A variadic callee saves only the integer registers. */
    if (is_float(part->type) && state->is_variadic)
        placement->parts[placement->num_parts++] = (struct part){
            int_type_for(type_size(type)), HOME_REGISTER, .where = int_args[position]};
}

/* Only a bare vector comes back in a register. */
static void place_result(struct abi_state *state, const struct aggregate *aggregate, enum type type,
                         struct placement *placement)
{
    if (is_vector(type) && aggregate->scalars & VECTOR_SCALARS &&
        (type_size(type) == VECTOR_SIZE || state->has_wide_vectors)) {
        *placement =
            (struct placement){IN_PARTS, 1, {{type, HOME_REGISTER, .size = type_size(type)}}};
        return;
    }
    classify(aggregate, type, placement);
    struct part *part = placement->parts;
    part->home = HOME_REGISTER;
    if (placement->kind == BY_REFERENCE)
        part->where = int_args[state->ints++];
    else
        part->where = is_float(part->type) ? 0 : RAX;
}

/* ---- Variadics ------------------------------------------------------------------------------ */

/* A va_list is the address of the next position's word. While registers are left, `stack` is that
 * of the shadow space. */
static void save_variadics(struct builder at, struct variadics *variadics)
{
    int32_t first = (int32_t)(WORD_SIZE * variadics->named.ints);
    for (unsigned i = 0; i < variadics->num_ints; i++)
        build_store(at, TYPE_L, variadics->stack, first + (int32_t)(WORD_SIZE * i),
                    variadics->ints[i]);
}

static void start_list(struct builder at, const struct variadics *variadics, ref list)
{
    uint64_t skipped = WORD_SIZE * (uint64_t)variadics->named.ints - variadics->named.stack;
    build_store(at, TYPE_L, list, 0,
                build_with_const(at, OP_ADD, TYPE_L, variadics->stack, skipped));
}

static ref next_in_list(struct builder at, enum type type, ref list)
{
    return build_next_on_stack(at, type, list, 0);
}

/* The C library's setjmp has a second parameter, which C's compilers or headers supply: the frame
 * up to which longjmp runs clean-ups. Where the IL gives none it is 0, and longjmp just jumps. */
static uint32_t frame_for_setjmp(const struct func *f, const struct inst *call)
{
    if (!f->returns_twice || call->count != 2 || call->sub & CALL_MUST_TAIL)
        return NONE;
    symbol_index callee = direct_callee(f, call);
    bool is_setjmp = callee != NONE && f->module->symbols.at[callee].returns_twice &&
                     f->signatures.at[call->signature].num_results;
    return is_setjmp ? 0 : NONE;
}

/* ---- Registers ------------------------------------------------------------------------------ */

#define SAVED_INTS                                                                                 \
    (1 << RBX | 1 << RBP | 1 << RSI | 1 << RDI | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15)
#define SAVED_FLOATS 0xffc0 /* %xmm6 to %xmm15 */

static const uint8_t int_order[] = {RAX, RCX, RDX, R8,  R9,  R10, R11, RBX,
                                    RSI, RDI, RBP, R14, R15, R12, R13};
static const uint8_t float_order[] = {0, 1, 2, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

static const phial_ra_class classes[NUM_CLASSES] = {
    {REGISTER_CLASS(CLASS_INT, ph_amd64_registers, int_order, SAVED_INTS)},
    {REGISTER_CLASS(CLASS_FLOAT, ph_amd64_registers, float_order, SAVED_FLOATS)},
};

const struct abi ph_amd64_windows = {
    .machine = {.name = "amd64_win", .classes = classes, .num_classes = NUM_CLASSES},
    .call_clobbers = {0xffff & ~(SAVED_INTS | 1 << RSP), 0xffff & ~SAVED_FLOATS},
    .saved_sizes = {[CLASS_INT] = 8, [CLASS_FLOAT] = VECTOR_SIZE},
    .scratch_vector = 5,
    .stack_align = 16,
    .guard_size = 4096,
    .framing = &ph_amd64_windows_framing,
    .has_thread_index = true,
    .binds_exports = true,
    .binds_calls = true,
    .calls_weak_through_cells = true,
    .has_kernel32 = true,
    .omits_landing_pads = true,

    .place_result = place_result,
    .place_param = place_param,
    .exception_regs = {RAX, RDX},
    .result_regs = {{6, {RAX, RDX, RCX, R8, R9, R10}}, {5, {0, 1, 2, 3, 4}}},
    .pairs_in_memory = true,
    .returns_hidden_pointer = true,
    .copy_align = 16,
    .env_reg = RAX,
    .variadic_mark = frame_for_setjmp,
    .mark_reg = RDX,
    .save_variadics = save_variadics,
    .start_list = start_list,
    .next_in_list = next_in_list,
};
