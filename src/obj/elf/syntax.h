/* ELF's assembly, for GNU as. */
#ifndef PHIAL_OBJ_ELF_SYNTAX_H
#define PHIAL_OBJ_ELF_SYNTAX_H

#include "obj/asm/syntax.h"

extern const struct asm_syntax ph_elf_syntax;

#endif
