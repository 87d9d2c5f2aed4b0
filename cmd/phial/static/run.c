/* --run in a statically linked command. A running program needs the shared C library, so the whole
 * command line goes to the dynamically linked command in the same folder. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "../command.h"

_Noreturn void run_program(const struct command *command, char **argv)
{
    (void)command;
    static const char name[] = "phial-dynamic";
    char path[PATH_MAX + sizeof name] = "";
    if (readlink("/proc/self/exe", path, PATH_MAX) < 0)
        die("cannot find %s, which --run needs: %s", name, strerror(errno));
    memcpy(strrchr(path, '/') + 1, name, sizeof name);
    execv(path, argv);
    die("cannot start '%s', which --run needs: %s", path, strerror(errno));
}
