/* Telling Windows how to unwind code that lies in no file. It reads the table in place. */
#ifndef PHIAL_HOST_WINDOWS_FUNCTION_TABLES_H
#define PHIAL_HOST_WINDOWS_FUNCTION_TABLES_H

#include "base/base.h"

/* A RUNTIME_FUNCTION. All three count from the start of the code. */
struct function_entry {
    uint32_t start, end, unwind_data;
};

/* The entries are in order, and there is room for `capacity`. Returns a handle, or NULL. */
void *ph_add_function_table(struct function_entry *entries, uint32_t count, uint32_t capacity,
                            const uint8_t *code, const uint8_t *code_end);
void ph_grow_function_table(void *handle, uint32_t count);
void ph_remove_function_table(void *handle);

#endif
