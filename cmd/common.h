/* What the commands share: failing, and common options. All that they ask of the system is in
 * system/. */
#ifndef PHIAL_COMMAND_COMMON_H
#define PHIAL_COMMAND_COMMON_H

#include <phial/phial.h>

/* Each command defines this. */
extern const char command_name[];

/* Prints "COMMAND: error: ..." and exits with 1. */
#if defined(__MINGW32__) && !defined(__clang__)
__attribute__((format(gnu_printf, 1, 2)))
#elif defined(__GNUC__)
__attribute__((format(printf, 1, 2)))
#endif
_Noreturn void
die(const char *format, ...);

/* The names that --allocator takes, by phial_ra_allocator; ends with NULL. */
extern const char *const allocator_names[];

/* The values of --allocator and of --explain. Each dies on a mistake. */
phial_ra_allocator parse_allocator(const char *name);
const char *page_path(const char *value);

#endif
