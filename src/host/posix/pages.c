#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "host/pages.h"

#include <sys/mman.h>
#include <unistd.h>

size_t ph_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

void *ph_map_pages(size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

void ph_unmap_pages(void *start, size_t size)
{
    munmap(start, size);
}
