/* RISC-V in ELF.
 *
 * Nothing is marked for the linker to relax, since that would move what jumps, jump tables and
 * unwind data have already measured. */
#include "obj/elf/elf.h"
#include "target/rv64/rv64.h"

enum { EM_RISCV = 243, EF_RISCV_RVC = 1, EF_RISCV_FLOAT_ABI_DOUBLE = 4 };

enum { PCREL_LO12_I = 24, PCREL_LO12_S = 25 };

static const struct elf_reloc relocs[] = {
    [RELOC_ABS32] = {.type = 1},                  /* R_RISCV_32 */
    [RELOC_ABS64] = {.type = 2},                  /* R_RISCV_64 */
    [RELOC_REL32] = {.type = 57},                 /* R_RISCV_32_PCREL */
    [RELOC_IN_SECTION] = {.type = 1},             /* R_RISCV_32 */
    [RELOC_CALL_PAIR] = {.type = 19},             /* R_RISCV_CALL_PLT */
    [RELOC_PAIR] = {23, PCREL_LO12_I},            /* R_RISCV_PCREL_HI20 */
    [RELOC_STORE_PAIR] = {23, PCREL_LO12_S},      /* R_RISCV_PCREL_HI20 */
    [RELOC_GOT_PAIR] = {20, PCREL_LO12_I},        /* R_RISCV_GOT_HI20 */
    [RELOC_THREAD_GOT_PAIR] = {21, PCREL_LO12_I}, /* R_RISCV_TLS_GOT_HI20 */
};

static const struct elf_machine machine = {
    .number = EM_RISCV,
    .flags = EF_RISCV_RVC | EF_RISCV_FLOAT_ABI_DOUBLE,
    .relocs = relocs,
    .marks_code = true,
    .relaxes = true,
};

const struct object_target ph_rv64_elf = {
    .isa = &ph_rv64_object_isa,
    .format = &ph_elf,
    .machine = &machine,
    .preamble = "\t.option pic\n\t.option rvc\n\t.option norelax\n",
};
