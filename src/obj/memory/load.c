/* Loading an object: into a pool if it can be, with no system call, and else into a region of its
 * own. The heap is not locked while the resolver runs. */
#include "base/sort.h"
#include "host/pages.h"
#include "obj/format.h"
#include "obj/memory/loader.h"

static _Noreturn void run_out(const struct loader *loader)
{
    ph_fail(fault_of(loader), PHIAL_ERR_MEMORY, NONE, "out of memory");
}

static void write_image(struct loader *loader)
{
    ph_set_code_writable(true);
    ph_define_symbols(loader);
    ph_define_boundaries(loader);
    ph_fill_image(loader);
    ph_set_code_writable(false);
    ph_collect_routines(loader);
}

static void flush_area(const struct area *area)
{
    if (area->size)
        ph_flush_instructions(area->start, (size_t)area->size);
}

struct loading {
    struct loader loader;
    bool is_locked;
};

static void set_lock(struct loading *loading, bool is_locked)
{
    if (loading->is_locked != is_locked)
        (is_locked ? ph_lock : ph_unlock)(loading->loader.heap->monitor);
    loading->is_locked = is_locked;
}

/* It is written under the lock, since the pool's code may move at any other time. */
static void load_in_pool(struct loading *loading)
{
    struct loader *loader = &loading->loader;
    set_lock(loading, true);
    if (loader->heap->defers_pool || !ph_place_in_pool(loader))
        return;
    write_image(loader);
    set_lock(loading, false);
    flush_area(&loader->areas[FIXED_AREA]);
    for (uint32_t i = 0; i < count_functions(loader); i++)
        flush_area(&loader->areas[FIRST_FUNCTION_AREA + i]);
}

static const uint32_t *sort_functions(const struct loader *loader)
{
    struct arena *arena = loader->object->arena;
    uint32_t count = count_functions(loader), *order = NEW(arena, uint32_t, count);
    uint64_t *keys = NEW(arena, uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = pair_key((uint32_t)spot_of(loader, function_site(loader, i)).offset, i);
    ph_sort_words(arena, keys, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (uint32_t)keys[i];
    return order;
}

static void load_alone(struct loading *loading)
{
    struct loader *loader = &loading->loader;
    if (loader->is_pooled)
        ph_lay_out_image(loader, false);
    const uint32_t *order = sort_functions(loader);
    set_lock(loading, true);
    loader->heap->defers_pool = false;
    if (!ph_place_alone(loader, order))
        run_out(loader);
    set_lock(loading, false);
    write_image(loader);
    if (!loader->heap->source.map && !ph_seal_code(&loader->image->region->pages))
        ph_fail(fault_of(loader), PHIAL_ERR_MEMORY, NONE,
                "the system refuses to make memory executable");
    flush_area(&loader->areas[FIXED_AREA]);
}

/* The debugger gets an object file whose sections have addresses, and relocates it itself. */
static void tell_debugger(struct loader *loader)
{
    struct object *object = loader->object;
    for (section_index i = 0; i < object->sections.count; i++)
        if (section_at(object, i)->is_used)
            section_at(object, i)->address = (uintptr_t)section_start(loader, i);
    /* Its call frames must seem to lie near the code, and over nothing else. The record is larger.
     */
    section_index frames = ph_section_named(object, dwarf_section_name(object, DWARF_FRAMES));
    if (!section_at(object, frames)->is_used)
        section_at(object, frames)->address = (uintptr_t)loader->image;

    const struct buffer *bytes = ph_write_debug_file(object);
    const phial_memory *memory = &loader->heap->memory;
    void *copy = memory->allocate(memory->user, buffer_size(bytes));
    if (!copy)
        run_out(loader);
    struct debug_file *file = &loader->image->extras->debug_file;
    file->size = buffer_size(bytes);
    file->bytes = memcpy(copy, bytes->start, buffer_size(bytes));
    ph_announce_debug_file(file);
}

static void load(void *argument)
{
    struct loading *loading = argument;
    struct loader *loader = &loading->loader;
    ph_resolve_symbols(loader);
    /* A debugger cannot write its breakpoints to shared pages. */
    ph_lay_out_image(loader, !is_debugged(loader));
    if (loader->is_pooled)
        load_in_pool(loading);
    if (!loader->image)
        load_alone(loading);
    if (is_debugged(loader))
        tell_debugger(loader);
}

struct image *ph_image_load(struct object *object, struct heap *heap,
                            const phial_resolver *resolver)
{
    struct arena *arena = object->arena;
    const struct memory_state *state = object->state;
    uint32_t num_symbols = object->module->symbols.count;
    uint32_t num_areas = FIRST_FUNCTION_AREA + state->functions.count;
    struct loading loading = {
        .loader = {.object = object,
                   .state = state,
                   .heap = heap,
                   .resolver = resolver,
                   .areas = NEW(arena, struct area, num_areas),
                   .spots = NEW_ZEROED(arena, struct spot, object->sections.count),
                   .stub_of = NEW_NONE(arena, uint32_t, num_symbols),
                   .addresses = NEW_ZEROED(arena, uint64_t, num_symbols)}};
    hold_heap(heap); /* for the image; and the resolver may change the context's heap */
    if (ph_attempt(arena->fault, load, &loading) == PHIAL_OK)
        return loading.loader.image;

    ph_set_code_writable(false);
    set_lock(&loading, false);
    if (loading.loader.image)
        ph_image_free(loading.loader.image);
    else
        ph_heap_release(heap);
    ph_fail(arena->fault, arena->fault->status, NONE, "%s", arena->fault->message);
}
