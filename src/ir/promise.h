/* What the compiler may assume about a program, besides what its instructions say.
 *
 * Every pass and selector asks here, and has no rule of its own. docs/promises.md says what each
 * promise allows. Private memory needs none: see opt/analysis/alias.h.
 *
 * A promise may be made for the module, a symbol, a function's code or one access. What holds for
 * the wider holds for the narrower, so a pass asks about the narrowest thing that it changes. */
#ifndef PHIAL_IR_PROMISE_H
#define PHIAL_IR_PROMISE_H

#include "ir/module.h"

enum promise {
    PROMISE_LIBC = 1 << 0,
    PROMISE_PLAIN_MEMORY = 1 << 1,
    PROMISE_IN_BOUNDS = 1 << 2,
    PROMISE_NO_COLLECTOR = 1 << 3,
    PROMISE_NO_INTERPOSITION = 1 << 4,
    ALL_PROMISES = (1 << 5) - 1,

    /* Nothing follows the chain of frame records. It has an option of its own. */
    PROMISE_NO_FRAME_WALKS = 1 << 5
};

_Static_assert(ACCESS_PROMISES == (PROMISE_PLAIN_MEMORY | PROMISE_IN_BOUNDS),
               "an access keeps its promises among its flags");

/* The promises in a list such as "libc,in-bounds", "all" or "none". Fails with PHIAL_ERR_INPUT at
 * `place`, which may be NONE. */
unsigned ph_parse_promises(struct fault *fault, const char *list, source_place place);

/* Of one among ALL_PROMISES. */
const char *ph_promise_name(enum promise promise);

/* Gives a module that has been read the promises that were made for it, and those that follow. */
void ph_set_promises(struct module *module, unsigned given, bool binds_to_itself);

static inline bool is_promised(const struct module *module, enum promise promise)
{
    return module->promises & promise;
}

static inline bool symbol_promises(const struct module *module, symbol_index symbol,
                                   enum promise promise)
{
    return (module->promises | module->symbols.at[symbol].promises) & promise;
}

/* Whether all of a function's code makes a promise, with whatever has been inlined into it. */
static inline bool func_promises(const struct func *f, enum promise promise)
{
    return (f->module->promises | f->promises) & promise;
}

/* Not a volatile or an atomic one. */
static inline bool is_ordinary_access(const struct inst *inst)
{
    return inst->op == OP_LOAD || inst->op == OP_STORE || inst->op == OP_BLIT;
}

static inline bool access_promises(const struct func *f, const struct inst *access,
                                   enum promise promise)
{
    assert(is_ordinary_access(access) && promise & ACCESS_PROMISES);
    return (f->module->promises | f->promises | access->flags) & promise;
}

/* Whether a load, a store or a blit may be moved, merged, split or dropped, by a promise.
 * Whatever asks about one access asks this, and not the module. */
static inline bool is_plain_access(const struct func *f, const struct inst *access)
{
    if (access_promises(f, access, PROMISE_PLAIN_MEMORY))
        return true;
    const struct inst *address = inst_at(f, access->args[0]);
    return address->op == OP_SYMBOL && access->op != OP_BLIT &&
           symbol_promises(f->module, address->symbol, PROMISE_PLAIN_MEMORY);
}

/* Comes before `body` is inlined into `f`, which keeps only the promises that both make. Its own
 * accesses keep the rest. Returns the flags by which those of `body` do the same. */
unsigned ph_join_promises(struct func *f, const struct func *body);

/* A function that calls keeps a frame record, and the frame register holds nothing else. */
static inline bool keeps_frame_records(const struct module *module)
{
    return !is_promised(module, PROMISE_NO_FRAME_WALKS);
}

/* The program may be one that reports its own crashes, from frame records and a line table. So at
 * each call and each fault, every function that the source has entered has a frame. */
static inline bool keeps_backtraces(const struct module *module)
{
    return keeps_frame_records(module) && module->debug_files.count > 0;
}

/* A hosted program's signal handlers leave the ABI's red zone alone. In a kernel, an interrupt
 * may overwrite all that is below the stack pointer. */
static inline bool may_use_red_zone(const struct module *module)
{
    return is_promised(module, PROMISE_LIBC);
}

/* Whether a call of `symbol` is sure to reach the module's own definition, if it has one. */
static inline bool binds_locally(const struct module *module, symbol_index symbol)
{
    definition_index d = module->symbols.at[symbol].definition;
    if (d == NONE || has_attribute(module, symbol, ATTRIBUTE_WEAK))
        return false;
    return !module->definitions.at[d].exported || has_attribute(module, symbol, ATTRIBUTE_HIDDEN) ||
           symbol_promises(module, symbol, PROMISE_NO_INTERPOSITION);
}

/* Whether `symbol` means what C says of a function of that name. */
static inline bool is_c_function(const struct module *module, symbol_index symbol)
{
    return module->symbols.at[symbol].definition == NONE &&
           (is_known_symbol(symbol) || symbol_promises(module, symbol, PROMISE_LIBC));
}

/* The same in the code of `f`, which may make the promise for itself. */
static inline bool is_c_function_in(const struct func *f, symbol_index symbol)
{
    return is_c_function(f->module, symbol) ||
           (f->promises & PROMISE_LIBC && f->module->symbols.at[symbol].definition == NONE);
}

#endif
