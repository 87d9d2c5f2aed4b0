/* What can be done with an image once it is loaded. */
#include "host/pages.h"
#include "obj/memory/loaded.h"
#include "obj/names.h"

void ph_image_start(struct image *image, int argc, char **argv, char **envp)
{
    if (image->is_started)
        return;
    image->is_started = true;
    for (uint32_t i = 0; i < image->initialisers.count; i++)
        ((initialiser *)image->initialisers.at[i])(argc, argv, envp);
}

void ph_image_stop(struct image *image)
{
    if (!image->is_started)
        return;
    image->is_started = false;
    for (uint32_t i = image->finalisers.count; i-- > 0;)
        image->finalisers.at[i]();
}

void *ph_image_lookup(const struct image *image, const char *name)
{
    struct string wanted = {name, (uint32_t)strlen(name)};
    for (uint64_t i = hash_name(wanted); image->slots[i & image->slot_mask]; i++) {
        const struct image_symbol *symbol = &image->symbols[image->slots[i & image->slot_mask] - 1];
        if (string_equal(symbol->name, wanted))
            return symbol->is_thread_local ? ph_thread_address(symbol->address) : symbol->address;
    }
    return NULL;
}

void ph_image_write_perf_map(const struct image *image, struct buffer *out)
{
    for (uint32_t i = 0; i < image->num_symbols; i++) {
        const struct image_symbol *symbol = &image->symbols[i];
        if (!symbol->is_function)
            continue;
        ph_put_format(out, "%jx %jx ", (uintmax_t)(uintptr_t)symbol->address,
                      (uintmax_t)symbol->size);
        put_string(out, symbol->name);
        put_char(out, '\n');
    }
}

void ph_image_free(struct image *image)
{
    if (!image)
        return;
    ph_image_stop(image);
    if (image->threads)
        ph_thread_storage_free(image->threads);
    if (image->mapping)
        ph_unmap_pages(image->mapping, image->mapping_size);
    image->memory.release(image->memory.user, image, sizeof *image);
}
