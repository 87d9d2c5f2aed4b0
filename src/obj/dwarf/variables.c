/* A variable's entry leads to its list in .debug_loc: for each range of addresses, an expression
 * that says where it is. Anywhere else, and with no list, it is "optimized out". */
#include "obj/dwarf/variables.h"

struct variable_table *ph_copy_variable_table(const struct variable_table *table,
                                              struct arena *arena)
{
    struct variable_table *copy = NEW_COPY(arena, struct variable_table, table, 1);
    copy->variables.at =
        NEW_COPY(arena, struct piece_variable, table->variables.at, table->variables.count);
    copy->ranges.at = NEW_COPY(arena, struct variable_range, table->ranges.at, table->ranges.count);
    copy->parts.at = NEW_COPY(arena, struct variable_part, table->parts.at, table->parts.count);
    copy->points.at = NEW_COPY(arena, code_point, table->points.at, table->points.count);
    for (uint32_t i = 0; i < copy->variables.count; i++) {
        struct string *name = &copy->variables.at[i].name;
        name->at = NEW_COPY(arena, char, name->at, name->length);
    }
    return copy;
}

/* A debugger must not make a program need a symbol that its code does not. */
static bool has_address(const struct object *object, symbol_index symbol)
{
    const struct module *module = object->module;
    return object->is_added[symbol] &&
           !module->definitions.at[module->symbols.at[symbol].definition].thread;
}

static void put_frame_offset(struct buffer *out, int64_t offset)
{
    put_le(out, DW_OP_fbreg, 1);
    put_sleb(out, offset);
}

/* An expression that works out the part's value. */
static void put_value(struct draft *draft, const struct variable_part *part)
{
    struct buffer *out = &draft->bytes;
    switch ((enum part_kind)part->kind) {
    case PART_IN_REGISTER:
        put_operation(out, DW_OP_bregx, part->index);
        put_sleb(out, 0);
        break;
    case PART_IN_FRAME:
        put_frame_offset(out, part->value);
        put_le(out, DW_OP_deref, 1);
        break;
    case PART_NUMBER:
        put_operation(out, DW_OP_constu, (uint64_t)part->value);
        break;
    case PART_SYMBOL:
        put_le(out, DW_OP_addr, 1);
        ph_draft_symbol(draft, part->index);
        if (part->value)
            put_operation(out, DW_OP_plus_uconst, (uint64_t)part->value);
        break;
    case PART_FRAME_ADDRESS:
        put_frame_offset(out, part->value);
        break;
    }
    if (part->addend) {
        put_le(out, DW_OP_consts, 1);
        put_sleb(out, part->addend);
        put_le(out, DW_OP_plus, 1);
    }
}

static void put_part(struct draft *draft, const struct variable_part *part, bool is_indirect)
{
    struct buffer *out = &draft->bytes;
    if (part->kind == PART_SYMBOL && !has_address(draft->object, part->index))
        return;
    if (is_indirect) {
        put_value(draft, part);
    } else if (part->kind == PART_IN_REGISTER && !part->addend) {
        put_operation(out, DW_OP_regx, part->index);
    } else if (part->kind == PART_IN_FRAME && !part->addend) {
        put_frame_offset(out, part->value);
    } else if (part->kind == PART_NUMBER) {
        put_operation(out, DW_OP_implicit_value, part->size);
        put_le(out, (uint64_t)part->value, part->size);
    } else {
        put_value(draft, part);
        put_le(out, DW_OP_stack_value, 1);
    }
}

static void put_parts(struct draft *draft, const struct piece_variable *variable,
                      const struct variable_part *parts, uint32_t count)
{
    uint64_t size = debug_type_at(draft->object->module, variable->type)->size, done = 0;
    if (variable->is_indirect || parts->size == size) {
        put_part(draft, parts, variable->is_indirect);
        return;
    }
    for (const struct variable_part *part = parts; part != parts + count; part++) {
        if (part->offset > done)
            put_operation(&draft->bytes, DW_OP_piece, part->offset - done);
        put_part(draft, part, false);
        put_operation(&draft->bytes, DW_OP_piece, part->size);
        done = part->offset + part->size;
    }
    if (size > done)
        put_operation(&draft->bytes, DW_OP_piece, size - done);
}

static void put_bound(struct draft *draft, symbol_index function,
                      const struct variable_table *table, range_bound bound)
{
    ph_draft_address(draft, function, table->points.at[bound / 2]);
    VEC_LAST(draft->fields).bytes_after = bound % 2;
}

static void put_list(struct draft *draft, symbol_index function, const struct variable_table *table,
                     const struct piece_variable *variable)
{
    struct buffer *out = &draft->bytes;
    for (uint32_t i = 0; i < variable->num_ranges; i++) {
        const struct variable_range *range = &table->ranges.at[variable->first_range + i];
        put_bound(draft, function, table, range->start);
        put_bound(draft, function, table, range->end);
        put_le(out, 0, 2);
        size_t start = buffer_size(out);
        put_parts(draft, variable, table->parts.at + range->first_part, range->num_parts);
        store_le16(out->start + start - 2, (uint16_t)(buffer_size(out) - start));
    }
    put_le(out, 0, ADDRESS_SIZE);
    put_le(out, 0, ADDRESS_SIZE);
}

static void put_head(struct unit *u, enum entry entry, struct string name, debug_type_index type)
{
    put_code(&u->info.bytes, entry, false);
    put_terminated(&u->info.bytes, name);
    put_le(&u->info.bytes, u->types[type], 4);
}

void ph_put_variable(struct unit *u, symbol_index function, const struct variable_table *table,
                     const struct piece_variable *variable)
{
    static const uint8_t entries[2][2] = {{LOST_VARIABLE, VARIABLE}, {LOST_PARAMETER, PARAMETER}};
    put_head(u, entries[variable->is_parameter][variable->num_ranges != 0], variable->name,
             variable->type);
    if (variable->num_ranges == 0)
        return;
    ph_draft_link(&u->info, &u->locations, buffer_size(&u->locations.bytes));
    put_list(&u->locations, function, table, variable);
}

void ph_put_data_variables(struct unit *u)
{
    const struct module *module = u->object->module;
    struct buffer *out = &u->info.bytes;
    for (uint32_t i = 0; i < module->debug->data.count; i++) {
        const struct debug_data *data = &module->debug->data.at[i];
        bool is_placed = has_address(u->object, data->symbol);
        put_head(u, is_placed ? DATA : LOST_VARIABLE, data->name, data->type);
        if (!is_placed)
            continue;
        put_le(out, module->definitions.at[module->symbols.at[data->symbol].definition].exported,
               1);
        put_uleb(out, 1 + ADDRESS_SIZE);
        put_value(&u->info, &(struct variable_part){.kind = PART_SYMBOL, .index = data->symbol});
    }
}
