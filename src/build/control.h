/* What ending a function needs of control.c. */
#ifndef PHIAL_BUILD_CONTROL_H
#define PHIAL_BUILD_CONTROL_H

#include "build/builder.h"

/* Lists in the open function's definition the blocks whose addresses are taken, which are some. */
void ph_offer_blocks(phial_builder *b, const struct func *saved);

#endif
