/* Mach-O's assembly, as LLVM's assembler takes it. */
#ifndef PHIAL_OBJ_MACHO_SYNTAX_H
#define PHIAL_OBJ_MACHO_SYNTAX_H

#include "obj/asm/syntax.h"

extern const struct asm_syntax ph_macho_syntax;

#endif
