#include "ir/debug/types.h"

#include "base/bits.h"
#include "ir/front/limits.h"

const char ph_debug_kind_names[NUM_DEBUG_KINDS][12] = {[DEBUG_SIGNED] = "signed",
                                                       [DEBUG_UNSIGNED] = "unsigned",
                                                       [DEBUG_FLOAT] = "float",
                                                       [DEBUG_BOOL] = "bool",
                                                       [DEBUG_CHAR] = "char",
                                                       [DEBUG_UCHAR] = "uchar",
                                                       [DEBUG_POINTER] = "pointer",
                                                       [DEBUG_ARRAY] = "array",
                                                       [DEBUG_ALIAS] = "alias",
                                                       [DEBUG_STRUCT] = "struct",
                                                       [DEBUG_UNION] = "union",
                                                       [DEBUG_ENUM] = "enum",
                                                       [DEBUG_INCOMPLETE] = "incomplete"};

/* For the kinds that have few sizes, a bit for each. */
static const uint8_t allowed_sizes[NUM_DEBUG_KINDS] = {
    [DEBUG_SIGNED] = 31, [DEBUG_UNSIGNED] = 31, [DEBUG_FLOAT] = 4 | 8, [DEBUG_BOOL] = 15,
    [DEBUG_CHAR] = 1,    [DEBUG_UCHAR] = 7,     [DEBUG_ENUM] = 15};

static const char is_incomplete[] = "only a pointer can refer to a type that is not complete";
static const char is_too_large[] = "the type is larger than the limit of 1 TiB";
static const char has_no_name[] = "the name cannot be empty";

static struct module_debug *debug_of(struct module *module)
{
    if (!module->debug)
        module->debug = NEW_ZEROED(module->arena, struct module_debug, 1);
    return module->debug;
}

static const char *check_members(const struct module *module, const struct debug_type *type)
{
    for (uint32_t i = 0; i < type->num_members; i++) {
        const struct debug_member *member = &type->members[i];
        if (type->kind == DEBUG_ENUM) {
            if (member->name.length == 0)
                return "an enumerator's name cannot be empty";
            continue;
        }
        const struct debug_type *own = debug_type_at(module, member->type);
        if (own->kind == DEBUG_INCOMPLETE)
            return is_incomplete;
        if (own->size > type->size || (uint64_t)member->value > type->size - own->size)
            return "a member lies outside its structure or union";
    }
    return NULL;
}

static const char *measure(const struct module *module, struct debug_type *type)
{
    if (type->kind == DEBUG_POINTER)
        type->size = type_size(TYPE_L);
    if (type->kind != DEBUG_ARRAY && type->kind != DEBUG_ALIAS)
        return type->size > MAX_OBJECT_SIZE ? is_too_large : NULL;
    const struct debug_type *target = debug_type_at(module, type->target);
    uint64_t count = type->kind == DEBUG_ARRAY ? type->count : 1;
    if (target->kind == DEBUG_INCOMPLETE)
        return is_incomplete;
    if (count > MAX_OBJECT_SIZE / MAX(target->size, 1))
        return is_too_large;
    type->size = count * target->size;
    return NULL;
}

static const char *check_type(const struct module *module, struct debug_type *type)
{
    unsigned sizes = allowed_sizes[type->kind];
    bool needs_name = type->kind == DEBUG_ALIAS || (sizes && type->kind != DEBUG_ENUM);
    if (needs_name && type->name.length == 0)
        return has_no_name;
    if (sizes && !(type->size & sizes && is_power_of_two(type->size)))
        return "a type of this kind cannot have this size";
    const char *problem = measure(module, type);
    return problem ? problem : check_members(module, type);
}

const char *ph_add_debug_type(struct module *module, struct debug_type type,
                              debug_type_index *index)
{
    struct module_debug *debug = debug_of(module);
    const char *problem = check_type(module, &type);
    if (problem)
        return problem;
    if (*index == NONE) {
        *index = debug->types.count;
        VEC_PUSH(module->arena, debug->types, type);
    } else if (debug->types.at[*index].kind != DEBUG_INCOMPLETE) {
        return "the type is already complete";
    } else if (type.kind != DEBUG_STRUCT && type.kind != DEBUG_UNION) {
        return "an incomplete type can only become a structure or a union";
    }
    debug->types.at[*index] = type;
    VEC_PUSH(module->arena, debug->order, *index);
    return NULL;
}

const char *ph_check_debug_variable(const struct module *module, struct string name,
                                    debug_type_index type)
{
    if (name.length == 0)
        return has_no_name;
    return debug_type_at(module, type)->kind == DEBUG_INCOMPLETE ? is_incomplete : NULL;
}

void ph_rename_debug_data(struct module *module, const symbol_index *renamed)
{
    struct module_debug *debug = NEW_COPY(module->arena, struct module_debug, module->debug, 1);
    debug->data.at = NEW_COPY(module->arena, struct debug_data, debug->data.at, debug->data.count);
    debug->data.capacity = debug->data.count;
    for (uint32_t i = 0; i < debug->data.count; i++)
        debug->data.at[i].symbol = renamed[debug->data.at[i].symbol];
    module->debug = debug;
}

const char *ph_add_debug_data(struct module *module, struct debug_data data)
{
    definition_index d = module->symbols.at[data.symbol].definition;
    if (d == NONE || module->definitions.at[d].is_function)
        return "the symbol must already be defined, as data";
    const char *problem = ph_check_debug_variable(module, data.name, data.type);
    if (!problem)
        VEC_PUSH(module->arena, module->debug->data, data);
    return problem;
}
