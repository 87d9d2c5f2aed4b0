#include "../process.h"

#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>

#include "../../common.h"
#include "../files.h"
#include "system.h"

#include <shellapi.h>

static UINT console_code_page; /* 0 if there is no console */

static void restore_console(void)
{
    SetConsoleOutputCP(console_code_page);
}

static void set_stream_modes(int mode)
{
    for (int fd = STANDARD_INPUT; fd <= STANDARD_ERROR; fd++)
        _setmode(fd, mode);
}

/* main() is given the arguments in the user's code page, which may lack their characters. */
void start_process(int *argc, char ***argv)
{
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), argc);
    *argv = wide ? calloc((size_t)*argc + 1, sizeof **argv) : NULL;
    if (!*argv)
        die("out of memory");
    for (int i = 0; i < *argc; i++)
        (*argv)[i] = narrow(wide[i], CP_UTF8);
    LocalFree((void *)wide);

    set_stream_modes(_O_BINARY);
    console_code_page = GetConsoleOutputCP();
    if (console_code_page && (_isatty(STANDARD_OUTPUT) || _isatty(STANDARD_ERROR))) {
        SetConsoleOutputCP(CP_UTF8);
        atexit(restore_console);
    }
}

void undo_start(int argc, char **argv)
{
    for (int i = 0; i < argc; i++) {
        wchar_t *wide = widen(argv[i]);
        argv[i] = narrow(wide, CP_ACP);
        free(wide);
    }
    set_stream_modes(_O_TEXT);
    if (console_code_page)
        restore_console();
}

FILE *open_buffered_stderr(void)
{
    return _fdopen(_dup(STANDARD_ERROR), "wb");
}

/* _isatty() says the same of NUL. */
bool stdout_is_terminal(void)
{
    DWORD mode;
    return GetConsoleMode(GetStdHandle(STD_OUTPUT_HANDLE), &mode);
}

const char *physical_folder(void)
{
    wchar_t *wide = _wgetcwd(NULL, 0);
    const char *path = wide ? narrow(wide, CP_UTF8) : NULL;
    free(wide);
    return path;
}

const char *current_folder(void)
{
    return physical_folder();
}
