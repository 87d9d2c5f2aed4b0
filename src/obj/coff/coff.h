/* COFF, the format of Windows' objects, and what it must be told about an instruction set. */
#ifndef PHIAL_OBJ_COFF_COFF_H
#define PHIAL_OBJ_COFF_COFF_H

#include "obj/target.h"

/* In assembly, the cell of a symbol is known by this and the symbol's spelling: see cells.h. */
#define CELL_PREFIX ".L.cell."

/* The C library's variable that holds a module's index in each thread's table. */
#define THREAD_INDEX_NAME "_tls_index"

struct coff_reloc {
    uint16_t type;       /* 0 if COFF has none */
    uint8_t bias;        /* how far after the field's start a linker counts a distance from */
    bool names_an_index; /* it refers to THREAD_INDEX_NAME, in place of its own symbol */
};

/* The `machine` of a target whose format is ph_coff. */
struct coff_machine {
    uint16_t number;                 /* IMAGE_FILE_MACHINE_ */
    const struct coff_reloc *relocs; /* by kind */
};

extern const struct object_format ph_coff;

static inline const struct coff_machine *coff_machine_of(const struct object_target *target)
{
    return target->machine;
}

#endif
