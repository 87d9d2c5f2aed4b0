/* A region's table of call frames, which unwinders are told of once and then read as it changes.
 *
 * libgcc 12 keeps registered tables in a list, which it walks for every frame that it unwinds, so
 * there cannot be one for each load. But all that it keeps of a table is a sorted array of pointers
 * to the records (FDEs), which it searches by the addresses that they hold at the time. So the
 * table has a record for every slot that the region can ever have, and they stay in order:
 *
 *     record    covers                              instructions
 *     0         slot 0, for ever                    those of the function that is there now
 *     1         slot 1, for ever                    none, since the slot is free
 *     2, 3...   nothing, at the code's end + 2, 3   none, since there is no such slot yet
 *
 * A record's addresses change once, when its slot is cut from the region. A search that sees half
 * of that change sees a range that is empty, or that lies in the region's data.
 *
 * Records have one size, and a function's instructions are kept with its image. A record reaches
 * them by claiming that all that lies between is augmentation data, which unwinders skip. Its first
 * four bytes are the distance to an exception table, if it has one. Its common record (its CIE) is
 * then one that names the personality routine. There is room for a few of those, which stay.
 *
 * Windows has no DWARF unwinder: see windows/frames.c. */
#ifndef PHIAL_OBJ_MEMORY_FRAMES_H
#define PHIAL_OBJ_MEMORY_FRAMES_H

#include "host/unwinders.h"
#include "obj/target.h"

/* How far beyond its record a function's instructions may end. */
enum { MAX_FRAME_DISTANCE = 1 << 28 };

enum { MAX_PERSONALITIES = 5 };

struct region_frames {
    const struct unwinders *unwinders;
    const uint8_t *code, *code_end;
    uint8_t *table;
    uint32_t capacity;

    uint32_t num_bounded;
    uint32_t num_personalities;
    uint64_t personalities[MAX_PERSONALITIES];
    void *registration; /* the system's, or NULL */
};

size_t ph_frames_size(uint32_t capacity);

/* The caller has set the first group of fields, and zeroed the rest. `table` has that size, and
 * lies less than 2 GiB after `code`. At least as many bytes of data follow `code_end` as there are
 * records, plus those of the largest slot. */
void ph_frames_open(struct region_frames *frames, const struct object_isa *isa);

/* Gives the next record its addresses, which lie after those of the last. */
void ph_frames_bound(struct region_frames *frames, const uint8_t *start, uint32_t size);

/* Before any record has instructions. `first` is where the first starts, or will. Returns false
 * when out of memory. */
bool ph_frames_register(struct region_frames *frames, const uint8_t *first);

/* Neither may be called while the slot's code runs. */
void ph_frames_attach(struct region_frames *frames, uint32_t record, const uint8_t *instructions,
                      uint32_t size);
void ph_frames_detach(struct region_frames *frames, uint32_t record);

/* The number of the personality routine at `address`, or else `num_personalities`. */
uint32_t ph_frames_find_personality(const struct region_frames *frames, uint64_t address);

/* After ph_frames_attach(). The personality is known, or there is room for it. On Windows,
 * `table` starts with the function's unwind data. */
void ph_frames_attach_exceptions(struct region_frames *frames, uint32_t record,
                                 const struct object_isa *isa, uint64_t personality,
                                 const uint8_t *table);

/* Once no record has instructions. */
void ph_frames_close(struct region_frames *frames);

#endif
