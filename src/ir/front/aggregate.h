/* Laying out aggregate types, as C does. A structure is one list of members, and a union several.
 */
#ifndef PHIAL_IR_FRONT_AGGREGATE_H
#define PHIAL_IR_FRONT_AGGREGATE_H

#include "ir/front/limits.h"
#include "ir/module.h"

struct aggregate_builder {
    struct aggregate type;
    /* Of the list that is open. */
    uint64_t offset;
    uint32_t align;
    bool ends_empty; /* its last member has a count of 0 */
};

unsigned ph_scalar_size(enum scalar scalar);

static inline enum scalar scalar_of_vector(unsigned type)
{
    return access_of_type(type) == ACCESS_V16 ? SCALAR_V16 : SCALAR_V32;
}

/* A scalar as a member: the aggregate that holds just it. */
struct aggregate ph_scalar_member(enum scalar scalar);

/* `align` is the least that it has, or 0. */
struct aggregate_builder ph_begin_aggregate(struct string name, uint32_t align, bool is_union);

/* Adds `count` of `member`. Returns false if the type would be larger than MAX_OBJECT_SIZE. */
bool ph_add_member(struct aggregate_builder *layout, const struct aggregate *member,
                   uint64_t count);

/* Ends a structure's members, or one arm of a union. */
void ph_end_members(struct aggregate_builder *layout);

aggregate_index ph_end_aggregate(struct aggregate_builder *layout, struct module *module);

/* A type whose members are not known. */
aggregate_index ph_add_opaque(struct module *module, struct string name, uint32_t align,
                              uint64_t size);

#endif
