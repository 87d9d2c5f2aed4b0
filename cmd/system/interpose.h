/* A program's own definitions of the C library's variables. Only --run needs this. */
#ifndef PHIAL_COMMAND_SYSTEM_INTERPOSE_H
#define PHIAL_COMMAND_SYSTEM_INTERPOSE_H

#include <phial/phial.h>

/* Has the shared libraries that are loaded use each variable that `program` exports in place of
 * their own, such as opterr. Dies if one cannot be replaced. */
void interpose_variables(const phial_code *program);

#endif
