/* The addresses of an image's definitions, and the table in which its client looks them up. */
#include "obj/memory/loader.h"

static void open_thread_storage(struct loader *loader)
{
    struct thread_storage *storage = loader->image->threads =
        mapped_at(loader, loader->thread_storage);
    storage->initial = mapped_at(loader, loader->thread_data);
    storage->initial_size = loader->thread_zeros - loader->thread_data;
    storage->size = loader->thread_end - loader->thread_data;
    storage->align = loader->thread_align;
    ph_thread_storage_open(storage);
}

static void list_symbol(struct loader *loader, struct image_symbol symbol)
{
    struct image *image = loader->image;
    symbol.name.at = memcpy(mapped_at(loader, loader->names), symbol.name.at, symbol.name.length);
    loader->names += symbol.name.length;
    image->symbols[image->num_symbols++] = symbol;
    if (!symbol.exported)
        return;
    uint64_t slot = hash_name(symbol.name);
    while (image->slots[slot & image->slot_mask])
        slot++;
    image->slots[slot & image->slot_mask] = image->num_symbols;
}

void ph_define_symbols(struct loader *loader)
{
    const struct object *object = loader->object;
    if (loader->thread_align)
        open_thread_storage(loader);
    struct thread_descriptor *descriptor = mapped_at(loader, loader->descriptors);
    loader->image->symbols = mapped_at(loader, loader->symbols);
    loader->image->slots = mapped_at(loader, loader->slots);
    for (uint32_t i = 0; i < object->placed.count; i++) {
        symbol_index symbol = object->placed.at[i];
        const struct site *site = site_of(loader, symbol);
        const struct definition *definition = site->definition;
        uint64_t offset = loader->offsets[site->section] + site->offset;
        bool is_thread_local = is_thread_part(section_at(object, site->section));
        void *address = is_thread_local ? descriptor : mapped_at(loader, offset);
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
