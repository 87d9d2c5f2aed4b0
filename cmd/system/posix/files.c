#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "../files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/syscall.h>
#endif

/* macOS refuses to move more than INT_MAX bytes at once. */
enum { MAX_LINKS = 40, MAX_TRANSFER = 1 << 30 };

static bool describe(const struct stat *facts, struct file_status *status)
{
    *status = (struct file_status){.is_regular = S_ISREG(facts->st_mode),
                                   .size = (uint64_t)facts->st_size,
                                   .device = (uint64_t)facts->st_dev,
                                   .number = facts->st_ino,
                                   .mode = facts->st_mode,
                                   .owner = facts->st_uid,
                                   .group = facts->st_gid};
    return true;
}

bool examine_file(int fd, struct file_status *status)
{
    struct stat facts;
    return fstat(fd, &facts) == 0 && describe(&facts, status);
}

bool examine_path(const char *path, struct file_status *status)
{
    struct stat facts;
    return stat(path, &facts) == 0 && describe(&facts, status);
}

/* Replaces all of the path from `start` on. */
static bool set_path(char *path, size_t start, const char *text, size_t length)
{
    if (length >= PATH_SIZE - start) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(path + start, text, length);
    path[start + length] = '\0';
    return true;
}

/* An open descriptor, as /dev/stdout is, is neither followed nor taken for a regular file. Linux
 * shows it as a link, and macOS as the file itself. */
enum presence follow_links(const char *path, char *found, struct file_status *status)
{
    if (!set_path(found, 0, path, strlen(path)))
        return FILE_UNKNOWN;
    for (int i = 0; i < MAX_LINKS; i++) {
        struct stat facts;
        if (lstat(found, &facts) != 0)
            return errno == ENOENT ? FILE_ABSENT : FILE_UNKNOWN;
        describe(&facts, status);
        bool is_descriptor = strncmp(found, "/dev/fd/", 8) == 0;
        status->is_regular &= !is_descriptor;
        if (!S_ISLNK(facts.st_mode) || is_descriptor || strncmp(found, "/proc/", 6) == 0)
            return FILE_PRESENT;
        char link[PATH_SIZE];
        ssize_t length = readlink(found, link, sizeof link);
        if (length <= 0 ||
            !set_path(found, link[0] == '/' ? 0 : folder_length(found), link, (size_t)length))
            return FILE_UNKNOWN;
    }
    errno = ELOOP;
    return FILE_UNKNOWN;
}

int open_to_read(const char *path)
{
    return open(path, O_RDONLY);
}

int open_to_overwrite(const char *path)
{
    return open(path, O_WRONLY | O_TRUNC);
}

int create_file(const char *path, const struct file_status *old)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, old ? 0600 : 0666);
    if (fd >= 0 && old) {
        /* Where the system refuses, the file is still the writer's own. */
        bool same_owner = fchown(fd, old->owner, old->group) == 0;
        fchmod(fd, old->mode & (same_owner ? 07777 : 0777));
    }
    return fd;
}

ptrdiff_t read_some(int fd, void *bytes, size_t size)
{
    return read(fd, bytes, size < MAX_TRANSFER ? size : MAX_TRANSFER);
}

ptrdiff_t write_some(int fd, const void *bytes, size_t size)
{
    return write(fd, bytes, size < MAX_TRANSFER ? size : MAX_TRANSFER);
}

bool close_file(int fd)
{
    return close(fd) == 0;
}

bool is_writable(const char *path)
{
    return access(path, W_OK) == 0;
}

/* Renaming over a file makes ext4 start writing the new one to disk, which costs a tenth of a
 * typical compilation. Exchanging the two is as atomic, though not every file system can. */
bool move_file(const char *from, const char *to, bool replaces)
{
#ifdef __linux__
    enum { EXCHANGE = 2 }; /* RENAME_EXCHANGE, which some C libraries lack */
    if (replaces && syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, EXCHANGE) == 0) {
        unlink(from);
        return true;
    }
#else
    (void)replaces;
#endif
    return rename(from, to) == 0;
}

void remove_file(const char *path)
{
    unlink(path);
}

static void (*volatile interrupted)(void);

static void end_by_signal(int number)
{
    interrupted(); /* NOLINT(bugprone-signal-handler) */
    signal(number, SIG_DFL);
    raise(number);
}

void call_when_interrupted(void (*clean_up)(void))
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXCPU};
    interrupted = clean_up;
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
        if (signal(fatal[i], end_by_signal) == SIG_IGN)
            signal(fatal[i], SIG_IGN); /* as under nohup */
}

void survive_size_limit(void)
{
    signal(SIGXFSZ, SIG_IGN);
}

unsigned long process_number(void)
{
    return (unsigned long)getpid();
}
