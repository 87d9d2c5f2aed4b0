/* The host of a traced program, as the interpreter plays it. Without a trace, it does nothing. */
#include <string.h>

#include "machine.h"

void start_host(Machine *m)
{
    m->path = resized(NULL, MOST_PATH_STEPS * sizeof(Step));
    const Name *list = intern(m, "$watched", strlen("$watched"));
    if (!list->scope)
        refuse(m, "there is no $watched");
    for (unsigned page = 0; page < WATCHED_PAGES; page++) {
        Value address = load(m, displaced(address_of(list->index), 8 * page), 'l');
        m->watched[page] = object_of(address);
        m->pages[page] = defined_bytes(m, address, PAGE_BYTES);
    }
}

static void record(Machine *m, Event event, Value address)
{
    for (unsigned page = 0; m->trace && page < WATCHED_PAGES; page++) {
        if (address.tag != ADDRESS || object_of(address) != m->watched[page])
            continue;
        uint64_t offset = address.bits - address_of(m->watched[page]).bits;
        if (offset > WATCHED_BYTES || event.size > WATCHED_BYTES - offset)
            refuse(m, "an access outside the watched bytes");
        event.place = page * PAGE_BYTES + offset;
        event.line = m->line;
        add_event(m->trace, event);
    }
}

void record_access(Machine *m, EventKind kind, Value address, char type, bool is_needed)
{
    record(m, (Event){kind, .size = size_of(type), .is_needed = is_needed}, address);
}

void record_copy(Machine *m, Value to, Value from, uint64_t size)
{
    record(m, (Event){READ, .size = size, .is_bulk = true}, from);
    record(m, (Event){WRITE, .size = size, .is_bulk = true}, to);
}

/* A loop shows itself when a block comes up again. Its first and last passes are left out, since
 * they cannot be told from code that comes before and after it. */
void record_block(Machine *m, size_t first_step, size_t block)
{
    if (!m->trace)
        return;
    size_t now = m->trace->event_count, at = first_step;
    while (at < m->path_length && m->path[at].block != block)
        at++;
    if (at == m->path_length) {
        if (at == MOST_PATH_STEPS)
            refuse(m, "a path is too long to trace");
        m->path[m->path_length++] = (Step){block, SIZE_MAX};
        return;
    }
    size_t start = m->path[at].repeated_at;
    for (size_t i = start; i < now; i++)
        if (m->trace->events[i].iteration < start)
            m->trace->events[i].iteration = start;
    m->path[at].repeated_at = now;
    m->path_length = at + 1;
}

static uint64_t add_call(Machine *m, Event event)
{
    event.line = m->line;
    event.frame = m->frame;
    for (unsigned page = 0; page < POLLED_PAGE; page++)
        defined_bytes(m, address_of(m->watched[page]), WATCHED_BYTES);
    return add_host_event(m->trace, event, m->pages);
}

void record_end(Machine *m, EventKind kind, uint64_t result)
{
    if (m->trace)
        add_call(m, (Event){kind, .value = result});
}

void record_return(Machine *m, size_t first_local)
{
    if (m->lent.tag == ADDRESS && object_of(m->lent) >= first_local) {
        m->remains = hash_bytes(defined_bytes(m, m->lent, LENT_BYTES), LENT_BYTES);
        m->lent = (Value){0};
        m->returned_at = m->steps;
    }
}

static Value filled(Machine *m, Value address, uint64_t size, uint64_t byte)
{
    for (uint64_t i = 0; i < size; i++)
        store(m, displaced(address, i), number(byte + i, 'b'), 'b');
    return address;
}

static uint64_t argument_of(Machine *m, const Import *import, Value first)
{
    if (import->service == INSPECT && m->steps != m->returned_at + 1)
        refuse(m, "$inspect does not follow the return of a function that lent a slot");
    if (import->service == INSPECT)
        return m->remains;
    if (import->argument && !is_number(first, import->argument))
        refuse(m, "the host is given an undefined value");
    return import->argument ? narrowed(first, import->argument).bits : 0;
}

static Value call_opaque(Machine *m, const Import *import, Value first)
{
    uint64_t answer =
        add_call(m, (Event){HOST_CALL, .import = import, .value = argument_of(m, import, first)});
    if (import->service == NEW && ++m->allocation_count > MOST_OBJECTS)
        refuse(m, "there are too many objects");
    if (import->service == NEW)
        return filled(m, new_object(m, OBJECT_BYTES, 16), OBJECT_BYTES, answer);
    if (import->service == LEND)
        m->lent = filled(m, first, LENT_BYTES, answer);
    if (import->result == 's' || import->result == 'd')
        return from_float((uint8_t)answer, import->result);
    return number(answer, import->result);
}

Value call_host(Machine *m, const Name *name, const Value *arguments, size_t count)
{
    const Import *import =
        m->trace ? find_import(name->text + 1, name->length - 1, m->trace->promises) : NULL;
    if (import && import->service < COPY_BYTES)
        return call_opaque(m, import, count ? arguments[0] : (Value){0});
    Value result = call_library(m, name, arguments, count);
    if (import) {
        uint64_t size = arguments[2].bits;
        add_event(m->trace, (Event){COPY_CALL, .size = size, .import = import});
        record_copy(m, arguments[0], arguments[1], size);
    }
    return result;
}
