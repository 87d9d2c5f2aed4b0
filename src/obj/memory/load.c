/* Code in memory as a form of output, and loading it: two system calls in all. */
#include "host/pages.h"
#include "obj/memory/loader.h"

const struct output_form ph_memory_form = {
    .notation = &ph_byte_notation,
    .in_memory = true,
    .open = ph_open_contents,
    .add_data = ph_place_data,
    .add_piece = ph_place_piece,
    .add_draft = ph_place_draft,
};

static void map_pages(struct loader *loader, uint64_t page_size)
{
    struct image *image = loader->image;
    size_t size = (size_t)(loader->size + loader->align - page_size);
    void *mapping = ph_map_pages(size);
    if (!mapping)
        ph_fail(fault_of(loader), PHIAL_ERR_MEMORY, NONE, "out of memory");
    image->mapping = mapping;
    image->mapping_size = size;
    loader->base = (uint8_t *)mapping + (-(uintptr_t)mapping & (loader->align - 1));
}

static void load(void *argument)
{
    struct loader *loader = argument;
    uint64_t page_size = ph_page_size();
    ph_lay_out_image(loader, page_size);
    map_pages(loader, page_size);
    ph_define_symbols(loader);
    ph_define_boundaries(loader);
    ph_fill_image(loader);
    ph_collect_routines(loader);

    size_t code_size = (size_t)loader->descriptors; /* the stubs end there */
    if (!ph_make_executable(loader->base, (size_t)loader->fixed_size, code_size))
        ph_fail(fault_of(loader), PHIAL_ERR_MEMORY, NONE,
                "the system refuses to make memory executable");
}

struct image *ph_image_load(struct object *object, const phial_resolver *resolver)
{
    struct arena *arena = object->arena;
    uint32_t num_symbols = object->module->symbols.count;
    struct loader loader = {.object = object,
                            .resolver = resolver,
                            .offsets = NEW_ZEROED(arena, uint64_t, object->sections.count),
                            .stub_of = NEW_NONE(arena, uint32_t, num_symbols),
                            .addresses = NEW_ZEROED(arena, uint64_t, num_symbols)};
    ph_resolve_symbols(&loader);

    loader.image = arena->memory.allocate(arena->memory.user, sizeof *loader.image);
    if (!loader.image)
        ph_fail(arena->fault, PHIAL_ERR_MEMORY, NONE, "out of memory");
    *loader.image = (struct image){.memory = arena->memory};
    if (ph_attempt(arena->fault, load, &loader) != PHIAL_OK) {
        ph_image_free(loader.image);
        ph_fail(arena->fault, arena->fault->status, NONE, "%s", arena->fault->message);
    }
    return loader.image;
}
