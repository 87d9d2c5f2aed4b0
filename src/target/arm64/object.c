/* What the object writers need to know about AArch64. */
#include "target/arm64/arm64.h"

enum { EM_AARCH64 = 183 };

#define GNU_PROPERTY_AARCH64_FEATURE_1_AND 0xc0000000
enum { FEATURE_BTI = 1 << 0 };

static const struct reloc_info relocs[] = {
    [RELOC_ABS16] = {.elf_type = 259},
    [RELOC_ABS32] = {.elf_type = 258},
    [RELOC_ABS64] = {.elf_type = 257},
    [RELOC_REL32] = {.elf_type = 261, .properties = RELOC_RELATIVE},
    [RELOC_CALL26] = {.elf_type = 283, .properties = RELOC_RELATIVE | RELOC_CALL},
    [RELOC_JUMP26] = {.elf_type = 282, .properties = RELOC_RELATIVE | RELOC_CALL},
    [RELOC_PAGE] = {.elf_type = 275},
    [RELOC_GOT_PAGE] = {.elf_type = 311, .properties = RELOC_GOT},
    [RELOC_GOT_LOW] = {.elf_type = 312, .properties = RELOC_GOT},
    [RELOC_THREAD_GOT_PAGE] = {.elf_type = 541, .properties = RELOC_GOT | RELOC_THREAD},
    [RELOC_THREAD_GOT_LOW] = {.elf_type = 542, .properties = RELOC_GOT | RELOC_THREAD},
    [RELOC_THREAD_HIGH] = {.elf_type = 549, .properties = RELOC_THREAD},
    [RELOC_THREAD_LOW] = {.elf_type = 551, .properties = RELOC_THREAD},
    [RELOC_ADD_LOW] = {.elf_type = 277},
    [RELOC_ACCESS_LOW] = {.elf_type = 278},
    [RELOC_ACCESS_LOW + 1] = {.elf_type = 284},
    [RELOC_ACCESS_LOW + 2] = {.elf_type = 285},
    [RELOC_ACCESS_LOW + 3] = {.elf_type = 286},
    [RELOC_ACCESS_LOW + 4] = {.elf_type = 299},
};

static bool patch(uint8_t *at, unsigned kind, uint64_t place, uint64_t address)
{
    uint64_t bits;
    if (kind == RELOC_CALL26 || kind == RELOC_JUMP26) {
        uint64_t distance = address - place;
        if (!fits_signed((int64_t)distance, 28) || distance % 4)
            return false;
        bits = distance / 4 & low_bits(26);
    } else if (kind == RELOC_PAGE || kind == RELOC_GOT_PAGE) {
        uint64_t pages = (address >> 12) - (place >> 12);
        if (!fits_signed((int64_t)pages, 21))
            return false;
        bits = pages % 4 << 29 | (pages / 4 & low_bits(19)) << 5;
    } else {
        unsigned scale = kind == RELOC_GOT_LOW ? 3 : MAX(kind, RELOC_ACCESS_LOW) - RELOC_ACCESS_LOW;
        if (address & low_bits(scale))
            return false;
        bits = (address & low_bits(12)) >> scale << 10;
    }
    store_le32(at, load_le32(at) | (uint32_t)bits);
    return true;
}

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

const struct object_target ph_arm64_object = {
    .elf_machine = EM_AARCH64,
    .function_align = 16,
    .code_unit = 4,
    .marks_code = true,
    .features_property = GNU_PROPERTY_AARCH64_FEATURE_1_AND,
    .features = FEATURE_BTI,
    .stack_register = SP,
    .return_register = LR,
    .relocs = relocs,
    .patch = patch,
    .write_nops = write_nops,
    .write_stub = write_stub,
};
