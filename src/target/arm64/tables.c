/* AArch64's registers and instructions. */
#include "target/arm64/arm64.h"

const struct row ph_arm64_rows[NUM_ROWS] = {
#define ROW(name, mnemonic, bits, sizing, flags, ...)                                              \
    [A_##name] = {mnemonic, bits, BY_##sizing, flags, sizeof(mnemonic) - 1, {__VA_ARGS__}},
#include "target/arm64/insns.def"
#undef ROW
};

#define TEN(prefix)                                                                                \
    prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5", prefix "6",            \
        prefix "7", prefix "8", prefix "9"

const char *const ph_arm64_registers[NUM_CLASSES][NUM_REGS] = {
    {TEN("x"), TEN("x1"), TEN("x2"), "x30", "sp"}, {TEN("v"), TEN("v1"), TEN("v2"), "v30", "v31"}};

/* By the size of the access, in bytes. */
static const reloc_kind access_relocs[] = {
    [1] = RELOC_ACCESS8_LOW,  [2] = RELOC_ACCESS16_LOW,   [4] = RELOC_ACCESS32_LOW,
    [8] = RELOC_ACCESS64_LOW, [16] = RELOC_ACCESS128_LOW,
};

reloc_kind ph_arm64_reloc_of(const struct insn *insn)
{
    bool is_page = insn->op == A_ADRP;
    switch (insn->mode) {
    case MODE_GOT:
        return is_page ? RELOC_GOT_PAGE : RELOC_GOT_LOW;
    case MODE_THREAD_GOT:
        return is_page ? RELOC_THREAD_GOT_PAGE : RELOC_THREAD_GOT_LOW;
    case MODE_THREAD_HIGH:
        return RELOC_THREAD_HIGH;
    case MODE_THREAD_LOW:
        return RELOC_THREAD_LOW;
    default:
        if (insn->op == A_B || insn->op == A_BL)
            return insn->op == A_B ? RELOC_JUMP26 : RELOC_CALL26;
        if (is_page || insn->op == A_ADD_IMM)
            return is_page ? RELOC_PAGE : RELOC_ADD_LOW;
        return access_relocs[insn->size];
    }
}
