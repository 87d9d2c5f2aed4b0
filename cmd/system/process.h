/* The command's standard streams and its folder. */
#ifndef PHIAL_COMMAND_SYSTEM_PROCESS_H
#define PHIAL_COMMAND_SYSTEM_PROCESS_H

#include <stdbool.h>
#include <stdio.h>

/* main() calls it first. On Windows, it makes the arguments UTF-8 and the streams binary. */
void start_process(int *argc, char ***argv);

/* Standard error as a new stream with a buffer, or NULL. */
FILE *open_buffered_stderr(void);

bool stdout_is_terminal(void);

/* The path of the current folder, or NULL if it is gone. It lasts until the next call of either.
 * As compilers and assemblers do, the second keeps the links that the shell came by. */
const char *physical_folder(void);
const char *current_folder(void);

#endif
