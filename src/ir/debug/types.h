/* The types of the client's own source, and the names of its data. Only debuggers read them. */
#ifndef PHIAL_IR_DEBUG_TYPES_H
#define PHIAL_IR_DEBUG_TYPES_H

#include "ir/module.h"

/* In a module. */
typedef uint32_t debug_type_index;

enum debug_kind {
    DEBUG_SIGNED,
    DEBUG_UNSIGNED,
    DEBUG_FLOAT,
    DEBUG_BOOL,
    DEBUG_CHAR,
    DEBUG_UCHAR,
    DEBUG_POINTER,
    DEBUG_ARRAY,
    DEBUG_ALIAS,
    DEBUG_STRUCT,
    DEBUG_UNION,
    DEBUG_ENUM,
    DEBUG_INCOMPLETE, /* a structure or a union that has only been pointed to */
    NUM_DEBUG_KINDS
};

struct debug_member {
    struct string name;    /* may be empty, but not in an enumeration */
    debug_type_index type; /* NONE in an enumeration */
    int64_t value;         /* its offset in bytes, or an enumerator's value */
};

/* Only a pointer's target may be completed later than the type itself, so no type holds itself. */
struct debug_type {
    enum debug_kind kind;
    struct string name;
    uint64_t size;
    debug_type_index target; /* of a pointer, an array or an alias; NONE for `void *` */
    uint64_t count;          /* of an array's elements */
    const struct debug_member *members;
    uint32_t num_members;
};

struct debug_data {
    symbol_index symbol;
    debug_type_index type;
    struct string name;
};

struct module_debug {
    VEC(struct debug_type) types;
    VEC(struct debug_data) data;
    index_vec order; /* types, as they were added; one that was completed later is there twice */
};

/* What the IL calls each kind. */
extern const char ph_debug_kind_names[NUM_DEBUG_KINDS][12];

static inline const struct debug_type *debug_type_at(const struct module *module,
                                                     debug_type_index type)
{
    return &module->debug->types.at[type];
}

static inline bool has_members(enum debug_kind kind)
{
    return kind == DEBUG_STRUCT || kind == DEBUG_UNION || kind == DEBUG_ENUM;
}

/* For linking. The old table, which a builder may own, is not changed. */
void ph_rename_debug_data(struct module *module, const symbol_index *renamed);

/* Each of these returns NULL, or a sentence on what is wrong. None copies a name or a member. */

/* Adds a type, or completes `*index` if that is not NONE. The size of a pointer, an array or an
 * alias is worked out. */
const char *ph_add_debug_type(struct module *module, struct debug_type type,
                              debug_type_index *index);
const char *ph_add_debug_data(struct module *module, struct debug_data data);

/* For a variable of any kind. */
const char *ph_check_debug_variable(const struct module *module, struct string name,
                                    debug_type_index type);

#endif
