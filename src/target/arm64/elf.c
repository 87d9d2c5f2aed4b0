/* AArch64 in ELF. */
#include "obj/elf/elf.h"
#include "target/arm64/arm64.h"

enum { EM_AARCH64 = 183 };

#define GNU_PROPERTY_AARCH64_FEATURE_1_AND 0xc0000000
enum { FEATURE_BTI = 1 << 0 };

static const struct elf_reloc relocs[] = {
    [RELOC_ABS16] = {.type = 259},           /* R_AARCH64_ABS16 */
    [RELOC_ABS32] = {.type = 258},           /* R_AARCH64_ABS32 */
    [RELOC_ABS64] = {.type = 257},           /* R_AARCH64_ABS64 */
    [RELOC_REL32] = {.type = 261},           /* R_AARCH64_PREL32 */
    [RELOC_IN_SECTION] = {.type = 258},      /* R_AARCH64_ABS32 */
    [RELOC_CALL26] = {.type = 283},          /* R_AARCH64_CALL26 */
    [RELOC_JUMP26] = {.type = 282},          /* R_AARCH64_JUMP26 */
    [RELOC_PAGE] = {.type = 275},            /* R_AARCH64_ADR_PREL_PG_HI21 */
    [RELOC_GOT_PAGE] = {.type = 311},        /* R_AARCH64_ADR_GOT_PAGE */
    [RELOC_GOT_LOW] = {.type = 312},         /* R_AARCH64_LD64_GOT_LO12_NC */
    [RELOC_THREAD_GOT_PAGE] = {.type = 541}, /* R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21 */
    [RELOC_THREAD_GOT_LOW] = {.type = 542},  /* R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC */
    [RELOC_THREAD_HIGH] = {.type = 549},     /* R_AARCH64_TLSLE_ADD_TPREL_HI12 */
    [RELOC_THREAD_LOW] = {.type = 551},      /* R_AARCH64_TLSLE_ADD_TPREL_LO12_NC */
    [RELOC_ADD_LOW] = {.type = 277},         /* R_AARCH64_ADD_ABS_LO12_NC */
    [RELOC_ACCESS8_LOW] = {.type = 278},     /* R_AARCH64_LDST8_ABS_LO12_NC */
    [RELOC_ACCESS16_LOW] = {.type = 284},    /* R_AARCH64_LDST16_ABS_LO12_NC */
    [RELOC_ACCESS32_LOW] = {.type = 285},    /* R_AARCH64_LDST32_ABS_LO12_NC */
    [RELOC_ACCESS64_LOW] = {.type = 286},    /* R_AARCH64_LDST64_ABS_LO12_NC */
    [RELOC_ACCESS128_LOW] = {.type = 299},   /* R_AARCH64_LDST128_ABS_LO12_NC */
};

static const struct reloc_spelling spellings[COUNT_OF(relocs)] = {
    [RELOC_GOT_PAGE] = {.before = STATIC_STRING(":got:")},
    [RELOC_GOT_LOW] = {.before = STATIC_STRING(":got_lo12:")},
    [RELOC_THREAD_GOT_PAGE] = {.before = STATIC_STRING(":gottprel:")},
    [RELOC_THREAD_GOT_LOW] = {.before = STATIC_STRING(":gottprel_lo12:")},
    [RELOC_THREAD_HIGH] = {.before = STATIC_STRING(":tprel_hi12:")},
    [RELOC_THREAD_LOW] = {.before = STATIC_STRING(":tprel_lo12_nc:")},
    [RELOC_ADD_LOW] = {.before = STATIC_STRING(":lo12:")},
    [RELOC_ACCESS8_LOW] = {.before = STATIC_STRING(":lo12:")},
    [RELOC_ACCESS16_LOW] = {.before = STATIC_STRING(":lo12:")},
    [RELOC_ACCESS32_LOW] = {.before = STATIC_STRING(":lo12:")},
    [RELOC_ACCESS64_LOW] = {.before = STATIC_STRING(":lo12:")},
    [RELOC_ACCESS128_LOW] = {.before = STATIC_STRING(":lo12:")},
};

static const struct elf_machine machine = {
    .number = EM_AARCH64,
    .relocs = relocs,
    .marks_code = true,
    .features_property = GNU_PROPERTY_AARCH64_FEATURE_1_AND,
    .features = FEATURE_BTI,
};

const struct object_target ph_arm64_elf = {
    .isa = &ph_arm64_object_isa,
    .format = &ph_elf,
    .machine = &machine,
    .spellings = spellings,
};
