/* An image, while it is being loaded. It is laid out in areas, which are then placed apart:
 *
 *     each function
 *     fixed     constants | descriptors | initial thread data | stubs
 *     data      writable data | zeros | the threads' storage
 *     record    see loaded.h
 *
 * In a pool the first two kinds are slots, and the others blocks. In a region of the image's own,
 * all the code is at the start of the fixed area instead. */
#ifndef PHIAL_OBJ_MEMORY_LOADER_H
#define PHIAL_OBJ_MEMORY_LOADER_H

#include "obj/memory/form.h"
#include "obj/memory/loaded.h"

/* A stub jumps through the cell that ends it, which also serves as the symbol's GOT entry. */
enum { STUB_SIZE = STUB_CODE_SIZE + 8 };

typedef uint32_t area_index;
enum { FIXED_AREA, DATA_AREA, RECORD_AREA, FIRST_FUNCTION_AREA };

struct area {
    uint64_t size, align; /* `align` is 0 if nothing is in it */
    uint8_t *start;       /* once it is placed */
};

struct spot {
    area_index area;
    uint64_t offset;
};

struct loader {
    struct object *object;
    const struct memory_state *state; /* the object's */
    struct heap *heap;
    const phial_resolver *resolver;
    struct image *image;

    bool is_pooled;
    struct area *areas;
    struct spot *spots; /* by section */
    struct spot stubs, descriptors, thread_data, thread_storage;
    struct spot code_end, data_start, data_end, zeros_end;
    uint64_t thread_initial_size, thread_size;
    uint64_t thread_align; /* 0 if no data is thread-local */

    /* Offsets in the record. `extras` is 0 if it has none. */
    uint64_t extras, routines, frames, names;
    uint64_t num_routines;
    uint32_t num_listed; /* its symbols */
    uint8_t hash_bits;

    VEC(const struct fixup *) indirect; /* those that may need a stub */
    uint32_t *stub_of;                  /* by symbol; NONE if it needs none */
    uint64_t *addresses;                /* by symbol */
    VEC(struct boundary) boundaries;
};

/* The steps, in order. Each may fail through the object's fault. */

/* link.c: resolves each undefined symbol once, and each weak function that has an entry. */
void ph_resolve_symbols(struct loader *loader);

/* layout.c: sets the spots and the sizes, with every stub that may be needed. It is for a pool if
 * it may be and the image allows. It may be done again. */
void ph_lay_out_image(struct loader *loader, bool may_pool);

/* link.c: chooses the stubs that are needed in the pool, or with NULL, anywhere. Returns the size
 * of the fixed area with them. */
uint64_t ph_choose_stubs(struct loader *loader, const struct region *pool);

/* place.c: with the heap's lock, places the areas, sets `image`, and gives each function a slot.
 * The areas other than functions are zeroed. Returns false, and does not fail, if there is no room.
 */
bool ph_place_in_pool(struct loader *loader);
bool ph_place_alone(struct loader *loader, const uint32_t *functions_by_address);

/* symbols.c: gives each definition its address, and lists them in the image. */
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

static inline uint32_t count_functions(const struct loader *loader)
{
    return loader->state->functions.count;
}

static inline const struct site *function_site(const struct loader *loader, uint32_t function)
{
    return site_of(loader, loader->state->functions.at[function].symbol);
}

static inline struct spot spot_of(const struct loader *loader, const struct site *site)
{
    struct spot section = loader->spots[site->section];
    return (struct spot){section.area, section.offset + site->offset};
}

static inline uint8_t *address_of(const struct loader *loader, struct spot spot)
{
    return loader->areas[spot.area].start + spot.offset;
}

static inline uint8_t *section_start(const struct loader *loader, section_index section)
{
    return address_of(loader, loader->spots[section]);
}

static inline void *record_at(const struct loader *loader, uint64_t offset)
{
    return (char *)loader->image + offset;
}

static inline void *writable(const struct loader *loader, uint8_t *address)
{
    return writable_at(loader->image->region, address);
}

static inline bool is_thread_part(const struct section *section)
{
    return section->flags & SECTION_THREAD && !may_hold_code(section);
}

static inline bool is_exported_data(const struct definition *definition)
{
    return definition->exported && !definition->is_function;
}

static inline bool is_debugged(const struct loader *loader)
{
    return loader->object->form == &ph_debugged_memory_form;
}

#endif
