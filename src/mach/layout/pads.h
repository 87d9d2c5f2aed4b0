/* Landing pads: where the unwinder enters a function after a call that has a landing block. */
#ifndef PHIAL_MACH_LAYOUT_PADS_H
#define PHIAL_MACH_LAYOUT_PADS_H

#include "mach/layout/graph.h"

/* A fragment with END_UNWIND, taken apart. As in any fragment, the last instruction of each part is
 * not among those of its body. */
struct call_parts {
    struct fragment before, call, after;
};

struct call_parts ph_split_at_call(const struct mach *m, const struct fragment *fragment);

/* Lists the call of such a fragment, whose code lies between two labels. */
void ph_add_call_site(const struct layout *layout, const struct fragment *fragment, label_id start,
                      label_id end);

#endif
