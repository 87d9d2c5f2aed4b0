/* Notes on where the code of each block, edit and instruction went: for --annotate, and to find
 * the source's variables.
 *
 * While code is being written, instructions are merged with those before them. So the writer only
 * notes where it is, and the comments stay beside the code until it is printed. */
#ifndef PHIAL_MACH_LAYOUT_NOTES_H
#define PHIAL_MACH_LAYOUT_NOTES_H

#include "mach/mach.h"

enum note_kind {
    NOTE_BLOCK,
    NOTE_EDGE,
    NOTE_EDIT,
    NOTE_INST,
    NOTE_END_OF_BLOCK,
    /* For these, `index` says whether the frame is there from now on. */
    NOTE_FRAME,     /* at a label */
    NOTE_FRAME_CODE /* after some that makes it or takes it down */
};

struct note {
    enum note_kind kind;
    uint32_t index; /* of the allocator's block or instruction; an edge's source block */
    const phial_ra_edit *edit;
    uint32_t position;      /* in the code */
    uint32_t first_changed; /* since the note before; below its position if code was merged */
};

void ph_take_note(struct mach *m, enum note_kind kind, uint32_t index, const phial_ra_edit *edit);

/* A block or an edge is noted before its code, and anything else after it. */
static inline void take_note(struct mach *m, enum note_kind kind, uint32_t index,
                             const phial_ra_edit *edit)
{
    if (UNLIKELY(m->takes_notes))
        ph_take_note(m, kind, index, edit);
}

#endif
