/* Reading the input files. */
#ifndef PHIAL_COMMAND_SYSTEM_INPUT_H
#define PHIAL_COMMAND_SYSTEM_INPUT_H

#include <phial/phial.h>

enum input_kind { INPUT_TEXT, INPUT_PROFILE };

/* Reads a file, or for "-" standard input, into `memory`, whose `release` must ignore the size.
 * Dies if it cannot be read, is too large, or is one of `outputs`. Those end with NULL, and "-" is
 * standard output. */
phial_source read_input(const char *path, enum input_kind kind, const char *const *outputs,
                        const phial_memory *memory);

#endif
