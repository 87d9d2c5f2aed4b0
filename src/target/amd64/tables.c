/* x86-64's registers and instructions. */
#include "target/amd64/amd64.h"

const struct row ph_amd64_rows[NUM_ROWS] = {
#define ROW(name, mnemonic, form, sizing, reg, rm, prefix, opcode, digit, immediate, flags)        \
    [X_##name] = {mnemonic, sizeof(mnemonic) - 1, F_##form, BY_##sizing, W_##reg, W_##rm, prefix,  \
                  digit,    I_##immediate,        flags,    opcode},
#include "target/amd64/insns.def"
#include "target/amd64/vex_insns.def"
#undef ROW
};

/* clang-format off */
#define DEF(field)          {FROM_RESULT, field, PHIAL_RA_DEF, PHIAL_RA_REG, 0}
#define TIED(field)         {FROM_RESULT, field, PHIAL_RA_DEF, PHIAL_RA_TIED, 1}
#define USE_REG             {FROM_FIRST, FIELD_MAIN, PHIAL_RA_USE, PHIAL_RA_REG, 0}
#define USE_EXTRA           {FROM_FIRST, FIELD_EXTRA, PHIAL_RA_USE, PHIAL_RA_REG, 0}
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
    [F_SWAP]         = {REG_RM,      {2, 0, 0, {TIED(FIELD_MAIN), USE_REG}}},
    [F_SWAP_IF]      = {REG_RM,      {3, 0, 0, {IN(RESULT, DEF, RAX), IN(THIRD, USE, RAX), USE_REG}}},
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
    [F_LOAD_IMM]     = {IMM_RM_REG,  {2, 0, 0, {DEF(FIELD_MAIN), USE_RM(ANY)}}},
    [F_PICK_IMM]     = {IMM_RM_REG,  {2, 0, 0, {DEF(FIELD_MAIN), USE_RM(REG)}}},
    [F_UPDATE_IMM]   = {IMM_RM_REG,  {3, 0, 0, {TIED(FIELD_MAIN), USE_REG, USE_RM(ANY)}}},
    [F_EXTRACT_IMM]  = {IMM_REG_RM,  {2, 0, 0, {DEF(FIELD_BASE), USE_REG}}},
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

    [F_BINARY]         = {RM_EXTRA_REG,      {3, 0, 0, {DEF(FIELD_MAIN), USE_EXTRA, USE_RM(ANY)}}},
    [F_BINARY_REG]     = {RM_EXTRA_REG,      {3, 0, 0, {DEF(FIELD_MAIN), USE_EXTRA, USE_RM(REG)}}},
    [F_BINARY_IMM]     = {IMM_RM_EXTRA_REG,  {3, 0, 0, {DEF(FIELD_MAIN), USE_EXTRA, USE_RM(ANY)}}},
    [F_BLEND]          = {MASK_RM_EXTRA_REG, {4, 0, 0, {DEF(FIELD_MAIN), USE_EXTRA, USE_RM(REG), {FROM_THIRD, FIELD_INDEX, PHIAL_RA_USE, PHIAL_RA_REG, 0}}}},
    [F_BY_EXTRA]       = {EXTRA_RM_REG,      {3, 0, 0, {DEF(FIELD_MAIN), USE_EXTRA, USE_RM(ANY)}}},
    [F_INTO_EXTRA]     = {RM_EXTRA,          {2, 0, 0, {DEF(FIELD_EXTRA), USE_RM(ANY)}}},
    [F_INTO_EXTRA_IMM] = {IMM_RM_EXTRA,      {2, 0, 0, {DEF(FIELD_EXTRA), USE_RM(REG)}}},
};
/* clang-format on */

const char *const ph_amd64_registers[NUM_CLASSES][NUM_REGS] = {
    {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13",
     "r14", "r15"},
    {"xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
     "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"}};
