/* Links an object into this process.
 *
 * One mapping holds all that never changes (code, constants, stubs, tables) and then, on pages of
 * its own, the writable data. It is filled while writable, and its first part is then made
 * executable instead: two system calls in all. */
#include "base/sort.h"
#include "host/pages.h"
#include "obj/loaded.h"
#include "obj/section.h"

/* A stub jumps through the cell that ends it, which also serves as the symbol's GOT entry. */
enum { STUB_SIZE = STUB_CODE_SIZE + 8 };

/* The parts of an image, in order. A thread's copy is laid out as THREAD_DATA and THREAD_ZEROS. */
enum part { FIXED, THREAD_DATA, THREAD_ZEROS, WRITABLE, WRITABLE_ZEROS };

struct loader {
    struct object *object;
    const phial_resolver *resolver;
    struct image *image;

    /* Offsets from `base`, for each section and for the tables. */
    uint64_t *offsets;
    uint64_t stubs, descriptors, symbols, slots, routines, names;
    uint64_t thread_data, thread_zeros, thread_end, thread_storage;
    uint64_t size, fixed_size, align;
    uint64_t thread_align; /* 0 if no data is thread-local */
    uint8_t *base;

    uint32_t *stub_of; /* by symbol; NONE if it needs none */
    uint32_t num_stubs;
    uint64_t *addresses; /* by symbol */
};

static struct fault *fault_of(const struct loader *loader)
{
    return loader->object->arena->fault;
}

static const struct site *site_of(const struct loader *loader, uint32_t symbol)
{
    return &loader->object->sections->sites[symbol];
}

/* ---- Symbols from outside ------------------------------------------------------------------- */

static uint64_t resolve(const struct loader *loader, uint32_t symbol)
{
    struct object *object = loader->object;
    struct string name = symbol_name(object, symbol);
    void *address = NULL;
    if (loader->resolver->resolve)
        address = loader->resolver->resolve(loader->resolver->user,
                                            join_names(object->arena, name, STRING("\0")).at);
    if (address)
        return (uintptr_t)address;
    switch (symbol) {
    case SYMBOL_MEMCPY:
        return (uintptr_t)memcpy;
    case SYMBOL_MEMMOVE:
        return (uintptr_t)memmove;
    case SYMBOL_MEMSET:
        return (uintptr_t)memset;
    default:
        ph_fail(fault_of(loader), PHIAL_ERR_INPUT, NONE, "$%.*s is used, but is defined nowhere",
                SHORT_NAME(name));
    }
}

/* Resolves each undefined symbol once, and counts the stubs. */
static void survey_fixups(struct loader *loader, const struct section *section)
{
    for (uint32_t i = 0; i < section->fixups.count; i++) {
        const struct fixup *fixup = &section->fixups.at[i];
        if (fixup->to_section)
            continue;
        unsigned properties = loader->object->target->relocs[fixup->kind].properties;
        assert(!(properties & RELOC_THREAD));
        bool is_outside = !site_of(loader, fixup->index)->definition;
        if (is_outside && !loader->addresses[fixup->index])
            loader->addresses[fixup->index] = resolve(loader, fixup->index);
        if (loader->stub_of[fixup->index] == NONE &&
            (properties & RELOC_GOT || (is_outside && properties & RELOC_CALL)))
            loader->stub_of[fixup->index] = loader->num_stubs++;
    }
}

/* ---- Layout --------------------------------------------------------------------------------- */

static enum part part_of(const struct section *section)
{
    bool is_zeros = section->type == SECTION_ZEROS;
    if (section->has_code || section->flags & SECTION_EXECUTE)
        return FIXED;
    if (section->flags & SECTION_THREAD)
        return is_zeros ? THREAD_ZEROS : THREAD_DATA;
    if (is_zeros)
        return WRITABLE_ZEROS;
    return section->flags & SECTION_LOAD && !(section->flags & SECTION_WRITE) ? FIXED : WRITABLE;
}

static uint64_t reserve(struct loader *loader, uint64_t size, uint64_t align)
{
    uint64_t offset = align_up(loader->size, align);
    loader->size = offset + size;
    loader->align = MAX(loader->align, align);
    if (loader->size > MAX_SECTION_SIZE || loader->size > SIZE_MAX / 2)
        ph_fail(fault_of(loader), PHIAL_ERR_MEMORY, NONE, "the program is too large for memory");
    return offset;
}

static void lay_out_part(struct loader *loader, enum part part)
{
    for (uint32_t i = 0; i < loader->object->sections->list.count; i++) {
        const struct section *section = section_at(loader->object, i);
        if (!section->is_used || part_of(section) != part)
            continue;
        if (part == FIXED && section->flags & SECTION_WRITE)
            ph_fail(fault_of(loader), PHIAL_ERR_INPUT, NONE,
                    "in memory, the section \"%.*s\" cannot be both writable and executable",
                    SHORT_NAME(section->name));
        loader->offsets[i] = reserve(loader, section->size, section->align);
    }
}

static bool is_thread_part(const struct section *section)
{
    return part_of(section) == THREAD_DATA || part_of(section) == THREAD_ZEROS;
}

static bool is_listed(const struct definition *definition)
{
    return definition->is_function || definition->exported;
}

static void lay_out_tables(struct loader *loader)
{
    const struct sections *sections = loader->object->sections;
    uint64_t listed = 0, name_bytes = 0, descriptors = 0, routine_bytes = 0;
    for (uint32_t i = 0; i < sections->placed.count; i++) {
        const struct site *site = site_of(loader, sections->placed.at[i]);
        descriptors += is_thread_part(section_at(loader->object, site->section));
        if (is_listed(site->definition)) {
            listed++;
            name_bytes += symbol_name(loader->object, sections->placed.at[i]).length;
        }
    }
    for (uint32_t i = 0; i < sections->list.count; i++)
        if (sections->list.at[i]->type >= SECTION_INIT_ARRAY)
            routine_bytes += sections->list.at[i]->fixups.count * sizeof(routine *);
    uint64_t slots = bit(highest_bit(listed | 1) + 2);
    loader->image->slot_mask = (uint32_t)(slots - 1);
    loader->stubs = reserve(loader, (uint64_t)loader->num_stubs * STUB_SIZE, 8);
    loader->descriptors = reserve(loader, descriptors * sizeof(struct thread_descriptor), 8);
    loader->symbols = reserve(loader, listed * sizeof(struct image_symbol), 8);
    loader->routines = reserve(loader, routine_bytes, 8);
    loader->slots = reserve(loader, slots * sizeof(uint32_t), 4);
    loader->names = reserve(loader, name_bytes, 1);
}

/* Only the initial data takes room in the mapping. */
static void lay_out_thread_data(struct loader *loader)
{
    for (uint32_t i = 0; i < loader->object->sections->list.count; i++) {
        const struct section *section = section_at(loader->object, i);
        if (section->is_used && is_thread_part(section))
            loader->thread_align = MAX(loader->thread_align, section->align);
    }
    if (!loader->thread_align)
        return;
    loader->thread_data = reserve(loader, 0, loader->thread_align);
    lay_out_part(loader, THREAD_DATA);
    loader->thread_zeros = loader->size;
    lay_out_part(loader, THREAD_ZEROS);
    loader->thread_end = loader->size;
    loader->size = loader->thread_zeros;
}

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

/* ---- Contents ------------------------------------------------------------------------------- */

static void *at(const struct loader *loader, uint64_t offset)
{
    return loader->base + offset;
}

static void open_thread_storage(struct loader *loader)
{
    struct thread_storage *storage = loader->image->threads = at(loader, loader->thread_storage);
    storage->initial = at(loader, loader->thread_data);
    storage->initial_size = loader->thread_zeros - loader->thread_data;
    storage->size = loader->thread_end - loader->thread_data;
    storage->align = loader->thread_align;
    ph_thread_storage_open(storage);
}

static void list_symbol(struct loader *loader, struct image_symbol symbol)
{
    struct image *image = loader->image;
    symbol.name.at = memcpy(at(loader, loader->names), symbol.name.at, symbol.name.length);
    loader->names += symbol.name.length;
    image->symbols[image->num_symbols++] = symbol;
    if (!symbol.exported)
        return;
    uint64_t slot = hash_name(symbol.name);
    while (image->slots[slot & image->slot_mask])
        slot++;
    image->slots[slot & image->slot_mask] = image->num_symbols;
}

static void define_symbols(struct loader *loader)
{
    const struct object *object = loader->object;
    struct thread_descriptor *descriptor = at(loader, loader->descriptors);
    loader->image->symbols = at(loader, loader->symbols);
    loader->image->slots = at(loader, loader->slots);
    for (uint32_t i = 0; i < object->sections->placed.count; i++) {
        uint32_t symbol = object->sections->placed.at[i];
        const struct site *site = site_of(loader, symbol);
        const struct definition *definition = site->definition;
        uint64_t offset = loader->offsets[site->section] + site->offset;
        bool is_thread_local = is_thread_part(section_at(object, site->section));
        void *address = is_thread_local ? descriptor : at(loader, offset);
        if (is_thread_local)
            *descriptor++ = (struct thread_descriptor){ph_thread_address, loader->image->threads,
                                                       offset - loader->thread_data};
        loader->addresses[symbol] = (uintptr_t)address;
        if (is_listed(definition))
            list_symbol(loader, (struct image_symbol){symbol_name(object, symbol), address,
                                                      site->size, definition->is_function,
                                                      definition->exported, is_thread_local});
    }
}

static uint8_t *stub_at(const struct loader *loader, uint32_t symbol)
{
    return at(loader, loader->stubs + (uint64_t)loader->stub_of[symbol] * STUB_SIZE);
}

static void write_stubs(const struct loader *loader)
{
    for (uint32_t symbol = 0; symbol < loader->object->module->symbols.count; symbol++) {
        if (loader->stub_of[symbol] == NONE)
            continue;
        loader->object->target->write_stub(stub_at(loader, symbol));
        store_le64(stub_at(loader, symbol) + STUB_CODE_SIZE, loader->addresses[symbol]);
    }
}

static bool patch(const struct loader *loader, uint8_t *field, const struct fixup *fixup,
                  uint64_t address)
{
    return ph_patch(loader->object->target, field, fixup->kind, (uintptr_t)field,
                    address + (uint64_t)fixup->addend);
}

static bool apply_fixup(const struct loader *loader, uint8_t *field, const struct fixup *fixup)
{
    unsigned properties = loader->object->target->relocs[fixup->kind].properties;
    if (fixup->to_section)
        return patch(loader, field, fixup, (uintptr_t)at(loader, loader->offsets[fixup->index]));
    if (properties & RELOC_GOT)
        return patch(loader, field, fixup,
                     (uintptr_t)stub_at(loader, fixup->index) + STUB_CODE_SIZE);
    return patch(loader, field, fixup, loader->addresses[fixup->index]) ||
           (properties & RELOC_CALL && loader->stub_of[fixup->index] != NONE &&
            patch(loader, field, fixup, (uintptr_t)stub_at(loader, fixup->index)));
}

static void fill_section(const struct loader *loader, uint32_t index)
{
    const struct object *object = loader->object;
    const struct section *section = section_at(object, index);
    uint64_t offset = loader->offsets[index];
    for (const struct extent *extent = section->first; extent; extent = extent->next)
        memcpy(at(loader, offset + extent->offset), extent->bytes, extent->size);
    for (uint32_t i = 0; i < section->fixups.count; i++) {
        const struct fixup *fixup = &section->fixups.at[i];
        if (apply_fixup(loader, at(loader, offset + fixup->offset), fixup))
            continue;
        struct string name = fixup->to_section ? section_at(object, fixup->index)->name
                                               : symbol_name(object, fixup->index);
        ph_fail(fault_of(loader), PHIAL_ERR_INPUT, NONE,
                "in memory, %s%.*s lies beyond the reach of a reference in \"%.*s\"",
                fixup->to_section ? "" : "$", SHORT_NAME(name), SHORT_NAME(section->name));
    }
}

/* ---- Initialisers and finalisers ------------------------------------------------------------ */

/* Linkers put ".init_array.N" in order of N, before any without a number. */
static uint32_t priority_of(struct string name)
{
    enum { LAST = 65536 };
    uint32_t start = name.length, priority = 0;
    while (name.at[start - 1] >= '0' && name.at[start - 1] <= '9')
        start--;
    if (start == name.length || name.at[start - 1] != '.')
        return LAST;
    for (; start < name.length && priority < LAST; start++)
        priority = 10 * priority + (uint32_t)(name.at[start] - '0');
    return MIN(priority, LAST);
}

/* Each address in such an array has a fixup; other contents are not called. */
static void collect_routines(struct loader *loader, enum section_type type, struct routines *list)
{
    struct object *object = loader->object;
    VEC(uint64_t) order = {0};
    for (uint32_t i = 0; i < object->sections->list.count; i++)
        if (section_at(object, i)->type == type)
            VEC_PUSH(object->arena, order, pair_key(priority_of(section_at(object, i)->name), i));
    if (order.count > 1)
        ph_sort_words(object->arena, order.at, order.count);
    for (uint32_t i = 0; i < order.count; i++) {
        uint32_t index = (uint32_t)order.at[i];
        const struct section *section = section_at(object, index);
        for (uint32_t j = 0; j < section->fixups.count; j++)
            if (section->fixups.at[j].kind == RELOC_ABS64)
                memcpy(&list->at[list->count++],
                       at(loader, loader->offsets[index] + section->fixups.at[j].offset),
                       sizeof(routine *));
    }
}

/* ---- The whole ------------------------------------------------------------------------------ */

static void load(void *argument)
{
    struct loader *loader = argument;
    struct image *image = loader->image;
    uint32_t num_sections = loader->object->sections->list.count;
    uint64_t page_size = ph_page_size();

    lay_out_part(loader, FIXED);
    lay_out_tables(loader);
    lay_out_thread_data(loader);
    loader->fixed_size = reserve(loader, 0, page_size);
    lay_out_part(loader, WRITABLE);
    lay_out_part(loader, WRITABLE_ZEROS);
    if (loader->thread_align)
        loader->thread_storage = reserve(loader, sizeof(struct thread_storage), 8);
    map_pages(loader, page_size);

    if (loader->thread_align)
        open_thread_storage(loader);
    define_symbols(loader);
    write_stubs(loader);
    for (uint32_t i = 0; i < num_sections; i++)
        fill_section(loader, i);
    image->initialisers.at = at(loader, loader->routines);
    collect_routines(loader, SECTION_PREINIT_ARRAY, &image->initialisers);
    collect_routines(loader, SECTION_INIT_ARRAY, &image->initialisers);
    image->finalisers.at = image->initialisers.at + image->initialisers.count;
    collect_routines(loader, SECTION_FINI_ARRAY, &image->finalisers);

    if (!ph_make_executable(loader->base, (size_t)loader->fixed_size, (size_t)loader->descriptors))
        ph_fail(fault_of(loader), PHIAL_ERR_MEMORY, NONE,
                "the system refuses to make memory executable");
}

struct image *ph_image_load(struct object *object, const phial_resolver *resolver)
{
    struct arena *arena = object->arena;
    uint32_t num_symbols = object->module->symbols.count;
    struct loader loader = {.object = object,
                            .resolver = resolver,
                            .offsets = NEW_ZEROED(arena, uint64_t, object->sections->list.count),
                            .stub_of = NEW_NONE(arena, uint32_t, num_symbols),
                            .addresses = NEW_ZEROED(arena, uint64_t, num_symbols)};
    for (uint32_t i = 0; i < object->sections->list.count; i++)
        survey_fixups(&loader, section_at(object, i));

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
