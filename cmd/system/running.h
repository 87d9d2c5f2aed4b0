/* What --run asks of the system. Only a dynamically linked command has it. */
#ifndef PHIAL_COMMAND_SYSTEM_RUNNING_H
#define PHIAL_COMMAND_SYSTEM_RUNNING_H

#include <stdio.h>

/* A phial_resolver's function: finds a symbol of the C library, of libm or of libgcc. */
void *find_symbol(void *user, const char *name);

/* Creates the file in which perf looks for this process's functions, and sets `*path` in any case.
 * Returns NULL, with errno set, if it cannot. */
FILE *create_perf_map(const char **path);

/* As fopen() with "ab". A relative path starts at `folder`, unless that is NULL. */
FILE *open_to_append(const char *folder, const char *path);

/* What the standard signals do. */
void save_signal_actions(void);
void restore_signal_actions(void);

/* Leaves the C library, and the arguments, as a program would find them at its start. */
void reset_c_library(int argc, char **argv);

/* As main() would be given it now. */
char **environment(void);

#endif
