#include "../files.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

#include "system.h"

/* _read() and _write() count in an int. */
enum { MAX_TRANSFER = 1 << 30 };

/* Sets errno from the last error, and returns false. */
static bool fail(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
        errno = ENOENT;
        break;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        errno = EEXIST;
        break;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_WRITE_PROTECT:
        errno = EACCES;
        break;
    case ERROR_DISK_FULL:
        errno = ENOSPC;
        break;
    case ERROR_FILENAME_EXCED_RANGE:
        errno = ENAMETOOLONG;
        break;
    default:
        errno = EINVAL;
    }
    return false;
}

/* Returns NULL if it cannot. */
static HANDLE open_handle(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
    wchar_t *wide = widen_path(path);
    HANDLE file = CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                              NULL, disposition, flags, NULL);
    bool is_open = file != INVALID_HANDLE_VALUE || fail();
    free(wide);
    return is_open ? file : NULL;
}

/* It may be a folder. */
static HANDLE open_to_examine(const char *path)
{
    return open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

static int open_descriptor(const char *path, DWORD access, DWORD disposition)
{
    HANDLE file = open_handle(path, access, disposition, FILE_ATTRIBUTE_NORMAL);
    return file ? _open_osfhandle((intptr_t)file, _O_BINARY) : -1;
}

static bool examine_handle(HANDLE file, struct file_status *status)
{
    BY_HANDLE_FILE_INFORMATION facts;
    *status = (struct file_status){0};
    if (GetFileType(file) != FILE_TYPE_DISK)
        return true;
    if (!GetFileInformationByHandle(file, &facts))
        return fail();
    status->is_regular = !(facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY);
    status->size = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
    status->device = facts.dwVolumeSerialNumber;
    status->number = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow;
    return true;
}

bool examine_file(int fd, struct file_status *status)
{
    HANDLE file = (HANDLE)_get_osfhandle(fd); /* NOLINT(performance-no-int-to-ptr) */
    return file != INVALID_HANDLE_VALUE && examine_handle(file, status);
}

/* Names such as NUL and CON stand for \\.\NUL. To open a pipe would use it up. */
static bool is_device(const char *path)
{
    wchar_t *wide = widen(path), whole[MAX_PATH];
    DWORD length = GetFullPathNameW(wide, MAX_PATH, whole, NULL);
    free(wide);
    return length > 5 && length < MAX_PATH && wcsncmp(whole, L"\\\\.\\", 4) == 0 && whole[5] != ':';
}

bool examine_path(const char *path, struct file_status *status)
{
    *status = (struct file_status){0};
    if (is_device(path))
        return true;
    HANDLE file = open_to_examine(path);
    if (!file)
        return false;
    bool is_examined = examine_handle(file, status);
    CloseHandle(file);
    return is_examined;
}

static bool set_path(char *to, const char *path)
{
    errno = ENAMETOOLONG;
    return strlen(path) < PATH_SIZE && memcpy(to, path, strlen(path) + 1);
}

static bool is_link(const char *path)
{
    wchar_t *wide = widen_path(path);
    DWORD attributes = GetFileAttributesW(wide);
    free(wide);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_REPARSE_POINT;
}

static bool set_final_path(char *to, const char *path)
{
    static wchar_t final[PATH_SIZE / 3];
    HANDLE file = open_to_examine(path);
    if (!file)
        return false;
    DWORD length = GetFinalPathNameByHandleW(file, final, ARRAYSIZE(final), 0);
    bool is_found = (length && length < ARRAYSIZE(final)) || fail();
    CloseHandle(file);
    return is_found && WideCharToMultiByte(CP_UTF8, 0, final, -1, to, PATH_SIZE, NULL, NULL);
}

/* A link that leads nowhere counts as absent, and is not replaced: see move_file(). */
enum presence follow_links(const char *path, char *found, struct file_status *status)
{
    if (!set_path(found, path))
        return FILE_UNKNOWN;
    if (!examine_path(path, status))
        return errno == ENOENT ? FILE_ABSENT : FILE_UNKNOWN;
    if (status->is_regular && is_link(path) && !set_final_path(found, path))
        return FILE_UNKNOWN;
    return FILE_PRESENT;
}

int open_to_read(const char *path)
{
    return open_descriptor(path, GENERIC_READ, OPEN_EXISTING);
}

int open_to_overwrite(const char *path)
{
    return open_descriptor(path, GENERIC_WRITE, OPEN_EXISTING);
}

/* It is given the old one's permissions as it replaces it. */
int create_file(const char *path, const struct file_status *old)
{
    (void)old;
    return open_descriptor(path, GENERIC_WRITE, CREATE_NEW);
}

ptrdiff_t read_some(int fd, void *bytes, size_t size)
{
    return _read(fd, bytes, size < MAX_TRANSFER ? (unsigned)size : MAX_TRANSFER);
}

ptrdiff_t write_some(int fd, const void *bytes, size_t size)
{
    return _write(fd, bytes, size < MAX_TRANSFER ? (unsigned)size : MAX_TRANSFER);
}

bool close_file(int fd)
{
    return _close(fd) == 0;
}

bool is_writable(const char *path)
{
    HANDLE file = open_handle(path, GENERIC_WRITE, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL);
    return file && CloseHandle(file);
}

/* ReplaceFileW() keeps the old file's permissions. It may fail when that file has already gone. */
bool move_file(const char *from, const char *to, bool replaces)
{
    wchar_t *source = widen_path(from), *target = widen_path(to);
    bool is_moved =
        replaces && ReplaceFileW(target, source, NULL, REPLACEFILE_IGNORE_MERGE_ERRORS, NULL, NULL);
    is_moved =
        is_moved || MoveFileExW(source, target, replaces ? MOVEFILE_REPLACE_EXISTING : 0) || fail();
    free(source);
    free(target);
    return is_moved;
}

void remove_file(const char *path)
{
    wchar_t *wide = widen_path(path);
    DeleteFileW(wide);
    free(wide);
}

static void (*interrupted)(void);

/* It runs on a thread of its own. The next handler ends the process. */
static BOOL WINAPI handle_event(DWORD event)
{
    (void)event;
    interrupted();
    return FALSE;
}

void call_when_interrupted(void (*clean_up)(void))
{
    interrupted = clean_up;
    SetConsoleCtrlHandler(handle_event, TRUE);
}

/* There is no such limit. */
void survive_size_limit(void)
{
}

unsigned long process_number(void)
{
    return GetCurrentProcessId();
}
