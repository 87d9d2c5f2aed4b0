/* What the writers need to know about a machine. Each target supplies one constant description.
 * Every target is 64-bit and little-endian. */
#ifndef PHIAL_OBJ_TARGET_H
#define PHIAL_OBJ_TARGET_H

#include "base/base.h"

/* The kinds of relocation that data uses. A target numbers those of its instructions after them. */
enum reloc_kind {
    RELOC_ABS8,
    RELOC_ABS16,
    RELOC_ABS32,
    RELOC_ABS64,
    RELOC_REL32, /* the distance from the field itself */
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

struct reloc_info {
    uint16_t elf_type; /* 0 if ELF has none */
    /* If not 0, the type of a second relocation, on the instruction 4 bytes further, that names
     * the place of the first: RISC-V's low half of a distance. */
    uint16_t elf_low_type;
    uint8_t properties;
};

struct object_target {
    uint16_t elf_machine;
    uint32_t elf_flags;
    const char *preamble;   /* lines that open an assembly file, or NULL */
    uint8_t function_align; /* in bytes */
    uint8_t code_unit;      /* every instruction's size is a multiple of it */
    bool marks_code; /* ELF wants a symbol `$x` where code starts, and `$d` where data does */
    /* Linkers delete bytes from code. They then move its symbols, but not offsets from a section.
     */
    bool relaxes;

    /* The GNU property that tells which checks of control flow the code passes; none if 0. */
    uint32_t features_property, features;

    /* The frame on entry, in DWARF's register numbers. A call pushes `pushed_by_call` bytes: 0, or
     * 8 for the return address. */
    uint8_t stack_register, return_register, pushed_by_call;

    const struct reloc_info *relocs; /* by kind */

    /* Makes the field at `at`, whose address is `place`, refer to `address`, which includes the
     * addend. Returns false, changing nothing, if it cannot reach. Called for the target's own
     * kinds only, and never for a thread-local one. */
    bool (*patch)(uint8_t *at, unsigned kind, uint64_t place, uint64_t address);

    /* Fills `size` bytes, a multiple of `code_unit`, with instructions that do nothing. */
    void (*write_nops)(uint8_t *at, size_t size);

    /* Writes STUB_CODE_SIZE bytes that jump to the address held in the 8 bytes that follow them.
     * They may change no register that carries an argument. */
    void (*write_stub)(uint8_t *at);
};

enum { STUB_CODE_SIZE = 16 };

#endif
