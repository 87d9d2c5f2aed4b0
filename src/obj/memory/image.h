/* Code and data loaded into this process, ready to be called.
 *
 * An image needs neither its object nor its module. No page of it is ever both writable and
 * executable. Any thread may use it. It lies in a heap (see heap.h), on which it has a hold. */
#ifndef PHIAL_OBJ_MEMORY_IMAGE_H
#define PHIAL_OBJ_MEMORY_IMAGE_H

#include <phial/phial.h>

#include "obj/object.h"

struct heap;
struct image;

/* An image cannot have the system's thread-local storage, so each OP_THREAD becomes a call. Run
 * this on each function for ph_memory_form, before the ABI is applied. */
void ph_emulate_thread_symbols(struct func *f, const struct object_format *format);

/* Loads an object of either memory form, and runs nothing. memcpy, memmove, memset and the symbols
 * that a linker defines need no `resolve`, which may be NULL. Fails with PHIAL_ERR_INPUT, naming
 * the symbol, if one is not found or is out of reach, and with PHIAL_ERR_MEMORY; nothing is then
 * left in the heap. */
struct image *ph_image_load(struct object *object, struct heap *heap,
                            const phial_resolver *resolver);

/* Runs the functions in .preinit_array, .init_array and .ctors, as a program's start would. */
void ph_image_start(struct image *image, int argc, char **argv, char **envp);

/* Runs the functions in .fini_array and .dtors, if the image was started and has not been stopped
 * since. */
void ph_image_stop(struct image *image);

/* The address of an exported function or datum, or NULL. For a thread-local one, this thread's. */
void *ph_image_lookup(const struct image *image, const char *name);

/* Writes a line for each function, as perf reads them from /tmp/perf-PID.map. */
void ph_image_write_perf_map(const struct image *image, struct buffer *out);

/* Stops the image, and gives its room back. NULL is allowed. */
void ph_image_free(struct image *image);

static inline phial_function function_at(void *address)
{
    phial_function function;
    memcpy((void *)&function, (const void *)&address, sizeof function);
    return function;
}

#endif
