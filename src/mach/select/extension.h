/* Words whose registers already hold their extension to a long. */
#ifndef PHIAL_MACH_SELECT_EXTENSION_H
#define PHIAL_MACH_SELECT_EXTENSION_H

#include "mach/select/selector.h"

/* Whether the long in the value of `r` equals its low word, extended by the instruction set's
 * `word_extension`. Such extensions are dropped without the target being asked. */
bool ph_is_extended(struct selector *s, ref r);

/* The hook `is_extended`, for a target whose instructions on words clear the high half. */
bool ph_is_zero_extended(const struct func *f, const struct inst *inst);

#endif
