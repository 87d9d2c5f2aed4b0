/* What the name of a function says about it, if the module does not define it. */
#ifndef PHIAL_IR_LIBRARY_H
#define PHIAL_IR_LIBRARY_H

#include "ir/promise.h"

/* The `call_flags` of every call of `symbol`, by its name or its attributes. Unless the C library
 * is promised, a name is only a hint of what is cold. */
unsigned ph_library_flags(const struct module *module, symbol_index symbol);

/* Those that hold besides, in a function that promises the C library for itself. */
unsigned ph_own_library_flags(const struct func *f, symbol_index symbol);

/* Whether `symbol` is one of the C library's functions for memory, strings, characters or errno,
 * which programs call often and for little work. Binding them lazily would gain nothing. */
bool ph_is_quick_library_function(const struct module *module, symbol_index symbol);

/* Whether a pass may add calls of memset and memmove to a module that calls `symbol`. */
bool ph_implies_memset(const struct module *module, symbol_index symbol);

/* The symbol that `call` calls, if that may be taken for the C library's function; or NONE. */
static inline symbol_index library_callee(const struct func *f, ref call)
{
    const struct inst *callee = inst_at(f, f->pool.at[inst_at(f, call)->first]);
    if (callee->op != OP_SYMBOL || callee->bits != 0 || has_landing(inst_at(f, call)) ||
        !is_c_function_in(f, callee->symbol))
        return NONE;
    return callee->symbol;
}

#endif
