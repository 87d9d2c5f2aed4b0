/* What the commands share: failing, common options, and reading inputs. */
#ifndef PHIAL_COMMAND_COMMON_H
#define PHIAL_COMMAND_COMMON_H

#include <sys/stat.h>

#include <phial/phial.h>

/* Each command defines this. */
extern const char command_name[];

/* Prints "COMMAND: error: ..." and exits with 1. */
#if defined(__GNUC__)
__attribute__((format(printf, 1, 2)))
#endif
_Noreturn void
die(const char *format, ...);

/* The names that --allocator takes, by phial_ra_allocator; ends with NULL. */
extern const char *const allocator_names[];

/* The values of --allocator and of --explain. Each dies on a mistake. */
phial_ra_allocator parse_allocator(const char *name);
const char *page_path(const char *value);

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

enum input_kind { INPUT_TEXT, INPUT_PROFILE };

/* Reads a file, or for "-" standard input, into `memory`, whose `release` must ignore the size.
 * Dies if it cannot be read, is too large, or is one of `outputs`. Those end with NULL, and "-" is
 * standard output. */
phial_source read_input(const char *path, enum input_kind kind, const char *const *outputs,
                        const phial_memory *memory);

#endif
