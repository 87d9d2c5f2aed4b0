#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "../process.h"

#include <stdlib.h>
#include <unistd.h>

#include "../files.h"

void start_process(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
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
    static char path[PATH_SIZE];
    return getcwd(path, sizeof path);
}

const char *current_folder(void)
{
    const char *logical = getenv("PWD");
    struct file_status named, actual;
    bool leads_here = logical && *logical == '/' && examine_path(logical, &named) &&
                      examine_path(".", &actual) && is_same_file(&named, &actual);
    return leads_here ? logical : physical_folder();
}
