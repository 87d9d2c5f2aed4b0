/* Writing the output, so that a file is either complete or as it was before. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"

enum { MAX_LINKS = 40, TEMPORARY_NAME_SIZE = 32 };

/* There is one output, and a signal handler must find it. */
static struct {
    volatile sig_atomic_t unfinished; /* `temporary` may exist */
    int fd;
    const char *name; /* as the user gave it */
    const char *path; /* with links followed */
    char *temporary;
} output;

static _Noreturn void fail_output(void)
{
    die("cannot write to '%s': %s", output.name, strerror(errno));
}

static void remove_unfinished(void)
{
    if (output.unfinished)
        unlink(output.temporary);
}

static void end_by_signal(int number)
{
    remove_unfinished();
    signal(number, SIG_DFL);
    raise(number);
}

static void guard_unfinished(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
        if (signal(fatal[i], end_by_signal) == SIG_IGN)
            signal(fatal[i], SIG_IGN); /* as under nohup */
    atexit(remove_unfinished);
}

/* A new string: the folder of `path`, with its slash, and room for `extra` bytes at `*end`. */
static char *copy_folder(const char *path, size_t extra, char **end)
{
    const char *slash = strrchr(path, '/');
    size_t length = slash ? (size_t)(slash + 1 - path) : 0;
    char *copy = allocate_or_die(length + extra);
    *end = (char *)memcpy(copy, path, length) + length;
    return copy;
}

/* Sets `output.path` to the file that writing would reach, which need not exist. Returns whether it
 * does. A link to an open descriptor, as /dev/stdout is, is not followed. */
static bool follow_links(struct stat *status)
{
    for (int i = 0; i < MAX_LINKS; i++) {
        if (lstat(output.path, status) != 0) {
            if (errno != ENOENT)
                fail_output();
            return false;
        }
        if (!S_ISLNK(status->st_mode) || strncmp(output.path, "/proc/", 6) == 0 ||
            strncmp(output.path, "/dev/fd/", 8) == 0)
            return true;
        char *link, *next = copy_folder(output.path, PATH_MAX + 1, &link);
        ssize_t length = readlink(output.path, link, PATH_MAX);
        if (length < 0)
            fail_output();
        link[length] = '\0';
        if (link[0] == '/')
            memmove(next, link, (size_t)length + 1);
        output.path = next;
    }
    errno = ELOOP;
    fail_output();
}

/* mkstemp() would not let the umask and the folder's defaults decide who can read the file. */
static void create_temporary(mode_t mode)
{
    char *name;
    output.temporary = copy_folder(output.path, TEMPORARY_NAME_SIZE, &name);
    guard_unfinished();
    for (unsigned long n = (unsigned long)getpid() << 8;; n++) {
        char *end = stpcpy(name, ".phial-");
        for (unsigned long digits = n; digits; digits /= 16)
            *end++ = "0123456789abcdef"[digits % 16];
        *end = '\0';
        output.unfinished = true;
        output.fd = open(output.temporary, O_WRONLY | O_CREAT | O_EXCL, mode);
        output.unfinished = output.fd >= 0;
        if (output.fd >= 0 || errno != EEXIST)
            return;
    }
}

static void replace_file(const struct stat *old)
{
    if (access(output.path, W_OK) != 0)
        fail_output();
    create_temporary(0600);
    if (output.fd < 0)
        return;
    /* Where the system refuses, the file is still the writer's own. */
    bool same_owner = fchown(output.fd, old->st_uid, old->st_gid) == 0;
    fchmod(output.fd, old->st_mode & (same_owner ? 07777 : 0777));
}

static bool write_output(void *user, const void *bytes, size_t size)
{
    (void)user;
    for (const char *at = bytes, *end = at + size; at != end;) {
        ssize_t count = write(output.fd, at, (size_t)(end - at));
        if (count < 0)
            fail_output();
        at += count;
    }
    return true;
}

phial_writer open_output(const char *path)
{
    signal(SIGXFSZ, SIG_IGN); /* so that passing the limit on file size is a failed write */
    output.name = path ? path : "standard output";
    output.fd = STDOUT_FILENO;
    if (path) {
        struct stat status;
        output.path = path;
        if (!follow_links(&status))
            create_temporary(0666);
        else if (S_ISREG(status.st_mode))
            replace_file(&status);
        else
            output.fd = open(path, O_WRONLY | O_TRUNC);
        if (output.fd < 0)
            fail_output();
    }
    return (phial_writer){write_output, NULL};
}

void finish_output(void)
{
    if (close(output.fd) != 0 || (output.unfinished && rename(output.temporary, output.path) != 0))
        fail_output();
    output.unfinished = false;
}
