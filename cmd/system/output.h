/* Output files that are either complete or as they were before. */
#ifndef PHIAL_COMMAND_SYSTEM_OUTPUT_H
#define PHIAL_COMMAND_SYSTEM_OUTPUT_H

#include <phial/phial.h>

/* A regular file is written under another name, and takes the place of `path` only in
 * finish_outputs(). Until then an exit or a fatal signal removes it. NULL is standard output. A
 * write that fails ends the process. A command opens at most two. */
phial_writer open_output(const char *path);
void finish_outputs(void);

/* A phial_writer's function. Not through stdio, whose streams a program under --run must find
 * unused. */
bool write_to_stderr(void *user, const void *bytes, size_t size);

#endif
