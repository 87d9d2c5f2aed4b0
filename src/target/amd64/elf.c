/* x86-64 in ELF. */
#include "obj/elf/elf.h"
#include "target/amd64/amd64.h"

enum { EM_X86_64 = 62 };

#define GNU_PROPERTY_X86_FEATURE_1_AND 0xc0000002
enum { FEATURE_IBT = 1 << 0, FEATURE_SHSTK = 1 << 1 };

/* RELOC_GOTPCREL is not the X variant, which GNU ld turns into a 32-bit address even for data above
 * 2 GiB. It still turns this one's load into a lea. */
static const struct elf_reloc relocs[] = {
    [RELOC_ABS8] = {.type = 14},       /* R_X86_64_8 */
    [RELOC_ABS16] = {.type = 12},      /* R_X86_64_16 */
    [RELOC_ABS32] = {.type = 10},      /* R_X86_64_32 */
    [RELOC_ABS64] = {.type = 1},       /* R_X86_64_64 */
    [RELOC_REL32] = {.type = 2},       /* R_X86_64_PC32 */
    [RELOC_IN_SECTION] = {.type = 10}, /* R_X86_64_32 */
    [RELOC_PC32] = {.type = 2},        /* R_X86_64_PC32 */
    [RELOC_PLT32] = {.type = 4},       /* R_X86_64_PLT32 */
    [RELOC_GOTPCREL] = {.type = 9},    /* R_X86_64_GOTPCREL */
    [RELOC_GOTTPOFF] = {.type = 22},   /* R_X86_64_GOTTPOFF */
    [RELOC_TPOFF32] = {.type = 23},    /* R_X86_64_TPOFF32 */
};

/* For @GOTPCREL, assemblers would choose the X variant. */
static const struct reloc_spelling spellings[COUNT_OF(relocs)] = {
    [RELOC_PLT32] = {.after = STATIC_STRING("@PLT")},
    [RELOC_GOTPCREL] = {.directive = STATIC_STRING(".reloc .-4, R_X86_64_GOTPCREL, "),
                        .after = STATIC_STRING("-4")},
    [RELOC_GOTTPOFF] = {.after = STATIC_STRING("@gottpoff")},
    [RELOC_TPOFF32] = {.after = STATIC_STRING("@tpoff")},
};

static const struct elf_machine machine = {
    .number = EM_X86_64,
    .relocs = relocs,
    .features_property = GNU_PROPERTY_X86_FEATURE_1_AND,
    .features = FEATURE_IBT | FEATURE_SHSTK,
};

const struct object_target ph_amd64_elf = {
    .isa = &ph_amd64_object_isa,
    .format = &ph_elf,
    .machine = &machine,
    .spellings = spellings,
};
