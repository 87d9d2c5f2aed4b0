/* The command's standard streams and its folder. */
#ifndef PHIAL_COMMAND_SYSTEM_PROCESS_H
#define PHIAL_COMMAND_SYSTEM_PROCESS_H

#include <stdbool.h>
#include <stdio.h>

/* A phial_writer's function. Not through stdio, whose streams a program under --run must find
 * unused. */
bool write_to_stderr(void *user, const void *bytes, size_t size);

/* Standard error as a new stream with a buffer, or NULL. */
FILE *open_buffered_stderr(void);

bool stdout_is_terminal(void);

/* The path of the current folder, or NULL if it is gone. It lasts until the next call of either.
 * As compilers and assemblers do, the second keeps the links that the shell came by. */
const char *physical_folder(void);
const char *current_folder(void);

#endif
