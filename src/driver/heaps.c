/* The public calls on heaps and their entries, and a compilation's use of its context's heap.
 *
 * A phial_heap is a heap, and a phial_entry a late symbol, under their public names. */
#include <phial/maps.h>

#include "build/built.h"
#include "driver/context.h"
#include "obj/form.h"
#include "obj/memory/late.h"
#include "obj/memory/loaded.h"
#include "target/targets.h"

phial_heap *phial_heap_new_v(unsigned version, const phial_heap_options *given)
{
    if (version < 1 || version > PHIAL_API_VERSION || !ph_host_target())
        return NULL;
    phial_heap_options options = given ? *given : (phial_heap_options){0};
    if (!options.pages.map != !options.pages.unmap)
        return NULL;
    return (phial_heap *)ph_heap_new(&options, ph_host_target()->object->isa);
}

void phial_heap_free(phial_heap *heap)
{
    ph_heap_release((struct heap *)heap);
}

void phial_use_heap(phial_context *context, phial_heap *heap)
{
    struct heap *old = context->heap;
    context->heap = heap ? hold_heap((struct heap *)heap) : NULL;
    ph_heap_release(old);
}

phial_heap *phial_code_heap(const phial_code *code)
{
    return (phial_heap *)((const struct image *)code)->region->heap;
}

bool phial_heap_find(phial_heap *heap, const void *address, phial_found *found)
{
    const struct image_symbol *function = ph_find_function((struct heap *)heap, address);
    if (function)
        *found = (phial_found){(phial_code *)image_of(function), function->name, function->address,
                               function->size};
    return function != NULL;
}

const phial_map *phial_find_loaded_map(void *heap, const void *return_address)
{
    const struct image_symbol *function =
        heap && return_address ? ph_find_function(heap, (const char *)return_address - 1) : NULL;
    if (!function || !function->maps)
        return NULL;
    return phial_maps_search((const uint8_t *)function->address + function->maps,
                             (uintptr_t)return_address);
}

/* ---- Entries -------------------------------------------------------------------------------- */

phial_entry *phial_heap_declare(phial_heap *heap, const char *name, const phial_binder *binder)
{
    return (phial_entry *)ph_late_declare((struct heap *)heap, name,
                                          binder ? *binder : (phial_binder){0});
}

const char *phial_entry_name(const phial_entry *entry)
{
    return ((const struct late_symbol *)entry)->name;
}

phial_function phial_entry_function(const phial_entry *entry)
{
    return function_at(late_address((const struct late_symbol *)entry));
}

void phial_entry_define(phial_entry *entry, phial_function function)
{
    ph_late_define((struct late_symbol *)entry, function);
}

void phial_entry_free(phial_entry *entry)
{
    if (entry)
        ph_late_free((struct late_symbol *)entry);
}

/* ---- Loading -------------------------------------------------------------------------------- */

/* A built module's names and data are in its builder's memory. */
static void *ask_client(const struct compilation *c, const char *name)
{
    uint32_t stamp = c->builder ? ph_module_stamp(c->builder) : 0;
    void *address = ph_call_resolver(c->context, &c->given_resolver, name);
    if (c->builder && ph_module_stamp(c->builder) != stamp)
        ph_fail(&c->context->fault, PHIAL_ERR_INPUT, NONE,
                "the resolver has reset the builder that is being loaded; it needs one of its own");
    return address;
}

static void *resolve(void *user, const char *name)
{
    const struct compilation *c = user;
    void *address = c->context->heap ? ph_late_lookup(c->context->heap, name) : NULL;
    if (address || !c->given_resolver.resolve)
        return address;
    return ask_client(c, name);
}

void ph_begin_loading(struct compilation *c)
{
    if (c->context->heap && c->context->heap->tells_debugger)
        c->form = &ph_debugged_memory_form;
    c->given_resolver = c->resolver;
    c->resolver = (phial_resolver){resolve, c};
}

struct image *ph_finish_loading(struct compilation *c)
{
    phial_context *context = c->context;
    if (!context->heap) {
        context->heap =
            ph_heap_new(&(phial_heap_options){.memory = &context->memory}, c->target->object->isa);
        if (!context->heap)
            ph_fail(&context->fault, PHIAL_ERR_MEMORY, NONE, "out of memory");
        context->heap->defers_pool = true;
    }
    return ph_image_load(c->object, context->heap, &c->resolver);
}
