#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <phial/regalloc_text.h>

#include "../common.h"
#include "identity.h"

/* NOLINTNEXTLINE(misc-redundant-expression) */
_Static_assert(PHIAL_RA_MAX_TEXT_SIZE == PHIAL_MAX_SOURCE_SIZE, "one limit serves both commands");

enum { STREAM_SIZE = 120 * 1024, STREAM_GROWTH = 8, SNIFFED_SIZE = 1024 };

static bool will_be_refused(const char *start, size_t size, enum input_kind kind)
{
    if (size < SNIFFED_SIZE)
        return false;
    if (kind == INPUT_PROFILE)
        return memcmp(start, PHIAL_PROFILE_MAGIC, sizeof PHIAL_PROFILE_MAGIC - 1) != 0;
    return memchr(start, 0, SNIFFED_SIZE);
}

static char *make_room(const phial_memory *memory, size_t capacity)
{
    char *room = memory->allocate(memory->user, capacity);
    if (!room)
        die("out of memory");
    return room;
}

/* Stops early on what the library will refuse, since such a stream may never end. Growth is steep
 * because room costs nothing until it is written, while what is outgrown may stay. */
static phial_source read_all(int fd, const char *name, size_t capacity, enum input_kind kind,
                             const phial_memory *memory)
{
    char *text = make_room(memory, capacity);
    size_t size = 0;
    while (size <= PHIAL_MAX_SOURCE_SIZE && !will_be_refused(text, size, kind)) {
        if (size == capacity) {
            capacity = size < PHIAL_MAX_SOURCE_SIZE / STREAM_GROWTH ? STREAM_GROWTH * size
                                                                    : PHIAL_MAX_SOURCE_SIZE + 1;
            char *outgrown = text;
            text = memcpy(make_room(memory, capacity), outgrown, size);
            memory->release(memory->user, outgrown, size);
        }
        ssize_t count = read(fd, text + size, capacity - size);
        if (count < 0)
            die("cannot read '%s': %s", name, strerror(errno));
        if (count == 0)
            break;
        size += (size_t)count;
    }
    return (phial_source){name, text, size};
}

/* If standard output is closed, the input may have taken its descriptor. */
static bool is_output(int fd, const struct stat *input, const char *output)
{
    struct stat status;
    bool exists = strcmp(output, "-") == 0
                      ? fd != STDOUT_FILENO && fstat(STDOUT_FILENO, &status) == 0
                      : stat(output, &status) == 0;
    return exists && S_ISREG(status.st_mode) && is_same_file(input, &status);
}

phial_source read_input(const char *path, enum input_kind kind, const char *const *outputs,
                        const phial_memory *memory)
{
    bool is_standard = strcmp(path, "-") == 0;
    int fd = is_standard ? STDIN_FILENO : open(path, O_RDONLY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        die("cannot read '%s': %s", path, strerror(errno));
    for (; *outputs; outputs++)
        if (is_output(fd, &status, *outputs))
            die("the output '%s' is also an input", is_standard ? *outputs : path);
    if (status.st_size > (off_t)PHIAL_MAX_SOURCE_SIZE)
        die("'%s' is larger than the limit of 1 GiB", path);
    size_t capacity = status.st_size ? (size_t)status.st_size + 1 : STREAM_SIZE;
    phial_source source = read_all(fd, path, capacity, kind, memory);
    if (!is_standard)
        close(fd);
    return source;
}
