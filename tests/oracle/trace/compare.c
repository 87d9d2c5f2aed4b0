/* Whether what compiled code did is what the program asked for, up to a compiler's liberties.
 *
 * Stores, volatile loads, calls and traps must come in the same order. They cut a trace into
 * stretches of other loads, which may come in any order, but may not leave their stretch or change
 * their width:
 *
 *     expected:  store a | load b, load c, load a | call f
 *     allowed:   store a | load c, load b         | call f
 *
 * A load may be missing if it is not known to be needed, or if the same pass of its loop has
 * already accessed its bytes, like `load a`. A copy may be made in any widths. Nothing may be
 * added. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "trace.h"

typedef struct Matcher {
    const Trace *expected, *actual;
    const Event *next;              /* of the actual events */
    bool *is_required, *is_matched; /* by expected event */
    uintptr_t *slots;               /* by expected frame: the lowest that it has lent, or 0 */
    bool keeps_every_frame;
    Text *why;
} Matcher;

static void describe(Text *text, const Event *event)
{
    if (event->kind == READ || event->kind == WRITE || event->kind == DEVICE_READ)
        text_add(text, "a %s of %" PRIu64 " bytes at %#" PRIx64,
                 event->kind == WRITE ? "store" : "load", event->size, event->place);
    else if (event->import)
        text_add(text, "a call of %s", event->import->name);
    else
        text_append(text, event->kind == TRAP ? "a trap" : "the end");
}

static bool reject(const Matcher *m, const char *cause, const Event *expected)
{
    text_add(m->why, "%s: line %u has ", cause, expected->line);
    describe(m->why, expected);
    text_append(m->why, ", and the code is at ");
    describe(m->why, m->next);
    return false;
}

/* Marks the loads that are needed, and that no earlier access can satisfy. */
static void find_required(const Trace *trace, bool *is_required)
{
    size_t accessed_before[WATCHED_PAGES][WATCHED_BYTES] = {{0}}; /* the event after the last */
    size_t last_call = 0;
    for (size_t i = 0; i < trace->event_count; i++) {
        const Event *event = &trace->events[i];
        if (event->kind == HOST_CALL)
            last_call = i;
        if (event->kind != READ && event->kind != WRITE)
            continue;
        size_t since = event->iteration > last_call ? event->iteration : last_call;
        size_t *bytes = &accessed_before[event->place / PAGE_BYTES][event->place % PAGE_BYTES];
        for (uint64_t byte = 0; byte < event->size; byte++) {
            is_required[i] |= event->is_needed && bytes[byte] <= since;
            bytes[byte] = i + 1;
        }
    }
}

static bool is_same(const Event *a, const Event *b)
{
    return a->kind == b->kind && a->place == b->place && a->size == b->size &&
           a->import == b->import;
}

static bool is_part_of(const Event *part, const Event *whole)
{
    return whole->is_bulk && part->kind == whole->kind && part->place >= whole->place &&
           part->place + part->size <= whole->place + whole->size;
}

/* Finds the next actual event a partner in the stretch, and a required one if it can. */
static bool match_in_stretch(Matcher *m, size_t first, size_t end)
{
    size_t partner = end;
    bool is_copied = false;
    for (size_t i = first; i < end && (partner == end || !m->is_required[partner]); i++) {
        const Event *event = &m->expected->events[i];
        is_copied |= is_part_of(m->next, event);
        if (!m->is_matched[i] && !event->is_bulk && is_same(m->next, event))
            partner = i;
    }
    if (partner < end && (m->is_required[partner] || !is_copied))
        m->is_matched[partner] = true;
    return partner < end || is_copied;
}

static bool match_stretch(Matcher *m, size_t first, size_t end)
{
    const Event *events = m->expected->events;
    /* Loads may pass what traps, in either direction. */
    bool is_cut_short = events[end].kind == TRAP;
    bool may_add_loads = is_cut_short || m->expected->promises & PLAIN_MEMORY;
    for (; m->next->kind < WRITE; m->next++)
        if (!match_in_stretch(m, first, end) && !(may_add_loads && m->next->kind == READ))
            return reject(m, m->next->kind == READ ? "an added load" : "an added call",
                          &events[end]);
    for (size_t i = first; i < end && !is_cut_short; i++)
        if (m->is_required[i] && !m->is_matched[i])
            return reject(m, "a missing load", &events[i]);
    return true;
}

/* Takes stores until they have covered the destination, and loads of the source among them. */
static bool match_copy(Matcher *m, const Event *copy)
{
    bool is_written[WATCHED_BYTES] = {0};
    for (uint64_t left = copy->size; left > 0; m->next++) {
        if (m->next->kind == READ && copy > m->expected->events && is_part_of(m->next, copy - 1))
            continue;
        if (!is_part_of(m->next, copy))
            return reject(m, "an incomplete copy", copy);
        bool *bytes = &is_written[m->next->place - copy->place];
        for (uint64_t i = 0; i < m->next->size; i++) {
            left -= !bytes[i];
            bytes[i] = true;
        }
    }
    return true;
}

/* The chain that the code has must be the program's, perhaps with frames left out. */
static bool has_right_frames(const Matcher *m, const Event *call)
{
    size_t found = m->next->frame;
    for (size_t wanted = call->frame; wanted; wanted = m->expected->frames[wanted - 1].caller) {
        const char *function = m->expected->frames[wanted - 1].function;
        if (found && strcmp(m->actual->frames[found - 1].function, function) == 0)
            found = m->actual->frames[found - 1].caller;
        else if (m->keeps_every_frame)
            return false;
    }
    return found == 0;
}

/* Notes the slot that is lent, and returns whether it lies below those of all its callers. */
static bool place_slot(Matcher *m, const Event *call)
{
    const CallFrame *frames = m->expected->frames;
    uintptr_t slot = m->next->slot, *lowest = &m->slots[call->frame];
    if (!*lowest || slot < *lowest)
        *lowest = slot;
    for (size_t outer = frames[call->frame - 1].caller; outer; outer = frames[outer - 1].caller)
        if (m->slots[outer] && m->slots[outer] <= slot)
            return false;
    return true;
}

static bool match_in_order(Matcher *m, const Event *event)
{
    unsigned promises = m->expected->promises;
    if (event->is_bulk)
        return match_copy(m, event);
    if (!is_same(event, m->next))
        return reject(m, "another event", event);
    if (event->value != m->next->value)
        return reject(m, "a wrong value", event);
    if (event->memory != m->next->memory)
        return reject(m, "wrong data", event);
    if (event->kind == HOST_CALL && !(promises & NO_FRAME_WALKS) && !has_right_frames(m, event))
        return reject(m, "a wrong frame chain", event);
    if (m->next->slot && !(promises & NO_COLLECTOR) && !place_slot(m, event))
        return reject(m, "a slot above its caller's", event);
    m->next++;
    return true;
}

bool trace_allows(const Trace *expected, const Trace *actual, bool keeps_every_frame, Text *why)
{
    Matcher m = {expected, actual, actual->events, .keeps_every_frame = keeps_every_frame,
                 .why = why};
    m.is_required = zeroed(expected->event_count);
    m.is_matched = zeroed(expected->event_count);
    m.slots = zeroed((expected->frame_count + 1) * sizeof *m.slots);
    find_required(expected, m.is_required);
    bool agrees = true;
    /* Each trace ends with its only TRAP or FINISH, which nothing else matches. */
    for (size_t first = 0, end = 0; agrees && first < expected->event_count; first = ++end) {
        while (expected->events[end].kind < WRITE)
            end++;
        agrees = match_stretch(&m, first, end) && match_in_order(&m, &expected->events[end]);
    }
    free(m.is_required);
    free(m.is_matched);
    free(m.slots);
    return agrees;
}
