/* Type n is :dn. */
#include "il/print_debug.h"

#include "il/print.h"

static void print_type_name(struct buffer *out, debug_type_index type)
{
    ph_put_format(out, " :d%u", (unsigned)type);
}

static void print_name(struct buffer *out, struct string name)
{
    put_char(out, ' ');
    ph_print_string(out, name);
}

static void print_members(struct buffer *out, const struct debug_type *type)
{
    put_text(out, " {");
    for (uint32_t i = 0; i < type->num_members; i++) {
        put_text(out, i ? "," : "");
        if (type->kind != DEBUG_ENUM)
            print_type_name(out, type->members[i].type);
        print_name(out, type->members[i].name);
        put_char(out, ' ');
        put_signed(out, type->members[i].value);
    }
    put_text(out, " }");
}

static void print_type(struct buffer *out, debug_type_index index, const struct debug_type *type)
{
    put_text(out, "dbgtype");
    print_type_name(out, index);
    ph_put_format(out, " = %s", ph_debug_kind_names[type->kind]);
    if (type->kind != DEBUG_POINTER && type->kind != DEBUG_ARRAY)
        print_name(out, type->name);
    if (type->target != NONE)
        print_type_name(out, type->target);
    if (type->kind != DEBUG_POINTER && type->kind != DEBUG_ALIAS && type->kind != DEBUG_INCOMPLETE)
        ph_put_format(out, " %llu",
                      (unsigned long long)(type->kind == DEBUG_ARRAY ? type->count : type->size));
    if (has_members(type->kind))
        print_members(out, type);
    put_char(out, '\n');
}

/* A structure or a union is always declared first, which gives it its number. */
void ph_print_debug_types(struct buffer *out, const struct module *module)
{
    for (uint32_t i = 0, num_seen = 0; module->debug && i < module->debug->order.count; i++) {
        debug_type_index index = module->debug->order.at[i];
        struct debug_type type = *debug_type_at(module, index);
        bool is_new = index == num_seen;
        num_seen += is_new;
        if (is_new && (type.kind == DEBUG_STRUCT || type.kind == DEBUG_UNION))
            type.kind = DEBUG_INCOMPLETE;
        print_type(out, index, &type);
    }
}

static void end_variable(struct buffer *out, debug_type_index type, struct string name)
{
    put_char(out, ',');
    print_type_name(out, type);
    print_name(out, name);
    put_char(out, '\n');
}

void ph_print_debug_data(struct buffer *out, const struct module *module)
{
    for (uint32_t i = 0; module->debug && i < module->debug->data.count; i++) {
        const struct debug_data *data = &module->debug->data.at[i];
        put_text(out, "dbgvar ");
        ph_print_symbol(out, &module->symbols.at[data->symbol]);
        end_variable(out, data->type, data->name);
    }
}

void ph_print_scope(struct buffer *out, lexical_index scope, lexical_index *current)
{
    if (scope != *current)
        ph_put_format(out, "\tdbgscope %u\n", (unsigned)scope);
    *current = scope;
}

void ph_print_debug_variables(struct buffer *out, const struct func *f)
{
    const struct declarations *declared = f->debug->activations.at[OWN_ACTIVATION].declared;
    lexical_index current = 0;
    for (lexical_index scope = 1; scope < declared->num_scopes; current = scope++) {
        ph_print_scope(out, declared->parents[scope], &current);
        put_text(out, "\tdbgscope\n");
    }
    for (uint32_t v = 0; v < declared->num_variables; v++) {
        const struct debug_variable *variable = &declared->variables[v];
        const struct debug_home *home = &f->debug->homes.at[v];
        if (!home->where)
            continue;
        ph_print_scope(out, variable->scope, &current);
        ph_put_format(out, "\t%s %s%%.%u", variable->is_parameter ? "dbgparam" : "dbgvar",
                      home->is_indirect ? "at " : "", (unsigned)home->where);
        end_variable(out, variable->type, variable->name);
    }
    ph_print_scope(out, 0, &current);
}
