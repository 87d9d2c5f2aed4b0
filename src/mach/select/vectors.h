/* The allocator's values for vectors, which are in CLASS_FLOAT and have sizes of their own. */
#ifndef PHIAL_MACH_SELECT_VECTORS_H
#define PHIAL_MACH_SELECT_VECTORS_H

#include "mach/select/values.h"

/* A temporary of `size` bytes. One from ph_new_value() would be spilled as 8. */
value_id ph_new_vector(struct selector *s, unsigned size);

/* As ph_constant(), for a recipe that makes `size` bytes. */
value_id ph_vector_recipe(struct selector *s, unsigned size, struct insn recipe);

/* The first `size` of `bytes`, 16 or 32, in read-only memory that is aligned to that size. */
struct address ph_vector_literal(struct selector *s, const struct vector_bytes *bytes,
                                 unsigned size);

/* Once all is selected: tells the allocator the values' sizes, if any is a vector. */
void ph_size_values(struct selector *s);

#endif
