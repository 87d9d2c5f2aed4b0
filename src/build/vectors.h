/* Vectors, for the calls that take scalars too. */
#ifndef PHIAL_BUILD_VECTORS_H
#define PHIAL_BUILD_VECTORS_H

#include "build/builder.h"

/* Does the scalar `op` lane by lane. `y` is 0 if it has one operand. */
phial_value ph_add_namesake(phial_builder *b, enum op op, ref x, ref y);

phial_value ph_compare_lanes(phial_builder *b, enum condition condition, ref x, ref y);

#endif
