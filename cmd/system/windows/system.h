/* Windows' headers, and its strings. The commands' own are in UTF-8. */
#ifndef PHIAL_COMMAND_SYSTEM_WINDOWS_SYSTEM_H
#define PHIAL_COMMAND_SYSTEM_WINDOWS_SYSTEM_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* Both return a string from malloc(), and die if they cannot. */
wchar_t *widen(const char *text);
char *narrow(const wchar_t *text, UINT code_page);

/* As widen(), for a path of any length. */
wchar_t *widen_path(const char *path);

/* Leaves the arguments, the streams and the console as they would be without start_process(). */
void undo_start(int argc, char **argv);

#endif
