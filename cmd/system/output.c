/* Writing outputs, so that a file is either complete or as it was before. */
#include "output.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "../common.h"
#include "files.h"

enum { MAX_OUTPUTS = 2, TEMPORARY_NAME_SIZE = 32 };

struct output {
    volatile sig_atomic_t unfinished; /* `temporary` may exist */
    bool replaces;                    /* a file that exists */
    int fd;
    const char *name;     /* as the user gave it; NULL for standard output */
    char path[PATH_SIZE]; /* with links followed */
    char temporary[PATH_SIZE + TEMPORARY_NAME_SIZE];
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
            remove_file(outputs[i].temporary);
}

/* mkstemp() would not let the umask and the folder's defaults decide who can read the file. */
static void create_temporary(struct output *output, const struct file_status *old)
{
    static const char stem[] = ".phial-";
    size_t length = folder_length(output->path);
    char *name = (char *)memcpy(output->temporary, output->path, length) + length;
    memcpy(name, stem, sizeof stem);
    call_when_interrupted(remove_unfinished);
    atexit(remove_unfinished);
    for (uint64_t n = (uint64_t)process_number() << 8;; n++) {
        char *end = name + sizeof stem - 1;
        for (uint64_t digits = n; digits; digits /= 16)
            *end++ = "0123456789abcdef"[digits % 16];
        *end = '\0';
        output->unfinished = true;
        output->fd = create_file(output->temporary, old);
        output->unfinished = output->fd >= 0;
        if (output->fd >= 0 || errno != EEXIST)
            return;
    }
}

static void open_file(struct output *output)
{
    struct file_status old;
    enum presence presence = follow_links(output->name, output->path, &old);
    output->replaces = presence == FILE_PRESENT && old.is_regular;
    if (presence == FILE_UNKNOWN || (output->replaces && !is_writable(output->path)))
        fail_output(output);
    if (presence == FILE_ABSENT || output->replaces)
        create_temporary(output, output->replaces ? &old : NULL);
    else
        output->fd = open_to_overwrite(output->name);
    if (output->fd < 0)
        fail_output(output);
}

static bool examine_folder(const struct output *output, struct file_status *status)
{
    char folder[PATH_SIZE + 1];
    size_t length = folder_length(output->path);
    memcpy((char *)memcpy(folder, output->path, length) + length, ".", 2);
    return examine_path(folder, status);
}

/* Whether both would be renamed to one file, however their paths are spelled. */
static bool collide(const struct output *a, const struct output *b)
{
    struct file_status first, second;
    return a->unfinished && b->unfinished &&
           strcmp(a->path + folder_length(a->path), b->path + folder_length(b->path)) == 0 &&
           examine_folder(a, &first) && examine_folder(b, &second) && is_same_file(&first, &second);
}

static bool write_all(int fd, const void *bytes, size_t size)
{
    for (const char *at = bytes, *end = at + size; at != end;) {
        ptrdiff_t count = write_some(fd, at, (size_t)(end - at));
        if (count < 0)
            return false;
        at += count;
    }
    return true;
}

bool write_to_stderr(void *user, const void *bytes, size_t size)
{
    (void)user;
    return write_all(STANDARD_ERROR, bytes, size);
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
    survive_size_limit();
    struct output *output = &outputs[num_outputs++];
    output->name = path;
    output->fd = STANDARD_OUTPUT;
    if (path) {
        open_file(output);
        if (output != outputs && collide(outputs, output))
            die("two outputs cannot both go to '%s'", path);
    }
    return (phial_writer){write_output, output};
}

void finish_outputs(void)
{
    /* Closing can still report a full disk, so no file is replaced until all are closed. */
    for (int i = 0; i < num_outputs; i++)
        if (!close_file(outputs[i].fd))
            fail_output(&outputs[i]);
    for (int i = 0; i < num_outputs; i++) {
        struct output *output = &outputs[i];
        if (output->unfinished && !move_file(output->temporary, output->path, output->replaces))
            fail_output(output);
        output->unfinished = false;
    }
}
