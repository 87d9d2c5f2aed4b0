/* Executable pages. A pool is a shared object with two views, so no page is ever both writable and
 * executable. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "host/pages.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "host/posix/shared_objects.h"
#include "host/threads.h"

/* On NetBSD, a mapping must say at the start what it may become. */
#ifdef PROT_MPROTECT
#define PROT_LATER_EXEC PROT_MPROTECT(PROT_EXEC)
#else
#define PROT_LATER_EXEC 0
#endif

bool ph_map_code_once(phial_pages *pages)
{
    pages->start = pages->writable =
        mmap(NULL, pages->code_size + pages->data_size, PROT_READ | PROT_WRITE | PROT_LATER_EXEC,
             MAP_PRIVATE | MAP_ANON, -1, 0);
    return pages->start != MAP_FAILED;
}

bool ph_seal_code(const phial_pages *pages)
{
    return mprotect(pages->start, pages->code_size, PROT_READ | PROT_EXEC) == 0;
}

/* Returns its descriptor, or -1. To pass the limit on a file's size would raise a signal. */
static int make_shared_object(size_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (uintmax_t)limit.rlim_cur < size)
        return -1;
    int object = ph_open_shared_object();
    if (object < 0 || ftruncate(object, (off_t)size) == 0)
        return object;
    close(object);
    return -1;
}

/* Puts a new object, with the first `kept` bytes of the code, in the code's place. No descriptor
 * stays open. Returns the writable view, or NULL. */
static void *map_views(const phial_pages *pages, size_t kept)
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
    close(object);
    return view == MAP_FAILED ? NULL : view;
}

/* The caller holds a lock, and close() is a cancellation point. */
static void *replace_code(const phial_pages *pages, size_t kept)
{
    int cancellation = ph_defer_cancellation();
    void *view = map_views(pages, kept);
    ph_resume_cancellation(cancellation);
    return view;
}

bool ph_map_code_twice(phial_pages *pages)
{
    if (!ph_map_code_once(pages))
        return false;
#ifdef MADV_NOHUGEPAGE
    /* The data is touched here and there, and a huge page would make all of it resident. */
    madvise(pages->start, pages->code_size + pages->data_size, MADV_NOHUGEPAGE);
#endif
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
