/* Finding room in the heap for an image's areas. */
#include "host/pages.h"
#include "obj/memory/loader.h"

static struct image *open_image(struct loader *loader, struct region *region, void *record)
{
    uint64_t size = loader->areas[RECORD_AREA].size;
    struct image *image = memset(record, 0, loader->frames);
    image->region = region;
    image->record_size = (uint32_t)size;
    image->fixed = NONE;
    image->num_symbols = loader->num_listed;
    image->hash_bits = loader->hash_bits;
    if (loader->extras)
        image->extras = (struct image_extras *)((char *)record + loader->extras);
    return image;
}

static void zero_area(const struct loader *loader, area_index index)
{
    const struct area *area = &loader->areas[index];
    if (!area->size)
        return;
    ph_set_code_writable(true);
    memset(writable(loader, area->start), 0, area->size);
    ph_set_code_writable(false);
}

/* ---- In a pool ------------------------------------------------------------------------------ */

static slot_index take_slot(struct region *pool, struct area *area)
{
    slot_index slot = ph_region_take_slot(pool, (uint32_t)area->size, (uint32_t)area->align);
    if (slot != NONE)
        area->start = slot_address(pool, slot);
    return slot;
}

static bool take_room(struct loader *loader, struct image *image)
{
    struct region *pool = image->region;
    struct area *fixed = &loader->areas[FIXED_AREA], *data = &loader->areas[DATA_AREA];
    if (data->align) {
        image->data_size = (uint32_t)data->size;
        image->data_align = (uint8_t)data->align;
        image->data = data->start = ph_region_take_block(pool, image->data_size, image->data_align);
        if (!image->data)
            return false;
    }
    for (uint32_t i = 0; i < count_functions(loader); i++) {
        image->symbols[i].slot = take_slot(pool, &loader->areas[FIRST_FUNCTION_AREA + i]);
        if (image->symbols[i].slot == NONE)
            return false;
        image->num_functions++;
    }
    fixed->size = ph_choose_stubs(loader, pool);
    if (!fixed->size && !fixed->align)
        return true;
    image->fixed = take_slot(pool, fixed);
    return image->fixed != NONE;
}

/* One that the image defines has no address yet, and counts as new. */
static bool fit_personalities(const struct loader *loader, const struct region_frames *frames)
{
    const index_vec *wanted = &loader->state->personalities;
    uint32_t count = frames->num_personalities;
    for (uint32_t i = 0; i < wanted->count; i++)
        count += ph_frames_find_personality(frames, loader->addresses[wanted->at[i]]) ==
                 frames->num_personalities;
    return count <= MAX_PERSONALITIES;
}

static bool fit_image(struct region *pool, void *user)
{
    struct loader *loader = user;
    if (!fit_personalities(loader, &pool->frames))
        return false;
    void *record = ph_region_take_block(pool, (uint32_t)loader->areas[RECORD_AREA].size, 1);
    if (!record)
        return false;
    struct image *image = open_image(loader, pool, record);
    if (!take_room(loader, image)) {
        ph_image_vacate(image);
        return false;
    }
    loader->image = image;
    return true;
}

bool ph_place_in_pool(struct loader *loader)
{
    const struct area *areas = loader->areas;
    struct demand demand = {count_functions(loader) + 1, areas[FIXED_AREA].size,
                            areas[DATA_AREA].size + areas[RECORD_AREA].size};
    for (uint32_t i = 0; i < count_functions(loader); i++)
        demand.code_size += areas[FIRST_FUNCTION_AREA + i].size;
    if (!ph_heap_join_pool(loader->heap, demand, fit_image, loader))
        return false;
    zero_area(loader, FIXED_AREA);
    zero_area(loader, DATA_AREA);
    return true;
}

/* ---- In a region of its own ----------------------------------------------------------------- */

static void align_area(struct area *area, uint8_t *start)
{
    area->start = start + (-(uintptr_t)start & (MAX(area->align, ADDRESS_SIZE) - 1));
}

static bool add_slots(struct loader *loader, const uint32_t *functions_by_address)
{
    struct image *image = loader->image;
    struct region *region = image->region;
    for (uint32_t i = 0; i < count_functions(loader); i++) {
        const struct site *site = function_site(loader, functions_by_address[i]);
        uint8_t *start = address_of(loader, spot_of(loader, site));
        image->symbols[functions_by_address[i]].slot = ph_region_add_slot(
            region, (size_t)(start - (uint8_t *)region->pages.start), (uint32_t)site->size);
    }
    image->num_functions = count_functions(loader);
    return !image->num_functions || ph_frames_register(&region->frames, slot_address(region, 0));
}

bool ph_place_alone(struct loader *loader, const uint32_t *functions_by_address)
{
    struct area *fixed = &loader->areas[FIXED_AREA], *data = &loader->areas[DATA_AREA];
    uint64_t record_size = align_up(loader->areas[RECORD_AREA].size, ADDRESS_SIZE);
    struct demand demand = {count_functions(loader), fixed->size + fixed->align,
                            record_size + data->align + data->size + ADDRESS_SIZE};
    struct region *region = ph_heap_add_region(loader->heap, demand);
    if (!region)
        return false;
    uint8_t *record = (uint8_t *)region + region->data_used;
    loader->image = open_image(loader, region, record);
    align_area(fixed, region->pages.start);
    align_area(data, record + record_size);
    if (loader->heap->source.map) {
        zero_area(loader, FIXED_AREA);
        zero_area(loader, DATA_AREA);
    }
    return add_slots(loader, functions_by_address);
}
