/* What can be done with an image once it is loaded. */
#include "obj/memory/loaded.h"
#include "obj/names.h"

void ph_image_start(struct image *image, int argc, char **argv, char **envp)
{
    struct image_extras *extras = image->extras;
    if (!extras || extras->is_started)
        return;
    extras->is_started = true;
    for (uint32_t i = 0; i < extras->initialisers.count; i++)
        ((initialiser *)extras->initialisers.at[i])(argc, argv, envp);
}

void ph_image_stop(struct image *image)
{
    struct image_extras *extras = image->extras;
    if (!extras || !extras->is_started)
        return;
    extras->is_started = false;
    for (uint32_t i = extras->finalisers.count; i-- > 0;)
        extras->finalisers.at[i]();
}

static struct string name_of(const struct image_symbol *symbol)
{
    return (struct string){symbol->name, symbol->name_length};
}

void *ph_image_lookup(const struct image *image, const char *name)
{
    struct string wanted = string_of(name);
    for (uint64_t hash = hash_name(wanted); *hash_entry(image, hash); hash++) {
        const struct image_symbol *symbol = &image->symbols[*hash_entry(image, hash) - 1];
        if (string_equal(name_of(symbol), wanted))
            return symbol->is_thread_local ? ph_thread_address(symbol->address) : symbol->address;
    }
    return NULL;
}

const struct image_symbol *ph_find_function(struct heap *heap, const void *address)
{
    const struct image_symbol *function = ph_heap_find(heap, address);
    bool holds_it = function && (uintptr_t)address - (uintptr_t)function->address < function->size;
    return holds_it ? function : NULL;
}

void ph_image_write_perf_map(const struct image *image, struct buffer *out)
{
    for (uint32_t i = 0; i < image->num_functions; i++) {
        const struct image_symbol *function = &image->symbols[i];
        ph_put_format(out, "%jx %jx ", (uintmax_t)(uintptr_t)function->address,
                      (uintmax_t)function->size);
        put_string(out, name_of(function));
        put_char(out, '\n');
    }
}

void ph_image_vacate(struct image *image)
{
    struct region *region = image->region;
    for (uint32_t i = 0; i < image->num_functions; i++)
        ph_heap_retire_slot(region, image->symbols[i].slot);
    if (!region->is_pool)
        return;
    if (image->fixed != NONE)
        ph_heap_retire_slot(region, image->fixed);
    if (image->data)
        ph_region_free_block(region, image->data, image->data_size, image->data_align);
    ph_region_free_block(region, image, image->record_size, 1);
}

static void free_extras(struct image_extras *extras, const phial_memory *memory)
{
    if (extras->threads)
        ph_thread_storage_free(extras->threads);
    struct debug_file *file = &extras->debug_file;
    if (file->bytes) {
        ph_withdraw_debug_file(file);
        memory->release(memory->user, (void *)file->bytes, (size_t)file->size);
    }
}

void ph_image_free(struct image *image)
{
    if (!image)
        return;
    struct region *region = image->region;
    struct heap *heap = region->heap;
    ph_image_stop(image);
    if (image->extras)
        free_extras(image->extras, &heap->memory);
    ph_lock(heap->monitor);
    ph_image_vacate(image);
    ph_heap_leave(region);
    ph_unlock(heap->monitor);
    ph_heap_release(heap);
}
