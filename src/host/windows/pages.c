/* A pool is a section of the paging file. One view has all of it, and another has the code, to be
 * written. Windows gives the first view one protection, and then lets its parts give up rights. */
#include "host/pages.h"

#include "host/windows/system.h"

size_t ph_page_size(void)
{
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

void *ph_map_pages(size_t size)
{
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void ph_unmap_pages(void *start, size_t size)
{
    (void)size;
    VirtualFree(start, 0, MEM_RELEASE);
}

static bool protect(void *start, size_t size, DWORD protection)
{
    DWORD before;
    return VirtualProtect(start, size, protection, &before);
}

bool ph_map_code_once(phial_pages *pages)
{
    pages->start = pages->writable = ph_map_pages(pages->code_size + pages->data_size);
    return pages->start != NULL;
}

bool ph_seal_code(const phial_pages *pages)
{
    return protect(pages->start, pages->code_size, PAGE_EXECUTE_READ);
}

static void unmap_views(const phial_pages *pages)
{
    if (pages->start)
        UnmapViewOfFile(pages->start);
    if (pages->writable)
        UnmapViewOfFile(pages->writable);
}

bool ph_map_code_twice(phial_pages *pages)
{
    uint64_t size = pages->code_size + pages->data_size;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    HANDLE section = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_EXECUTE_READWRITE,
                                        (DWORD)(size >> 32), (DWORD)size, NULL);
    if (!section)
        return false;
    pages->start = MapViewOfFile(section, FILE_MAP_WRITE | FILE_MAP_EXECUTE, 0, 0, size);
    pages->writable = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, pages->code_size);
    CloseHandle(section);
    if (pages->start && pages->writable && ph_seal_code(pages) &&
        protect((char *)pages->start + pages->code_size, pages->data_size, PAGE_READWRITE))
        return true;
    unmap_views(pages);
    return false;
}

bool ph_unshare_code(phial_pages *pages, size_t size)
{
    (void)pages;
    (void)size;
    return true;
}

void ph_unmap_code(const phial_pages *pages)
{
    if (pages->writable == pages->start)
        ph_unmap_pages(pages->start, pages->code_size + pages->data_size);
    else
        unmap_views(pages);
}

bool ph_is_emulated(void)
{
    return false;
}

void ph_flush_instructions(void *start, size_t size)
{
    FlushInstructionCache(GetCurrentProcess(), start, size);
}
