/* Windows' unwind data for x86-64, for object files and for code in memory alike. */
#ifndef PHIAL_OBJ_COFF_UNWIND_H
#define PHIAL_OBJ_COFF_UNWIND_H

#include "obj/piece.h"

/* A RUNTIME_FUNCTION is three 32-bit offsets from the image's base: of a function's start, its end
 * and its unwind data. Both are aligned to UNWIND_ALIGN. */
enum { UNWIND_ALIGN = 4, RUNTIME_FUNCTION_SIZE = 12, HANDLER_SIZE = 4 };

/* A function that has no prologue needs neither. `piece` holds bytes. */
static inline bool needs_unwind_data(const struct piece *piece)
{
    return piece->unwind.count != 0;
}

/* Appends the UNWIND_INFO of such a piece. If it has exceptions, that ends with HANDLER_SIZE zeros
 * for the offset of its personality routine, and its exception table must come next. */
void ph_put_unwind_data(struct buffer *out, const struct piece *piece);

#endif
