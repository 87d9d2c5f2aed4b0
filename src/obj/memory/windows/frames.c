/* On Windows, a region's table is one of function entries, with an entry for each slot that has
 * been cut. Its bounds stay. Its unwind data is that of the function that is there now, or else a
 * leaf's, which starts the table. That serves for gates and stubs too. */
#include "obj/memory/frames.h"

#include "host/windows/function_tables.h"

static const uint8_t leaf[] = {1, 0, 0, 0}; /* version 1, and no prologue */

static struct function_entry *entry_at(const struct region_frames *frames, uint32_t index)
{
    return (struct function_entry *)(frames->table + sizeof leaf) + index;
}

static uint32_t offset_of(const struct region_frames *frames, const uint8_t *address)
{
    return (uint32_t)(address - frames->code);
}

size_t ph_frames_size(uint32_t capacity)
{
    return sizeof leaf + capacity * sizeof(struct function_entry);
}

void ph_frames_open(struct region_frames *frames, const struct object_isa *isa)
{
    (void)isa;
    memcpy(frames->table, leaf, sizeof leaf);
}

void ph_frames_bound(struct region_frames *frames, const uint8_t *start, uint32_t size)
{
    *entry_at(frames, frames->num_bounded++) =
        (struct function_entry){offset_of(frames, start), offset_of(frames, start + size),
                                offset_of(frames, frames->table)};
    if (frames->registration)
        ph_grow_function_table(frames->registration, frames->num_bounded);
}

bool ph_frames_register(struct region_frames *frames, const uint8_t *first)
{
    (void)first;
    frames->registration = ph_add_function_table(entry_at(frames, 0), frames->num_bounded,
                                                 frames->capacity, frames->code, frames->code_end);
    return frames->registration != NULL;
}

void ph_frames_attach(struct region_frames *frames, uint32_t record, const uint8_t *instructions,
                      uint32_t size)
{
    entry_at(frames, record)->unwind_data = offset_of(frames, size ? instructions : frames->table);
}

void ph_frames_detach(struct region_frames *frames, uint32_t record)
{
    ph_frames_attach(frames, record, NULL, 0);
}

/* Each function's unwind data names its own, so none is kept here. */
uint32_t ph_frames_find_personality(const struct region_frames *frames, uint64_t address)
{
    (void)address;
    return frames->num_personalities;
}

void ph_frames_attach_exceptions(struct region_frames *frames, uint32_t record,
                                 const struct object_isa *isa, uint64_t personality,
                                 const uint8_t *table)
{
    (void)isa;
    (void)personality;
    entry_at(frames, record)->unwind_data = offset_of(frames, table);
}

void ph_frames_close(struct region_frames *frames)
{
    if (frames->registration)
        ph_remove_function_table(frames->registration);
}
