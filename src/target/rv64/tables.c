/* RISC-V's registers and instructions, and the target that ties its parts together. */
#include "target/rv64/rv64.h"

#include "ir/features.h"
#include "target/targets.h"

/* One more row, of zeros, ends the compressed ones of the last. */
const struct row ph_rv64_rows[NUM_ROWS + 1] = {
#define ROW(name, mnemonic, form, floats, bits)                                                    \
    [R_##name] = {bits, R_##name, form, floats, FULL_SIZE, sizeof(mnemonic) - 1, mnemonic},
#define SHORT(name, of, format, fixed) [R_C_##name] = {fixed, .layout = (format), .full = R_##of},
#include "target/rv64/insns.def"
#undef ROW
#undef SHORT
};

#define AS_IS(name) name

static const char *const names[NUM_CLASSES][NUM_REGS] = {{INT_NAMES(AS_IS)}, {FLOAT_NAMES(AS_IS)}};

/* s0 to s11, and fs0 to fs11. */
#define SAVED 0x0ffc0300u

/* Compressed instructions name registers 8 to 15, so those come first among their kind. */
static const uint8_t int_order[] = {15, 14, 13, 12, 11, 10, 16, 17, 6,  7,  28, 29, 30,
                                    31, 8,  9,  18, 19, 20, 21, 22, 23, 24, 25, 26, 27};
static const uint8_t float_order[] = {15, 14, 13, 12, 11, 10, 0,  1,  2,  3, 4,
                                      5,  6,  7,  16, 17, 28, 29, 30, 31, 8, 9,
                                      18, 19, 20, 21, 22, 23, 24, 25, 26, 27};

#define CLASS(class_name, cls, regs)                                                               \
    {                                                                                              \
        .name = (class_name), .reg_names = names[cls], .order = (regs), .num_regs = NUM_REGS,      \
        .num_order = COUNT_OF(regs), .callee_saved = SAVED, .spill_size = 8                        \
    }

static const phial_ra_class classes[NUM_CLASSES] = {CLASS("int", CLASS_INT, int_order),
                                                    CLASS("float", CLASS_FLOAT, float_order)};

static const phial_ra_machine machine = {
    .name = "rv64", .classes = classes, .num_classes = NUM_CLASSES};

static const uint64_t clobbers[][NUM_CLASSES] = {
    [CLOBBERS_OF_CALL - 1] = {(~SAVED & ~((1u << SCRATCH) - 1)) | 1 << RA, ~SAVED},
    [CLOBBERS_OF_LOOP - 1] = {1 << LOOP_TO | 1 << LOOP_FROM | 1 << LOOP_DATA, 0},
};

static uint8_t dwarf_number(unsigned cls, unsigned reg)
{
    return (uint8_t)(cls * NUM_REGS + reg);
}

static const char *row_name(unsigned op)
{
    return ph_rv64_rows[ph_rv64_rows[op].full].mnemonic;
}

static const struct isa isa = {
    .machine = &machine,
    .clobbers = clobbers[0],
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
    .ret = R_RET,
    .finish = ph_rv64_finish,
    .branch = ph_rv64_branch,
    .arrange_frame = ph_rv64_arrange_frame,
    .traces_leaves = true,
    .push_record = ph_rv64_push_record,
    .pop_record = ph_rv64_pop_record,
    .prologue = ph_rv64_prologue,
    .epilogue = ph_rv64_epilogue,
    .loop_align = 2,

    .print = ph_rv64_print,
    .encode = ph_rv64_encode,
    .row_name = row_name,
    .size_jump = ph_rv64_size_jump,
    /* The assembler stretches a branch as far as a jump goes, and a row takes at most 8 bytes. */
    .max_unsized_insns = (1 << 20) / 8 - 1,
};

const struct target ph_rv64 = {
    .name = "rv64",
    .features = HAS_UNALIGNED_ACCESS,
    .object = &ph_rv64_object,
    .abi = &ph_rv64_abi,
    .isa = &isa,
};
