/* The procedure call standard for AArch64, AAPCS64. Its rules are cited by their numbers. */
#include "target/arm64/aapcs.h"

#include "mach/abi/variadic.h"
#include "target/targets.h"

/* The fields of a va_list. The two offsets count up to 0, from the ends of the saved registers. */
enum {
    LIST_STACK = 0,
    LIST_INT_END = 8,
    LIST_FLOAT_END = 16,
    LIST_INT_OFFSET = 24,
    LIST_FLOAT_OFFSET = 28
};
enum { SAVED_INT_SIZE = 8, SAVED_FLOAT_SIZE = 16 };

/* A homogeneous aggregate is one to four floats of one type, or vectors of 16 bytes, with no
 * padding or empty array at any depth. */
static bool split_homogeneous(const struct aggregate *aggregate, struct placement *placement)
{
    enum type type = aggregate->scalars == 1 << SCALAR_S     ? TYPE_S
                     : aggregate->scalars == 1 << SCALAR_D   ? TYPE_D
                     : aggregate->scalars == 1 << SCALAR_V16 ? TYPE_L2
                                                             : TYPE_VOID;
    unsigned size = type_size(type);
    bool has_gaps = aggregate->has_padding || aggregate->has_empty_array;
    if (has_gaps || aggregate->size > (uint64_t)MAX_PARTS * size)
        return false;
    for (unsigned offset = 0; offset < aggregate->size; offset += size)
        placement->parts[placement->num_parts++] =
            (struct part){.type = type, .offset = offset, .size = size};
    return true;
}

/* Stage B. What an opaque type holds is not known, so it goes as a large one does. */
void ph_aapcs_classify(const struct aggregate *aggregate, enum type type,
                       struct placement *placement)
{
    if (!aggregate) {
        placement->parts[placement->num_parts++] = (struct part){.type = type};
    } else if (!aggregate->opaque && split_homogeneous(aggregate, placement)) {
        return;
    } else if (aggregate->opaque || aggregate->size > 16) {
        *placement = (struct placement){BY_REFERENCE, 1, {{.type = TYPE_L}}};
    } else {
        for (unsigned offset = 0; offset < aggregate->size; offset += 8) {
            unsigned size = MIN(8, aggregate->size - offset);
            placement->parts[placement->num_parts++] =
                (struct part){.type = int_type_for(size), .offset = offset, .size = size};
        }
    }
}

static void take_registers(unsigned *next, struct placement *placement)
{
    for (unsigned i = 0; i < placement->num_parts; i++) {
        placement->parts[i].home = HOME_REGISTER;
        placement->parts[i].where = (*next)++;
    }
}

bool ph_aapcs_take_registers(struct abi_state *state, struct placement *placement)
{
    unsigned *next =
        class_of(placement->parts[0].type) == CLASS_FLOAT ? &state->floats : &state->ints;
    if (*next + placement->num_parts > NUM_ARGS) {
        *next = NUM_ARGS; /* C.3 and C.13 */
        return false;
    }
    take_registers(next, placement);
    return true;
}

void ph_aapcs_place_result(struct abi_state *state, const struct aggregate *aggregate,
                           enum type type, struct placement *placement)
{
    (void)state;
    ph_aapcs_classify(aggregate, type, placement);
    take_registers(&(unsigned){placement->kind == BY_REFERENCE ? RESULT_POINTER : 0}, placement);
}

/* Only a homogeneous structure comes back in float registers. */
enum type ph_aapcs_type_in_pair(enum type type, enum type other)
{
    return is_float(type) && type != other ? twin_type(type) : type;
}

/* Stage C. A type's `align` counts as its natural alignment, as _Alignas on a member does. */
static void place_param(struct abi_state *state, const struct aggregate *aggregate, enum type type,
                        bool named, struct placement *placement)
{
    (void)named;
    ph_aapcs_classify(aggregate, type, placement);
    if (placement->num_parts == 0)
        return;
    bool is_whole = aggregate && placement->kind != BY_REFERENCE;
    bool floats = class_of(placement->parts[0].type) == CLASS_FLOAT;
    unsigned align = is_whole && aggregate->align >= 16 ? 16 : 8; /* B.6 */
    if (!floats && align == 16)
        state->ints += state->ints % 2; /* C.10 */
    if (ph_aapcs_take_registers(state, placement))
        return;
    struct part part = {.type = aggregate ? TYPE_L : type, .home = HOME_STACK};
    part.where = take_stack(state, is_whole ? aggregate->size : 8, align);
    *placement = (struct placement){is_whole ? ON_STACK : placement->kind, 1, {part}};
}

/* The save area holds the integers, and then the floats. Both end at a multiple of 16, which a
 * callee's va_arg of an aligned pair relies on. */
static uint32_t end_of_ints(const struct variadics *variadics)
{
    return (uint32_t)align_up(SAVED_INT_SIZE * variadics->num_ints, 16);
}

static uint32_t save_area_size(const struct variadics *variadics)
{
    return end_of_ints(variadics) + SAVED_FLOAT_SIZE * variadics->num_floats;
}

static void save_variadics(struct builder at, struct variadics *variadics)
{
    unsigned ints = end_of_ints(variadics) - SAVED_INT_SIZE * variadics->num_ints;
    for (unsigned i = 0; i < variadics->num_ints; i++)
        build_store(at, TYPE_L, variadics->saved, ints + SAVED_INT_SIZE * i, variadics->ints[i]);
}

static void start_list(struct builder at, const struct variadics *variadics, ref list)
{
    int64_t floats = SAVED_FLOAT_SIZE * variadics->num_floats;
    int64_t ints = SAVED_INT_SIZE * variadics->num_ints;
    build_store(at, TYPE_L, list, LIST_STACK, variadics->stack);
    build_store(at, TYPE_L, list, LIST_INT_END,
                build_with_const(at, OP_ADD, TYPE_L, variadics->saved, end_of_ints(variadics)));
    build_store(at, TYPE_L, list, LIST_FLOAT_END,
                build_with_const(at, OP_ADD, TYPE_L, variadics->saved, save_area_size(variadics)));
    build_store(at, TYPE_W, list, LIST_INT_OFFSET, ph_const(at.f, TYPE_W, (uint64_t)-ints));
    build_store(at, TYPE_W, list, LIST_FLOAT_OFFSET, ph_const(at.f, TYPE_W, (uint64_t)-floats));
}

static ref next_in_list(struct builder at, enum type type, ref list)
{
    bool floats = is_listed_with_floats(at.f, type), is_pair = is_vector(type) && !floats;
    if (is_pair) { /* C.10 */
        ref offset = build_load(at, TYPE_W, list, LIST_INT_OFFSET);
        build_store(at, TYPE_W, list, LIST_INT_OFFSET,
                    build_align_up(at, TYPE_W, offset, VECTOR_SIZE));
    }
    struct variadic_list fields = {.offset = floats ? LIST_FLOAT_OFFSET : LIST_INT_OFFSET,
                                   .saved = floats ? LIST_FLOAT_END : LIST_INT_END,
                                   .stack = LIST_STACK,
                                   .step = floats ? SAVED_FLOAT_SIZE : SAVED_INT_SIZE << is_pair,
                                   .limit = 0};
    return build_next_variadic(at, type, list, &fields);
}

/* x18 belongs to the platform, and x30 is saved only by functions that call. */
static const uint8_t int_order[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13,
                                    14, 15, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP};
static const uint8_t float_order[] = {0,  1,  2,  3,  4,  5,  6,  7, 16, 17, 18, 19, 20, 21, 22,
                                      23, 24, 25, 26, 27, 28, 29, 8, 9,  10, 11, 12, 13, 14, 15};

/* Registers are saved in pairs, so at half the usual cost. */
const phial_ra_class ph_aapcs_classes[NUM_CLASSES] = {
    {REGISTER_CLASS(CLASS_INT, ph_arm64_registers, int_order, SAVED_INTS), .save_cost = 2},
    {REGISTER_CLASS(CLASS_FLOAT, ph_arm64_registers, float_order, SAVED_FLOATS), .save_cost = 2},
};

const struct abi ph_arm64_aapcs = {
    AAPCS_REGISTERS_AND_RESULTS("arm64"), .has_local_exec = true,

    .place_param = place_param,           .save_area_size = save_area_size,
    .save_variadics = save_variadics,     .start_list = start_list,
    .next_in_list = next_in_list,
};
