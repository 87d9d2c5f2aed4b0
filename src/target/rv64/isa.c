/* RISC-V, as the shared code generator sees it. */
#include "ir/features.h"
#include "target/rv64/rv64.h"
#include "target/targets.h"

static const uint64_t clobbers[][NUM_CLASSES] = {
    [CLOBBERS_OF_LOOP - FIRST_CLOBBERS_OF_ISA] = {1 << LOOP_TO | 1 << LOOP_FROM | 1 << LOOP_DATA,
                                                  0},
};

static uint8_t dwarf_number(unsigned cls, unsigned reg)
{
    return (uint8_t)(cls == CLASS_FLOAT ? NUM_REGS + reg : reg);
}

static const char *row_name(unsigned op)
{
    return ph_rv64_rows[ph_rv64_rows[op].full].mnemonic;
}

const struct isa ph_rv64_isa = {
    .features = HAS_UNALIGNED_ACCESS | HAS_COPYSIGN | MAY_RUN_IN_ORDER,

    .clobbers = clobbers,
    .num_clobber_sets = COUNT_OF(clobbers),
    .stack_reg = SP,
    .frame_reg = FP,
    .dwarf_number = dwarf_number,

    .prepare = ph_rv64_extend_words,
    .select = ph_rv64_select,
    .constant = ph_rv64_constant,
    .take_address = R_ADDRESS_OF,
    .word_extension = ACCESS_L,
    .store = ph_rv64_store_argument, /* no aggregate goes whole to the stack, so there is no blit */
    .call = ph_rv64_call,

    .edits = {[PHIAL_RA_MOVE] = {{R_MV, RD, RS1}, {R_FMV, RD, RS1}},
              [PHIAL_RA_STORE] = {{R_SD, RS1, RS2}, {R_FSD, RS1, RS2}},
              [PHIAL_RA_RELOAD] = {{R_LD, RD, RS1}, {R_FLD, RD, RS1}}},
    .jump = R_J,
    .indirect_jump = R_JR,
    .ret = R_RET,
    .finish = ph_rv64_finish,
    .branch = ph_rv64_branch,
    .stack = &ph_rv64_stack_steps,

    .print = ph_rv64_print,
    .encode = ph_rv64_encode,
    .row_name = row_name,
    .size_jump = ph_rv64_size_jump,
    /* The assembler stretches a branch as far as a jump goes, and a row takes at most 8 bytes. */
    .max_unsized_insns = (1 << 20) / 8 - 1,
};
