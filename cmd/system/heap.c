/* The command's memory, which is never given back.
 *
 * Faulting in small pages would take a third of the time of a typical compilation, and one huge
 * page costs only as much as a few dozen. A small input touches no more than those, and is served
 * from static memory. Past that, the first region, which is all that most compilations need, asks
 * for huge pages. So does everything once the heap is too large for the processor to cache its page
 * table. What lies between does not: in a huge page, room that is reserved and never used is
 * resident too, which would add a quarter to it. */
#include "heap.h"

#include "../common.h"
#include "memory.h"

/* LeakSanitizer must be told that this memory can point to what the library has from malloc. */
#ifndef __has_feature
#define __has_feature(name) 0 /* NOLINT(bugprone-reserved-identifier) */
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/lsan_interface.h>
#define SCAN_FOR_POINTERS(start, size) __lsan_register_root_region(start, size)
#else
#define SCAN_FOR_POINTERS(start, size) ((void)0)
#endif

enum {
    SMALL_INPUT = 20 << 10,
    STATIC_SIZE = 1 << 20,
    HUGE_PAGE_SIZE = 2 << 20,
    REGION_SIZE = 8 << 20,
    LARGE_HEAP = 48 << 20,
    CACHE_LINE_SIZE = 64
};

static _Alignas(CACHE_LINE_SIZE) char static_memory[STATIC_SIZE];

static struct {
    char *next; /* NULL until a region is mapped */
    size_t room, total, input_size;
} heap;

static char *map_region(size_t size)
{
    char *start = map_memory(size);
    if (start)
        SCAN_FOR_POINTERS(start, size);
    return start;
}

static char *map_huge_region(size_t size)
{
    char *start = map_region(size + HUGE_PAGE_SIZE);
    if (!start)
        return NULL;
    advise_huge_pages(start, size + HUGE_PAGE_SIZE);
    return start + (-(uintptr_t)start & (HUGE_PAGE_SIZE - 1));
}

static char *cut(size_t size)
{
    heap.total += size;
    if (heap.input_size <= SMALL_INPUT && heap.total < STATIC_SIZE)
        return static_memory + heap.total - size;
    if (size >= heap.room) {
        bool is_huge = !heap.next || size >= REGION_SIZE || heap.total >= LARGE_HEAP;
        char *(*map)(size_t) = is_huge ? map_huge_region : map_region;
        if (size >= (heap.next ? REGION_SIZE / 8 : REGION_SIZE))
            return map(size);
        char *region = map(REGION_SIZE);
        if (!region)
            return NULL;
        heap.next = region;
        heap.room = REGION_SIZE;
    }
    heap.next += size;
    heap.room -= size;
    return heap.next - size;
}

static void *allocate(void *user, size_t size)
{
    (void)user;
    lock_heap();
    char *start = cut(size + (-size & (CACHE_LINE_SIZE - 1))); /* threads share no line */
    unlock_heap();
    return start;
}

static void *allocate_input(void *user, size_t size)
{
    heap.input_size += size;
    return allocate(user, size);
}

static void release(void *user, void *pointer, size_t size)
{
    (void)user;
    (void)pointer;
    (void)size;
}

const phial_memory command_memory = {allocate, release, NULL};
const phial_memory input_memory = {allocate_input, release, NULL};

void *allocate_or_die(size_t size)
{
    void *start = allocate(NULL, size);
    if (!start)
        die("out of memory");
    return start;
}
