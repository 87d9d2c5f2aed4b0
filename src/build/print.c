/* A built module as IL. Only the builder knows the members of its types; il/print does the rest. */
#include "il/print.h"

#include "build/builder.h"
#include "build/built.h"
#include "il/attributes.h"
#include "il/print_debug.h"
#include "il/vectors.h"
#include "ir/dbgloc.h"

static void print_member(struct buffer *out, const phial_builder *b, struct member member)
{
    const struct scalar_type *scalar = ph_built_in_scalar(member.type);
    if (scalar && is_vector(scalar->type))
        ph_print_type(out, scalar->type);
    else if (scalar)
        put_char(out, ph_scalar_letter(scalar->scalar));
    else
        ph_put_format(out, ":%.*s",
                      STRING_ARGS(b->module.aggregates.at[(uint32_t)member.type.id].name));
    if (member.count != 1)
        ph_put_format(out, " %llu", (unsigned long long)member.count);
}

static void print_members(struct buffer *out, const phial_builder *b,
                          const struct composition *composition)
{
    bool is_union = composition->shape == SHAPE_UNION;
    for (uint64_t i = 0; i < composition->count; i++) {
        put_text(out, i == 0 ? "" : is_union ? " " : ", ");
        put_text(out, is_union ? "{ " : "");
        print_member(out, b, ph_as_member(b, composition->members[i]));
        put_text(out, is_union ? " }" : "");
    }
}

static void print_type(struct buffer *out, const phial_builder *b, aggregate_index index)
{
    const struct composition *composition = &b->compositions.at[index];
    const struct aggregate *aggregate = &b->module.aggregates.at[index];
    ph_put_format(out, "type :%.*s = ", STRING_ARGS(aggregate->name));
    if (composition->align)
        ph_put_format(out, "align %u ", (unsigned)composition->align);
    put_text(out, "{ ");
    if (composition->shape == SHAPE_OPAQUE)
        put_unsigned(out, aggregate->size);
    else if (composition->shape == SHAPE_ARRAY)
        print_member(out, b, (struct member){composition->members[0], composition->count});
    else
        print_members(out, b, composition);
    put_text(out, " }\n");
}

void ph_print_built(struct buffer *out, const phial_builder *b)
{
    ph_require_whole(b, out->arena->fault);
    const struct module *module = &b->module;
    put_text(out, "built\n");
    for (aggregate_index i = 0; i < module->aggregates.count; i++)
        print_type(out, b, i);
    ph_print_declarations(out, module);
    ph_print_debug_types(out, module);
    file_index file = NONE;
    for (file_index i = 0; i < module->debug_files.count; i++)
        ph_print_debug_file(out, module, file = i);
    for (definition_index d = 0; d < module->definitions.count; d++) {
        const struct definition *definition = &module->definitions.at[d];
        if (definition->is_block)
            continue;
        if (!definition->is_function) {
            ph_print_data(out, module, definition);
            continue;
        }
        const struct func *f = definition->recipe;
        if (f->dbglocs.count && VEC_LAST(f->dbglocs).file != file)
            ph_print_debug_file(out, module, file = VEC_LAST(f->dbglocs).file);
        ph_print_function_as(out, f, PRINT_SOURCE);
    }
    ph_print_debug_data(out, module);
}
