/* An image, while it is being loaded. One mapping holds its parts, in this order:
 *
 *     code | constants | stubs | descriptors | symbols, routines, names | initial thread data
 *     (on a new page)  writable data | zeros | the threads' storage
 *
 * It is filled while writable, and its first line is then made executable instead. */
#ifndef PHIAL_OBJ_MEMORY_LOADER_H
#define PHIAL_OBJ_MEMORY_LOADER_H

#include "obj/binary/contents.h"
#include "obj/memory/loaded.h"

/* A stub jumps through the cell that ends it, which also serves as the symbol's GOT entry. */
enum { STUB_SIZE = STUB_CODE_SIZE + 8 };

struct loader {
    struct object *object;
    const phial_resolver *resolver;
    struct image *image;

    /* Offsets from `base`, for each section and for the tables. */
    uint64_t *offsets;
    uint64_t stubs, descriptors, symbols, slots, routines, names;
    uint64_t thread_data, thread_zeros, thread_end, thread_storage;
    uint64_t code_end, fixed_size, data_end, zeros_end;
    uint64_t size, align;
    uint64_t thread_align; /* 0 if no data is thread-local */
    uint8_t *base;

    uint32_t *stub_of; /* by symbol; NONE if it needs none */
    uint32_t num_stubs;
    uint64_t *addresses; /* by symbol */
    VEC(struct boundary) boundaries;
};

/* The steps, in order. Each may fail through the object's fault. */

/* link.c: resolves each undefined symbol once, and counts the stubs. */
void ph_resolve_symbols(struct loader *loader);

/* layout.c: sets the offsets and sizes. */
void ph_lay_out_image(struct loader *loader, uint64_t page_size);

/* symbols.c: once it is mapped, gives each definition its address, and lists them in the image. */
void ph_define_symbols(struct loader *loader);

/* boundaries.c: gives addresses to the undefined symbols that it has claimed, while they were being
 * resolved, as those that a linker would define. */
void ph_define_boundaries(struct loader *loader);
bool ph_claim_boundary(struct loader *loader, symbol_index symbol);

/* link.c: writes the stubs and the sections, and applies their fixups. */
void ph_fill_image(const struct loader *loader);

/* routines.c: lists the initialisers and finalisers, in the order of a linker. They are no more
 * than the count. */
void ph_collect_routines(struct loader *loader);
uint64_t ph_count_routines(const struct object *object);

static inline struct fault *fault_of(const struct loader *loader)
{
    return loader->object->arena->fault;
}

static inline const struct site *site_of(const struct loader *loader, symbol_index symbol)
{
    return &loader->object->sites[symbol];
}

static inline void *mapped_at(const struct loader *loader, uint64_t offset)
{
    return loader->base + offset;
}

static inline bool is_thread_part(const struct section *section)
{
    return section->flags & SECTION_THREAD && !may_hold_code(section);
}

/* Whether the image will have a struct image_symbol for it. */
static inline bool is_listed(const struct definition *definition)
{
    return definition->is_function || definition->exported;
}

#endif
