/* Writing out the ordered fragments. */
#ifndef PHIAL_MACH_LAYOUT_WRITE_H
#define PHIAL_MACH_LAYOUT_WRITE_H

#include "mach/layout/graph.h"

/* Fills m->code. */
void ph_write_fragments(const struct layout *layout);

/* Append the code of one edit or instruction alone. `label` is where a branch goes, or NONE. */
void ph_write_edit(struct mach *m, const phial_ra_edit *edit);
void ph_write_inst(struct mach *m, uint32_t inst, label_id label);

#endif
