/* How a symbol is reached. It is decided here alone, and the targets only spell the answer.
 *
 * One object must link into any executable and into a shared library. */
#ifndef PHIAL_MACH_SYMBOL_H
#define PHIAL_MACH_SYMBOL_H

#include "ir/library.h"
#include "mach/mach.h"

/* Whether a symbol is certain to be in the same executable or shared library as the code. No
 * promise makes an exported one so, unless it is hidden: an executable may take a copy of the data,
 * or give the function an address. */
static inline bool is_near(const struct module *module, symbol_index symbol)
{
    definition_index definition = module->symbols.at[symbol].definition;
    if (definition == NONE || module->definitions.at[definition].common)
        return false;
    unsigned binding = module->symbols.at[symbol].attributes & (ATTRIBUTE_HIDDEN | ATTRIBUTE_WEAK);
    return !module->definitions.at[definition].exported || binding == ATTRIBUTE_HIDDEN;
}

/* The same for an exported or common one, on a system whose loader replaces no definition. */
static inline bool is_bound(const struct mach *m, symbol_index symbol)
{
    const struct module *module = m->f->module;
    return m->abi->binds_exports && module->symbols.at[symbol].definition != NONE &&
           !has_attribute(module, symbol, ATTRIBUTE_WEAK);
}

static inline bool is_called_through_cell(const struct mach *m, symbol_index symbol)
{
    return m->abi->calls_weak_through_cells && has_attribute(m->f->module, symbol, ATTRIBUTE_WEAK);
}

/* Whether a call takes its address from the GOT itself, and saves the jump of the linker's stub. */
static inline bool skips_stub(const struct mach *m, symbol_index symbol)
{
    return m->abi->can_skip_stubs && ph_is_quick_library_function(m->f->module, symbol);
}

/* How to find the address of an OP_SYMBOL: one for which is_symbol_mode() holds. */
static inline enum mode symbol_mode(const struct mach *m, const struct inst *symbol)
{
    if (!(symbol->sub & SYMBOL_THREAD))
        return is_near(m->f->module, symbol->symbol) || is_bound(m, symbol->symbol) ? MODE_SYMBOL
                                                                                    : MODE_GOT;
    bool is_local_exec = !(symbol->sub & SYMBOL_EXTERN) && m->abi->has_local_exec;
    return is_local_exec ? MODE_THREAD_OFFSET : MODE_THREAD_GOT;
}

static inline ref callee_of(const struct func *f, const struct inst *call)
{
    return f->pool.at[call->first];
}

/* The symbol that a call can name, wherever that is, since a linker adds any stub that it needs; or
 * NONE if the call must go through an address. */
static inline symbol_index direct_callee(const struct func *f, const struct inst *call)
{
    const struct inst *callee = inst_at(f, callee_of(f, call));
    bool is_direct = callee->op == OP_SYMBOL && !callee->bits && !(callee->sub & SYMBOL_THREAD);
    return is_direct ? callee->symbol : NONE;
}

#endif
