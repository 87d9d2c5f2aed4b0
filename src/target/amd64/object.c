/* What the object writers need to know about x86-64, in every format. */
#include "target/amd64/amd64.h"

enum { DWARF_RSP = 7, DWARF_RETURN_ADDRESS = 16 };

static const struct reloc_info relocs[] = {
    DATA_RELOCS,
    [RELOC_PC32] = {ph_patch_distance, .properties = RELOC_RELATIVE},
    [RELOC_PLT32] = {ph_patch_distance, .properties = RELOC_RELATIVE | RELOC_CALL},
    [RELOC_GOTPCREL] = {ph_patch_distance, .properties = RELOC_GOT},
    [RELOC_GOTTPOFF] = {.properties = RELOC_GOT | RELOC_THREAD},
    [RELOC_TPOFF32] = {.properties = RELOC_THREAD},
    [RELOC_THREAD_INDEX] = {.properties = RELOC_THREAD},
    [RELOC_THREAD_BLOCK] = {.properties = RELOC_THREAD},
};

static void write_nops(uint8_t *at, size_t size)
{
    static const uint8_t nops[][11] = {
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
        {0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84},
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

const struct object_isa ph_amd64_object_isa = {
    .function_align = 16,
    .code_unit = 1,
    .stack_register = DWARF_RSP,
    .return_register = DWARF_RETURN_ADDRESS,
    .pushed_by_call = 8,
    .relocs = relocs,
    .write_nops = write_nops,
    .write_stub = write_stub,
};
