#include "input.h"

#include <errno.h>
#include <string.h>

#include <phial/regalloc_text.h>

#include "../common.h"
#include "files.h"

/* NOLINTNEXTLINE(misc-redundant-expression) */
_Static_assert(PHIAL_RA_MAX_TEXT_SIZE == PHIAL_MAX_SOURCE_SIZE, "one limit serves both commands");

enum { STREAM_SIZE = 15 * 1024, STREAM_GROWTH = 8, SNIFFED_SIZE = 1024 };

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
        ptrdiff_t count = read_some(fd, text + size, capacity - size);
        if (count < 0)
            die("cannot read '%s': %s", name, strerror(errno));
        if (count == 0)
            break;
        size += (size_t)count;
    }
    return (phial_source){name, text, size};
}

/* If standard output is closed, the input may have taken its descriptor. */
static bool is_output(int fd, const struct file_status *input, const char *output)
{
    struct file_status status;
    bool exists = strcmp(output, "-") == 0
                      ? fd != STANDARD_OUTPUT && examine_file(STANDARD_OUTPUT, &status)
                      : examine_path(output, &status);
    return exists && status.is_regular && is_same_file(input, &status);
}

phial_source read_input(const char *path, enum input_kind kind, const char *const *outputs,
                        const phial_memory *memory)
{
    bool is_standard = strcmp(path, "-") == 0;
    int fd = is_standard ? STANDARD_INPUT : open_to_read(path);
    struct file_status status;
    if (fd < 0 || !examine_file(fd, &status))
        die("cannot read '%s': %s", path, strerror(errno));
    for (; *outputs; outputs++)
        if (is_output(fd, &status, *outputs))
            die("the output '%s' is also an input", is_standard ? *outputs : path);
    if (status.size > PHIAL_MAX_SOURCE_SIZE)
        die("'%s' is larger than the limit of 1 GiB", path);
    size_t capacity = status.size ? (size_t)status.size + 1 : STREAM_SIZE;
    phial_source source = read_all(fd, path, capacity, kind, memory);
    if (!is_standard)
        close_file(fd);
    return source;
}
