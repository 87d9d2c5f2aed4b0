/* RISC-V's registers and instructions. */
#include "target/rv64/rv64.h"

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

const char *const ph_rv64_registers[NUM_CLASSES][NUM_REGS] = {{INT_NAMES(AS_IS)},
                                                              {FLOAT_NAMES(AS_IS)}};
