/* AArch64's registers and instructions. */
#include "target/arm64/arm64.h"

const struct row ph_arm64_rows[NUM_ROWS] = {
#define ROW(name, mnemonic, bits, sizing, flags, ...)                                              \
    [A_##name] = {mnemonic, bits, BY_##sizing, sizeof(mnemonic) - 1, flags, {__VA_ARGS__}},
#include "target/arm64/insns.def"
#undef ROW
};

#define TEN(prefix)                                                                                \
    prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5", prefix "6",            \
        prefix "7", prefix "8", prefix "9"

const char *const ph_arm64_registers[NUM_CLASSES][NUM_REGS] = {
    {TEN("x"), TEN("x1"), TEN("x2"), "x30", "sp"}, {TEN("v"), TEN("v1"), TEN("v2"), "v30", "v31"}};
