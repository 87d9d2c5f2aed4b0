/* Reading QBE IL, in two steps.
 *
 * The first reads types and data, and only skims each function for its end and the global names in
 * it. That is enough to know which functions are needed and in what order. The second parses one
 * function, on any thread, straight into the form that the passes work on.
 *
 * Everything here fails with PHIAL_ERR_INPUT, at a place in the module. */
#ifndef PHIAL_IL_PARSE_H
#define PHIAL_IL_PARSE_H

#include <phial/phial.h>

#include "ir/module.h"

/* The limits. docs/il.md states them for users. */
#define MAX_OBJECT_SIZE ((uint64_t)1 << 40) /* of a type, or of one data definition */
enum {
    MAX_FUNCTION_INSTS = 1 << 24,
    MAX_FRAME_SIZE = 1 << 30,
    MAX_ARGUMENTS = 1 << 14,
    MAX_ALIGNMENT = 1 << 24
};

#define TOO_MANY_INSTS "$%.*s has more than the limit of %d instructions"

/* Fills `*module` from `sources`, whose text must outlive it. After a failure it holds all that
 * came before. Types belong to their file. So does a definition that is not exported, if another
 * file defines the same name: it is then renamed. */
void ph_read_module(struct module *module, const struct source *sources, uint32_t num_sources,
                    struct arena *arena, struct arena *scratch);

/* What else the files are linked with. Either may be NULL. */
struct surroundings {
    /* A last file that the compiler wrote, which sees no local name of the others. */
    const struct source *runtime;
    /* For code in memory. What it has, and the known symbols, come before another file's locals. */
    const phial_resolver *library;
};

void ph_read_surrounded(struct module *module, const struct source *sources, uint32_t num_sources,
                        const struct surroundings *around, struct arena *arena,
                        struct arena *scratch);

/* Makes `*f` an open function in `arena`, with no unreachable block. Leaves `scratch` as it was. */
void ph_parse_function(struct func *f, const struct module *module,
                       const struct definition *definition, struct arena *arena,
                       struct arena *scratch);

/* Only finds the errors, in a function that is not needed. Leaves `scratch` as it was. */
void ph_check_function(const struct module *module, const struct definition *definition,
                       struct arena *scratch);

#endif
