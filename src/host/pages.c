#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS */
#include "host/pages.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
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

bool ph_map_code_once(phial_pages *pages)
{
    pages->start = pages->writable = ph_map_pages(pages->code_size + pages->data_size);
    return pages->start != NULL;
}

bool ph_seal_code(const phial_pages *pages)
{
    return mprotect(pages->start, pages->code_size, PROT_READ | PROT_EXEC) == 0;
}

/* Unlike close(), it is no cancellation point: the caller holds a lock. */
static void close_object(int object)
{
    syscall(SYS_close, object);
}

/* Returns its descriptor, or -1. To pass the limit on a file's size would raise a signal. */
static int make_shared_object(size_t size)
{
    enum { CLOSE_ON_EXEC = 1 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        return -1;
    int object = (int)syscall(SYS_memfd_create, "phial", CLOSE_ON_EXEC);
    if (object < 0 || ftruncate(object, (off_t)size) == 0)
        return object;
    close_object(object);
    return -1;
}

/* Puts a new object, with the first `kept` bytes of the code, in the code's place. No descriptor
 * stays open. Returns the writable view, or NULL. */
static void *replace_code(const phial_pages *pages, size_t kept)
{
    size_t size = pages->code_size;
    int object = make_shared_object(size);
    if (object < 0)
        return NULL;
    void *view = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, object, 0);
    if (view != MAP_FAILED) {
        memcpy(view, pages->writable, kept);
        if (mmap(pages->start, size, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, object, 0) ==
            MAP_FAILED) {
            munmap(view, size);
            view = MAP_FAILED;
        }
    }
    close_object(object);
    return view == MAP_FAILED ? NULL : view;
}

bool ph_map_code_twice(phial_pages *pages)
{
    if (!ph_map_code_once(pages))
        return false;
    /* The data is touched here and there, and a huge page would make all of it resident. */
    madvise(pages->start, pages->code_size + pages->data_size, MADV_NOHUGEPAGE);
    pages->writable = replace_code(pages, 0);
    if (!pages->writable)
        munmap(pages->start, pages->code_size + pages->data_size);
    return pages->writable != NULL;
}

bool ph_unshare_code(phial_pages *pages, size_t size)
{
    void *view = replace_code(pages, size);
    if (!view)
        return false;
    munmap(pages->writable, pages->code_size);
    pages->writable = view;
    return true;
}

void ph_unmap_code(const phial_pages *pages)
{
    if (pages->writable != pages->start)
        munmap(pages->writable, pages->code_size);
    munmap(pages->start, pages->code_size + pages->data_size);
}

/* qemu accepts any advice, and takes none. valgrind preloads libraries of its own. */
bool ph_is_emulated(void)
{
    enum { NO_SUCH_ADVICE = -1 };
    const char *preloaded = getenv("LD_PRELOAD");
    return madvise(NULL, 0, NO_SUCH_ADVICE) == 0 || (preloaded && strstr(preloaded, "/vgpreload_"));
}

/* Data caches go by physical address, so naming the executable view serves for both. */
void ph_flush_instructions(void *start, size_t size)
{
#if HAVE_GNU_BUILTINS
    __builtin___clear_cache(start, (char *)start + size);
#else
    (void)start;
    (void)size;
#endif
}
