/* Notes on where the code of each block, edit and instruction went, for --annotate.
 *
 * While code is being written, instructions are merged with those before them. So the writer only
 * notes where it is, and the comments stay beside the code until it is printed. */
#ifndef PHIAL_MACH_LAYOUT_NOTES_H
#define PHIAL_MACH_LAYOUT_NOTES_H

#include "mach/mach.h"

enum note_kind { NOTE_BLOCK, NOTE_EDGE, NOTE_EDIT, NOTE_INST, NOTE_END_OF_BLOCK };

struct note {
    enum note_kind kind;
    uint32_t index; /* of the allocator's block or instruction; an edge's source block */
    const phial_ra_edit *edit;
    uint32_t position; /* in the code */
};

/* A block or an edge is noted before its code, and anything else after it. */
static inline void take_note(struct mach *m, enum note_kind kind, uint32_t index,
                             const phial_ra_edit *edit)
{
    if (UNLIKELY(m->options.annotate))
        VEC_PUSH(m->arena, m->notes, (struct note){kind, index, edit, m->code.insns.count});
}

#endif
