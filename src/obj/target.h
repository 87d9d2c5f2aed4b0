/* What the writers know about a target: its instruction set, its object format, and what that
 * format says about that instruction set. Every target is 64-bit and little-endian. */
#ifndef PHIAL_OBJ_TARGET_H
#define PHIAL_OBJ_TARGET_H

#include "obj/reloc.h"

enum { ADDRESS_SIZE = 8, STUB_CODE_SIZE = 16 };

/* The same in every format. */
struct object_isa {
    uint8_t function_align; /* in bytes */
    uint8_t code_unit;      /* every instruction's size is a multiple of it */

    /* The frame on entry, in DWARF's register numbers. A call pushes `pushed_by_call` bytes: 0, or
     * 8 for the return address. */
    uint8_t stack_register, return_register, pushed_by_call;

    const struct reloc_info *relocs; /* by kind */

    /* Fills `size` bytes, a multiple of `code_unit`, with instructions that do nothing. */
    void (*write_nops)(uint8_t *at, size_t size);

    /* Writes STUB_CODE_SIZE bytes that jump to the address held in the 8 bytes that follow them.
     * They may change no register that carries an argument. */
    void (*write_stub)(uint8_t *at);
};

/* How assembly asks for a relocation: by what stands before and after a name in the operand. */
struct reloc_spelling {
    struct string before, after;
    /* If it has one, the operand is just 0, and this directive follows the instruction with the
     * name and `after`. */
    struct string directive;
};

struct object_target {
    const struct object_isa *isa;
    const struct object_format *format; /* see format.h */
    const void *machine; /* of a type that the format sets, such as struct elf_machine */
    const struct reloc_spelling *spellings; /* by kind; NULL if the printer needs none */
    const char *preamble;                   /* lines that open an assembly file, or NULL */
    bool lacks_negative_addends;            /* in instructions */
    /* If the format is not ELF: the same processor there. That is how code in memory is described
     * to a debugger, on any system. */
    const struct object_target *in_elf;
};

#endif
