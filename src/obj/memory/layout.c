/* Where each section and table lies in an image's areas. */
#include "obj/memory/loader.h"

/* The parts of an image, in order. A thread's copy is laid out as THREAD_DATA and THREAD_ZEROS. */
enum part { CODE, CONSTANTS, THREAD_DATA, THREAD_ZEROS, WRITABLE_DATA, WRITABLE_ZEROS, NUM_PARTS };

/* Each pool has room for several times this many. */
enum { MAX_POOLED_FUNCTIONS = 8192 };

/* Distances in the table of call frames have 32 bits. */
#define MAX_FIXED_SIZE ((uint64_t)INT32_MAX - MAX_FRAME_DISTANCE)

struct layout {
    struct loader *loader;
    uint32_t num_sections[NUM_PARTS];
};

static enum part part_of(const struct section *section)
{
    bool is_zeros = section->type == SECTION_ZEROS;
    if (may_hold_code(section))
        return CODE;
    if (section->flags & SECTION_THREAD)
        return is_zeros ? THREAD_ZEROS : THREAD_DATA;
    if (is_zeros)
        return WRITABLE_ZEROS;
    bool is_read_only = section->flags & SECTION_LOAD && !(section->flags & SECTION_WRITE);
    return is_read_only ? CONSTANTS : WRITABLE_DATA;
}

static void survey_sections(struct layout *layout)
{
    struct loader *loader = layout->loader;
    for (section_index i = 0; i < loader->object->sections.count; i++) {
        const struct section *section = section_at(loader->object, i);
        if (!section->is_used)
            continue;
        layout->num_sections[part_of(section)]++;
        if (is_thread_part(section))
            loader->thread_align = MAX(loader->thread_align, section->align);
        if (may_hold_code(section) && section->flags & SECTION_WRITE)
            ph_fail(fault_of(loader), PHIAL_ERR_INPUT, NONE,
                    "in memory, the section \"%.*s\" cannot be both writable and executable",
                    SHORT_NAME(section->name));
    }
}

static _Noreturn void refuse_size(const struct loader *loader)
{
    ph_fail(fault_of(loader), PHIAL_ERR_MEMORY, NONE, "the program is too large for memory");
}

static struct spot reserve(struct loader *loader, area_index index, uint64_t size, uint64_t align)
{
    struct area *area = &loader->areas[index];
    uint64_t offset = align_up(area->size, align);
    area->size = offset + size;
    area->align = MAX(area->align, align);
    if (area->size > MAX_SECTION_SIZE || area->size > SIZE_MAX / 4)
        refuse_size(loader);
    return (struct spot){index, offset};
}

static struct spot end_of(const struct loader *loader, area_index area, uint64_t align)
{
    return (struct spot){area, align_up(loader->areas[area].size, align)};
}

static void lay_out_part(const struct layout *layout, enum part part, area_index area)
{
    struct loader *loader = layout->loader;
    for (section_index i = 0, left = layout->num_sections[part]; left; i++) {
        const struct section *section = section_at(loader->object, i);
        if (section->is_used && part_of(section) == part) {
            loader->spots[i] = reserve(loader, area, section->size, section->align);
            left--;
        }
    }
}

/* Gives each function an area, if each section of code is one function and no more. */
static bool lay_out_functions(const struct layout *layout)
{
    struct loader *loader = layout->loader;
    uint32_t count = count_functions(loader);
    if (count != layout->num_sections[CODE] || count > MAX_POOLED_FUNCTIONS)
        return false;
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct site *site = function_site(loader, i);
        const struct section *section = section_at(loader->object, site->section);
        if (site->size != section->size || section->align > MAX_POOL_ALIGN)
            return false;
        loader->areas[FIRST_FUNCTION_AREA + i] = (struct area){site->size, section->align, NULL};
        loader->spots[site->section] = (struct spot){FIRST_FUNCTION_AREA + i, 0};
        total += site->size;
    }
    return total <= MAX_POOL_SIZE;
}

/* Only the initial data takes room in the image. */
static void lay_out_thread_data(const struct layout *layout)
{
    struct loader *loader = layout->loader;
    const struct object *object = loader->object;
    struct area *fixed = &loader->areas[FIXED_AREA];
    uint64_t count = 0;
    for (uint32_t i = 0; i < object->placed.count; i++)
        count += is_thread_part(section_at(object, site_of(loader, object->placed.at[i])->section));
    loader->descriptors = reserve(loader, FIXED_AREA, count * sizeof(struct thread_descriptor), 8);
    loader->thread_data = reserve(loader, FIXED_AREA, 0, loader->thread_align);
    lay_out_part(layout, THREAD_DATA, FIXED_AREA);
    loader->thread_initial_size = fixed->size - loader->thread_data.offset;
    lay_out_part(layout, THREAD_ZEROS, FIXED_AREA);
    loader->thread_size = fixed->size - loader->thread_data.offset;
    fixed->size = loader->thread_data.offset + loader->thread_initial_size;
    loader->thread_storage = reserve(loader, DATA_AREA, sizeof(struct thread_storage), 8);
}

static void lay_out_record(struct loader *loader)
{
    const struct object *object = loader->object;
    uint64_t listed = 0, exported = 0, name_bytes = 0;
    for (uint32_t i = 0; i < object->placed.count; i++) {
        const struct definition *definition = site_of(loader, object->placed.at[i])->definition;
        if (definition->is_function || definition->exported) {
            listed++;
            exported += definition->exported;
            name_bytes += symbol_name(object, definition->symbol).length + 1;
        }
    }
    loader->num_listed = (uint32_t)listed;
    loader->hash_bits = (uint8_t)(highest_bit((exported + exported / 2) | 1) + 1);
    loader->num_routines = ph_count_routines(object);

    uint64_t size = offsetof(struct image, symbols) + listed * sizeof(struct image_symbol) +
                    bit(loader->hash_bits) * sizeof(uint32_t);
    if (loader->num_routines || loader->thread_align || is_debugged(loader)) {
        loader->extras = size;
        loader->routines = size + sizeof(struct image_extras);
        size = loader->routines + loader->num_routines * sizeof(routine *);
    }
    loader->frames = size;
    loader->names = size + buffer_size(&loader->state->frames);
    loader->areas[RECORD_AREA] = (struct area){loader->names + name_bytes, 8, NULL};
    if (ph_region_overhead(count_functions(loader)) + loader->names >= MAX_FRAME_DISTANCE)
        refuse_size(loader);
}

static void lay_out_areas(const struct layout *layout)
{
    struct loader *loader = layout->loader;
    loader->areas[FIXED_AREA] = loader->areas[DATA_AREA] = (struct area){0};
    if (!loader->is_pooled)
        lay_out_part(layout, CODE, FIXED_AREA);
    loader->code_end = end_of(loader, FIXED_AREA, 1);
    lay_out_part(layout, CONSTANTS, FIXED_AREA);

    loader->data_start = end_of(loader, DATA_AREA, 1);
    lay_out_part(layout, WRITABLE_DATA, DATA_AREA);
    loader->data_end = end_of(loader, DATA_AREA, 1);
    lay_out_part(layout, WRITABLE_ZEROS, DATA_AREA);
    loader->zeros_end = end_of(loader, DATA_AREA, ADDRESS_SIZE);

    if (loader->thread_align)
        lay_out_thread_data(layout);
    loader->stubs = end_of(loader, FIXED_AREA, ADDRESS_SIZE);
    loader->areas[FIXED_AREA].size = ph_choose_stubs(loader, NULL);
    if (loader->areas[FIXED_AREA].size > MAX_FIXED_SIZE)
        refuse_size(loader);
}

static bool areas_suit_pool(const struct loader *loader)
{
    for (area_index i = 0; i < FIRST_FUNCTION_AREA; i++)
        if (loader->areas[i].size > MAX_POOL_SIZE || loader->areas[i].align > MAX_POOL_ALIGN)
            return false;
    return true;
}

void ph_lay_out_image(struct loader *loader, bool may_pool)
{
    struct layout layout = {.loader = loader};
    survey_sections(&layout);
    lay_out_record(loader);
    /* A program that asks for boundaries expects what lies between them to be its own. */
    loader->is_pooled = may_pool && !loader->boundaries.count && lay_out_functions(&layout);
    lay_out_areas(&layout);
    if (loader->is_pooled && !areas_suit_pool(loader)) {
        loader->is_pooled = false;
        lay_out_areas(&layout);
    }
}
