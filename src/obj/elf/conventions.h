/* What ELF's assembly and its object files have in common: names, flags and notes. */
#ifndef PHIAL_OBJ_ELF_CONVENTIONS_H
#define PHIAL_OBJ_ELF_CONVENTIONS_H

#include "obj/elf/elf.h"
#include "obj/format.h"

#define PRIVATE_PREFIX ".L"
#define POOL_PREFIX ".rodata."

/* An empty section of this name says that the stack need not be executable. */
#define STACK_NOTE ".note.GNU-stack"
#define PROPERTY_NOTE ".note.gnu.property"

/* A section's flag, as the model, a `.section` directive and a section header have it. */
struct elf_flag {
    uint8_t flag;
    char letter;
    uint32_t bit;
};

enum { NUM_ELF_FLAGS = 5 };

extern const struct elf_flag ph_elf_flags[NUM_ELF_FLAGS];

/* For the format's row: see format.h. */
extern const struct section_rule ph_elf_section_rules[];
const char *ph_elf_read_flags(struct string text, unsigned *flags);

/* Adds the note that tells which checks of control flow the code passes. */
void ph_elf_claim_features(struct object *object);

/* An assembler lists a hidden name even if nothing uses it, and a linker then demands a definition.
 * So one that must be defined elsewhere is left to be hidden there. */
static inline bool is_marked_hidden(const struct module *module, symbol_index symbol)
{
    return has_attribute(module, symbol, ATTRIBUTE_HIDDEN) &&
           (module->symbols.at[symbol].definition != NONE ||
            has_attribute(module, symbol, ATTRIBUTE_WEAK));
}

#endif
