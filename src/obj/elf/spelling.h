/* How symbols are spelled in assembly for ELF. */
#ifndef PHIAL_OBJ_ELF_SPELLING_H
#define PHIAL_OBJ_ELF_SPELLING_H

#include "obj/asm/spelling.h"

extern const struct spelling_rules ph_elf_spelling;

#endif
