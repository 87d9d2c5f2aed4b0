/* Telling files apart, whatever their paths. For this folder only. */
#ifndef PHIAL_COMMAND_SYSTEM_IDENTITY_H
#define PHIAL_COMMAND_SYSTEM_IDENTITY_H

#include <stdbool.h>
#include <sys/stat.h>

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
