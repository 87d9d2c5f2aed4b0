/* AArch64 in Mach-O. */
#include "obj/macho/macho.h"
#include "target/arm64/arm64.h"
#include "target/targets.h"

/* ARM64_RELOC_ */
enum {
    UNSIGNED,
    SUBTRACTOR,
    BRANCH26,
    PAGE21,
    PAGEOFF12,
    GOT_LOAD_PAGE21,
    GOT_LOAD_PAGEOFF12,
    POINTER_TO_GOT,
    TLVP_LOAD_PAGE21,
    TLVP_LOAD_PAGEOFF12,
    ADDEND_PREFIX
};

static const struct macho_reloc relocs[] = {
    [RELOC_ABS64] = {IN_FIELD, UNSIGNED, 8, false},
    [RELOC_REL32] = {IN_DIFFERENCE, SUBTRACTOR, 4, false},
    [RELOC_REL64] = {IN_DIFFERENCE, SUBTRACTOR, 8, false},
    [RELOC_GOT32] = {IN_FIELD, POINTER_TO_GOT, 4, true},
    [RELOC_CALL26] = {IN_PREFIX, BRANCH26, 4, true},
    [RELOC_JUMP26] = {IN_PREFIX, BRANCH26, 4, true},
    [RELOC_PAGE] = {IN_PREFIX, PAGE21, 4, true},
    [RELOC_GOT_PAGE] = {IN_PREFIX, GOT_LOAD_PAGE21, 4, true},
    [RELOC_GOT_LOW] = {IN_PREFIX, GOT_LOAD_PAGEOFF12, 4, false},
    [RELOC_THREAD_GOT_PAGE] = {IN_PREFIX, TLVP_LOAD_PAGE21, 4, true},
    [RELOC_THREAD_GOT_LOW] = {IN_PREFIX, TLVP_LOAD_PAGEOFF12, 4, false},
    [RELOC_ADD_LOW] = {IN_PREFIX, PAGEOFF12, 4, false},
    [RELOC_ACCESS8_LOW] = {IN_PREFIX, PAGEOFF12, 4, false},
    [RELOC_ACCESS16_LOW] = {IN_PREFIX, PAGEOFF12, 4, false},
    [RELOC_ACCESS32_LOW] = {IN_PREFIX, PAGEOFF12, 4, false},
    [RELOC_ACCESS64_LOW] = {IN_PREFIX, PAGEOFF12, 4, false},
    [RELOC_ACCESS128_LOW] = {IN_PREFIX, PAGEOFF12, 4, false},
};

static const struct reloc_spelling spellings[COUNT_OF(relocs)] = {
    [RELOC_PAGE] = {.after = STATIC_STRING("@PAGE")},
    [RELOC_GOT_PAGE] = {.after = STATIC_STRING("@GOTPAGE")},
    [RELOC_GOT_LOW] = {.after = STATIC_STRING("@GOTPAGEOFF")},
    [RELOC_THREAD_GOT_PAGE] = {.after = STATIC_STRING("@TLVPPAGE")},
    [RELOC_THREAD_GOT_LOW] = {.after = STATIC_STRING("@TLVPPAGEOFF")},
    [RELOC_ADD_LOW] = {.after = STATIC_STRING("@PAGEOFF")},
    [RELOC_ACCESS8_LOW] = {.after = STATIC_STRING("@PAGEOFF")},
    [RELOC_ACCESS16_LOW] = {.after = STATIC_STRING("@PAGEOFF")},
    [RELOC_ACCESS32_LOW] = {.after = STATIC_STRING("@PAGEOFF")},
    [RELOC_ACCESS64_LOW] = {.after = STATIC_STRING("@PAGEOFF")},
    [RELOC_ACCESS128_LOW] = {.after = STATIC_STRING("@PAGEOFF")},
};

static const struct macho_machine machine = {
    .cpu_type = 0x0100000c,
    .min_version = 11 << 16,
    .relocs = relocs,
    .addend_type = ADDEND_PREFIX,
    .jump = {"b", 4, {0, 0, 0, 0x14}, RELOC_JUMP26, 0},
    .frameless_encoding = 0x02000000,
    .dwarf_encoding = 0x03000000,
    .kept_register = 19,
};

const struct object_target ph_arm64_macho = {
    .isa = &ph_arm64_object_isa,
    .format = &ph_macho,
    .machine = &machine,
    .spellings = spellings,
    .in_elf = &ph_arm64_elf,
    .lacks_negative_addends = true, /* LLVM's assembler writes them wrongly */
};
