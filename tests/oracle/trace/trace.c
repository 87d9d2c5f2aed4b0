/* Recording traces, and the part of the host that the interpreter and the monitor have in common.
 */
#include "trace.h"

#include <stdlib.h>
#include <string.h>

const Import host_imports[] = {
    {"observe", OBSERVE, 'l', 'l'}, {"new", NEW, 0, 'l'},
    {"lend", LEND, 0, 'l'},         {"inspect", INSPECT, 0, 'l'},
    {"memcpy", COPY_BYTES, 0, 'l'}, {"memmove", COPY_BYTES, 0, 'l'},
    {"memset", SET_BYTES, 0, 'l'},  {"abs", NAMESAKE, 'w', 'w'},
    {"labs", NAMESAKE, 'l', 'l'},   {"llabs", NAMESAKE, 'l', 'l'},
    {"fabs", NAMESAKE, 0, 'd'},     {"fabsf", NAMESAKE, 0, 's'},
    {"sqrt", NAMESAKE, 0, 'd'},     {"sqrtf", NAMESAKE, 0, 's'},
    {"strlen", NAMESAKE, 'l', 'l'}, {"strcmp", NAMESAKE, 'l', 'w'},
    {"strchr", NAMESAKE, 'l', 'l'}, {"memcmp", NAMESAKE, 'l', 'w'},
    {"memchr", NAMESAKE, 'l', 'l'}, {"malloc", NAMESAKE, 'l', 'l'},
    {"calloc", NAMESAKE, 'l', 'l'}, {"free", NAMESAKE, 'l', 'l'},
    {"exit", NAMESAKE, 'w', 'w'},   {"_exit", NAMESAKE, 'w', 'w'},
    {"abort", NAMESAKE, 0, 'w'},    {"longjmp", NAMESAKE, 'l', 'w'},
};
const size_t host_import_count = LENGTH(host_imports);

const Import *find_import(const char *name, size_t length, unsigned promises)
{
    for (const Import *import = host_imports; import < host_imports + host_import_count; import++)
        if (strncmp(import->name, name, length) == 0 && import->name[length] == 0)
            return import->service == NAMESAKE && promises & LIBC ? NULL : import;
    return NULL;
}

bool is_watched(unsigned page, unsigned promises)
{
    return page == POLLED_PAGE || page == DEVICE_PAGE || !(promises & PLAIN_MEMORY);
}

/* FNV-1a. */
uint64_t hash_bytes(const uint8_t *bytes, size_t size)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}

void add_event(Trace *trace, Event event)
{
    bool is_access = event.kind == READ || event.kind == WRITE;
    if (is_access && (event.size == 0 || !is_watched(event.place / PAGE_BYTES, trace->promises)))
        return;
    if (event.kind == READ && event.place / PAGE_BYTES == DEVICE_PAGE)
        event.kind = DEVICE_READ;
    if (event.kind != COPY_CALL || !(trace->promises & LIBC))
        APPEND(trace->events, trace->event_count, event);
}

size_t add_frame(Trace *trace, const char *function, size_t length, size_t caller)
{
    CallFrame frame = {.caller = caller};
    memcpy(frame.function, function,
           length < sizeof frame.function ? length : sizeof frame.function - 1);
    APPEND(trace->frames, trace->frame_count, frame);
    return trace->frame_count;
}

uint64_t add_host_event(Trace *trace, Event event, uint8_t *const pages[WATCHED_PAGES])
{
    for (unsigned page = 0; page < POLLED_PAGE; page++) {
        event.memory = 3 * event.memory + hash_bytes(pages[page], WATCHED_BYTES);
        for (unsigned i = 0; i < WATCHED_BYTES; i++)
            pages[page][i]++;
    }
    add_event(trace, event);
    return event.memory + event.value;
}

void free_trace(Trace *trace)
{
    free(trace->events);
    free(trace->frames);
}
