/* Each thread's copy of an image's thread-local data, by way of the system's own.
 *
 * The system's keys are few, and are cleared before a thread has ended. So copies are kept in a
 * hash table, by the thread's handle. A new thread may get the handle of a dead one, and then takes
 * over its copy; a serial number tells the two apart. That lasts as long as any thread-local
 * variable does, and through fork(). Nothing runs when a thread ends. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "host/thread_data.h"

#include "host/primitives.h"
#include "host/process.h"
#include "host/thread_copies.h"

static _Atomic uint64_t last_serial = NO_OWNER;
static _Thread_local uint64_t serial = NO_OWNER;

/* It may be a dead thread's. */
static struct thread_copy *find_copy(struct thread_storage *storage)
{
    uintptr_t thread = current_thread();
    struct thread_copy *copy = *chain_of(storage, thread);
    while (copy && (copy->owner == NO_OWNER || copy->thread != thread))
        copy = copy->next;
    return copy;
}

/* A signal's handler may have done it just before. */
static struct thread_copy *acquire(struct thread_storage *storage)
{
    if (serial == NO_OWNER)
        serial = ++last_serial;
    struct thread_copy *copy = find_copy(storage);
    if (!copy)
        copy = ph_add_thread_copy(storage, chain_of(storage, current_thread()));
    else if (copy->owner != serial)
        ph_reset_thread_copy(storage, copy);
    if (copy) {
        copy->thread = current_thread();
        copy->owner = serial;
    }
    return copy;
}

static NEVER_INLINE struct thread_copy *acquire_once(struct thread_storage *storage)
{
    struct error_numbers errors = ph_get_errors();
    signal_mask before;
    block_signals(&before);
    struct thread_copy *copy = acquire(storage);
    unblock_signals(&before);
    ph_set_errors(errors);
    return copy;
}

void *ph_thread_address(const struct thread_descriptor *descriptor)
{
    struct thread_copy *copy = find_copy(descriptor->storage);
    if (UNLIKELY(!copy || copy->owner != serial))
        copy = acquire_once(descriptor->storage);
    return copy ? copy->data + descriptor->offset : NULL;
}

void ph_thread_storage_open(struct thread_storage *storage)
{
    (void)storage;
}

void ph_thread_storage_free(struct thread_storage *storage)
{
    ph_free_thread_copies(storage);
}
