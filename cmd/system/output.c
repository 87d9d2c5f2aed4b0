/* Writing outputs, so that a file is either complete or as it was before. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../common.h"
#include "identity.h"

enum { MAX_OUTPUTS = 2, MAX_LINKS = 40, TEMPORARY_NAME_SIZE = 32 };

struct output {
    volatile sig_atomic_t unfinished; /* `temporary` may exist */
    bool replaces;                    /* a file that exists */
    int fd;
    const char *name;    /* as the user gave it; NULL for standard output */
    char path[PATH_MAX]; /* with links followed */
    char temporary[PATH_MAX + TEMPORARY_NAME_SIZE];
};

/* A signal handler must find them. */
static struct output outputs[MAX_OUTPUTS];
static volatile sig_atomic_t num_outputs;

static _Noreturn void fail_output(const struct output *output)
{
    if (!output->name)
        die("cannot write to standard output: %s", strerror(errno));
    die("cannot write to '%s': %s", output->name, strerror(errno));
}

static void remove_unfinished(void)
{
    for (int i = 0; i < num_outputs; i++)
        if (outputs[i].unfinished)
            unlink(outputs[i].temporary);
}

static void end_by_signal(int number)
{
    remove_unfinished();
    signal(number, SIG_DFL);
    raise(number);
}

static void guard_unfinished(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXCPU};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
        if (signal(fatal[i], end_by_signal) == SIG_IGN)
            signal(fatal[i], SIG_IGN); /* as under nohup */
    atexit(remove_unfinished);
}

/* With its slash. */
static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* Replaces all of the path from `start` on. */
static void set_path(struct output *output, size_t start, const char *text, size_t length)
{
    if (length >= sizeof output->path - start) {
        errno = ENAMETOOLONG;
        fail_output(output);
    }
    memcpy(output->path + start, text, length);
    output->path[start + length] = '\0';
}

/* Sets the path to the file that writing would reach, which need not exist. Returns whether it
 * does. A link to an open descriptor, as /dev/stdout is, is not followed. */
static bool follow_links(struct output *output, struct stat *status)
{
    for (int i = 0; i < MAX_LINKS; i++) {
        if (lstat(output->path, status) != 0) {
            if (errno != ENOENT)
                fail_output(output);
            return false;
        }
        if (!S_ISLNK(status->st_mode) || strncmp(output->path, "/proc/", 6) == 0 ||
            strncmp(output->path, "/dev/fd/", 8) == 0)
            return true;
        char link[PATH_MAX];
        ssize_t length = readlink(output->path, link, sizeof link);
        if (length <= 0)
            fail_output(output);
        set_path(output, link[0] == '/' ? 0 : folder_length(output->path), link, (size_t)length);
    }
    errno = ELOOP;
    fail_output(output);
}

/* mkstemp() would not let the umask and the folder's defaults decide who can read the file. */
static void create_temporary(struct output *output, mode_t mode)
{
    size_t length = folder_length(output->path);
    char *name = (char *)memcpy(output->temporary, output->path, length) + length;
    guard_unfinished();
    for (unsigned long n = (unsigned long)getpid() << 8;; n++) {
        char *end = stpcpy(name, ".phial-");
        for (unsigned long digits = n; digits; digits /= 16)
            *end++ = "0123456789abcdef"[digits % 16];
        *end = '\0';
        output->unfinished = true;
        output->fd = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL, mode);
        output->unfinished = output->fd >= 0;
        if (output->fd >= 0 || errno != EEXIST)
            return;
    }
}

static void replace_file(struct output *output, const struct stat *old)
{
    if (access(output->path, W_OK) != 0)
        fail_output(output);
    output->replaces = true;
    create_temporary(output, 0600);
    if (output->fd < 0)
        return;
    /* Where the system refuses, the file is still the writer's own. */
    bool same_owner = fchown(output->fd, old->st_uid, old->st_gid) == 0;
    fchmod(output->fd, old->st_mode & (same_owner ? 07777 : 0777));
}

static bool stat_folder(const struct output *output, struct stat *status)
{
    char folder[PATH_MAX + 1];
    size_t length = folder_length(output->path);
    memcpy((char *)memcpy(folder, output->path, length) + length, ".", 2);
    return stat(folder, status) == 0;
}

/* Whether both would be renamed to one file, however their paths are spelled. */
static bool collide(const struct output *a, const struct output *b)
{
    struct stat first, second;
    return a->unfinished && b->unfinished &&
           strcmp(a->path + folder_length(a->path), b->path + folder_length(b->path)) == 0 &&
           stat_folder(a, &first) && stat_folder(b, &second) && is_same_file(&first, &second);
}

bool write_all(int fd, const void *bytes, size_t size)
{
    for (const char *at = bytes, *end = at + size; at != end;) {
        ssize_t count = write(fd, at, (size_t)(end - at));
        if (count < 0)
            return false;
        at += count;
    }
    return true;
}

static bool write_output(void *user, const void *bytes, size_t size)
{
    const struct output *output = user;
    if (!write_all(output->fd, bytes, size))
        fail_output(output);
    return true;
}

phial_writer open_output(const char *path)
{
    signal(SIGXFSZ, SIG_IGN); /* so that passing the limit on file size is a failed write */
    struct output *output = &outputs[num_outputs++];
    output->name = path;
    output->fd = STDOUT_FILENO;
    if (path) {
        struct stat status;
        set_path(output, 0, path, strlen(path));
        if (!follow_links(output, &status))
            create_temporary(output, 0666);
        else if (S_ISREG(status.st_mode))
            replace_file(output, &status);
        else
            output->fd = open(path, O_WRONLY | O_TRUNC);
        if (output->fd < 0)
            fail_output(output);
        if (output != outputs && collide(outputs, output))
            die("two outputs cannot both go to '%s'", path);
    }
    return (phial_writer){write_output, output};
}

/* Renaming over a file makes ext4 start writing the new one to disk, which costs a tenth of a
 * typical compilation. Exchanging the two is as atomic, though not every file system can. */
static bool put_in_place(const struct output *output)
{
    enum { EXCHANGE = 2 }; /* RENAME_EXCHANGE, which some C libraries lack */
    if (output->replaces && syscall(SYS_renameat2, AT_FDCWD, output->temporary, AT_FDCWD,
                                    output->path, EXCHANGE) == 0) {
        unlink(output->temporary);
        return true;
    }
    return rename(output->temporary, output->path) == 0;
}

void finish_outputs(void)
{
    /* Closing can still report a full disk, so no file is replaced until all are closed. */
    for (int i = 0; i < num_outputs; i++)
        if (close(outputs[i].fd) != 0)
            fail_output(&outputs[i]);
    for (int i = 0; i < num_outputs; i++) {
        if (outputs[i].unfinished && !put_in_place(&outputs[i]))
            fail_output(&outputs[i]);
        outputs[i].unfinished = false;
    }
}
