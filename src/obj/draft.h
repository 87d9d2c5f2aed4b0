/* A draft is a section that phial writes on its own account, such as .debug_info: bytes, with
 * fields that the assembler or the linker fills. It is the same for every form. */
#ifndef PHIAL_OBJ_DRAFT_H
#define PHIAL_OBJ_DRAFT_H

#include "obj/piece.h"

enum field_kind {
    FIELD_ADDRESS,  /* of `point` in `function` */
    FIELD_DISTANCE, /* from the field to there */
    FIELD_LENGTH,   /* from `start` to there */
    FIELD_SYMBOL,   /* the address of `function`, which may be data */
    FIELD_GOT,      /* from the field to that symbol's cell; only in a binary form */
    FIELD_PLACE,    /* from the field to `place` */
    FIELD_LINK      /* where byte `byte` of the draft that goes in `section` is, in that section */
};

/* Where a draft went that was filed as one part of its section, among any number. */
struct draft_place {
    section_index section;
    uint32_t number; /* from 1, in the object */
    uint64_t offset; /* in a binary form */
};

struct draft_field {
    size_t offset;
    uint8_t kind, size;
    uint8_t bytes_after; /* what is added to a FIELD_ADDRESS */
    union {
        struct draft_place place;
        struct {
            symbol_index function;
            code_point start, point;
        };
        struct {
            section_index section;
            uint32_t byte;
            uint64_t draft_start; /* in a binary form: the section's size without that draft */
        };
    };
};

struct draft {
    struct object *object;
    struct string name;
    struct buffer bytes; /* with zeros for the fields */
    VEC(struct draft_field) fields;
    uint32_t number; /* if it is filed as a part */
};

static inline struct draft new_draft(struct object *object, struct string name)
{
    return (struct draft){.object = object, .name = name, .bytes = {.arena = object->arena}};
}

/* These append a field about a function that has been added. A distance takes 4 bytes, and the
 * others ADDRESS_SIZE. */
void ph_draft_address(struct draft *draft, symbol_index function, code_point point);
void ph_draft_distance(struct draft *draft, symbol_index function, code_point point);
void ph_draft_length(struct draft *draft, symbol_index function, code_point from, code_point to);

/* These take 4 bytes. The function need not have been added. */
void ph_draft_short_length(struct draft *draft, symbol_index function, code_point from,
                           code_point to);
void ph_draft_place(struct draft *draft, struct draft_place place);
void ph_draft_got(struct draft *draft, symbol_index symbol);

/* Gives 8 bytes to the distance or the place that was just appended. */
static inline void widen_last_field(struct draft *draft)
{
    VEC_LAST(draft->fields).size = 8;
    put_le(&draft->bytes, 0, 4);
}

/* The address of a symbol, whose definition has been added or will be, if it has one. */
void ph_draft_symbol(struct draft *draft, symbol_index symbol);

/* Where byte `offset` of `other` will be in its section, in 4 bytes. All definitions have been
 * added, and `other` is filed later. */
void ph_draft_link(struct draft *draft, const struct draft *other, size_t offset);

/* Adds the draft to the end of its section, which the IL may have put data in too. */
void ph_draft_file(const struct draft *draft, unsigned flags, uint32_t align);

/* The same, for one of any number that go in the section. */
struct draft_place ph_draft_file_part(struct draft *draft, unsigned flags, uint32_t align);

static inline void put_terminated(struct buffer *out, struct string text)
{
    put_string(out, text);
    put_char(out, 0);
}

/* A record starts with the length of the rest of it. */
static inline size_t open_record(struct buffer *out)
{
    put_le(out, 0, 4);
    return buffer_size(out);
}

static inline void close_record(struct buffer *out, size_t start)
{
    store_le32(out->start + start - 4, (uint32_t)(buffer_size(out) - start));
}

#endif
