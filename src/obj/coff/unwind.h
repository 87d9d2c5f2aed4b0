/* Windows' unwind data for x86-64, for object files and for code in memory alike. */
#ifndef PHIAL_OBJ_COFF_UNWIND_H
#define PHIAL_OBJ_COFF_UNWIND_H

#include "obj/binary/contents.h"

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

/* Adds all of that to the end of a section, and returns its offset. `scratch` is empty, and is left
 * so. */
uint64_t ph_place_unwind_data(struct draft *scratch, section_index section,
                              const struct piece *piece);

/* Moves the bytes that have been gathered to the end of a section. */
struct extent *ph_move_to_table(struct draft *bytes, section_index section);

/* Has the field at `at` in the section's last extent say where `to` is in the image. */
void ph_refer_in_image(struct object *object, section_index index, uint64_t at, struct fixup to);

#endif
