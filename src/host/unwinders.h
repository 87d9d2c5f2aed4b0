/* Telling the process's unwinders of call frames that lie in no file.
 *
 * There may be none, or several: the one that the program links, and the libgcc_s that glibc opens
 * for backtrace() and pthread_cancel(). libgcc takes a table of records; LLVM's libunwind takes
 * them one by one. Each call below does nothing for the other kind. Windows has neither: see
 * windows/function_tables.h. */
#ifndef PHIAL_HOST_UNWINDERS_H
#define PHIAL_HOST_UNWINDERS_H

#include "base/base.h"

enum { MAX_LIBGCCS = 2 };

struct libgcc {
    void (*add)(const void *table, void *node);
    void *(*remove)(const void *table);
    const void *(*find)(const void *address, void *bases);
};

struct unwinders {
    struct libgcc libgccs[MAX_LIBGCCS];
    uint32_t num_libgccs;
    void (*add_record)(const void *), (*remove_record)(const void *); /* libunwind's, or NULL */
};

/* Room for what a libgcc keeps about a table, which is 6 or 7 words. */
struct libgcc_node {
    void *words[12];
};

void ph_find_unwinders(struct unwinders *unwinders);

/* `table` is as .eh_frame, and one of its records covers `address`. libgcc has listed and sorted
 * the records when this returns, and does not walk the table again until it is removed. Returns
 * the registration, or NULL when out of memory. */
void *ph_add_frame_table(const struct unwinders *unwinders, const void *table, const void *address);
void ph_remove_frame_table(const struct unwinders *unwinders, const void *table,
                           void *registration);

/* libunwind notes which addresses the record covers, and reads the rest when it needs it. */
static inline void add_frame_record(const struct unwinders *unwinders, const void *record)
{
    if (unwinders->add_record)
        unwinders->add_record(record);
}

static inline void remove_frame_record(const struct unwinders *unwinders, const void *record)
{
    if (unwinders->remove_record)
        unwinders->remove_record(record);
}

#endif
