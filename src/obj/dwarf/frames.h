/* The table of call frames (.eh_frame) that an assembler would make from .cfi directives. */
#ifndef PHIAL_OBJ_DWARF_FRAMES_H
#define PHIAL_OBJ_DWARF_FRAMES_H

#include "obj/draft.h"

/* A zeroed one is empty. */
struct frame_table {
    struct draft draft;
    size_t last_record;       /* where it starts */
    struct map personalities; /* by symbol: where its common record starts */
};

/* What all functions share (a CIE): the frame on entry, and addresses as 32-bit distances. */
void ph_put_common_frame(struct buffer *out, const struct object_isa *isa);

/* The same for functions whose personality routine is at an address, and whose records give the
 * 32-bit distance to their exception tables. It takes at most PERSONAL_FRAME_SIZE bytes. */
enum { PERSONAL_FRAME_SIZE = 36 };
void ph_put_personal_frame(struct buffer *out, const struct object_isa *isa, uint64_t personality);

/* The unwind events of a piece that holds bytes, as call frame instructions. */
void ph_put_frame_instructions(struct buffer *out, const struct piece *piece);

/* `piece` holds bytes, and has been added to `object`. */
void ph_add_frame(struct frame_table *table, struct object *object, const struct piece *piece);

/* Adds the table to its object, unless it is empty. */
void ph_file_frames(struct frame_table *table);

#endif
