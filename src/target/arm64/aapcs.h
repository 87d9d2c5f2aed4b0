/* What Apple's convention takes over from AAPCS64. */
#ifndef PHIAL_TARGET_ARM64_AAPCS_H
#define PHIAL_TARGET_ARM64_AAPCS_H

#include "mach/abi/abi.h"
#include "target/arm64/arm64.h"

enum { NUM_ARGS = 8 }; /* in the registers of each class, from 0 */

enum { RESULT_POINTER = 8, ENV = 9 };

/* x19 to x29, and the low halves of v8 to v15. */
enum { SAVED_INTS = 0x3ff80000, SAVED_FLOATS = 0xff00 };

extern const phial_ra_class ph_aapcs_classes[NUM_CLASSES];

/* Gives a value its parts, which have no homes yet. */
void ph_aapcs_classify(const struct aggregate *aggregate, enum type type,
                       struct placement *placement);

/* Gives the parts the next registers of their class. If too few are left, it uses them up and
 * returns false. */
bool ph_aapcs_take_registers(struct abi_state *state, struct placement *placement);

void ph_aapcs_place_result(struct abi_state *state, const struct aggregate *aggregate,
                           enum type type, struct placement *placement);
enum type ph_aapcs_type_in_pair(enum type type, enum type other);

/* Fields of a struct abi. */
#define AAPCS_REGISTERS_AND_RESULTS(target)                                                        \
    .machine = {.name = (target), .classes = ph_aapcs_classes, .num_classes = NUM_CLASSES},        \
    .call_clobbers = {INT32_MAX & ~SAVED_INTS, UINT32_MAX & ~(uint32_t)SAVED_FLOATS},              \
    .saved_sizes = {8, 8}, .stack_align = 16, .guard_size = 4096, .framing = &ph_arm64_framing,    \
    .place_result = ph_aapcs_place_result, .exception_regs = {0, 1},                               \
    .result_regs = {{NUM_ARGS, {0, 1, 2, 3, 4, 5, 6, 7}}, {NUM_ARGS, {0, 1, 2, 3, 4, 5, 6, 7}}},   \
    .type_in_pair = ph_aapcs_type_in_pair, .num_float_args = NUM_ARGS, .env_reg = ENV

#endif
