/* Files, as each system has them. For this folder only. A path is in UTF-8 on Windows, and every
 * file is binary. A call that fails sets errno. */
#ifndef PHIAL_COMMAND_SYSTEM_FILES_H
#define PHIAL_COMMAND_SYSTEM_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STANDARD_INPUT, STANDARD_OUTPUT, STANDARD_ERROR };

#ifdef _WIN32
#define SEPARATORS "/\\:"
enum { PATH_SIZE = 3 * 32768 };
#else
#define SEPARATORS "/"
enum { PATH_SIZE = 4096 };
#endif

struct file_status {
    bool is_regular;
    uint64_t size;
    uint64_t device, number;     /* the same, whatever its path */
    unsigned mode, owner, group; /* where there are such */
};

bool examine_file(int fd, struct file_status *status);
bool examine_path(const char *path, struct file_status *status);

static inline bool is_same_file(const struct file_status *a, const struct file_status *b)
{
    return a->device == b->device && a->number == b->number;
}

/* With its last separator. */
static inline size_t folder_length(const char *path)
{
    size_t length = 0;
    for (size_t i = 0; path[i]; i++)
        for (const char *separator = SEPARATORS; *separator; separator++)
            length = path[i] == *separator ? i + 1 : length;
    return length;
}

/* Sets `found`, of PATH_SIZE bytes, to the file that writing to `path` would reach, which need not
 * exist. If it is not regular, `found` may be of no use. */
enum presence { FILE_ABSENT, FILE_PRESENT, FILE_UNKNOWN };
enum presence follow_links(const char *path, char *found, struct file_status *status);

/* These return a descriptor, or -1. The third fails with EEXIST unless the file is new. With `old`,
 * the file is to replace that one. */
int open_to_read(const char *path);
int open_to_overwrite(const char *path);
int create_file(const char *path, const struct file_status *old);

/* Each returns how many bytes it has moved, or -1. */
ptrdiff_t read_some(int fd, void *bytes, size_t size);
ptrdiff_t write_some(int fd, const void *bytes, size_t size);

bool close_file(int fd);
bool is_writable(const char *path);

/* In one step. `replaces` says that `to` exists. */
bool move_file(const char *from, const char *to, bool replaces);

/* It may be open. Safe in a function that is given to the next. */
void remove_file(const char *path);

/* Has `clean_up` called if a signal or a key ends the process. */
void call_when_interrupted(void (*clean_up)(void));

/* Makes passing the limit on a file's size a write that fails. */
void survive_size_limit(void);

unsigned long process_number(void);

#endif
