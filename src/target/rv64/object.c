/* What the object writers need to know about RISC-V.
 *
 * Nothing is marked for the linker to relax, since that would move what jumps, jump tables and
 * unwind data have already measured. */
#include "target/rv64/rv64.h"

enum { EM_RISCV = 243, EF_RISCV_RVC = 1, EF_RISCV_FLOAT_ABI_DOUBLE = 4 };

enum { PCREL_LO12_I = 24, PCREL_LO12_S = 25 };

static const struct reloc_info relocs[] = {
    [RELOC_ABS32] = {.elf_type = 1},
    [RELOC_ABS64] = {.elf_type = 2},
    [RELOC_REL32] = {.elf_type = 57, .properties = RELOC_RELATIVE},
    [RELOC_CALL_PAIR] = {.elf_type = 19, .properties = RELOC_RELATIVE | RELOC_CALL},
    [RELOC_PAIR] = {23, PCREL_LO12_I, RELOC_RELATIVE},
    [RELOC_STORE_PAIR] = {23, PCREL_LO12_S, RELOC_RELATIVE},
    [RELOC_GOT_PAIR] = {20, PCREL_LO12_I, RELOC_GOT},
    [RELOC_THREAD_GOT_PAIR] = {21, PCREL_LO12_I, RELOC_GOT | RELOC_THREAD},
};

static bool patch(uint8_t *at, unsigned kind, uint64_t place, uint64_t address)
{
    uint64_t distance = address - place;
    if (!fits_signed((int64_t)(distance + 0x800), 32))
        return false;
    patch_pair(at, (int64_t)distance, kind == RELOC_STORE_PAIR);
    return true;
}

/* As the assembler does, the odd one goes first. */
static void write_nops(uint8_t *at, size_t size)
{
    if (size % 4)
        store_le16(at, (uint16_t)ph_rv64_rows[R_C_ADDI].bits);
    for (size_t i = size % 4; i < size; i += 4)
        store_le32(at + i, ph_rv64_rows[R_ADDI].bits);
}

static void write_stub(uint8_t *at)
{
    store_le32(at, 0x00000317);                                       /* auipc t1, 0 */
    store_le32(at + 4, 0x00033303 | imm_bits(STUB_CODE_SIZE, false)); /* ld t1, the cell */
    store_le32(at + 8, 0x00030067);                                   /* jr t1 */
    write_nops(at + 12, STUB_CODE_SIZE - 12);
}

const struct object_target ph_rv64_object = {
    .elf_machine = EM_RISCV,
    .elf_flags = EF_RISCV_RVC | EF_RISCV_FLOAT_ABI_DOUBLE,
    .preamble = "\t.option pic\n\t.option rvc\n\t.option norelax\n",
    .function_align = 16,
    .code_unit = 2,
    .marks_code = true,
    .relaxes = true,
    .stack_register = SP,
    .return_register = RA,
    .relocs = relocs,
    .patch = patch,
    .write_nops = write_nops,
    .write_stub = write_stub,
};
