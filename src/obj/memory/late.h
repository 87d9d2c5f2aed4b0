/* Symbols that bind late. Each is a gate (see host/gates.h) in a slot of a pool, with its cell in
 * a block. To define it is to store in the cell, so no code is patched. The calls here lock. */
#ifndef PHIAL_OBJ_MEMORY_LATE_H
#define PHIAL_OBJ_MEMORY_LATE_H

#include "host/gates.h"
#include "obj/memory/heap.h"

struct late_symbol {
    struct gate_cell cell;
    phial_binder binder;
    struct region *pool;
    struct late_symbol *next; /* in its bucket of the heap's table */
    slot_index slot;
    bool has_name;
    bool is_binding;   /* some thread is in the binder */
    bool is_overtaken; /* it has been defined since that thread went in */
    char name[];
};

/* As phial_heap_declare(), phial_entry_define() and phial_entry_free(). */
struct late_symbol *ph_late_declare(struct heap *heap, const char *name, phial_binder binder);
void ph_late_define(struct late_symbol *symbol, phial_function function);
void ph_late_free(struct late_symbol *symbol);

/* The address of the symbol that has this name, or NULL. */
void *ph_late_lookup(struct heap *heap, const char *name);

static inline void *late_address(const struct late_symbol *symbol)
{
    return slot_address(symbol->pool, symbol->slot);
}

#endif
