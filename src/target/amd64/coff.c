/* x86-64 in COFF. */
#include "obj/coff/coff.h"
#include "target/amd64/amd64.h"
#include "target/targets.h"

enum { IMAGE_FILE_MACHINE_AMD64 = 0x8664 };

/* IMAGE_REL_AMD64_. A distance counts from the end of its field. */
enum { ADDR64 = 1, ADDR32 = 2, ADDR32NB = 3, REL32 = 4, SECREL = 11 };

static const struct coff_reloc relocs[] = {
    [RELOC_ABS32] = {.type = ADDR32},
    [RELOC_ABS64] = {.type = ADDR64},
    [RELOC_REL32] = {.type = REL32, .bias = 4},
    [RELOC_IN_SECTION] = {.type = SECREL},
    [RELOC_IN_IMAGE] = {.type = ADDR32NB},
    [RELOC_PC32] = {.type = REL32, .bias = 4},
    [RELOC_PLT32] = {.type = REL32, .bias = 4},
    [RELOC_GOTPCREL] = {.type = REL32, .bias = 4},
    [RELOC_THREAD_INDEX] = {.type = REL32, .bias = 4, .names_an_index = true},
    [RELOC_THREAD_BLOCK] = {.type = SECREL},
};

static const struct reloc_spelling spellings[COUNT_OF(relocs)] = {
    [RELOC_GOTPCREL] = {.before = STATIC_STRING(CELL_PREFIX)},
    [RELOC_THREAD_INDEX] = {.before = STATIC_STRING(THREAD_INDEX_NAME)},
    [RELOC_THREAD_BLOCK] = {.after = STATIC_STRING("@SECREL32")},
};

static const struct coff_machine machine = {.number = IMAGE_FILE_MACHINE_AMD64, .relocs = relocs};

const struct object_target ph_amd64_coff = {
    .isa = &ph_amd64_object_isa,
    .format = &ph_coff,
    .machine = &machine,
    .spellings = spellings,
    .in_elf = &ph_amd64_elf,
};
