/* Leads libgcc's unwinder to the program's call frames in the way that Apple's would go: through
 * __unwind_info, whose entry for a function is a compact encoding or the place of a record. */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "loader.h"

#ifdef __aarch64__
enum { FRAMELESS = 0x02000000, IN_DWARF = 0x03000000 };
#define ON_ENTRY 30, 0x0c, 31, 0, 0, 0, 0, 0
#else
enum { FRAMELESS = 0x02010000, IN_DWARF = 0x04000000 };
#define ON_ENTRY 16, 0x0c, 7, 8, 0x90, 1, 0, 0
#endif

enum { MODE_BITS = 0x0f000000, LOW_BITS = 0x00ffffff, REGULAR_PAGE = 2 };

struct header {
    uint32_t version, encodings, num_encodings, personalities, num_personalities, index,
        num_indexed;
};

struct index_entry {
    uint32_t function, page, exception_tables;
};

/* A regular one ends before `encodings`. */
struct page {
    uint32_t kind;
    uint16_t entries, num_entries, encodings, num_encodings;
};

struct entry {
    uint32_t function, encoding;
};

static struct entry entry_in(const struct index_entry *indexed, uint32_t i)
{
    const uint8_t *info = image.unwind_info.start, *start = info + indexed->page;
    const struct header *header = (const struct header *)info;
    const struct page *page = (const struct page *)start;
    if (page->kind == REGULAR_PAGE)
        return ((const struct entry *)(start + page->entries))[i];
    uint32_t packed = ((const uint32_t *)(start + page->entries))[i], n = packed >> 24;
    return (struct entry){
        indexed->function + (packed & LOW_BITS),
        n < header->num_encodings
            ? ((const uint32_t *)(info + header->encodings))[n]
            : ((const uint32_t *)(start + page->encodings))[n - header->num_encodings]};
}

/* Its encoding is 0 if there is none. The index ends with the end of the last function. */
static struct entry entry_at(const void *address)
{
    const struct header *header = (const struct header *)image.unwind_info.start;
    struct entry found = {0};
    if (!header)
        return found;
    uintptr_t offset = (uintptr_t)address - (uintptr_t)image.base;
    const struct index_entry *index = (const void *)(image.unwind_info.start + header->index);
    for (uint32_t i = 0; i + 1 < header->num_indexed; i++) {
        if (offset < index[i].function || offset >= index[i + 1].function)
            continue;
        const struct page *page = (const void *)(image.unwind_info.start + index[i].page);
        for (uint32_t k = 0; k < page->num_entries && entry_in(&index[i], k).function <= offset;
             k++)
            found = entry_in(&index[i], k);
    }
    return found;
}

struct bases {
    void *text, *data, *function;
};

const void *_Unwind_Find_FDE(void *address, struct bases *bases);

const void *_Unwind_Find_FDE(void *address, struct bases *bases)
{
    /* A common record, and one for a function that has no instructions. */
    enum { COMMON_SIZE = 20 };
    static const _Alignas(8) uint8_t frameless[COMMON_SIZE + 24] = {
        COMMON_SIZE - 4, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, ON_ENTRY, 20, 0, 0, 0,
        COMMON_SIZE + 4};
    static const void *(*find_in_host)(void *, struct bases *);
    struct entry entry = entry_at(address);
    if (!entry.encoding) {
        if (!find_in_host)
            find_in_host = dlsym(RTLD_NEXT, "_Unwind_Find_FDE");
        return find_in_host(address, bases);
    }
    *bases = (struct bases){.function = image.base + entry.function};
    if ((entry.encoding & MODE_BITS) == IN_DWARF)
        return image.frames.start + (entry.encoding & LOW_BITS);
    if (entry.encoding != FRAMELESS)
        fail("the function at %#x has the compact encoding %#x", entry.function, entry.encoding);
    return frameless + COMMON_SIZE;
}
