/* The debugger finds a variable and a function by their names. It stops in the function, and reads
 * what has changed from the variable. These are the library's only writable globals. They are
 * static, so that no other JIT in the process changes the list without its lock. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "host/debugger.h"

#include "host/primitives.h"

enum action { NO_ACTION, ANNOUNCE, WITHDRAW };

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((used)) static struct {
    uint32_t version, action;
    struct debug_file *changed, *first;
    mutex lock; /* beyond what the debugger reads */
} __jit_debug_descriptor = {.version = 1, .lock = MUTEX_INITIALISER};

__attribute__((used)) static NEVER_INLINE void __jit_debug_register_code(void)
{
    __asm__ volatile("" : : "r"(&__jit_debug_descriptor) : "memory");
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void tell_debugger(enum action action, struct debug_file *file)
{
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.changed = file;
    __jit_debug_register_code();
}

void ph_announce_debug_file(struct debug_file *file)
{
    lock_mutex(&__jit_debug_descriptor.lock);
    file->previous = NULL;
    file->next = __jit_debug_descriptor.first;
    if (file->next)
        file->next->previous = file;
    __jit_debug_descriptor.first = file;
    tell_debugger(ANNOUNCE, file);
    unlock_mutex(&__jit_debug_descriptor.lock);
}

void ph_withdraw_debug_file(struct debug_file *file)
{
    lock_mutex(&__jit_debug_descriptor.lock);
    *(file->previous ? &file->previous->next : &__jit_debug_descriptor.first) = file->next;
    if (file->next)
        file->next->previous = file->previous;
    tell_debugger(WITHDRAW, file);
    unlock_mutex(&__jit_debug_descriptor.lock);
}
