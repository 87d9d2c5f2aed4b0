/* Short copies of memory, and calls of the C library that are shorter written out. */
#ifndef PHIAL_OPT_SCALAR_COPIES_H
#define PHIAL_OPT_SCALAR_COPIES_H

#include "base/bits.h"
#include "opt/pass.h"

/* Replaces a blit of at most 64 bytes by widest accesses, from its start. */
void ph_expand_blit(struct func *f, ref blit);

/* If `call` is the C library's memcpy, memmove or memset with a small constant size, or one of its
 * absolute values, puts other instructions in its place and returns true. Its result becomes an
 * OP_COPY, and `*cleanups` gains CLEANUP_PROMOTE if it was given a slot. */
bool ph_expand_library_call(struct func *f, ref call, unsigned features, unsigned *cleanups);

/* Whether it passes one value of `type`, and expects one. */
bool ph_is_unary_call(const struct func *f, ref call, enum type type);

#endif
