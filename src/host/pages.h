/* Memory straight from the system, which may be made executable. */
#ifndef PHIAL_HOST_PAGES_H
#define PHIAL_HOST_PAGES_H

#include "base/base.h"

size_t ph_page_size(void);

/* Writable pages of zeros, or NULL. Both are safe in a signal handler. */
void *ph_map_pages(size_t size);
void ph_unmap_pages(void *start, size_t size);

/* Makes whole pages executable and read-only, unless the system refuses. Their first `code_size`
 * bytes hold all the instructions, which the processor is then sure to fetch afresh. */
bool ph_make_executable(void *start, size_t size, size_t code_size);

#endif
