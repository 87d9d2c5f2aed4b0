/* --run in a statically linked command, in place of phial/run.c. A running program needs the shared
 * C library, so the whole command line goes to the dynamically linked command in the same folder.
 */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for realpath() */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "../../phial/command.h"

_Noreturn void run_program(const struct command *command, int argc, char **argv)
{
    (void)command;
    (void)argc;
    static const char name[] = "phial-dynamic";
    const char *self = (const char *)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
    char path[PATH_MAX + sizeof name];
    if (!realpath(self, path))
        die("cannot find %s, which --run needs: %s", name, strerror(errno));
    memcpy(strrchr(path, '/') + 1, name, sizeof name);
    execv(path, argv);
    die("cannot start '%s', which --run needs: %s", path, strerror(errno));
}
