/* What the object writers need to know about x86-64. */
#include "target/amd64/amd64.h"

enum { EM_X86_64 = 62, DWARF_RSP = 7, DWARF_RETURN_ADDRESS = 16 };

#define GNU_PROPERTY_X86_FEATURE_1_AND 0xc0000002
enum { FEATURE_IBT = 1 << 0, FEATURE_SHSTK = 1 << 1 };

static const struct reloc_info relocs[] = {
    [RELOC_ABS8] = {.elf_type = 14},
    [RELOC_ABS16] = {.elf_type = 12},
    [RELOC_ABS32] = {.elf_type = 10},
    [RELOC_ABS64] = {.elf_type = 1},
    [RELOC_REL32] = {.elf_type = 2, .properties = RELOC_RELATIVE},
    [RELOC_PC32] = {.elf_type = 2, .properties = RELOC_RELATIVE},
    [RELOC_PLT32] = {.elf_type = 4, .properties = RELOC_RELATIVE | RELOC_CALL},
    /* Not its X variant, which GNU ld turns into a 32-bit address even for data above 2 GiB. It
     * still turns this one's load into a lea. */
    [RELOC_GOTPCREL] = {.elf_type = 9, .properties = RELOC_GOT},
    [RELOC_GOTTPOFF] = {.elf_type = 22, .properties = RELOC_GOT | RELOC_THREAD},
    [RELOC_TPOFF32] = {.elf_type = 23, .properties = RELOC_THREAD},
};

static bool patch(uint8_t *at, unsigned kind, uint64_t place, uint64_t address)
{
    (void)kind;
    store_le32(at, (uint32_t)(address - place));
    return fits_signed((int64_t)(address - place), 32);
}

static void write_nops(uint8_t *at, size_t size)
{
    static const uint8_t nops[][10] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0x00},
        {0x0f, 0x1f, 0x40},
        {0x0f, 0x1f, 0x44},
        {0x66, 0x0f, 0x1f, 0x44},
        {0x0f, 0x1f, 0x80},
        {0x0f, 0x1f, 0x84},
        {0x66, 0x0f, 0x1f, 0x84},
        {0x66, 0x2e, 0x0f, 0x1f, 0x84},
    };
    while (size) {
        size_t length = MIN(size, COUNT_OF(nops));
        memcpy(at, nops[length - 1], length);
        at += length;
        size -= length;
    }
}

static void write_stub(uint8_t *at)
{
    enum { JUMP_SIZE = 6, INT3 = 0xcc };
    memset(at, INT3, STUB_CODE_SIZE);
    memcpy(at, (uint8_t[]){0xff, 0x25}, 2); /* jmp *distance(%rip) */
    store_le32(at + 2, STUB_CODE_SIZE - JUMP_SIZE);
}

const struct object_target ph_amd64_object = {
    .elf_machine = EM_X86_64,
    .function_align = 16,
    .code_unit = 1,
    .features_property = GNU_PROPERTY_X86_FEATURE_1_AND,
    .features = FEATURE_IBT | FEATURE_SHSTK,
    .stack_register = DWARF_RSP,
    .return_register = DWARF_RETURN_ADDRESS,
    .pushed_by_call = 8,
    .relocs = relocs,
    .patch = patch,
    .write_nops = write_nops,
    .write_stub = write_stub,
};
