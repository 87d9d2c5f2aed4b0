/* The host of a traced program, as the monitor plays it: its imports, a conservative collector and
 * a walker of frame records. All of it runs in the fault handler. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for the names of registers */

#include "monitor.h"

#if HAS_MONITOR

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "state.h"

/* Each object has a page, which becomes inaccessible when it is collected. */
enum { OBJECT_OFFSET = PAGE_BYTES / 2 };

static uint8_t *object_at(const Monitor *m, size_t index)
{
    return m->heap + index * PAGE_BYTES + OBJECT_OFFSET;
}

static bool has_pointer_to(const uint8_t *object, const greg_t *words, const greg_t *end)
{
    while (words < end && (uintptr_t)*words - (uintptr_t)object > OBJECT_BYTES)
        words++;
    return words < end;
}

/* The roots are the stack and the registers that a call preserves, but for the frame register. */
static void collect(Monitor *m, const greg_t *registers)
{
    const greg_t saved[] = {
        registers[REG_RBX], registers[REG_R12],
        registers[REG_R13], registers[REG_R14],
        registers[REG_R15], m->trace->promises & NO_FRAME_WALKS ? registers[REG_RBP] : 0};
    const greg_t *stack = (const greg_t *)as_pointer(registers[REG_RSP]);
    for (size_t i = m->live_count; i-- > 0;) {
        uint8_t *object = object_at(m, m->live[i]);
        if (has_pointer_to(object, saved, saved + LENGTH(saved)) ||
            has_pointer_to(object, stack, (const greg_t *)m->stack_top))
            continue;
        mprotect(object - OBJECT_OFFSET, PAGE_BYTES, PROT_NONE);
        m->live[i] = m->live[--m->live_count];
    }
}

/* Adds the frame of the function that holds the call before `return_address`. */
static size_t add_caller(Monitor *m, greg_t return_address, size_t outer)
{
    for (const char *line = m->subject->perf_map; *line; line = strchr(line, '\n') + 1) {
        char *rest;
        uint64_t start = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);
        if ((uint64_t)return_address - 1 - start < size)
            return add_frame(m->trace, rest + 1, strcspn(rest + 1, "\n"), outer);
    }
    complain(m, "a broken frame chain: a return address is in no function");
    return 0;
}

/* Follows frame records up from `below`, which holds a return address, to the monitor's entry. */
static size_t walk_frames(Monitor *m, const greg_t *below, const greg_t *record)
{
    const greg_t *top = (const greg_t *)m->stack_top;
    if (below + 1 == top && !record)
        return 0;
    if (record <= below || record + 2 > top || (uintptr_t)record % 16 != 0) {
        complain(m, "a broken frame chain: a link does not lead up the stack");
        return 0;
    }
    return add_caller(m, *below, walk_frames(m, record + 1, (const greg_t *)as_pointer(*record)));
}

static uint8_t *filled(uint8_t *bytes, size_t size, uint64_t first)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(first + i);
    return bytes;
}

static Event describe_call(Monitor *m, const Import *import, const greg_t *registers)
{
    Event event = {HOST_CALL, .import = import};
    uint64_t first = (uint64_t)registers[REG_RDI];
    if (import->argument)
        event.value = import->argument == 'w' ? (uint32_t)first : first;
    if (import->service == INSPECT && m->lent)
        event.value = hash_bytes(m->lent, LENT_BYTES);
    if (import->service == LEND)
        event.slot = first;
    if (!(m->trace->promises & NO_FRAME_WALKS))
        event.frame = walk_frames(m, (const greg_t *)as_pointer(registers[REG_RSP]),
                                  (const greg_t *)as_pointer(registers[REG_RBP]));
    return event;
}

static uint64_t serve_opaque(Monitor *m, const Import *import, const greg_t *registers)
{
    /* Programs call namesakes while only their data holds a pointer, and data is not scanned. */
    if (!(m->trace->promises & NO_COLLECTOR) && import->service != NAMESAKE)
        collect(m, registers);
    uint64_t answer = add_host_event(m->trace, describe_call(m, import, registers), m->pages);
    if (import->service == LEND)
        m->lent = filled(as_pointer(registers[REG_RDI]), LENT_BYTES, answer);
    if (import->service != NEW || m->object_count == MOST_OBJECTS)
        return answer;
    m->live[m->live_count++] = m->object_count;
    return (uintptr_t)filled(object_at(m, m->object_count++), OBJECT_BYTES, answer);
}

static uint64_t serve_copy(Monitor *m, const Import *import, const greg_t *registers)
{
    uint64_t size = (uint64_t)registers[REG_RDX];
    add_event(m->trace, (Event){COPY_CALL, .size = size, .import = import});
    const uint8_t *from = import->service == COPY_BYTES
                              ? accessible(m, READ, as_pointer(registers[REG_RSI]), size)
                              : NULL;
    uint8_t *to = accessible(m, WRITE, as_pointer(registers[REG_RDI]), size);
    if (from)
        memmove(to, from, size);
    else
        memset(to, (uint8_t)registers[REG_RSI], size);
    return (uint64_t)registers[REG_RDI];
}

void serve_import(Monitor *m, const Import *import, mcontext_t *context)
{
    static const int clobbered[] = {REG_RCX, REG_RDX, REG_RSI, REG_RDI,
                                    REG_R8,  REG_R9,  REG_R10, REG_R11};
    greg_t *registers = context->gregs;
    if (registers[REG_RSP] % 16 != 8)
        complain(m, "a call with a misaligned stack");
    uint64_t answer = import->service < COPY_BYTES ? serve_opaque(m, import, registers)
                                                   : serve_copy(m, import, registers);
    for (size_t i = 0; i < LENGTH(clobbered); i++)
        registers[clobbered[i]] = -1;
    registers[REG_RAX] = (greg_t)answer;
    float single = (uint8_t)answer;
    double wide = single;
    if (import->result == 's')
        memcpy(context->fpregs->_xmm, &single, sizeof single);
    if (import->result == 'd')
        memcpy(context->fpregs->_xmm, &wide, sizeof wide);
}

#endif
