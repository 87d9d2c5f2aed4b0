/* What the driver asks of a builder. None of this changes it, and failures go to the fault of the
 * arena or buffer that is given. */
#ifndef PHIAL_BUILD_BUILT_H
#define PHIAL_BUILD_BUILT_H

#include <phial/build.h>

#include "ir/module.h"

extern const struct front_end ph_built_front_end;

/* Fails with the builder's mistake, or if it has a definition open. `b` may be NULL. */
void ph_require_whole(const phial_builder *b, struct fault *fault);

/* It changes when the builder is reset. */
uint32_t ph_module_stamp(const phial_builder *b);

/* Makes `*module` a copy of the builder's, as if of one file. Files of text may be read into it. */
void ph_copy_built(struct module *module, const phial_builder *b, struct arena *arena);

/* As ph_module_report(). Returns false, and writes nothing, if the place is not the builder's. */
bool ph_report_built(struct buffer *out, const phial_builder *b, source_place place,
                     const char *severity, const char *message);

/* Writes the module as IL. */
void ph_print_built(struct buffer *out, const phial_builder *b);

#endif
