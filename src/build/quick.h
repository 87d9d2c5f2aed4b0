/* The commonest calls, where nothing can go wrong.
 *
 * Entering costs more than adding an instruction does. So such a call first sees whether its
 * arguments are right and all the room that it needs is there, and enters only if not. */
#ifndef PHIAL_BUILD_QUICK_H
#define PHIAL_BUILD_QUICK_H

#include "build/builder.h"

/* The most instructions, constants and far uses that a quick call adds. */
enum { QUICK_INSTS = 1, QUICK_CONSTANTS = 1, QUICK_USES = 2 };

static ALWAYS_INLINE bool has_room_for_insts(const phial_builder *b)
{
    return b && b->fault.status == PHIAL_OK && has_open_block(&b->body) &&
           b->func.insts.count + QUICK_INSTS <= b->func.insts.capacity;
}

static ALWAYS_INLINE bool has_room_for_uses(const phial_builder *b)
{
    return b->open.far_uses.count + QUICK_USES <= b->open.far_uses.capacity;
}

static ALWAYS_INLINE bool has_room_for_constants(const phial_builder *b)
{
    return b->func.constants.count + QUICK_CONSTANTS <= b->func.constants.capacity / 2;
}

/* The type of a value; or TYPE_VOID, if the handle is wrong. */
static ALWAYS_INLINE enum type peek_type(const phial_builder *b, phial_value value)
{
    return id_is_among(value.id, b->open.stamp, 1, b->func.insts.count)
               ? type_of_ref(b, (ref)value.id)
               : TYPE_VOID;
}

/* As use_value(), once peek_type() has accepted it. */
static ALWAYS_INLINE ref use_quickly(phial_builder *b, phial_value value, const char *call)
{
    ref r = (ref)value.id;
    if (is_far(b, r))
        b->open.far_uses.at[b->open.far_uses.count++] =
            (struct far_use){r, b->body.at.point.block, b->place, call};
    return r;
}

#endif
