/* A section that phial writes on its own account, such as .debug_info: bytes, with fields that the
 * assembler or the linker fills. The same calls serve for assembly and for ELF. */
#ifndef PHIAL_OBJ_DRAFT_H
#define PHIAL_OBJ_DRAFT_H

#include "obj/section.h"

enum { ADDRESS_SIZE = 8 };

/* In assembly: the `size` bytes at `offset` are written by the directive that ends at `text_end`.
 */
struct text_field {
    size_t offset, text_end;
    unsigned size;
};

struct draft {
    struct object *object;
    struct string name;
    struct buffer bytes;
    VEC(struct fixup) fixups; /* which do not know their fields yet */
    VEC(struct text_field) fields;
    struct buffer directives;
};

static inline struct draft new_draft(struct object *object, struct string name)
{
    return (struct draft){.object = object,
                          .name = name,
                          .bytes = {.arena = object->arena},
                          .directives = {.arena = object->arena}};
}

/* For ELF only: a field of RELOC_ABS64, or of a 32-bit kind, that names a place in a section. */
void ph_draft_fixup(struct draft *draft, unsigned kind, uint32_t section, uint64_t offset);

/* The address of a point in a function that has been added, and the distance between two points, in
 * ADDRESS_SIZE bytes. Points are as in struct scope_event. */
void ph_draft_address(struct draft *draft, uint32_t function, uint32_t point);
void ph_draft_length(struct draft *draft, uint32_t function, uint32_t from, uint32_t to);

/* Where byte `offset` of `other` will be in its section, in 4 bytes. All definitions have been
 * added, and `other` is filed later. */
void ph_draft_link(struct draft *draft, const struct draft *other, size_t offset);

/* Adds the draft to the end of its section, which the IL may have put data in too. */
void ph_draft_file(const struct draft *draft, uint32_t flags, uint32_t align);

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
