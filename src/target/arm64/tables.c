/* AArch64's registers and instructions, and the target that ties its parts together. */
#include "target/arm64/arm64.h"

#include "ir/features.h"
#include "target/targets.h"

const struct row ph_arm64_rows[NUM_ROWS] = {
#define ROW(name, mnemonic, bits, sizing, flags, ...)                                              \
    [A_##name] = {mnemonic, bits, BY_##sizing, sizeof(mnemonic) - 1, flags, {__VA_ARGS__}},
#include "target/arm64/insns.def"
#undef ROW
};

/* x19 to x29, and the low halves of v8 to v15. */
enum { SAVED_INTS = 0x3ff80000, SAVED_FLOATS = 0xff00 };

/* x18 belongs to the platform, and x30 is saved only by functions that call. */
static const uint8_t int_order[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13,
                                    14, 15, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP};
static const uint8_t float_order[] = {0,  1,  2,  3,  4,  5,  6,  7, 16, 17, 18, 19, 20, 21, 22,
                                      23, 24, 25, 26, 27, 28, 29, 8, 9,  10, 11, 12, 13, 14, 15};

#define TEN(prefix)                                                                                \
    prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5", prefix "6",            \
        prefix "7", prefix "8", prefix "9"

static const char *const int_names[] = {TEN("x"), TEN("x1"), TEN("x2"), "x30", "sp"};
static const char *const float_names[] = {TEN("v"), TEN("v1"), TEN("v2"), "v30", "v31"};

/* Registers are saved in pairs, so at half the usual cost. */
static const phial_ra_class classes[NUM_CLASSES] = {
    {.name = "int",
     .reg_names = int_names,
     .order = int_order,
     .num_regs = COUNT_OF(int_names),
     .num_order = COUNT_OF(int_order),
     .callee_saved = SAVED_INTS,
     .save_cost = 2,
     .spill_size = 8},
    {.name = "float",
     .reg_names = float_names,
     .order = float_order,
     .num_regs = COUNT_OF(float_names),
     .num_order = COUNT_OF(float_order),
     .callee_saved = SAVED_FLOATS,
     .save_cost = 2,
     .spill_size = 8},
};

static const phial_ra_machine machine = {
    .name = "arm64", .classes = classes, .num_classes = NUM_CLASSES};

static const uint64_t clobbers[][NUM_CLASSES] = {
    [CLOBBERS_OF_CALL - 1] = {INT32_MAX & ~SAVED_INTS, UINT32_MAX & ~(uint32_t)SAVED_FLOATS},
    [CLOBBERS_OF_LOOP - 1] = {1 << LOOP_TO | 1 << LOOP_FROM, 0},
};

static uint8_t dwarf_number(unsigned cls, unsigned reg)
{
    return (uint8_t)(cls == CLASS_FLOAT ? 64 + reg : reg);
}

static const char *row_name(unsigned op)
{
    return ph_arm64_rows[op].mnemonic;
}

static const struct isa isa = {
    .machine = &machine,
    .clobbers = clobbers[0],
    .num_clobber_sets = COUNT_OF(clobbers),
    .stack_reg = SP,
    .frame_reg = FP,
    .dwarf_number = dwarf_number,

    .select = ph_arm64_select,
    .constant = ph_arm64_constant,
    .take_address = A_ADDRESS_OF,
    .word_extension = ACCESS_UW,
    .is_extended = ph_is_zero_extended,
    .store = ph_arm64_store,
    .blit = ph_arm64_blit,
    .call = ph_arm64_call,

    .edits = {[PHIAL_RA_MOVE] = {{A_MOV, FIELD_MAIN, FIELD_INDEX},
                                 {A_FMOV, FIELD_MAIN, FIELD_BASE}},
              [PHIAL_RA_STORE] = {{A_STR_X, FIELD_BASE, FIELD_MAIN},
                                  {A_STR_D, FIELD_BASE, FIELD_MAIN}},
              [PHIAL_RA_RELOAD] = {{A_LDR_X, FIELD_MAIN, FIELD_BASE},
                                   {A_LDR_D, FIELD_MAIN, FIELD_BASE}}},
    .jump = A_B,
    .ret = A_RET,
    .save_vector = A_STR_Q,
    .landing_pads =
        {[LANDING_ENTRY] = A_BTI_C, [LANDING_CASE] = A_BTI_J, [LANDING_SECOND_RETURN] = A_BTI_J},
    .has_veneers = true,
    .finish = ph_arm64_finish,
    .branch = ph_arm64_branch,
    .arrange_frame = ph_arm64_arrange_frame,
    .traces_leaves = true,
    .push_record = ph_arm64_push_record,
    .pop_record = ph_arm64_pop_record,
    .prologue = ph_arm64_prologue,
    .epilogue = ph_arm64_epilogue,
    .loop_align = 4,

    .print = ph_arm64_print,
    .encode = ph_arm64_encode,
    .row_name = row_name,
    .size_jump = ph_arm64_size_jump,
    .max_unsized_insns = (1 << 13) - 1, /* what tbz reaches */
};

const struct target ph_arm64 = {
    .name = "arm64",
    .features = HAS_ROTATE | HAS_BSWAP | HAS_SELECT | HAS_FLOAT_SELECT | HAS_UNALIGNED_ACCESS |
                HAS_SQRT | HAS_SCALED_INDEX,
    .object = &ph_arm64_object,
    .abi = &ph_arm64_abi,
    .isa = &isa,
};
