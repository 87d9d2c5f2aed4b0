/* AArch64, as the shared code generator sees it. */
#include "ir/features.h"
#include "target/arm64/arm64.h"
#include "target/targets.h"

static const uint64_t clobbers[][NUM_CLASSES] = {
    [CLOBBERS_OF_LOOP - FIRST_CLOBBERS_OF_ISA] = {1 << LOOP_TO | 1 << LOOP_FROM, 0},
    [CLOBBERS_OF_DESCRIPTOR - FIRST_CLOBBERS_OF_ISA] = {1 << TAIL_CALLEE, 0xffff0000},
};

static uint8_t dwarf_number(unsigned cls, unsigned reg)
{
    return (uint8_t)(cls == CLASS_FLOAT ? 64 + reg : reg);
}

static const char *row_name(unsigned op)
{
    return ph_arm64_rows[op].mnemonic;
}

const struct isa ph_arm64_isa = {
    .features = HAS_ROTATE | HAS_BSWAP | HAS_SELECT | HAS_FLOAT_SELECT | HAS_UNALIGNED_ACCESS |
                HAS_SQRT | HAS_SCALED_INDEX | HAS_SUM_OVERFLOW | HAS_ZERO_COUNTS | HAS_ROUNDING |
                HAS_VECTORS | HAS_SLOW_LANES | MAY_RUN_IN_ORDER,
    .vector_cost = ph_arm64_vector_cost,

    .clobbers = clobbers,
    .num_clobber_sets = COUNT_OF(clobbers),
    .stack_reg = SP,
    .frame_reg = FP,
    .dwarf_number = dwarf_number,

    .prepare = ph_arm64_spread_counts,
    .select = ph_arm64_select,
    .constant = ph_arm64_constant,
    .vector_constant = ph_arm64_vector_constant,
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
    .vector_edits = {[PHIAL_RA_MOVE] = {A_VMOV, FIELD_MAIN, FIELD_BASE},
                     [PHIAL_RA_STORE] = {A_STR_Q, FIELD_BASE, FIELD_MAIN},
                     [PHIAL_RA_RELOAD] = {A_LDR_Q, FIELD_MAIN, FIELD_BASE}},
    .jump = A_B,
    .indirect_jump = A_BR,
    .ret = A_RET,
    .save_vector = A_STR_Q,
    .landing_pads = {[LANDING_ENTRY] = A_BTI_C,
                     [LANDING_CASE] = A_BTI_J,
                     [LANDING_BLOCK] = A_BTI_J,
                     [LANDING_SECOND_RETURN] = A_BTI_J,
                     [LANDING_EXCEPTION] = A_BTI_J},
    .has_veneers = true,
    .finish = ph_arm64_finish,
    .branch = ph_arm64_branch,
    .stack = &ph_arm64_stack_steps,

    .print = ph_arm64_print,
    .encode = ph_arm64_encode,
    .row_name = row_name,
    .size_jump = ph_arm64_size_jump,
    .max_unsized_insns = (1 << 13) - 1, /* what tbz reaches */
};
