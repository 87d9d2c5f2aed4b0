/* Where each section and table lies in an image. */
#include "obj/memory/loader.h"

/* The parts of an image, in order. A thread's copy is laid out as THREAD_DATA and THREAD_ZEROS. */
enum part { CODE, CONSTANTS, THREAD_DATA, THREAD_ZEROS, WRITABLE, WRITABLE_ZEROS };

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
    return is_read_only ? CONSTANTS : WRITABLE;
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
    for (section_index i = 0; i < loader->object->sections.count; i++) {
        const struct section *section = section_at(loader->object, i);
        if (!section->is_used || part_of(section) != part)
            continue;
        if (part == CODE && section->flags & SECTION_WRITE)
            ph_fail(fault_of(loader), PHIAL_ERR_INPUT, NONE,
                    "in memory, the section \"%.*s\" cannot be both writable and executable",
                    SHORT_NAME(section->name));
        loader->offsets[i] = reserve(loader, section->size, section->align);
    }
}

static void lay_out_tables(struct loader *loader)
{
    const struct object *object = loader->object;
    uint64_t listed = 0, name_bytes = 0, descriptors = 0;
    for (uint32_t i = 0; i < object->placed.count; i++) {
        const struct site *site = site_of(loader, object->placed.at[i]);
        descriptors += is_thread_part(section_at(loader->object, site->section));
        if (is_listed(site->definition)) {
            listed++;
            name_bytes += symbol_name(loader->object, object->placed.at[i]).length;
        }
    }
    uint64_t slots = bit(highest_bit(listed | 1) + 2);
    loader->image->slot_mask = (uint32_t)(slots - 1);
    loader->stubs = reserve(loader, (uint64_t)loader->num_stubs * STUB_SIZE, 8);
    loader->descriptors = reserve(loader, descriptors * sizeof(struct thread_descriptor), 8);
    loader->symbols = reserve(loader, listed * sizeof(struct image_symbol), 8);
    loader->routines = reserve(loader, ph_count_routines(object) * sizeof(routine *), 8);
    loader->slots = reserve(loader, slots * sizeof(uint32_t), 4);
    loader->names = reserve(loader, name_bytes, 1);
}

/* Only the initial data takes room in the mapping. */
static void lay_out_thread_data(struct loader *loader)
{
    for (section_index i = 0; i < loader->object->sections.count; i++) {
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

void ph_lay_out_image(struct loader *loader, uint64_t page_size)
{
    lay_out_part(loader, CODE);
    loader->code_end = loader->size;
    lay_out_part(loader, CONSTANTS);
    lay_out_tables(loader);
    lay_out_thread_data(loader);
    loader->fixed_size = reserve(loader, 0, page_size);
    lay_out_part(loader, WRITABLE);
    loader->data_end = loader->size;
    lay_out_part(loader, WRITABLE_ZEROS);
    loader->zeros_end = reserve(loader, 0, ADDRESS_SIZE);
    if (loader->thread_align)
        loader->thread_storage = reserve(loader, sizeof(struct thread_storage), 8);
}
