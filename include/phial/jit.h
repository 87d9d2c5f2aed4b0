/* The heap that holds code in memory.
 *
 * phial_load() needs nothing from here: each context has a heap of its own. This header lets
 * contexts and threads share one, gives it the client's memory, binds symbols late, and finds code
 * by its address. Any thread may make any call on a heap or an entry, at any time. */
#ifndef PHIAL_JIT_H
#define PHIAL_JIT_H

#include "phial.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Heaps ---------------------------------------------------------------------------------- */

typedef struct phial_heap phial_heap;

/* A range of addresses: `code_size` bytes that can be read and executed, and straight after them
 * `data_size` bytes that can be read and written. All four are multiples of the page size. */
typedef struct phial_pages {
    void *start;
    void *writable; /* where the first `code_size` bytes can be written */
    size_t code_size, data_size;
} phial_pages;

/* `map` is given the sizes, and sets the two addresses or returns false. The contents may be
 * anything. Both are called one at a time for each heap, and must not use that heap. */
typedef struct phial_page_source {
    bool (*map)(void *user, phial_pages *pages);
    void (*unmap)(void *user, const phial_pages *pages);
    void *user;
} phial_page_source;

/* A zeroed field means the default, and so does NULL in place of all the options. */
typedef struct phial_heap_options {
    const phial_memory *memory; /* for the heap itself; copied, and called from any thread */
    phial_page_source pages;    /* for all that is loaded */
    bool debugger;              /* tell gdb of each load, which then has pages of its own */
} phial_heap_options;

PHIAL_API phial_heap *phial_heap_new_v(unsigned version, const phial_heap_options *options);

/* Returns NULL when out of memory, if this machine runs no target's code, or if `pages` has only
 * one of its functions. */
static inline phial_heap *phial_heap_new(const phial_heap_options *options)
{
    return phial_heap_new_v(PHIAL_API_VERSION, options);
}

/* Gives up the caller's hold. The heap goes when no context uses it and all its code has been
 * freed. NULL is allowed. */
PHIAL_API void phial_heap_free(phial_heap *heap);

/* The context loads into `heap` from now on; with NULL, into a new one of its own. */
PHIAL_API void phial_use_heap(phial_context *context, phial_heap *heap);

/* The heap that holds the code. It lasts as long as the code does. */
PHIAL_API phial_heap *phial_code_heap(const phial_code *code);

/* ---- Symbols that bind late ----------------------------------------------------------------- */

/* An entry is a function whose address is fixed and whose code is not. It belongs to its heap. */
typedef struct phial_entry phial_entry;

/* `bind` is called when the entry is called while it has no definition, on the calling thread, and
 * may compile. What it returns gets the call, and becomes the definition unless the entry has been
 * given one meanwhile. Other callers wait for it; so it must return, and must not call the entry.
 * With no `bind`, or if it returns NULL, the call traps. */
typedef struct phial_binder {
    phial_function (*bind)(void *user, phial_entry *entry);
    void *user;
} phial_binder;

/* The heap's entry called `name`, which is made, with no definition, if there is none yet. Code
 * that is loaded later and uses that name, and does not define it or does so as a weak function,
 * gets the entry, and its resolver is not asked. With NULL for `name`, the entry is always new.
 * `name` and `binder` are copied, and `binder` may be NULL. Returns NULL when out of memory. */
PHIAL_API phial_entry *phial_heap_declare(phial_heap *heap, const char *name,
                                          const phial_binder *binder);

/* "" if it has none. */
PHIAL_API const char *phial_entry_name(const phial_entry *entry);

/* Its address, which never changes. A call of it keeps every argument, `env` included. */
PHIAL_API phial_function phial_entry_function(const phial_entry *entry);

/* Calls that start from now on reach `function`, or with NULL, the binder. Those that have started
 * go on in the old code, so that may be freed only when they have all returned. */
PHIAL_API void phial_entry_define(phial_entry *entry, phial_function function);

/* Frees it before its heap goes. Nothing may call it any more. NULL is allowed. */
PHIAL_API void phial_entry_free(phial_entry *entry);

/* ---- From an address to its function -------------------------------------------------------- */

/* All of it lasts until `code` is freed. */
typedef struct phial_found {
    phial_code *code;
    const char *name; /* of the function, without `$` */
    const void *start;
    size_t size;
} phial_found;

/* Finds the function with an instruction at `address`, or returns false. For a return address,
 * subtract 1. It takes no lock, so it is safe in a signal handler and while other threads are
 * stopped. Any address may be given, but the code that holds it must not be freed meanwhile. */
PHIAL_API bool phial_heap_find(phial_heap *heap, const void *address, phial_found *found);

/* On the same terms, the finder of <phial/maps.h> for a phial_heap: returns the stack map of the
 * call that returns to this address, or NULL. */
PHIAL_API const struct phial_map *phial_find_loaded_map(void *heap, const void *return_address);

#ifdef __cplusplus
}
#endif

#endif
