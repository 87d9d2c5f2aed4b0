/* Mach-O, and what it must be told about each instruction set. */
#ifndef PHIAL_OBJ_MACHO_MACHO_H
#define PHIAL_OBJ_MACHO_MACHO_H

#include "obj/target.h"

/* Where a relocation's addend goes. */
enum macho_addend {
    NO_SUCH_RELOC,
    IN_FIELD,
    IN_FIELD_FROM_END, /* of a distance that counts from the end of its 4 bytes */
    IN_PREFIX,         /* a relocation of the type `addend_type`, just before */
    IN_DIFFERENCE      /* the field, after a relocation of this type has subtracted its atom */
};

struct macho_reloc {
    uint8_t addend; /* enum macho_addend */
    uint8_t type;
    uint8_t size; /* of the field, in bytes */
    bool is_pc_relative;
};

/* To a symbol. Its field is in the last 4 bytes. */
struct macho_jump {
    char mnemonic[4];
    uint8_t size, bytes[5];
    reloc_kind kind;
    int8_t addend;
};

/* The `machine` of a target whose format is ph_macho. */
struct macho_machine {
    uint32_t cpu_type, cpu_subtype;
    uint32_t min_version;             /* of macOS, with a byte each for the last two numbers */
    const struct macho_reloc *relocs; /* by kind */
    uint8_t addend_type;
    struct macho_jump jump;

    /* Compact unwind: a function that never moves or saves a register, and one with a record in
     * __eh_frame. */
    uint32_t frameless_encoding, dwarf_encoding;
    uint8_t kept_register; /* any that a callee keeps, by DWARF's number */
};

extern const struct object_format ph_macho;

static inline const struct macho_machine *macho_machine_of(const struct object_target *target)
{
    return target->machine;
}

#endif
