/* gdb's JIT interface: a list of object files in memory, which describe code that lies in no file.
 * Any thread may change the list. */
#ifndef PHIAL_HOST_DEBUGGER_H
#define PHIAL_HOST_DEBUGGER_H

#include "base/base.h"

/* Only an ELF file can say where its sections have been loaded. */
#if defined(__APPLE__) || defined(_WIN32)
enum { CAN_TELL_DEBUGGER = false };
#else
enum { CAN_TELL_DEBUGGER = true };
#endif

/* The debugger reads it as it is laid out here. */
struct debug_file {
    struct debug_file *next, *previous;
    const void *bytes;
    uint64_t size;
};

/* The caller sets `bytes` and `size`, and keeps the whole until it is withdrawn. */
void ph_announce_debug_file(struct debug_file *file);
void ph_withdraw_debug_file(struct debug_file *file);

#endif
