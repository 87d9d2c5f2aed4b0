/* Reading the input files. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"

enum { STREAM_SIZE = 120 * 1024, STREAM_GROWTH = 8, SNIFFED_SIZE = 1024 };

static bool is_not_text(const char *start)
{
    return memchr(start, 0, SNIFFED_SIZE);
}

static bool is_not_a_profile(const char *start)
{
    return memcmp(start, PHIAL_PROFILE_MAGIC, sizeof PHIAL_PROFILE_MAGIC - 1) != 0;
}

typedef bool sniffer(const char *start);

/* Stops early on what the library will refuse, since such a stream may never end. Growth is steep
 * because room costs nothing until it is written, while what is outgrown stays. */
static phial_source read_all(int fd, const char *name, size_t capacity, sniffer *is_refused)
{
    char *text = allocate_or_die(capacity);
    size_t size = 0;
    while (size <= PHIAL_MAX_SOURCE_SIZE && !(size >= SNIFFED_SIZE && is_refused(text))) {
        if (size == capacity) {
            capacity = size < PHIAL_MAX_SOURCE_SIZE / STREAM_GROWTH ? STREAM_GROWTH * size
                                                                    : PHIAL_MAX_SOURCE_SIZE + 1;
            text = memcpy(allocate_or_die(capacity), text, size);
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

static phial_source read_file(const char *path, const struct command *command, sniffer *is_refused)
{
    bool is_standard = strcmp(path, "-") == 0;
    int fd = is_standard ? STDIN_FILENO : open(path, O_RDONLY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        die("cannot read '%s': %s", path, strerror(errno));
    refuse_overwriting(path, command->output);
    refuse_overwriting(path, command->page);
    if (status.st_size > (off_t)PHIAL_MAX_SOURCE_SIZE)
        die("'%s' is larger than the limit of 1 GiB", path);
    phial_source source =
        read_all(fd, path, status.st_size ? (size_t)status.st_size + 1 : STREAM_SIZE, is_refused);
    if (!is_standard)
        close(fd);
    return source;
}

phial_source read_source(const char *path, const struct command *command)
{
    return read_file(path, command, is_not_text);
}

phial_source read_profile(const char *path, const struct command *command)
{
    return read_file(path, command, is_not_a_profile);
}
