/* Joining the files of a module. */
#ifndef PHIAL_IR_FRONT_LINK_H
#define PHIAL_IR_FRONT_LINK_H

#include <phial/phial.h>

#include "ir/module.h"

/* Each file has been given symbols of its own, and none has the known ones. Merges those that are
 * the same. From `first_of_runtime` they are those of a last file that the compiler wrote, which
 * sees no local name of the others. `library` is NULL, or for code in memory: what it has, and the
 * known symbols, then come before another file's locals. */
void ph_link_files(struct module *module, symbol_index first_of_runtime,
                   const phial_resolver *library, struct arena *scratch);

#endif
