/* Reading the input files. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_POPULATE */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"

enum { FIRST_READ_SIZE = 64 * 1024, SNIFFED_SIZE = 1024 };

/* Stops early on what the library will refuse, since such a stream may never end. */
static void read_stream(int fd, phial_source *source)
{
    char *text = NULL;
    size_t size = 0, capacity = 0;
    while (size <= PHIAL_MAX_SOURCE_SIZE &&
           !(size >= SNIFFED_SIZE && memchr(text, 0, SNIFFED_SIZE))) {
        if (size == capacity) {
            capacity = capacity ? 2 * capacity : FIRST_READ_SIZE;
            if (capacity > PHIAL_MAX_SOURCE_SIZE)
                capacity = PHIAL_MAX_SOURCE_SIZE + 1;
            char *grown = realloc(text, capacity);
            if (!grown)
                die("out of memory");
            text = grown;
        }
        ssize_t count = read(fd, text + size, capacity - size);
        if (count < 0)
            die("cannot read '%s': %s", source->name, strerror(errno));
        if (count == 0)
            break;
        size += (size_t)count;
    }
    source->text = text;
    source->size = size;
}

static void refuse_overwriting(const struct stat *input, const char *output)
{
    struct stat status;
    if (output && S_ISREG(input->st_mode) && stat(output, &status) == 0 &&
        status.st_dev == input->st_dev && status.st_ino == input->st_ino)
        die("the output '%s' is also an input", output);
}

phial_source read_source(const char *path, const char *output)
{
    phial_source source = {.name = path};
    if (strcmp(path, "-") == 0) {
        read_stream(STDIN_FILENO, &source);
        return source;
    }
    int fd = open(path, O_RDONLY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        die("cannot read '%s': %s", path, strerror(errno));
    refuse_overwriting(&status, output);
    source.size = (size_t)status.st_size;
    if (source.size > PHIAL_MAX_SOURCE_SIZE)
        die("'%s' is larger than the limit of 1 GiB", path);

    /* Mapping the pages that the system has already read is cheaper than filling new ones. */
    source.text = mmap(NULL, source.size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    if (source.text == MAP_FAILED)
        read_stream(fd, &source);
    close(fd);
    return source;
}
