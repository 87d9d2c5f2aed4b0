#include <stdlib.h>
#include <wchar.h>

#include "../../common.h"
#include "system.h"

static void *allocate(size_t size)
{
    void *start = calloc(size, 1);
    if (!start)
        die("out of memory");
    return start;
}

wchar_t *widen(const char *text)
{
    int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = allocate(((size_t)count + 1) * sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

char *narrow(const wchar_t *text, UINT code_page)
{
    int count = WideCharToMultiByte(code_page, 0, text, -1, NULL, 0, NULL, NULL);
    char *bytes = allocate((size_t)count + 1);
    WideCharToMultiByte(code_page, 0, text, -1, bytes, count, NULL, NULL);
    return bytes;
}

/* A long path must be whole, and start with \\?\, or with \\?\UNC\ in place of \\. */
wchar_t *widen_path(const char *path)
{
    enum { ROOM_FOR_PREFIX = 8 };
    wchar_t *given = widen(path);
    DWORD count = GetFullPathNameW(given, 0, NULL, NULL);
    if (count < MAX_PATH)
        return given;
    wchar_t *result = allocate((ROOM_FOR_PREFIX + (size_t)count) * sizeof *result);
    wchar_t *whole = result + ROOM_FOR_PREFIX;
    GetFullPathNameW(given, count, whole, NULL);
    free(given);
    const wchar_t *prefix = L"\\\\?\\";
    if (whole[0] == '\\' && whole[1] == '\\') {
        bool has_prefix = (whole[2] == '?' || whole[2] == '.') && whole[3] == '\\';
        prefix = has_prefix ? prefix : L"\\\\?\\UNC\\";
        whole += has_prefix ? 4 : 2;
    }
    wmemmove(result + wcslen(prefix), whole, wcslen(whole) + 1);
    return wmemcpy(result, prefix, wcslen(prefix));
}
