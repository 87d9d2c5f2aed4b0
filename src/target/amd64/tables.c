/* x86-64's registers and instructions, and the target that ties its parts together. */
#include "target/amd64/amd64.h"

#include "ir/features.h"
#include "target/targets.h"

const struct row ph_amd64_rows[NUM_ROWS] = {
#define ROW(name, mnemonic, form, sizing, reg, rm, prefix, opcode, digit, immediate, flags)        \
    [X_##name] = {mnemonic, sizeof(mnemonic) - 1, F_##form, BY_##sizing, W_##reg, W_##rm, prefix,  \
                  digit,    I_##immediate,        flags,    opcode},
#include "target/amd64/insns.def"
#undef ROW
};

/* clang-format off */
#define DEF(field)          {FROM_RESULT, field, PHIAL_RA_DEF, PHIAL_RA_REG, 0}
#define TIED(field)         {FROM_RESULT, field, PHIAL_RA_DEF, PHIAL_RA_TIED, 1}
#define USE_REG             {FROM_FIRST, FIELD_MAIN, PHIAL_RA_USE, PHIAL_RA_REG, 0}
#define USE_RM(constraint)  {FROM_SECOND, FIELD_BASE, PHIAL_RA_USE, PHIAL_RA_##constraint, 0}
#define IN(source, role, reg) {FROM_##source, FIELD_NONE, PHIAL_RA_##role, PHIAL_RA_FIXED, reg}
#define CHOOSES (PHIAL_RA_COMMUTES | PHIAL_RA_KEEP_FLAGS)

const struct form ph_amd64_forms[NUM_FORMS] = {
    [F_PLAIN]        = {NO_OPERANDS, {0}},
    [F_BARE]         = {RM_ALONE,    {0}},
    [F_LOAD]         = {RM_REG,      {2, 0, 0, {DEF(FIELD_MAIN), USE_RM(ANY)}}},
    [F_LOAD_REG]     = {RM_REG,      {2, 0, 0, {DEF(FIELD_MAIN), USE_RM(REG)}}},
    [F_ADDRESS]      = {RM_REG,      {1, 0, 0, {DEF(FIELD_MAIN)}}},
    [F_EXTRACT]      = {REG_RM,      {2, 0, 0, {DEF(FIELD_BASE), USE_REG}}},
    [F_STORE]        = {REG_RM,      {1, 0, 0, {USE_REG}}},
    [F_STORE_IMM]    = {IMM_RM,      {0}},
    [F_TOUCH]        = {RM_ALONE,    {0}},
    [F_CONSTANT]     = {IMM_RM,      {1, 0, 0, {DEF(FIELD_BASE)}}},
    [F_UPDATE]       = {RM_REG,      {3, 0, 0, {TIED(FIELD_MAIN), USE_REG, USE_RM(ANY)}}},
    [F_UPDATE_REG]   = {RM_REG,      {3, 0, 0, {TIED(FIELD_MAIN), USE_REG, USE_RM(REG)}}},
    [F_COMMUTE]      = {RM_REG,      {3, PHIAL_RA_COMMUTES, 0, {TIED(FIELD_MAIN), USE_REG, USE_RM(ANY)}}},
    [F_CHOOSE]       = {RM_REG,      {3, CHOOSES, 0, {TIED(FIELD_MAIN), USE_REG, USE_RM(ANY)}}},
    [F_CHOOSE_REG]   = {RM_REG,      {3, CHOOSES, 0, {TIED(FIELD_MAIN), USE_REG, USE_RM(REG)}}},
    [F_SET]          = {RM_ALONE,    {1, PHIAL_RA_KEEP_FLAGS, 0, {DEF(FIELD_BASE)}}},
    [F_MODIFY]       = {RM_ALONE,    {2, 0, 0, {TIED(FIELD_BASE), USE_RM(REG)}}},
    [F_MODIFY_IMM]   = {IMM_RM,      {2, 0, 0, {TIED(FIELD_BASE), USE_RM(REG)}}},
    [F_CARRY]        = {IMM_RM,      {2, PHIAL_RA_KEEP_FLAGS, 0, {TIED(FIELD_BASE), USE_RM(REG)}}},
    [F_SHIFT]        = {CL_RM,       {3, 0, 0, {TIED(FIELD_BASE), USE_RM(REG), IN(FIRST, USE, RCX)}}},
    [F_MULTIPLY_IMM] = {IMM_RM_REG,  {2, 0, 0, {DEF(FIELD_MAIN), USE_RM(ANY)}}},
    [F_HIGH_HALF]    = {RM_ALONE,    {4, 0, 0, {IN(RESULT, DEF, RDX), IN(NOWHERE, DEF, RAX), IN(FIRST, USE, RAX), USE_RM(ANY)}}},
    [F_QUOTIENT]     = {RM_ALONE,    {4, 0, 0, {IN(RESULT, DEF, RAX), IN(NOWHERE, EARLY_DEF, RDX), IN(FIRST, USE, RAX), USE_RM(ANY)}}},
    [F_REMAINDER]    = {RM_ALONE,    {4, 0, 0, {IN(RESULT, EARLY_DEF, RDX), IN(NOWHERE, DEF, RAX), IN(FIRST, USE, RAX), USE_RM(ANY)}}},
    [F_COMPARE]      = {RM_REG,      {2, 0, 0, {USE_REG, USE_RM(ANY)}}},
    [F_READ]         = {REG_RM,      {2, 0, 0, {USE_REG, USE_RM(ANY)}}},
    [F_READ_REG]     = {REG_RM,      {2, 0, 0, {USE_REG, USE_RM(REG)}}},
    [F_READ_IMM]     = {IMM_RM,      {1, 0, 0, {USE_RM(ANY)}}},
    [F_FILL_SCRATCH] = {RM_REG,      {0}},
    [F_PUT_SCRATCH]  = {REG_RM,      {0}},
    [F_STRING_COPY]  = {NO_OPERANDS, {3, 0, CLOBBERS_OF_STRING_COPY, {IN(FIRST, USE, RDI), IN(SECOND, USE, RSI), IN(THIRD, USE, RCX)}}},
    [F_GROW]         = {RM_REG,      {2, 0, 0, {{FROM_RESULT, FIELD_MAIN, PHIAL_RA_EARLY_DEF, PHIAL_RA_REG, 0}, USE_RM(REG)}}},
    [F_WITH_SPARE]   = {RM_REG,      {3, 0, 0, {DEF(FIELD_MAIN), USE_RM(REG), {FROM_NOWHERE, FIELD_INDEX, PHIAL_RA_EARLY_DEF, PHIAL_RA_REG, 0}}}},
    [F_ON_FLAGS]     = {NO_OPERANDS, {.flags = PHIAL_RA_KEEP_FLAGS}},
    [F_JUMP]         = {DESTINATION, {0}},
    [F_DIRECT]       = {DESTINATION, {0}},
    [F_INDIRECT]     = {STAR_RM,     {1, 0, 0, {USE_RM(ANY)}}},
    [F_VIA_R11]      = {STAR_RM,     {1, 0, 0, {{FROM_SECOND, FIELD_BASE, PHIAL_RA_USE, PHIAL_RA_FIXED, R11}}}},
};
/* clang-format on */

#define CALLEE_SAVED (1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15)

/* Those that need no REX prefix come first. %r12 and %r13 take an extra byte as a base. */
static const uint8_t int_order[] = {RAX, RCX, RDX, RSI, RDI, R8,  R9, R10,
                                    R11, RBX, RBP, R14, R15, R12, R13};
static const uint8_t float_order[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};

static const char *const int_names[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                        "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
static const char *const float_names[] = {"xmm0",  "xmm1",  "xmm2",  "xmm3", "xmm4",  "xmm5",
                                          "xmm6",  "xmm7",  "xmm8",  "xmm9", "xmm10", "xmm11",
                                          "xmm12", "xmm13", "xmm14", "xmm15"};

static const phial_ra_class classes[NUM_CLASSES] = {
    {.name = "int",
     .reg_names = int_names,
     .order = int_order,
     .num_regs = COUNT_OF(int_names),
     .num_order = COUNT_OF(int_order),
     .callee_saved = CALLEE_SAVED,
     .spill_size = 8},
    {.name = "float",
     .reg_names = float_names,
     .order = float_order,
     .num_regs = COUNT_OF(float_names),
     .num_order = COUNT_OF(float_order),
     .spill_size = 8},
};

static const phial_ra_machine machine = {
    .name = "amd64_sysv", .classes = classes, .num_classes = NUM_CLASSES};

static const uint64_t clobbers[][NUM_CLASSES] = {
    [CLOBBERS_OF_CALL - 1] = {0xffff & ~(CALLEE_SAVED | 1 << RSP), 0xffff},
    [CLOBBERS_OF_STRING_COPY - 1] = {1 << RCX | 1 << RSI | 1 << RDI, 0},
};

static uint8_t dwarf_number(unsigned cls, unsigned reg)
{
    static const uint8_t first_eight[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return (uint8_t)(cls == CLASS_FLOAT ? 17 + reg : reg < R8 ? first_eight[reg] : reg);
}

static const char *row_name(unsigned op)
{
    static const char names[NUM_ROWS][16] = {
#define ROW(name, ...) [X_##name] = #name,
#include "target/amd64/insns.def"
#undef ROW
    };
    return names[op];
}

static const struct isa isa = {
    .machine = &machine,
    .clobbers = clobbers[0],
    .num_clobber_sets = COUNT_OF(clobbers),
    .stack_reg = RSP,
    .frame_reg = RBP,
    .dwarf_number = dwarf_number,

    .select = ph_amd64_select,
    .constant = ph_amd64_constant,
    .take_address = X_LEA,
    .word_extension = ACCESS_UW,
    .is_extended = ph_is_zero_extended,
    .store = ph_amd64_store,
    .blit = ph_amd64_blit,
    .call = ph_amd64_call,

    .edits = {[PHIAL_RA_MOVE] = {{X_MOV, FIELD_MAIN, FIELD_BASE},
                                 {X_MOVAPS, FIELD_MAIN, FIELD_BASE}},
              [PHIAL_RA_STORE] = {{X_MOV_STORE, FIELD_BASE, FIELD_MAIN},
                                  {X_MOVF_STORE, FIELD_BASE, FIELD_MAIN}},
              [PHIAL_RA_RELOAD] = {{X_MOV, FIELD_MAIN, FIELD_BASE},
                                   {X_MOVF, FIELD_MAIN, FIELD_BASE}}},
    .jump = X_JMP,
    .ret = X_RET,
    .save_vector = X_MOVUPS_STORE,
    /* A case needs none, since the jump to it is not tracked. */
    .landing_pads = {[LANDING_ENTRY] = X_ENDBR64, [LANDING_SECOND_RETURN] = X_ENDBR64},
    .finish = ph_amd64_finish,
    .branch = ph_amd64_branch,
    .arrange_frame = ph_amd64_arrange_frame,
    .push_record = ph_amd64_push_record,
    .pop_record = ph_amd64_pop_record,
    .prologue = ph_amd64_prologue,
    .epilogue = ph_amd64_epilogue,
    .saves_outlive_epilogue = true, /* in the red zone */
    .loop_align = 16,
    .max_loop_padding = 10,

    .print = ph_amd64_print,
    .encode = ph_amd64_encode,
    .row_name = row_name,
    .size_jump = ph_amd64_size_jump,
    .max_unsized_insns = UINT32_MAX, /* the assembler picks the shortest that reaches */
};

const struct target ph_amd64 = {
    .name = "amd64_sysv",
    .features = HAS_ROTATE | HAS_BSWAP | HAS_SELECT | HAS_FLOAT_SELECT | HAS_UNALIGNED_ACCESS |
                HAS_SQRT | HAS_INDEXED_ACCESS | HAS_SCALED_INDEX,
    .object = &ph_amd64_object,
    .abi = &ph_amd64_abi,
    .isa = &isa,
};
