#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS */
#include "host/pages.h"

#include <sys/mman.h>
#include <unistd.h>

size_t ph_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

void *ph_map_pages(size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

void ph_unmap_pages(void *start, size_t size)
{
    munmap(start, size);
}

bool ph_make_executable(void *start, size_t size, size_t code_size)
{
    if (mprotect(start, size, PROT_READ | PROT_EXEC) != 0)
        return false;
#if HAVE_GNU_BUILTINS
    __builtin___clear_cache(start, (char *)start + code_size);
#else
    (void)code_size;
#endif
    return true;
}
