/* x86-64 in Mach-O. */
#include "obj/macho/macho.h"
#include "target/amd64/amd64.h"
#include "target/targets.h"

/* X86_64_RELOC_ */
enum { UNSIGNED, SIGNED, BRANCH, GOT_LOAD, GOT, SUBTRACTOR, TLV = 9 };

/* Every relocation names a symbol, so none needs the types SIGNED_1 to SIGNED_4, which help a
 * linker to find the atom at an address. Code reads a cell of the GOT only by `mov`. */
static const struct macho_reloc relocs[] = {
    [RELOC_ABS64] = {IN_FIELD, UNSIGNED, 8, false},
    [RELOC_REL32] = {IN_DIFFERENCE, SUBTRACTOR, 4, false},
    [RELOC_REL64] = {IN_DIFFERENCE, SUBTRACTOR, 8, false},
    [RELOC_GOT32] = {IN_FIELD_FROM_END, GOT, 4, true},
    [RELOC_PC32] = {IN_FIELD_FROM_END, SIGNED, 4, true},
    [RELOC_PLT32] = {IN_FIELD_FROM_END, BRANCH, 4, true},
    [RELOC_GOTPCREL] = {IN_FIELD_FROM_END, GOT_LOAD, 4, true},
    [RELOC_GOTTPOFF] = {IN_FIELD_FROM_END, TLV, 4, true},
};

static const struct reloc_spelling spellings[COUNT_OF(relocs)] = {
    [RELOC_GOTPCREL] = {.after = STATIC_STRING("@GOTPCREL")},
    [RELOC_GOTTPOFF] = {.after = STATIC_STRING("@TLVP")},
};

static const struct macho_machine machine = {
    .cpu_type = 0x01000007,
    .cpu_subtype = 3,
    .min_version = 10 << 16 | 14 << 8,
    .relocs = relocs,
    .jump = {"jmp", 5, {0xe9}, RELOC_PLT32, -4},
    .frameless_encoding = 0x02010000, /* the stack holds one word */
    .dwarf_encoding = 0x04000000,
    .kept_register = 3, /* rbx */
};

const struct object_target ph_amd64_macho = {
    .isa = &ph_amd64_object_isa,
    .format = &ph_macho,
    .machine = &machine,
    .spellings = spellings,
    .in_elf = &ph_amd64_elf,
};
