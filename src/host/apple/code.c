/* Executable pages are mapped with MAP_JIT, which is all that a hardened process may do. They are
 * private, and have one view. On Apple's processors each thread chooses whether it writes or runs
 * them; on Intel's they allow both, unless they are sealed. */
#include "host/pages.h"

#include <libkern/OSCacheControl.h>
#include <pthread.h>
#include <sys/mman.h>

/* MAP_JIT cannot go with MAP_FIXED, nor may other pages be mapped over it. So this makes a hole
 * before the data, and asks for that. Another thread may take it first. */
bool ph_map_code_once(phial_pages *pages)
{
    enum { MAX_ATTEMPTS = 16 };
    for (int i = 0; i < MAX_ATTEMPTS; i++) {
        char *start = ph_map_pages(pages->code_size + pages->data_size);
        if (!start)
            return false;
        munmap(start, pages->code_size);
        void *code = mmap(start, pages->code_size, PROT_READ | PROT_WRITE | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANON | MAP_JIT, -1, 0);
        if (code == start) {
            pages->start = pages->writable = start;
            return true;
        }
        munmap(start + pages->code_size, pages->data_size);
        if (code == MAP_FAILED)
            return false;
        munmap(code, pages->code_size);
    }
    return false;
}

#ifdef __aarch64__
/* mprotect() would be refused. */
bool ph_seal_code(const phial_pages *pages)
{
    (void)pages;
    return true;
}

void ph_set_code_writable(bool is_writable)
{
    pthread_jit_write_protect_np(!is_writable);
}
#else
bool ph_seal_code(const phial_pages *pages)
{
    return mprotect(pages->start, pages->code_size, PROT_READ | PROT_EXEC) == 0;
}
#endif

bool ph_map_code_twice(phial_pages *pages)
{
    return ph_map_code_once(pages);
}

bool ph_unshare_code(phial_pages *pages, size_t size)
{
    (void)pages;
    (void)size;
    return true;
}

void ph_unmap_code(const phial_pages *pages)
{
    munmap(pages->start, pages->code_size + pages->data_size);
}

void ph_flush_instructions(void *start, size_t size)
{
    sys_icache_invalidate(start, size);
}
