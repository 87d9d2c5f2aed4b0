/* The source's types and variables, for debuggers. */
#include "build/builder.h"
#include "ir/front/declare.h"

static debug_type_index debug_type_of(phial_builder *b, phial_debug_type type)
{
    uint32_t count = b->module.debug ? b->module.debug->types.count : 0;
    if (!id_is_among(type.id, b->stamp, 0, count))
        ph_refuse_handle(b, type.id, "debug type", false);
    return (debug_type_index)type.id;
}

static void refuse_if(phial_builder *b, const char *problem)
{
    if (problem)
        MISUSE(b, "%s", problem);
}

/* `index` is NONE for a new one. */
static phial_debug_type add_type(phial_builder *b, struct debug_type type, debug_type_index index)
{
    refuse_if(b, ph_add_debug_type(&b->module, type, &index));
    return (phial_debug_type){make_id(b->stamp, index)};
}

static struct debug_type named_type(phial_builder *b, enum debug_kind kind, const char *name,
                                    uint64_t size)
{
    return (struct debug_type){kind, ph_keep_text(b, name, "the name"), size, .target = NONE};
}

phial_debug_type phial_debug_scalar(phial_builder *b, phial_debug_kind kind, const char *name,
                                    uint32_t size)
{
    static const uint8_t kinds[] = {
        [PHIAL_DEBUG_SIGNED] = DEBUG_SIGNED, [PHIAL_DEBUG_UNSIGNED] = DEBUG_UNSIGNED,
        [PHIAL_DEBUG_FLOAT] = DEBUG_FLOAT,   [PHIAL_DEBUG_BOOL] = DEBUG_BOOL,
        [PHIAL_DEBUG_CHAR] = DEBUG_CHAR,     [PHIAL_DEBUG_UCHAR] = DEBUG_UCHAR};
    ENTER_FOR(b, phial_debug_type);
    if ((unsigned)kind >= COUNT_OF(kinds))
        MISUSE(b, "%d is not a phial_debug_kind", (int)kind);
    return add_type(b, named_type(b, kinds[kind], name, size), NONE);
}

phial_debug_type phial_debug_pointer(phial_builder *b, phial_debug_type target)
{
    ENTER_FOR(b, phial_debug_type);
    debug_type_index index = target.id ? debug_type_of(b, target) : NONE;
    return add_type(b, (struct debug_type){.kind = DEBUG_POINTER, .target = index}, NONE);
}

phial_debug_type phial_debug_array(phial_builder *b, phial_debug_type element, uint64_t count)
{
    ENTER_FOR(b, phial_debug_type);
    struct debug_type array = {DEBUG_ARRAY, .target = debug_type_of(b, element), .count = count};
    return add_type(b, array, NONE);
}

phial_debug_type phial_debug_alias(phial_builder *b, const char *name, phial_debug_type type)
{
    ENTER_FOR(b, phial_debug_type);
    struct debug_type alias = named_type(b, DEBUG_ALIAS, name, 0);
    alias.target = debug_type_of(b, type);
    return add_type(b, alias, NONE);
}

static void keep_members(phial_builder *b, struct debug_type *type, const phial_debug_member *given,
                         size_t count)
{
    require_array(b, given, count);
    if (count > INT32_MAX)
        MISUSE(b, "the type has too many members");
    struct debug_member *members = NEW(&b->arena, struct debug_member, count);
    for (size_t i = 0; i < count; i++) {
        members[i].name = ph_keep_text(b, given[i].name, "a member's name");
        members[i].type = type->kind == DEBUG_ENUM ? NONE : debug_type_of(b, given[i].type);
        members[i].value = given[i].value;
    }
    type->members = members;
    type->num_members = (uint32_t)count;
}

phial_debug_type phial_debug_enum(phial_builder *b, const char *name, uint32_t size,
                                  const phial_debug_member *members, size_t count)
{
    ENTER_FOR(b, phial_debug_type);
    struct debug_type type = named_type(b, DEBUG_ENUM, name, size);
    keep_members(b, &type, members, count);
    return add_type(b, type, NONE);
}

phial_debug_type phial_debug_incomplete(phial_builder *b, const char *name)
{
    ENTER_FOR(b, phial_debug_type);
    return add_type(b, named_type(b, DEBUG_INCOMPLETE, name, 0), NONE);
}

static void complete(phial_builder *b, phial_debug_type handle, enum debug_kind kind, uint64_t size,
                     const phial_debug_member *members, size_t count)
{
    debug_type_index index = debug_type_of(b, handle);
    struct debug_type type = {kind, debug_type_at(&b->module, index)->name, size, .target = NONE};
    keep_members(b, &type, members, count);
    add_type(b, type, index);
}

void phial_debug_struct(phial_builder *b, phial_debug_type type, uint64_t size,
                        const phial_debug_member *members, size_t count)
{
    ENTER(b);
    complete(b, type, DEBUG_STRUCT, size, members, count);
}

void phial_debug_union(phial_builder *b, phial_debug_type type, uint64_t size,
                       const phial_debug_member *members, size_t count)
{
    ENTER(b);
    complete(b, type, DEBUG_UNION, size, members, count);
}

/* ---- Variables ------------------------------------------------------------------------------ */

void phial_debug_data(phial_builder *b, phial_symbol data, phial_debug_type type, const char *name)
{
    ENTER(b);
    struct debug_data named = {.symbol = symbol_of(b, data)};
    named.type = debug_type_of(b, type);
    named.name = ph_keep_text(b, name, "the name");
    refuse_if(b, ph_add_debug_data(&b->module, named));
}

/* `room` is the number of bytes that `holder` has for the variable. */
static void declare(phial_builder *b, ref holder, uint64_t room, phial_debug_type type,
                    const char *name, unsigned flags)
{
    if (flags & ~(unsigned)(PHIAL_DEBUG_PARAM | PHIAL_DEBUG_AT))
        MISUSE(b, "the flags can only be PHIAL_DEBUG_PARAM and PHIAL_DEBUG_AT");
    struct declaration declaration = {.type = debug_type_of(b, type),
                                      .is_parameter = flags & PHIAL_DEBUG_PARAM,
                                      .is_indirect = flags & PHIAL_DEBUG_AT,
                                      .place = b->place};
    if (debug_type_at(&b->module, declaration.type)->size > room)
        MISUSE(b, "the type is larger than what holds the variable");
    declaration.name = ph_keep_text(b, name, "the name");
    declaration.holder = new_temporary(b);
    b->body.latest.at[declaration.holder] = holder;
    ph_declare(&b->body, declaration);
}

void phial_debug_value(phial_builder *b, phial_value value, phial_debug_type type, const char *name,
                       unsigned flags)
{
    ENTER(b);
    require_function(b);
    ref r = ref_of(b, value);
    if (op_is(inst_at(&b->func, r)->op, FLOATING))
        MISUSE(b, "the value is a constant: set a variable to it, and name that");
    if (flags & PHIAL_DEBUG_AT && type_of_ref(b, r) != TYPE_L)
        ph_refuse_type(b, "the address", type_of_ref(b, r), TYPE_L);
    declare(b, r, flags & PHIAL_DEBUG_AT ? UINT64_MAX : type_size(type_of_ref(b, r)), type, name,
            flags);
}

/* The variable is a slot, so the holder is its address. */
void phial_debug_variable(phial_builder *b, phial_variable variable, phial_debug_type type,
                          const char *name, unsigned flags)
{
    ENTER(b);
    const struct variable_record *record = ph_variable_of(b, variable);
    if (flags & PHIAL_DEBUG_AT)
        MISUSE(b, "PHIAL_DEBUG_AT is only for phial_debug_value()");
    declare(b, record->slot, access_size(record->type->access), type, name, flags | PHIAL_DEBUG_AT);
}

uint32_t phial_debug_begin_scope(phial_builder *b)
{
    ENTER_FOR(b, uint32_t);
    require_function(b);
    return ph_open_scope(&b->body, b->place);
}

void phial_debug_end_scope(phial_builder *b)
{
    ENTER(b);
    require_function(b);
    ph_close_scope(&b->body, b->place);
}

void phial_debug_resume_scope(phial_builder *b, uint32_t scope)
{
    ENTER(b);
    require_function(b);
    ph_resume_scope(&b->body, scope, b->place);
}
