#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for madvise() */
#include "../memory.h"

#include <pthread.h>
#include <sys/mman.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

char *map_memory(size_t size)
{
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

void advise_huge_pages(char *start, size_t size)
{
#ifdef MADV_HUGEPAGE
    madvise(start, size, MADV_HUGEPAGE);
#else
    (void)start;
    (void)size;
#endif
}

void lock_heap(void)
{
    pthread_mutex_lock(&lock);
}

void unlock_heap(void)
{
    pthread_mutex_unlock(&lock);
}
