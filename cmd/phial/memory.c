/* The command's memory, which is never given back.
 *
 * Faulting in small pages would take a third of the time of a typical compilation. One huge page
 * costs as much as a few dozen of them, so memory is cut from regions that the system may back with
 * huge pages. Where it does not, they are ordinary memory. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for madvise() */
#include <pthread.h>
#include <sys/mman.h>

#include "command.h"

enum { HUGE_PAGE_SIZE = 2 << 20, MIN_REGION_SIZE = 8 << 20, CACHE_LINE_SIZE = 64 };

static struct {
    pthread_mutex_t lock;
    char *next;
    size_t room;
} heap = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Returns `size` bytes that start on a huge page's boundary, or NULL. */
static char *map_region(size_t size)
{
    char *start = mmap(NULL, size + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    madvise(start, size + HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    return start + (-(uintptr_t)start & (HUGE_PAGE_SIZE - 1));
}

static void *allocate(void *user, size_t size)
{
    (void)user;
    if (size >= MIN_REGION_SIZE / 2)
        return map_region(size);
    size += -size & (CACHE_LINE_SIZE - 1); /* so that threads share no line */

    pthread_mutex_lock(&heap.lock);
    if (size >= heap.room) {
        heap.next = map_region(MIN_REGION_SIZE);
        heap.room = heap.next ? MIN_REGION_SIZE : 0;
    }
    char *start = heap.next;
    if (start) {
        heap.next += size;
        heap.room -= size;
    }
    pthread_mutex_unlock(&heap.lock);
    return start;
}

static void release(void *user, void *pointer, size_t size)
{
    (void)user;
    (void)pointer;
    (void)size;
}

const phial_memory command_memory = {allocate, release, NULL};

void *allocate_or_die(size_t size)
{
    void *start = allocate(NULL, size);
    if (!start)
        die("out of memory");
    return start;
}
