/* Assembly for COFF, as both GNU as and LLVM read it. */
#ifndef PHIAL_OBJ_COFF_SYNTAX_H
#define PHIAL_OBJ_COFF_SYNTAX_H

#include "obj/asm/syntax.h"

extern const struct asm_syntax ph_coff_syntax;

/* The .seh directives, of which an assembler makes the function table and the unwind data. */
extern const struct unwind_syntax ph_seh_syntax;

#endif
