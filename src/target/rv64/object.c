/* What the object writers need to know about RISC-V, in every format. */
#include "target/rv64/rv64.h"

static bool patch_distance(uint8_t *at, uint64_t distance, bool is_store)
{
    if (!fits_signed((int64_t)(distance + 0x800), 32))
        return false;
    patch_pair(at, (int64_t)distance, is_store);
    return true;
}

/* An auipc, and then an instruction with an I-type immediate. */
static bool patch_i_pair(const struct reloc_info *info, uint8_t *at, uint64_t place,
                         uint64_t address)
{
    (void)info;
    return patch_distance(at, address - place, false);
}

/* The same with a store, whose immediate is S-type. */
static bool patch_s_pair(const struct reloc_info *info, uint8_t *at, uint64_t place,
                         uint64_t address)
{
    (void)info;
    return patch_distance(at, address - place, true);
}

static const struct reloc_info relocs[] = {
    DATA_RELOCS,
    [RELOC_CALL_PAIR] = {patch_i_pair, .properties = RELOC_RELATIVE | RELOC_CALL},
    [RELOC_PAIR] = {patch_i_pair, .properties = RELOC_RELATIVE},
    [RELOC_STORE_PAIR] = {patch_s_pair, .properties = RELOC_RELATIVE},
    [RELOC_GOT_PAIR] = {patch_i_pair, .properties = RELOC_GOT},
    [RELOC_THREAD_GOT_PAIR] = {.properties = RELOC_GOT | RELOC_THREAD},
};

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

const struct object_isa ph_rv64_object_isa = {
    .function_align = 16,
    .code_unit = 2,
    .stack_register = SP,
    .return_register = RA,
    .relocs = relocs,
    .write_nops = write_nops,
    .write_stub = write_stub,
};
