/* The addresses of an image's definitions, and the tables in which they are looked up. */
#include "obj/maps.h"
#include "obj/memory/loader.h"

static void open_thread_storage(struct loader *loader)
{
    struct thread_storage *storage = loader->image->extras->threads =
        (struct thread_storage *)address_of(loader, loader->thread_storage);
    storage->initial = address_of(loader, loader->thread_data);
    storage->initial_size = loader->thread_initial_size;
    storage->size = loader->thread_size;
    storage->align = loader->thread_align;
    ph_thread_storage_open(storage);
}

static void *add_descriptor(struct loader *loader, struct spot data)
{
    uint8_t *address = address_of(loader, loader->descriptors);
    struct thread_descriptor *descriptor = writable(loader, address);
    *descriptor = (struct thread_descriptor){ph_thread_address, loader->image->extras->threads,
                                             data.offset - loader->thread_data.offset};
    loader->descriptors.offset += sizeof *descriptor;
    return address;
}

static struct image_symbol *list_symbol(struct loader *loader, uint32_t number,
                                        const struct definition *definition, void *address)
{
    struct string name = symbol_name(loader->object, definition->symbol);
    char *copy = memcpy(record_at(loader, loader->names), name.at, name.length);
    copy[name.length] = '\0';
    loader->names += name.length + 1;

    struct image_symbol *symbol = &loader->image->symbols[number];
    symbol->address = address;
    symbol->name = copy;
    symbol->name_length = name.length;
    symbol->number = number;
    if (definition->exported) {
        uint64_t hash = hash_name(name);
        while (*hash_entry(loader->image, hash))
            hash++;
        *hash_entry(loader->image, hash) = number + 1;
    }
    return symbol;
}

/* The table itself reaches the function in 32 bits. */
static int32_t distance_to_maps(const struct loader *loader, symbol_index symbol,
                                const uint8_t *function)
{
    section_index section;
    uint64_t offset;
    if (!loader->object->map_tables ||
        !ph_find_map_table(loader->object, symbol, &section, &offset))
        return 0;
    return (int32_t)(section_start(loader, section) + offset - function);
}

/* From here on, unwinders and ph_find_function() know them. */
static void list_functions(struct loader *loader)
{
    struct region *region = loader->image->region;
    const struct buffer *frames = &loader->state->frames;
    uint8_t *instructions = record_at(loader, loader->frames);
    if (buffer_size(frames))
        memcpy(instructions, frames->start, buffer_size(frames));
    for (uint32_t i = 0; i < count_functions(loader); i++) {
        const struct added_function *added = &loader->state->functions.at[i];
        const struct site *site = site_of(loader, added->symbol);
        struct image_symbol *function =
            list_symbol(loader, i, site->definition, address_of(loader, spot_of(loader, site)));
        function->size = (uint32_t)site->size;
        function->maps = distance_to_maps(loader, added->symbol, function->address);
        ph_frames_attach(&region->frames, function->slot, instructions + added->frame_start,
                         added->frame_size);
        if (UNLIKELY(added->personality != NONE))
            ph_frames_attach_exceptions(&region->frames, function->slot, loader->heap->isa,
                                        loader->addresses[added->personality],
                                        section_start(loader, added->exceptions.section) +
                                            added->exceptions.offset);
        ph_region_set_owner(region, function->slot, function);
    }
}

void ph_define_symbols(struct loader *loader)
{
    const struct object *object = loader->object;
    if (loader->thread_align)
        open_thread_storage(loader);
    uint32_t number = count_functions(loader);
    for (uint32_t i = 0; i < object->placed.count; i++) {
        const struct site *site = site_of(loader, object->placed.at[i]);
        struct spot spot = spot_of(loader, site);
        bool is_thread_local = is_thread_part(section_at(object, site->section));
        void *address = is_thread_local ? add_descriptor(loader, spot) : address_of(loader, spot);
        if (!loader->addresses[object->placed.at[i]]) /* or else it has given way to an entry */
            loader->addresses[object->placed.at[i]] = (uintptr_t)address;
        if (is_exported_data(site->definition))
            list_symbol(loader, number++, site->definition, address)->is_thread_local =
                is_thread_local;
    }
    list_functions(loader);
}
