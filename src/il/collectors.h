/* References, safepoints and guards in the text. */
#ifndef PHIAL_IL_COLLECTORS_H
#define PHIAL_IL_COLLECTORS_H

#include "il/extensions.h"
#include "ir/front/references.h"

extern const struct extension ph_collector_words[];

/* The type `r` is a long, and makes a reference of a temporary that is assigned at it. */
static inline bool is_reference_type(const char *at)
{
    return at[0] == 'r' && !char_is(at[1], CHAR_NAME);
}

#endif
