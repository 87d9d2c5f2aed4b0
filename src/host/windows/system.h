/* Windows' headers, less their macros with common names. */
#ifndef PHIAL_HOST_WINDOWS_SYSTEM_H
#define PHIAL_HOST_WINDOWS_SYSTEM_H

#ifndef _WIN32_WINNT
#define _WIN32_WINNT 0x0a00 /* NOLINT(bugprone-reserved-identifier) */
#endif
#define WIN32_LEAN_AND_MEAN
#define NOGDI
#define NOUSER
#include <windows.h>

#endif
