/* Relocations: the kinds of field that refer to an address, and how each is filled in.
 *
 * A kind belongs to an instruction set, and means the same in every format. An addend is added to
 * the address, and a distance is counted from the start of the field. */
#ifndef PHIAL_OBJ_RELOC_H
#define PHIAL_OBJ_RELOC_H

#include "base/base.h"

/* One of those below, which data uses, or one that the instruction set numbers after them. */
typedef uint8_t reloc_kind;

enum {
    RELOC_ABS8,
    RELOC_ABS16,
    RELOC_ABS32,
    RELOC_ABS64,
    RELOC_REL32,      /* the distance from the field itself */
    RELOC_IN_SECTION, /* 32 bits, from the start of a section that is not loaded */
    RELOC_IN_IMAGE,   /* 32 bits, from the start of the executable or library */
    RELOC_REL64,
    RELOC_GOT32, /* as RELOC_REL32, to the symbol's cell in the global offset table */
    RELOC_FIRST_OF_TARGET
};

enum reloc_properties {
    /* Only the distance counts, so it is settled at once between two places in one section. */
    RELOC_RELATIVE = 1 << 0,
    /* A call or a jump, which may go through a stub. */
    RELOC_CALL = 1 << 1,
    /* It means the cell that holds the symbol's address; the addend applies to the cell's own. */
    RELOC_GOT = 1 << 2,
    /* The symbol is thread-local. */
    RELOC_THREAD = 1 << 3
};

struct reloc_info;

/* Makes the field at `at`, whose address is `place`, refer to `address`, which includes the addend.
 * Returns false if it cannot reach. */
typedef bool reloc_patch(const struct reloc_info *info, uint8_t *at, uint64_t place,
                         uint64_t address);

struct reloc_info {
    reloc_patch *patch; /* NULL if only a linker can */
    uint8_t properties;
    uint8_t size; /* in bytes, of a field of data, or of the access that an instruction makes */
};

/* An address in `size` bytes, and a signed distance in 4. */
reloc_patch ph_patch_absolute, ph_patch_distance;

/* The rows that start each instruction set's table. */
/* clang-format off */
#define DATA_RELOCS                                                                                \
    [RELOC_REL64] = {.properties = RELOC_RELATIVE, .size = 8},                                     \
    [RELOC_GOT32] = {.properties = RELOC_GOT, .size = 4},                                          \
    [RELOC_ABS8] = {ph_patch_absolute, .size = 1},                                                 \
    [RELOC_ABS16] = {ph_patch_absolute, .size = 2},                                                \
    [RELOC_ABS32] = {ph_patch_absolute, .size = 4},                                                \
    [RELOC_ABS64] = {ph_patch_absolute, .size = 8},                                                \
    [RELOC_REL32] = {ph_patch_distance, RELOC_RELATIVE, 4},                                        \
    [RELOC_IN_IMAGE] = {.size = 4},                                                                \
    [RELOC_IN_SECTION] = {ph_patch_absolute, .size = 4}
/* clang-format on */

/* The kind for an address in 1, 2, 4 or 8 bytes. */
static inline reloc_kind absolute_reloc(unsigned size)
{
    static const reloc_kind by_size[] = {
        [1] = RELOC_ABS8, [2] = RELOC_ABS16, [4] = RELOC_ABS32, [8] = RELOC_ABS64};
    return by_size[size];
}

static inline bool patch_field(const struct reloc_info *info, uint8_t *at, uint64_t place,
                               uint64_t address)
{
    return info->patch(info, at, place, address);
}

#endif
