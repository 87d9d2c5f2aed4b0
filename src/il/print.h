/* Printing functions. One that holds only what the IL can say is printed as valid IL. */
#ifndef PHIAL_IL_PRINT_H
#define PHIAL_IL_PRINT_H

#include "ir/module.h"

/* Instruction n is %.n and block n is @bn. The function may be open or saved. */
void ph_print_function(struct buffer *out, const struct func *f);

#endif
