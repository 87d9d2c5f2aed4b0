/* How symbols are written in ELF's assembly, so that no name can mean anything else. */
#ifndef PHIAL_OBJ_ELF_SPELLING_H
#define PHIAL_OBJ_ELF_SPELLING_H

#include "obj/object.h"

/* Sets the object's spellings, and writes the aliases that they need. */
void ph_elf_spell_symbols(struct object *object);

/* Writes the name that a definition gives to a symbol; instructions may know it by another. */
void ph_elf_put_defined_name(struct object *object, symbol_index symbol);

#endif
