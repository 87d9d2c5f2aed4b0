/* What the commands share: output files that are either complete or as they were before. */
#ifndef PHIAL_COMMAND_OUTPUT_H
#define PHIAL_COMMAND_OUTPUT_H

#include <phial/common.h>

/* Each command defines this. It prints "COMMAND: error: ..." and exits with 1. */
#if defined(__GNUC__)
__attribute__((format(printf, 1, 2)))
#endif
_Noreturn void
die(const char *format, ...);

/* A regular file is written under another name, and takes the place of `path` only in
 * finish_outputs(). Until then an exit or a fatal signal removes it. NULL is standard output. A
 * write that fails ends the process. A command opens at most two. */
phial_writer open_output(const char *path);
void finish_outputs(void);

/* Returns the value of --explain, or dies if it does not name a file. */
const char *page_path(const char *value);

/* Dies if `output`, which may be NULL, is the regular file `input`; "-" is standard input. */
void refuse_overwriting(const char *input, const char *output);

#endif
