#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include "process.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "identity.h"
#include "output.h"

bool write_to_stderr(void *user, const void *bytes, size_t size)
{
    (void)user;
    return write_all(STDERR_FILENO, bytes, size);
}

FILE *open_buffered_stderr(void)
{
    return fdopen(dup(STDERR_FILENO), "w");
}

bool stdout_is_terminal(void)
{
    return isatty(STDOUT_FILENO);
}

const char *physical_folder(void)
{
    static char path[PATH_MAX];
    return getcwd(path, sizeof path);
}

const char *current_folder(void)
{
    const char *logical = getenv("PWD");
    struct stat named, actual;
    bool leads_here = logical && *logical == '/' && stat(logical, &named) == 0 &&
                      stat(".", &actual) == 0 && is_same_file(&named, &actual);
    return leads_here ? logical : physical_folder();
}
