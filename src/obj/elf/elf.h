/* ELF, and what it must be told about each instruction set. */
#ifndef PHIAL_OBJ_ELF_ELF_H
#define PHIAL_OBJ_ELF_ELF_H

#include "obj/target.h"

struct elf_reloc {
    uint16_t type; /* 0 if ELF has none */
    /* If not 0, the type of a second relocation, on the instruction 4 bytes further, that names
     * the place of the first: RISC-V's low half of a distance. */
    uint16_t low_type;
};

/* The `machine` of a target whose format is ph_elf. */
struct elf_machine {
    uint16_t number;                /* e_machine */
    uint32_t flags;                 /* e_flags */
    const struct elf_reloc *relocs; /* by kind */

    /* It wants a symbol `$x` where code starts, and `$d` where data does. */
    bool marks_code;
    /* Linkers delete bytes from code, and then move its symbols, but not offsets from a section. */
    bool relaxes;

    /* The GNU property that tells which checks of control flow the code passes; none if 0. */
    uint32_t features_property, features;
};

extern const struct object_format ph_elf;

static inline const struct elf_machine *elf_machine_of(const struct object_target *target)
{
    return target->machine;
}

#endif
