/* What the memory forms keep of an object, besides its sections. */
#ifndef PHIAL_OBJ_MEMORY_FORM_H
#define PHIAL_OBJ_MEMORY_FORM_H

#include "obj/binary/contents.h"

struct added_function {
    symbol_index symbol;
    uint32_t frame_start, frame_size; /* among the call frame instructions */
    symbol_index personality;         /* NONE unless it has an exception table, which is at */
    struct draft_place exceptions;
};

/* The object's `state`. */
struct memory_state {
    VEC(struct added_function) functions;
    struct buffer frames;    /* their call frame instructions, or Windows' unwind data */
    index_vec personalities; /* each once; at most MAX_PERSONALITIES */
    void *file_state;        /* for a debugger: that of ELF's file form */
};

/* Once the object has been loaded, and its sections have their addresses: makes of it the object
 * file that a debugger reads. Only for ph_debugged_memory_form. */
const struct buffer *ph_write_debug_file(struct object *object);

#endif
