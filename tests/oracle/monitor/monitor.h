/* The monitor: runs the machine code of a traced program, and records its trace.
 *
 * It works through faults, so the code needs no instrumenting. The watched pages are inaccessible,
 * and so are the addresses that imports resolve to. At each fault the handler has all the registers
 * as the code left them, and the code's stack is untouched. It needs Linux on x86-64. */
#ifndef ORACLE_MONITOR_H
#define ORACLE_MONITOR_H

#include "../trace/trace.h"

#if defined(__linux__) && defined(__x86_64__)
#define HAS_MONITOR 1
#else
#define HAS_MONITOR 0
#endif

typedef struct Subject {
    void (*entry)(void);
    uint8_t *const *watched; /* the program's $watched */
    const char *perf_map;    /* a line for each function: its address, size and name */
} Subject;

/* A resolver for phial_load(); `trace` is the one that will be recorded. */
void *monitor_resolve(void *trace, const char *name);

/* Runs the subject, whose data is then useless. Returns false, with the cause in `why`, if it
 * crashes, breaks the frame chain or uses an object that a conservative collector has not found. */
bool monitor_run(const Subject *subject, Trace *trace, Text *why);

#endif
