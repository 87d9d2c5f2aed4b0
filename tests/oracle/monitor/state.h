/* What the parts of the monitor share. */
#ifndef ORACLE_STATE_H
#define ORACLE_STATE_H

#include <ucontext.h>

#include "monitor.h"

/* The gates are addresses that fault when they are called. That of each import follows these. */
enum { ENTRY_GATE, EXIT_GATE, FIRST_IMPORT_GATE };

typedef struct Monitor {
    uint8_t *gates, *stack_top, *heap;
    uint8_t *mirror; /* the watched pages again, end to end, accessible and below 2 GB */
    uint8_t *detour; /* code that accesses the mirror */
    int mirror_file;

    /* The run. */
    const Subject *subject;
    Trace *trace;
    Text *why;
    uint8_t *pages[WATCHED_PAGES]; /* in the mirror */
    gregset_t outside;             /* the registers of monitor_run() */
    uint8_t *lent;
    size_t object_count, live_count;
    size_t live[MOST_OBJECTS]; /* the objects that have not been collected */
} Monitor;

static inline uint8_t *as_pointer(greg_t value)
{
    return (uint8_t *)value; /* NOLINT(performance-no-int-to-ptr): it comes from a register */
}

/* monitor.c. After a complaint, the run ends as soon as the handler returns. */
void complain(Monitor *m, const char *format, ...) PRINTF_LIKE(2, 3);
/* Records an access, if it is watched, and returns where the handler can make it. */
uint8_t *accessible(Monitor *m, EventKind kind, uint8_t *address, uint64_t size);

/* host.c */
void serve_import(Monitor *m, const Import *import, mcontext_t *context);

#endif
