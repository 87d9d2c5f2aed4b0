/* What the object writers need to know about AArch64, in every format. */
#include "target/arm64/arm64.h"

static bool add_bits(uint8_t *at, uint64_t bits)
{
    store_le32(at, load_le32(at) | (uint32_t)bits);
    return true;
}

static bool patch_branch(const struct reloc_info *info, uint8_t *at, uint64_t place,
                         uint64_t address)
{
    (void)info;
    uint64_t distance = address - place;
    if (!fits_signed((int64_t)distance, 28) || distance % 4)
        return false;
    return add_bits(at, distance / 4 & low_bits(26));
}

static bool patch_page(const struct reloc_info *info, uint8_t *at, uint64_t place, uint64_t address)
{
    (void)info;
    uint64_t pages = (address >> 12) - (place >> 12);
    if (!fits_signed((int64_t)pages, 21))
        return false;
    return add_bits(at, pages % 4 << 29 | (pages / 4 & low_bits(19)) << 5);
}

/* The offset in the page, in units of the size of the access. */
static bool patch_low(const struct reloc_info *info, uint8_t *at, uint64_t place, uint64_t address)
{
    (void)place;
    if (address % info->size)
        return false;
    return add_bits(at, (address & low_bits(12)) / info->size << 10);
}

static const struct reloc_info relocs[] = {
    DATA_RELOCS,
    [RELOC_CALL26] = {patch_branch, .properties = RELOC_RELATIVE | RELOC_CALL},
    [RELOC_JUMP26] = {patch_branch, .properties = RELOC_RELATIVE | RELOC_CALL},
    [RELOC_PAGE] = {.patch = patch_page},
    [RELOC_GOT_PAGE] = {patch_page, .properties = RELOC_GOT},
    [RELOC_GOT_LOW] = {patch_low, RELOC_GOT, .size = ADDRESS_SIZE},
    [RELOC_THREAD_GOT_PAGE] = {.properties = RELOC_GOT | RELOC_THREAD},
    [RELOC_THREAD_GOT_LOW] = {.properties = RELOC_GOT | RELOC_THREAD},
    [RELOC_THREAD_HIGH] = {.properties = RELOC_THREAD},
    [RELOC_THREAD_LOW] = {.properties = RELOC_THREAD},
    [RELOC_ADD_LOW] = {patch_low, .size = 1},
    [RELOC_ACCESS8_LOW] = {patch_low, .size = 1},
    [RELOC_ACCESS16_LOW] = {patch_low, .size = 2},
    [RELOC_ACCESS32_LOW] = {patch_low, .size = 4},
    [RELOC_ACCESS64_LOW] = {patch_low, .size = 8},
    [RELOC_ACCESS128_LOW] = {patch_low, .size = 16},
};

static void write_nops(uint8_t *at, size_t size)
{
    for (size_t i = 0; i < size; i += 4)
        store_le32(at + i, 0xd503201f);
}

static void write_stub(uint8_t *at)
{
    store_le32(at, 0x58000000 | STUB_CODE_SIZE / 4 << 5 | SCRATCH); /* ldr x16, the cell */
    store_le32(at + 4, ph_arm64_rows[A_BR].bits | SCRATCH << 5);
    write_nops(at + 8, STUB_CODE_SIZE - 8);
}

const struct object_isa ph_arm64_object_isa = {
    .function_align = 16,
    .code_unit = 4,
    .stack_register = SP,
    .return_register = LR,
    .relocs = relocs,
    .write_nops = write_nops,
    .write_stub = write_stub,
};
