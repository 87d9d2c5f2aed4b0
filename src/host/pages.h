/* Memory straight from the system, which may be made executable. */
#ifndef PHIAL_HOST_PAGES_H
#define PHIAL_HOST_PAGES_H

#include <phial/jit.h>

#include "base/base.h"

size_t ph_page_size(void);

/* Writable pages of zeros, or NULL. Both are safe in a signal handler. */
void *ph_map_pages(size_t size);
void ph_unmap_pages(void *start, size_t size);

/* The two ways to map code. Each is given the sizes, maps zeros, and returns false if it cannot.
 *
 * Code that is written once is writable in place, until it is sealed. Code that changes while it
 * runs has two views of one shared object, which a child of fork() shares too; on macOS, one view
 * that is private. */
bool ph_map_code_once(phial_pages *pages);
bool ph_seal_code(const phial_pages *pages);
bool ph_map_code_twice(phial_pages *pages);

/* Moves the first `size` bytes of code that has two views to an object that no other process has.
 * Other threads may run it meanwhile. Only `writable` changes. */
bool ph_unshare_code(phial_pages *pages, size_t size);

void ph_unmap_code(const phial_pages *pages);

/* Whether the process is known to run under qemu-user or valgrind. Those go on running code that
 * has been rewritten through another view, until it is mapped afresh. */
bool ph_is_emulated(void);

/* Makes processors fetch afresh the instructions that have been written. */
void ph_flush_instructions(void *start, size_t size);

/* Code is written only while this is true, and the calling thread then runs none. Only Apple's
 * processors care: each thread sees such pages as either writable or executable. */
#if defined(__APPLE__) && defined(__aarch64__)
void ph_set_code_writable(bool is_writable);
#else
static inline void ph_set_code_writable(bool is_writable)
{
    (void)is_writable;
}
#endif

#endif
