/* The entries of the source's types. */
#include "obj/dwarf/variables.h"

static const struct {
    uint8_t entry, encoding;
} kinds[NUM_DEBUG_KINDS] = {
    [DEBUG_SIGNED] = {BASE_TYPE, DW_ATE_signed},
    [DEBUG_UNSIGNED] = {BASE_TYPE, DW_ATE_unsigned},
    [DEBUG_FLOAT] = {BASE_TYPE, DW_ATE_float},
    [DEBUG_BOOL] = {BASE_TYPE, DW_ATE_boolean},
    [DEBUG_CHAR] = {BASE_TYPE, DW_ATE_signed_char},
    [DEBUG_UCHAR] = {BASE_TYPE, DW_ATE_unsigned_char},
    [DEBUG_POINTER] = {POINTER_TYPE, 0},
    [DEBUG_ARRAY] = {ARRAY_TYPE, 0},
    [DEBUG_ALIAS] = {ALIAS_TYPE, 0},
    [DEBUG_STRUCT] = {STRUCT_TYPE, 0},
    [DEBUG_UNION] = {UNION_TYPE, 0},
    [DEBUG_ENUM] = {ENUM_TYPE, 0},
    [DEBUG_INCOMPLETE] = {INCOMPLETE_TYPE, 0},
};

struct type_writer {
    struct unit *u;
    struct buffer *out;
    index_vec references; /* offsets of fields that hold a type's index, until all are written */
};

static void put_reference(struct type_writer *w, debug_type_index type)
{
    VEC_PUSH(w->u->object->arena, w->references, (uint32_t)buffer_size(w->out));
    put_le(w->out, type, 4);
}

static void put_members(struct type_writer *w, const struct debug_type *type)
{
    for (uint32_t i = 0; i < type->num_members; i++) {
        const struct debug_member *member = &type->members[i];
        put_code(w->out, type->kind == DEBUG_ENUM ? ENUMERATOR : MEMBER, false);
        put_terminated(w->out, member->name);
        if (type->kind == DEBUG_ENUM) {
            put_sleb(w->out, member->value);
        } else {
            put_reference(w, member->type);
            put_uleb(w->out, (uint64_t)member->value);
        }
    }
    if (type->num_members)
        put_char(w->out, 0);
}

static void put_type(struct type_writer *w, const struct debug_type *type)
{
    struct buffer *out = w->out;
    enum entry entry = kinds[type->kind].entry;
    if (entry == POINTER_TYPE && type->target == NONE)
        entry = VOID_POINTER_TYPE;
    put_code(out, entry, entry == ARRAY_TYPE || type->num_members);
    if (type->kind != DEBUG_POINTER && entry != ARRAY_TYPE)
        put_terminated(out, type->name);
    if (entry != ARRAY_TYPE && entry != ALIAS_TYPE && entry != INCOMPLETE_TYPE)
        put_uleb(out, type->size);
    if (entry == POINTER_TYPE || entry == ARRAY_TYPE || entry == ALIAS_TYPE)
        put_reference(w, type->target);
    if (entry == BASE_TYPE) {
        bool is_wide = type->kind == DEBUG_UCHAR && type->size > 1;
        put_le(out, is_wide ? DW_ATE_UTF : kinds[type->kind].encoding, 1);
    } else if (entry == ARRAY_TYPE) {
        put_code(out, ARRAY_BOUNDS, false);
        put_uleb(out, type->count);
        put_char(out, 0);
    }
    put_members(w, type);
}

void ph_put_types(struct unit *u)
{
    const struct module_debug *debug = u->object->module->debug;
    struct type_writer w = {.u = u, .out = &u->info.bytes};
    u->types = NEW(u->object->arena, uint32_t, debug->types.count);
    for (debug_type_index t = 0; t < debug->types.count; t++) {
        u->types[t] = (uint32_t)buffer_size(w.out);
        put_type(&w, &debug->types.at[t]);
    }
    for (uint32_t i = 0; i < w.references.count; i++) {
        char *field = w.out->start + w.references.at[i];
        store_le32(field, u->types[load_le32(field)]);
    }
}
