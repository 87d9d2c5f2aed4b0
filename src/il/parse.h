/* Reading QBE IL, in two steps.
 *
 * The first reads types and data, and only skims each function for its end and the global names in
 * it. That is enough to know which functions are needed and in what order. The second parses one
 * function, on any thread, when the compiler asks the module's front end for its body. Both only
 * read text and keep names: what they make, they make through ir/front.
 *
 * Everything here fails with PHIAL_ERR_INPUT, at a place in the module. */
#ifndef PHIAL_IL_PARSE_H
#define PHIAL_IL_PARSE_H

#include <phial/phial.h>

#include "ir/module.h"

/* What else the files are linked with. The pointers may be NULL. */
struct surroundings {
    /* A last file that the compiler wrote, which sees no local name of the others. */
    const struct source *runtime;
    /* For code in memory. What it has, and the known symbols, come before another file's locals. */
    const phial_resolver *library;
    /* The assembler's name for $x is _x. Needless quotes then ask for the assembler's name, as they
     * do in QBE, so that $"_x" is $x. */
    bool adds_underscore;
};

/* Fills `*module` from `sources`, whose text must outlive it. After a failure it holds all that
 * came before. Types belong to their file. So does a definition that is not exported, if another
 * file defines the same name: it is then renamed. */
void ph_read_module(struct module *module, const struct source *sources, uint32_t num_sources,
                    const struct surroundings *around, struct arena *arena, struct arena *scratch);

/* The same, for a module that has been begun. If it holds a file already, there is a runtime. */
void ph_read_into(struct module *module, const struct source *sources, uint32_t num_sources,
                  const struct surroundings *around, struct arena *scratch);

/* How a module gets its functions from their text. */
extern const struct front_end ph_il_front_end;

#endif
