/* Entering and leaving the subject, and the faults on the way.
 *
 * The subject runs on a stack of its own, which starts clean, so that no stale pointer keeps an
 * object alive. An instruction that faults on a watched page is recorded, and a copy of it then
 * runs on a mirror of that page. That takes an eighth of the time of a single step. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for registers and memfd_create() */

#include "monitor.h"

#if HAS_MONITOR

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../oracle.h"
#include "decode.h"
#include "state.h"

enum {
    STACK_BYTES = 8 << 20,
    CLEANED_BYTES = 128 << 10,
    HANDLER_STACK_BYTES = 256 << 10,
    MOST_EVENTS = 1 << 20,
    READ_WRITE = PROT_READ | PROT_WRITE
};

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};

static Monitor monitor;

void complain(Monitor *m, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (m->why->size == 0)
        text_add_list(m->why, format, arguments);
    va_end(arguments);
}

static bool is_within(const uint8_t *address, const uint8_t *start, size_t size)
{
    return (uintptr_t)address - (uintptr_t)start < size;
}

/* The page that holds the address, or WATCHED_PAGES. */
static unsigned page_of(const Monitor *m, const uint8_t *address)
{
    unsigned page = 0;
    while (page < WATCHED_PAGES && !is_within(address, m->subject->watched[page], PAGE_BYTES))
        page++;
    return page;
}

uint8_t *accessible(Monitor *m, EventKind kind, uint8_t *address, uint64_t size)
{
    unsigned page = page_of(m, address);
    if (page == WATCHED_PAGES)
        return address;
    uint64_t place = page * PAGE_BYTES + (uintptr_t)address % PAGE_BYTES;
    add_event(m->trace, (Event){kind, place, .size = size});
    return m->mirror + place;
}

static void enter(Monitor *m, greg_t *registers)
{
    memcpy(m->outside, registers, sizeof m->outside);
    for (int i = REG_R8; i < REG_RSP; i++)
        registers[i] = 0;
    uint8_t *exit_gate = m->gates + EXIT_GATE, *top = m->stack_top - sizeof exit_gate;
    memcpy(top, (const void *)&exit_gate, sizeof exit_gate);
    registers[REG_RSP] = (greg_t)top;
    registers[REG_RDI] = (greg_t)ORACLE_ARGUMENT;
    registers[REG_RIP] = (greg_t)m->subject->entry;
}

static void return_from_gate(greg_t *registers)
{
    memcpy(&registers[REG_RIP], as_pointer(registers[REG_RSP]), sizeof(greg_t));
    registers[REG_RSP] += sizeof(greg_t);
}

static void leave(Monitor *m, greg_t *registers)
{
    memcpy(registers, m->outside, sizeof m->outside);
    return_from_gate(registers);
}

static void finish(Monitor *m, greg_t *registers, Event event)
{
    add_host_event(m->trace, event, m->pages);
    leave(m, registers);
}

static void pass_gate(Monitor *m, size_t gate, mcontext_t *context)
{
    greg_t *registers = context->gregs;
    if (gate == ENTRY_GATE) {
        enter(m, registers);
    } else if (gate == EXIT_GATE) {
        finish(m, registers, (Event){FINISH, .value = (uint64_t)registers[REG_RAX]});
    } else {
        serve_import(m, &host_imports[gate - FIRST_IMPORT_GATE], context);
        return_from_gate(registers);
    }
}

/* Does the work of `rep movsb`, which then finds nothing left to do. */
static void copy_string(Monitor *m, greg_t *registers)
{
    greg_t size = registers[REG_RCX];
    const uint8_t *from = accessible(m, READ, as_pointer(registers[REG_RSI]), (uint64_t)size);
    memmove(accessible(m, WRITE, as_pointer(registers[REG_RDI]), (uint64_t)size), from,
            (size_t)size);
    registers[REG_RSI] += size;
    registers[REG_RDI] += size;
    registers[REG_RCX] = 0;
}

static void redirect_access(Monitor *m, greg_t *registers, uint8_t *address)
{
    const uint8_t *code = as_pointer(registers[REG_RIP]);
    Decoded decoded;
    if (code[0] == 0xf3 && code[1] == 0xa4) {
        copy_string(m, registers);
    } else if (decode_access(code, &decoded)) {
        uint8_t *mirrored = accessible(m, decoded.reads ? READ : WRITE, address, decoded.width);
        if (decoded.reads && decoded.writes)
            accessible(m, WRITE, address, decoded.width);
        write_redirected(m->detour, code, &decoded, (uint32_t)(uintptr_t)mirrored);
        registers[REG_RIP] = (greg_t)m->detour;
    } else {
        complain(m, "an access that the monitor cannot decode: %02x %02x %02x %02x", code[0],
                 code[1], code[2], code[3]);
    }
}

static void on_fault(int number, siginfo_t *info, void *user_context)
{
    Monitor *m = &monitor;
    mcontext_t *context = &((ucontext_t *)user_context)->uc_mcontext;
    uint8_t *address = info->si_addr;
    bool is_access = number == SIGSEGV && info->si_code != SI_KERNEL;
    if (is_access && is_within(address, m->gates, FIRST_IMPORT_GATE + host_import_count))
        pass_gate(m, (size_t)(address - m->gates), context);
    else if (is_access && page_of(m, address) < WATCHED_PAGES)
        redirect_access(m, context->gregs, address);
    else if (is_access && is_within(address, m->heap, m->object_count * PAGE_BYTES))
        complain(m, "a use of an object that the collector did not find");
    else if (number == SIGFPE || (is_access && (uintptr_t)address < PAGE_BYTES))
        finish(m, context->gregs, (Event){.kind = TRAP});
    else
        complain(m, "a crash: %s", strsignal(number));
    if (m->trace->event_count > MOST_EVENTS)
        complain(m, "a trace without end");
    if (m->why->size > 0)
        leave(m, context->gregs);
}

static uint8_t *map(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    void *memory = mmap(address, size, protection, flags, file, offset);
    if (memory == MAP_FAILED)
        abort();
    return memory;
}

static uint8_t *map_private(size_t size, int protection)
{
    return map(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static Monitor *started_monitor(void)
{
    Monitor *m = &monitor;
    if (m->gates)
        return m;
    m->gates = map_private(PAGE_BYTES, PROT_NONE);
    m->stack_top = map_private(STACK_BYTES, READ_WRITE) + STACK_BYTES;
    m->heap = map_private(MOST_OBJECTS * PAGE_BYTES, READ_WRITE);
    m->detour = map_private(PAGE_BYTES, READ_WRITE | PROT_EXEC);
    m->mirror_file = memfd_create("watched", 0);
    stack_t stack = {.ss_sp = map_private(HANDLER_STACK_BYTES, READ_WRITE),
                     .ss_size = HANDLER_STACK_BYTES};
    if (ftruncate(m->mirror_file, WATCHED_PAGES * PAGE_BYTES) || sigaltstack(&stack, NULL))
        abort();
    m->mirror = map(NULL, WATCHED_PAGES * PAGE_BYTES, READ_WRITE, MAP_SHARED | MAP_32BIT,
                    m->mirror_file, 0);
    return m;
}

void *monitor_resolve(void *trace, const char *name)
{
    const Import *import = find_import(name, strlen(name), ((Trace *)trace)->promises);
    if (!import)
        return oracle_resolve(NULL, name);
    return started_monitor()->gates + FIRST_IMPORT_GATE + (import - host_imports);
}

/* Puts the mirror's pages in the place of the subject's. */
static void watch_pages(Monitor *m)
{
    for (unsigned page = 0; page < WATCHED_PAGES; page++) {
        uint8_t *data = m->subject->watched[page];
        m->pages[page] = memcpy(m->mirror + page * PAGE_BYTES, data, PAGE_BYTES);
        map(data, PAGE_BYTES, is_watched(page, m->trace->promises) ? PROT_NONE : READ_WRITE,
            MAP_SHARED | MAP_FIXED, m->mirror_file, page * PAGE_BYTES);
    }
}

bool monitor_run(const Subject *subject, Trace *trace, Text *why)
{
    Monitor *m = started_monitor();
    m->subject = subject;
    m->trace = trace;
    m->why = why;
    m->object_count = m->live_count = 0;
    m->lent = NULL;
    watch_pages(m);
    memset(m->stack_top - CLEANED_BYTES, 0, CLEANED_BYTES);

    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    struct sigaction before[LENGTH(faults)];
    for (size_t i = 0; i < LENGTH(faults); i++)
        sigaction(faults[i], &action, &before[i]);
    union {
        uint8_t *address;
        void (*call)(void);
    } gate = {m->gates + ENTRY_GATE};
    gate.call();
    for (size_t i = 0; i < LENGTH(faults); i++)
        sigaction(faults[i], &before[i], NULL);

    mprotect(m->heap, m->object_count * PAGE_BYTES, READ_WRITE);
    return why->size == 0;
}

#else

#include <stdlib.h>

void *monitor_resolve(void *trace, const char *name)
{
    (void)trace, (void)name;
    abort();
}

bool monitor_run(const Subject *subject, Trace *trace, Text *why)
{
    (void)subject, (void)trace, (void)why;
    abort();
}

#endif
