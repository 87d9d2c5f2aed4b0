#include "../memory.h"

#include "system.h"

static SRWLOCK lock = SRWLOCK_INIT;

char *map_memory(size_t size)
{
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

/* They take a privilege that users lack. */
void advise_huge_pages(char *start, size_t size)
{
    (void)start;
    (void)size;
}

void lock_heap(void)
{
    AcquireSRWLockExclusive(&lock);
}

void unlock_heap(void)
{
    ReleaseSRWLockExclusive(&lock);
}
