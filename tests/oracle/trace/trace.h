/* Traces: what a program does that others can see, besides computing its result.
 *
 * A traced program is a function `$entry` that talks to a small host. The interpreter plays that
 * host and records the trace that the IL asks for; the monitor plays it for machine code and
 * records what really happens. The data `$watched` lists the addresses of the pages whose accesses
 * count. */
#ifndef ORACLE_TRACE_H
#define ORACLE_TRACE_H

#include <stdbool.h>
#include <stdint.h>

#include "../text.h"

/* What a program may promise. The last stands for --omit-frame-pointer. */
enum {
    LIBC = 1,
    PLAIN_MEMORY = 2,
    IN_BOUNDS = 4,
    NO_COLLECTOR = 8,
    NO_INTERPOSITION = 16,
    EVERY_PROMISE = 31,
    NO_FRAME_WALKS = 32
};

/* Exported data, unexported data, data that is read only to decide whether loops end, and data to
 * which every access is volatile. */
enum { EXPORTED_PAGE, LEAKED_PAGE, POLLED_PAGE, DEVICE_PAGE, WATCHED_PAGES };

enum {
    PAGE_BYTES = 4096,
    WATCHED_BYTES = 128, /* that programs use of each page */
    LENT_BYTES = 32,
    OBJECT_BYTES = 256,
    MOST_OBJECTS = 4096
};

/* A load into a temporary whose name starts so is sure to be used, so it may not go as an unused
 * one may. Only such loads and divisions may trap. */
#define NEEDED_PREFIX "%needed"

/* All but the copies are opaque: they read and change the watched data, and give a number. */
typedef enum Service {
    OBSERVE,  /* takes a number */
    NEW,      /* gives an object of the collector's instead */
    LEND,     /* takes the address of a slot, and fills it */
    INSPECT,  /* reads the slot that was lent last, whose function has just returned */
    NAMESAKE, /* has a name from the C library; without that promise, it is like OBSERVE */
    COPY_BYTES,
    SET_BYTES
} Service;

typedef struct Import {
    const char *name;
    Service service;
    char argument, result; /* types; the argument is the first, if it is a number, or else 0 */
} Import;

typedef enum EventKind {
    READ,
    COPY_CALL, /* of memcpy, memmove or memset; its accesses follow */
    WRITE,     /* this kind and the later ones keep their order */
    DEVICE_READ,
    HOST_CALL,
    TRAP,
    FINISH
} EventKind;

typedef struct Event {
    EventKind kind;
    uint64_t place, size; /* of an access; a place is an offset in the watched pages, end to end */
    const Import *import;
    uint64_t value;  /* a call's argument, or the result of the program */
    uint64_t memory; /* a hash of the watched data, at a call or the end */
    size_t frame;    /* that makes a call */

    /* Only the interpreter knows these. */
    unsigned line;
    bool is_bulk;     /* part of a copy, which has no widths */
    bool is_needed;   /* see NEEDED_PREFIX */
    size_t iteration; /* the first event in this pass of the loop around it */

    uintptr_t slot; /* that is lent; only the monitor knows it */
} Event;

/* One call of a function. Frames are numbered from 1, and 0 stands for the host. */
typedef struct CallFrame {
    char function[32];
    size_t caller;
} CallFrame;

/* Starts zeroed but for the promises, which say what there is to see. */
typedef struct Trace {
    unsigned promises;
    Event *events;
    CallFrame *frames;
    size_t event_count, frame_count;
} Trace;

/* trace.c */
extern const Import host_imports[];
extern const size_t host_import_count;
/* NULL if there is none, or if the promises make it the C library's. `name` has no $. */
const Import *find_import(const char *name, size_t length, unsigned promises);
bool is_watched(unsigned page, unsigned promises);
uint64_t hash_bytes(const uint8_t *bytes, size_t size);
void add_event(Trace *trace, Event event);
size_t add_frame(Trace *trace, const char *function, size_t length, size_t caller);
/* Adds a call, a trap or the end, with the hash of the pages; changes them, and returns a number.
 */
uint64_t add_host_event(Trace *trace, Event event, uint8_t *const pages[WATCHED_PAGES]);
void free_trace(Trace *trace);

/* compare.c: whether a compiler may turn the one trace into the other; if not, `why` says why.
 * Inlining may drop frames, unless `keeps_every_frame`. */
bool trace_allows(const Trace *expected, const Trace *actual, bool keeps_every_frame, Text *why);

#endif
