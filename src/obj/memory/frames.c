#include "obj/memory/frames.h"

#include <stdatomic.h>

#include "obj/bytes.h"
#include "obj/dwarf/frames.h"

/* An FDE. Each distance counts from its own field. */
struct record {
    uint32_t length; /* of the rest */
    uint32_t back_to_common;
    _Atomic uint32_t to_start, size;
    uint32_t augmentation_size; /* a ULEB128 number, padded */
    uint32_t to_lsda;
};

enum { COMMON_ROOM = 256, TERMINATOR_SIZE = 4 };

/* Those for personalities end the room. Before them it has two others, which are shorter. */
_Static_assert((2 + MAX_PERSONALITIES) * PERSONAL_FRAME_SIZE <= COMMON_ROOM, "they fit");

static struct record *record_at(const struct region_frames *frames, uint32_t index)
{
    return (struct record *)(frames->table + COMMON_ROOM) + index;
}

static uint32_t distance(const volatile void *from, const volatile void *to)
{
    return (uint32_t)((uintptr_t)to - (uintptr_t)from);
}

static void set_instructions(struct record *record, const void *start, uint32_t size)
{
    uint32_t skip = distance(&record->to_lsda, start);
    assert(skip < MAX_FRAME_DISTANCE);
    record->augmentation_size = 0x808080 | (skip & 0x7f) | (skip >> 7 & 0x7f) << 8 |
                                (skip >> 14 & 0x7f) << 16 | skip >> 21 << 24;
    record->length = distance(&record->back_to_common, start) + size;
}

static void set_common(struct record *record, const void *common)
{
    record->back_to_common = distance(common, &record->back_to_common);
}

static void set_bounds(struct record *record, const uint8_t *start, uint32_t size)
{
    atomic_store_explicit(&record->to_start, distance(&record->to_start, start),
                          memory_order_relaxed);
    atomic_store_explicit(&record->size, size, memory_order_release);
}

/* The second, which nothing uses, is stretched over the rest of the room with DW_CFA_nop. */
static void write_common_records(uint8_t *table, const struct object_isa *isa)
{
    char *start = memset(table, 0, COMMON_ROOM);
    struct buffer out = {.start = start, .next = start, .limit = start + COMMON_ROOM};
    ph_put_common_frame(&out, isa);
    char *spare = out.next;
    ph_put_common_frame(&out, isa);
    store_le32(spare, distance(spare + 4, out.limit));
}

size_t ph_frames_size(uint32_t capacity)
{
    return COMMON_ROOM + capacity * sizeof(struct record) + TERMINATOR_SIZE;
}

void ph_frames_open(struct region_frames *frames, const struct object_isa *isa)
{
    write_common_records(frames->table, isa);
    for (uint32_t i = 0; i < frames->capacity; i++) {
        struct record *record = record_at(frames, i);
        set_bounds(record, frames->code_end + i, 0);
        ph_frames_detach(frames, i);
    }
    store_le32(record_at(frames, frames->capacity), 0);
}

void ph_frames_bound(struct region_frames *frames, const uint8_t *start, uint32_t size)
{
    struct record *record = record_at(frames, frames->num_bounded++);
    set_bounds(record, start, size);
    add_frame_record(frames->unwinders, record);
}

bool ph_frames_register(struct region_frames *frames, const uint8_t *first)
{
    /* Later versions of libgcc note at once which addresses the whole table covers. */
    if (!frames->num_bounded)
        set_bounds(record_at(frames, 0), first, 1);
    frames->registration = ph_add_frame_table(frames->unwinders, frames->table, first);
    return frames->registration != NULL;
}

void ph_frames_attach(struct region_frames *frames, uint32_t record, const uint8_t *instructions,
                      uint32_t size)
{
    set_instructions(record_at(frames, record), instructions, size);
}

void ph_frames_detach(struct region_frames *frames, uint32_t record)
{
    set_instructions(record_at(frames, record), record_at(frames, record + 1), 0);
    set_common(record_at(frames, record), frames->table);
    record_at(frames, record)->to_lsda = 0;
}

uint32_t ph_frames_find_personality(const struct region_frames *frames, uint64_t address)
{
    uint32_t number = 0;
    while (number < frames->num_personalities && frames->personalities[number] != address)
        number++;
    return number;
}

void ph_frames_attach_exceptions(struct region_frames *frames, uint32_t record,
                                 const struct object_isa *isa, uint64_t personality,
                                 const uint8_t *table)
{
    size_t number = ph_frames_find_personality(frames, personality);
    assert(number < MAX_PERSONALITIES);
    char *common = (char *)frames->table + COMMON_ROOM - (number + 1) * PERSONAL_FRAME_SIZE;
    if (number == frames->num_personalities) {
        /* A buffer wants room to spare. */
        char bytes[2 * PERSONAL_FRAME_SIZE];
        struct buffer out = {.start = bytes, .next = bytes, .limit = bytes + sizeof bytes};
        ph_put_personal_frame(&out, isa, personality);
        assert(buffer_size(&out) <= PERSONAL_FRAME_SIZE);
        memcpy(common, bytes, buffer_size(&out));
        frames->personalities[frames->num_personalities++] = personality;
    }
    struct record *own = record_at(frames, record);
    own->to_lsda = distance(&own->to_lsda, table);
    set_common(own, common);
}

void ph_frames_close(struct region_frames *frames)
{
    if (frames->registration)
        ph_remove_frame_table(frames->unwinders, frames->table, frames->registration);
    for (uint32_t i = 0; i < frames->num_bounded; i++)
        remove_frame_record(frames->unwinders, record_at(frames, i));
}
